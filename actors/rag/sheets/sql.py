"""A model's own SQL over the typed tables: one statement, which can only read, within a deadline."""

import contextlib
import re
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path

from actors.rag.sheets.grid import add_functions
from actors.rag.sheets.keys import key_of
from actors.rag.sheets.query import NotComputable
from actors.rag.sheets.table import Part, Table

DEADLINE = 20
MOST_ROWS, MOST_CHARACTERS, LONGEST_VALUE = 200, 12_000, 1 << 20
# SQLite attaches no more databases than this.
MOST_DOCUMENTS = 10
_ALLOWED = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)


def _name(text: str, taken: list[str]) -> str:
    name = re.sub(r"\W+", "_", key_of(text)).strip("_")[:40] or "x"
    name = f"t{name}" if name[0].isdigit() else name
    return next(each for each in (name, *(f"{name}_{n}" for n in range(2, len(taken) + 3))) if each not in taken)


def names_of(parts: list[Part]) -> list[str]:
    names: list[str] = []
    for part in parts:
        names.append(_name(re.sub(r"\.\w{2,4}(?=,|$)", "", part.citation), names))
    return names


def _columns(table: Table) -> dict[str, tuple[str, str]]:
    """By name: the SQL, and what a model is told."""
    columns = {"row": ("row", "")}
    for column in table.columns:
        name, value, kind = _name(column.label, list(columns)), column.value, str(column.kind)
        if column.other_value or column.kind == "unclear":
            value, kind = column.cell, f"text like {column.example}, whose format is ambiguous: ask the owner"
        elif column.kind == "date":
            kind = "YYYY-MM-DD"
        elif column.position in table.money.balances:
            kind = "running balance, never to be summed"
        elif column.kind == "number" and column.has_strays:
            kind = "number, NULL where the cell has text or a formula with no stored value"
        if len(column.units) == 1:
            kind += f" in {column.units[0]}"
        columns[name] = (value, kind)
        if len(column.units) > 1:
            columns[_name(f"{name} currency", list(columns))] = (column.unit, "group by it")
    if table.money.is_marked and table.money.out and table.money.into:
        for name, flow in (("money out", table.money.out), ("money in", table.money.into)):
            columns.setdefault(_name(name, []), (flow.value, "positive, or NULL"))
    return columns


def described(part: Part, name: str) -> str:
    listed = ", ".join(f'"{column}" {kind}'.strip() for column, (_, kind) in _columns(part.table).items())
    return " ".join([f"SQL table {name} ({listed}) has {part.table.rows:,} rows.", *part.table.notes])


def _file_of(db: sqlite3.Connection) -> str:
    return Path(db.execute("PRAGMA database_list").fetchone()[2]).as_uri()


@contextlib.contextmanager
def _connection(used: dict[str, Part]) -> Iterator[sqlite3.Connection]:
    files = list(dict.fromkeys(_file_of(part.db) for part in used.values()))
    if len(files) > MOST_DOCUMENTS:
        raise NotComputable(f"one query can read {MOST_DOCUMENTS} documents")
    with contextlib.closing(sqlite3.connect("file::memory:", uri=True)) as db:
        add_functions(db)
        for number, file in enumerate(files):
            db.execute(f"ATTACH ? AS d{number}", (f"{file}?mode=ro",))
        for name, part in used.items():
            selected = ", ".join(f'{value} AS "{column}"' for column, (value, _) in _columns(part.table).items())
            source = f"d{files.index(_file_of(part.db))}.{part.table.source}"
            db.execute(f'CREATE TEMP VIEW "{name}" AS SELECT {selected} FROM {source}')
        db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, LONGEST_VALUE)
        db.set_authorizer(lambda action, *_: sqlite3.SQLITE_OK if action in _ALLOWED else sqlite3.SQLITE_DENY)
        deadline = time.monotonic() + DEADLINE
        db.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
        yield db


def _shown(value: object) -> str:
    return f"{value:.12g}" if isinstance(value, float) else "NULL" if value is None else str(value)[:300]


def run(sql: str, parts: list[Part]) -> tuple[str, list[Part]]:
    """The result as text, and the tables that it names."""
    tables = dict(zip(names_of(parts), parts, strict=True))
    used = {name: part for name, part in tables.items() if re.search(rf"(?i)\b{name}\b", sql)}
    if not used:
        raise NotComputable(
            "it names none of the tables. " + " ".join(described(part, name) for name, part in tables.items())
        )
    # SQLite takes a quoted name that is no column for a string, and would sum that to 0.
    known = {*used, *(column for part in used.values() for column in _columns(part.table))}
    aliases = {alias.lower() for alias in re.findall(r'(?i)\bas "([^"]*)"', sql)}
    strange = [
        name for name in re.findall(r'"([^"]*)"', re.sub(r"'[^']*'", "", sql)) if name.lower() not in known | aliases
    ]
    try:
        if strange:
            raise sqlite3.OperationalError(f"no such column: {strange[0]}")
        with _connection(used) as db:
            cursor = db.execute(sql)
            rows, header = cursor.fetchmany(MOST_ROWS + 1), [column[0] for column in cursor.description or ()]
    except sqlite3.Error as error:
        causes = {"interrupted": f"it took over {DEADLINE} s", "not authorized": "only SELECT is allowed"}
        cause = causes.get(str(error), str(error).rstrip("."))
        raise NotComputable(f"{cause}. " + " ".join(described(part, name) for name, part in used.items())) from None
    text = "\n".join(" | ".join(map(_shown, row)) for row in (header, *rows[:MOST_ROWS]))
    if len(rows) > MOST_ROWS or len(text) > MOST_CHARACTERS:
        text = text[:MOST_CHARACTERS].rpartition("\n")[0] + "\n… there are more rows, which are left out."
    return "\n".join([text, *(note for part in used.values() for note in part.table.notes)]), list(used.values())
