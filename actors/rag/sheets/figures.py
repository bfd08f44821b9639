"""Computing over all of a table's rows, and saying exactly what was computed."""

import functools
import math
import operator
import re
import sqlite3
import statistics
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from actors.common.text.quantities import count
from actors.rag.readers.blocks import Unreadable, row_text
from actors.rag.sheets.cells import ISO_DATE, Style, currency_of, is_blank, number_in
from actors.rag.sheets.tables import Table, value_key

GROUPS_SHOWN = 15
_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq, "!=": operator.ne}
_REDUCERS: dict[str, Callable[[list[float]], float]] = {
    "sum": math.fsum,
    "count": len,
    "average": statistics.fmean,
    "median": statistics.median,
    "max": max,
    "min": min,
}


@dataclass(frozen=True)
class Condition:
    """`test` is =, !=, has, in month, or a comparison of numbers or ISO dates. For = and != any value will do."""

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


class _Column:
    """A column in memory, as its different cells and, for each row, which of them it holds."""

    def __init__(self, db: sqlite3.Connection, number: int, name: str, label: str, style: Style) -> None:
        known: dict[Any, int] = {}
        self.codes = np.fromiter(
            (known.setdefault(cell, len(known)) for (cell,) in db.execute(f"SELECT {name} FROM t{number}")), np.int32
        )
        self.cells, self.label, self.style = list(known), label, style

    @functools.cached_property
    def numbers(self) -> Any:
        """For each row; NaN where it has none."""
        if self.style == "text":
            raise Unreadable(f"has no numbers in its column {self.label}")
        if self.style == "unclear":
            raise Unreadable(
                f"has numbers in its column {self.label} where a comma or point could mark either thousands "
                "or decimals, so I will not guess. Save it as XLSX, or without thousands separators"
            )
        return np.array([number_in(cell, self.style) for cell in self.cells], float)[self.codes]

    @functools.cached_property
    def currencies(self) -> Any:
        return np.array(list(map(currency_of, self.cells)), str)[self.codes]

    @functools.cached_property
    def keys(self) -> list[str]:
        return list(map(value_key, self.cells))

    def rows_where(self, verdicts: Iterable[bool]) -> Any:
        return np.fromiter(verdicts, bool)[self.codes]


_cached_column = functools.lru_cache(24)(_Column)


def _column(db: sqlite3.Connection, table: Table, position: int) -> _Column:
    return _cached_column(db, table.number, f"c{position}", table.header[position], table.styles[position])


def _iso(cell: str) -> str:
    if not ISO_DATE.match(cell):
        raise Unreadable(f"has dates like {cell}, whose order of day and month I will not guess")
    return cell


def _near_misses(db: sqlite3.Connection, table: Table, condition: Condition) -> list[str]:
    """A bank writes "TESCO" in one row and "TESCO STORES 123" in the next."""
    sql = (
        "SELECT value FROM cell_values WHERE sheet = ?1 AND position = ?2 "
        "AND value != ?3 AND instr(' ' || value || ' ', ' ' || ?3 || ' ') LIMIT 3"
    )
    keys = [value_key(value) for value in condition.values if condition.test == "="]
    others = [
        found
        for key in keys
        for (found,) in db.execute(sql, (table.number, condition.column, key))
        if found not in keys
    ]
    return [f"Not counted, though alike: {', '.join(others)}"] if others else []


def _matching(column: _Column, condition: Condition) -> Any:
    keys, test, first = {value_key(value) for value in condition.values}, condition.test, condition.values[0]
    if test == "has":
        return column.rows_where(any(key in cell for key in keys) for cell in column.keys)
    if test == "in month":
        return column.rows_where(cell[5:7] in condition.values for cell in column.cells)
    if ISO_DATE.fullmatch(first):
        return column.rows_where(
            not is_blank(cell) and _TESTS[test](_iso(cell)[: len(first)], first) for cell in column.cells
        )
    if test in ("=", "!=") and column.style == "text":
        return column.rows_where((cell in keys) == (test == "=") for cell in column.keys)
    if (bound := number_in(first, "point")) is None:
        raise Unreadable(f"cannot be compared with {first}, which is no number")
    return _TESTS[test](column.numbers, bound)


