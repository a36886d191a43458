"""The inspect command on each kind of file."""

import json
from dataclasses import replace

from click.testing import CliRunner

from lstmcore.cli.main import main
from lstmcore.config.settings import Settings
from lstmcore.model.notes import Notes
from lstmcore.model.store import save_model
from lstmcore.steps import Job, load
from lstmcore.tessformat import container
from lstmcore.tessformat.traineddata import write_traineddata
from tests.tessformat.samples import blotchy_line, random_model


def inspect(*arguments):
    return CliRunner().invoke(main, ["inspect", *map(str, arguments)])


def facts_of(*arguments):
    return json.loads(inspect(*arguments, "--json").stdout)


def test_an_installed_language(stock_model):
    facts = facts_of(stock_model("kor").stem)
    assert (facts["precision"], facts["layers"]["2"]) == ("8-bit", "Mp3,3")
    assert (facts["alphabet"]["codes"], facts["alphabet"]["scripts"][0]) == (144, "Hangul")
    assert facts["config"] == {"preserve_interword_spaces": "1"}


def test_a_checkpoint_as_text_shows_what_is_invisible(tmp_path):
    model = replace(random_model(text="a\u200d"), version="\x1b[2J")
    save_model(tmp_path / "best.h5", model, "key", Notes(history={"curve": [{"cer": 1.5}]}))
    rows = [" ".join(line.split()) for line in inspect(tmp_path / "best.h5").stdout.splitlines()]
    assert {"kind model", "precision float", "1 Ct3,3,2 (20 weights)"} <= set(rows)
    assert {"symbols a <U+200D>", "version <U+001B>[2J", "curve 1 (see --json)"} <= set(rows)


def test_a_starter_and_a_bare_network(tmp_path):
    write_traineddata(starter := tmp_path / "starter.traineddata", model := random_model())
    components = dict(container.read_components(starter))
    (tmp_path / "bare.lstm").write_bytes(components.pop(container.LSTM))
    starter.write_bytes(container.pack_components(components))
    assert facts_of(starter)["alphabet"]["symbols"] == list(".12abc")
    assert facts_of(tmp_path / "bare.lstm", "--starter", starter)["spec"] == str(model.network)


def test_a_corpus(tmp_path):
    (lines := tmp_path / "lines").mkdir()
    for number in range(12):
        blotchy_line(number).save(lines / f"{number}.png")
        (lines / f"{number}.gt.txt").write_text(f"line {number}")
    load.run(Job(Settings(ground_truth=[lines]), "key"), tmp_path / "corpus.h5")
    facts = facts_of(tmp_path / "corpus.h5")
    assert (facts["kind"], facts["usable"]) == ("corpus", 12)
    assert "usable" in inspect(tmp_path / "corpus.h5").stdout


def test_another_kind_of_file_gets_a_message(tmp_path):
    (tmp_path / "notes.txt").write_text("not a model")
    result = inspect(tmp_path / "notes.txt")
    assert result.exit_code == 1
    assert "not a Tesseract model" in result.output


def test_what_is_no_model_file_gets_a_message(tmp_path):
    assert "this is a folder" in inspect(tmp_path).stderr
    for name in ("~no-such-user/model.traineddata", "x" * 300):
        assert "no such model file" in inspect(name).stderr


def test_results_are_utf_8_in_any_locale(tmp_path):
    write_traineddata(tmp_path / "model", random_model(text="ſ"))
    result = CliRunner(charset="latin-1").invoke(main, ["inspect", str(tmp_path / "model")])
    assert "ſ".encode() in result.stdout_bytes
