"""DOCX. python-docx leaves out text boxes, notes and tracked insertions, so this walks the XML."""

from collections.abc import Iterator
from typing import Any

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from actors.common.text.quantities import count
from actors.rag.readers.blocks import Source, Text, table_rows
from actors.rag.readers.markup import heading_place
from actors.rag.readers.numbering import numbered
from actors.rag.readers.styling import Look, as_seen
from actors.rag.readers.word_styles import Styles

_PARAGRAPH, _TABLE, _BOX = qn("w:p"), qn("w:tbl"), qn("w:txbxContent")
_RUN, _SETTINGS = qn("w:r"), (qn("w:pPr"), qn("w:rPr"))
_IN_FORMULAS = {qn("m:sup"): Look.RAISED, qn("m:sub"): Look.LOWERED}
_SIGNS = {qn("w:tab"): " ", qn("w:br"): "\n", qn("w:noBreakHyphen"): "-", _PARAGRAPH: " "}
# Text that was moved away or deleted, and the second copy of a drawing that is kept for old readers.
_UNSEEN = (qn("w:del"), qn("w:moveFrom"), "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback")
_ASIDES = {
    "header": "page header",
    "footer": "page footer",
    "footnotes": "footnote",
    "endnotes": "endnote",
    "comments": "comment",
}


def _within(element: Any, *tags: str) -> Iterator[Any]:
    """The outermost elements with these tags."""
    for child in element:
        if child.tag in tags:
            yield child
        elif child.tag not in _UNSEEN:
            yield from _within(child, *tags)


class _Walker:
    def __init__(self, source: Source, styles: Styles) -> None:
        self._source, self._styles = source, styles

    def _text(self, element: Any, skip: str = "") -> str:
        if element.tag in (*_UNSEEN, skip, *_SETTINGS):
            return ""
        text = element.text or "" if element.tag in (qn("w:t"), qn("m:t")) else _SIGNS.get(element.tag, "")
        label = self._styles.next_label(element) if element.tag == _PARAGRAPH else ""
        text += numbered(label, "".join(self._text(child, skip) for child in element))
        if element.tag == _RUN:
            return as_seen(text, self._styles.look_of(element), self._source)
        return as_seen(text, _IN_FORMULAS.get(element.tag, Look.PLAIN), self._source)

    def _rows(self, table: Any) -> Iterator[list[str]]:
        above: list[str] = []
        for row in _within(table, qn("w:tr")):
            cells: list[str] = []
            for cell in _within(row, qn("w:tc")):
                span, merge = (cell.find(f"{qn('w:tcPr')}/{qn(name)}") for name in ("w:gridSpan", "w:vMerge"))
                continued = merge is not None and merge.get(qn("w:val")) != "restart" and len(cells) < len(above)
                cells.append(above[len(cells)] if continued else self._text(cell))
                cells += [""] * (min(int(span.get(qn("w:val"))), 63) - 1 if span is not None else 0)
            yield (above := cells)

    def blocks(self, container: Any, place: str = "", heading: str = "", *, is_body: bool = False) -> Iterator[Text]:
        for element in _within(container, _PARAGRAPH, _TABLE):
            self._source.progress("")
            if element.tag == _TABLE:
                yield from table_rows(self._rows(element), place or heading_place(heading), heading)
                continue
            text = self._text(element, skip=_BOX).strip()
            if text and is_body and self._styles.is_heading(element):
                heading = " ".join(text.split())
            yield Text(text, place or heading_place(heading), heading)
            for box in _within(element, _BOX):
                yield from self.blocks(box, place, heading)


def read(source: Source) -> Iterator[Text]:
    with source.path.open("rb") as file:
        document = docx.Document(file)
    walker = _Walker(source, Styles(document))
    yield from walker.blocks(document.element.body, is_body=True)
    if pictures := sum(relation.reltype.endswith("/image") for relation in document.part.rels.values()):
        source.warnings.append(f"I did not read its {count(pictures, 'picture')}. Send as a photo any that holds text.")
    for relation in document.part.rels.values():
        if place := _ASIDES.get(relation.reltype.rpartition("/")[2]):
            yield from walker.blocks(parse_xml(relation.target_part.blob), place)
