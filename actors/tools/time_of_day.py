"""The time and date, here or anywhere."""

import re
import time
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from actors.common.runtime.clock import local, owners_zone, zone_key
from actors.common.runtime.site import Site
from actors.common.runtime.task import Task
from actors.common.text.formatting import bold, say
from actors.common.text.numbers import with_digits
from actors.common.text.zones import known_zone
from actors.common.toolkit.phrases import NOW, PLACE, SHOW, Arguments, phrase
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import BY_OWNERS_WORD, Offer, tool
from actors.messages import NO_EFFECTS, SCHEDULER, Changes, Effects, Plan, Reply, ZoneChanged
from actors.tools import readers
from actors.tools.places import lasting_zone, zone_of

_EXACT = r"(?:(?:current|exact|local|present|correct|right|full) )*"
_TIME = (
    rf"(?:what (?:time|hour)(?: and minute| of day)? (?:is it|it is|do you have|have you got|you have)|what time"
    rf"|{SHOW}(?:the )?{_EXACT}time(?: and date)?|what the {_EXACT}time is|(?:have you|(?:have )?you got|got) the time"
    r"|the time is what|how late is it|what does (?:the clock say|it say on the clock))"
)
_DATE = r"(?:date|day)(?: of the (?:week|month))?(?: (?:and )?(?:date|day|month|year|time))*"
_AHEAD = (
    r"(?P<ahead%d>today|tomorrow|yesterday|the day after tomorrow"
    r"|(?:in )?(?!gonna|going|be\b)[\w -]{1,30}? (?:days?|weeks?)(?: from (?:now|today)| ago)?)"
)
_IS = (
    r"(?:is it|it is|is|was it|was|will it be|it will be|will be"
    r"|would it be|is it (?:going to|gonna) be|are we (?:on|in)|do we have)"
)


def _elsewhere_or_later(last: Mapping[str, Any], said: str) -> Arguments | None:
    if (ahead := _days({"ahead": said})) is not None:
        return {**last, "days": ahead.get("days", 0)}
    found = re.fullmatch(rf"(?i)(in )?({PLACE})", said)
    return {**last, "place": found[2]} if found and (found[1] or said[0].isupper() or known_zone(said)) else None


def _read_clock(said: str) -> tuple[int, int]:
    said = {"noon": "12pm", "midnight": "12am"}.get(said.lower(), said.lower())
    found = re.fullmatch(r"(\d\d?)(?::([0-5]\d))? ?([ap]m)?", said.strip())
    if not found or int(found[1]) > (12 if found[3] else 23):
        raise Refusal("Give the time like 15:30 or 3:30pm.")
    hour = int(found[1]) % 12 + (12 if found[3] == "pm" else 0) if found[3] else int(found[1])
    return hour, int(found[2] or 0)


def _converted(task: Task, at: str, origin: str, place: str) -> Reply:
    own = owners_zone(task.shared), "your time"
    (zone, here), (other, there) = (zone_of(task.shared, name) if name else own for name in (origin, place))
    hour, minute = _read_clock(at)
    moment = local(task.shared, time.time()).astimezone(zone).replace(hour=hour, minute=minute)
    elsewhere = moment.astimezone(other)
    return say(f"{moment:%a %H:%M} ({here}) is ", bold(f"{elsewhere:%a %H:%M}"), f" ({there}).")


def _if_zones(args: Arguments) -> Arguments | None:
    named = {name: text for name, text in args.items() if text.lower() not in ("here", "my time", "local time")}
    is_known = "origin" not in named or named["origin"][0].isupper() or known_zone(named["origin"])
    return named if is_known else None


def _plan_looking_up(site: Site, *, place: str = "", origin: str = "", **_: object) -> Plan:
    return Plan(effects=NO_EFFECTS if all(known_zone(name) for name in (place, origin) if name) else None)


def _days(args: Arguments) -> Arguments | None:
    ahead = with_digits(args.pop("ahead", "today").lower())
    named = {"today": 0, "tomorrow": 1, "yesterday": -1, "the day after tomorrow": 2}
    counted = re.fullmatch(r"(?:in )?(\d{1,5}|a) (day|week)s?(?: from \w+| (ago))?", ahead)
    if counted:
        days = int(counted[1].replace("a", "1")) * (7 if counted[2] == "week" else 1) * (-1 if counted[3] else 1)
    elif (days := named.get(ahead)) is None:  # type: ignore[assignment]
        return None
    return {**args, "days": days} if days else args


