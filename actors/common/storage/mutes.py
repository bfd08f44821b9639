"""Which alerts are muted, and until when."""

import json

from actors.common.storage.store import Store

# In place of a trigger's number.
EVERYTHING = 0
_KEY = "mutes"


class Mutes:
    def __init__(self, store: Store) -> None:
        self._store = store

    def ends(self, now: float) -> dict[int, float]:
        stored = json.loads(self._store.get(_KEY) or "{}")
        return {int(number): until for number, until in stored.items() if until > now}

    def add(self, number: int, until: float, now: float) -> None:
        self._store.transact(lambda: self._store.set(_KEY, json.dumps(self.ends(now) | {number: until})), keep=True)

    def clear(self) -> None:
        self._store.set(_KEY, None, keep=True)
