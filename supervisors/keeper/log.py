"""What has happened in one shell, kept until FRIDAY has passed it on. An event's number is its offset in the log."""

from __future__ import annotations

import bisect

from supervisors.keeper.wire import WINDOW, encoded

# Of more output than this, the first and last halves are kept.
MOST_KEPT = 10_500_000
_DROPPED_AT_ONCE = 500_000
# What an event weighs besides its text.
_WEIGHT = 200


class _Entry:
    __slots__ = ("is_vital", "line", "weight")

    def __init__(self, line: bytes, weight: int, is_vital: bool) -> None:
        self.line = line
        self.weight = weight
        self.is_vital = is_vital


class Log:
    def __init__(self, shell: str) -> None:
        self._shell = shell
        self._numbers: list[int] = []
        self._entries: list[_Entry] = []
        self._weight = 0
        self.last = self.forgotten = 0

    def add(self, kind: str, **fields: object) -> None:
        weight = _WEIGHT + len(str(fields.get("text", "")))
        self.last += weight
        self._weight += weight
        self._numbers.append(self.last)
        self._entries.append(_Entry(self._line(kind, self.last, fields), weight, kind not in ("output", "waiting")))
        if self._weight > MOST_KEPT:
            self._drop_middle()

    def after(self, number: int, limit: int = WINDOW) -> tuple[bytes, int]:
        """The lines that follow an event, up to about `limit` of them by weight, and the number of the last."""
        start = bisect.bisect_right(self._numbers, number)
        if start == len(self._numbers):
            return b"", self.last
        end = bisect.bisect_right(self._numbers, self._numbers[start] + limit)
        return b"".join(entry.line for entry in self._entries[start:end]), self._numbers[end - 1]

    def forget(self, up_to: int) -> None:
        self.forgotten = min(max(self.forgotten, up_to), self.last)
        end = bisect.bisect_right(self._numbers, up_to)
        self._weight -= sum(entry.weight for entry in self._entries[:end])
        del self._numbers[:end], self._entries[:end]

    def saved(self) -> list[tuple[int, int, str]]:
        return [(number, entry.weight, entry.line.decode()) for number, entry in zip(self._numbers, self._entries)]

    def restore(self, saved: list[tuple[int, int, str]]) -> None:
        for self.last, weight, line in saved:
            self._numbers.append(self.last)
            self._entries.append(_Entry(line.encode(), weight, is_vital=False))
            self._weight += weight

    def _line(self, kind: str, number: int, fields: dict[str, object]) -> bytes:
        return encoded({"is": kind, "shell": self._shell, "number": number, **fields})

    def _drop_middle(self) -> None:
        """The reader can tell how much is missing, since each piece of output says where in its command it begins."""
        start = bisect.bisect_right(self._numbers, self._numbers[0] + MOST_KEPT // 2)
        end, dropped, spared = start, 0, []
        while end < len(self._entries) - 1 and dropped < _DROPPED_AT_ONCE:
            if self._entries[end].is_vital:
                spared.append(end)
            else:
                dropped += self._entries[end].weight
            end += 1
        self._weight -= dropped
        self._numbers[start:end] = [self._numbers[at] for at in spared]
        self._entries[start:end] = [self._entries[at] for at in spared]
