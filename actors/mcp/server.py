"""One server. Its worker starts on first use, and ends when it is idle."""

import threading
from typing import Any, cast

import msgspec

from actors.common.runtime.actor import Shared
from actors.common.runtime.extras import install_hint, is_installed
from actors.common.runtime.task import Task
from actors.common.runtime.task_actor import TaskActor
from actors.common.storage.serialising import Json
from actors.common.text.formatting import one_line
from actors.common.toolkit.refusal import Refusal
from actors.mcp import forms, results
from actors.mcp.config import Server
from actors.mcp.definitions import Definitions
from actors.mcp.tools import tool_for
from actors.messages import MCP, ListServersTools, Reply, Request, Served
from supervisors.actor import Link
from supervisors.side_work import waiting
from supervisors.worker import JobFailed, Worker, WorkerLost

JOB = "actors.mcp.session:Session"
# Seconds without a word from it. A first start may have to download the server.
STARTING, SILENCE = 90, 180
_FOR_GOOD = 365 * 86400


def _run(task: Task, name: str, digest: str, arguments: Json) -> Reply:
    return cast(ServerActor, task.actor).call(task, name, digest, arguments)


def publish(shared: Shared, definitions: Definitions) -> None:
    known = definitions.known() or {}
    trust = definitions.trust_in(known)
    tools = [tool_for(definitions.server, name, each, trust.get(name), _run) for name, each in known.items()]
    shared.registry.publish(f"{MCP}/{definitions.server}", tools)


def ask_worker(worker: Worker, server: Server, do: str, deadline: float, progress: Any = None, **args: Any) -> Any:
    """A failure ends the worker, so that the next call connects afresh. Nothing is ever sent twice."""
    if not is_installed("mcp"):
        raise Refusal(f"For MCP servers, {install_hint('mcp')}.")
    try:
        return worker.call(
            JOB, {"do": do, "server": msgspec.to_builtins(server), **args}, deadline=deadline, progress=progress
        )
    except WorkerLost as error:
        raise Refusal(f"It {error}.") from None
    except JobFailed as error:
        worker.interrupt()
        raise Refusal(one_line(str(error), 400)) from None
    except BaseException:
        # It may be waiting for the answer to a form.
        worker.interrupt()
        raise


class ServerActor(TaskActor):
    def __init__(self, link: Link, shared: Shared, server: Server, definitions: Definitions) -> None:
        super().__init__(link, shared)
        self._server, self._definitions = server, definitions
        idle = _FOR_GOOD if server.keep_running else self.settings.worker_idle_seconds
        self._worker = Worker(self.supervisor.timers, self.child_failed, idle=idle)
        self._one_at_a_time = threading.Lock()

    def close(self) -> None:
        super().close()
        self._worker.close()

    def child_pid(self) -> int | None:
        return self._worker.pid

    def detail(self) -> str | None:
        return super().detail() or self._definitions.fault

    def _ask(self, task: Task, do: str, deadline: float, **args: Any) -> Any:
        def progress(form: Json | None) -> None:
            if form:
                self._worker.answer(forms.filled_in(task, self._definitions.server, form))

        # Waiting apart from the worker, so that cancelling this call cannot end another's.
        with waiting():
            self._one_at_a_time.acquire()
        try:
            with task.interruptible(self._worker.interrupt):
                answer = ask_worker(self._worker, self._server, do, deadline, progress, **args)
        except Refusal as refusal:
            self._definitions.set_fault(self.shared.redact.strictly(str(refusal)))
            raise
        finally:
            self._one_at_a_time.release()
        self._definitions.set_fault(None)
        return answer

    def _keep(self, tools: list[Json]) -> None:
        self._definitions.keep(tools)
        publish(self.shared, self._definitions)

    def serve(self, task: Task, request: Request[Any]) -> Served:
        if not isinstance(request, ListServersTools):
            return super().serve(task, request)
        self._keep(self._ask(task, "tools", STARTING, again=True))
        return None

    def call(self, task: Task, name: str, digest: str, arguments: Json) -> Reply:
        try:
            answer = self._ask(task, "call", SILENCE, name=name, digest=digest, arguments=arguments)
        except Refusal as refusal:
            failed = f"The MCP server {self._definitions.server} failed: {refusal}"
            raise Refusal(f"{failed} The call may have run, and I will not send it again.") from None
        if "tools" in answer:
            self._keep(answer["tools"])
            raise Refusal("The server has changed or removed that tool, so it was not run.")
        return results.reply_from(self.settings, answer["result"], task.call.tool)
