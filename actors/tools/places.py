"""From a place's name to its position and time zone."""

import re
import zoneinfo
from datetime import UTC, tzinfo

import httpx

from actors.common.runtime.actor import Shared
from actors.common.runtime.http import get_json
from actors.common.text.zones import known_zone, short_name
from actors.common.toolkit.refusal import Refusal
from supervisors.record import record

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
    # Empty for a point on the map.
    zone: str


def locate(shared: Shared, name: str) -> Place:
    return find_place(shared.http, shared.settings.geocoding_url, name)


def find_place(client: httpx.Client, service: str, name: str) -> Place:
    """The service matches a town's name alone, so the words after it choose among the matches."""
    if point := re.fullmatch(r"(-?\d\d?\.\d+), ?(-?1?\d?\d\.\d+)", name):
        return Place(f"the place at {point[1]}, {point[2]}", float(point[1]), float(point[2]), "")
    words = name.replace(",", " ").split()[:6]
    url = f"{service.rstrip('/')}/v1/search"
    for length in range(len(words), 0, -1):
        town, region = " ".join(words[:length]), " ".join(words[length:]).lower()
        for found in get_json(client, "The place search", url, name=town, count=30).get("results", []):
            regions = {found.get(field, "").lower() for field in ("admin1", "country", "country_code")}
            within = region in regions or _SHORT_NAMES.get(region) in regions
            if not region or within or any(region == f"{a} {b}" for a in regions for b in regions):
                label = ", ".join(
                    dict.fromkeys(filter(None, (found["name"], found.get("admin1"), found.get("country"))))
                )
                return Place(label, found["latitude"], found["longitude"], found.get("timezone", "UTC"))
    raise Refusal(f"I could not find a place called {name}.")


def zone_of(shared: Shared, place: str) -> tuple[tzinfo, str]:
    if known := known_zone(place):
        return known
    found = locate(shared, short_name(place))
    if not found.zone:
        raise Refusal("Name a town or a zone.")
    return zoneinfo.ZoneInfo(found.zone), found.label


def lasting_zone(shared: Shared, place: str) -> tzinfo:
    """One that can be the owner's all year."""
    zone = zone_of(shared, place)[0]
    if not isinstance(zone, zoneinfo.ZoneInfo) and zone is not UTC:
        raise Refusal("An offset knows nothing of daylight saving. Name a city or a zone, like Europe/Berlin.")
    return zone
