"""What a model is given of some documents: each whole if there is room, and otherwise its best passages."""

import itertools
from collections.abc import Callable, Iterable

from actors.rag.index import Document
from actors.rag.passages import Passage
from actors.rag.pdf_pages import closely_read, every_passage, with_rows
from actors.rag.ranking import Question, Quote

MOST_PASSAGES = 200
# For a citation's brackets, and for what JSON adds to a text.
_OVERHEAD = 12
_SHORTEST_WORD = 4


def size_of(quotes: Iterable[Quote]) -> int:
    return sum(len(f"{text}{place}".encode(errors="replace")) + text.count("\n") + _OVERHEAD for text, place in quotes)


def _within(document: Document, passages: Iterable[Passage], room: int) -> tuple[list[Quote], bool]:
    """As many as fit, and whether that is all."""
    quotes: list[Quote] = []
    seen = set()
    for passage in passages:
        quote = (passage.text, document.cite(passage.place))
        if quote in seen:
            continue
        seen.add(quote)
        if (room := room - size_of([quote])) < 0:
            return quotes, False
        quotes.append(quote)
    return quotes, True


def _best(question: Question, document: Document, model: str | None, room: int) -> list[Quote]:
    hits = question.rank_in(document, model, MOST_PASSAGES)
    hits = hits[: len(_within(document, (hit.passage for hit in hits), room)[0])]
    question.read_closely(hits)
    # What room is left goes to the passages around the best; with no word to go by, to the beginning.
    found = [hit.number for hit in hits if hit.number is not None]
    around = sorted(range(document.facts["passages"]), key=lambda number: abs(number - next(iter(found), 0)))
    others = (document.passage(number) for number in around if number not in found)
    passages = itertools.chain(
        (hit.passage for hit in hits), (page for each in others for page in closely_read(document, each) or [each])
    )
    return _within(document, (with_rows(document, passage) for passage in passages), room)[0]


def material(
    text: str, documents: list[Document], model: str | None, room: int, progress: Callable[[str], None]
) -> list[Quote]:
    """Each has an equal share of the room, and what a short one leaves goes to the longer ones."""
    quotes: list[Quote] = []
    question = None
    by_length = sorted(documents, key=lambda document: document.facts["words"] + document.far_rows.total)
    for left, document in zip(range(len(documents), 0, -1), by_length, strict=True):
        share = room // left
        could_fit = document.facts["words"] * _SHORTEST_WORD < share
        found, is_whole = _within(document, every_passage(document, progress) if could_fit else (), share)
        if not (could_fit and is_whole):
            question = question or Question(text, documents)
            found = [("Only parts of it follow.", document.name), *_best(question, document, model, share - 100)]
        quotes += found
        room -= size_of(found)
    return quotes
