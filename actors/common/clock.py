"""The owner's time zone."""

from datetime import datetime, tzinfo
from zoneinfo import ZoneInfo

from actors.common.settings import Settings


def owners_zone(settings: Settings) -> tzinfo | None:
    """None is the machine's own."""
    return ZoneInfo(settings.timezone) if settings.timezone else None


def local(settings: Settings, timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp).astimezone(owners_zone(settings))
