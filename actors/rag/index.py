"""One document on disk: its passages and sheets in SQLite, a Whoosh index, and later its vectors."""

import contextlib
import functools
import itertools
import json
import math
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from whoosh import fields, query, scoring
from whoosh.filedb.filestore import FileStorage, RamStorage

from actors.common.text.quantities import count
from actors.rag.folder import SOURCE_FILE
from actors.rag.passages import Passage, cut
from actors.rag.readers import detect
from actors.rag.readers.blocks import ROW, Block, Sheet, Source, Text, Unreadable
from actors.rag.sheets import tables
from actors.rag.words import analyzer, language_of

# A document with another version is indexed again from its source.
VERSION = 1
CANDIDATES = 30
_SCHEMA = """
PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
CREATE TABLE passages (id INTEGER PRIMARY KEY, heading TEXT, place TEXT, units TEXT);
CREATE TABLE page_rows (page INTEGER PRIMARY KEY, rows TEXT);
CREATE TABLE facts (json TEXT);
"""


def _passages(db: sqlite3.Connection, blocks: Iterable[Block], progress: Callable[[str], None]) -> Iterator[Passage]:
    for is_sheet, run in itertools.groupby(blocks, lambda block: isinstance(block, Sheet)):
        if is_sheet:
            yield from (
                passage for sheet in run if isinstance(sheet, Sheet) for passage in tables.store(db, sheet, progress)
            )
        else:
            yield from cut(block for block in run if isinstance(block, Text))


def _fill(
    db: sqlite3.Connection, storage: Any, blocks: Iterable[Block], progress: Callable[[str], None]
) -> dict[str, Any]:
    db.executescript(_SCHEMA + tables.SCHEMA)
    passages = _passages(db, blocks, progress)
    opening = list(itertools.islice(passages, 60))
    language = language_of(" ".join(passage.text[:600] for passage in opening))
    terms, total, words = analyzer(language).terms, 0, 0
    # Terms come analysed, and Whoosh numbers its documents in order, as the passages are.
    writer = storage.create_index(fields.Schema(text=fields.KEYWORD(scorable=True))).writer(limitmb=256, compound=False)
    try:
        for total, passage in enumerate(itertools.chain(opening, passages), 1):
            db.execute(
                "INSERT INTO passages VALUES (?, ?, ?, ?)",
                (total - 1, passage.heading, passage.place, json.dumps(passage.units)),
            )
            text = passage.searchable or passage.text
            writer.add_document(text=terms(f"{passage.heading} {text}") or ["-"])
            words += text.count(" ") + 1
            if total % 200 == 0:
                progress("")
    except BaseException:
        writer.cancel()
        raise
    progress("indexing")
    writer.commit()
    return {"version": VERSION, "language": language, "passages": total, "words": words}


def build(folder: Path, name: str, progress: Callable[[str], None]) -> dict[str, Any]:
    """Index the folder's source file, and return the facts about it."""
    source = Source(folder / SOURCE_FILE, progress)
    for stale in (path for path in folder.iterdir() if path != source.path and path.is_file()):
        stale.unlink()
    kind, blocks = detect.read(source, name)
    with contextlib.closing(sqlite3.connect(folder / "document.db")) as db:
        facts = _fill(db, FileStorage(str(folder)), blocks, progress)
        if not facts["passages"]:
            raise Unreadable(" ".join(["has no text.", *source.warnings]).rstrip("."))
        rows = [count(sum(table.rows for table in tables.tables_in(db)), "row")] if kind == "sheets" else []
        extent = ", ".join(filter(None, [source.extent, *rows])) or count(facts["words"], "word")
        facts |= {"kind": kind, "extent": extent, "warnings": source.warnings}
        db.execute("INSERT INTO facts VALUES (?)", (json.dumps(facts),))
        db.commit()
    return facts


