"""Cutting a document into passages: the unit that is ranked, made of the units that are quoted."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from actors.rag.readers.blocks import ROW, Text
from actors.rag.words import sentences

# Short paragraphs are gathered up to the first length; a long one is cut at the second.
GATHER, LONGEST = 600, 1500


@dataclass
class Passage:
    heading: str
    # Each sentence or table row, with its place.
    units: list[tuple[str, str]] = field(default_factory=list)
    # What to index, if not the text: a sheet's cells without their repeated headers.
    searchable: str = ""

    @property
    def place(self) -> str:
        return self.units[0][1]

    @property
    def text(self) -> str:
        return " ".join(text.replace(ROW, "\n") for text, _ in self.units).strip()


def _same_part(one: str, other: str) -> bool:
    return one == other or (one.startswith("line ") and other.startswith("line "))


def cut(paragraphs: Iterable[Text]) -> Iterator[Passage]:
    passage, length = Passage(""), 0
    for paragraph in paragraphs:
        is_row = paragraph.text.startswith(ROW) and len(paragraph.text) < LONGEST
        for number, unit in enumerate([paragraph.text] if is_row else sentences(paragraph.text)):
            # A heading, being short, stays with what follows it.
            full = length + len(unit) > LONGEST if number else length > 120 and length + len(paragraph.text) > GATHER
            if passage.units and (full or not _same_part(passage.place, paragraph.place)):
                yield passage
                passage, length = Passage(""), 0
            passage.heading = paragraph.heading
            passage.units.append((unit, paragraph.place))
            length += len(unit)
    if passage.units:
        yield passage
