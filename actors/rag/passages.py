"""Cutting a document into passages: the unit that is ranked, made of the units that are quoted."""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from actors.rag.readers.blocks import ROW, Text
from actors.rag.words import PARAGRAPH_NUMBER, sentences

# Short paragraphs are gathered up to the first length; a long one is cut at the second.
GATHER, LONGEST = 600, 1500
# A shorter numbered paragraph is an item of a list, which is quoted with the others.
_SHORTEST_CLAUSE = 45
# As on a receipt. The lines around it have other figures, and are no context for it.
_PRICED_LINE = re.compile(r"\w.{0,50}\d[.,]\d\d ?[$€£A-Z]{0,3}")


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
        return " ".join(text for text, _ in self.units).replace(f" {ROW}", "\n").replace(ROW, "").strip()


def _part(place: str) -> str:
    """Lines of one text may share a passage."""
    return place.rstrip("0123456789") if "line " in place else place


def _looks_like_heading(text: str) -> bool:
    title = text[found.end() :] if len(text) < 80 and (found := PARAGRAPH_NUMBER.match(text)) else text
    is_short = 0 < len(title) < 60 and title.count(" ") < 7
    return is_short and title[0].isupper() and title[-1] not in ".,;!?" and not re.search(r"\d|: ", title)


def _opens_a_part(paragraph: Text, following: Text | None) -> bool:
    """A heading, marked as one or not, or a numbered clause."""
    text = paragraph.text
    if text.endswith(".") and len(text) > _SHORTEST_CLAUSE:
        return bool(PARAGRAPH_NUMBER.match(text))
    if paragraph.heading:
        return text == paragraph.heading
    is_above_prose = following is not None and (following.text.endswith(".") or len(following.text) > 80)
    return is_above_prose and _looks_like_heading(text)


def cut(paragraphs: Iterable[Text]) -> Iterator[Passage]:
    passage, length, has_body = Passage(""), 0, False
    filled = (paragraph for paragraph in paragraphs if paragraph.text.strip())
    for paragraph, following in itertools.pairwise(itertools.chain(filled, [None])):
        assert paragraph
        text = ROW + paragraph.text if _PRICED_LINE.fullmatch(paragraph.text) else paragraph.text
        is_row = text.startswith(ROW) and len(text) < LONGEST
        opens = _opens_a_part(paragraph, following)
        for number, unit in enumerate([text] if is_row else sentences(text)):
            # A heading, being short, stays with what follows it.
            full = length + len(unit) > LONGEST if number else length > 120 and length + len(paragraph.text) > GATHER
            is_elsewhere = not number and passage.units and _part(passage.place) != _part(paragraph.place)
            if passage.units and (full or is_elsewhere or (opens and has_body and not number)):
                yield passage
                passage, length, has_body = Passage(""), 0, False
            passage.heading = paragraph.heading
            passage.units.append((unit, paragraph.place))
            length += len(unit)
        has_body = has_body or not opens or paragraph.text.endswith(".")
    if passage.units:
        yield passage
