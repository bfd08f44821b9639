"""Where a sheet's tables are: below titles and preambles, and below each other."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from actors.rag.sheets.cells import written
from actors.rag.sheets.dates import is_date
from actors.rag.sheets.grid import Grid, Row
from actors.rag.sheets.labels import Role, role_of

_HEADER_WITHIN = 100
_LONGEST_PREAMBLE = 30
_LONGEST_BUDGET = 500
_MOST_TABLES = 200


@dataclass
class Stretch:
    # What stands above the header.
    preamble: list[Row]
    header_rows: list[Row]
    # One for each column of the grid; empty where it has none.
    labels: list[str]
    first_row: int
    last_row: int

    @property
    def title(self) -> str:
        lone = _filled(self.preamble[-1]) if self.preamble else []
        return lone[0] if len(lone) == 1 and len(lone[0]) < 30 else ""


def is_figure(cell: str) -> bool:
    return bool(re.search(r"\d", cell) and (written(cell) or is_date(cell)))


def _filled(row: Row) -> list[str]:
    return [cell for cell in row[1] if cell]


def _has_figures(row: Row) -> bool:
    return any(map(is_figure, row[1]))


def _known_labels(row: Row) -> int:
    return sum(role_of(cell) is not Role.OTHER for cell in _filled(row) if cell.count(" ") < 4)


def _could_be_header(row: Row) -> bool:
    """Years and months may head columns."""
    filled = _filled(row)
    figures = [cell for cell in filled if is_figure(cell)]
    if figures and all(re.fullmatch(r"(?:19|20)\d\d(?:-\d\d(?:-01)?)?|\D{3,9}[- ]\d{2,4}", cell) for cell in figures):
        return len(figures) > 1 or _known_labels(row) > 0
    return not figures or (len(figures) <= len(filled) / 4 and _known_labels(row) > 1)


def _header_index(rows: Sequence[Row]) -> int | None:
    """The first row of words that is about as wide as the data, unless a later one is plainly the header."""
    widths = sorted(len(_filled(row)) for row in rows)
    usual = widths[len(widths) * 3 // 4] if len(rows) > 8 else widths[-1]
    wide = [at for at, row in enumerate(rows[:-1]) if len(_filled(row)) > 0.6 * usual]
    candidates = [at for at in wide if _could_be_header(rows[at])]
    plain = [at for at in candidates if _known_labels(rows[at]) > 1 and _has_figures(rows[at + 1])]
    if plain:
        return max(plain, key=lambda at: _known_labels(rows[at]))
    named = [at for at in wide if not _filled(rows[at])[0].endswith(":")]
    return named[0] if named and named[0] in candidates else None


def _two_row_labels(upper: Sequence[str], lower: Sequence[str]) -> list[str]:
    """As "Amount" over "In" and "Out"."""
    labels, spanning = [], ""
    for above, below in zip(upper, lower, strict=True):
        spanning = above or spanning
        labels.append(above if below in ("", above) else f"{spanning} {below}".strip())
    return labels


def _is_upper_header(upper: Row, lower: Row) -> bool:
    if upper[0] + 1 != lower[0] or len(_filled(upper)) < 2 or not _could_be_header(upper) or _has_figures(lower):
        return False
    pairs = list(zip(upper[1], lower[1], strict=True))
    shares_a_label = any(above and below in ("", above) for above, below in pairs)
    spans = any(left[0] and left[1] and not right[0] and right[1] for left, right in itertools.pairwise(pairs))
    return shares_a_label and spans


def _stretch(grid: Grid, first: int, last: int) -> Stretch:
    opening = list(grid.rows(first, last, most=_HEADER_WITHIN))
    if (at := _header_index(opening)) is None:
        widest = max(len(_filled(row)) for row in opening)
        at = next(at for at, row in enumerate(opening) if len(_filled(row)) > 0.6 * widest)
        return Stretch(opening[:at], [], [""] * grid.width, opening[at][0], last)
    for top in (at - 1, at):
        if 0 <= top < len(opening) - 2 and _is_upper_header(*opening[top : top + 2]) and _has_figures(opening[top + 2]):
            labels = _two_row_labels(opening[top][1], opening[top + 1][1])
            return Stretch(opening[:top], opening[top : top + 2], labels, opening[top + 2][0], last)
    return Stretch(opening[:at], [opening[at]], list(opening[at][1]), opening[at + 1][0], last)


def _starts(grid: Grid) -> Iterator[int]:
    """Another table begins with a header after a blank row, which a title may stand between."""
    yield 0
    for gap in grid.after_gaps[: 20 * _MOST_TABLES]:
        below = list(itertools.dropwhile(lambda row: len(_filled(row)) < 2, grid.rows(gap, grid.last_row, most=5)))
        if len(below) > 1 and _could_be_header(below[0]) and any(map(_has_figures, below[1:3])):
            over_figures = [cell for cell, under in zip(below[0][1], below[1][1], strict=True) if is_figure(under)]
            if all(over_figures):
                yield gap


def _is_preamble(grid: Grid, stretch: Stretch) -> bool:
    """Facts about the account, above the table itself: names with values, or one row under headers."""
    rows = list(grid.rows(stretch.first_row, stretch.last_row, most=_HEADER_WITHIN))
    if not stretch.header_rows:
        return len(rows) < _LONGEST_PREAMBLE
    return len(rows) < 2 or not any(map(_has_figures, rows))


def _sections(grid: Grid, stretch: Stretch) -> list[Stretch]:
    """A budget may have its income and its expenses under one header, each below a heading."""
    rows = list(grid.rows(stretch.first_row, stretch.last_row, most=_LONGEST_BUDGET))
    headings = [row for row in rows if len(_filled(row)) == 1 and role_of(_filled(row)[0]) in (Role.IN, Role.OUT)]
    if len({role_of(_filled(row)[0]) for row in headings}) < 2 or headings[0] is not rows[0]:
        return [stretch]
    ends = [*(row[0] - 1 for row in headings[1:]), stretch.last_row]
    sections = [
        Stretch([heading], stretch.header_rows, stretch.labels, heading[0] + 1, end)
        for heading, end in zip(headings, ends, strict=True)
    ]
    sections[0].preamble[:0] = stretch.preamble
    return sections


def stretches(grid: Grid) -> list[Stretch]:
    starts = list(_starts(grid))[:_MOST_TABLES]
    found: list[Stretch] = []
    first = 0
    for start, last in zip(starts, [*(start - 1 for start in starts[1:]), grid.last_row], strict=True):
        if next(grid.rows(start, last), None) is None:
            continue
        stretch = _stretch(grid, start, last)
        if not found and last < grid.last_row and _is_preamble(grid, stretch):
            continue
        if found and stretch.labels == found[-1].labels and stretch.title.lower()[:4] in ("", "page"):
            # The same table goes on, as on a new page.
            found[-1].last_row = last
        else:
            stretch.preamble[:0] = grid.rows(first, start - 1)
            found.append(stretch)
        first = last + 1
    return [section for stretch in found for section in _sections(grid, stretch)]
