"""What each server has said of its tools, and which of them the owner trusts. Kept, so a start launches nothing."""

import hashlib
import json
import re
import time
from typing import Any

from actors.common.storage.serialising import Json
from actors.common.storage.store import Store

# Providers refuse a whole request for one longer name.
LONGEST_NAME = 64


def digest_of(definition: Any) -> str:
    return hashlib.sha256(json.dumps(definition, sort_keys=True).encode()).hexdigest()[:24]


def tool_name(server: str, own_name: str) -> str:
    name = f"{server}__{own_name}"
    if re.fullmatch(rf"[A-Za-z0-9_-]{{1,{LONGEST_NAME}}}", name):
        return name
    return f"{re.sub(r'[^A-Za-z0-9_-]', '_', name)[: LONGEST_NAME - 7]}_{digest_of(own_name)[:6]}"


class Definitions:
    def __init__(self, store: Store, server: str, identity: str) -> None:
        self._store, self.server, self._identity = store, server, identity
        # Why the server last failed, and when. A success clears it.
        self.fault: str | None = None
        self.failed_at = 0.0

    def known(self) -> dict[str, Json] | None:
        """By the names that the model uses. None until the server has been asked."""
        kept = json.loads(self._store.get(f"mcp:tools:{self.server}") or "{}").get(self._identity)
        return None if kept is None else {tool_name(self.server, each["name"]): each for each in kept}

    def set_fault(self, fault: str | None) -> None:
        self.fault, self.failed_at = fault, time.monotonic()

    def keep(self, definitions: list[Json]) -> None:
        self._store.set(f"mcp:tools:{self.server}", json.dumps({self._identity: definitions}))

    def _trusted(self) -> dict[str, str]:
        return dict(json.loads(self._store.get(f"mcp:trusted:{self.server}") or "{}"))

    def _seal(self, definition: Json) -> str:
        return digest_of([self._identity, definition])

    def trust_in(self, definitions: dict[str, Json]) -> dict[str, bool]:
        """For those that were ever trusted: whether they are still what they were then."""
        trusted = self._trusted()
        return {name: trusted[name] == self._seal(each) for name, each in definitions.items() if name in trusted}

    def set_trust(self, name: str, definition: Json | None) -> None:
        trusted = {other: seal for other, seal in self._trusted().items() if other != name}
        trusted |= {name: self._seal(definition)} if definition else {}
        self._store.set(f"mcp:trusted:{self.server}", json.dumps(trusted), keep=True)
