"""Saving settings: secrets to the vault, the rest to config.yaml with its comments and layout kept."""

import io
from typing import Any

import click
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from actors.common.files import write_private
from actors.common.settings import SECRET_FIELDS, variable
from friday import paths, vault
from friday.failure import EXIT_SETTINGS, Failure
from friday.settings import overriding, setting_name

_GROUPS = ("remote_questions", "telegram", "llm")


def _remove(mapping: dict[Any, Any], name: str, prefix: str = "") -> None:
    """In whichever way it was spelled or nested."""
    for key, value in list(mapping.items()):
        if (found := setting_name(prefix, str(key))) == name:
            del mapping[key]
        elif isinstance(value, dict) and name.startswith(f"{found}_"):
            _remove(value, name, found)
            if not value:
                del mapping[key]


def save(values: dict[str, Any], *, warn: bool = True) -> None:
    """An empty value removes its setting."""
    path = paths.private(paths.config_dir()) / "config.yaml"
    yaml, before = YAML(), path.read_bytes() if path.exists() else b""
    yaml.preserve_quotes = True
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
    for name, value in values.items():
        if name not in SECRET_FIELDS:
            _remove(config, name)
        if name not in SECRET_FIELDS and value:
            group = next((group for group in _GROUPS if name.startswith(f"{group}_")), None)
            if group and not config.get(group):
                config[group] = {}
            (config[group] if group else config)[name.removeprefix(f"{group}_")] = (
                list(value) if isinstance(value, tuple) else value
            )
    if config:
        yaml.dump(config, text)
    stored = vault.read_secrets()
    secrets = {name: value for name, value in (stored | values).items() if name in SECRET_FIELDS and value}
    if secrets != stored:
        vault.write_secrets(secrets)
    # It may be a link into a repository of dotfiles.
    write_private(path.resolve(), text.getvalue())
    for name, (value, where) in overriding().items() if warn else ():
        wanted = values.get(name)
        if name in values and value != (",".join(map(str, wanted)) if isinstance(wanted, tuple) else wanted):
            click.echo(f"Note: {where.removesuffix(', ' + variable(name))} overrides what was saved for {name}.")
