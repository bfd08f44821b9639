"""The owner's time zone."""

from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo

from actors.common.base import Shared


def owners_zone(shared: Shared) -> tzinfo | None:
    """None is the machine's own."""
    return ZoneInfo(shared.settings.timezone) if shared.settings.timezone else None


def local(shared: Shared, timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp, UTC).astimezone(owners_zone(shared))
