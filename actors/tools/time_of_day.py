"""The time and date, here or anywhere."""

import re
import time
from datetime import UTC, timedelta
from zoneinfo import ZoneInfo

from actors.common.runtime.clock import local, zone_key
from actors.common.runtime.task import Task
from actors.common.text.formatting import bold, say
from actors.common.text.numbers import with_digits
from actors.common.text.zones import known_zone
from actors.common.toolkit.phrases import NOW, PLACE, SHOW, Arguments, any_order, phrase
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import BY_OWNERS_WORD, Offer, tool
from actors.messages import NO_EFFECTS, SCHEDULER, Changes, Effects, Plan, Reply, ZoneChanged
from actors.tools.places import zone_of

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
_CLOCK_KEY = "(?:what|which)[ ](?:is[ ])?(?:the[ ])?(?:current[ ]|exact[ ])?(?:time|hour)|time[ ](?:now|in)"
_CALENDAR_KEY = "date|(?:what|which)[ ](?:is[ ]the[ ](?:next[ ])?)?(?:day|month|year)"
_CLOCK_WORDS = "time clock say says show shows does hour minutes? day local exact here over there give check"
_CALENDAR_WORDS = (
    r"day days month year weeks? today'?s? tomorrow'?s? yesterday'?s? "
    r"after before next from ago was going gonna calend[ae]r"
    r" full exact fall falls on does we give show \d+ one two "
    r"three four five six seven eight nine ten \w+teen twenty thirty"
)
_IS = (
    r"(?:is it|it is|is|was it|was|will it be|it will be|will be"
    r"|would it be|is it (?:going to|gonna) be|are we (?:on|in)|do we have)"
)


def _loosely(args: Arguments) -> Arguments | None:
    said = with_digits(args.pop("all").lower())
    if counted := re.search(r"\b(\d+|a) (?:day|week)s?\b(?: ago)?", said):
        return _days({**args, "ahead": counted[0]}) if len(re.findall(r"\d+", said)) < 2 else None
    if re.search(r"\d|\b(?:days|weeks|ago|from)\b", said):
        return None
    shift = len(re.findall(r"tomorrow|after|next", said)) - len(re.findall(r"yesterday|before", said))
    return {**args, "days": shift} if shift else args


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
    Effects(sends=("place",)),
    "The time and date, here or in a place",
    offer=Offer.IF_ROOM,
    prepare=lambda site, place="", **_: Plan(effects=NO_EFFECTS if known_zone(place) else None),
    while_locked=True,
    action=lambda place="", **_: "Look up the time in {place}" if place else "Look up the time",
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
            rf"(?P<all>{any_order(_CLOCK_KEY, _CLOCK_WORDS)})(?:(?<=in )(?P<place>{PLACE}){NOW})?",
            _loosely,
        ),
        phrase(
            rf"(?=.*(?:what|which|today|tomorrow|current|now))(?P<all>{any_order(_CALENDAR_KEY, _CALENDAR_WORDS)})",
            _loosely,
        ),
    ),
)
def time_and_date(task: Task, *, place: str = "", days: int = 0) -> Reply:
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
        zone = zone_of(task.shared, place)[0]
        if not isinstance(zone, ZoneInfo) and zone is not UTC:
            raise Refusal("An offset knows nothing of daylight saving. Name a city or a zone, like Europe/Berlin.")
        task.store.set(zone_key(task.shared), str(zone), keep=True)
        task.actor.send(SCHEDULER, ZoneChanged())
    moment = local(task.shared, time.time())
    note = "Repeats follow it; reminders for one moment keep that moment." if place else "/timezone <city> changes it."
    return say("Your time zone is ", bold(str(moment.tzinfo)), f", where it is {moment:%H:%M}. {note}")
