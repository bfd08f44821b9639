"""Reading the words of a time into its parts. Nothing here knows what day it is."""

import functools
import re
from collections.abc import Callable
from dataclasses import fields, replace

from actors.common.text.numbers import with_digits
from supervisors.record import record

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MONTH_NAMES = (
    "jan(?:uary)?",
    "feb(?:ruary)?",
    "mar(?:ch)?",
    "apr(?:il)?",
    "may",
    "june?",
    "july?",
    "aug(?:ust)?",
    "sep(?:t|tember)?",
    "oct(?:ober)?",
    "nov(?:ember)?",
    "dec(?:ember)?",
)
MONTHS = "|".join(_MONTH_NAMES)
_WEEKDAY = r"(?:mon(?:day)?|tue(?:s|sday)?|wed(?:s|nesday)?|thu(?:r|rs|rsday)?|fri(?:day)?|sat(?:urday)?|sun(?:day)?)"
_UNIT = r"(?:s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|wks?|weeks?|fortnights?|months?|years?)(?![a-z])"
_AMOUNT = rf"(\d{{1,7}}(?:\.\d+)?) ?-?({_UNIT})"
SECONDS_IN = {"seconds": 1, "days": 86400, "months": 30 * 86400}
_HOUR = r"\d\d?(?:[:.][0-5]\d)?(?: ?[ap]m)?"
_NTH = r"(?:st|nd|rd|th)"
_DAYPART = r"morning|afternoon|evening|night"
_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth "
    "thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
# No time is longer. The bound keeps the reading of any text quick.
LONGEST_TIME = 300
_SPELLINGS = (
    (rf"\b({MONTHS}|{_WEEKDAY})\.(?= |$)", r"\1"),
    (rf"\b(\d\d?)-({MONTHS})\b(?:-(?=\d{{4}}))?", r"\1 \2 "),
    (r"\b([ap])\. ?m\b\.?", r"\1m"),
    (r"\b(?:tom+or+ow|tmrw?|tomoz)\b", "tomorrow"),
    (r"\bhalf (?:an?|1) (hour|minute|day)", r"0.5 \1"),
    (r"\bhalf (?=\d\d?\b)", "half past "),
    (r"\ban hr\b", "an hour"),
    (r"\b(?:a )?quarter (?:of an )?hour", "15 min"),
    (r"\b(?:a )?half hour", "30 min"),
    (r"\ba couple(?: of)? ", "2 "),
    (r"\ban? (?=second|min|hour|day|week|fortnight|month|year)", "1 "),
    (r"(\d) (\w+) and a half", r"\1.5 \2"),
    (r"(\d) and a half", r"\1.5"),
    (r"(\d),(\d) ?(?=h)", r"\1.\2"),
    (r"\b(in \d+h|\d+ ?(?:hours?|hrs?) (?:and )?)(\d\d?)$", r"\1 \2m"),
    (r"(\d ?min\w* (?:and )?)(\d\d?)$", r"\1\2s"),
    (r"(\d) oh? (\d)\b", r"\1:0\2"),
    (r"(\d{4}-\d\d-\d\d)t", r"\1 "),
    (r"\b(?:12 )?(?:noon|midday)\b", "12:00pm"),
    (r"\b(?:12 )?midnight\b", "24:00"),
    (rf"(?<=\d )({MONTHS}) '?(2[5-9]|[3-9]\d)(?= at |$)", r"\1 20\2"),
    (r"\bat (\d\d?)h(\d\d)\b", r"at \1:\2"),
    (r"\beveryday\b", "every day"),
    (r"\beach\b", "every"),
    (r"\bevery second (?=\w*day|week|month)", "every other "),
    (r"\bdaily\b", "every day"),
    (r"\bbi-?weekly\b", "every 2 weeks"),
    (rf"\b1 week (?:on|from) ({_WEEKDAY})\b", r"\1 week"),
    (r"\band again\b", "and"),
    (r"\b(hour|week|fortnight|month|year|night)ly\b", r"every \1"),
    (r"[,@]|[.!?]+$", " "),
)


@record
class Clock:
    hour: int
    minute: int
    # "am" or "pm"; "24" if it is written so that it can only be the 24-hour clock; empty if it does not say.
    half: str

    @property
    def readings(self) -> list[int]:
        """The one or two hours of the day that it may be."""
        early = self.hour % 12
        return {"24": [self.hour % 24], "am": [early], "pm": [early + 12]}.get(self.half, [early, early + 12])


