"""Plain requests wait behind a voice note that was sent before them."""

from collections import deque
from collections.abc import Iterator

from actors.messages import Incoming


class VoiceOrder:
    def __init__(self) -> None:
        # For each chat: the turn ids of notes being transcribed, and the messages that came after them.
        self._lines: dict[str, deque[str | Incoming]] = {}

    def note_began(self, incoming: Incoming) -> None:
        self._lines.setdefault(incoming.chat, deque()).append(incoming.turn.id)

    def must_wait(self, incoming: Incoming) -> bool:
        if line := self._lines.get(incoming.chat):
            line.append(incoming)
        return bool(line)

    def note_ended(self, chat: str, turn_id: str) -> Iterator[Incoming]:
        """The messages that may now go."""
        line = self._lines.get(chat, deque())
        if turn_id in line:
            line.remove(turn_id)
        while line and isinstance(first := line[0], Incoming):
            line.popleft()
            yield first

    def drop(self, chat: str) -> list[Incoming]:
        return [waiting for waiting in self._lines.pop(chat, ()) if isinstance(waiting, Incoming)]
