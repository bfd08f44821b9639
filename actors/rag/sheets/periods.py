"""The stretches of time that a question names: "this year", "in December", "from 3 March to 5 May"."""

import calendar
import re
from dataclasses import replace
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

from actors.rag.sheets.dates import Order, date_in
from actors.rag.sheets.query import NotComputable
from actors.rag.sheets.wording import NEGATION, Wording
from supervisors.record import record

_MONTHS = {
    name.lower(): number
    for names in (calendar.month_abbr, calendar.month_name)
    for number, name in enumerate(names)
    if name
}
_MONTHS["sept"] = 9
_MONTH, _YEAR = f"(?:{'|'.join(_MONTHS)})", r"(?:19|20)\d\d"
_DAY = r"\d\d?(?: (?:st|nd|rd|th))?"
_UNIT = "(?:day|week|month|quarter|year)"
_QUARTERS = ("first", "second", "third", "fourth")
_OF_YEAR = rf"(?: (?:, |of )?(?:{_YEAR}|(?:this|last) year))?"
ANY_PERIOD = (
    rf"\d{{4}}-\d\d(?:-\d\d)?|\d\d?[/.]\d\d?[/.]\d{{2,4}}|(?:{_DAY} (?:of )?{_MONTH}"
    rf"|{_MONTH} (?:the )?{_DAY}(?= )){_OF_YEAR}"
    rf"|(?:last |this )?{_MONTH}{_OF_YEAR}|(?:q [1-4]|(?:{'|'.join(_QUARTERS)}) quarter){_OF_YEAR}"
    rf"|(?:last|past|previous) \d{{1,3}} {_UNIT}s?|(?:this|current|last|past|previous) {_UNIT}|today|yesterday"
    rf"|year to date|ytd|(?:year )?{_YEAR}"
)
_DAY_LONG = timedelta(1)


@record
class Period:
    start: date = date.min
    # The day after its last.
    end: date = date.max
    # It names no year, so it means these days of any.
    is_yearly: bool = False

    @property
    def words(self) -> str:
        start, last = self.start, self.end - _DAY_LONG
        year = "" if self.is_yearly else f" {start.year}"
        if start == date.min:
            return f"up to {_day(last)} {last.year}"
        if self.end == date.max:
            return f"from {_day(start)}{year}"
        if self.end == start + relativedelta(month=1, day=1, years=1) and start.timetuple().tm_yday == 1:
            return f"in {start.year}"
        if start.day == 1 and self.end == start + relativedelta(months=1):
            return f"in {start:%B}{year}"
        if start == last:
            return f"on {_day(start)}{year}"
        return f"from {_day(start)}{year} to {_day(last)}{'' if self.is_yearly else f' {last.year}'}"

    def sql(self, value: str) -> str:
        if self.is_yearly:
            return f"substr({value}, 6, 5) BETWEEN '{self.start:%m-%d}' AND '{self.end - _DAY_LONG:%m-%d}'"
        return f"({value} >= '{self.start}' AND {value} < '{self.end}')"

    def latest_by(self, day: date) -> "Period":
        """In the last year in which it had begun by that day."""
        if not self.is_yearly:
            return self
        years = relativedelta(years=day.year - self.start.year - (f"{self.start:%m%d}" > f"{day:%m%d}"))
        return Period(self.start + years, self.end + years)


@record
class Calendar:
    today: date
    # The table's last date, which settles the year of "since March".
    last_day: date
    # How the table's own dates are written in digits, if that is known.
    order: Order | None


def _day(day: date) -> str:
    return f"{day.day} {day:%b}"


def _length(unit: str, number: int = 1) -> relativedelta:
    days, months = {"day": (1, 0), "week": (7, 0), "month": (0, 1), "quarter": (0, 3), "year": (0, 12)}[unit]
    return relativedelta(days=days * number, months=months * number)


def _current(unit: str, today: date) -> date:
    """The first day of this week, month and so on."""
    if unit in ("day", "week"):
        return today - timedelta(today.weekday() if unit == "week" else 0)
    return today.replace(day=1, month=today.month - (today.month - 1) % {"month": 1, "quarter": 3, "year": 12}[unit])


def _from_today(text: str, today: date) -> Period | None:
    text = {"today": "this day", "yesterday": "last day", "ytd": "this year", "year to date": "this year"}.get(
        text, text
    )
    if found := re.fullmatch(rf"(?:\w+ (\d+)|past) ({_UNIT})s?", text):
        return Period(today + _DAY_LONG - _length(found[2], int(found[1] or 1)), today + _DAY_LONG)
    if found := re.fullmatch(rf"(this|current|last|previous) ({_UNIT})", text):
        start = _current(found[2], today) - _length(found[2], found[1] in ("last", "previous"))
        return Period(start, start + _length(found[2]))
    return None