@record
class Parts:
    """None is "not said"."""

    seconds: float | None = None
    days: int | None = None
    months: int | None = None
    weekdays: tuple[int, ...] | None = None
    following: bool | None = None
    # Year, month and day, each 0 if not said; the day is -1 for a month's last.
    date: tuple[int, int, int] | None = None
    # Written like 3/4, which is either of two dates.
    either_order: bool | None = None
    clocks: tuple[Clock, ...] | None = None
    daypart: str | None = None
    # An amount and "seconds", "days" or "months".
    every: tuple[float, str] | None = None
    foreign_zone: str | None = None
    # 0 for "this week", 1 for "next week"; and the same for a month.
    week: int | None = None
    month: int | None = None
    # "Friday week" is a week after the coming one.
    week_later: bool | None = None
    # Either of its days, not both.
    weekend: bool | None = None
    # Which of a month's such weekdays; -1 is the last.
    nth: int | None = None
    # Seconds after the time that is named, as in "10 minutes before 6pm".
    shift: float | None = None
    # The rest are only for a repeat: its hours of the day, its start, and three ways to end it.
    window: tuple[Clock, Clock] | None = None
    start: "Parts | None" = None
    until: "Parts | None" = None
    lasts: float | None = None
    times: int | None = None
    # Its weekdays are what is left of the week.
    excepting: bool | None = None

    def said(self) -> set[str]:
        return {part.name for part in fields(self) if getattr(self, part.name) is not None}


def _length(amount: str, unit: str) -> tuple[float, str]:
    for start, (size, kind) in {
        "mo": (1, "months"),
        "y": (12, "months"),
        "f": (14, "days"),
        "w": (7, "days"),
        "d": (1, "days"),
        "h": (3600, "seconds"),
        "m": (60, "seconds"),
    }.items():
        if unit.startswith(start):
            length = float(amount) * size
            return (length * 86400, "seconds") if kind == "days" and length % 1 else (length, kind)
    return float(amount), "seconds"


def _duration(found: re.Match[str]) -> Parts | None:
    sums: dict[str, float] = {}
    units = [_length("1", unit) for _, unit in re.findall(_AMOUNT, found[0])]
    # "3 minutes and 10 minutes" is two lengths.
    if len(set(units)) < len(units):
        return None
    for length, kind in (_length(*pair) for pair in re.findall(_AMOUNT, found[0])):
        sums[kind] = sums.get(kind, 0) + length
    if sums.get("months", 0) % 1:
        return None
    return Parts(sums.get("seconds"), int(sums.get("days", 0)) or None, int(sums.get("months", 0)) or None)


def _seconds(amount: str, unit: str) -> float:
    length, kind = _length(amount, unit)
    return length * SECONDS_IN[kind]


def _nth(found: re.Match[str]) -> Parts | None:
    place = {"first": 1, "second": 2, "other": 2, "third": 3, "fourth": 4, "last": -1}.get(found["nth"])
    is_one_day = re.fullmatch(_WEEKDAY, found["day"])
    weekdays = (_weekday_number(found["day"]),) if is_one_day else (0, 1, 2, 3, 4)
    is_repeat = found["every"] or found["which"] == "every"
    month = {"this": 0, "next": 1}.get(found["which"])
    every = (1, "months") if is_repeat else None
    date = (0, _month(found["named"]), 1) if found["named"] else None
    parts = Parts(weekdays=weekdays, nth=place or int(found["nth"][0]), every=every, month=month, date=date)
    return None if date and every else parts


def _except(found: re.Match[str]) -> Parts:
    named = {_weekday_number(name) for name in re.findall(rf"\b{_WEEKDAY}", found[1])}
    left_out = {5, 6} if "weekend" in found[1] else named
    return Parts(weekdays=tuple(day for day in range(7) if day not in left_out), excepting=True)


def _throughout(found: re.Match[str]) -> Parts:
    return Parts(start=Parts(date=(0, _month(found[1]), 1)), until=Parts(date=(0, _month(found[1]), -1)))


def _window(found: re.Match[str]) -> Parts | None:
    ends = [(_read_one(f"at {found[number]}") or Parts()).clocks for number in (1, 2)]
    return Parts(window=(ends[0][0], ends[1][0])) if ends[0] and ends[1] else None


