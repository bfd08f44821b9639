"""Loading settings: the environment first, then .env, the saved secrets and config.yaml. No error repeats a value."""

import contextlib
import math
import os
import re
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from actors.agent.providers import PROVIDERS
from actors.common.runtime.extras import install_hint, is_installed
from actors.common.runtime.lean_imports import import_libraries
from actors.common.settings import SECRET_FIELDS, Settings, variable
from actors.common.text.spelling import near_matches
from friday import paths
from friday.config import secrets as vault

_KINDS = {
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

_ASKED_IN_SET_UP = ("timezone", "llm_provider", "llm_base_url", "telegram_chat_id", "telegram_token")

# A setting's name, its text, and where it was found.
Found = tuple[str, Any, str]


class SettingsError(Exception):
    pass


def _unknown(name: str, where: str) -> SettingsError:
    near = near_matches(name, _KINDS)
    return SettingsError(f"{where}: there is no such setting." + (f" Did you mean {near[0]}?" if near else ""))


def setting_name(prefix: str, key: str) -> str:
    """A key of config.yaml may be nested, so `telegram: {chat_id: 1}` is telegram_chat_id."""
    name = key.strip().lower().replace("-", "_").removeprefix("friday_")
    return f"{prefix}_{name}" if prefix else name


def _from_yaml(path: Path) -> Iterator[Found]:
    import yaml

    from friday.config.nodes import BadSetting

    def walk(node: yaml.Node, prefix: str, line: int) -> Iterator[Found]:
        where = f"{path}, line {line}"
        if prefix == "triggers" and not node.tag.endswith(":null"):
            import_libraries()
            from friday.config.trigger_settings import read_triggers

            try:
                yield prefix, read_triggers(node), where
            except BadSetting as error:
                raise SettingsError(f"{path}, {error}") from None
        elif prefix == "commands" and not node.tag.endswith(":null"):
            from friday.config.command_settings import read_commands

            try:
                yield prefix, read_commands(node), where
            except BadSetting as error:
                raise SettingsError(f"{path}, {error}") from None
        elif isinstance(node, yaml.MappingNode) and prefix not in _KINDS and prefix.count("_") < 4:
            for key, value in node.value:
                yield from walk(value, setting_name(prefix, str(key.value)), key.start_mark.line + 1)
        elif node.tag.endswith(":null"):
            return
        elif prefix in SECRET_FIELDS:
            raise SettingsError(f"{where}: a secret does not belong in this file. Put {variable(prefix)} in .env.")
        elif prefix not in _KINDS:
            raise _unknown(prefix, f"{where}, {prefix}") if prefix else SettingsError(f"{where}: expected name: value.")
        else:
            items = node.value if isinstance(node, yaml.SequenceNode) else [node]
            if not all(isinstance(item, yaml.ScalarNode) for item in items):
                raise SettingsError(f"{where}: {prefix} takes a plain value.")
            yield prefix, ",".join(item.value for item in items), f"{where}, {prefix}"

    try:
        # Nodes, not values: they keep their line numbers, and "08:00" or "no" stay as they were typed.
        root = yaml.compose(path.read_bytes(), yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise SettingsError(f"{path}, line {line}: {error.problem}.") from None
    except yaml.YAMLError:
        raise SettingsError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if root:
        yield from walk(root, "", 1)


def _from_dotenv(path: Path) -> Iterator[Found]:
    from dotenv.parser import parse_stream

    try:
        with path.open(encoding="utf-8-sig") as stream:
            entries = list(parse_stream(stream))
    except UnicodeError:
        raise SettingsError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    for entry in entries:
        source = entry.original.string
        where = f"{path}, line {entry.original.line + source[: len(source) - len(source.lstrip())].count(chr(10))}"
        if entry.error or (entry.key and entry.value is None):
            raise SettingsError(f"{where}: expected NAME=value.")
        if entry.key and entry.value and entry.key.upper().startswith("FRIDAY_"):
            name = entry.key.lower().removeprefix("friday_")
            if name not in _KINDS:
                raise _unknown(name, f"{where}, {entry.key}")
            yield name, entry.value, f"{where}, {entry.key}"


def _times(text: str, wanted: int) -> str:
    if text.lower() in ("off", "no", "false", "none"):
        return "off" if wanted == 1 else ""
    found = [
        re.fullmatch(r"([01]?\d|2[0-4])(?:[:.]([0-5]\d))?", part)
        for part in map(str.strip, re.split(r"[-–—,]|to", text))
    ]
    if len(found) != wanted or not all(found):
        raise ValueError(
            f"{'a time like 08:00' if wanted == 1 else 'two times like 22:00-07:00'} on the 24-hour clock, or off"
        )
    return "-".join(f"{int(time[1]) % 24:02}:{time[2] or '00'}" for time in found if time)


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
    kind = _KINDS[name]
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
        return float(text) if kind is float else int(text)
    if name.endswith("_url") or name == "proxy":
        schemes = ("http", "https", "socks5", "socks5h") if name == "proxy" else ("http", "https")
        if not re.match(rf"({'|'.join(schemes)})://[^/\s]\S*$", text) or not urlsplit(text).hostname:
            raise ValueError(f"an address that begins with {':// or '.join(schemes)}://")
    if name in _CHOICES and (text := text.lower()) not in _CHOICES[name]:
        raise ValueError(f"one of {', '.join(_CHOICES[name])}")
    if name in SECRET_FIELDS and not re.fullmatch(r"[!-~]+", text):
        raise ValueError("one word of plain characters; something else was pasted with it")
    if name in ("goals_morning", "goals_evening", "quiet_hours"):
        return _times(text, 2 if name == "quiet_hours" else 1)
    if name == "timezone":
        import zoneinfo

        with contextlib.suppress(KeyError, ValueError, OSError):
            return zoneinfo.ZoneInfo(text).key
        spelled = [zone for zone in zoneinfo.available_timezones() if zone.lower() == text.lower().replace(" ", "_")]
        if not spelled:
            raise ValueError("an IANA time zone, like Europe/Berlin")
        return spelled[0]
    return text


def overriding(*, environment: bool = True) -> dict[str, tuple[str, str]]:
    """What .env and the environment set, and where."""
    found = list(_from_dotenv(path)) if (path := paths.config_dir() / ".env").exists() else []
    found += [(name, os.environ.get(variable(name), ""), variable(name)) for name in _KINDS if environment]
    return {name: (text, where) for name, text, where in found if text.strip()}


def load(*, whole: bool = True) -> Settings:
    """Set-up passes `whole=False`, since it is there to complete what is half set."""
    folder = paths.config_dir()
    try:
        found = list(_from_yaml(path)) if (path := folder / "config.yaml").exists() else []
        found += [(name, text, f"The saved {name}") for name, text in vault.read_secrets().items()]
        found += [(name, text, where) for name, (text, where) in overriding().items()]
    except OSError as error:
        raise SettingsError(f"{error.filename}: {error.strerror}.") from None
    except vault.Unopenable as error:
        raise SettingsError(str(error)) from None
    values = {}
    for name, (given, where) in {name: (given, where) for name, given, where in found if str(given).strip()}.items():
        try:
            values[name] = convert(name, given.strip()) if isinstance(given, str) else given
        except ValueError as wanted:
            if whole or name not in _ASKED_IN_SET_UP:
                raise SettingsError(f"{where} must be {wanted}.") from None
    settings = Settings(folder, paths.data_dir(), **values)
    if whole:
        _check_together(settings)
        _check_questions(settings)
    return settings


def _check_together(settings: Settings) -> None:
    only_asks = settings.remote_questions_channel in ("", "telegram") and settings.remote_questions_channel_id
    if bool(settings.telegram_token) != bool(settings.telegram_chat_id or only_asks):
        raise SettingsError("Telegram needs both FRIDAY_TELEGRAM_TOKEN and FRIDAY_TELEGRAM_CHAT_ID; only one is set.")
    if any(chat < 0 for chat in settings.telegram_chat_id) and not settings.telegram_user_id:
        raise SettingsError("A group chat needs FRIDAY_TELEGRAM_USER_ID, or every member could run commands.")
    if bool(settings.telegram_api_id) != bool(settings.telegram_api_hash):
        raise SettingsError("MTProto needs both FRIDAY_TELEGRAM_API_ID and FRIDAY_TELEGRAM_API_HASH; only one is set.")
    if settings.uses_mtproto and not is_installed("mtproto"):
        raise SettingsError(f"For MTProto, {install_hint('mtproto')}.")
    if settings.llm_provider == "custom" and not settings.llm_base_url:
        raise SettingsError("The custom provider needs FRIDAY_LLM_BASE_URL.")
    if not 1 <= settings.telegram_poll_seconds <= 50:
        raise SettingsError("FRIDAY_TELEGRAM_POLL_SECONDS must be from 1 to 50.")


def _check_questions(settings: Settings) -> None:
    service, place = settings.remote_questions_channel or "telegram", settings.remote_questions_channel_id
    if service == "telegram" and place and not place.lstrip("-").isdecimal():
        raise SettingsError("remote_questions: that channel_id is no Telegram chat. Set channel to slack or discord.")
    if service != "telegram" and not (place and getattr(settings, f"{service}_token")):
        raise SettingsError(
            f"Questions on {service} need a channel_id and {variable(service)}_TOKEN. Run: friday remote {service}"
        )
    shared = service != "telegram" or (place.startswith("-") and not settings.telegram_user_id)
    if shared and not settings.remote_questions_user_ids:
        raise SettingsError(
            f"remote_questions needs user_ids, or anyone there could answer. Run: friday remote {service}"
        )
    if not (settings.remote_questions_poll_interval_seconds > 0 and settings.remote_questions_timeout_minutes > 0):
        raise SettingsError("remote_questions: the timeout and the poll interval must be above 0.")
