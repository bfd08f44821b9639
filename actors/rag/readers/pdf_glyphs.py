"""A PDF page letter by letter: where each stands, and whether it is struck out, unseen or turned."""

import ctypes
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pypdfium2 import raw

from actors.rag.readers.styling import Look

# Points. A stroke through text is no thicker.
_THICKEST_STROKE = 3
_NEARLY_WHITE = 250

Box = tuple[float, float, float, float]


@dataclass(slots=True)
class Glyph:
    letter: str
    left: float
    right: float
    baseline: float
    size: float
    # In degrees. Places are measured along and across the direction in which it is written.
    angle: int
    look: Look
    # What PDFium puts before it: nothing, a space or a new line.
    gap: str


@dataclass
class _Pen:
    size: float
    angle: int
    is_invisible: bool
    is_white: bool


def _pen(textpage: Any, index: int, holder: Any) -> _Pen:
    matrix, colour = raw.FS_MATRIX(), [ctypes.c_uint() for _ in range(4)]
    raw.FPDFText_GetMatrix(textpage, index, matrix)
    mode = raw.FPDFTextObj_GetTextRenderMode(holder)
    has_colour = raw.FPDFText_GetFillColor(textpage, index, *colour)
    return _Pen(
        size=abs(raw.FPDFText_GetFontSize(textpage, index)) * math.hypot(matrix.c, matrix.d) or 1,
        angle=round(math.degrees(math.atan2(matrix.b, matrix.a)) / 5) * 5 % 360,
        is_invisible=mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE,
        is_white=has_colour
        and mode == raw.FPDF_TEXTRENDERMODE_FILL
        and min(each.value for each in colour[:3]) > _NEARLY_WHITE,
    )


def _drawn(page: Any) -> Iterator[tuple[int, Box]]:
    """All but text."""
    sides = [ctypes.c_float() for _ in range(4)]
    for index in range(raw.FPDFPage_CountObjects(page)):
        found = raw.FPDFPage_GetObject(page, index)
        if (kind := raw.FPDFPageObj_GetType(found)) != raw.FPDF_PAGEOBJ_TEXT and raw.FPDFPageObj_GetBounds(
            found, *sides
        ):
            left, bottom, right, top = (side.value for side in sides)
            yield kind, (left, bottom, right, top)


def _strikeout_notes(page: Any) -> Iterator[Box]:
    """A reviewer's, as strokes."""
    corners = raw.FS_QUADPOINTSF()
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        note = raw.FPDFPage_GetAnnot(page, index)
        if raw.FPDFAnnot_GetSubtype(note) == raw.FPDF_ANNOT_STRIKEOUT:
            for part in range(raw.FPDFAnnot_CountAttachmentPoints(note)):
                raw.FPDFAnnot_GetAttachmentPoints(note, part, corners)
                across, up = [getattr(corners, f"x{n}") for n in "1234"], [getattr(corners, f"y{n}") for n in "1234"]
                yield min(across), sum(up) / 4, max(across), sum(up) / 4
        raw.FPDFPage_CloseAnnot(note)


def _strike(glyphs: list[Glyph], strokes: list[Box]) -> None:
    by_height: dict[int, list[Glyph]] = {}
    for glyph in glyphs if strokes else ():
        by_height.setdefault(int(glyph.baseline), []).append(glyph)
    for left, bottom, right, top in strokes:
        height = (bottom + top) / 2
        crossed = [
            glyph
            for baseline in range(int(height) - 20, int(height) + 1)
            for glyph in by_height.get(baseline, ())
            if 0.15 < (height - glyph.baseline) / glyph.size < 0.55 and left < (glyph.left + glyph.right) / 2 < right
        ]
        # A chart's grid may cross a label too, but goes on well beyond it.
        if sum(glyph.right - glyph.left for glyph in crossed) > 0.6 * (right - left):
            for glyph in crossed:
                glyph.look |= Look.STRUCK


def _lies_on(box: Box, x: float, y: float) -> bool:
    return box[0] - 1 <= x <= box[2] + 1 and box[1] - 1 <= y <= box[3] + 1


def glyphs_of(page: Any) -> list[Glyph]:
    textpage, drawn, edges = page.get_textpage(), list(_drawn(page)), page.get_bbox()
    # The text of a scan is invisible, and lies over its picture.
    is_scan = any(kind != raw.FPDF_PAGEOBJ_PATH for kind, _ in drawn)
    handle, box, x, y = textpage.raw, raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    glyphs, gap, pen, last_holder = [], "", None, None
    for index in range(textpage.count_chars()):
        letter = chr(min(raw.FPDFText_GetUnicode(handle, index), 0x10FFFF))
        if letter.isspace() or letter == "\0":
            gap = "\n" if letter in "\r\n" else gap or " "
            continue
        holder = raw.FPDFText_GetTextObject(handle, index)
        if pen is None or bytes(holder) != last_holder:
            pen, last_holder = _pen(handle, index, holder), bytes(holder)
        raw.FPDFText_GetLooseCharBox(handle, index, box)
        raw.FPDFText_GetCharOrigin(handle, index, x, y)
        is_hidden = (pen.is_invisible and not is_scan) or not _lies_on(edges, x.value, y.value)
        is_hidden = is_hidden or (pen.is_white and not any(_lies_on(each, x.value, y.value) for _, each in drawn))
        left, baseline, width = x.value, y.value, box.right - x.value
        if pen.angle:
            cos, sin = math.cos(math.radians(pen.angle)), math.sin(math.radians(pen.angle))
            left, baseline = x.value * cos + y.value * sin, y.value * cos - x.value * sin
            width = box.top - box.bottom if abs(sin) > abs(cos) else box.right - box.left
        look = Look.HIDDEN if is_hidden else Look.PLAIN
        glyphs.append(Glyph(letter, left, left + width, baseline, pen.size, pen.angle, look, gap))
        gap = ""
    strokes = [box for kind, box in drawn if kind == raw.FPDF_PAGEOBJ_PATH and box[3] - box[1] < _THICKEST_STROKE]
    _strike([glyph for glyph in glyphs if not glyph.angle], [*strokes, *_strikeout_notes(page)])
    return glyphs
