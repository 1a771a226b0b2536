"""Compares a copy's answers with the app's: the same, not known, or different."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal
from urllib.parse import quote_plus, unquote_plus, urljoin

from sandbox.build.fresh import CLOCK, Fresh
from sandbox.build.trees import NOTHING, Parting, Place, partings, tree_of
from sandbox.learn.aligning.tokens import LAST_SEEN
from sandbox.recording.exchange import Exchange, Request, Response
from sandbox.recording.unknown import MARKER

Result = Literal["same", "not known", "different"]
Restless = Mapping[str, frozenset[tuple[str, str]]]
"""What changes by itself, by endpoint id: a place, and the words before it or `*` for all."""

WORDS = re.compile(r"\d{4}-\d\d-\d\dT|\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?|\d+\.\d+|\w+(?:-\w+)*|\S")
CSRF = re.compile(r"(?i)([cx]srf|authenticity_token|\b_token|verificationtoken|nonce\b)[^>.]*$")
AMOUNT = r"(less than |about |over |almost |half )?(an?|a few|\d+)\s(second|minute|hour|day)s?"
SPAN = re.compile(rf"{AMOUNT}(,\s{AMOUNT})?")
AGO = re.compile(rf"\b({SPAN.pattern}\sago|just now|^now$)\b")
LINK = re.compile(r"(^Location|@(href|action|src|data-[\w-]*url))$")
VERBATIM = re.compile(r"^\.|> (pre|textarea)\b[^>@]*$")
SHOWN = 160


@dataclass(frozen=True)
class Comparison:
    result: Result
    where: str = ""
    recorded: str = ""
    answered: str = ""

    def __str__(self) -> str:
        if self.result == "different":
            return f"{self.where}: recorded {self.recorded}, but the copy has {self.answered}"
        return f"{self.where}: {self.answered}" if self.where else self.answered


class Comparer:
    """Follows one history. Send the copy `translate(request)`, and `compare` every exchange."""

    def __init__(self, restless: Restless | None = None) -> None:
        self.restless = restless or {}
        self.fresh = Fresh()

    def translate(self, request: Request) -> Request:
        return self.fresh.translate(request)

    def compare(
        self,
        exchange: Exchange,
        answer: Response | None,
        gaps: Sequence[str] = (),
        endpoint: str = "",
    ) -> Comparison:
        """`answer` is None for a refusal."""
        self.fresh.begin(exchange, wrote=exchange.request.method not in ("GET", "HEAD"))
        return self.compare_again(exchange, answer, gaps, endpoint)

    def compare_again(
        self, exchange: Exchange, answer: Response | None, gaps: Sequence[str], endpoint: str
    ) -> Comparison:
        """As `compare`, without a step forward in the history."""
        if answer is None or answer.header("x-sandbox") == "uncaptured":
            return Comparison("not known", answered="refused")
        if exchange.response is None:
            return Comparison("not known", answered="the app's answer was not recorded")
        loose = self.restless.get(endpoint) or self.restless.get("", frozenset())
        found = Comparison("same")
        for parting in _partings(exchange.request.url, exchange.response, answer):
            result = self._judge(parting, loose, bool(gaps))
            if result == "different":
                return _smallest(parting)
            if result == "not known" and found.result == "same":
                found = Comparison(result, _where(parting.place), answered=MARKER)
        return found

    def _judge(self, parting: Parting, loose: frozenset[tuple[str, str]], gaps: bool) -> Result:
        if parting.kind not in ("value", "time ago"):
            return "not known" if parting.kind == "left out" and gaps else "different"
        place = parting.place.general
        if CSRF.search(place) or LAST_SEEN.search(place) or (place, "*") in loose:
            return "same"
        ours, theirs = _plain(parting.recorded, parting), _plain(parting.answered, parting)
        if MARKER in theirs:
            return "not known" if _fits(self.fresh.swapped(ours), theirs, place) else "different"
        verbatim = VERBATIM.search(place) and "<" not in ours
        if verbatim and re.findall(r"\s+", ours) != re.findall(r"\s+", theirs):
            return "different"
        changes = _changed_words(ours, theirs)
        same = changes is not None and all(
            (place, lead) in loose or self.fresh.pairs(old, new, place)
            for lead, old, new in changes
        )
        return "same" if same else "different"


def compare(recorded: Response, answer: Response | None, gaps: Sequence[str] = ()) -> Comparison:
    """Two answers on their own, with no history in which ids or times could be fresh."""
    return Comparer().compare(Exchange(0, 0, Request("GET", ""), recorded), answer, gaps)


def restless(repeats: Iterable[tuple[str, Response, Response]]) -> Restless:
    """From endpoint ids with two answers to one request, between which nothing was written."""
    found: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for endpoint, first, second in repeats:
        for parting in _partings("", first, second):
            if parting.kind == "value" and parting.place.exact not in ("status", "Content-Type"):
                texts = _plain(parting.recorded, parting), _plain(parting.answered, parting)
                changes = _changed_words(*texts)
                leads = ["*"] if changes is None else [lead for lead, _, _ in changes]
                found[endpoint].update((parting.place.general, lead) for lead in leads)
    seen: set[tuple[str, str]] = set()
    frame: set[tuple[str, str]] = set()  # what moves on several pages moves on all
    for spots in found.values():
        frame |= {spot for spot in spots & seen if spot[0].startswith(" > ")}
        seen |= spots
    return {"": frozenset(frame)} | {name: frozenset(s | frame) for name, s in found.items()}


def _partings(url: str, recorded: Response, answer: Response) -> Iterator[Parting]:
    def apart(name: str, ours: str, theirs: str, kind: str = "shape") -> list[Parting]:
        return [Parting(Place(name, name), ours, theirs, kind)] if ours != theirs else []

    yield from apart("status", str(recorded.status), str(answer.status))
    targets = [side.header("location") for side in (recorded, answer)]
    ours, theirs = (urljoin(url, target) if target else NOTHING for target in targets)
    yield from apart("Location", ours, theirs, "value")
    if not recorded.whole or (targets[0] and 300 <= recorded.status < 400):
        return
    if recorded.body.size:
        yield from apart("Content-Type", recorded.media_type, answer.media_type)
    if recorded.body.digest != answer.body.digest:
        yield from partings(tree_of(recorded), tree_of(answer), Place())


def _plain(text: str, parting: Parting) -> str:
    """Without what does not matter: how a link is encoded and ordered, how long ago it was."""
    if LINK.search(parting.place.general) or quote_plus(MARKER) in parting.answered:
        path, _, query = text.partition("?")
        pairs = sorted(query.split("&"), key=lambda pair: pair.partition("=")[0])
        return unquote_plus(f"{path}?{'&'.join(pairs)}")
    return (SPAN if parting.kind == "time ago" else AGO).sub("a while", text)


def _changed_words(ours: str, theirs: str) -> list[tuple[str, str, str]] | None:
    """Each word that differs, after the words that lead to it. None if they do not line up."""
    old, new = WORDS.findall(ours), WORDS.findall(theirs)
    if len(old) != len(new):
        return None
    return [
        (re.sub(r"\S*\d\S*", "0", " ".join(old[max(i - 3, 0) : i])), word, new[i])
        for i, word in enumerate(old)
        if word != new[i]
    ]


def _fits(recorded: str, answered: str, place: str) -> bool:
    """Whether all that stands around the markers is as recorded."""
    if (LINK.search(place) and f"/{MARKER}" in answered) or f"={MARKER}" in answered:
        return True
    rest, pattern = ("".join(CLOCK.sub("0", text).split()) for text in (recorded, answered))
    first, *middle, last = pattern.split("".join(MARKER.split()))
    if not rest.startswith(first):
        return False
    rest = rest[len(first) :]
    for part in filter(None, middle):
        _, found, rest = rest.partition(part)
        if not found:
            return False
    return rest.endswith(last)


def _smallest(parting: Parting) -> Comparison:
    letters = enumerate(zip_longest(parting.recorded, parting.answered))
    start = max(next((i for i, (a, b) in letters if a != b), 0) - SHOWN // 3, 0)

    def excerpt(text: str) -> str:
        cut = "…" * bool(start) + text[start : start + SHOWN] + "…" * (len(text) > start + SHOWN)
        return f"“{cut}”" if parting.kind in ("value", "time ago") else cut

    where = _where(parting.place) + " (the same items in another order)" * (parting.kind == "order")
    return Comparison("different", where, excerpt(parting.recorded), excerpt(parting.answered))


def _where(place: Place) -> str:
    return " > ".join(place.exact.split(" > ")[-5:]).strip(" >.") or "body"
