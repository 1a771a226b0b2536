"""Groups exchanges into endpoints: one method, path pattern and operation each."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote, urlsplit

from sandbox.recording.calls import Call, call_of
from sandbox.recording.exchange import Exchange, Request
from sandbox.recording.kinds import Kind, kind_of
from sandbox.recording.paths import path_patterns


@dataclass(frozen=True)
class Endpoint:
    method: str
    origin: str
    path: str
    """With a name in braces for each parameter: `/notes/{id}`."""
    operation: str
    kind: Kind
    id: str
    """`METHOD PATH`, with the operation if any, and the origin if it is not the app's first."""
    exchanges: tuple[Exchange, ...]

    @property
    def is_labelled(self) -> bool:
        """Whether reports list it and count it. A file or a preflight is only served."""
        return self.kind != "static" and self.method != "OPTIONS"

    def parameters(self, path: str) -> Mapping[str, str] | None:
        """The path's parameters, or None if it is not one of this endpoint's."""
        found = self._pattern.fullmatch(path)
        return {k: unquote(v) for k, v in found.groupdict().items()} if found else None

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        """A parameter that was only ever a number matches only numbers."""
        paths = [urlsplit(exchange.request.url).path for exchange in self.exchanges[:50]]
        for value in (r"\\d+", r"[^/]+?"):
            pattern = re.compile(
                re.sub(r"\\\{(\w+)\\\}", rf"(?P<\1>{value})", re.escape(self.path))
            )
            if all(map(pattern.fullmatch, paths)):
                break
        return pattern


class Endpoints:
    """All endpoints of a recording, in the order of their first use."""

    def __init__(self, exchanges: Iterable[Exchange]) -> None:
        calls = [(exchange, call_of(exchange.request)) for exchange in exchanges]
        kinds = [kind_of(exchange, call) for exchange, call in calls]
        patterns = path_patterns([p for p, k in zip(calls, kinds, strict=True) if k != "static"])
        groups: dict[tuple[str, str, str, str], list[tuple[Exchange, Kind]]] = defaultdict(list)
        for (exchange, call), kind in zip(calls, kinds, strict=True):
            path = patterns.get((call.origin, call.path), call.path)
            groups[call.method, call.origin, path, call.operation].append((exchange, kind))
        home = calls[0][1].origin if calls else ""
        self._all = {key: _endpoint(*key, home, members) for key, members in groups.items()}
        self._patterned = sorted(
            (e for e in self._all.values() if "{" in e.path), key=lambda e: e.path.count("{")
        )

    def __iter__(self) -> Iterator[Endpoint]:
        return iter(self._all.values())

    def match(self, request: Request | Call) -> Endpoint | None:
        call = request if isinstance(request, Call) else call_of(request)
        if exact := self._all.get((call.method, call.origin, call.path, call.operation)):
            return exact
        wanted = (call.method, call.origin, call.operation)
        for e in self._patterned:
            if (e.method, e.origin, e.operation) == wanted and e.parameters(call.path):
                return e
        return None


def _endpoint(
    method: str,
    origin: str,
    path: str,
    operation: str,
    home: str,
    members: list[tuple[Exchange, Kind]],
) -> Endpoint:
    kind = next((k for exchange, k in members if exchange.response), members[0][1])
    name = f"{method} {'' if origin == home else origin}{path} {operation.rpartition(' ')[2]}"
    exchanges = tuple(exchange for exchange, _ in members)
    return Endpoint(method, origin, path, operation, kind, name.strip(), exchanges)
