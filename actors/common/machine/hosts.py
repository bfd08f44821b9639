"""The machines that there are, and the link to each. This one has the empty name."""

import json
import os
import sys
import threading
import zlib
from collections.abc import Callable
from pathlib import Path

import supervisors
from actors.common.machine.destinations import HERE, read_host
from actors.common.machine.link import Link
from actors.common.settings import Settings
from actors.common.storage.store import Store
from actors.common.text.redaction import Redactor
from actors.common.toolkit.refusal import Refusal
from actors.messages import new_id
from supervisors.keeper.relay import Relay, end_keeper
from supervisors.keeper.sockets import KEEPER_SOCKET

# Changes made in the chat: destinations by name, and "" for a host of the settings that was removed.
_CHANGES = "hosts:changes"


def own_name() -> str:
    return os.uname().nodename


def tag_of(host: str) -> str:
    """Short enough for a button."""
    return f"{zlib.crc32(host.encode()):08x}"


class Hosts:
    def __init__(self, settings: Settings, store: Store, redact: Redactor, *, lasting: bool) -> None:
        """Shells that are not `lasting` end with this process, and have keepers of their own."""
        self.lasting = lasting
        # Set by `friday stop`: the shells end with the service.
        self.is_ending = False
        self.on_wanted: Callable[[str], None] = lambda name: None
        self._settings = settings
        self._store = store
        self._redact = redact
        self._lock = threading.Lock()
        self._links: dict[str, Link] = {}
        self.run_id = new_id()
        self._keeper_path = str(settings.data_dir / (KEEPER_SOCKET if lasting else f"keeper-{self.run_id}.sock"))
        self.destinations = self._read()

    def _changes(self) -> dict[str, str]:
        return dict(json.loads(self._store.get(_CHANGES) or "{}"))

    def _read(self) -> dict[str, str]:
        listed = dict(map(read_host, self._settings.hosts)) | self._changes()
        return {name: destination for name, destination in listed.items() if destination}

    def change(self, name: str, destination: str) -> None:
        """An empty destination removes it."""
        with self._lock:
            changes = self._changes() | {name: destination}
            self._store.set(_CHANGES, json.dumps(changes), keep=True)
            self.destinations = self._read()

    def named(self, typed: str) -> str | None:
        """The machine that the owner or a model means, if any."""
        typed = typed.strip().lower()
        if typed in self.destinations:
            return typed
        if typed in ("", HERE, "local", "localhost", own_name().lower()):
            return ""
        return next((name for name, destination in self.destinations.items() if destination.lower() == typed), None)

    def known(self, typed: str) -> str:
        name = self.named(typed)
        if name is None:
            listed = ", ".join([HERE, *self.destinations])
            raise Refusal(f"I know no host named {typed[:100]}. There are: {listed}. /hosts add adds one.")
        return name

    def tagged(self, tag: str) -> str | None:
        return next((name for name in self.destinations if tag_of(name) == tag), None)

    def keeper_name(self, host: str) -> str:
        """Each installation has a keeper of its own on a host, and so has each of the host's names."""
        with self._lock:
            if not (installation := self._store.get("installation")):
                self._store.set("installation", installation := new_id())
        return f"{installation if self.lasting else self.run_id}-{tag_of(host)}"

    def link(self, name: str) -> Link:
        with self._lock:
            if name not in self._links:
                hello = {"patience": self._settings.unclaimed_shell_minutes * 60, "lasting": self.lasting}
                self._links[name] = link = Link(name, hello, self._redact, lambda: self.on_wanted(name))
                if not name:
                    link.opened(self._relay_for(link))
            return self._links[name]

    def links(self) -> list[Link]:
        return list(self._links.values())

    def end_local_shells(self) -> None:
        end_keeper(self._keeper_path)

    def _relay_for(self, link: Link) -> Relay:
        root = str(Path(supervisors.__file__).parents[1])
        boot = f"import sys; sys.path.append({root!a})".encode()
        is_unit = sys.platform == "linux" and "INVOCATION_ID" in os.environ
        return Relay(self._keeper_path, boot, link.receive, in_scope=self.lasting and is_unit)
