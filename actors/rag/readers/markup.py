"""HTML, Markdown and plain text."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from actors.common.text.formatting import clip
from actors.common.text.quantities import count
from actors.rag.readers.blocks import Source, Text, table_rows

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

_CLUTTER = "script, style, noscript, template, svg, nav, [role=navigation], [role=search], select, iframe"
_INLINE = "a abbr b bdi cite code del em font i ins kbd label mark q s samp small span strong sub sup time tt u var wbr"


def heading_place(heading: str) -> str:
    return f"§ {clip(heading, 50)}" if heading else ""


def _is_data_table(node: "LexborNode") -> bool:
    """Old pages use tables for layout."""
    return node.tag == "table" and len(node.css("table")) == 1 and not node.css_first("h1, h2, h3")


def _span(cell: "LexborNode", name: str) -> int:
    span = cell.attributes.get(name) or ""
    return max(min(int(span[:4]), 50), 1) if span.isdecimal() else 1


def _rows(table: "LexborNode") -> Iterator[list[str]]:
    # By row and column, the text of cells that reach down from above.
    hanging: dict[tuple[int, int], str] = {}
    for number, row in enumerate(table.css("tr")):
        cells: list[str] = []
        for cell in (*row.css("th, td"), None):
            while (number, len(cells)) in hanging:
                cells.append(hanging.pop((number, len(cells))))
            if cell:
                spread = [cell.text(separator=" "), *[""] * (_span(cell, "colspan") - 1)]
                hanging |= {
                    (number + down, at): text
                    for down in range(1, _span(cell, "rowspan"))
                    for at, text in enumerate(spread, len(cells))
                }
                cells += spread
        yield cells


def read_html(html: str) -> Iterator[Text]:
    from selectolax.lexbor import LexborHTMLParser

    tree = LexborHTMLParser(html)
    for clutter in reversed(tree.css(_CLUTTER)):
        clutter.decompose()
    inline, heading, run = set(_INLINE.split()), "", ""
    # A stack, not recursion: real pages nest deeper than Python does. None ends a block.
    stack: list[LexborNode | None] = [None, tree.body, None, tree.css_first("title")]
    while stack:
        node = stack.pop()
        if node is not None and node.tag in ("-text", "br", "img"):
            run += {"br": "\n", "img": f" {node.attributes.get('alt') or ''} "}.get(node.tag) or re.sub(
                r"\s+", " ", node.text()
            )
            continue
        if (node is None or node.tag not in inline) and run.strip():
            yield Text(run.strip(), heading_place(heading), heading)
            run = ""
        if node is None or node.tag == "-comment":
            continue
        if re.fullmatch(r"h[1-6]", node.tag or ""):
            heading = run = " ".join(node.text().replace("\u200b", "").split())
            stack.append(None)
        elif node.tag == "pre":
            yield Text(node.text(), heading_place(heading), heading)
        elif _is_data_table(node):
            rows = [[caption.text()] for caption in node.css("caption")]
            yield from table_rows(rows, heading_place(heading), heading)
            yield from table_rows(
                _rows(node), heading_place(heading), heading, marked=bool(node.css_first("tr > th + th"))
            )
        else:
            if node.tag not in inline:
                stack.append(None)
            stack += reversed(list(node.iter(include_text=True)))


def read_markdown(text: str) -> Iterator[Text]:
    from markdown_it import MarkdownIt

    return read_html(MarkdownIt("commonmark", {"html": False}).enable("table").disable("reference").render(text))


def unwrapped(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Paragraphs, each with the index of its first line. A line is joined to the next if it looks wrapped."""
    lengths = sorted(len(line) for line in lines if line.strip())
    full = lengths[len(lengths) * 9 // 10] if lengths else 0
    start, parts = 0, [""]
    for index, line in enumerate([*map(str.strip, lines), ""]):
        last = parts[-1]
        ended = last.endswith((".", ":", "!", "?", "。")) or re.search(r"\d$", last)
        runs_on = line[:1].islower() and len(last) > full / 3
        wrapped = 40 < full < 200 and len(last) > 0.8 * full and not ended and not re.match(r"[-•*–\d]", line)
        if not (line and (runs_on or wrapped)):
            if last:
                yield start, " ".join(parts)
            start, parts = index, []
        parts.append(line)


def read_text(source: Source, text: str) -> Iterator[Text]:
    lines = text.splitlines()
    source.extent = count(len(lines), "line")
    return (Text(paragraph, f"line {index + 1}") for index, paragraph in unwrapped(lines))