def compute(db: sqlite3.Connection, table: Table, query: Query) -> str:
    chosen = np.ones(table.rows, bool)
    for condition in query.conditions:
        chosen &= _matching(_column(db, table, condition.column), condition)
    misses = [note for condition in query.conditions for note in _near_misses(db, table, condition)]
    return "\n".join([*_result(db, table, query, np.flatnonzero(chosen)), *misses, *table.notes])


def _row(db: sqlite3.Connection, table: Table, index: int) -> tuple[int, list[str]]:
    number, *cells = db.execute(f"SELECT * FROM t{table.number} LIMIT 1 OFFSET ?", (int(index),)).fetchone()
    return number, cells


def _result(db: sqlite3.Connection, table: Table, query: Query, rows: Any) -> Iterator[str]:
    tests = " and ".join(f"{table.header[c.column]} {c.test} {' or '.join(c.values)}" for c in query.conditions)
    scope = count(len(rows), "row")
    if tests:
        scope += f" where {tests}"
    if not len(rows) or (query.operation == "count" and query.group_by is None):
        yield scope
        return
    column, counting = _column(db, table, query.column or 0), query.operation == "count"
    if query.operation == "distinct":
        yield (
            f"{len({column.keys[code] for code in np.unique(column.codes[rows])} - {''}):,} "
            f"different values of {column.label}, in {scope}"
        )
        return
    values = np.ones(len(rows)) if counting else column.numbers[rows]
    skipped = [row for row in rows[np.isnan(values)] if not is_blank(column.cells[column.codes[row]])]
    rows, values = rows[~np.isnan(values)], values[~np.isnan(values)]
    title = "Rows" if counting else f"{query.operation.title()} of {column.label}"
    if not counting and len(currencies := set(column.currencies[rows].tolist()) - {""}) > 1:
        raise Unreadable(
            f"mixes {' and '.join(sorted(currencies))} in its column {column.label}, so I will not compute over it"
        )
    if not len(rows):
        yield f"No numbers for {column.label} in {scope}"
    elif query.group_by is not None:
        yield f"{title} by {table.header[query.group_by]}, over {scope}:"
        yield from _by_group(_column(db, table, query.group_by), query, rows, values.tolist())
    else:
        figure = _REDUCERS[query.operation](values.tolist())
        yield f"{title}: {_shown(figure)}, over {scope}"
        holders = rows[values == figure] if query.operation in ("max", "min") or len(rows) == 1 else ()
        yield from (
            f"Row {number}: {row_text(table.header, cells)}"
            for number, cells in (_row(db, table, row) for row in holders[:3])
        )
        if len(holders) > 3:
            yield f"… and {len(holders) - 3:,} more with that value"
        if query.operation == "sum" and values.min() < 0 < values.max():
            yield (
                f"Positive: {_shown(math.fsum(values[values > 0]))}; negative: {_shown(math.fsum(values[values < 0]))}"
            )
    if skipped:
        number, cells = _row(db, table, skipped[0])
        yield f"Left out, as no number: {count(len(skipped), 'cell')}, first row {number} ({cells[query.column or 0]})"


def _by_group(column: _Column, query: Query, rows: Any, values: list[float]) -> Iterator[str]:
    """Cells that differ only in case or punctuation are one group, named as the first is."""
    spellings: dict[str, str] = {}
    labels = [
        spellings.setdefault(key[: query.group_length], cell[: query.group_length])
        for key, cell in zip(column.keys, column.cells, strict=True)
    ]
    groups: dict[str, list[float]] = {}
    for code, value in zip(column.codes[rows].tolist(), values, strict=True):
        groups.setdefault(labels[code], []).append(value)
    results = sorted(
        ((_REDUCERS[query.operation](group), label) for label, group in groups.items()),
        reverse=not query.smallest_first,
    )
    yield from (f"{label or '(empty)'}: {_shown(value)}" for value, label in results[:GROUPS_SHOWN])
    if len(results) > GROUPS_SHOWN:
        yield f"… and {len(results) - GROUPS_SHOWN:,} more"
