"""A PDF page as a reader sees it: stamps apart from the sentences that they stand beside, and figures in their rows."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from actors.rag.readers.blocks import ROW, Source, row_text
from actors.rag.readers.pdf_glyphs import Glyph, glyphs_of
from actors.rag.readers.styling import Look, as_seen

# Shares of the page's width: a stamp begins or ends within the first, and a line of text is longer than the second.
_MARGIN, _FULL_LINE = 0.08, 0.25
# Letters. More than this in another direction is text of its own.
_LONGEST_STAMP = 150
_FIGURE = re.compile(r"[-−–(+]?[$€£¥]? ?[-−]?\d[\d.,/: -]*(?:[%)€]|[A-Z]{2,3})?|\d\d? [A-Za-z]{3,9}(?: \d+)?|[-–—]")
_FEWEST_COLUMNS, _FEWEST_ROWS, _MOST_HEADER_LINES = 3, 2, 3


@dataclass(eq=False)
class Cell:
    """Words with no wide gap between them."""

    glyphs: list[Glyph]
    starts_line: bool
    text: str = ""
    # The whole row of a table that it stands for, or nothing if another cell does.
    row: str | None = field(default=None)

    @property
    def left(self) -> float:
        return self.glyphs[0].left

    @property
    def right(self) -> float:
        return self.glyphs[-1].right


def _cells(glyphs: list[Glyph]) -> list[Cell]:
    cells: list[Cell] = []
    # The last letter on the line itself, and the last of all.
    level = last = glyphs[0]
    for glyph in glyphs:
        rise, advance = (glyph.baseline - level.baseline) / level.size, (glyph.left - last.right) / level.size
        is_beside = abs(rise) < 0.7 and advance > -0.7
        if glyph.gap == "\n" and is_beside:
            glyph.gap = " " if advance > 0.15 else ""
        is_small = glyph.size < 0.9 * level.size and is_beside and advance < 0.5
        if is_small and not -0.05 < rise < 0.15:
            glyph.look |= Look.RAISED if rise > 0 else Look.LOWERED
        else:
            level = glyph
        widest = 0.5 if glyph.letter.isdigit() and last.letter.isdigit() else 0.9
        if not cells or glyph.gap == "\n" or (glyph.gap and advance > widest):
            cells.append(Cell([], starts_line=glyph.gap == "\n"))
        cells[-1].glyphs.append(glyph)
        last = glyph
    return cells


def _text(cell: Cell, source: Source) -> str:
    text = ""
    for look, run in itertools.groupby(cell.glyphs, lambda glyph: glyph.look):
        written = "".join(glyph.gap + glyph.letter for glyph in run)
        text += " " * written[0].isspace() + as_seen(written.strip(), look, source)
    # PDFium puts one of these for a hyphen at the end of a line. Some letters come as two halves.
    return " ".join(
        re.sub("[\x02\ufffe]", "", text).encode("utf-16", "surrogatepass").decode("utf-16", "replace").split()
    )


def _stamps(cells: list[Cell], page: Any) -> list[Cell]:
    """Those that lie wholly beside the text, at the page's edge. A clause's number may too, and stays."""
    start, _, end, _ = page.get_bbox()
    full = [cell for cell in cells if cell.right - cell.left > _FULL_LINE * (end - start)]
    if len(full) < 2 or cells[0].glyphs[0].angle:
        return []
    left, right, margin = min(cell.left for cell in full), max(cell.right for cell in full), _MARGIN * (end - start)
    beside = [
        cell
        for cell in cells
        if (cell.right < left and cell.left < start + margin) or (cell.left > right and cell.right > end - margin)
    ]
    is_line_number = [cell.text.isdecimal() for cell in beside].count(True) > 0.8 * len(full) > 8
    return [
        cell
        for cell in beside
        if (is_line_number and cell.text.isdecimal()) or not (_FIGURE.fullmatch(cell.text) or len(cell.text) < 5)
    ]


def _levels(cells: list[Cell]) -> list[list[Cell]]:
    """Cells at the same height, from the top, whatever order they were drawn in."""
    levels: list[list[Cell]] = []
    for cell in sorted(cells, key=lambda cell: -cell.glyphs[0].baseline):
        first = cell.glyphs[0]
        if not levels or levels[-1][0].glyphs[0].baseline - first.baseline > first.size / 2:
            levels.append([])
        levels[-1].append(cell)
    return [sorted(level, key=lambda cell: cell.left) for level in levels]


def _is_row_of_figures(level: list[Cell]) -> bool:
    figures = sum(bool(_FIGURE.fullmatch(cell.text)) for cell in level)
    return len(level) >= _FEWEST_COLUMNS and figures >= len(level) / 2


def _columns(rows: list[list[Cell]]) -> list[list[float]]:
    """The stretches across the page that cells cover."""
    columns: list[list[float]] = []
    for cell in sorted((cell for row in rows for cell in row), key=lambda cell: cell.left):
        if columns and cell.left < columns[-1][1]:
            columns[-1][1] = max(columns[-1][1], cell.right)
        else:
            columns.append([cell.left, cell.right])
    return columns


def _column_of(cell: Cell, columns: list[list[float]]) -> int:
    overlaps = [min(cell.right, right) - max(cell.left, left) for left, right in columns]
    return overlaps.index(max(overlaps))


def _labels(header: list[list[Cell]], columns: list[list[float]]) -> list[str] | None:
    """None unless each header plainly belongs to one column."""
    labels = [""] * len(columns)
    for level in header:
        positions = [_column_of(cell, columns) for cell in level]
        if len(set(positions)) < len(positions):
            return None
        for position, cell in zip(positions, level, strict=True):
            labels[position] = f"{labels[position]} {cell.text}".strip()
    return labels


def _is_header(level: list[Cell]) -> bool:
    figures = [cell.text for cell in level if _FIGURE.fullmatch(cell.text)]
    return len(level) >= _FEWEST_COLUMNS - 1 and all(re.fullmatch(r"(?:19|20)\d\d", text) for text in figures)


def _mark_tables(cells: list[Cell]) -> None:
    """Tables of figures, ruled or not. Those of words may wrap their cells, and are left to pdfplumber."""
    above: list[list[Cell]] = []
    for is_table, run in itertools.groupby(
        _levels(cells), lambda level: _is_row_of_figures(level) and not _is_header(level)
    ):
        levels = list(run)
        if not is_table:
            nearest = list(itertools.takewhile(_is_header, reversed(levels[-_MOST_HEADER_LINES:])))
            above = nearest[::-1] or above
            continue
        if len(levels) < _FEWEST_ROWS or not above:
            continue
        columns = _columns([*levels, above[-1]])
        if len(columns) < max(len(above[-1]), *map(len, levels)):
            continue
        # A line further up may span several columns, and is then no column's name.
        labels = _labels([level for level in above if len(level) > len(columns) / 2 or level is above[-1]], columns)
        for level in levels if labels else ():
            assert labels
            for cell in level:
                cell.row = ""
            level[0].row = row_text(
                [labels[_column_of(cell, columns)] for cell in level], [cell.text for cell in level]
            )


def _lines(cells: list[Cell]) -> Iterator[str]:
    line: list[str] = []
    for cell in cells:
        if line and (cell.starts_line or cell.row):
            yield " ".join(line)
            line = []
        if cell.row:
            yield ROW + cell.row
        elif cell.row is None and cell.text:
            line.append(cell.text)
    yield " ".join(line)


def lines_of(page: Any, source: Source) -> list[str]:
    glyphs = glyphs_of(page)
    lines: list[str] = []
    # The direction that most is written in comes first.
    for angle, letters in Counter(glyph.angle for glyph in glyphs).most_common():
        cells = _cells([glyph for glyph in glyphs if glyph.angle == angle])
        for cell in cells:
            cell.text = _text(cell, source)
        _mark_tables([cell for cell in cells if cell.text])
        stamps = [cell for cell in _stamps(cells, page) if cell.row is None]
        for cell, following in itertools.pairwise(cells):
            following.starts_line |= cell.starts_line and cell in stamps
        if lines and letters < _LONGEST_STAMP:
            stamps = cells
        lines += [*_lines([cell for cell in cells if cell not in stamps]), ""]
        if stamp := " ".join(cell.text for cell in stamps if not cell.text.isdecimal()).strip():
            lines.append(f"{ROW}Beside the text: {stamp}")
    return lines
