"""A check at run time: its trigger, its probe and how it stands."""

import importlib
import json
from dataclasses import dataclass, field

import msgspec

from actors.common.runtime.actor import Shared
from actors.scheduler.checks.incident import Incident
from actors.scheduler.checks.probe import Finding, Probe
from actors.scheduler.triggers.records import Trigger

# By name, so that a kind which no check uses takes no memory.
_PROBES = {
    "url": "network_probes.UrlProbe",
    "port": "network_probes.PortProbe",
    "certificate": "network_probes.CertificateProbe",
    "host": "network_probes.HostProbe",
    "command": "command_probes.CommandProbe",
    "output": "command_probes.OutputProbe",
    "unit": "service_probes.UnitProbe",
    "container": "service_probes.ContainerProbe",
    "gauge": "gauge_probe.GaugeProbe",
    "heartbeat": "heartbeat_probe.HeartbeatProbe",
}


@dataclass(eq=False)
class Check:
    trigger: Trigger
    probe: Probe
    incident: Incident
    # Its state as the database has it.
    saved: str
    finding: Finding | None = None
    # 0 if there has been no look since FRIDAY last began to watch.
    found_at: float = 0
    due: float = 0
    # The start of the look that has not been answered for yet.
    looking_since: float | None = None
    # A thread is inside its probe, perhaps long after the deadline.
    is_occupied: bool = False
    # Something has happened that the look under way may have missed.
    wants_another_look: bool = False
    # Those that its last look found, unless that was their first failure and may be a glitch.
    culprits: tuple[str, ...] = ()
    # Of several that the owner was told of, those that have since recovered.
    mended: list[str] = field(default_factory=list)

    @property
    def id(self) -> int:
        return self.trigger.id

    @property
    def new_culprits(self) -> list[str]:
        return [name for name in self.culprits if name not in (self.incident.culprits or ())]

    def note(self, finding: Finding, now: float) -> None:
        incident, before = self.incident, self.finding.culprits if self.finding else ()
        self.finding = finding
        self.found_at = now
        incident.note(finding.passed, now, self.probe.patience, is_certain=finding.is_certain)
        is_sure = finding.is_certain or not incident.raised
        self.culprits = tuple(name for name in finding.culprits if is_sure or name in before)
        if finding.culprits and incident.raised:
            known = list(finding.culprits) if incident.culprits is None else incident.culprits
            self.mended = [name for name in (*self.mended, *known) if name not in finding.culprits]
            incident.culprits = [name for name in known if name in finding.culprits]

    def mark_told(self) -> None:
        self.incident.mark_told([*(self.incident.culprits or ()), *self.new_culprits])
        self.mended = []
        if self.finding and not self.finding.passed:
            self.probe.state |= self.finding.once_told

    @property
    def has_news(self) -> bool:
        """It has gone down or come up, or what is failing is not what the owner knows of."""
        incident, finding = self.incident, self.finding
        if finding is None or finding.passed == incident.is_down:
            return False
        return incident.is_down != incident.raised or bool(self.new_culprits or self.mended)

    @property
    def names(self) -> list[str]:
        """Those that a button of one of its alerts may be for."""
        failing = self.finding.culprits if self.finding else ()
        return [
            *failing,
            *(self.incident.culprits or ()),
            *self.probe.state.get("names", ()),
            self.probe.condition.subject,
        ]

    def state(self) -> str:
        return json.dumps({**vars(self.incident), "probe": dict(self.probe.state)})


def check_for(shared: Shared, trigger: Trigger) -> Check:
    state = json.loads(trigger.state)
    module, _, name = _PROBES[trigger.condition.kind].partition(".")
    kind = getattr(importlib.import_module(f"{__package__}.{module}"), name)
    # A state may say no more than that an alert was raised, and when.
    raised = {"is_down": bool(state.get("raised")), "raised_at": state.get("changed_at", 0)}
    incident = msgspec.convert(raised | state, Incident)
    probe = kind(shared, trigger.condition, state.get("probe", {}))
    return Check(trigger, probe, incident, trigger.state)
