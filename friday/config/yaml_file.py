"""Reading config.yaml. A file with faults is read piece by piece, so that each fault costs only its own piece."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from actors.common.runtime.lean_imports import import_libraries
from actors.common.settings import SECRET_FIELDS, variable
from friday.config.faults import (
    WHO_MAY_ACT,
    Fault,
    SettingsError,
    meant_by,
    no_such_setting,
    spelled_like,
)
from friday.config.nodes import BadSetting
from friday.config.values import KINDS, Found, setting_name

_LISTS = ("triggers", "commands")
# Cut off from the trigger or command above them, these would let it run on another host, or unasked.
_SAFEGUARDS = ("host", "confirm")


class _Line(NamedTuple):
    number: int
    text: bytes

    @property
    def is_blank(self) -> bool:
        return self.text.strip()[:1] in (b"", b"#")

    @property
    def indent(self) -> int:
        return len(self.text) - len(self.text.lstrip())

    @property
    def is_item(self) -> bool:
        return self.text.lstrip().startswith(b"-")

    def keys(self, group: str = "") -> list[str]:
        """The names that it seems to set, even if it is no YAML."""
        text = "" if self.is_blank else self.text.decode(errors="replace").lower().replace("-", "_")
        words = re.findall(r"[a-z][a-z_]*", text.partition(": ")[0])
        if words and {words[0], f"{group}_{words[0]}"} & KINDS.keys():
            words = words[:1]
        # Two lines may have been joined, or written in braces.
        others = re.findall(r"([a-z_]{1,50}):(?!//)", text.partition(": ")[2])
        return [setting_name("", "_".join(words)[:100]), *others] if words else others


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
    if prefix in _LISTS:
        yield Found(prefix, _list_setting(prefix, node), where)
    elif isinstance(node, yaml.MappingNode) and prefix not in KINDS and prefix.count("_") < 4:
        for key, value in node.value:
            yield from _walk(path, value, setting_name(prefix, str(key.value)), key.start_mark.line + 1)
    elif prefix in SECRET_FIELDS:
        raise SettingsError(f"{where}: a secret does not belong in this file. Put {variable(prefix)} in .env.")
    elif not prefix:
        raise SettingsError(f"{where}: expected name: value, with a space after the colon.")
    elif prefix not in KINDS:
        raise SettingsError(no_such_setting(prefix, f"{where}, {prefix}"))
    else:
        items = node.value if isinstance(node, yaml.SequenceNode) else [node]
        if not all(isinstance(item, yaml.ScalarNode) for item in items):
            raise SettingsError(f"{where}: {prefix} takes a plain value.")
        yield Found(prefix, ",".join(item.value for item in items), f"{where}, {prefix}")


def _settings_in(path: Path, content: bytes, last_line: int) -> list[Found]:
    try:
        # Nodes, not values: they keep their line numbers, and "08:00" or "no" stay as they were typed.
        root = yaml.compose(content, yaml.SafeLoader)
        return list(_walk(path, root, "", root.start_mark.line + 1)) if root else []
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise SettingsError(f"{path}, line {min(line, last_line)}: {error.problem}.") from None
    except yaml.YAMLError:
        raise SettingsError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except BadSetting as error:
        raise SettingsError(f"{path}, {error}") from None


def _pieces(lines: list[_Line], *, is_top: bool) -> list[list[_Line]]:
    """Each entry of a mapping or list, with the lines that belong to it."""
    first = next((line for line in lines if not line.is_blank), None)
    if first is None:
        return []
    indent, are_items = (0, False) if is_top else (first.indent, first.is_item)
    pieces: list[list[_Line]] = []
    for line in lines[lines.index(first) :]:
        has_own_name = any(key not in _SAFEGUARDS for key in line.keys()[:1])
        begins_entry = line.indent <= indent and line.is_item == are_items and (line.is_item or has_own_name)
        if begins_entry or not pieces:
            pieces.append([])
        pieces[-1].append(line)
    return pieces


def _meant_in(lines: list[_Line], group: str) -> frozenset[str]:
    keys = [key for line in lines for key in line.keys(group)]
    if group in _LISTS:
        # A saved command may be called "users".
        return spelled_like(keys)
    names = [*keys, *(f"{group}_{key}" for key in keys if key != group)]
    return frozenset().union(*map(meant_by, names))


def _read_piece(path: Path, lines: list[_Line], heading: _Line | None = None) -> list[Found | Fault]:
    """`heading` is the line that the piece is nested under."""
    by_number = {line.number: line.text for line in (heading, *lines) if line}
    content = b"\n".join(by_number.get(number, b"") for number in range(1, lines[-1].number + 1)) + b"\n"
    try:
        return list(_settings_in(path, content, max(line.number for line in lines if not line.is_blank)))
    except SettingsError as error:
        group = next(iter((heading or lines[0]).keys()), "")
        fault = Fault(str(error), _meant_in(lines, group))
    is_heading = re.fullmatch(rb"[\w-]+:\s*(?:#.*)?", lines[0].text)
    if heading or not is_heading or group in KINDS:
        return [fault]
    inner = [found for piece in _pieces(lines[1:], is_top=False) for found in _read_piece(path, piece, lines[0])]
    return inner if any(isinstance(found, Fault) for found in inner) else [fault]


def _with_lists_joined(results: list[Found | Fault]) -> list[Found | Fault]:
    joined: list[Found | Fault] = []
    lists: dict[str, Found] = {}
    for found in results:
        if isinstance(found, Found) and found.name in _LISTS:
            earlier = lists[found.name].value if found.name in lists else ()
            lists[found.name] = found._replace(value=(*earlier, *found.value))
        else:
            joined.append(found)
    return [*joined, *lists.values()]


def read_yaml(path: Path) -> list[Found | Fault]:
    content = path.read_bytes()
    lines = [_Line(*numbered) for numbered in enumerate(content.removeprefix(b"\xef\xbb\xbf").splitlines(), 1)]
    try:
        return list(_settings_in(path, content, len(lines)))
    except SettingsError as error:
        unreadable = Fault(str(error), WHO_MAY_ACT)
    # UTF-16 cannot be cut into lines as bytes.
    pieces = [] if b"\0" in content else _pieces(lines, is_top=True)
    results = [found for piece in pieces for found in _read_piece(path, piece)]
    if not any(isinstance(found, Fault) for found in results):
        results.append(unreadable._replace(settings=frozenset()) if pieces else unreadable)
    return _with_lists_joined(results)
