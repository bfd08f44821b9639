"""A sheet's cells in SQLite. Work is done a batch of rows or a whole column at a time, since a sheet may be long."""

import itertools
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from actors.rag.currencies import unit_named
from actors.rag.limits import MOST_COLUMNS, MOST_ROWS
from actors.rag.readers.blocks import Unreadable
from actors.rag.sheets import cells, dates, keys

_BATCH_CELLS = 100_000
_SEPARATOR = "\x1e"

Row = tuple[int, Sequence[str]]


def add_functions(db: sqlite3.Connection) -> None:
    """Those that the SQL of columns and conditions is written with."""
    for function in (
        keys.key_of,
        cells.number_in,
        cells.hours_in,
        cells.unit_in,
        unit_named,
        cells.is_blank,
        dates.date_in,
    ):
        db.create_function(function.__name__, -1, function, deterministic=True)


@dataclass
class Grid:
    """Empty rows are not stored."""

    db: sqlite3.Connection
    name: str
    progress: Callable[[str], None]
    width: int = 0
    last_row: int = 0
    # The rows that follow an empty one.
    after_gaps: list[int] = field(default_factory=list)
    _added: set[str] = field(default_factory=set)

    def fill(self, rows: Iterable[Row]) -> None:
        self.db.execute(f"CREATE TABLE {self.name} (row INTEGER PRIMARY KEY)")
        remaining, stored = iter(rows), 0
        while batch := list(itertools.islice(remaining, _BATCH_CELLS // 10 // (self.width or 50))):
            numbers, written = zip(*batch, strict=True)
            # Column by column, each step is one call for the whole batch.
            columns = [list(map(str.strip, column)) for column in itertools.zip_longest(*written, fillvalue="")]
            are_filled = list(map(any, zip(*columns, strict=True)))
            if (stored := stored + sum(are_filled)) > MOST_ROWS:
                raise Unreadable(f"has over {MOST_ROWS:,} rows, which is my limit")
            if any(are_filled):
                self._widen(len(columns))
                names = "".join(f", c{position}" for position in range(len(columns)))
                sql = f"INSERT INTO {self.name} (row{names}) VALUES (?{', ?' * len(columns)})"
                self.db.executemany(sql, itertools.compress(zip(numbers, *columns, strict=True), are_filled))
                self._note_gaps([self.last_row, *itertools.compress(numbers, are_filled)])
                self.progress(f"row {self.last_row:,}")

    def remove_rules(self) -> None:
        """Rows of stars or dashes."""
        rule = "'[-*=_][-*=_][-*=_]*'"
        tests = (
            f"(c{at} GLOB {rule} AND c{at} NOT GLOB '*[^-*=_]*' OR c{at} = '')" for at in range(min(self.width, 50))
        )
        self.db.execute(f"DELETE FROM {self.name} WHERE c0 GLOB {rule} AND {' AND '.join(tests)}")

    def _widen(self, width: int) -> None:
        if width > MOST_COLUMNS:
            raise Unreadable(f"has {width:,} columns, and my limit is {MOST_COLUMNS}")
        for position in range(self.width, width):
            self.db.execute(f"ALTER TABLE {self.name} ADD COLUMN c{position} TEXT DEFAULT ''")
        self.width = max(self.width, width)

    def _note_gaps(self, numbers: list[int]) -> None:
        if numbers[-1] - numbers[0] >= len(numbers):
            self.after_gaps += [number for above, number in itertools.pairwise(numbers) if 0 < above < number - 1]
        self.last_row = numbers[-1]

    def rows(self, first: int, last: int, where: str = "1", most: int = -1) -> Iterator[Row]:
        columns = ", ".join(f"c{position}" for position in range(self.width))
        sql = f"SELECT row, {columns} FROM {self.name} WHERE row BETWEEN ? AND ? AND ({where}) LIMIT ?"
        return ((number, row) for number, *row in self.db.execute(sql, (first, last, most)))

    def column_text(self, position: int, first: int, last: int) -> Iterator[str]:
        """A column's filled cells, many to a string. `cells_in` takes one apart."""
        sql = f"SELECT group_concat(nullif(c{position}, ''), ?) FROM {self.name} WHERE row BETWEEN ? AND ?"
        for start in range(first, last + 1, _BATCH_CELLS):
            self.progress(f"column {position + 1} of {self.width}")
            if text := self.db.execute(sql, (_SEPARATOR, start, min(start + _BATCH_CELLS - 1, last))).fetchone()[0]:
                yield text

    def derive(self, name: str, value: str, first: int, last: int) -> str:
        """Work a value out once for these rows. Returns the SQL that reads it."""
        if name not in self._added:
            self.db.execute(f"ALTER TABLE {self.name} ADD COLUMN {name}")
            self._added.add(name)
        self.db.execute(f"UPDATE {self.name} SET {name} = {value} WHERE row BETWEEN ? AND ?", (first, last))
        return name

    def remove(self, rows: Iterable[Row]) -> None:
        self.db.executemany(f"DELETE FROM {self.name} WHERE row = ?", [(number,) for number, _ in rows])


def cells_in(text: str) -> list[str]:
    return text.split(_SEPARATOR)
