"""What a tool knows of its surroundings, both while it prepares a plan and while it runs."""

import threading
from functools import cached_property
from pathlib import Path

from actors.common.machine.machine import Machine
from actors.common.runtime.actor import Shared
from actors.common.storage.undo_log import UndoLog
from actors.messages import Call, Source


class Cancelled(BaseException):
    """Not an Exception, so that no handler on the way up mistakes it for a fault."""


class Site:
    def __init__(self, shared: Shared, call: Call) -> None:
        self.shared, self.call = shared, call
        self.settings, self.store = shared.settings, shared.store
        self._cancelled = threading.Event()

    @property
    def cwd(self) -> Path:
        return Path(self.call.cwd)

    @cached_property
    def machine(self) -> Machine:
        tool = self.shared.catalogue.by_name.get(self.call.tool)
        with_config = bool(tool and tool.edits_config and not self.call.source)
        return self.shared.machine(self.call.host or "", self.call.cwd, self.check, with_config=with_config)

    @property
    def undo_log(self) -> UndoLog:
        return UndoLog(self.store, self.call.chat)

    @property
    def by_model(self) -> bool:
        return Source.MODEL in self.call.source

    def cancel(self) -> None:
        self._cancelled.set()

    def check(self) -> None:
        if self._cancelled.is_set():
            raise Cancelled
