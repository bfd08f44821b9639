"""Computing over all of a table's rows, and saying exactly what was computed."""

import functools
import math
import re
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from actors.common.text import count
from actors.rag.cells import ISO_DATE, currency_of, is_blank, number_in
from actors.rag.readers.blocks import Unreadable, row_text
from actors.rag.tables import Table, value_key

GROUPS_SHOWN = 15


@dataclass(frozen=True)
class Condition:
    """`test` is =, !=, has, in month, or a comparison of numbers or ISO dates. For = and != any of the values will do."""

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
    # For ISO dates: 4 groups them by year, and 7 by month.
    group_length: int | None = None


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


def _iso(cell: str) -> str:
    if not ISO_DATE.match(cell):
        raise Unreadable(f"has dates like {cell}, whose order of day and month I will not guess")
    return cell


def _near_misses(db: sqlite3.Connection, table: Table, condition: Condition) -> list[str]:
    """A bank writes "TESCO" in one row and "TESCO STORES 123" in the next."""
    sql = "SELECT value FROM cell_values WHERE sheet = ?1 AND position = ?2 AND value != ?3 AND instr(' ' || value || ' ', ' ' || ?3 || ' ') LIMIT 3"
    keys = [value_key(value) for value in condition.values if condition.test == "="]
    others = [
        found
        for key in keys
        for (found,) in db.execute(sql, (table.number, condition.column, key))
        if found not in keys
    ]
    return [f"Not counted, though alike: {', '.join(others)}"] * bool(others)


def _filter(table: Table, condition: Condition) -> Callable[[str], bool]:
    keys = {value_key(value) for value in condition.values}
    if condition.test == "has":
        return lambda cell: any(key in value_key(cell) for key in keys)
    if condition.test == "in month":
        return lambda cell: cell[5:7] in condition.values
    signs = {"<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1), "=": (0,), "!=": (-1, 1)}[condition.test]
    if ISO_DATE.fullmatch(day := condition.values[0]):
        return lambda cell: bool(cell) and (_iso(cell)[: len(day)] > day) - (cell[: len(day)] < day) in signs
    if condition.test in ("=", "!=") and table.styles[condition.column] == "text":
        return lambda cell: (value_key(cell) in keys) == (condition.test == "=")
    numbers, bound = _Numbers(table, condition.column), number_in(condition.values[0], "point")
    if bound is None:
        raise Unreadable(f"cannot be compared with {condition.values[0]}, which is no number")
    return lambda cell: (value := numbers[cell]) is not None and (value > bound) - (value < bound) in signs


def _reduce(operation: str, values: list[float]) -> float:
    if operation == "median":
        ordered = sorted(values)
        return (ordered[len(values) // 2] + ordered[~(len(values) // 2)]) / 2
    if operation in ("max", "min"):
        return max(values) if operation == "max" else min(values)
    return len(values) if operation == "count" else math.fsum(values) / (len(values) if operation == "average" else 1)


def compute(db: sqlite3.Connection, table: Table, query: Query) -> str:
    misses = [note for condition in query.conditions for note in _near_misses(db, table, condition)]
    return "\n".join([_result(db, table, query), *misses, *table.notes])


def _result(db: sqlite3.Connection, table: Table, query: Query) -> str:
    where = ["1"]
    for number, condition in enumerate(query.conditions):
        test = functools.cache(_filter(table, condition))
        # SQLite would hide the reason that a test gives for refusing.
        for (sample,) in db.execute(f"SELECT c{condition.column} FROM t{table.number} LIMIT 20"):
            test(sample)
        db.create_function(f"test{number}", 1, test)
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
    spellings: dict[str, str] = {}
    label = functools.cache(
        lambda key: spellings.setdefault(value_key(key[: query.group_length]), key[: query.group_length])
    )
    for row, key, cell in rows:
        if (value := 1.0 if counting else numbers[cell]) is not None:
            groups.setdefault(label(key), []).append(value)
        elif not is_blank(cell):
            skipped.append(f"row {row} ({cell})")
    note = f"\nLeft out, as no number: {count(len(skipped), 'cell')}, first {skipped[0]}" if skipped else ""
    if len(currencies := {currency_of(cell) for cell, number in numbers.items() if number is not None} - {""}) > 1:
        raise Unreadable(
            f"mixes {' and '.join(sorted(currencies))} in its column {name}, so I will not compute over it"
        )
    values = groups.get("", []) if query.operation == "sum" and query.group_by is None else []
    if min(values, default=0) < 0 < max(values):
        above, below = (math.fsum(value for value in values if (value > 0) == side) for side in (True, False))
        note = f"\nPositive: {_shown(above)}; negative: {_shown(below)}{note}"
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
