"""Keeping a model's reasoning out of its answer, however the tags around it are damaged."""

import re

_NAMES = "think|thinking|thought|reasoning"
_OPENS = rf"<(?:{_NAMES})(?:>|(?=\n))|\[THINK\]|<\|channel\|>analysis"
_CLOSES = rf"</ ?(?:{_NAMES})\b ?>?|\[/THINK\]|<final>|<\|channel\|>final<\|message\|>"
_CODE = r"```[^\0]*?```|`[^`\n]+`"
_OUTSIDE = re.compile(
    rf"(?P<code>{_CODE})|(?P<opens>{_OPENS})|(?P<closes>{_CLOSES})|</final>|<\|(?:return|end)\|>", re.IGNORECASE
)
_INSIDE = re.compile(_CLOSES, re.IGNORECASE)


def visible_text(content: str) -> str:
    """A tag in backticks is only mentioned."""
    kept, at = "", 0
    while found := _OUTSIDE.search(content, at):
        kept += content[at : found.start()] + (found["code"] or "")
        at = found.end()
        if found["opens"]:
            closed = _INSIDE.search(content, at)
            at = closed.end() if closed else len(content)
        elif found["closes"]:
            # Some templates open the reasoning themselves, so only its end is in the answer.
            kept = ""
    return (kept + content[at:]).strip()
