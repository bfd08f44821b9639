"""Finding a row far down a long table. Its index is made when it is first needed, since a total needs none."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence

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
        self._db, self._terms = db, terms
        self._tables = {table.number: table for table in tables if table.rows > INDEXED_ROWS}
        self.total = sum(table.rows - INDEXED_ROWS for table in self._tables.values())

    def _index(self) -> None:
        if self._db.execute("SELECT 1 FROM sqlite_master WHERE name = 'far_rows'").fetchone():
            return
        self._db.create_function("terms", 1, lambda text: " ".join(self._terms(text)))
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            self._db.execute(
                "CREATE VIRTUAL TABLE far_rows USING fts5(terms, content='', tokenize=\"ascii tokenchars '.'\")"
            )
            for table in self._tables.values():
                text = " || ' ' || ".join(column.cell for column in table.columns)
                self._db.execute(
                    f"INSERT INTO far_rows (rowid, terms) SELECT ({table.number} << {_ROW_BITS}) + row, terms({text}) "
                    f"FROM {table.source} LIMIT -1 OFFSET {INDEXED_ROWS}"
                )

    def frequency(self, term: str) -> int:
        if not self._tables:
            return 0
        self._index()
        return int(self._db.execute("SELECT count(*) FROM far_rows(?)", (f'"{term}"',)).fetchone()[0])

    def search(self, terms: Iterable[str], most: int) -> list[Passage]:
        """The best rows, a passage each."""
        if not (self._tables and (wanted := " OR ".join(f'"{term}"' for term in terms))):
            return []
        self._index()
        best = self._db.execute("SELECT rowid FROM far_rows(?) ORDER BY rank LIMIT ?", (wanted, most)).fetchall()
        passages = []
        for (found,) in best:
            number, row = divmod(found, 1 << _ROW_BITS)
            table = self._tables[number]
            cells = self._db.execute(f"SELECT {table.cells} FROM {table.grid} WHERE row = ?", (row,)).fetchone()
            passages.append(_passage(table, row, cells))
        return passages

    def all(self) -> Iterator[Passage]:
        for table in self._tables.values():
            for row, *cells in self._db.execute(
                f"SELECT row, {table.cells} FROM {table.source} LIMIT -1 OFFSET {INDEXED_ROWS}"
            ):
                yield _passage(table, row, cells)
