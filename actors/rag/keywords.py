"""Keyword indexes in SQLite's FTS5. Terms come analysed, so it only has to part them at spaces."""

import sqlite3
from collections.abc import Iterable


class Keywords:
    def __init__(self, db: sqlite3.Connection, name: str) -> None:
        self._db, self.name = db, name

    def exists(self) -> bool:
        return bool(self._db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (self.name,)).fetchone())

    def create(self) -> None:
        tokenizer = "ascii tokenchars '.'"
        self._db.execute(f"""CREATE VIRTUAL TABLE {self.name} USING fts5(terms, content='', tokenize="{tokenizer}")""")

    def add(self, number: int, terms: Iterable[str]) -> None:
        self._db.execute(f"INSERT INTO {self.name} (rowid, terms) VALUES (?, ?)", (number, " ".join(terms)))

    def frequency(self, term: str) -> int:
        return int(self._db.execute(f"SELECT count(*) FROM {self.name}(?)", (f'"{term}"',)).fetchone()[0])

    def search(self, terms: Iterable[str], most: int) -> list[tuple[int, float]]:
        """Numbers with their BM25 scores, best first."""
        wanted = " OR ".join(f'"{term}"' for term in terms)
        sql = f"SELECT rowid, -rank FROM {self.name}(?) ORDER BY rank LIMIT ?"
        return self._db.execute(sql, (wanted, most)).fetchall() if wanted else []
