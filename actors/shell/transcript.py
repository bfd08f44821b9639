"""Terminal output as plain text: colours stripped, progress bars collapsed, size capped."""

import re
from collections import deque

from supervisors.keeper.bash import COLUMNS

# Of a longer output, the first and last halves are kept.
MOST_CHARACTERS = 10_000_000
# How far up a program can move to redraw.
_LIVE_LINES = 50
_LONGEST_LIVE_LINE = 1 << 16

_INVISIBLE = re.compile(
    r"\x1b7.{0,400}?\x1b8"  # drawn elsewhere on the screen, like apt's bar
    r"|\x1b[\]P_^][^\x07\x1b\n]*(?:\x07|\x1b\\)"
    r"|\x1b\[[0-?]*[ -/]*[@H-IL-~]"
    r"|\x1b(?!\[)[ -/]*[0-~]"
    r"|[\x00-\x07\x0b\x0c\x0e-\x1a\x1c-\x1f\x7f]",
    re.DOTALL,
)
_MOVEMENT = re.compile(r"(\r|\n|\x08|\x1b\[[0-?]*[A-GJK]|\x1b)")


class Transcript:
    def __init__(self, first_line: str = "") -> None:
        self._head: list[str] = []
        self._tail: deque[str] = deque()
        self._head_size = self._tail_size = self.dropped = 0
        self._lines = [first_line]
        self._row, self._column = 0, len(first_line)

    def __len__(self) -> int:
        return self._head_size + self._tail_size + sum(len(line) + 1 for line in self._lines) - 1

    def feed(self, output: str) -> None:
        output = _INVISIBLE.sub("", output).replace("\r\n", "\n")
        at_end = self._row == len(self._lines) - 1 and self._column == len(self._lines[-1])
        if at_end and "\r" not in output and "\x1b" not in output and "\x08" not in output:
            *whole, last = (self._lines.pop() + output).rsplit("\n", _LIVE_LINES)
            if len(whole) == _LIVE_LINES:
                self._commit("\n".join([*self._lines, whole.pop(0), ""]))
                self._lines = []
            self._lines += [*whole, last]
            self._row, self._column = len(self._lines) - 1, len(last)
        else:
            for token in _MOVEMENT.split(output):
                self._apply(token)
        self._retire_lines()

    def last_line(self) -> str:
        return self._lines[-1]

    def has_lines_below(self) -> bool:
        return any(self._lines[self._row + 1 :])

    def skip(self, characters: int) -> None:
        """They were left out before they came here, so all that follows belongs to the end."""
        self._commit("\n".join(self._lines))
        self._lines, self._row, self._column = [""], 0, 0
        self.dropped += characters + self._tail_size
        self._tail, self._tail_size = deque([""]), 0

    def ending(self, length: int) -> str:
        """At least the last `length` characters, if there are that many."""
        parts = ["\n".join(self._lines)]
        length -= len(parts[0])
        for blocks in (self._tail, self._head):
            for block in reversed(blocks):
                if length <= 0:
                    break
                parts.append(block)
                length -= len(block)
        return "".join(reversed(parts))

    def text(self) -> str:
        gap = f"\n[… {self.dropped:,} characters left out …]\n" if self.dropped else ""
        return "".join([*self._head, gap, *self._tail, "\n".join(self._lines)])

    def _apply(self, token: str) -> None:
        line = self._lines[self._row]
        if token == "\n":
            self._move_to(self._row + 1)
            self._column = 0
        elif token == "\r":
            # Readline wraps a long line by writing a space past the margin and returning.
            wrapping = self._column > COLUMNS and self._column % COLUMNS == 1 and line.endswith(" ")
            self._column = self._column - 1 if wrapping else 0
        elif token == "\x08":
            self._column = max(self._column - 1, 0)
        elif token.startswith("\x1b["):
            self._control(token[-1], min(int(token[2:-1]), 1000) if token[2:-1].isdigit() and len(token) < 9 else 0)
        elif token and token != "\x1b":
            end = self._column + len(token)
            self._lines[self._row] = line[: self._column].ljust(self._column) + token + line[end:]
            self._column = end

    def _control(self, action: str, amount: int) -> None:
        steps = amount or 1
        if action in "AFBE":
            self._move_to(self._row - steps if action in "AF" else min(self._row + steps, len(self._lines)))
            self._column = 0 if action in "FE" else self._column
        elif action in "CDG":
            self._column = max({"C": self._column + steps, "D": self._column - steps, "G": steps - 1}[action], 0)
        elif action == "K" or amount == 0:
            line = self._lines[self._row]
            self._lines[self._row] = {0: line[: self._column], 1: " " * self._column + line[self._column :]}.get(
                amount, ""
            )
            if action == "J":
                del self._lines[self._row + 1 :]

    def _move_to(self, row: int) -> None:
        self._row = max(row, 0)
        if self._row == len(self._lines):
            self._lines.append("")

    def _retire_lines(self) -> None:
        if (surplus := min(len(self._lines) - _LIVE_LINES, self._row)) > 0:
            self._commit("\n".join([*self._lines[:surplus], ""]))
            del self._lines[:surplus]
            self._row -= surplus
        if len(self._lines[self._row]) > _LONGEST_LIVE_LINE:
            self._commit("\n".join(self._lines))
            self._lines, self._row, self._column = [""], 0, 0

    def _commit(self, block: str) -> None:
        if not self._tail and self._head_size + len(block) <= MOST_CHARACTERS // 2:
            self._head.append(block)
            self._head_size += len(block)
            return
        self._tail.append(block)
        self._tail_size += len(block)
        while self._head_size + self._tail_size > MOST_CHARACTERS:
            self.dropped += len(self._tail[0])
            self._tail_size -= len(self._tail.popleft())
