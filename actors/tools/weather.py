"""The weather, from Open-Meteo."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict
from datetime import date
from typing import Any

from actors.common.runtime.http import get_json
from actors.common.runtime.task import Task
from actors.common.text.formatting import bold, italic, lines, say
from actors.common.text.numbers import with_digits
from actors.common.toolkit.phrases import MY, PLACE, SHOW, Arguments, phrase
from actors.common.toolkit.refusal import Missing, Refusal
from actors.common.toolkit.tool import Offer, tool
from actors.messages import Changes, Effects, Reply
from actors.tools import readers
from actors.tools.places import Place, locate

# WMO weather codes: the first of each run.
_SKIES = {
    0: "☀️ clear",
    1: "🌤 mostly clear",
    2: "⛅ partly cloudy",
    3: "☁️ overcast",
    45: "🌫 fog",
    51: "🌦 drizzle",
    56: "🌧 freezing drizzle",
    61: "🌧 light rain",
    63: "🌧 rain",
    65: "🌧 heavy rain",
    66: "🌧 freezing rain",
    71: "🌨 snow",
    77: "🌨 snow grains",
    80: "🌦 showers",
    85: "🌨 snow showers",
    95: "⛈ thunderstorm",
}

_WHEN = (
    r"(?:today|tonight|tomorrow(?: morning| night)?|right now|now"
    r"|currently|outside|out there|out|later|soon|at the moment"
    r"|(?:on |this )?(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|(?:this |the |next )(?:week|weekend|morning|afternoon|evening)"
    r"|the (?:next|coming) \w+ days)"
)
# What may follow the subject, in any order: when, where, and words that add nothing.
_FILLER = (
    r"(?: (?:like|is|be|will be|going to be|gonna be|supposed to be|expected to be"
    rf"|predicted to be|look|looking|doing|(?:for |in |over )?{_WHEN}))*"
)
_TAIL = rf"(?P<when1>{_FILLER})(?: (?:in|for|at|near|around) (?P<city>{PLACE}))?(?P<when2>{_FILLER})"
_SUBJECT = (
    r"(?:(?:current|local|weekly|daily|extended|[\w]+[ -]day) )*"
    r"(?:weather(?: (?:forecast|report|conditions?|situation|update|outlook))?|forecast|temp(?:erature)?s?(?= \w)"
    r"|(?:high|low|outside|outdoor|current) temp(?:erature)?s?|(?:high|low)(?= (?:for )?to)|humidity|wind speed"
    r"|conditions(?= like| outside| in)|chances? (?:of|for) (?:rain|snow|precipitation))"
)
_WET = (
    r"(?:rain(?:ing|y)?|snow(?:ing|y)?|sunny|windy|cloudy|foggy|stormy?"
    r"|humid|(?:hot|cold|warm|chilly|nice|freezing)(?= (?:out|to|in|this)))"
)


def _span(args: Arguments) -> Arguments:
    said = with_digits(args.pop("all").lower())
    args = {"city": args["city"]} if "city" in args else {}
    if counted := re.search(r"(\d+)[ -]day", said):
        return {**args, "days": int(counted[1])}
    return {**args, "days": 7} if re.search(r"week|(?<!to)day\b|days|when |extended", said) else args


def _asking(pattern: str) -> Any:
    return phrase(f"(?P<all>{pattern})", _span)


def _elsewhere_or_later(last: Mapping[str, Any], said: str) -> Arguments | None:
    found = re.fullmatch(
        rf"(?i)(?:(?:in |for )?(?!{_WHEN}\b)(?P<city>{PLACE}?))?(?:(?:^| )(?:for |on |at )?{_WHEN})?", said
    )
    # Without "in", only a capital tells a town from any other word.
    if not found or (found["city"] and not re.match(r"[Ii]n |for |[A-ZÀ-Þ]", said)):
        return None
    return {**last, **_span({"all": said, **({"city": found["city"]} if found["city"] else {})})}


def _sky(code: int | None) -> str:
    return _SKIES[max(known for known in _SKIES if known <= code)] if code is not None else ""


def _whole(value: float | None) -> str:
    return "?" if value is None else str(round(value))


def _home(task: Task) -> Place | None:
    return Place(**json.loads(stored)) if (stored := task.store.get("home")) else None


@tool(
    Effects(sends=("city",)),
    "The weather now and the forecast",
    first_step=True,
    offer=Offer.IF_ROOM,
    action=lambda city="", **_: "Look up the weather in {city}" if city else "Look up the weather",
    command="weather [city]",
    example="what's the weather in Tokyo?",
    phrases=(
        _asking(
            rf"(?:{SHOW}|how is |(?:what|how) (?:will|does) |what )"
            rf"(?:the |a |(?:today|tomorrow|tonight|this week)'?s )?{_SUBJECT}{_TAIL}"
        ),
        _asking(
            rf"(?:what is the )?temp(?:erature)?|(?:{SHOW}|how is )(?:the )?"
            r"(?!.*\b(?:bad|good|nice|the|check|show|get|no|do|never|forget|ignore|[a-z]+n't|\w+ \w+ \w+ weather)\b)"
            rf"(?P<city>{PLACE}?)(?:'s)? weather(?: forecast| report)?{_FILLER}"
        ),
        _asking(
            r"(?:when )?(?:is it|will it|(?:if|whether) it(?: is| will|'s))"
            rf"(?: going to| gonna| supposed to)?(?: be)? {_WET}(?: again| next)?{_TAIL}"
        ),
        _asking(rf"how (?:hot|cold|warm|humid|windy) (?:is it|will it|it is|it will)(?: get)?{_TAIL}"),
    ),
    continues=_elsewhere_or_later,
    reader=readers.weather,
)
def weather(task: Task, *, city: str = "", days: int = 3, units: str = "") -> Reply:
    home = _home(task)
    place = locate(task.shared, city) if city else home
    if place is None:
        raise Missing("city", "For which city?")
    imperial = (
        {"temperature_unit": "fahrenheit", "wind_speed_unit": "mph"}
        if (units or task.settings.units) == "imperial"
        else {}
    )
    report = get_json(
        task.shared.http,
        "The weather service",
        f"{task.settings.weather_url.rstrip('/')}/v1/forecast",
        latitude=place.latitude,
        longitude=place.longitude,
        timezone="auto",
        forecast_days=max(1, min(days, 16)),
        current="temperature_2m,apparent_temperature,relative_humidity_2m,wind_speed_10m,weather_code",
        daily="weather_code,temperature_2m_min,temperature_2m_max,precipitation_probability_max",
        **imperial,
    )
    try:
        rows = _describe(report["current"], report["daily"], *(("°F", "mph") if imperial else ("°C", "km/h")))
    except (LookupError, TypeError, ValueError):
        raise Refusal("The weather service's answer made no sense.") from None
    if home is None and not task.by_model:
        task.store.set("home", json.dumps(asdict(place)))
        rows.append("I will take this for your home city; “set my home city to …” changes it.")
    return Reply(lines(bold(place.label), *rows, italic("Weather data by Open-Meteo.com")))


def _describe(now: dict[str, Any], daily: dict[str, Any], degrees: str, speed: str) -> list[str]:
    rows = [
        f"{_sky(now['weather_code'])}, {_whole(now['temperature_2m'])} {degrees}"
        f" (feels like {_whole(now['apparent_temperature'])})",
        f"Wind {_whole(now['wind_speed_10m'])} {speed} · humidity {_whole(now['relative_humidity_2m'])}%",
        "",
    ]
    for index, day in enumerate(daily["time"]):
        name = ("Today", "Tomorrow")[index] if index < 2 else f"{date.fromisoformat(day):%a %d}"
        low, high = (_whole(daily[f"temperature_2m_{end}"][index]) for end in ("min", "max"))
        rain = _whole(daily["precipitation_probability_max"][index])
        rows.append(
            f"{name}: {_sky(daily['weather_code'][index])}, {low} to {high}°" + ("" if rain == "?" else f", 💧{rain}%")
        )
    return rows


@tool(
    Effects(sends=("city",), stores=("city",), changes=Changes.RECORDS),
    "Set the home city for the weather",
    action="Make {city} your home city",
    example="set my home city to Lisbon",
    asks={"city": "Which city?"},
    phrases=(
        phrase(
            rf"(?:set|change) {MY}(?:home|default|weather) (?:city|town)(?: to (?P<city>{PLACE}))?"
            rf"|my home city is (?P<city2>{PLACE})"
        ),
    ),
    reader=readers.home_city,
)
def set_home_city(task: Task, *, city: str) -> Reply:
    place = locate(task.shared, city)
    task.undo_log.set_value("set the place for the weather", "home", json.dumps(asdict(place)))
    return say(f"Your home city is now {place.label}." if place.zone else f"The weather is now for {place.label}.")
