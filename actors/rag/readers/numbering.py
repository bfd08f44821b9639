"""The numbers that a word processor or a browser puts before paragraphs. A file does not hold them as text."""

import re
import string

from supervisors.record import record

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40, "x": 10, "ix": 9}
_ROMAN |= {"v": 5, "iv": 4, "i": 1}


@record
class Level:
    # As in "%1.%2)", where %2 is the number at the second level.
    template: str
    # One of 1, a, A, i and I.
    style: str = "1"
    start: int = 1


def written_as(number: int, style: str) -> str:
    text = ""
    if style.lower() == "a" and 0 < number < 1000:
        text = string.ascii_lowercase[(number - 1) % 26] * ((number + 25) // 26)
    elif style.lower() == "i" and 0 < number < 4000:
        for letters, value in _ROMAN.items():
            times, number = divmod(number, value)
            text += letters * times
    return (text.upper() if style.isupper() else text) or str(number)


def numbered(label: str, text: str) -> str:
    """A clause that is struck out whole keeps its number."""
    return f"{label} {text.strip() or '(struck out or empty)'}" if label else text


class Numbering:
    """Of one list."""

    def __init__(self) -> None:
        self._numbers: dict[int, int] = {}

    def next_label(self, levels: dict[int, Level], depth: int, restart_at: int | None = None) -> str:
        if depth not in levels:
            return ""
        self._numbers = {at: number for at, number in self._numbers.items() if at <= depth}
        following = self._numbers[depth] + 1 if depth in self._numbers else levels[depth].start
        self._numbers[depth] = following if restart_at is None else restart_at

        def number(found: re.Match[str]) -> str:
            level = levels.get(at := int(found[1]) - 1, Level(""))
            return written_as(self._numbers.setdefault(at, level.start), level.style)

        return re.sub(r"%(\d)", number, levels[depth].template)
