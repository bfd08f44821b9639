"""From a place's name to its position and time zone."""

import functools
import re
import zoneinfo
from datetime import UTC, timedelta, timezone, tzinfo
from importlib import resources

from actors.common.runtime.actor import Shared
from actors.common.runtime.http import get_json
from actors.common.toolkit.refusal import Refusal
from actors.messages.record import record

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
_US_STATES = (
    "al alabama,ak alaska,az arizona,ar arkansas,ca california,co colorado,ct connecticut,de delaware,fl florida,"
    "ga georgia,hi hawaii,id idaho,il illinois,in indiana,ia iowa,ks kansas,ky kentucky,la louisiana,me maine,"
    "md maryland,ma massachusetts,mi michigan,mn minnesota,ms mississippi,mo missouri,mt montana,ne nebraska,"
    "nv nevada,nh new hampshire,nj new jersey,nm new mexico,ny new york,nc north carolina,nd north dakota,oh ohio,"
    "ok oklahoma,or oregon,pa pennsylvania,ri rhode island,sc south carolina,sd south dakota,tn tennessee,tx texas,"
    "ut utah,vt vermont,va virginia,wa washington,wv west virginia,wi wisconsin,wy wyoming"
)
_SHORT_NAMES = {entry[:2]: entry[3:] for entry in _US_STATES.split(",")} | {"uk": "gb", "usa": "us"}


@record
class Place:
    label: str
    latitude: float
    longitude: float
    zone: str


def locate(shared: Shared, name: str) -> Place:
    """The service matches a town's name alone, so the words after it choose among the matches."""
    words = name.replace(",", " ").split()[:6]
    url = f"{shared.settings.geocoding_url.rstrip('/')}/v1/search"
    for length in range(len(words), 0, -1):
        town, region = " ".join(words[:length]), " ".join(words[length:]).lower()
        for found in get_json(shared.http, "The place search", url, name=town, count=30).get("results", []):
            regions = {found.get(field, "").lower() for field in ("admin1", "country", "country_code")}
            within = region in regions or _SHORT_NAMES.get(region) in regions
            if not region or within or any(region == f"{a} {b}" for a in regions for b in regions):
                label = ", ".join(
                    dict.fromkeys(filter(None, (found["name"], found.get("admin1"), found.get("country"))))
                )
                return Place(label, found["latitude"], found["longitude"], found.get("timezone", "UTC"))
    raise Refusal(f"I could not find a place called {name}.")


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


def _short_name(place: str) -> str:
    return re.sub(r"^the |(?: standard| daylight)?(?: time)?(?: ?zone)?$", "", place.lower().replace("_", " "))


def known_zone(place: str) -> tuple[tzinfo, str] | None:
    """The zone and what to call the place, if that needs no network."""
    name = _short_name(place)
    if offset := re.fullmatch(r"(?:utc|gmt) ?([+-])(1[0-4]|0?\d)(?::?([0-5]\d))?", name):
        shift = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(shift if offset[1] == "+" else -shift), place.upper()
    if zone := _known_zones().get(name):
        return UTC if zone == "UTC" else zoneinfo.ZoneInfo(zone), zone.replace("_", " ")
    return None


def zone_of(shared: Shared, place: str) -> tuple[tzinfo, str]:
    if known := known_zone(place):
        return known
    found = locate(shared, _short_name(place))
    return zoneinfo.ZoneInfo(found.zone), found.label
