"""/mcp."""

from actors.common.runtime.task import Task
from actors.common.text.formatting import bold, code, folded, lines, one_line, paragraphs, say, visible
from actors.common.text.quantities import count
from actors.common.toolkit.refusal import Refusal
from actors.mcp.definitions import Definitions
from actors.mcp.server import publish
from actors.mcp.servers import Servers
from actors.messages import Body, Reply

_TRUST = {True: " · trusted", False: " · changed since you trusted it", None: ""}
_HOW = "/mcp <server> describes its tools. /mcp trust <tool> lets the model use one unasked."


def _heading(definitions: Definitions) -> Body:
    known = definitions.known()
    state = "not reached" if known is None else count(len(known), "tool")
    return lines((bold(definitions.server), f" · {state}"), f"⚠️ {definitions.fault}" if definitions.fault else None)


def _overview(definitions: Definitions) -> Body:
    known = definitions.known() or {}
    trust = definitions.trust_in(known)
    return lines(_heading(definitions), folded("\n".join(name + _TRUST[trust.get(name)] for name in known)))


def _described(definitions: Definitions) -> Body:
    known = definitions.known() or {}
    trust = definitions.trust_in(known)
    rows = (
        (code(name), _TRUST[trust.get(name)], "\n", visible(one_line(each.get("description", ""), 200)))
        for name, each in known.items()
    )
    return paragraphs(_heading(definitions), *rows)


def _set_trust(task: Task, servers: Servers, name: str, *, is_trusted: bool) -> Reply:
    for definitions in servers.definitions.values():
        if definition := (definitions.known() or {}).get(name):
            definitions.set_trust(name, definition if is_trusted else None)
            publish(task.shared, definitions)
            if not is_trusted:
                return say("The model must ask to use ", code(name), ".")
            granted = ("The model may use ", code(name), " unasked, until its definition changes. It says of itself:")
            return Reply(lines(granted, folded(visible(definition.get("description") or "nothing")[:3000])))
    raise Refusal(f"No server has a tool named {name}. /mcp lists them." if name else _HOW)


def carry_out(task: Task, servers: Servers, order: str) -> Reply:
    verb, _, name = order.strip().partition(" ")
    servers.list_tools(task, again=verb == "reload")
    if verb in ("trust", "untrust"):
        return _set_trust(task, servers, name.strip(), is_trusted=verb == "trust")
    if verb in servers.definitions:
        return Reply(_described(servers.definitions[verb]))
    if verb not in ("", "reload"):
        raise Refusal(f"There is no server named {verb}. /mcp lists them.")
    if not (servers.definitions or servers.faults):
        return say(
            "No MCP server is set. Paste its settings into ", code(str(task.settings.mcp_file)), " on the machine."
        )
    faults = (f"⚠️ {fault}" for fault in servers.faults)
    return Reply(paragraphs(*map(_overview, servers.definitions.values()), *faults, _HOW))
