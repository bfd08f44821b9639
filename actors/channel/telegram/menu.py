"""The commands in Telegram's menu."""

from actors.common.toolkit.catalogue import Catalogue
from actors.common.toolkit.tool import Tool

MOST_COMMANDS = 100
# A phone shows about five without scrolling. The owner's saved commands come right after these.
LEADING = (
    "help",
    "health",
    "jobs",
    "cancel",
    "checks",
    "reminders",
    "list",
    "history",
    "hosts",
    "docs",
    "status",
    "settings",
)


def _rank(tool: Tool) -> int:
    if tool.slash in LEADING:
        return LEADING.index(tool.slash)
    return len(LEADING) if tool.is_owners_own else len(LEADING) + 1


def menu_of(catalogue: Catalogue) -> list[dict[str, str]]:
    tools = sorted(catalogue.by_command.values(), key=_rank)
    return [{"command": tool.slash, "description": tool.summary[:256]} for tool in tools[:MOST_COMMANDS]]
