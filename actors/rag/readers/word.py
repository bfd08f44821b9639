"""DOCX. python-docx leaves out text boxes, notes and tracked insertions, so this walks the XML."""

from collections.abc import Iterator
from typing import Any

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from actors.common.text.quantities import count
from actors.rag.readers.blocks import Source, Text, table_rows
from actors.rag.readers.markup import heading_place

_PARAGRAPH, _TABLE, _BOX = qn("w:p"), qn("w:tbl"), qn("w:txbxContent")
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


def _text(element: Any, skip: str = "") -> str:
    if element.tag in (*_UNSEEN, skip):
        return ""
    own = element.text or "" if element.tag in (qn("w:t"), qn("m:t")) else _SIGNS.get(element.tag, "")
    return own + "".join(_text(child, skip) for child in element)


def _rows(table: Any) -> Iterator[list[str]]:
    above: list[str] = []
    for row in _within(table, qn("w:tr")):
        cells: list[str] = []
        for cell in _within(row, qn("w:tc")):
            span, merge = (cell.find(f"{qn('w:tcPr')}/{qn(name)}") for name in ("w:gridSpan", "w:vMerge"))
            continued = merge is not None and merge.get(qn("w:val")) != "restart" and len(cells) < len(above)
            cells.append(above[len(cells)] if continued else _text(cell))
            cells += [""] * (min(int(span.get(qn("w:val"))), 63) - 1 if span is not None else 0)
        yield (above := cells)


def _blocks(container: Any, heading_styles: set[str], place: str = "", heading: str = "") -> Iterator[Text]:
    for element in _within(container, _PARAGRAPH, _TABLE):
        if element.tag == _TABLE:
            yield from table_rows(_rows(element), place or heading_place(heading), heading)
            continue
        text, style = _text(element, skip=_BOX).strip(), element.find(f"{qn('w:pPr')}/{qn('w:pStyle')}")
        if text and style is not None and style.get(qn("w:val")) in heading_styles:
            heading = text
        yield Text(text, place or heading_place(heading), heading)
        for box in _within(element, _BOX):
            yield from _blocks(box, set(), place, heading)


def read(source: Source) -> Iterator[Text]:
    with source.path.open("rb") as file:
        document = docx.Document(file)
    headings = {style.style_id for style in document.styles if (style.name or "").startswith(("Heading", "Title"))}
    yield from _blocks(document.element.body, headings)
    if pictures := sum(relation.reltype.endswith("/image") for relation in document.part.rels.values()):
        source.warnings.append(f"I did not read its {count(pictures, 'picture')}. Send as a photo any that holds text.")
    for relation in document.part.rels.values():
        if place := _ASIDES.get(relation.reltype.rpartition("/")[2]):
            yield from _blocks(parse_xml(relation.target_part.blob), set(), place)
