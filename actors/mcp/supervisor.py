"""The supervisor of the MCP servers. It has /mcp, and does nothing until that or a model wants them."""

from typing import TYPE_CHECKING, Any

from actors.common.runtime.task import Task
from actors.common.runtime.task_actor import TaskActor
from actors.common.toolkit.tool import BY_OWNER, tool
from actors.messages import Changes, Effects, OfferServersTools, Reply, Request, Served
from supervisors.spec import ChildFailed

if TYPE_CHECKING:
    from actors.mcp.servers import Servers


class McpSupervisor(TaskActor):
    _servers: "Servers | None" = None

    def open(self) -> None:
        self.later(1, lambda: self.beside(self._mask_keys))

    def _mask_keys(self) -> None:
        """They are secrets even before a server is used."""
        if self.settings.mcp_file.exists():
            from actors.mcp.config import load

            self.shared.redact.add(
                key for server in load(self.settings.mcp_file)[0].values() for key in server.secrets()
            )

    def _loaded(self, task: Task) -> "Servers":
        from actors.mcp.servers import Servers

        def made() -> Servers:
            self._servers = self._servers or Servers(self)
            return self._servers

        servers: Servers = task.from_mailbox(lambda give: give(made()))
        servers.follow_file(task)
        return servers

    def receive(self, message: object) -> None:
        if isinstance(message, ChildFailed) and self._servers:
            self._servers.drop(message.name.partition("/")[2], message.reason)
        else:
            super().receive(message)

    def serve(self, task: Task, request: Request[Any]) -> Served:
        if not isinstance(request, OfferServersTools):
            return super().serve(task, request)
        self._loaded(task).list_tools(task)
        return None

    @tool(
        Effects(returns_outside=True, changes=Changes.RECORDS),
        "Your MCP servers, their tools and faults",
        command="mcp [server|trust <tool>|untrust <tool>|reload]",
        origins=BY_OWNER,
    )
    def mcp(self, task: Task, *, order: str = "") -> Reply:
        from actors.mcp.listing import carry_out

        return carry_out(task, self._loaded(task), order)
