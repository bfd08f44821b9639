"""One host: it owns the connection, and makes one whenever the link wants it."""

from actors.common.machine.destinations import ssh_command
from actors.common.machine.link import Down, Fault
from actors.common.runtime.actor import FridayActor, Shared
from actors.common.text.quantities import count
from actors.hosts.connection import Connection
from actors.messages import Connect
from supervisors.actor import Link

ENDING_SECONDS = 2


class HostActor(FridayActor):
    def __init__(self, link: Link, shared: Shared, host: str) -> None:
        super().__init__(link, shared)
        self._link = shared.hosts.link(host)
        self._connection: Connection | None = None

    def close(self) -> None:
        if connection := self._connection:
            self._connection = None
            if self.shared.hosts.is_ending and self._link.is_open:
                connection.end_shells()
                connection.has_ended.wait(ENDING_SECONDS)
            connection.close()
            self._link.closed(Down(Fault.DROPPED, f"The link to {self._link.name} was lost."))

    def child_pid(self) -> int | None:
        return self._connection.pid if self._connection else None

    def detail(self) -> str | None:
        if self._link.is_open:
            return f"connected, {count(self._link.shells, 'shell')}"
        return self._link.trouble.cause if self._link.trouble else "not connected"

    def receive(self, message: object) -> None:
        if not isinstance(message, Connect):
            super().receive(message)
        elif self._connection is None:
            ssh = ssh_command(self.settings, self.shared.hosts.destinations[message.host])
            self._connection = Connection(self._link, ssh, self.shared.hosts.keeper_name(self._link.name))
            self.beside(self._connection.serve, self._ended)

    def _ended(self, down: Down) -> None:
        was_closed_here = self._connection is None
        self._connection = None
        if down.fault is Fault.DROPPED and not was_closed_here:
            self.child_failed("the link was lost")
        self._link.closed(down)
