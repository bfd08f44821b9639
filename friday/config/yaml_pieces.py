"""Cutting a faulty config.yaml into its entries, and telling what each was meant to set, without parsing it."""

import re
from typing import NamedTuple

from actors.common.text.spelling import near_matches
from friday.config.faults import meant_by, spelled_like
from friday.config.values import KINDS, setting_name

LISTS = ("triggers", "commands")
# The keys inside a trigger or a saved command.
_DETAILS = [
    "when",
    "name",
    "message",
    "command",
    "prompt",
    "host",
    "notify_remote",
    "run",
    "args",
    "confirm",
    "about",
    "description",
]


class Line(NamedTuple):
    number: int
    text: bytes

    @property
    def is_blank(self) -> bool:
        return self.text.strip() in (b"", b"---") or self.text.lstrip().startswith(b"#")

    @property
    def indent(self) -> int:
        return len(self.text) - len(self.text.lstrip())

    @property
    def is_item(self) -> bool:
        return self.text.lstrip().startswith(b"-")

    @property
    def is_heading(self) -> bool:
        """Like `telegram:`, with its value on the lines below."""
        return bool(re.fullmatch(rb"\s*[\w-]+:\s*(?:#.*)?", self.text))

    def key(self, group: str = "") -> str:
        """`Auto lock minutes 5` gives auto_lock_minutes. Under `llm:`, `model deepseek-chat` gives model."""
        words = re.findall(r"[a-z][a-z_]*", self._plain.partition(": ")[0])
        if words and (words[0] in KINDS or f"{group}_{words[0]}" in KINDS):
            return str(words[0])
        return setting_name("", "_".join(words)[:100])

    def later_keys(self) -> list[str]:
        """Two lines may have been joined, or written in braces."""
        return re.findall(r"([a-z_]{1,50}):(?!//)", self._plain.partition(": ")[2])

    @property
    def _plain(self) -> str:
        return self.text.decode(errors="replace").lower().replace("-", "_")


Piece = list[Line]


def lines_of(content: bytes) -> list[Line]:
    numbered = enumerate(content.removeprefix(b"\xef\xbb\xbf").splitlines(), 1)
    return [Line(number, text) for number, text in numbered]


def _is_stray_detail(piece: Piece) -> bool:
    """Like a `host:` or `confirm:` that has slipped out of the trigger or command above it."""
    first = piece[0]
    if first.is_item or first.key() in (*KINDS, *LISTS) or (first.is_heading and first.key() not in _DETAILS):
        return False
    return any(near_matches(line.key(), _DETAILS, 0.75) for line in piece)


def pieces_of(lines: list[Line], group: str = "") -> list[Piece]:
    """The entries of the file, or of those lines under the heading `group`."""
    filled = [line for line in lines if not line.is_blank]
    if not filled:
        return []
    indent, are_items = (filled[0].indent, filled[0].is_item) if group else (0, False)
    entries: list[Piece] = []
    for line in filled:
        is_at_the_margin = line.indent <= indent and line.is_item == are_items
        if not entries or (is_at_the_margin and (line.is_item or line.key())):
            entries.append([])
        entries[-1].append(line)
    pieces: list[Piece] = []
    for entry in entries:
        # Without it, that one might run on another host, or unasked. So they stand or fall together.
        if pieces and (group or pieces[-1][0].key()) in LISTS and _is_stray_detail(entry):
            pieces[-1] += entry
        else:
            pieces.append(entry)
    return pieces


def settings_meant_in(piece: Piece, group: str) -> frozenset[str]:
    """`group` is the heading that the piece is under, or else its own first key."""
    keys = [key for line in piece for key in (line.key(group), *line.later_keys()) if key]
    if group in LISTS:
        # A command's name and text may hold any word, such as "listen".
        details = [line.key() for line in piece[1:] if re.match(rb"\s*[\w-]+:", line.text)]
        details = [] if piece[0].key() in LISTS and piece[0].is_heading else details
        return spelled_like(key for key in keys if "_" in key) | meant_by(*details, loosely=False)
    if not piece[0].indent:
        is_group = any(name.startswith(f"{group}_") for name in KINDS) and keys[1:]
        return meant_by(group, loosely=not is_group) | meant_by(
            *keys, *(f"{group}_{key}" for key in keys[1:]), loosely=False
        )
    return meant_by(*keys, loosely=False) | meant_by(*(f"{group}_{key}" for key in keys))
