"""Saving settings: secrets to the vault, the rest to config.yaml with its comments and layout kept."""

import contextlib
import io
from typing import Any

import click
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from actors.common.settings import SECRET_FIELDS, variable
from actors.common.storage.files import write_private
from friday import paths
from friday.config import secrets as vault
from friday.config.loading import overriding
from friday.config.values import convert, setting_name
from friday.failure import EXIT_SETTINGS, Failure

_GROUPS = ("remote_questions", "telegram", "llm")


def _holder(mapping: dict[Any, Any], name: str, prefix: str = "") -> tuple[dict[Any, Any], Any] | None:
    """The mapping and key that hold a setting, in whichever way it was spelled or nested."""
    for key, value in mapping.items():
        if (found := setting_name(prefix, str(key))) == name:
            return mapping, key
        if isinstance(value, dict) and name.startswith(f"{found}_") and (inner := _holder(value, name, found)):
            return inner
    return None


def _says(name: str, written: Any, value: Any) -> bool:
    with contextlib.suppress(ValueError):
        return bool(
            convert(name, ",".join(map(str, written)) if isinstance(written, list) else str(written).strip()) == value
        )
    return False


def _put(config: dict[Any, Any], name: str, value: Any) -> bool:
    """True if that changed anything. A key is emptied rather than removed, since comments hang on it."""
    stored = list(value) if isinstance(value, tuple) else value
    if found := _holder(config, name):
        mapping, key = found
        changed = not _says(name, mapping[key], value) if value else mapping[key] is not None
        mapping[key] = stored or None if changed else mapping[key]
        return changed
    group = next((group for group in _GROUPS if name.startswith(f"{group}_")), None)
    if value and group and not config.get(group):
        config[group] = {}
    if value:
        (config[group] if group else config)[name.removeprefix(f"{group}_")] = stored
    return bool(value)


def save(values: dict[str, Any]) -> None:
    """An empty value clears its setting. Nothing is saved that .env would override with something else."""
    for name, (written, where) in overriding(environment=False).items():
        if name in values and not _says(name, written, values[name]):
            raise Failure(
                f"{where} says otherwise, and would win. Change or remove that line, and try again.", EXIT_SETTINGS
            )
    path = paths.private(paths.config_dir()) / "config.yaml"
    yaml, before = YAML(), path.read_bytes() if path.exists() else b""
    # Folding a long line can change a command.
    yaml.preserve_quotes, yaml.width = True, 1 << 30
    yaml.indent(mapping=2, sequence=4, offset=2)
    try:
        config = yaml.load(before)
    except YAMLError as error:
        raise Failure(
            f"I cannot update {path}: {getattr(error, 'problem', 'it is not YAML')}.", EXIT_SETTINGS
        ) from None
    # A file of nothing but comments loads as nothing.
    text = io.BytesIO()
    text.write(before.rstrip() + b"\n" if config is None and before.strip() else b"")
    config = {} if config is None else config
    if not isinstance(config, dict) or any(not isinstance(config.get(group) or {}, dict) for group in _GROUPS):
        raise Failure(f"I cannot update {path} until its mistake is mended. Nothing was changed.", EXIT_SETTINGS)
    stored = vault.read_secrets()
    secrets = {name: value for name, value in (stored | values).items() if name in SECRET_FIELDS and value}
    if secrets != stored:
        vault.write_secrets(secrets)
    if sum(_put(config, name, value) for name, value in values.items() if name not in SECRET_FIELDS):
        yaml.dump(config, text)
        # It may be a link into a repository of dotfiles.
        write_private(path.resolve(), text.getvalue())
    for name, (written, where) in overriding().items():
        if name in values and where == variable(name) and not _says(name, written, values[name]):
            click.echo(f"Note: in this shell, {where} overrides what was saved. Unset it before you start FRIDAY here.")
