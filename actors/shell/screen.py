"""The screen of a full-screen program or a menu, with its selection and cursor marked."""

import itertools
import re

import pyte

from actors.common.text.redaction import Redactor
from supervisors.keeper.bash import COLUMNS, ROWS

# pyte is slow, and a program that floods its screen soon draws all of it again.
_MOST_UNDRAWN = 100_000
# Queries and private modes that pyte stumbles over, none of which draw anything.
_UNKNOWN_TO_PYTE = re.compile(r"\x1b\[[?>=][0-9;]*[ -/]*[a-gi-km-zA-Z]|\x1b\[[0-9;]*[ -/]+[@-~]|\x1bP[^\x1b\n]*+\x1b\\")
CURSOR, SELECTED, DESELECTED = "▮", "⟦", "⟧"
# A look that more stretches of text have than this is decoration.
MOST_SELECTED = 2
_REPEAT = re.compile(r"(.)\x1b\[(\d{1,3})b")


class _Display(pyte.Screen):
    """Adds xterm's scrolling sequences."""

    def scroll_up(self, lines: int = 1) -> None:
        self._scroll(lines, up=True)

    def scroll_down(self, lines: int = 1) -> None:
        self._scroll(lines, up=False)

    def _scroll(self, lines: int, *, up: bool) -> None:
        top, bottom = self.margins or (0, self.lines - 1)
        row, self.cursor.y = self.cursor.y, bottom if up else top
        for _ in range(min(lines or 1, ROWS)):
            self.index() if up else self.reverse_index()
        self.cursor.y = row


class _Stream(pyte.Stream):
    csi = pyte.Stream.csi | {"S": "scroll_up", "T": "scroll_down"}
    events = pyte.Stream.events | {"scroll_up", "scroll_down"}


class Screen:
    def __init__(self, columns: int = COLUMNS, rows: int = ROWS) -> None:
        self._rows = rows
        self._display = _Display(columns, rows)
        self._stream = _Stream(self._display)
        self._undrawn = ""

    def feed(self, output: str) -> None:
        self._undrawn = (self._undrawn + output)[-_MOST_UNDRAWN:]

    def resize(self, columns: int, redact: Redactor) -> None:
        self._draw(redact)
        self._display.resize(self._rows, columns)

    def text(self, redact: Redactor, *, with_marks: bool = False) -> str:
        self._draw(redact)
        columns = self._display.columns
        cells = [self._display.buffer[row][column].data for row in range(self._rows) for column in range(columns)]
        # Masked once more as one run of text, because a secret may have been drawn across two rows.
        masked = list(redact("".join(cell[:1] or "\0" for cell in cells), keep_width=True))
        if with_marks:
            self._mark(masked)
        rows = ["".join(masked[at : at + columns]).replace("\0", "").rstrip() for at in range(0, len(masked), columns)]
        return re.sub(r"\n(~?\n)\1+", r"\n\1", "\n".join(rows)).strip("\n")

    def before_cursor(self, redact: Redactor) -> str:
        """All that stands before it, without spaces, since a long line may have been wrapped."""
        self._draw(redact)
        rows = [self._display.buffer[row] for row in range(self._display.cursor.y)]
        above = "".join(row[column].data for row in rows for column in range(self._display.columns))
        return "".join((above + self.last_line()).split())

    def last_line(self) -> str:
        """What stands before the cursor."""
        cursor = self._display.cursor
        return "".join(self._display.buffer[cursor.y][column].data for column in range(cursor.x))

    def _draw(self, redact: Redactor) -> None:
        output = _REPEAT.sub(lambda found: found[1] * (int(found[2]) + 1), _UNKNOWN_TO_PYTE.sub("", self._undrawn))
        self._undrawn = ""
        try:
            self._stream.feed(redact(output, keep_width=True))
        except (TypeError, ValueError, IndexError):
            self._stream = _Stream(self._display)

    def _mark(self, cells: list[str]) -> None:
        """A chat shows no colours in code, so signs stand for them."""
        cursor, selected = self._display.cursor, self._selected()
        at = cursor.y * self._display.columns + min(cursor.x, self._display.columns - 1)
        if not cursor.hidden and not any(first <= at <= last for first, last in selected):
            cells[at] = CURSOR + cells[at].strip()
        for first, last in selected:
            cells[first] = SELECTED + cells[first]
            cells[last] += DESELECTED

    def _selected(self) -> list[tuple[int, int]]:
        """The first and last cells of each stretch of text whose background stands out."""
        columns = self._display.columns
        stretches: dict[tuple[str, bool], list[tuple[int, int]]] = {}
        # The last row is where programs put their status.
        for row in range(self._rows - 1):
            line = self._display.buffer[row]
            looks = [(line[column].bg, line[column].reverse) for column in range(columns)]
            for look, run in itertools.groupby(range(columns), looks.__getitem__):
                if written := [row * columns + column for column in run if line[column].data.strip()]:
                    stretches.setdefault(look, []).append((written[0], written[-1]))
        stretches.pop(("default", False), None)
        return [stretch for alike in stretches.values() if len(alike) <= MOST_SELECTED for stretch in alike]
