"""Routes, and the answers that are not pages: JSON, redirects, links."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar
from urllib.parse import quote

from flask import Blueprint, Response, request

from sandbox.recording.formats import plain
from sandbox.recording.terms import query_string
from sandbox.recording.trails import way_back
from sandbox.recording.unknown import MARKER, UNKNOWN
from sandbox.runtime.kit.context import refuse, turn

View = TypeVar("View", bound=Callable[..., Any])
OMIT: Any = object()
"""As a member's value in `present`, leaves the member out."""


class Routes(Blueprint):
    """A Flask blueprint that can also route by GraphQL operation or JSON-RPC method."""

    def __init__(self, name: str) -> None:
        super().__init__(name, __name__)

    def operation(self, path: str, name: str, method: str = "POST") -> Callable[[View], View]:
        return self.route(operation_path(path, name), methods=[method])


def operation_path(path: str, operation: str) -> str:
    return f"{path.rstrip('/')}/@{operation.rpartition(' ')[2]}"


def present(members: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in members.items() if value is not OMIT}


def _unknown(_: Any) -> None:
    refuse("The answer would hold a value that the recording does not show.")


def as_json(value: Any, status: int = 200, media_type: str = "application/json") -> Response:
    """A JSON answer. An unknown value in it makes a refusal."""
    return Response(json.dumps(value, default=_unknown), status, content_type=media_type)


def as_file(content: Any, media_type: Any, disposition: Any) -> Response:
    """A download. Files are held as text with a character for each byte."""
    if any(part is UNKNOWN or part is None for part in (content, media_type, disposition)):
        _unknown(content)
    headers = {"Content-Disposition": quote(disposition, safe=" ;=\"'*%()")}
    return Response(content.encode("latin-1"), content_type=media_type, headers=headers)


def empty(status: int) -> Response:
    """An answer with no body."""
    response = Response(status=status)
    del response.headers["Content-Type"]
    return response


def located(response: Response, location: Any) -> Response:
    """The answer with a `Location`."""
    if location is UNKNOWN:
        refuse("The recording does not show where the app would lead.")
    response.headers["Location"] = quote(plain(location), safe="%/:?=&#+,;@!$'()*[]~")
    return response


def redirect(location: Any, status: int = 302) -> Response:
    return located(empty(status), location)


def link(
    path: Any,
    changes: Mapping[str, Any],
    keep: bool = False,
    by_name: bool = False,
    blanks: bool = True,
) -> Any:
    """A path with a query: the request's own if `keep`, with names set, or dropped by None.

    Without `blanks`, the inputs that were sent empty are not kept.
    """
    if path is UNKNOWN:
        return UNKNOWN
    kept = [pair for pair in turn.get().query if keep and (blanks or pair[1])]
    query = query_string(kept, changes, by_name)
    if quote(MARKER).replace("%20", "+") in query:
        turn.get().gaps.append("part of a link")
    return f"{path}?{query}" if query or not path else path


def referrer(paths: Sequence[str], whole: bool = True) -> Any:
    """The page that sent the request, if it has one of these paths; `*` stands for an id."""
    return way_back(request.headers.get("Referer", ""), paths, whole)


def query_value(name: str) -> str | None:
    """An input as it stands in the address, before a filter's language is opened into terms."""
    return dict(turn.get().query).get(name)


def query_text(by_name: bool) -> str:
    """The request's query string."""
    return str(query_string(turn.get().query, {}, by_name))
