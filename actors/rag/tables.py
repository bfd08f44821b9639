"""A sheet's rows in SQLite, so that totals, counts and extremes come from all of them."""

import functools
import itertools
import json
import math
import re
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from actors.common.text import count
from actors.rag.cells import Style, is_blank, number_in, style_of
from actors.rag.limits import MOST_COLUMNS, MOST_ROWS
from actors.rag.passages import GATHER, Passage
from actors.rag.readers.blocks import ROW, Sheet, Unreadable, row_text

SCHEMA = """
CREATE TABLE sheets (description TEXT NOT NULL);
CREATE TABLE cell_values (value TEXT, sheet INTEGER, position INTEGER, PRIMARY KEY (value, sheet, position)) WITHOUT ROWID;
"""
GROUPS_SHOWN = 15
_HEADER_WITHIN = 30
_TOTAL = re.compile(r"(?i)(?:grand |sub-? ?)?(?:totals?|sum|summe|gesamt|итого|合计)\b:?(?: for .*)?|.+ total")

Row = tuple[int, list[str]]


def value_key(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


@dataclass(frozen=True)
class Table:
    number: int
    name: str
    header: list[str]
    styles: list[Style]
    rows: int

    def place(self, row: int) -> str:
        return f"{self.name}, row {row}" if self.name else f"row {row}"


@dataclass(frozen=True)
class Condition:
    """`test` is =, !=, has, or a comparison of numbers. For = and != any of the values will do."""

    column: int
    test: str
    values: tuple[str, ...]


@dataclass
class Query:
    operation: str
    column: int | None = None
    conditions: list[Condition] = field(default_factory=list)
    group_by: int | None = None
    smallest_first: bool = False


def _header_index(rows: Sequence[Row]) -> int | None:
    """The first row that is about as wide as the data, unless it is data itself. What stands above it is a title."""
    widths = [sum(map(bool, cells)) for _, cells in rows]
    index = next(at for at, width in enumerate(widths) if width > 0.6 * max(widths))
    numeric = [
        cell
        for cell in rows[index][1]
        if number_in(cell, "point") is not None and not re.fullmatch(r"(19|20)\d\d", cell)
    ]
    return index if len(numeric) <= widths[index] / 4 and len(rows) > index + 1 else None


def store(db: sqlite3.Connection, sheet: Sheet, progress: Callable[[str], None]) -> Iterator[Passage]:
    """Save a sheet, and yield its rows as passages."""
    filled = ((number, cells) for number, row in sheet.rows if any(cells := [" ".join(cell.split()) for cell in row]))
    if not (opening := list(itertools.islice(filled, _HEADER_WITHIN))):
        return
    at, number = _header_index(opening), db.execute("SELECT count(*) FROM sheets").fetchone()[0]
    header = opening[at][1] if at is not None else []
    if (width := max(len(cells) for _, cells in opening)) > MOST_COLUMNS:
        raise Unreadable(f"has {width:,} columns, and my limit is {MOST_COLUMNS}")
    labels = [label or f"column {position + 1}" for position, label in enumerate(header + [""] * (width - len(header)))]
    table = Table(number, sheet.name, labels, [], 0)
    db.execute(f"CREATE TABLE t{number} (row INTEGER PRIMARY KEY, {', '.join(f'c{n} TEXT' for n in range(width))})")
    insert = f"INSERT INTO t{number} VALUES ({', '.join('?' * (width + 1))})"
    passage, length, stored = Passage(sheet.name), 0, 0
    for index, (row, cells) in enumerate(itertools.chain(opening, filled)):
        is_data = (at is None or index > at) and cells != header
        # A row that sums the others, or a remark below them, would count twice or as one more.
        first = next(filter(None, cells))
        lone_remark = width > 2 and sum(map(bool, cells)) == 1 and cells[0] and " " in first
        sums_others = _TOTAL.fullmatch(first) and (len(first.split()) == 1 or "" in cells)
        if is_data and not (lone_remark or sums_others):
            db.execute(insert, (row, *cells[:width], *[""] * (width - len(cells))))
            if (stored := stored + 1) > MOST_ROWS:
                raise Unreadable(f"has over {MOST_ROWS:,} rows, which is my limit")
        if index != at or len(opening) == at + 1:
            passage.units.append(
                (ROW + row_text(header if is_data and not lone_remark else (), cells), table.place(row))
            )
            passage.searchable += " " + " ".join(cells)
            length += len(passage.units[-1][0])
        # A long table gets longer passages, which keeps its index small.
        if length > GATHER * (1 if index < 2000 else 8):
            progress(f"row {row:,}")
            passage.searchable += " " + " ".join(header)
            yield passage
            passage, length = Passage(sheet.name), 0
    if passage.units:
        passage.searchable += " " + " ".join(header)
        yield passage
    styles: list[Style] = []
    for position in range(width):
        progress(f"column {position + 1} of {width}")
        values = [value for (value,) in db.execute(f"SELECT DISTINCT c{position} FROM t{number}")]
        styles.append(style_of(values, sheet.comma_groups))
        if styles[-1] == "text":
            keys = sorted({value_key(value) for value in values if len(value) < 60})
            db.executemany("INSERT INTO cell_values VALUES (?, ?, ?)", ((key, number, position) for key in keys))
    db.execute(
        "INSERT INTO sheets VALUES (?)", (json.dumps(asdict(Table(number, sheet.name, labels, styles, stored))),)
    )


def tables_in(db: sqlite3.Connection) -> list[Table]:
    return [Table(**json.loads(description)) for (description,) in db.execute("SELECT description FROM sheets")]


def _shown(value: float) -> str:
    text = f"{value:,.4f}".rstrip("0").rstrip(".") if abs(value) >= 1 else f"{value:.6g}"
    return text + "0" if re.search(r"\.\d$", text) and abs(value) >= 100 else text


class _Numbers(dict[str, float | None]):
    """A column's cells as numbers, each read once."""

    def __init__(self, table: Table, column: int) -> None:
        self._style = table.styles[column]
        if self._style == "text":
            raise Unreadable(f"has no numbers in its column {table.header[column]}")
        if self._style == "unclear":
            raise Unreadable(
                f"has numbers in its column {table.header[column]} where a comma or point could mark either thousands "
                "or decimals, so I will not guess. Save it as XLSX, or without thousands separators"
            )

    def __missing__(self, cell: str) -> float | None:
        self[cell] = number = number_in(cell, self._style)
        return number


def _filter(table: Table, condition: Condition) -> Callable[[str], bool]:
    keys = {value_key(value) for value in condition.values}
    if condition.test == "has":
        return lambda cell: any(key in value_key(cell) for key in keys)
    if condition.test in ("=", "!="):
        return lambda cell: (value_key(cell) in keys) == (condition.test == "=")
    numbers, bound = _Numbers(table, condition.column), number_in(condition.values[0], "point")
    if bound is None:
        raise Unreadable(f"cannot be compared with {condition.values[0]}, which is no number")
    signs = {"<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}[condition.test]
    return lambda cell: (value := numbers[cell]) is not None and (value > bound) - (value < bound) in signs


def _reduce(operation: str, values: list[float]) -> float:
    if operation == "median":
        ordered = sorted(values)
        return (ordered[len(values) // 2] + ordered[~(len(values) // 2)]) / 2
    if operation in ("max", "min"):
        return max(values) if operation == "max" else min(values)
    return len(values) if operation == "count" else math.fsum(values) / (len(values) if operation == "average" else 1)


def compute(db: sqlite3.Connection, table: Table, query: Query) -> str:
    """The result, with exactly what was computed."""
    where = ["1"]
    for number, condition in enumerate(query.conditions):
        db.create_function(f"test{number}", 1, functools.cache(_filter(table, condition)))
        where.append(f"test{number}(c{condition.column})")
    group = "''" if query.group_by is None else f"c{query.group_by}"
    rows: list[Any] = db.execute(
        f"SELECT row, {group}, c{query.column or 0} FROM t{table.number} WHERE {' AND '.join(where)}"
    ).fetchall()
    tests = " and ".join(f"{table.header[c.column]} {c.test} {' or '.join(c.values)}" for c in query.conditions)
    scope = f"{count(len(rows), 'row')}{f' where {tests}' * bool(tests)}"
    name = table.header[query.column or 0]
    if query.operation == "distinct":
        return f"{len({value_key(cell) for _, _, cell in rows if cell}):,} different values of {name}, in {scope}"
    if not rows or (query.operation == "count" and query.group_by is None):
        return scope
    counting = query.operation == "count"
    numbers = {} if counting else _Numbers(table, query.column or 0)
    groups: dict[str, list[float]] = {}
    skipped = []
    for row, key, cell in rows:
        if (value := 1.0 if counting else numbers[cell]) is not None:
            groups.setdefault(key, []).append(value)
        elif not is_blank(cell):
            skipped.append(f"row {row} ({cell})")
    note = f"\nLeft out, as no number: {count(len(skipped), 'cell')}, first {skipped[0]}" if skipped else ""
    title = "Rows" if counting else f"{query.operation.title()} of {name}"
    results = sorted(
        ((_reduce(query.operation, values), key) for key, values in groups.items()), reverse=not query.smallest_first
    )
    if not results:
        return f"No numbers for {name} in {scope}"
    if query.group_by is not None:
        listed = "".join(f"\n{key or '(empty)'}: {_shown(value)}" for value, key in results[:GROUPS_SHOWN])
        more = f"\n… and {len(results) - GROUPS_SHOWN:,} more" * (len(results) > GROUPS_SHOWN)
        return f"{title} by {table.header[query.group_by]}, over {scope}:{listed}{more}{note}"
    holders = (
        [row for row, _, cell in rows if numbers[cell] == results[0][0]]
        if query.operation in ("max", "min") or len(rows) == 1
        else []
    )
    shown = (db.execute(f"SELECT * FROM t{table.number} WHERE row = ?", (row,)).fetchone() for row in holders[:3])
    quoted = "".join(f"\nRow {row}: {row_text(table.header, cells)}" for row, *cells in shown)
    ties = f"\n… and {len(holders) - 3:,} more with that value" * (len(holders) > 3)
    return f"{title}: {_shown(results[0][0])}, over {scope}{quoted}{ties}{note}"
