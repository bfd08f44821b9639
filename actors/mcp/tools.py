"""A server's definitions as tools of the catalogue."""

import json
from collections.abc import Callable

from actors.common.runtime.task import Task
from actors.common.storage.serialising import Json
from actors.common.text.formatting import clip, one_line
from actors.common.toolkit.tool import Tool
from actors.mcp.definitions import digest_of
from actors.messages import MCP, READS_FILES, RUNS_PROGRAMS, Effects, Origin, Reads, Reply

LONGEST_DESCRIPTION = 1000
# From the task, the server's own name for the tool, the digest of its definition, and the arguments.
Run = Callable[[Task, str, str, Json], Reply]

_CHANGED = "You had trusted this tool, but its definition has changed since."


def _effects(definition: Json, *, is_trusted: bool) -> Effects:
    """A server's hints count only once the owner trusts the tool, and then only to ask more often."""
    hints = definition.get("annotations", {})
    if not is_trusted:
        return RUNS_PROGRAMS
    if not hints.get("open_world_hint"):
        return READS_FILES
    return Effects(Reads.PRIVATE, returns_outside=True, sends=("arguments",))


def _schema(definition: Json) -> str:
    """Strict providers want an object with properties, and Gemini refuses $schema."""
    given = {name: value for name, value in definition.get("input_schema", {}).items() if name != "$schema"}
    return json.dumps({**given, "type": "object", "properties": given.get("properties") or {}})


def tool_for(server: str, name: str, definition: Json, trust: bool | None, run: Run) -> Tool:
    """`trust` is False if the owner trusted an earlier definition."""
    digest, description = digest_of(definition), definition.get("description") or definition["name"]

    def call(task: Task, *, arguments: str) -> Reply:
        return run(task, definition["name"], digest, json.loads(arguments))

    return Tool(
        call,
        name,
        one_line(description, 200),
        _effects(definition, is_trusted=bool(trust)),
        frozenset({Origin.MODEL, Origin.SCHEDULE}),
        hint=clip(description, LONGEST_DESCRIPTION),
        action=f"Use {name}, of the MCP server {server}, with:\n{{arguments:block}}",
        warning=(lambda **_: _CHANGED) if trust is False else None,
        json_schema=_schema(definition),
        in_help=False,
        actor=f"{MCP}/{server}",
    )
