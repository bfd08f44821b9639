"""From a setting's text to its value."""

import contextlib
import math
import os
import re
from dataclasses import fields
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from actors.agent.providers import PROVIDERS
from actors.common.settings import SECRET_FIELDS, Settings

KINDS = {
    setting.name: setting.type
    for setting in fields(Settings)
    if not setting.name.endswith(("_dir", "triggers", "commands"))
}
_CHOICES = {
    "log_level": ("debug", "info", "warning", "error"),
    "speech_engine": ("whisper", "vosk"),
    "remote_questions_channel": ("telegram", "slack", "discord"),
    "units": ("metric", "imperial"),
    "llm_provider": tuple(PROVIDERS),
    "llm_fallback_provider": tuple(PROVIDERS),
}


class Found(NamedTuple):
    """A setting as it was written, and where."""

    name: str
    value: Any
    where: str


def setting_name(prefix: str, key: str) -> str:
    """A key of config.yaml may be nested, so `telegram: {chat_id: 1}` is telegram_chat_id."""
    name = key.strip().lower().replace("-", "_").removeprefix("friday_")
    return f"{prefix}_{name}" if prefix else name


def _host_in(address: str) -> str | None:
    try:
        return urlsplit(address).hostname
    except ValueError:
        # Its message would repeat a password.
        return None


def _zone(text: str) -> str:
    import zoneinfo

    from actors.common.text.zones import known_zone

    with contextlib.suppress(KeyError, ValueError, OSError):
        return zoneinfo.ZoneInfo(text).key
    spelled = [zone for zone in zoneinfo.available_timezones() if zone.lower() == text.lower().replace(" ", "_")]
    if spelled:
        return spelled[0]
    known = known_zone(text)
    if not (known and isinstance(known[0], zoneinfo.ZoneInfo)):
        raise ValueError("a large city or an IANA time zone, like Berlin or Europe/Berlin")
    return known[0].key


def _times(text: str, wanted: int) -> str:
    if text.lower() in ("off", "no", "false", "none"):
        return "off" if wanted == 1 else ""
    found = [_time(part.strip()) for part in re.split(r"[-–—,]|to|and|until", text.lower())]
    if len(found) != wanted or not all(found):
        raise ValueError(f"{'a time like 08:00' if wanted == 1 else 'two times like 22:00-07:00 or 10pm-7am'}, or off")
    return "-".join(found)


def _time(text: str) -> str:
    """On the 24-hour clock; empty if it is no time."""
    found = re.fullmatch(r"(\d\d?)(?:[:.]([0-5]\d))? ?([ap]m)?", text)
    if not found or int(found[1]) > (12 if found[3] else 24):
        return ""
    hour = int(found[1]) % 12 + (12 if found[3] == "pm" else 0) if found[3] else int(found[1]) % 24
    return f"{hour:02}:{found[2] or '00'}"


def _hosts(text: str) -> tuple[str, ...]:
    from actors.common.machine.destinations import MOST_HOSTS, read_host
    from actors.common.toolkit.refusal import Refusal

    entries = tuple(dict.fromkeys(re.findall(r"[^\s,;]+", text)))
    try:
        names = {read_host(entry)[0] for entry in entries}
    except Refusal:
        raise ValueError(
            "aliases from your SSH config, user@address or name=user@address, but not here or all"
        ) from None
    if len(names) < len(entries) or len(entries) > MOST_HOSTS:
        raise ValueError(f"at most {MOST_HOSTS} hosts, each with a name of its own, as in name=user@address")
    return entries


def _listen(text: str) -> str:
    """A port alone is on loopback."""
    if text.lower() in ("off", "no", "false", "none"):
        return ""
    found = re.fullmatch(r"(?:http://)?(?:(?P<host>[\w.-]*|\[[\da-fA-F:]+\]):)?(?P<port>\d{1,5})/?", text)
    if not found or not 0 < int(found["port"]) < 65536:
        raise ValueError("host:port, like 127.0.0.1:8787")
    return f"{found['host'] or '127.0.0.1'}:{int(found['port'])}"


def convert(name: str, text: str) -> Any:
    """Raises ValueError with what the setting takes."""
    kind = KINDS[name]
    if name == "telegram_token":
        # People paste BotFather's whole message.
        tokens = set(
            re.findall(r"(?<!\d)\d++:[\w-]{30,}", text, re.ASCII) or re.findall(r"^\d+:[\w-]+$", text, re.ASCII)
        )
        if len(tokens) != 1:
            raise ValueError("a bot token from @BotFather, like 123456789:AbC…")
        return tokens.pop()
    if kind == tuple[int, ...]:
        if not re.fullmatch(r"(?:-?\d++[,;\s]*+)++", text := text.replace("−", "-").strip("[] ")):
            raise ValueError("numeric ids, separated by commas (not a @name)")
        return tuple(dict.fromkeys(map(int, re.findall(r"-?\d+", text))))
    if name == "hosts":
        return _hosts(text)
    if name == "listen":
        return _listen(text)
    if name == "ssh_config":
        return os.path.abspath(os.path.expanduser(text))
    if name == "web_private_hosts":
        return tuple(re.findall(r"[^\s,;]+", text))
    if name == "telegram_mtproto_address" and not re.fullmatch(r"\S+:\d{1,5}", text):
        raise ValueError("host:port")
    if kind == tuple[str, ...] or name == "remote_questions_channel_id":
        ids = re.findall(r"[^\s,;\[\]\"']+", text.replace("−", "-"))
        if not all(re.fullmatch(r"-?\d+|[A-Z][A-Z0-9]+", found) for found in ids) or (kind is str and len(ids) != 1):
            raise ValueError("given by id, not by name; friday remote finds ids for you")
        return ids[0] if kind is str else tuple(ids)
    if kind is float or kind is int:
        if not re.fullmatch(r"\d+(\.\d+)?" if kind is float else r"\d+", text) or not math.isfinite(float(text)):
            raise ValueError("a number")
        if name == "telegram_poll_seconds" and not 1 <= float(text) <= 50:
            raise ValueError("from 1 to 50")
        if name.startswith("remote_questions") and not float(text):
            raise ValueError("above 0")
        return float(text) if kind is float else int(text)
    if name.endswith("_url") or name == "proxy":
        schemes = ("http", "https", "socks5", "socks5h") if name == "proxy" else ("http", "https")
        if not re.match(rf"({'|'.join(schemes)})://[^/\s]\S*$", text) or not _host_in(text):
            raise ValueError(f"an address that begins with {':// or '.join(schemes)}://")
    if name in _CHOICES and (text := text.lower()) not in _CHOICES[name]:
        raise ValueError(f"one of {', '.join(_CHOICES[name])}")
    if name in SECRET_FIELDS and not re.fullmatch(r"[!-~]+", text):
        raise ValueError("one word of plain characters; something else was pasted with it")
    if name in ("goals_morning", "goals_evening", "quiet_hours"):
        return _times(text, 2 if name == "quiet_hours" else 1)
    if name == "timezone":
        return _zone(text)
    return text
