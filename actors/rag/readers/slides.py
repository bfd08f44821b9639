"""PPTX, with notes, tables, diagrams and the data behind charts."""

from collections.abc import Iterator
from typing import Any

import pptx
from pptx.oxml import parse_xml
from pptx.oxml.ns import qn

from actors.common.text.quantities import count
from actors.rag.readers.blocks import Source, Text, table_rows
from actors.rag.readers.numbering import Level, Numbering
from actors.rag.readers.styling import Look, as_seen

_NUMBER_STYLES = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}


def _look_of(run: Any) -> Look:
    if (settings := run.find(qn("a:rPr"))) is None:
        return Look.PLAIN
    if settings.get("strike", "noStrike") != "noStrike":
        return Look.STRUCK
    height = float(settings.get("baseline", "0").rstrip("%"))
    return Look.RAISED if height > 0 else Look.LOWERED if height < 0 else Look.PLAIN


def _paragraphs(source: Source, element: Any) -> Iterator[str]:
    numbering = Numbering()
    for paragraph in element.iter(qn("a:p")):
        text = "".join(
            as_seen(part.text or "", _look_of(part.getparent()), source) if part.tag == qn("a:t") else " "
            for part in paragraph.iter(qn("a:t"), qn("a:br"))
        )
        if text and (counted := paragraph.find(f"{qn('a:pPr')}/{qn('a:buAutoNum')}")) is not None:
            depth = int(counted.getparent().get("lvl", 0))
            style = _NUMBER_STYLES.get(counted.get("type", "")[:7], "1")
            level = Level(f"%{depth + 1}.", style, int(counted.get("startAt", 1)))
            text = f"{numbering.next_label({depth: level}, depth)} {text}"
        yield text


def _points(series: Any, *tags: str) -> dict[str, str]:
    holders = (holder for tag in tags for holder in series.findall(qn(tag)))
    points = [point for holder in holders for point in holder.iter(qn("c:pt"))]
    return {point.get("idx"): point.findtext(qn("c:v")) or "" for point in reversed(points)}


def _chart_rows(chart: Any) -> Iterator[list[str]]:
    """From the XML, since python-pptx has no model of some kinds of chart."""
    for series in chart.iter(qn("c:ser")):
        name = " ".join(value.text or "" for title in series.findall(qn("c:tx")) for value in title.iter(qn("c:v")))
        labels = _points(series, "c:cat", "c:xVal")
        for index, value in reversed(_points(series, "c:val", "c:yVal").items()):
            yield [f"{name}, {labels.get(index, index)}: {value}".lstrip(", ")]


def _shapes(source: Source, shapes: Any, place: str, title: str) -> Iterator[Text]:
    for shape in shapes:
        if hasattr(shape, "shapes"):
            yield from _shapes(source, shape.shapes, place, title)
        elif getattr(shape, "has_table", False):
            rows = ([" ".join(_paragraphs(source, cell._tc)) for cell in row.cells] for row in shape.table.rows)
            yield from table_rows(rows, place, title)
        elif getattr(shape, "has_chart", False):
            yield from (Text(text, place, title) for text in _paragraphs(source, shape.chart.element))
            yield from table_rows(_chart_rows(shape.chart.element), place, title)
        else:
            yield from (Text(text, place, title) for text in _paragraphs(source, shape.element))


def read(source: Source) -> Iterator[Text]:
    with source.path.open("rb") as file:
        slides = pptx.Presentation(file).slides
    source.extent = count(len(slides), "slide")
    for number, slide in enumerate(slides, 1):
        source.progress(f"slide {number} of {len(slides)}")
        place, title = f"slide {number}", " ".join(slide.shapes.title.text.split()) if slide.shapes.title else ""
        if slide.element.get("show") in ("0", "false"):
            place += " (hidden)"
        yield from _shapes(source, slide.shapes, place, title)
        for relation in slide.part.rels.values():
            if relation.reltype.endswith("/diagramData"):
                yield from (
                    Text(text, place, title) for text in _paragraphs(source, parse_xml(relation.target_part.blob))
                )
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame):
            yield from (Text(line, f"{place}, notes", title) for line in notes.text.splitlines())
