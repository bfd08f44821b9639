"""Reading the conditions of checks on addresses, commands, services and heartbeats."""

import re
from dataclasses import replace

from actors.common.storage.heartbeats import NAME as HEARTBEAT_NAME
from actors.common.toolkit.phrases import MY
from actors.scheduler.times.lengths import seconds_in
from actors.scheduler.triggers.condition import ANY, Condition

USUAL_CERTIFICATE_WARNING = 14 * 86400
_NOT = r"(?:does not|doesn['’]?t|no longer)"
_DOWN = (
    r"(?:(?:is|goes|becomes) (?:down|offline|unreachable|unavailable)|stops (?:responding|answering)"
    rf"|{_NOT} (?:respond|answer)s?|(?:is not|isn['’]t) (?:up|reachable|responding|answering))"
)
_HOST = r"(?:\w[\w.-]*+|\[[\da-fA-F:]++\])"
_NAME = r"(?P<name>\w[\w@.:-]*+)"
_TRUSTING = r"(?i),? (?:ignoring (?:its|the) (?:certificate|cert|issuer)|\(?self-signed\)?)$"
_WORDS = r"""(?:the (?:words?|text) )?(?:["“](?P<quoted>[^"“”]+)["”]|(?P<bare>[^"“”]+?))"""
_HOLDS = r"(?:contain|say|show|include|mention)"
_URL_FAULTS = {
    "down": rf"{_DOWN}|fails",
    "status": rf"(?:{_NOT} (?:return|answer|give)s?(?: with)?(?: status| HTTP)?|status is not) (?P<bare>[1-5]\d\d)",
    "lacks": rf"(?:lacks|is missing|{_NOT} (?:{_HOLDS}s?|have|has)) {_WORDS}",
    "holds": rf"{_HOLDS}s {_WORDS}",
    "slow": r"(?:is slower than|takes (?:over|more than|longer than)) (?P<bare>.+?)",
}
_UNIT_ENDINGS = (".service", ".timer", ".socket", ".mount")
_HOME_ENDINGS = (".local", ".lan", ".home", ".internal", ".home.arpa")


def command_check(text: str) -> Condition | None:
    found = re.fullmatch(r"(?is)(?:the )?(?:output of |command )?(?:! ?(.+)|`(.+)`) (fails|changes)", text)
    if not found or not (command := (found[1] or found[2]).strip()):
        return None
    return Condition("command" if found[3].lower() == "fails" else "output", command)


def _with_fault(condition: Condition, fault: str, given: str) -> Condition | None:
    """None if it has such a fault already, since one of the two would be dropped."""
    match fault:
        case "status" if not condition.status:
            return replace(condition, status=int(given))
        case "lacks" if not condition.detail:
            return replace(condition, detail=given)
        case "holds" if not condition.unwanted:
            return replace(condition, unwanted=given)
        case "slow" if not condition.limit and (seconds := seconds_in(given)):
            return replace(condition, limit=seconds)
    return condition if fault == "down" else None


def _with_faults(condition: Condition | None, faults: str) -> Condition | None:
    while condition and faults:
        for fault, pattern in _URL_FAULTS.items():
            if found := re.match(rf"(?i)(?:it )?(?:{pattern})(?:,? or |, |$)", faults):
                groups = found.groupdict()
                given = groups.get("quoted") or (groups.get("bare") or "").strip("'‘’")
                condition, faults = _with_fault(condition, fault, given), faults[found.end() :]
                break
        else:
            return None
    return condition


def _address(text: str) -> Condition | None:
    text, unverified = re.subn(_TRUSTING, "", text)
    found = re.fullmatch(
        rf"(?is){MY}(?:(?:(?:web ?)?site|page|url) )?"
        rf"(?P<address>https?://\S++|(?P<host>{_HOST})(?P<port>:\d{{1,5}})?(?P<path>/\S*+)?) (?P<faults>.+)",
        text,
    )
    if not found:
        return None
    address, host, faults = found["address"], found["host"], found["faults"]
    if not host:
        scheme, _, rest = address.partition(":")
        return _with_faults(Condition("url", f"{scheme.lower()}:{rest}", unverified=bool(unverified)), faults)
    # Without a scheme, "app.log contains x" is a log and "a.b fails" a unit.
    if not re.match(rf"(?i){_DOWN}", faults):
        return None
    is_public = re.search(r"\.[A-Za-z]{2,}$", host) and not host.lower().endswith(_UNIT_ENDINGS + _HOME_ENDINGS)
    if found["path"] or (is_public and not found["port"]):
        scheme = "https" if is_public and found["port"] in (None, ":443") else "http"
        return _with_faults(Condition("url", f"{scheme}://{address}", unverified=bool(unverified)), faults)
    if unverified or not re.fullmatch(rf"(?i){_DOWN}", faults):
        return None
    if found["port"]:
        return Condition("port", address)
    if host.lower().endswith(_UNIT_ENDINGS):
        return Condition("unit", host, must_run=True)
    return Condition("host", host.strip("[]")) if set(host) & set(".:") else Condition("named", host)


