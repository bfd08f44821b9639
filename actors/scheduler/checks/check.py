"""A check at run time: its trigger, its probe and how it stands."""

import importlib
import json
from dataclasses import asdict, dataclass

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
    # It was down before its present state was stored, so what is failing is no news.
    knows_culprits: bool = True

    @property
    def id(self) -> int:
        return self.trigger.id

    @property
    def has_news(self) -> bool:
        """It has gone down or come up, or more is failing than the owner knows of."""
        incident, finding = self.incident, self.finding
        if finding is None or finding.passed == incident.is_down:
            return False
        return incident.is_down != incident.raised or bool(set(finding.culprits).difference(incident.culprits))

    @property
    def names(self) -> list[str]:
        """Those that a button of one of its alerts may be for."""
        failing = self.finding.culprits if self.finding else ()
        return [*failing, *self.incident.culprits, *self.probe.state.get("names", ()), self.probe.condition.subject]

    def state(self) -> str:
        return json.dumps({**asdict(self.incident), "probe": dict(self.probe.state)})


def check_for(shared: Shared, trigger: Trigger) -> Check:
    state = json.loads(trigger.state)
    module, _, name = _PROBES[trigger.condition.kind].partition(".")
    kind = getattr(importlib.import_module(f"{__package__}.{module}"), name)
    # A state may say no more than that an alert was raised, and when.
    raised = {"is_down": bool(state.get("raised")), "raised_at": state.get("changed_at", 0)}
    incident = msgspec.convert(raised | state, Incident)
    probe = kind(shared, trigger.condition, state.get("probe", {}))
    return Check(trigger, probe, incident, trigger.state, knows_culprits="culprits" in state or not incident.raised)
