"""The document work that runs in a worker process."""

import functools
import os
import re
import time
from pathlib import Path
from typing import Any

from actors.common.text.numbers import with_digits
from actors.rag import index
from actors.rag.index import Document
from actors.rag.ranking import Hit, Question, Quote, overview
from actors.rag.readers.blocks import Text, Unreadable
from actors.rag.sheets import questions, tables
from actors.rag.sheets.figures import compute
from supervisors.job import Job

# With its citations, a short answer stays within 700 characters.
SHORT_ANSWER = 690
LONG_ANSWER = 3000
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")

# A document's folder and name.
Named = tuple[str, str]


class Library(Job):
    def __init__(self) -> None:
        super().__init__()
        os.umask(0o077)
        self._said, self._said_at = "", 0.0
        self._open = functools.lru_cache(32)(lambda folder, name: Document.open(Path(folder), name, self._report))

    def run(self, **args: Any) -> Any:
        self._said = ""
        return super().run(**args)

    def _report(self, text: str) -> None:
        self._said = text or self._said
        if time.monotonic() - self._said_at > 0.3:
            self._said_at = time.monotonic()
            self.progress(self._said)

    def warm(self) -> None:
        """Starting the process was the point."""

    def add(self, folder: str, name: str) -> dict[str, Any]:
        return index.build(Path(folder), name, self._report)

    def embed(self, folder: str, name: str, model: str) -> None:
        from actors.rag import vectors

        os.nice(10)
        vectors.add_to(self._open(folder, name), model, self._report)

    def answer(self, documents: list[Named], text: str, model: str | None, whole: bool, more: bool) -> dict[str, Any]:
        """`whole` gives passages for a model; otherwise sentences to quote."""
        opened = [self._open(*named) for named in documents]
        question, figures = Question(text, opened), self._figures(opened, text)
        sheets = [
            (f"Columns: {', '.join(table.header)} ({table.rows:,} rows)", d.cite(table.name))
            for d, table in _sheets(opened)
        ]
        if figures and not (more or whole):
            return {"found": True, "quotes": [], "figures": figures, "sheets": sheets}
        placed = _at_place(opened, text)
        hits = placed or question.rank(model)
        found = bool(placed or figures) or question.is_answered_by(hits)
        if found or more:
            question.restore_tables(hits, 3 if whole or more else 2)
        if whole or (placed and sum(len(hit.passage.text) for hit in hits) < SHORT_ANSWER):
            quotes = [(hit.passage.text, hit.cite(hit.passage.place)) for hit in hits[:6]]
        else:
            quotes = question.quote(hits if more or placed else hits[:3], LONG_ANSWER if more else SHORT_ANSWER)
        return {"found": found, "quotes": quotes, "figures": figures, "sheets": sheets}

    @staticmethod
    def _figures(documents: list[Document], text: str) -> list[Quote]:
        figures, doubts = [], []
        for document, table in _sheets(documents):
            try:
                for query in questions.understand(text, document.db, table, document.name):
                    figures.append((compute(document.db, table, query), document.cite(table.name)))
            except questions.NotComputable as error:
                doubts.append(
                    (
                        f"I did not work that out: {error}. The columns are {', '.join(table.header)}.",
                        document.cite(table.name),
                    )
                )
            except Unreadable as error:
                figures.append((f"It {error}.", document.cite(table.name)))
        # Among other documents, the question may not have been about a sheet at all.
        if not figures and all(document.tables for document in documents):
            return doubts[:1]
        return figures

    def query(self, documents: list[Named], sheet: str, **arguments: Any) -> list[Quote]:
        pairs = _sheets([self._open(*named) for named in documents])
        results, failure = [], Unreadable("is no sheet here")
        for document, table in pairs:
            try:
                if sheet.lower() in document.cite(table.name).lower():
                    query = questions.from_arguments(table, **arguments)
                    results.append((compute(document.db, table, query), document.cite(table.name)))
            except Unreadable as error:
                failure = error
        if not results:
            raise failure
        return results

    def overview(self, folder: str, name: str) -> dict[str, Any]:
        document = self._open(folder, name)
        sheets = [
            (f"{table.rows:,} rows of {', '.join(table.header)}", document.cite(table.name))
            for table in document.tables
        ]
        return {"quotes": sheets or overview(document, 1400), "is_sheet": bool(sheets)}

    def sections(self, folder: str, name: str, length: int) -> list[str]:
        """The whole text, in pieces of about `length` bytes, with its places marked."""
        sections, place, used = [""], None, 0
        for passage in self._open(folder, name).passages():
            if (used := used + len(passage.text.encode(errors="replace")) + 20) > length and sections[-1]:
                sections, place, used = [*sections, ""], None, len(passage.text.encode(errors="replace"))
            if passage.place and passage.place != place:
                sections[-1] += f"\n[{passage.place}] "
            sections[-1] += passage.text + "\n"
            place = passage.place
        return sections

    def rank(self, text: str, sources: list[tuple[str, str]], whole: bool, room: int) -> list[Quote]:
        """For other parts of FRIDAY: the best of some texts, each cited by its label."""
        blocks = (Text(line, label) for label, body in sources for line in body.splitlines())
        question = Question(text, [Document.in_memory(blocks)])
        hits = question.rank(None)
        if whole:
            return [(hit.passage.text, hit.passage.place) for hit in hits]
        return question.quote(hits, room) if question.is_answered_by(hits) else []


def _sheets(documents: list[Document]) -> list[tuple[Document, tables.Table]]:
    return [(document, table) for document in documents for table in document.tables]


def _at_place(documents: list[Document], text: str) -> list[Hit]:
    """The passages of the page or slide that a question names, in the newest document that has it."""
    said = with_digits(text.lower())
    named = re.search(r"\b(?P<kind>page|slide) (?P<number>\d+)", said) or re.search(
        rf"\b(?P<number>{'|'.join(_ORDINALS)}|\d+(?=st|nd|rd|th))\w* (?P<kind>page|slide)", said
    )
    if not named:
        return []
    number = _ORDINALS.index(named["number"]) + 1 if named["number"] in _ORDINALS else int(named["number"])
    place = f"p. {number}" if named["kind"] == "page" else f"slide {number}"
    for document in documents:
        passages = list(document.passages("place IN (?, ?)", (place, f"{place}, notes")))
        notes = [passage for passage in passages if "notes" in passage.place and re.search(r"\bnotes?\b", said)]
        if passages:
            return [Hit(document, passage, 1, 1, 0) for passage in notes or passages]
    return []
