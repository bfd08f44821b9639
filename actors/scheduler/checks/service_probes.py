"""Probes of systemd units and containers."""

import itertools
from collections.abc import Hashable

from actors.common.machine.containers import Container, containers
from actors.common.machine.systemd_units import Unit, troubled_units, units_named
from actors.common.text.quantities import count, duration
from actors.scheduler.checks.probe import Finding, Probe
from actors.scheduler.triggers.watchers import Readings, State

RESTARTS_OF_A_LOOP, LOOP_WITHIN = 3, 600
MOST_NAMED = 10


def crash_loop(state: State, restarts: int, now: float, interval: float) -> str:
    """Words for it, if the count of restarts keeps rising. A loop is over once a restart is well overdue."""
    added = restarts - state.get("restarts", restarts)
    seen = [(at, amount) for at, amount in state.get("seen", []) if 0 <= now - at < LOOP_WITHIN]
    if added > 0:
        seen.append((now, added))
    # A restart by hand sets the count back.
    state |= {"restarts": restarts, "seen": seen[-20:] if added >= 0 else []}
    total = sum(amount for _, amount in state["seen"])
    if total < RESTARTS_OF_A_LOOP:
        return ""
    times = [at for at, _ in state["seen"]]
    longest_gap = max((later - earlier for earlier, later in itertools.pairwise(times)), default=interval)
    if now - times[-1] > 2.5 * max(longest_gap, interval):
        return ""
    return f"keeps restarting: {count(total, 'time')} in {duration(now - times[0] + interval)}"


class _ServiceProbe(Probe):
    shortest_deadline = 10

    @property
    def shares(self) -> Hashable:
        return (self.condition.kind, self.condition.is_for_any)

    def _loop(self, name: str, restarts: int, now: float) -> str:
        return crash_loop(self.state.setdefault("counts", {}).setdefault(name, {}), restarts, now, self.interval)

    def _verdict(self, troubles: dict[str, str], fine: str, *, is_certain: bool) -> Finding:
        if not troubles:
            return Finding(True, fine)
        more = [f"And {len(troubles) - MOST_NAMED} more."] if len(troubles) > MOST_NAMED else []
        text = " ".join([*list(troubles.values())[:MOST_NAMED], *more])
        return Finding(False, text, culprits=tuple(troubles), is_certain=is_certain)


class UnitProbe(_ServiceProbe):
    logs_tool, restart_tool = "service_logs", "restart_service"

    @property
    def interval(self) -> float:
        """Reading every service costs systemd a tenth of a second."""
        return self.condition.every or (60 if self.condition.is_for_any else 20)

    def look(self, now: float, readings: Readings, *, may_tell: bool) -> Finding:
        name = self.condition.subject
        if self.condition.is_for_any:
            units: list[Unit] = readings.of(troubled_units)
            fine = "No unit is failing."
        elif unit := readings.of(units_named, readings.subjects).get(name):
            units = [unit]
            self.state["names"] = [unit.id]
            fine = f"{unit.id} is {unit.state}."
        else:
            return self.blind("there is no such unit")
        troubles = {unit.id: trouble for unit in units if (trouble := self._trouble(unit, now))}
        return self._verdict(troubles, fine, is_certain=any(unit.state == "failed" for unit in units))

    def _trouble(self, unit: Unit, now: float) -> str:
        loop = self._loop(" ".join((*unit.scope, unit.id)), unit.restarts, now)
        ending = f" ({unit.ending})" if unit.ending else ""
        if unit.state == "failed":
            return f"{unit.id} has failed{ending}."
        if loop and unit.state != "inactive":
            return f"{unit.id} {loop}{ending}."
        if unit.is_between_crashes:
            return f"{unit.id} has crashed{ending}, and keeps restarting."
        if self.condition.must_run and unit.state not in ("active", "reloading"):
            return f"{unit.id} is {unit.state}."
        return ""


class ContainerProbe(_ServiceProbe):
    usual_interval = 30
    logs_tool, restart_tool = "container_logs", "restart_container"

    def look(self, now: float, readings: Readings, *, may_tell: bool) -> Finding:
        name = self.condition.subject
        if self.condition.is_for_any:
            # One that was stopped all along is no news.
            known = self.state.get("counts", {})
            listed: list[Container] = readings.of(containers, (), tuple(self.state.get("engines", ())))
            watched = [each for each in listed if each.name in known or each.status in ("running", "restarting")]
            self.state["counts"] = {each.name: known.get(each.name, {}) for each in watched}
            self.state["engines"] = sorted({each.engine for each in watched})
            fine = "No container is failing."
        elif watched := [each for each in readings.of(containers, readings.subjects) if each.name == name]:
            fine = f"Container {name} is {watched[0].condition}."
        else:
            return self.failing(f"Container {name} is gone.")
        troubles = {each.name: trouble for each in watched if (trouble := self._trouble(each, now))}
        return self._verdict(troubles, fine, is_certain=False)

    def _trouble(self, container: Container, now: float) -> str:
        loop = self._loop(container.name, container.restarts, now)
        if loop and container.status != "exited":
            return f"Container {container.name} {loop}."
        if container.status in ("exited", "stopped"):
            return f"Container {container.name} has stopped: {container.condition}."
        if container.status != "running":
            return f"Container {container.name} is {container.condition}."
        return f"Container {container.name} is unhealthy." if container.health == "unhealthy" else ""