def _weekday_number(name: str) -> int:
    return [day[:3] for day in WEEKDAYS].index(name[:3])


def _weekdays(found: re.Match[str]) -> Parts:
    text = found[0]
    numbers = [_weekday_number(name) for name in re.findall(rf"\b{_WEEKDAY}", text)]
    if ranged := re.search(r"-| to | through ", text):
        numbers = [(numbers[0] + step) % 7 for step in range((numbers[-1] - numbers[0]) % 7 + 1)]
    every = (14, "days") if "other" in text else (7, "days") if ranged or re.search(r"every|days\b", text) else None
    return Parts(weekdays=tuple(sorted(set(numbers))), every=every, following=True if "next" in text else None)


def _clock(found: re.Match[str]) -> Parts | None:
    hour, minute, half = int(found["hour"]), int(found["minute"] or 0), found["half"] or ""
    # Without "at", a bare number may be anything.
    if (
        not (found["lead"] or half or found["mark"] == ":" or found["oclock"])
        or hour > (12 if half else 24)
        or (hour == 24 and minute)
    ):
        return None
    is_24 = hour > 12 or found["hour"].startswith("0")
    return Parts(clocks=(Clock(hour, minute, half or "24" * is_24),))


def _past_or_to(found: re.Match[str]) -> Parts | None:
    minutes, hour = int({"half": 30, "quarter": 15}.get(found[1], found[1])), int(found[3])
    if not (0 < minutes < 60 and 1 <= hour <= 12):
        return None
    if found[2] in ("past", "after"):
        return Parts(clocks=(Clock(hour, minutes, found[4] or ""),))
    half = {"am": "pm", "pm": "am"}.get(found[4], "") if hour == 12 else found[4] or ""
    return Parts(clocks=(Clock(hour - 1 or 12, 60 - minutes, half),))


def _month(name: str) -> int:
    return next(number for number, pattern in enumerate(_MONTH_NAMES, 1) if re.fullmatch(pattern, name))


def _numeric_date(found: re.Match[str]) -> Parts:
    first, second, year = int(found[1]), int(found[3]), int(found[4] or 0)
    day, month = (second, first) if second > 12 else (first, second)
    unclear = found[2] == "/" and first != second and max(first, second) <= 12
    if 0 < year < 100:
        year += 2000
    return Parts(date=(year, month, day), either_order=unclear or None)


