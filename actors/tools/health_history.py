"""Each machine's CPU, memory and disk, minute by minute."""

import contextlib
import time
from functools import partial

from actors.common.machine.load import Minute
from actors.common.runtime import clock
from actors.common.runtime.actor import FridayActor
from actors.common.runtime.time_limit import time_limit
from actors.common.storage.store import Store
from actors.common.toolkit.refusal import Refusal

KEPT_SECONDS = 86400
READING_SECONDS = 30
# So that a host which is down, or refuses the login, is not called on all the time.
RETRY_AFTER = 900


def minutes_of(store: Store, host: str) -> list[Minute]:
    sql = "SELECT at, cpu, memory, disk FROM health WHERE host = ? AND at BETWEEN ? AND ? ORDER BY at"
    return [Minute(*row) for row in store.execute(sql, (host, clock.now() - KEPT_SECONDS, clock.now()))]


def remember(store: Store, host: str, minute: Minute) -> None:
    def write() -> None:
        store.execute("DELETE FROM health WHERE host = ? AND at < ?", (host, minute.at - KEPT_SECONDS))
        store.execute(
            "INSERT INTO health VALUES (?, ?, ?, ?, ?)", (host, minute.at, minute.cpu, minute.memory, minute.disk)
        )

    store.transact(write)


class HealthRecorder:
    """For the actor's thread."""

    def __init__(self, actor: FridayActor) -> None:
        self._actor = actor
        self._not_before: dict[str, float] = {}

    def record(self, here: Minute) -> None:
        """Another host is read from when it is first reached for something else."""
        store, hosts = self._actor.store, self._actor.shared.hosts
        remember(store, "", here)
        for host in hosts.destinations:
            is_open = hosts.link(host).is_open
            was_read = store.execute("SELECT 1 FROM health WHERE host = ? LIMIT 1", (host,))
            if is_open or (was_read and time.monotonic() >= self._not_before.get(host, 0)):
                self._not_before[host] = time.monotonic() + RETRY_AFTER
                self._actor.beside(partial(self._read, host))

    def _read(self, host: str) -> None:
        with contextlib.suppress(Refusal, OSError):
            health = self._actor.shared.machine(host, "/", time_limit(READING_SECONDS)).gauges.health()
            remember(self._actor.store, host, Minute(clock.now(), health.cpu, health.memory, health.disk))
