"""The time, and the owner's time zone."""

import time
from datetime import UTC, date, datetime, timedelta, tzinfo
from datetime import time as time_of_day
from zoneinfo import ZoneInfo

from actors.common.runtime.actor import Shared


def now() -> float:
    """Call it as `clock.now()`, so that tests can put another clock in its place."""
    return time.time()


def zone_key(shared: Shared) -> str:
    """A choice made with /timezone holds until the settings name another zone."""
    return f"timezone:{shared.settings.timezone}"


def owners_zone(shared: Shared) -> tzinfo:
    name = shared.store.get(zone_key(shared)) or shared.settings.timezone
    return ZoneInfo(name) if name else machines_zone()


def machines_zone() -> tzinfo:
    import tzlocal

    try:
        return tzlocal.get_localzone()
    except (KeyError, ValueError):
        # TZ holds a rule rather than a name, or the system's files disagree.
        return datetime.now().astimezone().tzinfo or UTC


def local(shared: Shared, timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp, owners_zone(shared))


def on_the_wall(day: date, at: time_of_day, zone: tzinfo) -> float:
    """A time that daylight saving skips is the first minute after the gap; a repeated one is its first pass."""
    wall = datetime.combine(day, at, zone)
    while datetime.fromtimestamp(wall.timestamp(), zone).time() != wall.time():
        wall += timedelta(minutes=1)
    return wall.timestamp()


def spelled(timestamp: float, zone: tzinfo, *, seconds: bool = False) -> str:
    """ "Tue 5 Jan 09:00", with the year if that is another."""
    moment = datetime.fromtimestamp(timestamp, zone)
    year = f" {moment.year}" if moment.year != datetime.fromtimestamp(now(), zone).year else ""
    time_of_day = moment.strftime("%H:%M:%S" if seconds else "%H:%M")
    return f"{moment:%a} {moment.day} {moment:%b}{year} {time_of_day}"


def is_quiet(shared: Shared) -> bool:
    if not shared.settings.quiet_hours:
        return False
    start, end = shared.settings.quiet_hours.split("-")
    at = f"{local(shared, now()):%H:%M}"
    return start <= at < end if start <= end else not end <= at < start
