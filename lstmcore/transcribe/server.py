"""The web server. It answers only on loopback, and only to whoever knows its token."""

import logging
import os
import secrets
import socket
from collections.abc import Callable
from importlib.resources import files
from typing import Annotated, Any, Literal

import waitress
from flask import Flask, Response, abort, redirect, render_template_string, request
from pydantic import BaseModel, Field, ValidationError
from werkzeug.exceptions import HTTPException

from lstmcore.documents import SIZE_LIMIT, Document
from lstmcore.errors import LstmcoreError
from lstmcore.files import read_bytes
from lstmcore.runfolder import layout
from lstmcore.transcribe.desk import Conflict, Decision, Desk
from lstmcore.transcribe.notebook import State

HOST = "127.0.0.1"
MAX_REQUEST_BYTES = 256 << 10
THREADS = 8

_STATIC = files(__package__) / "static"
_TYPES = {"css": "text/css", "js": "text/javascript"}
_OWN_CONTENT = "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'"
_REPORT_CONTENT = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}

Name = Annotated[str, Field(max_length=64)]


class _Tab(BaseModel):
    tab: Name
    holding: list[Name] = Field(max_length=8)


class _Decided(BaseModel):
    state: Literal["skipped", "confirmed", "rejected"]
    text: str
    seen: tuple[State, str]


class _Typed(BaseModel):
    text: str | None
    seen: tuple[State, str]


class _Palette(BaseModel):
    text: str = Field(max_length=2000)


class Server:
    """Listens from the moment that it is made. Port 0 stands for any free one."""

    def __init__(self, port: int) -> None:
        try:
            self._socket = socket.create_server((HOST, port))
        except OSError as error:
            raise LstmcoreError(
                f"Port {port} cannot be used ({os.strerror(error.errno or 0)}). "
                "Choose another --port, or leave it out."
            ) from error
        self._root = f"http://{HOST}:{self._socket.getsockname()[1]}/"
        self._token, self._tickets = secrets.token_urlsafe(24), set[str]()
        self.address = f"{self._root}?token={self._token}"

    def one_time_address(self) -> str:
        """This is for a browser's command line, which the machine's other users can read."""
        self._tickets.add(ticket := secrets.token_urlsafe(24))
        return f"{self._root}?ticket={ticket}"

    def serve(self, desk: Desk) -> None:
        """Answer until Ctrl-C."""
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        waitress.create_server(
            make_app(desk, self._token, self._tickets),
            sockets=[self._socket],
            threads=THREADS,
            max_request_body_size=MAX_REQUEST_BYTES,
        ).run()


def make_app(desk: Desk, token: str, tickets: set[str]) -> Flask:
    app = Flask(__name__, static_folder=None)
    _guard(app, token, tickets)
    _explain_errors(app)
    _serve_files(app, desk, token)
    _serve_desk(app, desk)
    return app


def _guard(app: Flask, token: str, tickets: set[str]) -> None:
    @app.before_request
    def admit() -> Any:
        # The port is left free, since a tunnel may change it.
        if request.host.partition(":")[0] not in (HOST, "localhost"):
            abort(403, f"This page is served only as {HOST} or localhost.")
        if request.origin not in (None, f"http://{request.host}"):
            abort(403, "This page takes no requests from other sites.")
        if (ticket := request.args.get("ticket", "")) in tickets:
            tickets.discard(ticket)
            return redirect(f"/?token={token}")
        if not secrets.compare_digest(request.args.get("token", "").encode(), token.encode()):
            abort(403, "Open the whole address that `lstmcore transcribe` printed last.")
        return None

    @app.after_request
    def protect(response: Response) -> Response:
        for name, value in (_HEADERS | {"Content-Security-Policy": _OWN_CONTENT}).items():
            response.headers.setdefault(name, value)
        return response


def _explain_errors(app: Flask) -> None:
    def plainly(status: int, tell: Callable[[Any], str]) -> Callable[[Any], Response]:
        return lambda error: Response(
            tell(error).encode(errors="backslashreplace"),
            getattr(error, "code", status),
            mimetype="text/plain",
        )

    app.register_error_handler(HTTPException, plainly(500, lambda error: error.description))
    app.register_error_handler(LstmcoreError, plainly(422, str))
    app.register_error_handler(ValidationError, plainly(400, _first_complaint))


def _first_complaint(error: ValidationError) -> str:
    return f"The request cannot be understood: {error.errors()[0]['msg']}."


def _serve_files(app: Flask, desk: Desk, token: str) -> None:
    static = {file.name: file.read_text("utf-8") for file in _STATIC.iterdir()}

    @app.get("/")
    def index() -> str:
        return render_template_string(static["page.html"], token=token)

    @app.get("/static/<name>")
    def part(name: str) -> Response:
        if name not in static or not (kind := _TYPES.get(name.rpartition(".")[2])):
            abort(404)
        return Response(static[name], mimetype=kind)

    @app.get("/lines/<key>.png")
    def image(key: str) -> Response:
        return _picture(desk.image(_known(desk, key)), "image/png")

    @app.get("/pages/<page_id>.jpg")
    def page(page_id: str) -> Response:
        return _picture(desk.page(page_id) or abort(404), "image/jpeg")

    @app.get("/report")
    def report() -> Response:
        headers = {"Content-Security-Policy": _REPORT_CONTENT}
        return Response(read_bytes(desk.run / layout.REPORT, SIZE_LIMIT), headers=headers)


def _picture(content: bytes, kind: str) -> Response:
    return Response(content, mimetype=kind, headers={"Cache-Control": "private, max-age=600"})


def _known(desk: Desk, key: str) -> str:
    return key if key in desk else abort(404, "There is no such line. Load the page again.")


def _serve_desk(app: Flask, desk: Desk) -> None:
    @app.post("/status")
    def status() -> Document:
        tab = _Tab.model_validate_json(request.data)
        desk.hold(tab.tab, tab.holding)
        return desk.status()

    @app.get("/history")
    def history() -> Document:
        return {"keys": desk.history()}

    @app.post("/next")
    def offer() -> Document:
        tab = _Tab.model_validate_json(request.data)
        more = desk.status()["more"]  # First, or the last draft could come in between.
        return {"card": desk.offer(tab.tab, tab.holding), "more": more}

    @app.get("/lines/<key>")
    def card(key: str) -> Document:
        return desk.card(_known(desk, key))

    @app.post("/lines/<key>")
    def decide(key: str) -> Document:
        asked = _Decided.model_validate_json(request.data)
        wanted = Decision(asked.state, asked.text)
        try:
            return {"saved": desk.decide(_known(desk, key), wanted, Decision(*asked.seen))}
        except Conflict:
            return {"conflict": desk.decision(key)}

    @app.post("/lines/<key>/unfinished")
    def keep_unfinished(key: str) -> Document:
        typed = _Typed.model_validate_json(request.data)
        desk.keep_unfinished(_known(desk, key), typed.text, Decision(*typed.seen))
        return {}

    @app.post("/palette")
    def set_palette() -> Document:
        desk.set_palette(_Palette.model_validate_json(request.data).text)
        return {}

    actions = {"retrain": desk.retrain, "stop": desk.retraining.stop, "reopen": desk.reopen_skipped}

    @app.post("/<any(retrain, stop, reopen):action>")
    def act(action: str) -> Document:
        actions[action]()
        return {}
