"""What the kit needs to know of a replica's tables, and the tables that it keeps for itself."""

import json
import sqlite3
from dataclasses import dataclass
from typing import Any

from sandbox.recording.unknown import UNKNOWN

OWN_TABLES = """
CREATE TABLE IF NOT EXISTS _keys (
    name TEXT PRIMARY KEY, example, last INTEGER, reuses BOOLEAN, partial BOOLEAN
);
CREATE TABLE IF NOT EXISTS _gone (name TEXT, key TEXT);
CREATE TABLE IF NOT EXISTS _unlisted (name TEXT, reference TEXT, parent TEXT, unseen INTEGER);
CREATE TABLE IF NOT EXISTS _older (
    name TEXT, one INTEGER, other INTEGER, PRIMARY KEY (name, one, other)
);
CREATE TABLE IF NOT EXISTS _login (name TEXT PRIMARY KEY, value TEXT);
"""


@dataclass(frozen=True)
class Reference:
    table: str
    column: str
    target: str
    on_delete: str


@dataclass(frozen=True)
class Shape:
    name: str
    key: str
    types: dict[str, str]
    references: dict[str, Reference]

    def read(self, column: str, cell: Any) -> Any:
        if isinstance(cell, bytes) and not cell:
            return UNKNOWN
        kind = self.types.get(column, "")
        if cell is None or kind not in ("BOOLEAN", "JSON TEXT"):
            return cell
        return bool(cell) if kind == "BOOLEAN" else json.loads(cell)

    def written(self, column: str, value: Any) -> Any:
        if value is UNKNOWN:
            return b""
        if self.types[column] == "JSON TEXT" or isinstance(value, list | dict):
            return None if value is None else json.dumps(value, ensure_ascii=False)
        return value


Schema = dict[str, Shape]


def schema_of(db: sqlite3.Connection) -> Schema:
    schema = {}
    for (name,) in db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall():
        columns = db.execute("SELECT name, type, pk FROM pragma_table_info(?)", [name]).fetchall()
        keys = db.execute(
            'SELECT "from", "table", on_delete FROM pragma_foreign_key_list(?)', [name]
        )
        schema[name] = Shape(
            name,
            next((column for column, _, is_key in columns if is_key), "rowid"),
            {column: kind.upper() for column, kind, _ in columns},
            {column: Reference(name, column, *rest) for column, *rest in keys},
        )
    return schema
