"""Starting, running and stopping the whole service."""

import contextlib
import ctypes
import faulthandler
import gc
import os
import resource
import select
import signal
import sys
from collections.abc import Iterator
from functools import partial
from typing import TextIO

import structlog

from actors.common.machine.hosts import Hosts
from actors.common.machine.load import LoadRecord
from actors.common.machine.whereabouts import Whereabouts
from actors.common.runtime import clock
from actors.common.runtime.actor import Mode, Shared
from actors.common.runtime.health import part_name
from actors.common.runtime.upkeep import Upkeep
from actors.common.settings import SECRET_FIELDS, variable
from actors.common.storage.fault_log import FaultLog
from actors.common.storage.store import open_store
from actors.common.text.formatting import code, lines, paragraphs
from actors.common.text.redaction import Redactor
from actors.common.toolkit.catalogue import Registry
from actors.messages import NOTIFIER, TELEGRAM, TERMINAL, Body, CatalogueChanged, Show
from actors.notifier.recovery import interrupted_turns
from actors.router.chat_state import stored_password_watch
from friday import logs, paths, tree
from friday.config.loading import Reading
from friday.restored import take_over_if_restored
from friday.starting import LAST_HOME_CHAT, run_settings_command, start_again
from supervisors.spec import Health
from supervisors.supervisor import Supervisor
from supervisors.systemd import Systemd
from supervisors.timers import Timers

log = structlog.get_logger()

# Seconds after the start, by when the router has compiled its rules.
TIDY_AFTER = 1
TIDY_EVERY = 60
# Seconds for the answer to /restart to reach the outbox.
ANSWER_FIRST = 0.2
MOST_FAULTS_TOLD = 10
_RESTART_ASKED_IN = "restart_asked_in"
# Signals write their numbers to the same pipe.
_RESTART = b"r"


class AlreadyRunning(Exception):
    pass


def _share_one_heap() -> None:
    """glibc would give each thread a heap of its own, though only one runs Python at a time."""
    m_arena_max = -8
    with contextlib.suppress(AttributeError):
        ctypes.CDLL(None).mallopt(m_arena_max, 1)


def _give_back_memory(timers: Timers) -> None:
    """Work leaves garbage, and holes in the heap."""
    gc.collect()
    with contextlib.suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)
    timers.after(TIDY_EVERY, partial(_give_back_memory, timers))


def _tidy_after_start(timers: Timers) -> None:
    gc.unfreeze()
    _give_back_memory(timers)
    gc.freeze()


class Service:
    def __init__(self, reading: Reading, mode: Mode, log_to: TextIO = sys.stderr, *, lasting: bool = True) -> None:
        """Without `lasting`, its shells end with it."""
        settings = reading.settings
        # The kernel drops this lock with the process, however that ends.
        try:
            self._instance = paths.claim(settings.data_dir)
        except BlockingIOError:
            raise AlreadyRunning from None
        _share_one_heap()
        # The watchdog ends it with SIGABRT, and a core file would hold the token.
        resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
        self._environment = dict(os.environ)
        # No child process inherits what is no longer there.
        for name in SECRET_FIELDS:
            os.environ.pop(variable(name), None)
        self._systemd = Systemd()
        self._stopping, self._stop = os.pipe()
        self.fatal: str | None = None
        self._is_restarting = False
        redact = Redactor(settings.secrets())
        logs.configure(log_to, settings.log_level, redact, FaultLog(settings.data_dir))
        registry, store = Registry(tree.catalogue()), open_store(settings.data_dir)
        hosts = Hosts(settings, store, redact, lasting=lasting)
        load = LoadRecord(clock.now)
        faults = tuple(fault.text for fault in reading.faults)
        upkeep = Upkeep(settings, faults, partial(run_settings_command, self._environment))
        if lasting:
            upkeep.restart = self._restart_soon
        self.shared = Shared(upkeep, store, registry, tree.channels(settings), redact, self._give_up, hosts, mode, load)
        self.supervisor = Supervisor(tree.children(self.shared), self._escalate)
        registry.on_change = lambda: self.supervisor.send(TELEGRAM, CatalogueChanged())

    def __enter__(self) -> "Service":
        take_over_if_restored(self.shared)
        reports = list(interrupted_turns(self.shared.store, partial(stored_password_watch, self.shared.store)))
        for message in (*self._greetings(), *reports):
            self.supervisor.send(NOTIFIER, message)
        self.supervisor.start()
        self._systemd.tell("READY=1")
        log.info("started", pid=os.getpid())
        # What start-up made lives for good, so the collector need not keep looking at it.
        gc.freeze()
        gc.enable()
        self.supervisor.timers.after(TIDY_AFTER, partial(_tidy_after_start, self.supervisor.timers))
        return self

    def _greetings(self) -> Iterator[Show]:
        settings, store, faults = self.shared.settings, self.shared.store, self.shared.upkeep.faults
        for fault in faults:
            log.warning(fault)
        if TELEGRAM not in self.supervisor or not settings.telegram_chat_id:
            return
        if store.get(LAST_HOME_CHAT) != str(settings.telegram_chat_id[0]):
            store.set(LAST_HOME_CHAT, str(settings.telegram_chat_id[0]))
        if asked_in := store.get(_RESTART_ASKED_IN):
            store.set(_RESTART_ASKED_IN, None)
            chat = settings.home_chat if asked_in == TERMINAL else asked_in
            yield Show(chat, ("✅ Restarted. FRIDAY is online and ready.",), "boot")
        elif self.shared.mode == "full":
            yield Show(settings.home_chat, ("FRIDAY is online and ready.",), "boot")
        if faults:
            mend: Body = ("Mend that, and then send /restart.",)
            if any(fault.startswith(str(settings.config_file)) for fault in faults):
                here = "/on here " if Whereabouts(store).host_of(settings.home_chat) else ""
                mend = ("Send ", code(f"{here}/edit {settings.config_file}"), " to mend that, and then /restart.")
            listed = lines(*faults[:MOST_FAULTS_TOLD])
            yield Show(settings.home_chat, paragraphs("⚠️ I started without these settings:", listed, mend), "faults")

    def __exit__(self, *error: object) -> None:
        # systemd would wait for the process to end.
        if not self._is_restarting:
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
            other_reasons = os.read(self._stopping, 64).replace(_RESTART, b"")
            self._is_restarting = not other_reasons
        was_stopped_meanwhile = select.select([self._stopping], [], [], 0)[0]
        if self._is_restarting and not was_stopped_meanwhile:
            start_again(self._environment)

    def _restart_soon(self, chat: str) -> None:
        self.shared.store.set(_RESTART_ASKED_IN, chat)
        self.supervisor.timers.after(ANSWER_FIRST, partial(self._wake, _RESTART))

    def _wake(self, why: bytes) -> None:
        os.write(self._stop, why)

    def _give_up(self, cause: str) -> None:
        self.fatal = cause
        self._wake(b"x")

    def _escalate(self, health: Health) -> None:
        news = (
            f"🔴 My {part_name(health.name)} part keeps failing ({health.last_error}). I will keep retrying it; "
            "see /status."
        )
        self.supervisor.send(NOTIFIER, Show(self.shared.settings.home_chat, (news,), f"failed.{health.name}"))
