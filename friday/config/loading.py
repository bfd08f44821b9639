"""Loading settings: the environment first, then .env, the saved secrets and config.yaml. No error repeats a value."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from actors.common.runtime.extras import install_hint, is_installed
from actors.common.runtime.lean_imports import import_libraries
from actors.common.settings import SECRET_FIELDS, Settings, variable
from actors.common.text.spelling import near_matches
from friday import paths
from friday.config import secrets as vault
from friday.config.values import KINDS, convert

_ASKED_IN_SET_UP = ("timezone", "llm_provider", "llm_base_url", "telegram_chat_id", "telegram_token")

# A setting's name, its text, and where it was found.
Found = tuple[str, Any, str]


class SettingsError(Exception):
    pass


def _unknown(name: str, where: str) -> SettingsError:
    near = near_matches(name, KINDS)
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
        elif isinstance(node, yaml.MappingNode) and prefix not in KINDS and prefix.count("_") < 4:
            for key, value in node.value:
                yield from walk(value, setting_name(prefix, str(key.value)), key.start_mark.line + 1)
        elif node.tag.endswith(":null"):
            return
        elif prefix in SECRET_FIELDS:
            raise SettingsError(f"{where}: a secret does not belong in this file. Put {variable(prefix)} in .env.")
        elif prefix not in KINDS:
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
            if name not in KINDS:
                raise _unknown(name, f"{where}, {entry.key}")
            yield name, entry.value, f"{where}, {entry.key}"


def overriding(*, environment: bool = True) -> dict[str, tuple[str, str]]:
    """What .env and the environment set, and where."""
    found = list(_from_dotenv(path)) if (path := paths.config_dir() / ".env").exists() else []
    found += [(name, os.environ.get(variable(name), ""), variable(name)) for name in KINDS if environment]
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
