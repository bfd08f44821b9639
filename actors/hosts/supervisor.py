"""The supervisor of the hosts. It has their tools, and starts an actor for each."""

from functools import partial

from actors.common.machine.link import Down, Fault
from actors.common.runtime.task_actor import TaskActor
from actors.messages import HOSTS, SCHEDULER, SHELL, Connect, HostRemoved
from supervisors.actor import Child
from supervisors.spec import ChildFailed, Undelivered

# Time for the orders that end a removed host's shells to go out.
REMOVAL_SECONDS = 0.5


class HostsSupervisor(TaskActor):
    def open(self) -> None:
        supervisor = self.supervisor
        self.shared.hosts.on_wanted = lambda host: supervisor.send(HOSTS, Connect(host), HOSTS)
        for host in self.shared.hosts.destinations:
            self._start(host)

    def receive(self, message: object) -> None:
        match message:
            case Connect(host) if host in self.shared.hosts.destinations:
                self._start(host)
                self.send(f"{HOSTS}/{host}", message)
            case Connect(host):
                self._refuse(host, "it is not one of your hosts")
            case Undelivered(Connect(host), reason=reason):
                self._refuse(host, f"its part of me failed ({reason})")
            case HostRemoved(host):
                self.send(SHELL, message)
                self.send(SCHEDULER, message)
                self.later(REMOVAL_SECONDS, partial(self.supervisor.stop_child, f"{HOSTS}/{host}", "it was removed"))
            case ChildFailed(name, reason):
                self.supervisor.stop_child(name, reason)
            case _:
                super().receive(message)

    def _start(self, host: str) -> None:
        from actors.hosts.host import HostActor

        if (name := f"{HOSTS}/{host}") not in self.supervisor:
            self.start_child(Child(name, partial(HostActor, shared=self.shared, host=host)))

    def _refuse(self, host: str, why: str) -> None:
        link = self.shared.hosts.link(host)
        if not link.is_open:
            link.closed(Down(Fault.UNREACHABLE, f"I cannot reach {host}: {why}."))
