"""`friday mcp`: other agents reach the owner over the Model Context Protocol."""

import threading
from typing import Any

import anyio
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError

from actors.messages import Prompt, Query, approval
from friday import __version__
from friday.commands.ask import Asker, result_of
from friday.commands.notify import send_notification
from friday.failure import Failure

# Clients give up on a call that shows no sign of life.
HEARTBEAT_SECONDS = 10

server = MCPServer(
    "friday",
    version=__version__,
    log_level="WARNING",
    instructions="Reaches the owner of this machine when they are away from it.",
)


async def _ask(prompt: Prompt, context: Context[Any, Any]) -> dict[str, Any]:
    asker, ended = Asker(prompt), threading.Event()

    async def heartbeat() -> None:
        while True:
            await context.report_progress(anyio.current_time(), message="Waiting for the owner")
            await anyio.sleep(HEARTBEAT_SECONDS)

    def ask() -> dict[str, Any]:
        try:
            return result_of(prompt, asker.ask())
        except Failure as failure:
            return {"status": "unreachable", "detail": failure.message}
        finally:
            ended.set()

    async with anyio.create_task_group() as beside:
        beside.start_soon(heartbeat)
        try:
            result = await anyio.to_thread.run_sync(ask, abandon_on_cancel=True)
        finally:
            asker.withdraw()
            beside.cancel_scope.cancel()
            with anyio.CancelScope(shield=True):
                await anyio.to_thread.run_sync(ended.wait, 5)
    if result["status"] == "unreachable":
        raise ToolError(result["detail"])
    return result


@server.tool()
async def ask_user(
    context: Context[Any, Any],
    question: str,
    options: list[str] | None = None,
    multi: bool = False,
    default: str | None = None,
    timeout_seconds: float = 0,
) -> dict[str, Any]:
    """Ask the owner a question and wait. If status is "timeout", pause or take the most conservative course."""
    return await _ask(Prompt((Query(question, tuple(options or ()), multi, default),), timeout_seconds), context)


@server.tool()
async def request_approval(context: Context[Any, Any], action: str, timeout_seconds: float = 0) -> dict[str, Any]:
    """Ask the owner to approve an action, stated exactly. Go ahead only if "approved" is true."""
    return await _ask(approval(action, timeout_seconds), context)


@server.tool()
async def notify(text: str) -> str:
    """Send the owner a message. It waits for no answer."""
    try:
        await anyio.to_thread.run_sync(send_notification, text)
    except Failure as failure:
        raise ToolError(failure.message) from None
    return "Sent."
