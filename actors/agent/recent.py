"""What each chat was shown lately. It is never stored, and reaches the model only if it asks or is told to look."""

import glob
import itertools
import threading
from collections import deque
from pathlib import Path
from typing import TypeVar

from actors.agent.pictures import Picture
from actors.common.machine.portable.credential_stores import CredentialStores, store_by_name
from actors.messages import Seen, Source, Told

T = TypeVar("T")

MOST_OUTPUTS = 10
MOST_ALERTS, ALERT_SECONDS = 3, 3600
PICTURE_TURNS = 4
MOST_MATCHES = 200
MOST_MESSAGES = MOST_LINKS = 200


def _newest(entries: dict[str, T], most: int) -> dict[str, T]:
    return dict(list(entries.items())[-most:])


def may_hold_credentials(seen: Seen | Told) -> bool:
    """It reads the disk, to follow wildcards and links."""
    stores = CredentialStores()
    paths = (path for named in seen.named_paths for path in itertools.islice(glob.iglob(named), MOST_MATCHES))
    return Source.SECRET in seen.source or any(stores.held_in(Path(path)) for path in paths)


def without_lines_from_stores(output: str) -> str:
    """A search through a folder puts each file's name before its lines."""
    lines = output.split("\n")
    return "\n".join(line for line in lines if ":" not in line or not store_by_name("/" + line.partition(":")[0]))


class Recent:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._outputs: dict[str, deque[Seen]] = {}
        self._alerts: dict[str, deque[tuple[float, Told]]] = {}
        self._links: dict[str, dict[str, None]] = {}
        # By their keys: the ids of messages, and the model's own answers.
        self._messages: dict[str, int] = {}
        self._answers: dict[str, None] = {}
        self._offered: dict[str, list[str]] = {}
        # With the number of turns that they are still sent in.
        self._pictures: dict[str, tuple[list[Picture], int]] = {}

    def add(self, seen: Seen) -> None:
        with self._lock:
            self._outputs.setdefault(seen.chat, deque(maxlen=MOST_OUTPUTS)).append(seen)
        self.add_links(seen.chat, seen.links)

    def add_alert(self, told: Told, now: float) -> None:
        with self._lock:
            self._alerts.setdefault(told.chat, deque(maxlen=MOST_ALERTS)).append((now, told))

    def take_alerts(self, chat: str, now: float) -> list[Told]:
        with self._lock:
            return [told for at, told in self._alerts.pop(chat, ()) if now - at < ALERT_SECONDS]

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
            self._alerts.pop(chat, None)
            self._offered.pop(chat, None)
            self._pictures.pop(chat, None)

    def offered(self, chat: str) -> list[str]:
        """The tools that the chat's last turn had."""
        return self._offered.get(chat, [])

    def set_offered(self, chat: str, names: list[str]) -> None:
        self._offered[chat] = names

    def pictures_for_turn(self, chat: str, new: list[Picture]) -> list[Picture]:
        """New ones take the place of the old, which otherwise stay for a few more questions."""
        with self._lock:
            pictures, turns = (new, PICTURE_TURNS) if new else self._pictures.pop(chat, ([], 0))
            if turns > 1:
                self._pictures[chat] = (pictures, turns - 1)
            return pictures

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