class Document:
    def __init__(
        self, name: str, db: sqlite3.Connection, storage: Any, facts: dict[str, Any], folder: Path | None
    ) -> None:
        self.name, self.db, self.facts, self.folder = name, db, facts, folder
        self.terms = analyzer(facts["language"]).terms
        self._scanned: dict[str, list[int]] = {}
        self._searcher = storage.open_index().searcher(weighting=scoring.BM25F(B=0.6, K1=0.9))

    @classmethod
    def open(cls, folder: Path, name: str, progress: Callable[[str], None]) -> "Document":
        for _ in range(2):
            db = sqlite3.connect(folder / "document.db")
            with contextlib.suppress(Exception):
                if (facts := json.loads(db.execute("SELECT json FROM facts").fetchone()[0]))["version"] == VERSION:
                    return cls(name, db, FileStorage(str(folder)), facts, folder)
            # Of another version, or half written when the power failed.
            db.close()
            build(folder, name, progress)
        raise Unreadable("cannot be indexed")

    @classmethod
    def in_memory(cls, blocks: Iterable[Block]) -> "Document":
        db, storage = sqlite3.connect(":memory:"), RamStorage()
        return cls("", db, storage, {**_fill(db, storage, blocks, lambda _: None), "kind": "text"}, None)

    @functools.cached_property
    def tables(self) -> list[tables.Table]:
        return tables.tables_in(self.db)

    def frequency(self, term: str) -> int:
        return max(int(self._searcher.doc_frequency("text", term)), len(self._scan(term)))

    def _scan(self, term: str) -> list[int]:
        """The passages with a term that long tables leave out of the index."""
        if not re.search(r"\d", term) or sum(table.rows for table in self.tables) < tables.LONG_TABLE / 2:
            return []
        if term not in self._scanned:
            whole = re.compile(rf"(?i)(?<![^\W_])(?<!\d\.)(?<!row ){re.escape(term)}(?![^\W_]|\.\d)")
            rows = self.db.execute(
                "SELECT id, replace(units, ',', '') AS text FROM passages WHERE text LIKE ?", (f"%{term}%",)
            )
            self._scanned[term] = [number for number, text in rows if whole.search(text)]
        return self._scanned[term]

    def search(self, terms: Iterable[str]) -> list[tuple[int, float]]:
        """Passage numbers with their BM25 scores, best first."""
        present = sorted((found, term) for term in set(terms) if (found := self.frequency(term)))
        # In a huge document, a term that is everywhere costs much and tells nothing.
        useful = [
            term for at, (found, term) in enumerate(present) if not at or found < max(1500, self.facts["passages"] / 5)
        ]
        either = query.Or([query.Term("text", term) for term in useful])
        scores = {hit.docnum: hit.score for hit in self._searcher.search(either, limit=CANDIDATES, optimize=False)}
        for holders in filter(None, map(self._scan, useful)):
            for number in holders:
                scores[number] = scores.get(number, 0) + math.log(1 + self.facts["passages"] / len(holders))
        return sorted(scores.items(), key=lambda pair: -pair[1])[:CANDIDATES]

    def cite(self, place: str) -> str:
        return ", ".join(filter(None, (self.name, place)))

    def passages(self, where: str = "1", parameters: tuple[object, ...] = ()) -> Iterator[Passage]:
        for heading, units in self.db.execute(
            f"SELECT heading, units FROM passages WHERE {where} ORDER BY id", parameters
        ):
            yield Passage(heading, [(text, place) for text, place in json.loads(units)])

    def passage(self, number: int) -> Passage:
        return next(self.passages("id = ?", (number,)))

    def with_rows(self, passage: Passage) -> Passage:
        """For a PDF: the same passage, with lines that belong to a ruled table replaced by its whole rows."""
        if self.facts["kind"] != "pdf":
            return passage
        rows = [(set(self.terms(bare)), text) for bare, text in self._page_rows(int(passage.place.removeprefix("p. ")))]
        units: list[tuple[str, str]] = []
        for text, place in passage.units:
            words = set(self.terms(text))
            inside = [row for cells, row in rows if cells and len(cells & words) >= 0.8 * len(cells)]
            around = [row for cells, row in rows if words and len(cells & words) >= 0.9 * len(words)]
            explained = {term for row in inside for term in self.terms(row)}
            whole = inside if len(words & explained) >= 0.8 * len(words) else around if len(around) == 1 else []
            units += [(ROW + row, place) for row in whole] or [(text, place)]
        return Passage(passage.heading, list(dict.fromkeys(units)))

    def _page_rows(self, page: int) -> list[tuple[str, str]]:
        if cached := self.db.execute("SELECT rows FROM page_rows WHERE page = ?", (page,)).fetchone():
            return [(bare, text) for bare, text in json.loads(cached[0])]
        from actors.rag.readers.pdf import rows_on

        assert self.folder
        rows: list[tuple[str, str]] = []
        # The page's plain text is still there to quote if its tables cannot be read, or the cache written.
        with contextlib.suppress(Exception), self.db:
            rows = rows_on(self.folder / SOURCE_FILE, page)
            self.db.execute("INSERT OR REPLACE INTO page_rows VALUES (?, ?)", (page, json.dumps(rows)))
        return rows
