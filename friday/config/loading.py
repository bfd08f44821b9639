"""Loading settings: the environment first, then .env, the saved secrets and config.yaml."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from actors.common.runtime.extras import install_hint, is_installed
from actors.common.settings import Settings, variable
from actors.common.text.spelling import near_matches
from friday import paths
from friday.config import secrets as vault
from friday.config.faults import WHO_MAY_ACT, Fault, SettingsError, meant_by, no_such_setting
from friday.config.values import KINDS, Found, convert

if TYPE_CHECKING:
    from dotenv.parser import Binding

_ASKED_IN_SET_UP = ("timezone", "llm_provider", "llm_base_url", "telegram_chat_id", "telegram_token")
# Neither of a pair is used without the other. A provider without its address would get the key and the conversation.
_PAIRS = (
    {"llm_provider", "llm_base_url"},
    {"llm_fallback_provider", "llm_fallback_base_url"},
    {"telegram_api_id", "telegram_api_hash"},
)


class Reading(NamedTuple):
    """Every setting that is valid, and what is wrong with the rest. Nothing may run on a fault in who may act."""

    settings: Settings
    faults: tuple[Fault, ...]


def _about(text: str, *settings: str) -> Fault:
    return Fault(text, frozenset(settings))


def _read_dotenv(path: Path) -> Iterator[Found | Fault]:
    from dotenv.parser import parse_stream

    try:
        with path.open(encoding="utf-8-sig") as stream:
            entries = list(parse_stream(stream))
    except UnicodeError:
        yield Fault(f"{path} is not UTF-8 text. Save it as UTF-8.", WHO_MAY_ACT)
        return
    for entry in entries:
        source = entry.original.string
        where = f"{path}, line {entry.original.line + source[: len(source) - len(source.lstrip())].count(chr(10))}"
        if found := _dotenv_entry(entry, where):
            yield found


def _dotenv_entry(entry: "Binding", where: str) -> Found | Fault | None:
    key, value = entry.key or "", entry.value
    has_two_settings = re.search(r"\sFRIDAY_\w+=", value or "")
    if entry.error or (key and value is None) or has_two_settings:
        text = entry.original.string.strip()
        typed = [re.split(r"[=:\d]", text)[0], *re.findall(r"FRIDAY_[A-Z_]{1,50}", text)]
        names = (re.sub(r"^(?:export_)?(?:friday_)?", "", "_".join(each[:100].lower().split())) for each in typed)
        return Fault(f"{where}: expected NAME=value, one to a line.", meant_by(*names))
    prefix, _, name = key.lower().partition("_")
    if not value:
        return None
    if prefix != "friday":
        # Other programs' variables may be here too.
        is_ours = (name in KINDS and near_matches(prefix, ["friday"], 0.8)) or key.lower() == "auto_lock_minutes"
        return Fault(f"{where}: a setting's name begins with FRIDAY_.", meant_by(name)) if is_ours else None
    if name in KINDS:
        return Found(name, value, f"{where}, {key}")
    return Fault(no_such_setting(name, where, key), meant_by(name.partition(":")[0]))


def _read_yaml(path: Path) -> list[Found | Fault]:
    from friday.config.yaml_file import read_yaml

    return read_yaml(path)


def _read_vault(path: Path) -> list[Found | Fault]:
    return [Found(name, text, f"The saved {name}") for name, text in vault.read_secrets().items()]


def _from_file(path: Path, read: Callable[[Path], Any]) -> list[Found | Fault]:
    try:
        return list(read(path)) if path.exists() else []
    except OSError as error:
        return [Fault(f"{error.filename}: {error.strerror}.", WHO_MAY_ACT)]
    except vault.Unopenable as error:
        return [Fault(str(error), WHO_MAY_ACT)]


def _from_environment() -> list[Found | Fault]:
    return [Found(name, os.environ.get(variable(name), ""), variable(name)) for name in KINDS]


def overriding(*, environment: bool = True) -> dict[str, tuple[str, str]]:
    """What .env and the environment set, and where."""
    results = _from_file(paths.config_dir() / ".env", _read_dotenv) + (_from_environment() if environment else [])
    return {each.name: (each.value, each.where) for each in results if isinstance(each, Found) and each.value.strip()}


def _converted(found: list[Found], faults: list[Fault]) -> dict[str, Any]:
    """For each setting, the last of its values that is valid."""
    values: dict[str, Any] = {}
    for name, given, where in reversed(found):
        if name not in values and str(given).strip():
            try:
                values[name] = convert(name, given.strip()) if isinstance(given, str) else given
            except ValueError as wanted:
                faults.append(_about(f"{where} must be {wanted}.", name))
    return values


def _without_faulty(values: dict[str, Any], faults: list[Fault]) -> Settings:
    faulty = {name for fault in faults for name in fault.settings}
    unused = {name for pair in _PAIRS if pair & faulty for name in pair}
    kept = {name: value for name, value in values.items() if name not in unused}
    return Settings(paths.config_dir(), paths.data_dir(), **kept)


def _read_each() -> tuple[dict[str, Any], list[Fault], list[Fault]]:
    """The values; the faults of the files; and those of the values."""
    results = _from_file(paths.config_dir() / "config.yaml", _read_yaml)
    results += _from_file(vault.vault_path(), _read_vault)
    results += _from_file(paths.config_dir() / ".env", _read_dotenv)
    results += _from_environment()
    of_values: list[Fault] = []
    values = _converted([each for each in results if isinstance(each, Found)], of_values)
    return values, [each for each in results if isinstance(each, Fault)], of_values[::-1]


def read_settings() -> Reading:
    values, of_files, of_values = _read_each()
    faults = of_files + of_values
    already_faulty = {name for fault in faults for name in fault.settings}
    settings = _without_faulty(values, faults)
    mismatches = (*_check_together(settings), *_check_questions(settings))
    # What only follows from another fault is not worth telling.
    faults += [fault for fault in mismatches if not fault.settings & already_faulty]
    return Reading(_without_faulty(values, faults), tuple(dict.fromkeys(faults)))


def load(*, whole: bool = True) -> Settings:
    """Raises on any fault. Set-up passes `whole=False`, since it is there to complete what is half set."""
    if whole:
        settings, faults = read_settings()
    else:
        values, of_files, of_values = _read_each()
        settings = Settings(paths.config_dir(), paths.data_dir(), **values)
        faults = (*of_files, *(fault for fault in of_values if fault.settings.isdisjoint(_ASKED_IN_SET_UP)))
    if faults:
        raise SettingsError("\n".join(fault.text for fault in faults))
    return settings


def _check_together(settings: Settings) -> Iterator[Fault]:
    only_asks = settings.remote_questions_channel in ("", "telegram") and settings.remote_questions_channel_id
    if bool(settings.telegram_token) != bool(settings.telegram_chat_id or only_asks):
        missing = "telegram_chat_id" if settings.telegram_token else "telegram_token"
        yield _about(
            f"Telegram needs both a token and a chat, and {missing} ({variable(missing)}) is not set.", missing
        )
    if any(chat < 0 for chat in settings.telegram_chat_id) and not settings.telegram_user_id:
        yield _about(
            "A group chat needs FRIDAY_TELEGRAM_USER_ID, or every member could run commands.", "telegram_user_id"
        )
    if bool(settings.telegram_api_id) != bool(settings.telegram_api_hash):
        yield _about(
            "MTProto needs both FRIDAY_TELEGRAM_API_ID and FRIDAY_TELEGRAM_API_HASH; only one is set.",
            "telegram_api_id",
        )
    if settings.uses_mtproto and not is_installed("mtproto"):
        yield _about(f"For MTProto, {install_hint('mtproto')}.", "telegram_api_id")
    if settings.llm_provider == "custom" and not settings.llm_base_url:
        yield _about("The custom provider needs FRIDAY_LLM_BASE_URL.", "llm_base_url")


def _check_questions(settings: Settings) -> Iterator[Fault]:
    service, place = settings.remote_questions_channel or "telegram", settings.remote_questions_channel_id
    where = ("remote_questions_channel", "remote_questions_channel_id")
    if service == "telegram" and place and not place.lstrip("-").isdecimal():
        yield _about("remote_questions: that channel_id is no Telegram chat. Set channel to slack or discord.", *where)
    if service != "telegram" and not (place and getattr(settings, f"{service}_token")):
        yield _about(
            f"Questions on {service} need a channel_id and {variable(service)}_TOKEN. Run: friday remote {service}",
            *where,
        )
    shared = service != "telegram" or (place.startswith("-") and not settings.telegram_user_id)
    if shared and not settings.remote_questions_user_ids:
        yield _about(
            f"remote_questions needs user_ids, or anyone there could answer. Run: friday remote {service}",
            "remote_questions_user_ids",
        )
