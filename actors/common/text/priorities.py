"""A notice's priority, from 1 to 5 as ntfy has it. It imports nothing, so that short commands start quickly."""

USUAL = 3
_NAMES = {"min": 1, "low": 2, "default": 3, "normal": 3, "high": 4, "max": 5, "urgent": 5}
CHOICES = "1 to 5, or min, low, default, high or urgent"


def priority_of(text: str) -> int | None:
    text = text.strip().lower()
    return int(text) if text in ("1", "2", "3", "4", "5") else _NAMES.get(text)
