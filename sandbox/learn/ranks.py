"""The order in which a table's rows were created."""

import re
from itertools import combinations

from sandbox.learn.tables import Table
from sandbox.recording.formats import decoded
from sandbox.recording.times import moment

Lists = list[list[str]]


def counter_of(key: object) -> int | None:
    """The number in a key that counts up: 7, `PRJ-7`, or the base64 of `Dataset:7`."""
    content = decoded(key) if isinstance(key, str) and not key.isdigit() else key
    found = re.fullmatch(r"\D*(\d{1,12})", content if isinstance(content, str) else str(key))
    return int(found[1]) if found else None


def rank_rows(table: Table) -> None:
    counters = {key: counter_of(value) for key, value in table.keys.items()}
    table.counted = counted = None not in counters.values() and not table.keyless
    for index, key in enumerate(table.keys):
        born = next((at for at, alive in table.lives.get(key, [])[:1] if alive), 0)
        table.rank[key] = (counters[key] or 0) if counted else born * len(counters) + index
    inherit_ranks(table)


def inherit_ranks(table: Table) -> None:
    for new, old in table.renamed.items():
        table.rank[new] = table.rank[old]


def rank_by_lists(table: Table, series: list[Lists]) -> None:
    """Where keys do not count up, only a time stamp or the lists tell the order of creation.

    Each of the `series` is one list as it was seen at several times.
    """
    made = {key for key, events in table.lives.items() if events and events[0][1]}
    made -= table.renamed.keys()
    series = [[[_first_key(table, key) for key in keys] for keys in lists] for lists in series]
    telling = [found for lists in series if (found := _oldest_first(lists, made))]
    merged: list[str] = []
    for keys in sorted((keys for lists in telling or series for keys in lists), key=len)[::-1]:
        at = next((merged.index(key) for key in keys if key in merged), len(merged))
        for key in keys:
            if key not in merged:
                merged.insert(at, key)
            at = merged.index(key) + 1
    old = [key for key in table.keys if key not in merged] + merged
    old = [key for key in old if key not in made and key not in table.renamed]
    for column in table.columns.values():
        if column.form and re.search("(?i)creat|added|insert", column.origin):
            firsts = {_first_key(table, k): cells[min(cells)] for k, cells in column.cells.items()}
            stamps = {key: moment(firsts.get(key), column.form) for key in old}
            if all(isinstance(stamp, float) for stamp in stamps.values()):
                old.sort(key=stamps.__getitem__)
            break
    for place, key in enumerate(old):
        table.rank[key] = place - len(old)
    inherit_ranks(table)


def _oldest_first(lists: Lists, made: set[str]) -> Lists:
    """The lists, turned if need be. None unless new rows join at one end and old ones stay put."""
    pairs = {pair for keys in lists for pair in combinations(keys[:60], 2)}
    ends = {(one in made) - (other in made) for one, other in pairs} - {0}
    if len(ends) > 1 or any((other, one) in pairs for one, other in pairs if one not in made):
        return []
    return [keys[::-1] for keys in lists] if ends == {1} else lists


def _first_key(table: Table, key: str) -> str:
    for _ in table.renamed:
        key = table.renamed.get(key, key)
    return key
