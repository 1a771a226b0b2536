"""Loads a replica folder and calls its handlers in process."""

import json
import runpy
import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from flask import Flask
from jinja2 import FunctionLoader
from werkzeug.exceptions import HTTPException
from werkzeug.routing import Map

from sandbox.errors import SandboxError
from sandbox.recording.calls import Call, batched, call_of
from sandbox.recording.exchange import Body, Request, Response
from sandbox.recording.formats import number
from sandbox.recording.terms import terms_of
from sandbox.recording.times import moment
from sandbox.recording.unknown import UNKNOWN, Refusal
from sandbox.runtime import kit
from sandbox.runtime.kit import pages
from sandbox.runtime.kit.answers import operation_path
from sandbox.runtime.kit.context import Inputs, LeftToReplay, Turn, turn
from sandbox.runtime.kit.schema import OWN_TABLES, schema_of


@dataclass(frozen=True)
class Answer:
    response: Response | None
    """None for a refusal."""
    refusal: str = ""
    gaps: tuple[str, ...] = ()
    """What the page shows as `[not recorded]`, or leaves out."""
    wrote: bool = False
    """Whether the app's data changed."""


class Replica:
    """Tables whose names start with `_` are kept per login or by the kit, and are not app data."""

    def __init__(self, folder: Path) -> None:
        self.db = new_database()
        self.app = Flask("replica", root_path=str(folder), static_folder=None)
        self.app.jinja_loader = _templates(folder / "templates")
        pages.set_up(self.app.jinja_env, {name: getattr(kit, name) for name in kit.__all__})
        routes = sorted(folder.glob("routes/*.py"))
        for file in [folder / "schema.sql", folder / "seed.sql", *routes]:
            try:
                self._load(file)
            except Exception as error:
                problem = f"{file} does not load: {error!r}."
                raise SandboxError(problem, "Mend that file.") from error
        self.remembers = any("remember(" in file.read_text(encoding="utf-8") for file in routes)
        """Whether a page can depend on the requests before it, and not only on the data."""
        self._schema = schema_of(self.db)
        operations = [rule.empty() for rule in self.app.url_map.iter_rules() if "/@" in rule.rule]
        self._operations = Map(operations).bind("")

    def _load(self, file: Path) -> None:
        if file.suffix == ".sql":
            self.db.executescript(file.read_text(encoding="utf-8-sig"))
        else:
            routes = runpy.run_path(str(file))["routes"]
            # A later build may learn a module with the name that a person gave their own.
            taken = routes.name in self.app.blueprints
            self.app.register_blueprint(routes, name=file.stem + "_py" if taken else routes.name)

    def answer(self, request: Request, now: float) -> Answer | None:
        """None leaves the request to replay. A handler's own exception is passed on."""
        parts = batched(request)
        try:
            with self.db:
                answers = [self._one(part, now) for part in parts or [request]]
        except (HTTPException, LeftToReplay):
            return None
        except Refusal as refusal:
            return Answer(None, str(refusal))
        return _as_batch(answers) if parts else answers[0]

    def _one(self, request: Request, now: float) -> Answer:
        call, before = call_of(request), self.db.total_changes
        query = urlsplit(request.url).query
        this = Turn(
            Inputs(terms_of(call.inputs), call.inputs),
            parse_qsl(query, True),
            self.db,
            self._schema,
            now,
        )
        turn.set(this)
        with self.app.request_context(self._environ(request, call, query)):
            made = self.app.make_response(self.app.dispatch_request())
        response = Response(made.status_code, tuple(made.headers), Body.of(made.get_data()))
        wrote = self.db.total_changes - before > this.own_changes
        return Answer(response, gaps=tuple(dict.fromkeys(this.gaps)), wrote=wrote)

    def _environ(self, request: Request, call: Call, query: str) -> dict[str, Any]:
        path = unquote(operation_path(call.path, call.operation), "latin-1")
        is_routed = call.operation and self._operations.test(path, call.method)
        scheme, _, host = call.origin.partition("://")
        return {
            **{f"HTTP_{name.upper().replace('-', '_')}": value for name, value in request.headers},
            "REQUEST_METHOD": call.method,
            "PATH_INFO": path if is_routed else unquote(call.path, "latin-1"),
            "QUERY_STRING": query,
            "HTTP_HOST": host,
            "CONTENT_TYPE": request.header("content-type"),
            "CONTENT_LENGTH": str(request.body.size),
            "wsgi.url_scheme": scheme,
            "wsgi.input": BytesIO(request.body.read()),
        }

    def drop_message(self) -> None:
        """A page that was refused is still the one that the app would have shown it on."""
        with self.db:
            self.db.execute("DELETE FROM _login WHERE name = 'message'")

    def snapshot(self) -> bytes:
        return self.db.serialize()

    def restore(self, snapshot: bytes) -> None:
        # Deserializing in place frees a schema that json_each and pragma_* still point to,
        # and SQLite 3.40 crashes at their next use.
        with closing(sqlite3.connect(":memory:")) as saved:
            saved.deserialize(snapshot)
            saved.backup(self.db)


def new_database() -> sqlite3.Connection:
    """With the kit's own tables and functions, ready for a replica's SQL."""
    db = sqlite3.connect(":memory:", check_same_thread=False)
    db.row_factory = sqlite3.Row
    for function in (number, moment):
        db.create_function(function.__name__, -1, _in_sql(function), deterministic=True)
    db.executescript(OWN_TABLES)
    return db


def _templates(folder: Path) -> FunctionLoader:
    """Read now, as the routes are: a build or a scrub may replace the folder under a copy."""
    files = {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}

    def source(name: str) -> tuple[str, str, None] | None:
        file = folder / name.lstrip("/")
        return (files[file].decode(), str(file), None) if file in files else None

    return FunctionLoader(source)


def _in_sql(function: Callable[..., Any]) -> Callable[..., Any]:
    def call(cell: Any, *options: Any) -> Any:
        found = UNKNOWN if cell == b"" else function(cell, *options)
        return b"" if found is UNKNOWN else found

    return call


def _as_batch(answers: list[Answer]) -> Answer:
    responses = [answer.response for answer in answers if answer.response]
    body = Body.of(json.dumps([json.loads(each.body.read()) for each in responses]).encode())
    response = Response(200, (("Content-Type", "application/json"),), body)
    return replace(answers[0], response=response, wrote=any(answer.wrote for answer in answers))
