"""Looking at the machine for triggers. Each watcher is asked every so often, and says what is news."""

import contextlib
from collections.abc import Callable
from typing import Any

from actors.common.machine.machine import Machine
from actors.common.machine.portable.readings import Health
from actors.common.machine.systemd_units import failed_in
from actors.common.toolkit.refusal import Refusal
from actors.messages.record import record
from actors.scheduler.triggers.conditions import Condition
from actors.scheduler.triggers.damping import Latch

# How far back across its limit a gauge must go to count as clear.
MARGIN = 2

State = dict[str, Any]


@record
class News:
    text: str
    # Lines or names from outside.
    data: str = ""
    # The end of an alert is told, but sets nothing off.
    clears: bool = False


class Readings:
    """What several watchers need in one round is read once. Each reader takes the machine first."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self._known: dict[object, Any] = {}

    def of(self, read: Callable[..., Any], *arguments: Any) -> Any:
        if (read, arguments) not in self._known:
            self._known[read, arguments] = read(self.machine, *arguments)
        return self._known[read, arguments]


class Watcher:
    """`state` is saved with each piece of news, and given back after a restart."""

    every: float = 2

    def __init__(self, condition: Condition, state: State) -> None:
        self.condition, self.state = condition, state

    def look(self, now: float, readings: Readings, *, may_tell: bool) -> News | None:
        """While `may_tell` is false, news is kept for later. Raises a Refusal or OSError if it cannot look."""
        raise NotImplementedError

    def close(self) -> None:
        pass


def _health(machine: Machine) -> Health:
    return machine.gauges.health()


def _disk_percent(machine: Machine, path: str) -> float:
    return machine.gauges.disk(path or "/").percent


def _gauge(readings: Readings, name: str, path: str) -> float:
    if name == "disk":
        return float(readings.of(_disk_percent, path))
    health: Health = readings.of(_health)
    battery = health.battery.percent if health.battery else None
    value = {"cpu": health.cpu, "memory": health.memory, "battery": battery, "temperature": health.hottest}[name]
    if value is None:
        raise Refusal(f"{readings.machine.name or 'This machine'} has no {name} sensor that I can read.")
    return value


class GaugeWatcher(Watcher):
    every = 5

    def look(self, now: float, readings: Readings, *, may_tell: bool) -> News | None:
        wanted = self.condition
        value = _gauge(readings, wanted.subject, wanted.detail)
        beyond = value - wanted.limit if wanted.above else wanted.limit - value
        # A busy second is no news.
        latch = Latch(self.state, rise_after=60 if wanted.subject == "cpu" else 0)
        is_beyond = beyond > (-MARGIN if latch.raised else 0)
        if not (may_tell and latch.update(is_beyond, now)):
            return None
        name = f"{wanted.subject.title().replace('Cpu', 'CPU')} {wanted.detail}".strip()
        if latch.raised:
            return News(
                f"{name} is at {wanted.amount(value)}, "
                f"{'over' if wanted.above else 'under'} {wanted.amount(wanted.limit)}."
            )
        return News(f"{name} is back to {wanted.amount(value)}.", clears=True)


def failed_units(machine: Machine) -> set[str]:
    """The system's, and the user's own if there is such a manager."""
    failed = set(failed_in(machine))
    with contextlib.suppress(Refusal):
        failed.update(failed_in(machine, "--user"))
    return failed


class UnitWatcher(Watcher):
    every = 20

    def look(self, now: float, readings: Readings, *, may_tell: bool) -> News | None:
        name, latch = self.condition.subject, Latch(self.state)
        failed = [
            unit
            for unit in readings.of(failed_units)
            if name.lower() in (unit.lower(), unit.lower().removesuffix(".service"), "any", "a")
        ]
        if not (may_tell and latch.update(bool(failed), now)):
            return None
        return (
            News(f"{', '.join(sorted(failed))} has failed.")
            if failed
            else News(f"{name} is no longer failed.", clears=True)
        )


def _running(machine: Machine, target: str) -> list[tuple[int, int]]:
    """Ids, and their starts in the form that states have."""
    return [(process.pid, round(process.started) + 2) for process in machine.gauges.running(target)]


class ProcessWatcher(Watcher):
    SEARCH_EVERY = 20

    def look(self, now: float, readings: Readings, *, may_tell: bool) -> News | None:
        known, name = self.state.get("processes", []), self.condition.subject
        if any(abs(started - then) < 2 for pid, then in known for _, started in readings.of(_running, str(pid))):
            return None
        if not may_tell or (not known and abs(now - self.state.get("searched_at", 0)) < self.SEARCH_EVERY):
            return None
        found = readings.of(_running, name)
        self.state["searched_at"] = now
        self.state["processes"] = found if not (known and name.isdecimal()) else []
        return News(f"Process {name} has ended.") if known and not self.state["processes"] else None
