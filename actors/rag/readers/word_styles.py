"""A DOCX's styles and lists: how a run looks, and which number a paragraph gets."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from docx.oxml import parse_xml
from docx.oxml.ns import nsmap

from actors.rag.readers.numbering import Level, Numbering
from actors.rag.readers.styling import Look

_W = f"{{{nsmap['w']}}}"
_NUMBER_STYLES = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
_MOST_BASES = 20


def _find(element: Any, path: str) -> Any:
    return element.find("/".join(_W + step for step in path.split("/")))


def _value(element: Any, path: str) -> str | None:
    """A switch with no value is on."""
    found = _find(element, path)
    return None if found is None else str(found.get(f"{_W}val", "1"))


def _levels(holder: Any) -> dict[int, Level]:
    levels = {}
    for level in holder.iter(f"{_W}lvl"):
        kind = _value(level, "numFmt") or ""
        template = "" if kind == "bullet" else _value(level, "lvlText") or ""
        start = int(_value(level, "start") or 1)
        levels[int(level.get(f"{_W}ilvl"))] = Level(template, _NUMBER_STYLES.get(kind, "1"), start)
    return levels


class Styles:
    def __init__(self, document: Any) -> None:
        self._styles = {style.get(f"{_W}styleId"): style for style in document.styles.element.iter(f"{_W}style")}
        parts = (each.target_part for each in document.part.rels.values() if each.reltype.endswith("/numbering"))
        roots = [parse_xml(part.blob) for part in parts]
        self._lists = {each.get(f"{_W}numId"): each for root in roots for each in root.iter(f"{_W}num")}
        self._kinds = {each.get(f"{_W}abstractNumId"): each for root in roots for each in root.iter(f"{_W}abstractNum")}
        self._numberings: dict[str | None, Numbering] = defaultdict(Numbering)
        self._begun: set[tuple[str, int]] = set()
        self._levels: dict[str, dict[int, Level]] = {}
        self._have_looks = any(
            _find(style, f"rPr/{name}") is not None
            for style in self._styles.values()
            for name in ("strike", "dstrike", "vanish", "vertAlign")
        )

    def _bases(self, name: str | None) -> Iterator[Any]:
        for _ in range(_MOST_BASES):
            if (style := self._styles.get(name)) is None:
                return
            yield style
            name = _value(style, "basedOn")

    def _inherited(self, paragraph: Any, path: str) -> str | None:
        holders = (paragraph, *self._bases(_value(paragraph, "pPr/pStyle")))
        return next((found for holder in holders if (found := _value(holder, path)) is not None), None)

    def is_heading(self, paragraph: Any) -> bool:
        names = (_value(style, "name") or "" for style in self._bases(_value(paragraph, "pPr/pStyle")))
        return any(name.lower().startswith(("heading", "title")) for name in names)

    def look_of(self, run: Any) -> Look:
        holders = [run] if _find(run, "rPr") is not None else []
        if self._have_looks:
            holders += [*self._bases(_value(run, "rPr/rStyle")), *self._bases(_value(run.getparent(), "pPr/pStyle"))]

        def setting(name: str) -> str:
            return next((found for holder in holders if (found := _value(holder, f"rPr/{name}"))), "0")

        look = {"superscript": Look.RAISED, "subscript": Look.LOWERED}.get(setting("vertAlign"), Look.PLAIN)
        for name, meaning in (("strike", Look.STRUCK), ("dstrike", Look.STRUCK), ("vanish", Look.HIDDEN)):
            if setting(name) not in ("0", "false", "off"):
                look |= meaning
        return look

    def next_label(self, paragraph: Any) -> str:
        """It counts, so it is called once for each paragraph, in order."""
        name = self._inherited(paragraph, "pPr/numPr/numId") or ""
        if (listed := self._lists.get(name)) is None or _find(paragraph, "pPr/rPr/del") is not None:
            return ""
        kind, depth = _value(listed, "abstractNumId"), int(self._inherited(paragraph, "pPr/numPr/ilvl") or 0)
        if name not in self._levels:
            self._levels[name] = _levels(self._kinds.get(kind, listed)) | _levels(listed)
        # Lists of one kind count on from each other, unless one says where it starts.
        restart = None
        if (name, depth) not in self._begun:
            self._begun.add((name, depth))
            overrides = (each for each in listed.iter(f"{_W}lvlOverride") if each.get(f"{_W}ilvl") == str(depth))
            restart = next((int(start) for each in overrides if (start := _value(each, "startOverride"))), None)
        return self._numberings[kind].next_label(self._levels[name], depth, restart)
