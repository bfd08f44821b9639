"""The slow ways of reading a PDF's page, which are taken only for the pages that an answer needs, and kept."""

import contextlib
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from actors.rag.folder import SOURCE_FILE
from actors.rag.index import Document
from actors.rag.passages import Passage, cut
from actors.rag.readers.blocks import ROW, Source, Text, is_labelled_row


def _kept(document: Document, table: str, page: int, read: Callable[[Path], list[Any]]) -> list[Any]:
    if cached := document.db.execute(f"SELECT * FROM {table} WHERE page = ?", (page,)).fetchone():
        return list(json.loads(cached[1]))
    assert document.folder
    found = []
    # The page's plain text is still there to quote if this fails, or cannot be kept.
    with contextlib.suppress(Exception), document.db:
        found = read(document.folder / SOURCE_FILE)
        document.db.execute(f"INSERT OR REPLACE INTO {table} VALUES (?, ?)", (page, json.dumps(found)))
    return found


def _page_of(passage: Passage) -> int:
    return int(passage.place.removeprefix("p. "))


def closely_read(document: Document, passage: Passage) -> list[Passage]:
    """All of its page. Empty unless it is of a long PDF, and was only glanced at."""
    if not document.facts.get("is_glanced"):
        return []

    def read(path: Path) -> list[str]:
        from actors.rag.readers import pdf

        (page,) = pdf.closely_read(Source(path, lambda _: None), [_page_of(passage)])
        return [] if page.is_scan else page.paragraphs

    return list(cut(Text(text, passage.place) for text in _kept(document, "close_pages", _page_of(passage), read)))


def every_passage(document: Document, progress: Callable[[str], None]) -> Iterator[Passage]:
    closely_read_page = None
    for passage in document.passages():
        progress("")
        if passage.place != closely_read_page:
            page = closely_read(document, passage)
            closely_read_page = passage.place if page else None
            yield from (with_rows(document, each) for each in page or [passage])
    yield from document.far_rows.all()


def with_rows(document: Document, passage: Passage) -> Passage:
    """The same passage, with lines that belong to a ruled table replaced by its whole rows."""
    if document.facts["kind"] != "pdf":
        return passage

    def read(path: Path) -> list[tuple[str, str]]:
        from actors.rag.readers.pdf import rows_on

        return rows_on(path, _page_of(passage))

    terms = document.terms
    rows = [(set(terms(bare)), text) for bare, text in _kept(document, "page_rows", _page_of(passage), read)]
    units: list[tuple[str, str]] = []
    for text, place in passage.units:
        words = set() if is_labelled_row(text) else set(terms(text))
        inside = [row for cells, row in rows if cells and len(cells & words) >= 0.8 * len(cells)]
        around = [row for cells, row in rows if words and len(cells & words) >= 0.9 * len(words)]
        explained = {term for row in inside for term in terms(row)}
        whole = inside if len(words & explained) >= 0.8 * len(words) else around if len(around) == 1 else []
        units += [(ROW + row, place) for row in whole] or [(text, place)]
    return Passage(passage.heading, list(dict.fromkeys(units))) if rows else passage
