"""Starting, running and stopping the whole service."""

import contextlib
import ctypes
import faulthandler
import fcntl
import gc
import os
import resource
import select
import signal
import sys
from functools import partial
from typing import TextIO

import structlog

from actors.common.machine.hosts import Hosts
from actors.common.machine.load import LoadRecord
from actors.common.runtime import clock
from actors.common.runtime.actor import Mode, Shared
from actors.common.settings import SECRET_FIELDS, Settings, variable
from actors.common.storage.store import open_store
from actors.common.text.redaction import Redactor
from actors.common.toolkit.catalogue import Registry
from actors.messages import NOTIFIER, TELEGRAM, CatalogueChanged, Show
from actors.notifier.recovery import interrupted_turns
from actors.router.chat_state import stored_password_watch
from friday import logs, paths, tree
from supervisors.spec import Health
from supervisors.supervisor import Supervisor
from supervisors.systemd import Systemd

log = structlog.get_logger()

# Seconds after the start, by when the router has compiled its rules.
TIDY_AFTER = 1


class AlreadyRunning(Exception):
    pass


def _share_one_heap() -> None:
    """glibc would give each thread a heap of its own, though only one runs Python at a time."""
    m_arena_max = -8
    with contextlib.suppress(AttributeError):
        ctypes.CDLL(None).mallopt(m_arena_max, 1)


def _give_back_memory() -> None:
    """Start-up leaves garbage, and holes in the heap."""
    gc.unfreeze()
    gc.collect()
    gc.freeze()
    with contextlib.suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)


class Service:
    def __init__(self, settings: Settings, mode: Mode, log_to: TextIO = sys.stderr, *, lasting: bool = True) -> None:
        """Without `lasting`, its shells end with it."""
        # The kernel drops this lock with the process, however that ends.
        self._instance = os.open(paths.private(settings.data_dir), os.O_RDONLY)
        try:
            fcntl.flock(self._instance, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(self._instance)
            raise AlreadyRunning from None
        _share_one_heap()
        # The watchdog ends it with SIGABRT, and a core file would hold the token.
        resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
        # No child process inherits what is no longer there.
        for name in SECRET_FIELDS:
            os.environ.pop(variable(name), None)
        self._systemd = Systemd()
        self._stopping, self._stop = os.pipe()
        self.fatal: str | None = None
        redact = Redactor(settings.secrets())
        logs.configure(log_to, settings.log_level, redact)
        registry, store = Registry(tree.catalogue()), open_store(settings.data_dir)
        hosts = Hosts(settings, store, redact, lasting=lasting)
        load = LoadRecord(clock.now)
        self.shared = Shared(
            settings, store, registry, tree.channels(settings), redact, self._give_up, hosts, mode, load
        )
        self.supervisor = Supervisor(tree.children(self.shared), self._escalate)
        registry.on_change = lambda: self.supervisor.send(TELEGRAM, CatalogueChanged())

    def __enter__(self) -> "Service":
        reports = list(interrupted_turns(self.shared.store, partial(stored_password_watch, self.shared.store)))
        if TELEGRAM in self.supervisor and self.shared.mode == "full":
            self.supervisor.send(
                NOTIFIER, Show(self.shared.settings.home_chat, ("FRIDAY is online and ready.",), "boot")
            )
        for report in reports:
            self.supervisor.send(NOTIFIER, report)
        self.supervisor.start()
        self._systemd.tell("READY=1")
        log.info("started", pid=os.getpid())
        # What start-up made lives for good, so the collector need not keep looking at it.
        gc.freeze()
        gc.enable()
        self.supervisor.timers.after(TIDY_AFTER, _give_back_memory)
        return self

    def __exit__(self, *error: object) -> None:
        self._systemd.tell("STOPPING=1")
        self.supervisor.stop()
        if self.shared.hosts.is_ending:
            self.shared.hosts.end_local_shells()
        self.shared.store.close()
        log.info("stopped")

    def serve(self) -> None:
        """Run until told to stop."""
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            # nohup asks for SIGHUP to be ignored.
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, lambda *_: None)
        # A signal may land on any thread, and only this wakes the main one for certain.
        os.set_blocking(self._stop, False)
        signal.set_wakeup_fd(self._stop)
        faulthandler.register(signal.SIGUSR1)
        with self:
            while not select.select([self._stopping], [], [], self._systemd.ping_every)[0]:
                if self.supervisor.healthy():
                    self._systemd.tell("WATCHDOG=1")

    def _give_up(self, cause: str) -> None:
        self.fatal = cause
        os.write(self._stop, b"x")

    def _escalate(self, health: Health) -> None:
        news = f"🔴 My {health.name} part keeps failing ({health.last_error}). I will keep retrying it; see /status."
        self.supervisor.send(NOTIFIER, Show(self.shared.settings.home_chat, (news,), f"failed.{health.name}"))