def _in_digits(text: str, known: Calendar) -> Period:
    readings = {date_in(text, order) for order in ([known.order] if known.order else ("day first", "month first"))}
    days = sorted(filter(None, readings))
    if len(days) != 1:
        raise NotComputable(f"I cannot tell which day {text} is. Write it like 5 March 2026")
    start = date.fromisoformat(days[0])
    return Period(start, start + _length("month" if re.fullmatch(r"\d{4}-\d\d", text) else "day"))


def _period(text: str, known: Calendar) -> Period:
    if relative := _from_today(text, known.today):
        return relative
    if re.search(r"\d[-/.]\d", text):
        return _in_digits(text, known)
    named = re.search(rf"(?:{_YEAR}|(this|last) year)$", text)
    rest = text[: named.start()] if named else text
    # A leap year stands in where none is named.
    year = 2000
    if named:
        year = known.today.year - (named[1] == "last") if named[1] else int(named[0])
    words, number = rest.split(), re.search(r"\d+", rest)
    if month := next((_MONTHS[word] for word in words if word in _MONTHS), None):
        try:
            start, unit = date(year, month, int(number[0]) if number else 1), "day" if number else "month"
        except ValueError:
            raise NotComputable(f"there is no such day as {text}") from None
    elif words[:1] == ["q"] or "quarter" in words:
        start, unit = date(year, 3 * (int(number[0]) - 1 if number else _QUARTERS.index(words[0])) + 1, 1), "quarter"
    else:
        start, unit = date(year, 1, 1), "year"
    period = Period(start, start + _length(unit), is_yearly=not named)
    if words[:1] == ["last"]:
        return period.latest_by(known.today.replace(day=1) - _DAY_LONG)
    return period.latest_by(date(known.today.year, 12, 31)) if words[:1] == ["this"] else period


def _between(first: Period, last: Period, known: Calendar) -> Period:
    if last.is_yearly and not first.is_yearly:
        last = last.latest_by(first.start + relativedelta(years=1, days=-1))
    elif last.is_yearly and first.start > last.start:
        last = last.latest_by(first.latest_by(known.last_day).start + relativedelta(years=1, days=-1))
    if last.is_yearly:
        return Period(first.start, last.end, is_yearly=True)
    return Period(first.latest_by(last.start).start, last.end)


def take_periods(wording: Wording, known: Calendar) -> tuple[list[Period], bool]:
    """Any of them will do. The second value says that they are to be left out."""
    is_negated = bool(wording.take(rf"{NEGATION}(?= (?:in |on |for |during )?(?:{ANY_PERIOD}) )"))
    if found := wording.take(
        rf"(?:between|from) (?:the )?({_DAY}) (?:and|to) (?:the )?({_DAY} (?:of )?({_MONTH}{_OF_YEAR}))"
    ):
        return [_between(_period(f"{found[1]} {found[3]}", known), _period(found[2], known), known)], is_negated
    joined = rf"between (?:the )?({ANY_PERIOD}) and|(?:from )?(?:the )?({ANY_PERIOD}) (?:to|until|till|through)"
    if found := wording.take(rf"(?:{joined}) (?:the )?({ANY_PERIOD})"):
        return [_between(_period(found[1] or found[2], known), _period(found[3], known), known)], is_negated
    bounds = Period()
    for found in wording.take_all(
        rf"(since|after|before|until|till|up to|as of|by the end of) (?:the )?({ANY_PERIOD})"
    ):
        edge = _period(found[2], known).latest_by(known.last_day)
        if found[1] in ("since", "after"):
            bounds = replace(bounds, start=edge.start if found[1] == "since" else edge.end)
        else:
            bounds = replace(bounds, end=edge.start if found[1] == "before" else edge.end)
    if bounds != Period():
        return [bounds], is_negated
    # "May I know" names no month.
    wording.take(r"may (?:i|we)")
    named = wording.take_all(
        rf"(?:(?:and|or) )?(?:(?:(?<!came )(?<!come )(?<!coming )in|over|for|during) )?(?:the )?({ANY_PERIOD})"
    )
    periods = [_period(found[1], known) for found in named]
    if len(periods) > 1 and not periods[-1].is_yearly and any(period.is_yearly for period in periods):
        # "November and December 2026", or "in 2026, in March".
        year_end = date(periods[-1].start.year, 12, 31)
        periods = [period.latest_by(year_end) for period in periods]
    elif len(periods) == 2 and periods[1].is_yearly and periods[0].words == f"in {periods[0].start.year}":
        periods = [periods[1].latest_by(periods[0].end - _DAY_LONG)]
    return [period for period in periods if not any(_lies_within(other, period) for other in periods)], is_negated


def _lies_within(inner: Period, outer: Period) -> bool:
    return inner != outer and outer.start <= inner.start and inner.end <= outer.end
