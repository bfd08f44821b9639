"""The time zones that can be told from a name alone."""

import functools
import re
import zoneinfo
from datetime import UTC, timedelta, timezone, tzinfo
from importlib import resources

_ZONES = {
    "America/New_York": "eastern|est|edt|et|east coast|nyc|washington dc",
    "America/Chicago": "central|cst|cdt|ct",
    "America/Denver": "mountain|mst|mdt",
    "America/Los_Angeles": "pacific|pst|pdt|pt|pacific coast|west coast|california|san francisco|seattle|la",
    "America/Anchorage": "alaska|akst",
    "America/Halifax": "atlantic|ast",
    "Pacific/Honolulu": "hawaii|hst",
    "Europe/London": "bst|uk|england|britain|united kingdom|greenwich",
    "Europe/Berlin": "cet|cest|central european|germany",
    "Europe/Madrid": "spain",
    "Europe/Lisbon": "portugal",
    "Asia/Kolkata": "ist|delhi|new delhi|mumbai",
    "Asia/Shanghai": "china|beijing",
    "Asia/Tokyo": "jst",
    "Asia/Seoul": "korea|south korea",
    "Australia/Sydney": "aest|aedt",
    "UTC": "utc|gmt|zulu|greenwich mean",
}


@functools.cache
def _known_zones() -> dict[str, str]:
    """Cities that name a zone, and countries that have only one."""

    def table(name: str) -> list[list[str]]:
        text = resources.files("tzdata").joinpath("zoneinfo", name).read_text("utf-8")
        return [line.split("\t") for line in text.splitlines() if not line.startswith("#")]

    zones = table("zone.tab")
    known = {
        spelling.replace("_", " ").lower(): zone for _, _, zone, *_ in zones for spelling in (zone, zone.split("/")[-1])
    }
    for code, country in table("iso3166.tab"):
        if len(own := [row[2] for row in zones if row[0] == code]) == 1:
            known[country.lower()] = own[0]
    return known | {alias: zone for zone, aliases in _ZONES.items() for alias in aliases.split("|")}


def short_name(place: str) -> str:
    return re.sub(r"^the |(?: standard| daylight)?(?: time)?(?: ?zone)?$", "", place.lower().replace("_", " "))


def known_zone(place: str) -> tuple[tzinfo, str] | None:
    """The zone and what to call the place, if that needs no network."""
    name = short_name(place)
    if offset := re.fullmatch(r"(?:utc|gmt) ?([+-])(1[0-4]|0?\d)(?::?([0-5]\d))?", name):
        shift = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(shift if offset[1] == "+" else -shift), place.upper()
    if zone := _known_zones().get(name):
        return UTC if zone == "UTC" else zoneinfo.ZoneInfo(zone), zone.replace("_", " ")
    return None
