"""ODT. odfdo opens it; its own plain text would join what is struck out to the rest, and has no numbers."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import odfdo

from actors.rag.readers.blocks import Source, Text, table_rows
from actors.rag.readers.markup import heading_place
from actors.rag.readers.numbering import Level, Numbering, numbered
from actors.rag.readers.styling import Look, as_seen

_SIGNS = {"text:s": " ", "text:tab": " ", "text:line-break": "\n"}
# Deleted text, a cached number, and the title and description of a picture.
_UNSEEN = ("text:tracked-changes", "text:number", "svg:title", "svg:desc", "text:note-citation", "dc:date")
_ASIDES = {"text:note": "footnote", "office:annotation": "comment", "draw:frame": ""}
_MOST_BASES, _MOST_REPEATS = 20, 50


def _attribute(element: Any, name: str) -> str:
    return str(element.get_attribute_string(name) or "")


def _levels(style: Any) -> dict[int, Level]:
    levels = {}
    for level in style.children:
        if level.tag in ("text:list-level-style-number", "text:outline-level-style"):
            depth, kind = int(_attribute(level, "text:level")) - 1, _attribute(level, "style:num-format")
            shown = int(_attribute(level, "text:display-levels") or 1)
            numbers = ".".join(f"%{at + 1}" for at in range(max(depth + 1 - shown, 0), depth + 1))
            template = _attribute(level, "style:num-prefix") + numbers + _attribute(level, "style:num-suffix")
            levels[depth] = Level(template if kind else "", kind, int(_attribute(level, "text:start-value") or 1))
    return levels


class _Walker:
    def __init__(self, source: Source, document: Any) -> None:
        self._source, self._heading = source, ""
        parts = (document.styles, document.content)

        def named(tag: str) -> dict[str, Any]:
            return {_attribute(each, "style:name"): each for part in parts for each in part.get_elements(f"//{tag}")}

        self._styles = named("style:style")
        self._lists = {name: _levels(style) for name, style in named("text:list-style").items()}
        self._outline = next(map(_levels, named("text:outline-style").values()), {})
        self._numberings: dict[str | None, Numbering] = defaultdict(Numbering)
        self._looks: dict[str, Look] = {}
        self._asides: list[tuple[str, Any]] = []
        # What stands before the next paragraph.
        self._label = ""

    def _look_of(self, name: str) -> Look:
        if name not in self._looks:
            settings: dict[str, Any] = {}
            base = name
            for _ in range(_MOST_BASES):
                if (style := self._styles.get(base)) is not None:
                    own = style.get_element("style:text-properties")
                    settings = {**(own.attributes if own is not None else {}), **settings}
                    base = _attribute(style, "style:parent-style-name")
            position = settings.get("style:text-position", "0")
            look = (
                Look.PLAIN if position[0] == "0" else Look.LOWERED if position.startswith(("sub", "-")) else Look.RAISED
            )
            if settings.get("style:text-line-through-style", "none") != "none":
                look |= Look.STRUCK
            self._looks[name] = look | Look.HIDDEN if settings.get("text:display") == "none" else look
        return self._looks[name]

    def _text(self, element: Any) -> str:
        if element.tag in _ASIDES:
            self._asides.append((_ASIDES[element.tag], element))
        if element.tag in (*_UNSEEN, *_ASIDES):
            return ""
        text = _SIGNS.get(element.tag) or element.text or ""
        text += "".join(self._text(child) + (child.tail or "") for child in element.children)
        look = (
            Look.HIDDEN if element.tag == "text:hidden-text" else self._look_of(_attribute(element, "text:style-name"))
        )
        return as_seen(text, look, self._source)

    def _rows(self, table: Any) -> Iterator[list[str]]:
        for row in table.get_elements("table:table-row | */table:table-row"):
            yield [
                " ".join(block.text for block in self.blocks(cell, "cell"))
                for cell in row.children
                for _ in range(min(int(_attribute(cell, "table:number-columns-repeated") or 1), _MOST_REPEATS))
            ]

    def _list(self, listed: Any, place: str, style: str, depth: int) -> Iterator[Text]:
        style = _attribute(listed, "text:style-name") or style
        if not (
            depth or _attribute(listed, "text:continue-list") or _attribute(listed, "text:continue-numbering") == "true"
        ):
            self._numberings[style] = Numbering()
        for item in listed.children:
            if item.tag == "text:list-item" and item.children and item.children[0].tag != "text:list":
                restart = _attribute(item, "text:start-value")
                levels = self._lists.get(style, {})
                self._label = self._numberings[style].next_label(levels, depth, int(restart) if restart else None)
            yield from self.blocks(item, place, style, depth + 1)

    def _paragraph(self, element: Any, place: str) -> Iterator[Text]:
        self._source.progress("")
        label, self._label = self._label, ""
        if element.tag == "text:h" and not label and _attribute(element, "text:is-list-header") != "true":
            label = self._numberings[None].next_label(
                self._outline, int(_attribute(element, "text:outline-level") or 1) - 1
            )
        text = numbered(label, self._text(element)).strip()
        if element.tag == "text:h" and text and not place:
            self._heading = " ".join(text.split())
        yield Text(text, place or heading_place(self._heading), self._heading)
        asides, self._asides = self._asides, []
        for kind, aside in asides:
            yield from self.blocks(aside, kind or place)

    def blocks(self, container: Any, place: str = "", list_style: str = "", depth: int = 0) -> Iterator[Text]:
        for element in container.children:
            if element.tag in ("text:p", "text:h"):
                yield from self._paragraph(element, place)
            elif element.tag == "text:list":
                yield from self._list(element, place, list_style, depth)
            elif element.tag == "table:table":
                yield from table_rows(self._rows(element), place or heading_place(self._heading), self._heading)
            elif element.tag == "text:section" and _attribute(element, "text:display") == "none":
                as_seen(element.text_recursive, Look.HIDDEN, self._source)
            elif element.tag not in _UNSEEN:
                yield from self.blocks(element, place)


def read(source: Source) -> Iterator[Text]:
    document = odfdo.Document(source.path)
    walker = _Walker(source, document)
    yield from walker.blocks(document.body)
    for kind in ("header", "footer"):
        for element in document.styles.get_elements(f"//style:{kind}"):
            yield from walker.blocks(element, f"page {kind}")
