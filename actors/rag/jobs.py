"""The document work that runs in a worker process."""

import functools
import gc
import os
import time
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

from actors.rag import index, pdf_pages
from actors.rag.folder import VECTORS_FILE, Named
from actors.rag.index import Document
from actors.rag.limits import SHORT_DOCUMENT
from actors.rag.material import material, size_of
from actors.rag.places import hits_at_place
from actors.rag.ranking import Hit, Question, Quote, overview
from actors.rag.readers.blocks import ROW, Text, Unreadable, is_labelled_row
from actors.rag.sheets import sql
from actors.rag.sheets.query import NotComputable
from actors.rag.sheets.table import Part
from supervisors.job import Job

if TYPE_CHECKING:
    from actors.rag.sheets.answers import Answers

# With its citations, a short answer stays within 700 characters.
SHORT_ANSWER = 690
PLACE_ANSWER, LONG_ANSWER = 1500, 3000
MOST_SCHEMAS = 15
# The newest documents go to a model whether or not a word of the question is in them.
RECENT = 2


class Library(Job):
    def __init__(self) -> None:
        super().__init__()
        os.umask(0o077)
        # Readers make millions of short-lived rows, and looking among them for cycles took a third of the time.
        gc.set_threshold(200_000)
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
        facts = index.build(Path(folder), name, self._report)
        return facts | {"wants_vectors": index.wants_vectors(facts)}

    def embed(self, folder: str, name: str, model: str) -> None:
        os.nice(10)
        self._add_vectors(self._open(folder, name), model)

    def _add_vectors(self, document: Document, model: str) -> None:
        from actors.rag import vectors

        assert document.folder
        if not (document.folder / VECTORS_FILE).exists():
            vectors.add_to(document, model, self._report)

    def _opened(self, documents: list[Named], model: str | None = None) -> list[Document]:
        """A short one gets its vectors now, so that the first answer is as good as a later one."""
        opened = [self._open(*named) for named in documents]
        for document in opened:
            if model and index.wants_vectors(document.facts) and document.facts["passages"] <= SHORT_DOCUMENT:
                self._add_vectors(document, model)
        return opened

    def _computed(self, documents: list[Document], text: str, today: str) -> "Answers":
        from actors.rag.sheets.answers import answer

        return answer(text, _parts(documents), date.fromisoformat(today))

    def _ranked(self, documents: list[Document], text: str, model: str | None) -> tuple[Question, list[Hit], bool]:
        """And whether the hits are those of a page or a clause that the question names."""
        question = Question(text, documents)
        placed = hits_at_place(documents, text)
        hits = placed or question.rank(model)
        question.read_closely([] if placed else hits[:3])
        return question, hits, bool(placed)

    def _quotes(self, documents: list[Document], text: str, model: str | None) -> tuple[list[Quote], bool]:
        """None unless they seem to answer; and whether there are any close ones."""
        question, hits, is_placed = self._ranked(documents, text, model)
        if not (is_placed or question.is_answered_by(hits)):
            return [], bool(hits)
        question.restore_tables(hits, 2)
        if is_placed and sum(len(hit.passage.text) for hit in hits) < PLACE_ANSWER:
            return [(hit.passage.text, hit.cite(hit.passage.place)) for hit in hits], True
        quoted = hits if is_placed else hits[:1] if question.stands_out(hits) and not hits[0].coverage else hits[:3]
        return question.quote(quoted, SHORT_ANSWER), True

    def answer(
        self, documents: list[Named], text: str, model: str | None, today: str, chart_path: str
    ) -> dict[str, Any]:
        """Without a model: figures, or else sentences to quote."""
        opened = self._opened(documents, model)
        doubts: list[Quote] = []
        if _parts(opened):
            computed = self._computed(opened, text, today)
            doubts = computed.doubts
            if computed.figures:
                return {"figures": computed.figures, "has_chart": _draw(computed, chart_path)}
            # Rows would be no answer to a question about a figure, but another document may have one.
            if doubts and computed.is_certain:
                opened = [document for document in opened if document.facts["kind"] != "sheets"]
        quotes, has_close = self._quotes(opened, text, model) if opened else ([], True)
        if doubts and (computed.is_certain or not computed.names_rows):
            # Rows that only share a header's word with "which invoices are overdue" would pass for its answer.
            quotes = [
                (text, place) for text, place in quotes if not (", row " in place and is_labelled_row(ROW + text))
            ]
        return {"quotes": quotes, "doubts": doubts, "has_close": has_close}

    def more(self, documents: list[Named], text: str, model: str | None) -> list[Quote]:
        question, hits, _ = self._ranked(self._opened(documents, model), text, model)
        question.read_closely(hits[3:])
        question.restore_tables(hits, 3)
        return question.quote(hits, LONG_ANSWER)

    def for_model(
        self,
        documents: list[Named],
        text: str,
        model: str | None,
        today: str,
        room: int,
        chart_path: str,
        tables_of: list[Named],
    ) -> dict[str, Any]:
        """`tables_of` are all that a query may read, which their names in SQL depend on."""
        opened = self._opened(documents, model)
        parts = _parts(self._opened(tables_of))
        given: list[Quote] = []
        sources, has_chart = [], False
        if _parts(opened):
            computed = self._computed(opened, text, today)
            shown = {part.citation for part in _parts(opened)}
            schemas = [
                (sql.described(part, name), part.citation)
                for part, name in zip(parts, sql.names_of(parts), strict=True)
                if part.citation in shown
            ]
            given = [*computed.figures, *schemas[:MOST_SCHEMAS]]
            sources, has_chart = [place for _, place in computed.figures], _draw(computed, chart_path)
        if sources:
            # The figure is known, so a long table need not be searched.
            opened = [document for document in opened if not document.far_rows.total]
        if opened:
            question, hits, is_placed = self._ranked(opened, text, model)
            given += [(hit.passage.text, hit.cite(hit.passage.place)) for hit in hits if is_placed]
            if not sources and (is_placed or question.is_answered_by(hits)):
                sources = [hit.cite(hit.passage.place) for hit in hits[:3]]
            about = [each for each in opened if question.is_answered_by(question.rank_in(each, model))]
            # "Which of the two is cheaper" has a word of neither.
            about = list(dict.fromkeys([*about, *opened[: RECENT if about else None]]))
            given += material(text, about, model, room - size_of(given), self._report)
        return {"passages": list(dict.fromkeys(given)), "sources": sources, "has_chart": has_chart}

    def query(self, documents: list[Named], statement: str) -> tuple[str, list[str]]:
        if not (parts := _parts(self._opened(documents))):
            raise Unreadable("was not run: no document here has a sheet")
        try:
            text, used = sql.run(statement, parts)
        except NotComputable as error:
            raise Unreadable(f"was not run: {error}".rstrip(".")) from None
        return text, [part.citation for part in used]

    def compare(self, documents: list[Named]) -> list[str]:
        from actors.rag.differences import differences

        old, new = self._opened(documents)
        return differences(old, new, self._report)

    def scale_picture(self, path: str) -> str:
        from actors.rag.pictures import scaled

        return scaled(path)

    def read_picture(self, content: str) -> str:
        from actors.rag.pictures import text_in

        return text_in(content)

    def skim(self, path: str, name: str, text: str) -> str | None:
        from actors.rag.skimming import paragraph_with

        return paragraph_with(text, Path(path), name, self._report)

    def overview(self, folder: str, name: str) -> dict[str, Any]:
        document = self._open(folder, name)
        sheets = [
            (f"{table.rows:,} rows of {', '.join(table.header)}", document.cite(table.name))
            for table in document.tables
        ]
        outline = [] if document.facts["kind"] == "sheets" and sheets else overview(document, 1400)
        return {"quotes": [*outline, *sheets], "rows": sum(table.rows for table in document.tables)}

    def sections(self, folder: str, name: str, length: int) -> list[str]:
        """The whole text, in pieces of about `length` bytes, with its places marked."""
        sections, place, used = [""], None, 0
        for passage in pdf_pages.every_passage(self._open(folder, name), self._report):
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


def _parts(documents: list[Document]) -> list[Part]:
    return [part for document in documents for part in document.parts]


def _draw(computed: "Answers", path: str) -> bool:
    """Of several, such as one for each currency, one alone would mislead."""
    if len(computed.charts) != 1:
        return False
    from actors.rag.sheets.chart import draw

    draw(computed.charts[0], path)
    return True
