"""The screen of a full-screen program."""

import re

import pyte

from actors.common.text.redaction import Redactor
from supervisors.keeper.bash import COLUMNS, ROWS

# pyte is slow, and a program that floods its screen soon draws all of it again.
_MOST_UNDRAWN = 100_000
# Queries and private modes that pyte stumbles over, none of which draw anything.
_UNKNOWN_TO_PYTE = re.compile(r"\x1b\[[?>=][0-9;]*[ -/]*[a-gi-km-zA-Z]|\x1b\[[0-9;]*[ -/]+[@-~]|\x1bP[^\x1b\n]*+\x1b\\")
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
    def __init__(self) -> None:
        self._display = _Display(COLUMNS, ROWS)
        self._stream = _Stream(self._display)
        self._undrawn = ""

    def feed(self, output: str) -> None:
        self._undrawn = (self._undrawn + output)[-_MOST_UNDRAWN:]

    def text(self, redact: Redactor) -> str:
        output = _REPEAT.sub(lambda found: found[1] * (int(found[2]) + 1), _UNKNOWN_TO_PYTE.sub("", self._undrawn))
        self._undrawn = ""
        try:
            self._stream.feed(redact(output, keep_width=True))
        except (TypeError, ValueError, IndexError):
            self._stream = _Stream(self._display)
        # Masked once more as one run of text, because a secret may have been drawn across two rows.
        cells = [self._display.buffer[row][column].data for row in range(ROWS) for column in range(COLUMNS)]
        masked = redact("".join(cell[:1] or "\0" for cell in cells), keep_width=True)
        rows = (masked[at : at + COLUMNS].replace("\0", "").rstrip() for at in range(0, len(masked), COLUMNS))
        return re.sub(r"\n(~?\n)\1+", r"\n\1", "\n".join(rows)).strip("\n")

    def last_line(self) -> str:
        """What stands before the cursor."""
        cursor = self._display.cursor
        return "".join(self._display.buffer[cursor.y][column].data for column in range(cursor.x))
