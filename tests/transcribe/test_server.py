"""Whom the server answers, and with what."""

import socket
from urllib.parse import urlsplit

import pytest
from click.testing import CliRunner

from lstmcore.cli.main import main
from lstmcore.errors import LstmcoreError
from lstmcore.transcribe.server import Server, make_app
from tests.transcribe.browser import saved_texts
from tests.transcribe.conftest import TOY

TOKEN = {"token": "secret"}
CONFIRMED = {"state": "confirmed", "text": "12", "seen": ["open", ""]}


@pytest.fixture
def app(open_desk):
    return make_app(open_desk(), "secret", {"once"})


@pytest.fixture
def client(app):
    return app.test_client()


@pytest.fixture
def key(client):
    answer = client.post("/next", query_string=TOKEN, json={"tab": "a", "holding": []})
    return answer.json["card"]["key"]


@pytest.mark.parametrize(
    ("query", "headers"),
    [
        ({}, {}),
        ({"token": "secre"}, {}),
        ({"token": "ſecret"}, {}),
        ({"ticket": ""}, {}),
        (TOKEN, {"Host": "example.org"}),
        (TOKEN, {"Host": "localhost.example.org:80"}),
        (TOKEN, {"Origin": "http://example.org"}),
        (TOKEN, {"Origin": "http://localhost:81"}),
        (TOKEN, {"Origin": "null"}),
    ],
)
def test_every_route_needs_the_token_and_its_own_host_and_origin(
    app, client, key, tmp_path, query, headers
):
    values = {"key": key, "name": "page.js", "page_id": "0", "action": "reopen"}
    for rule in app.url_map.iter_rules():
        path = rule.build({name: values[name] for name in rule.arguments})[1]
        for method in rule.methods:
            answer = client.open(
                path, method=method, query_string=query, headers=headers, json=CONFIRMED
            )
            assert answer.status_code == 403, (method, path)
    assert saved_texts(tmp_path / "out") == []


def test_a_tunnel_may_change_the_port(client, key):
    headers = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    answer = client.post(f"/lines/{key}", query_string=TOKEN, headers=headers, json=CONFIRMED)
    assert answer.json == {"saved": ["confirmed", "12"]}


def test_a_ticket_works_once(client):
    assert client.get("/?ticket=once").location == "/?token=secret"
    assert client.get("/?ticket=once").status_code == 403


def test_only_its_own_files_are_served(client, key):
    assert client.get(f"/lines/{key}.png", query_string=TOKEN).data.startswith(b"\x89PNG")
    for path in "/lines/0.png", "/lines/..%2Flock", "/pages/0.jpg", "/static/..%2Fserver.py":
        assert client.get(path, query_string=TOKEN).status_code == 404
    page = client.get("/", query_string=TOKEN)
    assert page.headers["Content-Security-Policy"].startswith("default-src 'self';")
    assert "//" not in page.text


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"text": " \u200e"}, "empty"),
        ({"text": "1\n2"}, "2 lines"),
        ({"text": "1\0"}, "U+0000"),
        ({"text": "1" * 5001}, "limit"),
        ({"text": "\ud800"}, "cannot be understood"),
        ({"text": 12}, "cannot be understood"),
        ({"state": "open"}, "cannot be understood"),
    ],
)
def test_what_training_would_refuse_is_not_saved(client, key, tmp_path, change, cause):
    answer = client.post(f"/lines/{key}", query_string=TOKEN, json=CONFIRMED | change)
    assert answer.status_code in (400, 422)
    assert cause in answer.text
    assert saved_texts(tmp_path / "out") == []


def test_it_listens_on_loopback_and_names_a_taken_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(LstmcoreError, match=f"Port {port} cannot be used .* --port"):
            Server(port)
    first, second = Server(port), Server(0)
    assert first._socket.getsockname() == ("127.0.0.1", port)
    assert urlsplit(first.address).query != urlsplit(second.address).query
    assert urlsplit(first.address).query[6:] not in first.one_time_address()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("lines", "need --model and --output"),
        ("lines --model missing.traineddata --output out", "no such model file"),
        (f"missing --model {TOY} --output out", "no such file or folder"),
        (f"empty --model {TOY} --output out", "no image or PDF"),
        (f"lines --model {TOY} --output lines", "among these images"),
        (f"lines/0001.png --model {TOY} --output lines", "among these images"),
        (f"lines --model {TOY} --output out --set train.epoch=1", "train.epochs"),
        (f"run --model {TOY}", "its own model"),
        ("run", "Run its `lstmcore train` command again"),
    ],
)
def test_a_wrong_command_says_why_and_writes_nothing(lines, monkeypatch, arguments, cause):
    monkeypatch.chdir(home := lines.parent)
    for name in "empty", "run":
        (home / name).mkdir()
    (home / "run" / "run.json").write_text("{}")
    before = sorted(home.rglob("*"))
    result = CliRunner().invoke(main, ["transcribe", *arguments.split()])
    assert result.exit_code in (1, 2)
    assert cause in result.output
    assert sorted(home.rglob("*")) == before
