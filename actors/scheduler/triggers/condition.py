"""What a trigger waits for."""

import re
from typing import Literal

from actors.common.text.quantities import duration
from actors.scheduler.times import repeats
from supervisors.keeper.masking import MASK
from supervisors.record import record

# A watcher tells what has happened.
WatchedKind = Literal["change", "log", "process", "login"]
# A check passes or fails. "named" is one whose name has yet to be found among hosts, containers and units.
CheckKind = Literal[
    "gauge", "unit", "container", "url", "port", "certificate", "command", "output", "host", "heartbeat", "named"
]
WATCHED_KINDS = ("change", "log", "process", "login")
NETWORK_KINDS = ("url", "port", "certificate", "host")
# In place of the name of a unit or a container, or the path of a disk.
ANY = "any"


@record
class Condition:
    kind: Literal["time"] | WatchedKind | CheckKind
    # The words or rule of a time, a gauge's name, a path, an address, a command or a name.
    subject: str
    # A disk's path, a log's pattern, or words that a page must hold.
    detail: str = ""
    # A gauge's limit. In seconds: a page's time, the least that a certificate has left, or a heartbeat's patience.
    limit: float = 0
    above: bool = True
    # A log's pattern is a regular expression, not plain text.
    regex: bool = False
    # Seconds between two looks, if the owner chose that.
    every: float = 0
    # The one HTTP status that passes, and words that a page must not hold.
    status: int = 0
    unwanted: str = ""
    # A certificate need not be from a trusted issuer, or for the name.
    unverified: bool = False
    # A unit that was stopped counts as failed.
    must_run: bool = False

    def __str__(self) -> str:
        return f"{self._words()}, checked every {_exactly(self.every)}" if self.every else self._words()

    @property
    def is_check(self) -> bool:
        return self.kind not in ("time", *WATCHED_KINDS)

    @property
    def runs_command(self) -> bool:
        return self.kind in ("command", "output")

    @property
    def is_for_any(self) -> bool:
        return self.subject.lower() in (ANY, "a")

    @property
    def label(self) -> str:
        """What is looked at."""
        match self.kind:
            case "url":
                return re.sub(r"^(\w+://)[^/?#]*@", rf"\1{MASK}@", self.subject)
            case "port":
                return self.subject
            case "certificate":
                return f"certificate of {self.subject}"
            case "command" | "output":
                return f"!{self.subject}"
            case "gauge":
                return "any disk" if self.detail == ANY else f"{self.subject} {self.detail}".strip()
            case "unit" | "container" if self.is_for_any:
                return f"any {self.kind}"
        return f"{self.kind} {self.subject}"

    def amount(self, value: float) -> str:
        unit = {"temperature": " °C", "load": ""}.get(self.subject, "%")
        return f"{round(value, 2 if self.subject == 'load' else 1):g}{unit}"

    def _words(self) -> str:
        path = f'"{self.subject}"' if " " in self.subject else self.subject
        match self.kind:
            case "time":
                return repeats.in_words(self.subject) or "once"
            case "gauge":
                return f"{self.label} {'over' if self.above else 'under'} {self.amount(self.limit)}"
            case "change":
                return f"{path} changes"
            case "log":
                return f"{path} {'matches' if self.regex else 'contains'} {self.detail}"
            case "login":
                return "someone logs in"
            case "url":
                return self._url_words()
            case "certificate":
                return f"{self.label} expires within {_exactly(self.limit)}{self._trust('issuer')}"
            case "heartbeat":
                return f"{self.label} misses {_exactly(self.limit)}"
            case "named":
                return f"{self.subject} is down"
        verbs = {
            "process": "ends",
            "unit": "is down" if self.must_run else "fails",
            "container": "stops",
            "port": "is down",
            "command": "fails",
            "output": "changes",
            "host": "is unreachable",
        }
        return f"{self.label} {verbs[self.kind]}"

    def _url_words(self) -> str:
        faults = (
            "is down",
            self.status and f"does not return {self.status}",
            self.detail and f"lacks “{self.detail}”",
            self.unwanted and f"contains “{self.unwanted}”",
            self.limit and f"is slower than {self.limit:g} s",
        )
        return f"{self.label} {' or '.join(fault for fault in faults if fault)}{self._trust('certificate')}"

    def _trust(self, what: str) -> str:
        return f", ignoring its {what}" if self.unverified else ""


def _exactly(seconds: float) -> str:
    """`duration` would leave a third unit out."""
    days, rest = divmod(seconds, 86400)
    hours, rest = divmod(rest, 3600)
    return " ".join(duration(part) for part in (days * 86400 + hours * 3600, rest) if part >= 1) or f"{seconds:g} s"
