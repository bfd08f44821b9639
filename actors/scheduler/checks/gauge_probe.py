"""The probe of a machine's gauges."""

from collections.abc import Hashable

from actors.common.machine.machine import Machine
from actors.common.machine.portable.readings import Disk, Health
from actors.common.runtime.actor import Shared
from actors.common.toolkit.refusal import Refusal
from actors.scheduler.checks.incident import Patience
from actors.scheduler.checks.probe import Finding, Probe
from actors.scheduler.triggers.condition import ANY, Condition
from actors.scheduler.triggers.watchers import Readings, State

# How far back across its limit a gauge must go to count as clear: in points, or for the load as a share.
MARGIN, LOAD_MARGIN = 2, 0.1
# A busy second is no news.
BUSY_FOR = 60


def _health(machine: Machine) -> Health:
    return machine.gauges.health()


def _disks(machine: Machine, path: str) -> list[Disk]:
    if path == ANY:
        return [disk for disk in machine.gauges.disks() if disk.total]
    return [machine.gauges.disk(path or "/")]


class GaugeProbe(Probe):
    usual_interval = 5
    shortest_deadline = 8

    def __init__(self, shared: Shared, condition: Condition, state: State) -> None:
        super().__init__(shared, condition, state)
        self.patience = Patience(BUSY_FOR if condition.subject == "cpu" else 0, prompt_recoveries=0)

    @property
    def shares(self) -> Hashable:
        """A disk that hangs must hold up no other."""
        return ("gauge", self.condition.detail)

    def look(self, now: float, readings: Readings, *, may_tell: bool) -> Finding:
        wanted, values = self.condition, self._values(readings)
        margin = LOAD_MARGIN * wanted.limit if wanted.subject == "load" else MARGIN
        direction = 1 if wanted.above else -1
        was_beyond = self.state.get("beyond", [])
        beyond = self.state["beyond"] = [
            name
            for name, value in values.items()
            if direction * (value - wanted.limit) > (-margin if name in was_beyond else 0)
        ]
        if not beyond:
            nearest = max(values, key=lambda name: direction * values[name])
            return Finding(True, f"{nearest} is at {wanted.amount(values[nearest])}.")
        side = "over" if wanted.above else "under"
        sentences = []
        for name in beyond:
            where = side if direction * (values[name] - wanted.limit) > 0 else "still near"
            sentences.append(f"{name} is at {wanted.amount(values[name])}, {where} {wanted.amount(wanted.limit)}.")
        return Finding(False, " ".join(sentences), culprits=tuple(beyond), is_certain=True)

    def _values(self, readings: Readings) -> dict[str, float]:
        name, path = self.condition.subject, self.condition.detail
        if name == "disk":
            disks = readings.of(_disks, path)
            return {f"Disk {disk.point}" if path else "Disk": disk.percent for disk in disks}
        health: Health = readings.of(_health)
        value = {
            "cpu": health.cpu,
            "memory": health.memory,
            "swap": health.swap or 0,
            "load": health.load[0],
            "battery": health.battery.percent if health.battery else None,
            "temperature": health.hottest,
        }[name]
        if value is None:
            raise Refusal(f"{readings.machine.name or 'This machine'} has no {name} sensor that I can read.")
        return {"CPU" if name == "cpu" else name.title(): value}