def _port(text: str) -> Condition | None:
    found = re.fullmatch(
        rf"(?i)(?:tcp )?port (?P<port>\d{{1,5}})(?: (?:of|on|at) (?P<host>{_HOST}))? (?:{_DOWN}|is closed|closes)", text
    )
    return Condition("port", f"{found['host'] or 'localhost'}:{found['port']}") if found else None


def _certificate(text: str) -> Condition | None:
    text, unverified = re.subn(_TRUSTING, "", text)
    found = re.fullmatch(
        rf"(?i){MY}(?:(?:ssl|tls) )?cert(?:ificate)? (?:of|for|on) (?:https://)?(?P<address>{_HOST}(?::\d{{1,5}})?)"
        r"(?:/\S*)? (?:is invalid(?: or )?)?(?:is about to expire|expires(?: soon"
        r"| (?:within|in)(?: less than| under)? (?P<length>.+))?)?",
        text,
    )
    seconds = found and (seconds_in(found["length"]) if found["length"] else USUAL_CERTIFICATE_WARNING)
    if not (found and seconds):
        return None
    return Condition("certificate", found["address"], limit=seconds, unverified=bool(unverified))


def _heartbeat(text: str) -> Condition | None:
    found = re.fullmatch(
        rf"(?i){MY}(?:heartbeat (?P<name>{HEARTBEAT_NAME})|(?P<other>{HEARTBEAT_NAME}) heartbeat)"
        r" (?:misses|is (?:missing|missed|silent|late)|stops)(?: for| by)?(?: more than| over)? (?P<length>.+)",
        text,
    )
    seconds = found and seconds_in(found["length"])
    return (
        Condition("heartbeat", (found["name"] or found["other"]).lower(), limit=seconds) if found and seconds else None
    )


def _service(text: str) -> Condition | None:
    def named(kinds: str, verbs: str) -> str | None:
        found = re.fullmatch(rf"(?i){MY}(?:{kinds}) {_NAME} (?:{verbs})", text) or re.fullmatch(
            rf"(?i){MY}{_NAME} (?:{kinds}) (?:{verbs})", text
        )
        return found and (ANY if found["name"].lower() in (ANY, "a") else found["name"])

    loops = r"keeps (?:restarting|crashing)|is in a crash loop|crash[- ]?loops"
    ails = rf"{_DOWN}|stops|dies|exits|fails|crashes|(?:is|turns|becomes|goes) unhealthy|{loops}"
    if name := named("(?:docker |podman )?container", rf"(?:{ails})(?:(?:,? or|,) (?:{ails}))*"):
        return Condition("container", name)
    if name := named("(?:systemd )?(?:unit|service)", loops):
        return Condition("unit", name)
    if name := named("(?:systemd )?(?:unit|service)", rf"{_DOWN}|stops"):
        return Condition("unit", name, must_run=name != ANY)
    if (name := named("host|machine|server", _DOWN)) and name not in (ANY, "the", "my"):
        return Condition("host", name)
    found = re.fullmatch(rf"(?i){_NAME} (?:{loops})", text)
    return Condition("named", found["name"]) if found else None


def _login(text: str) -> Condition | None:
    found = re.fullmatch(
        r"(?i)(?:some(?:one|body)|any(?:one|body)|a user) (?:logs|signs) (?:in|on)(?: (?:over|via|by|with) ssh)?", text
    )
    return Condition("login", "login") if found else None


def other_check(text: str) -> Condition | None:
    readers = (_port, _certificate, _heartbeat, _login, _address, _service)
    return next(filter(None, (read(text) for read in readers)), None)
