"""Lengths of time, such as "90 minutes" or "2h"."""

import re

from actors.scheduler.times.words import SECONDS_IN, Parts, read


def seconds_in(text: str) -> float | None:
    """A month counts as 30 days."""
    if found := re.fullmatch(r"(?i)(\d{1,6}) ?(?:ms|milliseconds?)", text.strip()):
        return int(found[1]) / 1000
    parts = read(f"in {text}") or Parts()
    if not parts.said() or parts.said() - SECONDS_IN.keys():
        return None
    return float(sum(getattr(parts, unit) * SECONDS_IN[unit] for unit in parts.said()))


def seconds_between(repeat: str) -> float | None:
    """For "every 5 minutes", "every hour" or "daily"."""
    parts = read(repeat)
    if parts and parts.every and parts.said() == {"every"}:
        return parts.every[0] * SECONDS_IN[parts.every[1]]
    return seconds_in(repeat.lower().removeprefix("every "))
