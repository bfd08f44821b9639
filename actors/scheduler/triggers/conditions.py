"""What a trigger waits for. The chat, config.yaml and the model all say it in the same words."""

import re
from typing import Literal

from actors.common.text.numbers import with_digits
from actors.common.toolkit.phrases import MY
from actors.messages.record import record
from actors.scheduler.times import repeats
from actors.scheduler.times.words import LONGEST_TIME, read_loosely

LONGEST_CONDITION = 1000
EXAMPLES = (
    "every day at 7am",
    "every 10 minutes",
    "cron 0 3 * * 0",
    "disk over 90%",
    "battery under 15%",
    "~/Downloads changes",
    "/var/log/syslog contains error",
    "process 4242 ends",
    "unit nginx fails",
)
_GAUGES = {
    "disk": "disk",
    "drive": "disk",
    "storage": "disk",
    "memory": "memory",
    "ram": "memory",
    "cpu": "cpu",
    "temperature": "temperature",
    "temp": "temperature",
    "battery": "battery",
}
_ABOVE = r"over|above|exceeds?|passes|more than|higher than|reaches|hits|>=?"
_BELOW = r"under|below|less than|lower than|<=?"
_FILE = (
    r"(?:(?:the )?(?:file|folder|directory|log) )?"
    r'(?P<path>"[^"]+"|“[^”]+”|[~/.]\S*|[\w.+-]+[/.]\S+|(?:my |the )?\w+ folder)'
)


@record
class Condition:
    kind: Literal["time", "gauge", "change", "log", "process", "unit"]
    # The words or rule of a time, a gauge's name, a path, a process or a unit.
    subject: str
    # A disk's path, or a log's pattern.
    detail: str = ""
    limit: float = 0
    above: bool = True
    # A log's pattern is a regular expression, not plain text.
    regex: bool = False

    def __str__(self) -> str:
        path = f'"{self.subject}"' if " " in self.subject else self.subject
        match self.kind:
            case "time":
                return repeats.in_words(self.subject) or "once"
            case "gauge":
                name = f"{self.subject} {self.detail}".strip()
                return f"{name} {'over' if self.above else 'under'} {self.amount(self.limit)}"
            case "change":
                return f"{path} changes"
            case "log":
                return f"{path} {'matches' if self.regex else 'contains'} {self.detail}"
        return f"process {self.subject} ends" if self.kind == "process" else f"unit {self.subject} fails"

    def amount(self, value: float) -> str:
        return f"{round(value, 1):g}{' °C' if self.subject == 'temperature' else '%'}"


def _gauge(text: str) -> Condition | None:
    found = re.fullmatch(
        rf"(?i){MY}(?P<free>free )?(?:cpu (?=temp))?(?P<name>{'|'.join(_GAUGES)})"
        r"(?: (?:usage|use|level|load|(?P<space>space)))?(?: (?:on |of |at )?(?P<path>[~/]\S*))?"
        rf"(?: (?:is|goes|gets|rises|climbs|drops|falls))? ?(?:(?P<above>{_ABOVE})|{_BELOW}) ?(?P<limit>\d+"
        r"(?:\.\d+)?) ?(?:%|percent|°? ?c|°|degrees(?: celsius)?)?(?: (?:full|used|(?P<left>free|left)))?",
        with_digits(text),
    )
    if not found:
        return None
    name, limit, above = _GAUGES[found["name"].lower()], float(found["limit"]), bool(found["above"])
    # "Disk space under 10%" is about what is free, and the gauge about what is used.
    if name in ("disk", "memory") and (found["free"] or found["left"] or (found["space"] and not above)):
        limit, above = 100 - limit, not above
    return (
        Condition("gauge", name, found["path"] or "", limit, above)
        if 0 <= limit <= (150 if name == "temperature" else 100)
        else None
    )


def parse(text: str) -> Condition | None:
    """Paths are as typed, and a time is still its words."""
    if len(text) > LONGEST_CONDITION:
        return None
    text = re.sub(r"(?i)^(?:when(?:ever)?|if|once) ", "", text.strip())
    if found := re.fullmatch(r"(?i)(?:cron:? )?((?:[\d*][\d*/,-]* +){2}(?:[\w*/,#-]+ +){2}[\w*/,#-]+)", text):
        return (
            Condition("time", f"cron {' '.join(found[1].split())}") if "*" in text or text[0] in "cC" else _time(text)
        )
    if found := re.fullmatch(
        rf"(?is)(?:a line (?:in|of) )?{_FILE} (?P<verb>matches|contains|has|says|shows|mentions) (?P<text>.+)", text
    ) or re.fullmatch(rf"(?is)(?P<text>.+) (?P<verb>appears|shows up) in {_FILE}", text):
        pattern = re.sub(r"""^["“']([^"“”]+)["”']$""", r"\1", found["text"])
        if pattern == found["text"] and " or " in pattern and found["verb"].lower() != "matches":
            either = "|".join(re.escape(word.strip("\"'“”")) for word in re.split(",? or |, ", pattern))
            return Condition("log", found["path"], f"(?i){either}", regex=True)
        return Condition("log", found["path"], pattern, regex=found["verb"].lower() == "matches")
    if found := re.fullmatch(
        rf"(?i)(?:(?:anything|something|a file) (?:in|under) )?{_FILE} (?:changes|is (?:changed|modified))", text
    ):
        return Condition("change", found["path"])
    if found := re.fullmatch(
        rf"(?i){MY}(?:(?:process|pid|program) )?(?P<name>[\w.+-]+)(?: process)? "
        r"(?:ends|finishes|exits|stops|dies|is (?:done|finished))",
        text,
    ):
        return Condition("process", found["name"])
    if found := re.fullmatch(
        rf"(?i){MY}(?:systemd )?(?:(?:unit|service) )?(?P<name>\w[\w@.:-]*)"
        r"(?: (?:unit|service))? (?:fails|has failed|crashes)",
        text,
    ):
        return Condition("unit", found["name"])
    return _gauge(text) or _time(text)


def _time(text: str) -> Condition | None:
    return Condition("time", text) if len(text) <= LONGEST_TIME and read_loosely(text.partition(";")[0]) else None
