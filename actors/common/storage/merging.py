"""Carrying what changed in a copy of the database over to the original, which others may have changed too."""

import sqlite3
from typing import Any

Rows = dict[Any, dict[str, Any]]


def tables_of(db: sqlite3.Connection) -> list[str]:
    listed = db.execute("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
    return [name for (name,) in listed.fetchall()]


def insert(db: sqlite3.Connection, table: str, row: dict[str, Any]) -> None:
    marks = ", ".join("?" * len(row))
    db.execute(f"INSERT OR REPLACE INTO {table} ({', '.join(row)}) VALUES ({marks})", tuple(row.values()))


def _key_of(db: sqlite3.Connection, table: str) -> str:
    return next((column["name"] for column in db.execute(f"PRAGMA table_info({table})") if column["pk"]), "rowid")


def _rows(db: sqlite3.Connection, table: str, key: str) -> Rows:
    columns = "rowid, *" if key == "rowid" else "*"
    return {row[key]: dict(row) for row in db.execute(f"SELECT {columns} FROM {table}")}


def merge(base: sqlite3.Connection, ours: sqlite3.Connection, target: sqlite3.Connection) -> None:
    """`ours` began as `base`. What someone else wrote to `target` meanwhile stays. Call it in a transaction."""
    for table in tables_of(ours):
        key = _key_of(ours, table)
        before, mine = _rows(base, table, key), _rows(ours, table, key)
        if before == mine:
            continue
        theirs = _rows(target, table, key)
        for name in before.keys() - mine.keys():
            if theirs.get(name) == before[name]:
                target.execute(f"DELETE FROM {table} WHERE {key} = ?", (name,))
        for name in before.keys() & mine.keys() & theirs.keys():
            changed = {column: value for column, value in mine[name].items() if value != before[name][column]}
            if changed:
                insert(target, table, theirs[name] | changed)
        added = [row for name, row in mine.items() if name not in before and theirs.get(name) != row]
        # A number that both gave to a new row stays with theirs, and ours takes the next one that is free.
        for row in sorted(added, key=lambda row: row[key] in theirs):
            is_taken = row[key] in theirs and isinstance(row[key], int)
            insert(target, table, row | {key: None} if is_taken else row)
