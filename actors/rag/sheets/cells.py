"""Numbers as people write them in cells."""

import re
from collections.abc import Iterable
from typing import Literal

Style = Literal["point", "comma", "unclear", "text"]

_UNIT = r"(?:[$€£¥₹₽%]|R\$|kr|USD|EUR|GBP|CHF)"
_NUMBER = re.compile(
    rf"(?P<open>\()?(?P<sign>[-−+])?\s*+{_UNIT}?\s*+(?P<inner>[-−])?(?P<digits>[.,]?\d(?:\s*+[\d.,'’])*+)"
    rf"(?P<power>[eE][-+]?\d++)?\s*+{_UNIT}?(?P<after>-)?\)?"
)
_FITS = {
    "point": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.\d+)?"),
    "comma": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?"),
}
ISO_DATE = re.compile(r"\d{4}-\d\d(?:-\d\d)?(?![\d/.])")
_BLANKS = {"", "-", "–", "—", "n/a", "na", "null", "none", "nan", "#n/a", "?"}


def _digits(cell: str) -> str | None:
    found = _NUMBER.fullmatch(cell)
    return re.sub(r"['’\s](?=\d{3})", "", found["digits"]) if found else None


def is_blank(cell: str) -> bool:
    return cell.lower() in _BLANKS


def style_of(cells: Iterable[str], comma_groups: bool | None) -> Style:
    """How a column writes its numbers. It is "unclear" if 1,234 could be read either way, or styles are mixed."""
    fitting = dict.fromkeys(("point", "comma", "both", "plain", "none"), 0)
    for cell in cells:
        if cell.isdecimal():
            fitting["plain"] += 1
        elif not is_blank(cell):
            digits = _digits(cell)
            fits = [name for name, pattern in _FITS.items() if digits and pattern.fullmatch(digits)]
            fitting[
                "plain" if digits and digits.isdecimal() else "both" if fits[1:] else fits[0] if fits else "none"
            ] += 1
    if fitting["none"] >= sum(fitting.values()) / 2:
        return "text"
    if fitting["point"] and fitting["comma"]:
        return "unclear"
    if fitting["both"] and not (fitting["point"] or fitting["comma"] or comma_groups):
        return "unclear"
    return "comma" if fitting["comma"] else "point"


def number_in(cell: str, style: Style) -> float | None:
    if cell.isascii() and cell.isdecimal():
        return float(cell)
    found, digits = _NUMBER.fullmatch(cell), _digits(cell)
    if not (found and digits and style in _FITS and _FITS[style].fullmatch(digits)):
        return None
    value = float(
        (digits.replace(",", "") if style == "point" else digits.replace(".", "").replace(",", "."))
        + (found["power"] or "")
    )
    negative = found["open"] or found["inner"] or found["after"] or found["sign"] in ("-", "−")
    return -value if negative else value


def currency_of(cell: str) -> str:
    found = None if cell[:1].isdigit() and cell[-1:].isdigit() else re.search(_UNIT, cell)
    return {"USD": "$", "EUR": "€", "GBP": "£"}.get(found[0], found[0]) if found else ""
