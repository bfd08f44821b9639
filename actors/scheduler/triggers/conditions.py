"""Reading what a trigger waits for. The chat, config.yaml and the model all say it in the same words."""

import re
from dataclasses import replace

from actors.common.text.numbers import with_digits
from actors.common.toolkit.phrases import MY
from actors.scheduler.times.lengths import seconds_between
from actors.scheduler.times.words import LONGEST_TIME, read_loosely
from actors.scheduler.triggers.check_conditions import command_check, other_check
from actors.scheduler.triggers.condition import ANY, Condition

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
    "https://example.org is down",
    "nas:445 is down",
    "certificate of example.org expires within 14 days",
    "!ping -c1 nas fails",
    "!curl -s example.org/ip changes",
    "container jellyfin stops",
    "heartbeat backup misses 25 hours",
    "host vps is unreachable",
    "someone logs in",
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
    "swap": "swap",
    "load": "load",
}
_HIGHEST = {"temperature": 150, "load": 10_000}
_ABOVE = r"(?=\d+ ?% full)|over|above|exceeds?|passes|more than|higher than|reaches|hits|>=?"
_BELOW = r"under|below|less than|lower than|<=?"
_FILE = (
    r"(?:(?:the )?(?:file|folder|directory|log) )?"
    r'(?P<path>"[^"]+"|“[^”]+”|[~/.]\S*|[\w.+-]+[/.]\S+|(?:my |the )?\w+ folder)'
)


def _gauge(text: str) -> Condition | None:
    found = re.fullmatch(
        rf"(?i){MY}(?P<any>any (?=disk|drive))?(?P<free>free )?(?:cpu (?=temp)|system (?=load))?"
        rf"(?P<name>{'|'.join(_GAUGES)})"
        r"(?: (?:usage|use|level|load|average|(?P<space>space)))?(?: (?:on |of |at )?(?P<path>[~/]\S*))?"
        rf"(?: (?:is|goes|gets|rises|climbs|drops|falls))? ?(?:(?P<above>{_ABOVE})|{_BELOW}) ?(?P<limit>\d+"
        r"(?:\.\d+)?) ?(?:%|percent|°? ?c|°|degrees(?: celsius)?)?(?: (?:full|used|(?P<left>free|left)))?",
        with_digits(text),
    )
    if not found:
        return None
    name, limit, above = _GAUGES[found["name"].lower()], float(found["limit"]), found["above"] is not None
    # "Disk space under 10%" is about what is free, and the gauge about what is used.
    if name in ("disk", "memory", "swap") and (found["free"] or found["left"] or (found["space"] and not above)):
        limit, above = 100 - limit, not above
    if name == "load" and re.search("%|percent", text):
        name = "cpu"
    path = ANY if found["any"] else found["path"] or ""
    return Condition("gauge", name, path, limit, above) if 0 <= limit <= _HIGHEST.get(name, 100) else None


def parse(text: str) -> Condition | None:
    """Paths are as typed, and a time is still its words."""
    if len(text) > LONGEST_CONDITION:
        return None
    text = re.sub(r"(?i)^(?:when(?:ever)?|if|once) ", "", text.strip())
    timed = re.fullmatch(r"(?is)(.*[^ ,])[ ,]+\(?check(?:ed|ing)? (every [^()]{1,60}|hourly|daily)\)?", text)
    timed = timed or re.fullmatch(r"(?is)(.* (?:down|fails|changes|stops|unreachable)),? (every [^()]{1,60})", text)
    if not timed:
        return _untimed(text)
    condition, every = _untimed(timed[1]), seconds_between(timed[2])
    return replace(condition, every=every) if condition and condition.kind != "time" and every else None


def _untimed(text: str) -> Condition | None:
    if check := command_check(text) or other_check(text):
        return check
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
