"""The /help page, from the catalogue."""

from actors.common.text import bold, code, lines
from actors.common.tool import Catalogue
from actors.messages import Body, Span

_PREFIXES: list[Body] = [
    (code("!command"), " — run it in this chat's shell"),
    (code("> text"), " — answer a command's prompt"),
]


def help_text(catalogue: Catalogue) -> Body:
    groups: dict[str, list[Body | str | Span]] = {"Shell": [*_PREFIXES]}
    for tool in catalogue.by_command.values():
        if tool.slash != "start":
            groups.setdefault(tool.group, []).append(f"/{tool.command} — {tool.summary}")
    return lines(*(row for group, rows in groups.items() for row in ("", bold(group), *rows)))[2:]
