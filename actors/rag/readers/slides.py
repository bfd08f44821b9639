"""PPTX, with notes, tables, diagrams and the data behind charts."""

from collections.abc import Iterator
from typing import Any

import pptx
from pptx.oxml import parse_xml
from pptx.oxml.ns import qn

from actors.common.text.quantities import count
from actors.rag.readers.blocks import Source, Text, table_rows


def _paragraphs(element: Any) -> Iterator[str]:
    for paragraph in element.iter(qn("a:p")):
        yield "".join(
            part.text or "" if part.tag == qn("a:t") else " " for part in paragraph.iter(qn("a:t"), qn("a:br"))
        )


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


def _shapes(shapes: Any, place: str, title: str) -> Iterator[Text]:
    for shape in shapes:
        if hasattr(shape, "shapes"):
            yield from _shapes(shape.shapes, place, title)
        elif getattr(shape, "has_table", False):
            yield from table_rows(([cell.text for cell in row.cells] for row in shape.table.rows), place, title)
        elif getattr(shape, "has_chart", False):
            yield from (Text(text, place, title) for text in _paragraphs(shape.chart.element))
            yield from table_rows(_chart_rows(shape.chart.element), place, title)
        else:
            yield from (Text(text, place, title) for text in _paragraphs(shape.element))


def read(source: Source) -> Iterator[Text]:
    with source.path.open("rb") as file:
        slides = pptx.Presentation(file).slides
    source.extent = count(len(slides), "slide")
    for number, slide in enumerate(slides, 1):
        source.progress(f"slide {number} of {len(slides)}")
        place, title = f"slide {number}", " ".join(slide.shapes.title.text.split()) if slide.shapes.title else ""
        yield from _shapes(slide.shapes, place, title)
        for relation in slide.part.rels.values():
            if relation.reltype.endswith("/diagramData"):
                yield from (Text(text, place, title) for text in _paragraphs(parse_xml(relation.target_part.blob)))
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame):
            yield from (Text(line, f"{place}, notes", title) for line in notes.text.splitlines())
