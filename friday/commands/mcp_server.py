"""`friday mcp`: other agents reach the owner over the Model Context Protocol."""

import os
import threading
from dataclasses import replace
from typing import Annotated, Any

import anyio
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from actors.messages import Prompt, Query, approval
from friday import __version__
from friday.askers import asker_in
from friday.commands.ask import Asker, result_of
from friday.commands.notify import send_notification
from friday.failure import Failure

# Clients give up on a call that shows no sign of life.
HEARTBEAT_SECONDS = 10
_ONLY_TALKS = ToolAnnotations(
    read_only_hint=False, destructive_hint=False, idempotent_hint=False, open_world_hint=False
)
_Seconds = Annotated[float, Field(description="How long to wait, up to a week. With 0, as long as the owner has set.")]

server = MCPServer(
    "friday",
    version=__version__,
    log_level="WARNING",
    instructions="Reaches the owner of this machine when they are away from it.",
)


async def _ask(prompt: Prompt, context: Context[Any, Any]) -> dict[str, Any]:
    client = context.session.client_params
    name = (client.client_info.title or client.client_info.name) if client else "An agent"
    prompt = replace(prompt, asker=asker_in(name, os.path.realpath(".")))
    asker, ended, began = Asker(prompt), threading.Event(), anyio.current_time()

    async def heartbeat() -> None:
        while True:
            await context.report_progress(round(anyio.current_time() - began), message="Waiting for the owner")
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


@server.tool(title="Ask the owner", annotations=_ONLY_TALKS)
async def ask_user(
    context: Context[Any, Any],
    question: Annotated[str, Field(description="One question, with what is needed to answer it. Markdown is shown.")],
    options: Annotated[
        list[str] | None, Field(description="Up to 20 short answers to tap. The owner may still answer in words.")
    ] = None,
    multi: Annotated[bool, Field(description="Whether several options may be picked.")] = False,
    default: Annotated[str | None, Field(description="The answer to take if none comes in time.")] = None,
    timeout_seconds: _Seconds = 0,
) -> dict[str, Any]:
    """Ask the owner a question and wait. If status is "timeout", pause or take the most conservative course."""
    return await _ask(Prompt((Query(question, tuple(options or ()), multi, default),), timeout_seconds), context)


@server.tool(title="Ask for approval", annotations=_ONLY_TALKS)
async def request_approval(
    context: Context[Any, Any],
    action: Annotated[str, Field(description="Exactly what would be done. Put a command or diff in a Markdown fence.")],
    timeout_seconds: _Seconds = 0,
) -> dict[str, Any]:
    """Ask the owner to approve an action. Go ahead only if "approved" is true. "reason" says what to do instead."""
    return await _ask(approval(action, timeout_seconds), context)


@server.tool(title="Tell the owner", annotations=_ONLY_TALKS)
async def notify(text: Annotated[str, Field(description="The message, as plain text.")]) -> str:
    """Send the owner a message. It waits for no answer."""
    try:
        await anyio.to_thread.run_sync(send_notification, text)
    except Failure as failure:
        raise ToolError(failure.message) from None
    return "Sent."
