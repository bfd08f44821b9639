"""Numbers as people and banks write them in cells."""

import functools
import re
from typing import Literal, NamedTuple

from actors.rag.currencies import UNIT, unit_named

Style = Literal["point", "comma"]

_NUMBER = re.compile(
    rf"(?P<open>\()?(?P<sign>[-−–+])?\s*+(?P<before>{UNIT})?\s*+(?P<inner>[-−–+(])?"
    r"(?P<digits>[.,]?\d(?:\s*+[\d.,'’])*+)(?P<power>[eE][-+]?\d{1,2}+)?(?:(?<=[.,])--?(?P<whole>))?"
    rf"\s*+(?P<after>{UNIT})?\s*+(?P<minus>-)?\+?\)?\s*+(?P<side>(?i:cr|dr|db)\.?|(?<=[.,]\d\d )[CDSH])?"
)
_FITS: dict[Style, re.Pattern[str]] = {
    "point": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.\d*)?"),
    "comma": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d*)?"),
}
_BLANKS = {"", "-", "--", "–", "—", "n/a", "na", "null", "none", "nan", "?"}


class Written(NamedTuple):
    digits: str
    power: str
    is_negative: bool
    # A currency or the percent sign.
    unit: str
    side: Literal["", "debit", "credit"]

    @property
    def styles(self) -> list[Style]:
        """Those that it could be written in. 1,234 could be in either."""
        return [style for style, pattern in _FITS.items() if pattern.fullmatch(self.digits)]

    def bare(self, style: Style) -> str:
        return self.digits.replace(",", "") if style == "point" else self.digits.replace(".", "").replace(",", ".")


def is_blank(cell: str) -> bool:
    return cell.lower() in _BLANKS


@functools.lru_cache(50_000)
def written(cell: str) -> Written | None:
    if len(cell) > 50 or not (found := _NUMBER.fullmatch(cell)):
        return None
    digits = re.sub(r"['’\s](?=\d{3})", "", found["digits"])
    is_negative = bool(found["open"] or found["minus"]) or bool({found["sign"], found["inner"]} & set("-−–("))
    side: Literal["", "debit", "credit"] = ""
    if found["side"]:
        side = "credit" if found["side"][0] in "CcH" else "debit"
    unit = found["before"] or found["after"]
    number = Written(digits, found["power"] or "", is_negative, unit_named(unit) if unit else "", side)
    return number if number.styles else None


def number_in(cell: str, style: Style, unmarked_is_debit: bool = False) -> float | None:
    """A debit is negative."""
    if not (number := written(cell)) or not _FITS[style].fullmatch(number.digits):
        return None
    value = float(number.bare(style) + number.power)
    if number.side:
        return -value if number.side == "debit" else value
    return -value if number.is_negative != unmarked_is_debit else value


def hours_in(cell: str) -> float | None:
    """From 8:30, or from a spreadsheet's "1 day, 2:00:00"."""
    found = re.fullmatch(r"(?:(\d+) days?, )?(\d{1,5}):([0-5]\d)(?::([0-5]\d))?", cell)
    days, hours, minutes, seconds = map(int, found.groups("0")) if found else (0, 0, 0, 0)
    return 24 * days + hours + minutes / 60 + seconds / 3600 if found else None


def unit_in(cell: str) -> str:
    return number.unit if (number := written(cell)) else ""


def shown(value: float, unit: str = "", decimals: int = 2) -> str:
    places = decimals if abs(value) >= 1 else max(decimals, 4)
    whole, _, fraction = f"{abs(value):,.{places}f}".partition(".")
    fraction = fraction.rstrip("0")
    if len(fraction) == 1 and decimals >= 2 and unit != "%":
        fraction += "0"
    digits = f"{whole}.{fraction}" if fraction else whole
    sign = "-" if value < 0 and digits != "0" else ""
    if unit == "%":
        return f"{sign}{digits}%"
    return f"{sign}{digits} {unit}" if unit.isalpha() else f"{sign}{unit}{digits}"
