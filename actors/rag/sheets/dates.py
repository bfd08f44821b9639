"""Dates as sheets write them."""

import functools
import re
from collections.abc import Iterable
from datetime import date, timedelta
from typing import Literal

from actors.rag.sheets.keys import folded

Order = Literal["day first", "month first", "year first"]
# It stands in for the year of a date that has none. It is a leap year.
NO_YEAR = 4

# English, German, French, Spanish, Italian, Portuguese, Dutch, Swedish, Polish and Russian, without accents.
_MONTH_NAMES = (
    "january januar janner janvier enero gennaio janeiro januari stycznia styczen января январь",
    "february februar fevrier febrero febbraio fevereiro februari lutego luty февраля февраль",
    "march marz mrz maerz mars marzo marco maart mrt marca marzec марта",
    "april avril abril aprile kwietnia kwiecien апреля апрель",
    "may mai mayo maggio maio mei maja мая маи",
    "june juni juin junio giugno junho czerwca czerwiec июня июнь",
    "july juli juillet julio luglio julho lipca lipiec июля июль",
    "august aout agosto augustus augusti sierpnia sierpien августа",
    "september septembre septiembre settembre setembro wrzesnia wrzesien сентября сентябрь",
    "october oktober octobre octubre ottobre outubro pazdziernika октября октябрь",
    "november novembre noviembre novembro listopada ноября ноябрь",
    "december dezember decembre diciembre dicembre dezembro grudnia grudzien декабря декабрь",
)
_TIME = re.compile(
    r"[t ,:]+(?:at )?(?P<hour>\d\d?):(?P<rest>\d\d(?::\d\d)?)(?:[.,]\d+)? ?(?P<half>[ap]m)?(?: "
    r"?(?:[a-z]{1,4}|[-+][\d:]+))*$"
)
_IN_DIGITS = re.compile(r"(\d{1,4})(?:([-/.]) ?|年)(\d\d?)(?:\2 ?|月)(\d{1,4})[.日]?|(\d{4})()(\d\d)(\d\d)")
_YEAR_AND_MONTH = re.compile(r"(?P<year>\d{4})[-/](?P<month>\d\d)|(?P<month2>\d\d)[-/](?P<year2>\d{4})")
_WITH_NAME = re.compile(
    r"(?:[^\W\d]{3,9}\.?, |(?:mon|tue|wed|thu|fri|sat|sun)[a-z]* )?"
    r"(?:(?P<day>\d\d?)(?:st|nd|rd|th|er)?[-./ ]*(?:de |of )?)?(?P<name>[^\W\d_]{3,})"
    r"(?:[-./, ]*(?:de )?(?P<second>\d{1,4})(?:st|nd|rd|th)?)?(?:[-./, ]+(?P<third>\d{4}|\d\d))?\.?"
)


@functools.lru_cache(1000)
def month_named(word: str) -> int | None:
    """From a name in lower case without accents, or three letters or more of one."""
    months = [
        number
        for number, names in enumerate(_MONTH_NAMES, 1)
        if any(name.startswith(word) and (len(word) < 6 or len(name) - len(word) < 2) for name in names.split())
    ]
    return months[0] if len(word) > 2 and len(months) == 1 else None


def _full_year(digits: str) -> int:
    if len(digits) == 2:
        return int(digits) + (2000 if int(digits) < 60 else 1900)
    return int(digits) if len(digits) == 4 and 1800 < int(digits) < 2200 else 0


def _parts(text: str, order: Order) -> tuple[int, int, int] | None:
    """The year, the month and the day."""
    if re.fullmatch(r"[3-5]\d{4}(?:\.\d+)?", text):
        # A spreadsheet's count of days, in a cell that has lost its format.
        return (date(1899, 12, 30) + timedelta(float(text))).timetuple()[:3]
    if found := _IN_DIGITS.fullmatch(text):
        first, _, second, third = found.groups()[:4] if found[1] else found.groups()[4:]
        if len(first) == 4 or order == "year first":
            return _full_year(first), int(second), int(third)
        # Nobody who puts the month first parts it with points.
        if order == "month first" and found[2] != ".":
            return _full_year(third), int(first), int(second)
        return _full_year(third), int(second), int(first)
    if found := _YEAR_AND_MONTH.fullmatch(text):
        return _full_year(found["year"] or found["year2"]), int(found["month"] or found["month2"]), 1
    if not ((found := _WITH_NAME.fullmatch(text)) and (month := month_named(found["name"]))):
        return None
    day, year = found["day"], found["second"]
    if found["third"]:
        day, year = found["second"], found["third"]
    elif not day and year and len(year) < 3 and "-" not in text:
        day, year = year, None
    return _full_year(year) if year else NO_YEAR, month, int(day or 1)


@functools.lru_cache(50_000)
def date_in(cell: str, order: Order = "day first") -> str | None:
    """As 2026-11-28, and then the time if it has one."""
    if len(cell) > 50:
        return None
    text, clock = " ".join(folded(cell).split()), ""
    if ":" in text and (time := _TIME.search(text)):
        hour = int(time["hour"]) % 12 + 12 * (time["half"] == "pm") if time["half"] else int(time["hour"])
        text, clock = text[: time.start()], f" {hour:02}:{time['rest']}"
    try:
        return date(*parts).isoformat() + clock if (parts := _parts(text, order)) else None
    except ValueError:
        return None


def is_date(cell: str) -> bool:
    return bool(date_in(cell) or date_in(cell, "month first"))


def orders_of(cells: Iterable[str]) -> list[Order]:
    """The orders that read the most of these dates. Two are left if nothing tells them apart."""
    in_digits = {found[0] for cell in cells if (found := re.match(r"\d\d?[-/.] ?\d\d?[-/.] ?\d+", cell))}
    orders: tuple[Order, ...] = ("day first", "month first", "year first")
    read = {order: [day for cell in in_digits if (day := date_in(cell, order))] for order in orders}
    if read["day first"] == read["month first"]:
        del read["month first"]
    most = max(map(len, read.values()))
    spans = {
        order: (date.fromisoformat(max(days)) - date.fromisoformat(min(days))).days if days else 0
        for order, days in read.items()
        if len(days) == most
    }
    # 26/12/01, 26/12/09 and 26/12/23 are three days of a month, rather than one day in three far years.
    compact = spans.pop("year first", None)
    if compact is not None and all(span > max(3 * compact, 1100) for span in spans.values()):
        return ["year first"]
    return list(spans)