_READERS: tuple[tuple[str, Callable[[re.Match[str]], Parts | None]], ...] = (
    (
        rf"(?P<every>every )?(?:the )?(?P<nth>first|second|other|third|fourth|last|[1-4]{_NTH})"
        rf" (?P<day>{_WEEKDAY}|weekday|working day|business day) (?:of|in)"
        rf" (?:(?P<which>the|every|this|next) month|(?P<named>{MONTHS}))",
        _nth,
    ),
    (
        rf"(?:except|but not|apart from|excluding)(?: on| at| for)?(?: the)?"
        rf" (weekends?|{_WEEKDAY}s?(?: (?:and |or )?{_WEEKDAY}s?){{0,4}})",
        _except,
    ),
    (rf"(?:in|during|throughout) ({MONTHS})(?! (?:on )?(?:the )?\d+{_NTH}?(?: |$))", _throughout),
    (rf"(?:between|from) ({_HOUR})(?: and | to | until | till | ?[-–] ?)({_HOUR})", _window),
    (rf"for (?:the next )?(?:{_AMOUNT}|(week|month|year))", lambda m: Parts(lasts=_seconds(m[1] or "1", m[2] or m[3]))),
    (r"(?:for )?(\d{1,4}) times|twice", lambda m: Parts(times=int(m[1] or 2))),
    (r"(?:(this|next|the coming) )?(?:the )?weekend", lambda m: Parts(weekend=True, following=m[1] == "next" or None)),
    (r"(this|next) week", lambda m: Parts(week=int(m[1] == "next"))),
    (r"(this|next) month", lambda m: Parts(month=int(m[1] == "next"))),
    (rf"({_WEEKDAY}) week", lambda m: Parts(weekdays=(_weekday_number(m[1]),), week_later=True)),
    (
        r"(?:(?:every|on) (?:weekday|work ?day|working day)s?|weekdays)",
        lambda _: Parts(weekdays=(0, 1, 2, 3, 4), every=(7, "days")),
    ),
    (r"every weekend|(?:on |at )?weekends", lambda _: Parts(weekdays=(5, 6), every=(7, "days"))),
    (
        rf"(?!(?<=the )s(?:un|at)\b)(?:every (?:other )?|next |this (?:coming )?)?{_WEEKDAY}s?"
        rf"(?:(?: and | to | through | ?- ?|/| ){_WEEKDAY}s?\b)*",
        _weekdays,
    ),
    (rf"every ({_DAYPART})", lambda m: Parts(every=(1, "days"), daypart=m[1])),
    (
        rf"(?:every|once(?= 1 )) (?:(\d{{1,6}}(?:\.\d+)?|other) ?)?({_UNIT})",
        lambda m: Parts(every=_length((m[1] or "1").replace("other", "2"), m[2])),
    ),
    (r"(?:at )?(?:a )?(half|quarter|\d\d?)(?: min\w*)? (past|after|to) (\d\d?)(?: ?([ap]m))?(?![:\d])", _past_or_to),
    (
        rf"{_AMOUNT} (before|ahead of|after)",
        lambda m: Parts(shift=_seconds(m[1], m[2]) * (1 if m[3] == "after" else -1)),
    ),
    (
        rf"(?:(?:in|after|within) (?:about )?)?{_AMOUNT}(?: ?(?:and )?{_AMOUNT})*(?: from now| later|'? time)?",
        _duration,
    ),
    (r"(\d{4})[-/](\d\d?)[-/](\d\d?)", lambda m: Parts(date=(int(m[1]), int(m[2]), int(m[3])))),
    (r"(\d\d?)(/|\.(?=\d\d?\.))(\d\d?)(?:[/.](\d{4}|\d\d)|\.)?", _numeric_date),
    (
        rf"(\d\d?)(?:{_NTH}|\.)? (?:of )?({MONTHS})\b(?: (\d{{4}}))?",
        lambda m: Parts(date=(int(m[3] or 0), _month(m[2]), int(m[1]))),
    ),
    (
        rf"({MONTHS}) (?:the )?(\d\d?){_NTH}?(?![:\d])(?: (\d{{4}}))?",
        lambda m: Parts(date=(int(m[3] or 0), _month(m[1]), int(m[2]))),
    ),
    (rf"(?:end|last day) of ({MONTHS})\b(?: (\d{{4}}))?", lambda m: Parts(date=(int(m[2] or 0), _month(m[1]), -1))),
    (r"end of (?:the |this )?year", lambda _: Parts(date=(0, 12, 31))),
    (r"(?:last day|end)(?: of (?:the|this) month|(?= of (?:every|next) month))", lambda _: Parts(date=(0, 0, -1))),
    (rf"(\d\d?){_NTH}(?: day)?(?: of the month)?", lambda m: Parts(date=(0, 0, int(m[1])))),
    (r"day after tomorrow", lambda _: Parts(days=2)),
    (r"today|tomorrow", lambda m: Parts(days=int(m[0] == "tomorrow"))),
    (rf"tonight|this ({_DAYPART})", lambda m: Parts(days=0, daypart=m[1] or "night")),
    (rf"(?:in the |at )?({_DAYPART})s?", lambda m: Parts(daypart=m[1])),
    (r"([ap])m", lambda m: Parts(daypart="morning" if m[1] == "a" else "afternoon")),
    (
        r"(?P<lead>(?:at|and|by|around) )?(?P<hour>\d\d?)(?:(?P<mark>[:. -]?)(?P<minute>[0-5]\d)(?::00)?)?"
        r"(?P<oclock> ?o'? ?clock)?(?: ?(?P<half>[ap]m))?(?: sharp)?",
        _clock,
    ),
    (
        r"(?:utc|gmt|z|[ecmp][sd]?t|ces?t|bst|ist|jst|aest|eastern"
        r"|pacific|central|(?:(?:new|hong|los|san|south|east|west) )?[a-z]+ time)(?:[+-][\d:]+)?",
        lambda m: Parts(foreign_zone=m[0]),
    ),
)
_FILLER = re.compile(r"(?:on|at|the|of|in|by|and) ")


