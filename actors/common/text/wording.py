"""Showing an action so that its arguments can neither hide any of it nor pass for FRIDAY's own words."""

import itertools
import re
import string
from collections.abc import Mapping

from actors.common.text.formatting import code, pre, visible
from actors.common.text.quantities import count
from actors.messages import Body, Span

# More of these in a row than this is padding, and is counted instead of shown.
MOST_SPACES = 24
MOST_EQUAL_LINES = 2
GUTTER = "│ "


def _as_text(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def _unpadded(line: str) -> str:
    def counted(gap: re.Match[str]) -> str:
        return gap[0] if len(gap[0].expandtabs(4)) <= MOST_SPACES else f" ⟨{count(len(gap[0]), 'space')}⟩ "

    return re.sub(r"[ \t]+", counted, visible(line.replace("⟨", "⟨U+27E8⟩")))


def inline(value: object) -> Body:
    """A value within a sentence. It stays on its line, and quotes show where one with spaces ends."""
    text = _unpadded(_as_text(value)).replace("\n", "⟨U+000A⟩")
    if text and not re.search(r"\s", text):
        return (code(text),)
    return ("“", code(text.replace("”", "⟨U+201D⟩")), "”")


def command(value: object) -> Body:
    """A single line needs no mark, and without one it can be copied."""
    text = _as_text(value).removesuffix("\n")
    return block(text) if "\n" in text else (pre(_unpadded(text)),)


def block(value: object) -> Body:
    """Each line is marked, so that none can look like a line of the question."""
    lines = _as_text(value).removesuffix("\n").split("\n")
    if len(lines) == 1:
        return (pre(GUTTER + _unpadded(lines[0])),) if lines[0].strip() else ("(nothing)",)
    rows = []
    for line, run in itertools.groupby(lines, lambda line: line if line.strip(" \t") else ""):
        times = len(list(run))
        if times <= MOST_EQUAL_LINES:
            rows += [GUTTER + _unpadded(line) for _ in range(times)]
        elif line:
            rows += [GUTTER + _unpadded(line), f"⟨the same line, {times - 1:,} more times⟩"]
        else:
            rows.append(f"⟨{times:,} empty lines⟩")
    return (pre("\n".join(rows)), f"\n({len(lines):,} lines)")


_STYLES = {"": inline, "block": block, "command": command}


def worded(template: str, **values: object) -> Body:
    """Fill in a template of FRIDAY's own. A field is shown `inline`, or as ":block" or ":command" says."""
    body: list[str | Span] = []
    for literal, name, style, _ in string.Formatter().parse(template):
        body.append(literal)
        if name:
            body += _STYLES[style or ""](values[name])
    return tuple(body)


def for_the_record(template: str, values: Mapping[str, object]) -> str:
    """The same with the values as they are, so that masking can recognise what is in them."""
    fields = string.Formatter().parse(template)
    return "".join(literal + (_as_text(values[name]) if name else "") for literal, name, _, _ in fields)
