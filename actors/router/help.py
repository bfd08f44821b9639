"""The /help page and suggestions, from the catalogue."""

import functools
import re

from actors.common.text.formatting import bold, code, italic, lines
from actors.common.toolkit.catalogue import Catalogue
from actors.messages import Body, Span

_PREFIXES: list[Body] = [
    (code("!command"), " — run it in this chat's shell"),
    (code("> text"), " — answer a command's prompt"),
]


@functools.lru_cache(1)
def help_text(catalogue: Catalogue) -> Body:
    groups: dict[str, list[Body | str | Span]] = {"Shell": [*_PREFIXES]}
    for tool in catalogue.by_command.values():
        if tool.in_help:
            groups.setdefault(tool.group, []).append(f"/{tool.command} — {tool.summary}")
    examples = ", ".join(f"“{tool.example}”" for tool in catalogue if tool.first_step)
    sections = (row for group, rows in groups.items() for row in ("", bold(group), *rows))
    return lines(("Ask in plain words: ", italic(examples)), *sections)


def small_talk(text: str) -> Body:
    """For when there is no model to be polite."""
    said = re.sub(r"\W+|\bfriday\b", " ", text.lower()).strip()
    if said in ("hi", "hello", "hey"):
        return ("Hello. /help shows what I can do.",)
    if said in ("ok", "okay"):
        return ("If that answers a question of mine, say yes or no.",)
    return ("You are welcome.",) if said in ("thanks", "thank you") else ()


def not_understood(catalogue: Catalogue, left_out: tuple[str, ...], *, has_buttons: bool) -> Body:
    if has_buttons:
        unused = f"\n⚠️ It leaves out “{' '.join(left_out)}”." if left_out else ""
        return (f"I did not understand that for sure. Did you mean this?{unused}",)
    return lines(
        "I did not understand that. Try one of these:",
        *(f"• {tool.example}" + (f"  /{tool.slash}" if tool.slash else "") for tool in catalogue if tool.first_step),
        "",
        ("/help lists more. For anything else I need a model: run ", code("friday init"), " to add one."),
    )
