"""What each chat was shown lately. It is never stored, and reaches the model only when that asks or is pointed at it."""

import threading
from collections import deque
from typing import TypeVar

from actors.messages import Seen

T = TypeVar("T")

MOST_OUTPUTS = 10
MOST_MESSAGES = MOST_LINKS = 200


def _newest(entries: dict[str, T], most: int) -> dict[str, T]:
    return dict(list(entries.items())[-most:])


class Recent:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._outputs: dict[str, deque[Seen]] = {}
        self._links: dict[str, dict[str, None]] = {}
        # By their keys: the ids of messages, and the model's own answers.
        self._messages: dict[str, int] = {}
        self._answers: dict[str, None] = {}

    def add(self, seen: Seen) -> None:
        with self._lock:
            self._outputs.setdefault(seen.chat, deque(maxlen=MOST_OUTPUTS)).append(seen)
        self.add_links(seen.chat, seen.links)

    def add_links(self, chat: str, links: tuple[str, ...]) -> None:
        with self._lock:
            self._links[chat] = _newest(self._links.get(chat, {}) | dict.fromkeys(links), MOST_LINKS)

    def posted(self, key: str, message: int) -> None:
        with self._lock:
            self._messages = _newest({**self._messages, key: message}, MOST_MESSAGES)

    def answered(self, key: str) -> None:
        with self._lock:
            self._answers = _newest({**self._answers, key: None}, MOST_MESSAGES)

    def clear(self, chat: str) -> None:
        with self._lock:
            self._outputs.pop(chat, None)
            self._links.pop(chat, None)

    def outputs(self, chat: str) -> list[Seen]:
        """Newest first."""
        with self._lock:
            return list(reversed(self._outputs.get(chat, ())))

    def links(self, chat: str) -> frozenset[str]:
        """Those that a search gave."""
        return frozenset(self._links.get(chat, ()))

    def shown_in(self, chat: str, message: int) -> Seen | None:
        return next((seen for seen in self.outputs(chat) if self._messages.get(seen.key) == message), None)

    def is_answer(self, message: int) -> bool:
        return any(self._messages.get(key) == message for key in self._answers)