@functools.cache
def _readers() -> list[tuple[re.Pattern[str], Callable[[re.Match[str]], Parts | None]]]:
    return [(re.compile(rf"(?:{pattern})(?= |$)"), read) for pattern, read in _READERS]


def _ordinal(found: re.Match[str]) -> str:
    units = 30 if found[2] == "thirtieth" else _ORDINALS.split().index(found[2]) + 1
    return f"{units + {'twenty': 20, 'thirty': 30}.get(found[1], 0)}th"


def _normal(text: str) -> str:
    text = text.lower().replace("’", "'")
    ordinals = "|".join([*_ORDINALS.split(), "thirtieth"])
    # "Second" is also a unit, so alone it is an ordinal only where a day of the month can stand.
    month = rf"(?:{MONTHS})\.? "
    text = re.sub(rf"\b({month})(?=(?:twenty[ -]|thirty[ -])?(?:{ordinals})\b)", r"\1the ", text)
    tens = r"\b(twenty|thirty)(?:(?<=the twenty)[ -]|[ -](?!second))"
    text = with_digits(re.sub(rf"(?:{tens}|(?<=the ))({ordinals})\b(?!-)", _ordinal, text))
    for pattern, replacement in _SPELLINGS:
        text = re.sub(pattern, replacement, text)
    return " ".join(text.split())


def joined(first: Parts, second: Parts) -> Parts | None:
    """None if both say the same kind of thing, apart from a list of clock times."""
    if first.clocks and second.said() == {"clocks"} and second.clocks:
        return replace(first, clocks=first.clocks + second.clocks)
    # "every week on Mondays" says one thing twice.
    # In "every hour on weekdays" the days only limit the repeat.
    if (
        first.every
        and second.every
        and "seconds" in (first.every[1], second.every[1])
        and (first.weekdays or second.weekdays)
    ):
        first, second = (
            replace(each, every=None) if each.weekdays and each.every == (7, "days") else each
            for each in (first, second)
        )
    clash = {name for name in first.said() & second.said() if getattr(first, name) != getattr(second, name)}
    return None if clash else replace(first, **{name: getattr(second, name) for name in second.said()})


def read(text: str) -> Parts | None:
    """None unless every word is part of a time."""
    if len(text) > LONGEST_TIME:
        return None
    text = _normal(text)
    parts = _read_with_bounds(text)
    is_bounded = parts and parts.said() & {"window", "start", "until", "lasts", "times", "excepting"}
    if parts and ((is_bounded and not parts.every) or (parts.shift is not None and not parts.clocks)):
        return None
    return parts


def _read_with_bounds(text: str) -> Parts | None:
    """A repeat's start and its end are times of their own."""
    if whole := _read_one(text):
        return whole
    joint = re.fullmatch(r"(.+) (?:(until|till|ending)|(?:starting|beginning)(?: from)?|(?<!ing )from) (.+)", text)
    bound = joint and _read_one(joint[3])
    head = joint and bound and not bound.every and _read_with_bounds(joint[1])
    if not (joint and bound and head):
        return None
    # In "every day until Friday at 9" the hour is the repeat's.
    if head.every and head.every[1] != "seconds" and not head.clocks and bound.said() - {"clocks"}:
        head, bound = replace(head, clocks=bound.clocks), replace(bound, clocks=None)
    return joined(head, Parts(until=bound) if joint[2] else Parts(start=bound))


def _read_one(text: str) -> Parts | None:
    at = 0
    parts: Parts | None = Parts()
    while parts and at < len(text):
        for pattern, reader in _readers():
            found = pattern.match(text, at)
            more = reader(found) if found else None
            if found and more and (parts.clocks or not more.foreign_zone):
                # Two clock times need their "and": "at 5 10am" is no list.
                listed = not (parts.clocks and more.clocks) or "and " in text[max(at - 7, 0) : at + 4]
                parts, at = joined(parts, more) if listed else None, found.end() + 1
                break
        else:
            if not (filler := _FILLER.match(text, at)):
                return None
            at = filler.end()
    return parts if parts and parts.said() else None


def read_loosely(text: str) -> Parts | None:
    """For what is known to be a time, where a bare number is one too: "9", "tomorrow 9", "9 tomorrow"."""
    if len(text) > LONGEST_TIME:
        return None
    return read(text) or read(re.sub(r"(?<![\d:/.-])(?=\d)", "at ", _normal(text), count=1))
