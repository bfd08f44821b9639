"""One document on disk: its passages, sheets and keywords in SQLite, and later its vectors."""

import contextlib
import fcntl
import itertools
import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from actors.common.text.quantities import count
from actors.rag.folder import SOURCE_FILE
from actors.rag.keywords import Keywords
from actors.rag.limits import MOST_EMBEDDED
from actors.rag.passages import Passage, cut
from actors.rag.readers import detect
from actors.rag.readers.blocks import Block, Sheet, Source, Text, Unreadable
from actors.rag.sheets import storing, table
from actors.rag.sheets.far_rows import FarRows
from actors.rag.sheets.grid import add_functions
from actors.rag.words import analyzer, language_of

# A document with another version is indexed again from its source.
VERSION = 2
_SCHEMA = """
PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
CREATE TABLE passages (id INTEGER PRIMARY KEY, heading TEXT, place TEXT, units TEXT);
CREATE TABLE page_rows (page INTEGER PRIMARY KEY, rows TEXT);
CREATE TABLE close_pages (page INTEGER PRIMARY KEY, paragraphs TEXT);
CREATE TABLE facts (json TEXT);
"""


def _connect(path: Path | str, progress: Callable[[str], None]) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=30)
    add_functions(db)
    db.set_progress_handler(lambda: progress(""), 1_000_000)
    return db


def _passages(db: sqlite3.Connection, blocks: Iterable[Block], progress: Callable[[str], None]) -> Iterator[Passage]:
    for is_sheet, run in itertools.groupby(blocks, lambda block: isinstance(block, Sheet)):
        if is_sheet:
            yield from (
                passage for sheet in run if isinstance(sheet, Sheet) for passage in storing.store(db, sheet, progress)
            )
        else:
            yield from cut(block for block in run if isinstance(block, Text))


def _fill(db: sqlite3.Connection, blocks: Iterable[Block], progress: Callable[[str], None]) -> dict[str, Any]:
    db.executescript(_SCHEMA + table.SCHEMA)
    passages = _passages(db, blocks, progress)
    opening = list(itertools.islice(passages, 60))
    language = language_of(" ".join(passage.text[:600] for passage in opening))
    terms, total, words = analyzer(language).terms, 0, 0
    (keywords := Keywords(db, "keywords")).create()
    for total, passage in enumerate(itertools.chain(opening, passages), 1):
        row = (total - 1, passage.heading, passage.place, json.dumps(passage.units))
        db.execute("INSERT INTO passages VALUES (?, ?, ?, ?)", row)
        text = passage.searchable or passage.text
        keywords.add(total - 1, terms(f"{passage.heading} {text}"))
        words += text.count(" ") + 1
        progress("")
    return {"version": VERSION, "language": language, "passages": total, "words": words}


def build(folder: Path, name: str, progress: Callable[[str], None]) -> dict[str, Any]:
    """Index the folder's source file, and return the facts about it."""
    source = Source(folder / SOURCE_FILE, progress)
    for stale in (path for path in folder.iterdir() if path != source.path and path.is_file()):
        stale.unlink()
    kind, blocks = detect.read(source, name)
    with contextlib.closing(_connect(folder / "document.db", progress)) as db:
        facts = _fill(db, blocks, progress)
        if not facts["passages"]:
            raise Unreadable(" ".join(["has no text.", *source.warnings]).rstrip("."))
        rows = [count(sum(each.rows for each in table.tables_in(db)), "row")] if kind == "sheets" else []
        extent = ", ".join(filter(None, [source.extent, *rows])) or count(facts["words"], "word")
        facts |= {"kind": kind, "extent": extent, "warnings": source.warnings, "is_glanced": source.is_glanced}
        db.execute("INSERT INTO facts VALUES (?)", (json.dumps(facts),))
        db.commit()
    return facts


def wants_vectors(facts: dict[str, Any]) -> bool:
    """MiniLM knows English, and prose rather than columns of figures."""
    return bool(facts["language"] == "en" and facts["kind"] != "sheets" and facts["passages"] <= MOST_EMBEDDED)


class Document:
    def __init__(self, name: str, db: sqlite3.Connection, facts: dict[str, Any], folder: Path | None) -> None:
        self.name, self.db, self.facts, self.folder = name, db, facts, folder
        self.terms = analyzer(facts["language"]).terms
        self.tables = table.tables_in(db)
        self.far_rows = FarRows(db, self.tables, self.terms)
        self._keywords = Keywords(db, "keywords")

    @classmethod
    def open(cls, folder: Path, name: str, progress: Callable[[str], None]) -> "Document":
        with (folder / SOURCE_FILE).open("rb") as source:
            # Two workers may find it outdated at once.
            fcntl.flock(source, fcntl.LOCK_EX)
            for _ in range(2):
                db = _connect(folder / "document.db", progress)
                with contextlib.suppress(Exception):
                    if (facts := json.loads(db.execute("SELECT json FROM facts").fetchone()[0]))["version"] == VERSION:
                        return cls(name, db, facts, folder)
                # Of another version, or half written when the power failed.
                db.close()
                build(folder, name, progress)
        raise Unreadable("cannot be indexed")

    @classmethod
    def in_memory(cls, blocks: Iterable[Block]) -> "Document":
        db = sqlite3.connect(":memory:")
        return cls("", db, {**_fill(db, blocks, lambda _: None), "kind": "text"}, None)

    @property
    def parts(self) -> list[table.Part]:
        return [table.Part(each, self.db, self.cite(each.name)) for each in self.tables]

    def frequency(self, term: str) -> int:
        return self._keywords.frequency(term) + self.far_rows.frequency(term)

    def search(self, terms: Iterable[str], most: int) -> list[tuple[int, float]]:
        """Passage numbers with their BM25 scores, best first."""
        return self._keywords.search(terms, most)

    def cite(self, place: str) -> str:
        return ", ".join(filter(None, (self.name, place)))

    def passages(self, where: str = "1", parameters: tuple[object, ...] = ()) -> Iterator[Passage]:
        for heading, units in self.db.execute(
            f"SELECT heading, units FROM passages WHERE {where} ORDER BY id", parameters
        ):
            yield Passage(heading, [(text, place) for text, place in json.loads(units)])

    def passage(self, number: int) -> Passage:
        return next(self.passages("id = ?", (number,)))
