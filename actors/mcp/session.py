"""The connection to one server, in a worker. The SDK takes a second and 70 MB to import."""

import contextlib
import os
import shutil
import tempfile
import time
from collections.abc import AsyncIterator
from typing import Any

import anyio
import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError

from actors.common.storage.serialising import Json
from actors.mcp.definitions import digest_of
from supervisors.job import Job

MOST_TOOLS = 1000
# Seconds. Newer servers do not say when their tools change, so a list this old is asked for again before a call.
LISTED_FOR = 10
_DEFINED_BY = {"name", "description", "input_schema", "annotations"}
# The SDK starts a server in a session of its own, which would outlive a worker that is killed.
_ENDS_WITH_WORKER = '(while kill -0 $PPID; do sleep 1; done; sleep 1; kill -KILL 0) <&- >&- 2>&- & exec "$@"'


class Unusable(Exception):
    """The message says why."""


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error) or type(error).__name__


class Session(Job):
    def __init__(self) -> None:
        super().__init__()
        self._open = contextlib.ExitStack()
        self._portal = self._open.enter_context(start_blocking_portal())
        self._errors = self._open.enter_context(tempfile.TemporaryFile("w+", errors="replace"))  # noqa: SIM115
        self._client: Client | None = None
        self._tools: list[Json] = []
        self._listed_at = float("-inf")
        self._is_calling = False

    def _program(self, server: Json) -> Any:
        variables = {
            name: str(value).lower() if isinstance(value, bool) else str(value) for name, value in server["env"].items()
        }
        command = os.path.expanduser(server["command"])
        if not shutil.which(command, path=variables.get("PATH")):
            raise Unusable(f"there is no program {command} on FRIDAY's PATH; give its whole path")
        args = ["-c", _ENDS_WITH_WORKER, "sh", command, *map(str, server["args"])]
        folder = os.path.expanduser(server["cwd"] or "~")
        return stdio_client(
            StdioServerParameters(command="/bin/sh", args=args, env=variables, cwd=folder), self._errors
        )

    @contextlib.asynccontextmanager
    async def _connected(self, server: Json) -> AsyncIterator[Client]:
        async with contextlib.AsyncExitStack() as stack:
            if server["command"]:
                transport = self._program(server)
            elif server["type"] == "sse":
                transport = sse_client(server["url"], headers=server["headers"])
            else:
                timeout = httpx2.Timeout(None, connect=10)
                http = await stack.enter_async_context(httpx2.AsyncClient(headers=server["headers"], timeout=timeout))
                transport = streamable_http_client(server["url"], http_client=http, keep_open_on_network_error=True)
            yield await stack.enter_async_context(
                Client(
                    transport,
                    message_handler=self._notified,
                    elicitation_callback=self._elicited,
                    elicitation_capabilities=types.ElicitationCapability(),
                    cache=None,
                )
            )

    async def _notified(self, message: object) -> None:
        if "ToolListChanged" in type(getattr(message, "root", message)).__name__:
            self._listed_at = float("-inf")

    async def _elicited(self, context: Any, params: Any) -> types.ElicitResult:
        form = {"message": params.message, "schema": params.requested_schema}
        # Outside a call, nobody is there to answer.
        content = await anyio.to_thread.run_sync(self.ask_owner, form) if self._is_calling else None
        return (
            types.ElicitResult(action="decline")
            if content is None
            else types.ElicitResult(action="accept", content=content)
        )

    async def _list(self, client: Client) -> None:
        tools, cursor = list[Json](), None
        while True:
            page = await client.list_tools(cursor=cursor)
            tools += [each.model_dump(mode="json", include=_DEFINED_BY, exclude_none=True) for each in page.tools]
            if not (cursor := page.next_cursor) or not page.tools or len(tools) >= MOST_TOOLS:
                break
        self._tools, self._listed_at = tools[:MOST_TOOLS], time.monotonic()

    def run(self, **args: Any) -> Any:
        try:
            return super().run(**args)
        except Exception as error:
            self._errors.seek(max(self._errors.seek(0, os.SEEK_END) - 1000, 0))
            said = self._errors.read().strip().splitlines()[-2:]
            raise Unusable(
                " It said: ".join(filter(None, [_cause(error).rstrip(".") + ".", " ".join(said)]))
            ) from error

    def tools(self, server: Json, again: bool) -> list[Json]:
        if self._client is None:
            self._client = self._open.enter_context(self._portal.wrap_async_context_manager(self._connected(server)))
        if again or time.monotonic() - self._listed_at > LISTED_FOR:
            self._portal.call(self._list, self._client)
        return self._tools

    async def _moved(self, progress: float, total: float | None, message: str | None) -> None:
        self.progress(None)

    async def _call(self, name: str, arguments: Json) -> types.CallToolResult:
        assert self._client
        try:
            return await self._client.call_tool(name, arguments, progress_callback=self._moved)
        except MCPError as error:
            if isinstance(error, ConnectionClosedError):
                raise
            return types.CallToolResult(content=[types.TextContent(type="text", text=str(error))], is_error=True)

    def call(self, server: Json, name: str, digest: str, arguments: Json) -> Json:
        """A tool that is no longer what was approved is not called, and the new definitions are given."""
        if digest not in map(digest_of, (each for each in self.tools(server, again=False) if each["name"] == name)):
            return {"tools": self._tools}
        self._is_calling = True
        try:
            result = self._portal.call(self._call, name, arguments)
        finally:
            self._is_calling = False
        return {"result": result.model_dump(mode="json", exclude_none=True)}
