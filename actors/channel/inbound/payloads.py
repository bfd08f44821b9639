"""What the readers of webhooks share."""

from collections.abc import Callable
from typing import Any

from supervisors.record import record

REMEMBERED_FOR = 7 * 86400


@record
class Sighting:
    """It is a repeat if its subject was last seen in the same state."""

    subject: str
    state: str = ""
    seconds: float = REMEMBERED_FOR


# Whether a sighting is news, which also records it.
IsNews = Callable[[Sighting], bool]


def part_of(value: Any, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def text_at(value: Any, *path: str) -> str:
    """Empty if it is missing, or is not a plain value."""
    found = part_of(value, *path)
    return str(found).strip() if isinstance(found, str | int | float) else ""
