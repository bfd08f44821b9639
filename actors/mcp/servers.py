"""Keeping the children and the catalogue in step with mcp.json."""

import contextlib
import threading
import time
from functools import partial

from actors.common.runtime.task import Task
from actors.common.runtime.task_actor import TaskActor
from actors.common.toolkit.refusal import Refusal
from actors.mcp import config
from actors.mcp.definitions import Definitions
from actors.mcp.server import ServerActor, publish
from actors.messages import MCP, ListServersTools
from supervisors.actor import Child

# Seconds. A server that could not be listed does not hold up every message.
RETRY_AFTER = 600


class Servers:
    def __init__(self, actor: TaskActor) -> None:
        self._actor = actor
        self._configured: dict[str, config.Server] = {}
        self._following = threading.Lock()
        self._read_at: int | None = None
        self.definitions: dict[str, Definitions] = {}
        # Those of the file itself.
        self.faults: list[str] = []

    def follow_file(self, task: Task) -> None:
        path = task.settings.mcp_file
        with self._following:
            changed_at = path.stat().st_mtime_ns if path.exists() else 0
            if changed_at != self._read_at:
                wanted, self.faults = config.load(path)
                task.shared.redact.add(key for server in wanted.values() for key in server.secrets())
                task.from_mailbox(lambda give: give(self._become(wanted)))
                self._read_at = changed_at

    def _become(self, wanted: dict[str, config.Server]) -> bool:
        actor = self._actor
        for name in [name for name, server in self._configured.items() if wanted.get(name) != server]:
            self.drop(name, "its settings changed")
        for name in wanted.keys() - self._configured.keys():
            self._configured[name] = server = wanted[name]
            self.definitions[name] = definitions = Definitions(actor.store, name, server.identity)
            make = partial(ServerActor, shared=actor.shared, server=server, definitions=definitions)
            actor.start_child(Child(f"{MCP}/{name}", make))
            publish(actor.shared, definitions)
        return True

    def drop(self, name: str, why: str) -> None:
        """On the actor's thread. If it is still in the file, it comes back when it is next wanted."""
        self._actor.shared.registry.publish(f"{MCP}/{name}", ())
        self._actor.supervisor.stop_child(f"{MCP}/{name}", why)
        self._configured.pop(name, None)
        self.definitions.pop(name, None)
        self._read_at = None

    def list_tools(self, task: Task, *, again: bool = False) -> None:
        """Of the servers that have never said what they have, or with `again` of all."""

        def is_due(each: Definitions) -> bool:
            is_resting = each.fault is not None and time.monotonic() - each.failed_at < RETRY_AFTER
            return again or not (is_resting or each.known() is not None)

        def ask(name: str) -> None:
            # The fault is kept for /mcp.
            with contextlib.suppress(Refusal):
                task.request(f"{MCP}/{name}", ListServersTools())

        if due := [name for name, each in list(self.definitions.items()) if is_due(each)]:
            task.progress(f"🔌 Asking {', '.join(due)} for their tools")
            task.side_by_side(ask, due, at_once=4)
