"""A row that shows only "3 days ago" holds a moment that no answer gives exactly."""

import re

from sandbox.learn.explaining import forms
from sandbox.learn.explaining.expressions import Expr, call, cell_of
from sandbox.learn.explaining.fitting import agrees
from sandbox.learn.explaining.targets import Target
from sandbox.learn.tabulating.tables import Column, Handle, follows
from sandbox.recording import times

FORM = "microseconds"
UNITS: dict[str, float] = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 7 * 86400}
UNITS |= {"month": 30.5 * 86400, "year": 365.25 * 86400}


def by_hidden_moment(target: Target, row: Handle, written: dict[int, float]) -> Expr | None:
    """`written` is when each epoch began. The moment becomes a column, if it gives every text."""
    if not times.are_ages(target.values):
        return None
    column = row.table.add_column("changed at", "changed_at")
    column.form = FORM
    _note_moments(column, target, row, written)
    since = call(times.moment, cell_of(row, (column,), 2), FORM, cost=0)
    found = next((expr for expr in forms.spans(target, since) if agrees(expr, target)), None)
    if found is None:
        del row.table.columns[column.name]
    return found


def _note_moments(column: Column, target: Target, row: Handle, written: dict[int, float]) -> None:
    """It is that of the write about the row that fits best, or else before the recording."""
    guesses: dict[str, float] = {}
    for scope, text in target.pairs():
        key, (age, unit) = row.key(scope) or "", _age(text)
        moment = scope.visit.exchange.at - age
        epochs = (at for at in row.table.touches[key] if at in written and follows(at, scope.epoch))
        near = [written[at] for at in epochs if abs(written[at] - moment) <= unit + 2]
        near.sort(key=lambda at: -at if unit > 1 else abs(at - moment))
        found = near[0] if near else guesses.setdefault(key, moment - unit / 10)
        column.note(key, scope.epoch, int(found * 1e6))


def _age(text: str) -> tuple[float, float]:
    """Its seconds, and those of its smallest unit."""
    parts = re.findall(rf"(\d+|an?)\s({'|'.join(UNITS)})", text.replace("less than a", "0"))
    age = sum((int(amount) if amount.isdecimal() else 1) * UNITS[unit] for amount, unit in parts)
    return age, UNITS[parts[-1][1]] if parts else 1 if text == "now" else 60
