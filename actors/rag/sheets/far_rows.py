"""Finding a row far down a long table. Its index is made when it is first needed, since a total needs none."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence

from actors.rag.keywords import Keywords
from actors.rag.passages import Passage
from actors.rag.readers.blocks import ROW, row_text
from actors.rag.sheets.storing import INDEXED_ROWS
from actors.rag.sheets.table import Table

# A row's id in the index holds its table's number above these bits.
_ROW_BITS = 32


def _passage(table: Table, row: int, cells: Sequence[str]) -> Passage:
    return Passage(table.name, [(ROW + row_text(table.header, cells), table.place(row))])


class FarRows:
    def __init__(self, db: sqlite3.Connection, tables: list[Table], terms: Callable[[str], list[str]]) -> None:
        self._db, self._terms, self._keywords = db, terms, Keywords(db, "far_rows")
        self._tables = {table.number: table for table in tables if table.rows > INDEXED_ROWS}
        self.total = sum(table.rows - INDEXED_ROWS for table in self._tables.values())

    def _index(self) -> None:
        if self._keywords.exists():
            return
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            self._keywords.create()
            for table, row, cells in self._rows():
                self._keywords.add((table.number << _ROW_BITS) + row, self._terms(" ".join(cells)))

    def _rows(self) -> Iterator[tuple[Table, int, list[str]]]:
        for table in self._tables.values():
            sql = f"SELECT row, {table.cells} FROM {table.source} LIMIT -1 OFFSET {INDEXED_ROWS}"
            yield from ((table, row, cells) for row, *cells in self._db.execute(sql))

    def frequency(self, term: str) -> int:
        if not self._tables:
            return 0
        self._index()
        return self._keywords.frequency(term)

    def search(self, terms: Iterable[str], most: int) -> list[Passage]:
        """The best rows, a passage each."""
        if not self._tables:
            return []
        self._index()
        passages = []
        for found, _ in self._keywords.search(terms, most):
            number, row = divmod(found, 1 << _ROW_BITS)
            table = self._tables[number]
            cells = self._db.execute(f"SELECT {table.cells} FROM {table.grid} WHERE row = ?", (row,)).fetchone()
            passages.append(_passage(table, row, cells))
        return passages

    def all(self) -> Iterator[Passage]:
        return (_passage(*found) for found in self._rows())
