"""The page's server. It answers only on loopback, under an address that holds a token, and only to its own page."""

import asyncio
import contextlib
import json
import secrets
import socket
from collections.abc import Callable
from functools import partial
from importlib import resources
from pathlib import Path
from typing import Any, TypeVar

from jupyter_core.paths import jupyter_runtime_dir, secure_write
from tornado import httpserver, netutil, web

from mercer.base.errors import MercerError
from mercer.base.results import VERSION
from mercer.base.sanitise import clean_text
from mercer.base.text import digest
from mercer.course.config import Course
from mercer.gradebook.question_marks import Change, Decision, Refused
from mercer.gradebook.rubrics import LONGEST_COMMENT, checked_item
from mercer.marking.session import Seen, Session

T = TypeVar("T")
_LOOPBACK = "127.0.0.1"
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class _Handler(web.RequestHandler):
    def initialize(self, session: Session, token: str) -> None:
        self._session, self._token = session, token

    def set_default_headers(self) -> None:
        for name, value in _HEADERS.items():
            self.set_header(name, value)

    def prepare(self) -> None:
        # Any port will do, since an assistant's SSH tunnel may have another.
        is_local = self.request.host_name in (_LOOPBACK, "localhost", "[::1]")
        origin = f"http://{self.request.host}"
        has_token = bool(self.path_args) and secrets.compare_digest(self.path_args[0].encode(), self._token.encode())
        if not (is_local and has_token and self.request.headers.get("Origin", origin) == origin):
            self.set_status(403)
            self.finish({"problem": "Open the address that `mercer mark` printed."})

    def get(self, _: str, name: str) -> None:
        files = {file.name: file for file in (resources.files("mercer.marking") / "static").iterdir()}
        files |= {"": files["index.html"], "style.css": resources.files("mercer.reports") / "templates/style.css"}
        if self.request.path.count("/") == 1:
            self.redirect(f"{self.request.path}/")
        elif name in files:
            self.set_header("Content-Type", f"{_TYPES[Path(files[name].name).suffix]}; charset=utf-8")
            self.write(files[name].read_bytes())
        else:
            self.send_error(404)

    def post(self, _: str, name: str) -> None:
        """The page gives up what gets a 400 or a 409, and says so. After any other failure it tries again."""
        try:
            call = _call(self._session, name, json.loads(self.request.body))
        except (ValueError, MercerError) as error:
            return self._fail(400, error)
        try:
            self.write(call() or {})
        except Refused as error:
            self._fail(409, error)
        except (MercerError, OSError) as error:
            self._fail(503, error)

    def _fail(self, status: int, error: Exception) -> None:
        self.set_status(status)
        self.write({"problem": str(error)})


def _call(session: Session, name: str, body: object) -> Callable[[], dict[str, Any] | None]:
    """What a request asks for, once all that it holds is known to be of the right form."""

    def field(key: str, kind: type[T]) -> T:
        if not isinstance(body, dict) or not isinstance(value := body.get(key), kind):
            raise ValueError(f"The request needs `{key}`, of type {kind.__name__}.")
        return value

    def text(key: str, longest: int = 1000) -> str:
        if len(value := field(key, str)) > longest:
            raise ValueError(f"The {key} is longer than {longest:,} characters.")
        return clean_text(value)

    def texts(key: str) -> list[str]:
        return list(map(str, field(key, list)))

    if name == "overview":
        return partial(session.overview, text("page"))
    question = text("question")
    match name:
        case "state":
            return partial(session.state, text("page"), text("marker"), question, text("at"), field("names", bool))
        case "answer":
            return partial(session.answer, question, text("student"), text("shown"))
        case "notebooks":
            return partial(session.notebooks, question, text("student"))
        case "give":
            typed = field("typed", object)
            if typed is not None and not isinstance(typed, int | float):
                raise ValueError("The points must be a number.")
            if not (marker := text("marker", 100).strip()):
                raise ValueError("A mark needs its marker's name.")
            decision = Decision(text("action"), marker, texts("items"), typed, text("remark", LONGEST_COMMENT))
            return partial(session.give, question, Seen(texts("students"), text("shown"), text("revision")), decision)
        case "undo":
            return partial(session.take_back, question, text("action"))
        case "rubric":
            return partial(session.change_rubric, question, list(map(_change, field("changes", list))))
    raise ValueError(f"There is no request {name!r}.")


def _change(data: object) -> Change:
    sides = (data.get(side) if isinstance(data, dict) else None for side in ("before", "after"))
    before, after = (None if side is None else checked_item(side) for side in sides)
    if len(keys := {item.key for item in (before, after) if item}) != 1:
        raise ValueError("A change is to one item.")
    return Change(keys.pop(), before, after)


def listen(course: Course, assignment: str, port: int | None, *, anew: bool) -> tuple[list[socket.socket], str]:
    """The sockets and the token. They are last time's, so that pages which are open outlive a restart."""
    file = Path(jupyter_runtime_dir(), f"mercer-mark-{digest(str(course.root), assignment)[:16]}.json")
    last = {"version": VERSION, "port": 0, "token": secrets.token_urlsafe(24)}
    with contextlib.suppress(OSError, ValueError):
        last |= {} if anew else json.loads(file.read_bytes())
    try:
        sockets = netutil.bind_sockets(port or int(str(last["port"])), _LOOPBACK)
    except OSError as error:
        if port:
            raise MercerError(f"Port {port} cannot be used: {error.strerror}. Give another with --port.") from None
        sockets = netutil.bind_sockets(0, _LOOPBACK)
    file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with secure_write(str(file)) as stream:
        json.dump(last | {"port": sockets[0].getsockname()[1]}, stream)
    return sockets, str(last["token"])


def address_of(sockets: list[socket.socket], token: str) -> str:
    return f"http://{_LOOPBACK}:{sockets[0].getsockname()[1]}/{token}/"


async def serve(session: Session, sockets: list[socket.socket], token: str) -> None:
    """Until it is cancelled. Requests are answered one at a time."""
    routes: list[Any] = [(r"/([^/]*)/?(.*)", _Handler, {"session": session, "token": token})]
    server = httpserver.HTTPServer(web.Application(routes, log_function=lambda handler: None), max_body_size=2**20)
    server.add_sockets(sockets)
    try:
        await asyncio.Event().wait()
    finally:
        server.stop()
        await server.close_all_connections()
