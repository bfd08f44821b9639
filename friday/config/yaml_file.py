"""Reading config.yaml. A file with faults is read piece by piece, so that each fault costs only its own piece."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from actors.common.runtime.lean_imports import import_libraries
from actors.common.settings import SECRET_FIELDS, variable
from friday.config.faults import (
    WHO_MAY_ACT,
    Fault,
    SettingsError,
    meant_by,
    no_such_setting,
)
from friday.config.nodes import BadSetting
from friday.config.values import KINDS, Found, setting_name
from friday.config.yaml_pieces import LISTS, Line, Piece, lines_of, pieces_of, settings_meant_in

_NO_YAML = "I cannot read this. Check its colon, quotes and indentation"
_NO_ENTRY = "expected name: value, with a space after the colon, and indented like its neighbours."


def _list_setting(name: str, node: yaml.Node) -> tuple[Any, ...]:
    if name == "commands":
        from friday.config.command_settings import read_commands

        return read_commands(node)
    import_libraries()
    from friday.config.trigger_settings import read_triggers

    return read_triggers(node)


def _walk(path: Path, node: yaml.Node, prefix: str, line: int) -> Iterator[Found]:
    where = f"{path}, line {line}"
    if node.tag.endswith(":null"):
        return
    if prefix in LISTS:
        yield Found(prefix, _list_setting(prefix, node), where)
    elif isinstance(node, yaml.MappingNode) and prefix not in KINDS and prefix.count("_") < 4:
        for key, value in node.value:
            yield from _walk(path, value, setting_name(prefix, str(key.value)), key.start_mark.line + 1)
    elif prefix in SECRET_FIELDS:
        raise SettingsError(f"{where}: a secret does not belong in this file. Put {variable(prefix)} in .env.")
    elif prefix not in KINDS and isinstance(node, yaml.ScalarNode) and (node.start_mark.line >= line or not prefix):
        raise SettingsError(f"{path}, line {node.start_mark.line + 1}: {_NO_ENTRY}")
    elif prefix not in KINDS:
        raise SettingsError(no_such_setting(prefix, where))
    else:
        items = node.value if isinstance(node, yaml.SequenceNode) else [node]
        if not all(isinstance(item, yaml.ScalarNode) for item in items):
            raise SettingsError(f"{where}: {prefix} takes a plain value.")
        text = ",".join(item.value for item in items)
        # YAML takes an indented line for more of the value above it.
        if meant_by(*re.findall(r"\s([a-z_]{1,50}):", text), loosely=False) & WHO_MAY_ACT:
            raise SettingsError(f"{path}, line {node.end_mark.line + 1}: {_NO_ENTRY}")
        yield Found(prefix, text, f"{where}, {prefix}")


def _settings_in(path: Path, content: bytes, last_line: int) -> list[Found]:
    try:
        # Nodes, not values: they keep their line numbers, and "08:00" or "no" stay as they were typed.
        root = yaml.compose(content, yaml.SafeLoader)
        return list(_walk(path, root, "", root.start_mark.line + 1)) if root else []
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise SettingsError(f"{path}, line {min(line, last_line)}: {_NO_YAML} ({error.problem}).") from None
    except yaml.YAMLError:
        raise SettingsError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (OverflowError, RecursionError, ValueError):
        raise SettingsError(f"{path}, line {last_line} or above: I cannot read this as YAML.") from None
    except BadSetting as error:
        raise SettingsError(f"{path}, {error}") from None


def _read_piece(path: Path, lines: list[Line], piece: Piece, heading: Line | None = None) -> list[Found | Fault]:
    """`heading` is the line that the piece is nested under. The file's other lines are read as empty."""
    first, last = piece[0].number, piece[-1].number
    # Within a command of several lines, what looks like a comment is part of it.
    own = [line for line in lines[first - 1 : last] if line.indent or not line.is_blank]
    by_number = {line.number: line.text for line in (heading, *own) if line}
    content = b"".join(by_number.get(number, b"") + b"\n" for number in range(1, last + 1))
    group = (heading or piece[0]).key()
    try:
        return list(_settings_in(path, content, last))
    except SettingsError as error:
        fault = Fault(str(error), settings_meant_in(piece, group))
    if heading or not piece[0].is_heading or group in KINDS:
        return [fault]
    inner = [found for each in pieces_of(piece[1:], group) for found in _read_piece(path, lines, each, piece[0])]
    if _has_fault(inner):
        return inner
    # Each is fine by itself: two commands have one name, or there are too many triggers.
    return [fault] if group == "triggers" else [*inner, fault]


def _has_fault(results: list[Found | Fault]) -> bool:
    return any(isinstance(found, Fault) for found in results)


def _with_lists_joined(results: list[Found | Fault]) -> list[Found | Fault]:
    parts = [found for found in results if isinstance(found, Found) and found.name in LISTS]
    triggers = tuple(trigger for part in parts if part.name == "triggers" for trigger in part.value)
    commands = [command for part in parts if part.name == "commands" for command in part.value]
    names = [command.name for command in commands]
    unambiguous = tuple(command for command in commands if names.count(command.name) == 1)
    others = [found for found in results if found not in parts]
    return [*others, Found("triggers", triggers, ""), Found("commands", unambiguous, "")]


def read_yaml(path: Path) -> list[Found | Fault]:
    content = path.read_bytes()
    lines = lines_of(content)
    try:
        return list(_settings_in(path, content, len(lines)))
    except SettingsError as error:
        of_the_whole = str(error)
    if b"\0" in content:
        # UTF-16 cannot be cut into lines as bytes, so any setting may be the faulty one.
        return [Fault(of_the_whole, WHO_MAY_ACT)]
    results = [found for piece in pieces_of(lines) for found in _read_piece(path, lines, piece)]
    if not _has_fault(results):
        # It was in a comment or between the pieces, and cost no setting.
        results.append(Fault(of_the_whole, frozenset()))
    return _with_lists_joined(results)
