"""The word after a count, which may be another when the count is one."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from sandbox.learn.expressions import UNEXPLAINED, Expr, combined, constant, either, joined, same
from sandbox.learn.names import plural, singular
from sandbox.learn.targets import Target
from sandbox.learn.visits import Visit
from sandbox.recording.formats import plain
from sandbox.recording.unknown import UNKNOWN

COUNTED = re.compile(r"(?<![\w.,:/#-])(\d+) ([a-z]{3,})\b")


def by_count(target: Target, counts: Iterable[Expr]) -> Expr | None:
    """Two texts that differ in a word's ending go by whether some count is one."""
    if len(target.distinct) != 2:
        return None
    one, many = sorted(set(target.texts), key=len)
    differing = set(one.split()) ^ set(many.split())
    if len(differing) != 2 or plural(min(differing, key=len)) != max(differing, key=len):
        return None
    for count in counts:
        pairs = [(n, text) for scope, text in target.pairs() if (n := count.at(scope)) is not UNKNOWN]
        if len({text for _, text in pairs}) == 2 and all((n == 1) == (t == one) for n, t in pairs):
            return either(_is_one(count), constant(one), constant(many))
    return None


def _is_one(count: Expr) -> Expr:
    test = combined(f"{count.operand} == 1", lambda scope: count.at(scope) == 1, 0, count)
    return replace(test, cost=0.5, kind="test")


class Plurals:
    def __init__(self, visits: Sequence[Visit]) -> None:
        self._visits = visits

    def completed(self, expr: Expr, target: Target) -> Expr:
        """A count that was never one says nothing of its word, but the app's other pages may."""
        parts = list(expr.parts)
        for at, (count, words) in enumerate(zip(parts, parts[1:], strict=False), 1):
            found = re.match(r" ([a-z]{3,}s)\b", plain(words.value)) if words.kind == "constant" else None
            is_number = count.kind == "count" and count.name not in ("page", "pages", "end", "offset")
            if found and is_number and not any(same(count.at(scope), 1) is True for scope in target.scopes):
                one = self._after_one(found[1])
                if one != found[1]:
                    word = either(_is_one(count), constant(one) if one else UNEXPLAINED, constant(found[1]))
                    word = replace(word, uses=word.uses - {"unknown"})
                    parts[at] = joined([constant(" "), word, constant(words.value[found.end() :])])
        return expr if parts == list(expr.parts) else joined(parts)

    def _after_one(self, word: str) -> str | None:
        if word in self._ones:
            return word
        inflects = any(plural(one) != one for one in self._ones & self._nouns)
        return singular(word) if singular(word) in self._ones or inflects else None

    @cached_property
    def _counted(self) -> set[tuple[bool, str]]:
        bodies = {visit.response.body.digest: visit.response for visit in self._visits}
        texts = (each.text() for each in bodies.values() if "html" in each.media_type)
        return {(n == "1", word) for text in texts for n, word in set(COUNTED.findall(text))}

    @cached_property
    def _ones(self) -> set[str]:
        return {word for is_one, word in self._counted if is_one}

    @cached_property
    def _nouns(self) -> set[str]:
        return {singular(word) for is_one, word in self._counted if not is_one and word[-1] == "s"}
