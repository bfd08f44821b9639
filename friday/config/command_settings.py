"""Reading the `commands` of config.yaml."""

from typing import Any

import yaml

from actors.common.settings import SavedCommand
from actors.common.toolkit.refusal import Refusal
from actors.shell.saved_syntax import MOST_SAVED, checked
from friday.config.nodes import TRUTHS, BadSetting, text_of
from friday.config.values import KINDS

_KEYS = ("run", "args", "host", "confirm", "about")


def _argument(name: yaml.Node, choices: yaml.Node) -> str:
    if isinstance(choices, yaml.SequenceNode):
        return f"{text_of(name)}:{'|'.join(map(text_of, choices.value))}"
    return f"{text_of(name)}:{text_of(choices)}" if text_of(choices) else text_of(name)


def _arguments(node: yaml.Node) -> tuple[str, ...]:
    """Names in a list, with or without their choices."""
    if isinstance(node, yaml.MappingNode):
        return tuple(_argument(name, choices) for name, choices in node.value)
    if isinstance(node, yaml.SequenceNode):
        return tuple(argument for item in node.value for argument in _arguments(item))
    return tuple(text_of(node).replace(",", " ").split())


def _details(node: yaml.MappingNode) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for key, value in node.value:
        name = {"command": "run", "description": "about"}.get(text_of(key).lower(), text_of(key).lower())
        if name not in _KEYS or name in given:
            raise BadSetting(key, f"a command takes, once each: {', '.join(_KEYS)}.")
        given[name] = _arguments(value) if name == "args" else text_of(value)
        if name == "confirm":
            if given[name].lower() not in TRUTHS:
                raise BadSetting(key, "confirm must be true or false.")
            given[name] = TRUTHS[given[name].lower()]
    return given


def read_commands(node: yaml.Node) -> tuple[SavedCommand, ...]:
    if not isinstance(node, yaml.MappingNode) or len(node.value) > MOST_SAVED:
        raise BadSetting(node, f"commands must be at most {MOST_SAVED} lines of name: command.")
    commands: dict[str, SavedCommand] = {}
    for key, value in node.value:
        name = text_of(key).lower().removeprefix("/")
        details = _details(value) if isinstance(value, yaml.MappingNode) else {"run": text_of(value)}
        if "_" in name and name in KINDS:
            raise BadSetting(key, f"{name} is a setting, and is indented as if it were a command.")
        if name in commands:
            raise BadSetting(key, f"there are two commands named {name}.")
        try:
            commands[name] = checked(SavedCommand(name, **{"run": "", **details}))
        except Refusal as refusal:
            raise BadSetting(key, str(refusal)) from None
    return tuple(commands.values())
