"""Questions about a place: "what is on page 3", "the second slide", "what does clause 4.2 say"."""

import re
from collections.abc import Iterator

from actors.common.text.numbers import ORDINALS, with_digits
from actors.rag import pdf_pages
from actors.rag.index import Document
from actors.rag.passages import Passage
from actors.rag.ranking import Hit
from actors.rag.readers.numbering import written_as
from actors.rag.words import PARAGRAPH_NUMBER

_KINDS = "page|slide|clause|section|article|paragraph|chapter|point|rule|step|§"
_MOST_PASSAGES = 9
# By the kind of document: the place, and the questions that it answers.
_OUTER_PARTS = {
    "email": (
        "header",
        r"(?:who|when)\b.{0,30}\b(?:from|sent|sender|wrote|to)\b.{0,15}|(?:what|list|any|are there)\b.{0,20}attach\w+",
    ),
    "zip": (
        "contents",
        r"(?:what|which|list)\b.{0,15}(?:in(?:side)? (?:it|th\w+ (?:zip|archive))|files|contents).{0,12}",
    ),
}
_ROMAN = {written_as(number, "i"): str(number) for number in range(1, 40)}


def _place_in(said: str) -> tuple[str, str] | None:
    """Its kind and its number."""
    named = re.search(rf"(?<!\w)(?P<kind>{_KINDS}) ?(?:number |no\.? )?(?P<number>\d+(?:\.\d+)*|(?!i )[ivx]+\b)", said)
    named = named or re.search(rf"\b(?P<number>{'|'.join(ORDINALS)}|\d+(?=st|nd|rd|th))\w* (?P<kind>{_KINDS})", said)
    if not named:
        return None
    number = named["number"]
    return named["kind"], str(ORDINALS.index(number) + 1) if number in ORDINALS else _ROMAN.get(number, number)


def _on_page(document: Document, place: str, said: str) -> list[Passage]:
    passages = list(document.passages("place IN (?1, ?1 || ', notes', ?1 || ' (hidden)')", (place,)))
    notes = [passage for passage in passages if "notes" in passage.place and re.search(r"\bnotes?\b", said)]
    return notes or (passages and pdf_pages.closely_read(document, passages[0])) or passages


def _number_of(text: str, heading: str) -> str | None:
    # Only a heading may have a number with no point after it.
    found = PARAGRAPH_NUMBER.match(re.sub(r"^(\d+) ", r"\1. ", text) if text == heading else text)
    return _ROMAN.get(number.lower(), number) if found and (number := found["named"] or found["bare"]) else None


def _in_clause(document: Document, wanted: str) -> Iterator[Passage]:
    """From its number to the next that is not one of its own. A list that starts again from 1 within it is its own."""
    is_inside, listed = False, 0
    for passage in document.passages():
        units = []
        for text, place in passage.units:
            number = _number_of(text, passage.heading)
            is_own = number is not None and f"{number}.".startswith(f"{wanted}.")
            is_item = is_inside and number == str(listed + 1) and text != passage.heading
            listed = listed + 1 if is_item else 0 if number else listed
            if (number or text == passage.heading) and not is_item:
                is_inside = is_own
            if is_inside:
                units.append((text, place))
        if units and not re.search(r"(?:\. ?){6}", units[0][0]):
            yield Passage(passage.heading, units)


def hits_at_place(documents: list[Document], question: str) -> list[Hit]:
    """In the newest document that has that place."""
    said = with_digits(question.lower())
    for document in documents:
        outer, asks = _OUTER_PARTS.get(document.facts["kind"], ("", ""))
        if outer and re.fullmatch(asks, said.strip(" ?.")):
            return [Hit(document, passage, 1, 1, 0) for passage in document.passages("place = ?", (outer,))]
    if not (place := _place_in(said)):
        return []
    kind, number = place
    for document in documents:
        if kind in ("page", "slide"):
            passages = _on_page(document, f"p. {number}" if kind == "page" else f"slide {number}", said)
        else:
            passages = list(_in_clause(document, number))[:_MOST_PASSAGES]
        if passages:
            return [Hit(document, passage, 1, 1, 0) for passage in passages]
    return []
