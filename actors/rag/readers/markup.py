"""HTML, Markdown and plain text."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from actors.common.text.formatting import clip
from actors.common.text.quantities import count
from actors.rag.readers.blocks import ROW, Sheet, Source, Text, table_rows
from actors.rag.readers.numbering import written_as
from actors.rag.readers.styling import Look, as_seen

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

_CLUTTER = "script, style, noscript, template, svg, nav, [role=navigation], [role=search], select, iframe"
_INLINE = (
    "a abbr b bdi cite code del em font i ins kbd label mark q s samp small span strike strong sub sup "
    "time tt u var wbr"
)
_TAGS = {"sup": Look.RAISED, "sub": Look.LOWERED, "del, s, strike": Look.STRUCK, "[hidden]": Look.HIDDEN}
_STYLES = {
    r"display: *none|visibility: *hidden": Look.HIDDEN,
    r"line-through": Look.STRUCK,
    r"vertical-align: *(?:super|[1-9]\d%)|(?<![\w-])top: *-0?\.[2-6]\d*em": Look.RAISED,
    r"vertical-align: *(?:sub|-[1-9]\d?%)|(?<![\w-])top: *0?\.[1-4]\d*em": Look.LOWERED,
}


def heading_place(heading: str) -> str:
    return f"§ {clip(heading, 50)}" if heading else ""


def _is_data_table(node: "LexborNode") -> bool:
    """Old pages use tables for layout."""
    return node.tag == "table" and len(node.css("table")) == 1 and not node.css_first("h1, h2, h3")


def _span(cell: "LexborNode", name: str) -> int:
    span = cell.attributes.get(name) or ""
    return max(min(int(span[:4]), 50), 1) if span.isdecimal() else 1


def _cell_text(cell: "LexborNode") -> str:
    inline = _INLINE.split()
    parts = cell.traverse(include_text=True)
    return "".join(part.text() if part.tag == "-text" else "" if part.tag in inline else " " for part in parts)


def _rows(table: "LexborNode") -> Iterator[list[str]]:
    # By row and column, the text of cells that reach down from above.
    hanging: dict[tuple[int, int], str] = {}
    for number, row in enumerate(table.css("tr")):
        cells: list[str] = []
        for cell in (*row.css("th, td"), None):
            while (number, len(cells)) in hanging:
                cells.append(hanging.pop((number, len(cells))))
            if cell:
                spread = [_cell_text(cell), *[""] * (_span(cell, "colspan") - 1)]
                hanging |= {
                    (number + down, at): text
                    for down in range(1, _span(cell, "rowspan"))
                    for at, text in enumerate(spread, len(cells))
                }
                cells += spread
        yield cells


def _look_in(style: str) -> Look:
    return next((look for pattern, look in _STYLES.items() if re.search(pattern, style, re.IGNORECASE)), Look.PLAIN)


def _styled(tree: "LexborHTMLParser") -> Iterator[tuple["LexborNode", Look]]:
    """By their tags, their own styles, and the plain classes of the page's style sheet."""
    selectors = dict(_TAGS)
    sheet = re.sub(r"@media[^{]*+\{(?:[^{}]++|\{[^{}]*+\})*+\}", "", "".join(node.text() for node in tree.css("style")))
    for rule in sheet.split("}"):
        selector, _, style = rule.partition("{")
        if (look := _look_in(style)) and re.fullmatch(r"[a-z]*\.[a-zA-Z][\w-]*", selector.strip()):
            selectors[selector.strip()] = look
    yield from ((node, look) for selector, look in selectors.items() for node in tree.css(selector))
    yield from ((node, look) for node in tree.css("[style]") if (look := _look_in(node.attributes["style"] or "")))


def _number_lists(tree: "LexborHTMLParser") -> None:
    for listed in tree.css("ol"):
        start = listed.attributes.get("start") or ""
        number = int(start[:6]) if start.isdecimal() else 1
        for item in (child for child in listed.iter() if child.tag == "li"):
            if first := next(
                (node for node in item.traverse(include_text=True) if node.tag == "-text" and node.text().strip()), None
            ):
                first.insert_before(f"{written_as(number, listed.attributes.get('type') or '1')}. ")
            number += 1


def _parsed(source: Source, html: str) -> "LexborHTMLParser":
    """With only what a reader would see."""
    from selectolax.lexbor import LexborHTMLParser

    tree = LexborHTMLParser(html)
    looks: dict[int, tuple[LexborNode, Look]] = {}
    for node, look in _styled(tree):
        texts = (part for part in node.traverse(include_text=True) if part.tag == "-text")
        looks |= {part.mem_id: (part, look) for part in texts if node.tag not in ("html", "body")}
    for part, look in looks.values():
        part.replace_with(as_seen(part.text(), look, source))
    for clutter in reversed(tree.css(_CLUTTER)):
        clutter.decompose()
    _number_lists(tree)
    return tree


def html_sheets(source: Source, html: str) -> Iterator[Sheet]:
    """Some banks send a page of tables under a spreadsheet's name."""
    tables = [node for node in _parsed(source, html).css("table") if _is_data_table(node)]
    for number, table in enumerate(tables, 1):
        yield Sheet(f"table {number}" if len(tables) > 1 else "", enumerate(_rows(table), 1), comma_groups=False)


def read_html(source: Source, html: str) -> Iterator[Text]:
    tree = _parsed(source, html)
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


def read_markdown(source: Source, text: str) -> Iterator[Text]:
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("reference")
    return read_html(source, parser.render(text))


def unwrapped(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Paragraphs, each with the index of its first line. A line is joined to the next if it looks wrapped."""
    lengths = sorted(len(line) for line in lines if line.strip() and line[0] != ROW)
    full = lengths[len(lengths) * 9 // 10] if lengths else 0
    start, parts = 0, [""]
    for index, line in enumerate([*(line if line[:1] == ROW else line.strip() for line in lines), ""]):
        last = parts[-1]
        ended = last.endswith((".", ":", "!", "?", "。")) or re.search(r"\d$", last)
        runs_on = line[:1].islower() and len(last) > full / 3
        wrapped = 40 < full < 200 and len(last) > 0.8 * full and not ended and not re.match(r"[-•*–\d]", line)
        if not (line and (runs_on or wrapped)) or ROW in (line[0], last[:1]):
            if last:
                yield start, " ".join(parts)
            start, parts = index, []
        parts.append(line)


def read_text(source: Source, text: str) -> Iterator[Text]:
    # A saved log may have a terminal's colours in it.
    lines = re.sub(r"\x1b\[[\d;]*m", "", text).splitlines()
    source.extent = count(len(lines), "line")
    return (Text(paragraph, f"line {index + 1}") for index, paragraph in unwrapped(lines))