@tool(
    Effects(sends=("place", "origin")),
    "The time and date, here or in a place",
    offer=Offer.IF_ROOM,
    prepare=_plan_looking_up,
    while_locked=True,
    action=lambda place="", origin="", **_: (
        f"Look up the time{' in {place}' if place else ''}{' and in {origin}' if origin else ''}"
    ),
    name="datetime",
    command="time [place]",
    example="what time is it in Tokyo?",
    phrases=(
        phrase(
            rf"(?:at the moment |right now |currently )?{_TIME}{NOW}"
            rf"(?: (?:(?:over )?in|on(?= the \w+ coast)|for(?= the \w+ time)) (?P<place>{PLACE}))?{NOW}"
        ),
        phrase(rf"in (?P<place>{PLACE}) {_TIME}{NOW}"),
        phrase(
            rf"{_TIME}{NOW} (?P<place>[a-z]{{1,2}}[sd]t|utc|gmt"
            r"|(?:eastern|central|mountain|pacific)(?: standard)? time)"
        ),
        phrase(
            rf"(?:{_AHEAD % 1} )?(?:what|which) (?:{_DATE}|month|year) "
            rf"{_IS}(?: {_AHEAD % 2})?(?: in (?P<place>{PLACE}))?{NOW}",
            _days,
        ),
        phrase(
            rf"(?:{_AHEAD % 1} )?(?:{SHOW}|what (?:will|would) be |what was |what (?:will |would |is )?)"
            rf"(?:the |(?P<ahead3>today|tomorrow|yesterday)'?s ){_EXACT}{_DATE}"
            rf"(?: is| be| will be| was| going to be)?(?: (?:for )?{_AHEAD % 2})?"
            rf"(?: in (?P<place>{PLACE}))?(?: is what| will be what)?{NOW}",
            _days,
        ),
        phrase(
            r"(?:current )?date(?: today)?|what (?:is|will be) (?P<ahead>today|tomorrow)"
            rf"|(?P<ahead2>today|tomorrow) (?:is|will be) (?:what|which) {_DATE}",
            _days,
        ),
        phrase(
            rf"(?:what(?: time)? is |convert )?(?P<at>{readers.CLOCK})(?: (?:in )?(?P<origin>here|my time|{PLACE}?))?"
            rf" (?:in|to) (?P<place>my time|{PLACE})",
            _if_zones,
        ),
        phrase(
            rf"what time (?:is it|will it be) (?:here|in (?P<place>{PLACE})) (?:when it is|when it's|at)"
            rf" (?P<at>{readers.CLOCK})(?: here| my time| (?:in )?(?P<origin>{PLACE}))?"
        ),
    ),
    continues=_elsewhere_or_later,
    hint="The time and date, here or in a place. With at (15:30), what that time in origin is in the place",
    reader=readers.time_and_date,
)
def time_and_date(task: Task, *, place: str = "", days: int = 0, at: str = "", origin: str = "") -> Reply:
    if at:
        return _converted(task, at, origin, place)
    moment, where = local(task.shared, time.time()), ""
    if place:
        zone, label = zone_of(task.shared, place)
        moment, where = moment.astimezone(zone), f"\n{label}"
    try:
        moment += timedelta(days=days)
    except OverflowError:
        raise Refusal("That is beyond the calendar.") from None
    date = f"{moment:%A} {moment.day} {moment:%B %Y}"
    return say(bold(date), where) if days else say(bold(f"{moment:%H:%M}"), f" {moment:%Z} · {date}{where}")


@tool(
    Effects(sends=("place",), changes=Changes.RECORDS),
    "Show your time zone, or set it",
    command="timezone [zone or city]",
    origins=BY_OWNERS_WORD,
    phrases=(phrase(rf"(?:set|change) (?:my |the )?time ?zone to (?P<place>{PLACE})|what is my time ?zone"),),
)
def timezone(task: Task, *, place: str = "") -> Reply:
    if place:
        zone = lasting_zone(task.shared, place)
        task.undo_log.set_value("set your time zone", zone_key(task.shared), str(zone))
        task.actor.send(SCHEDULER, ZoneChanged())
    moment = local(task.shared, time.time())
    note = "Repeating reminders now follow this clock." if place else "/timezone <city> changes it."
    return say("Your time zone is ", bold(str(moment.tzinfo)), f", where it is {moment:%H:%M}. {note}")
