"""An actor that runs each call and request as a task beside its mailbox."""

from collections.abc import Callable
from functools import partial
from typing import Any

from actors.common.runtime.actor import FridayActor, Shared, part_failed
from actors.common.runtime.hung_disks import paths_in, refuse_if_hung
from actors.common.runtime.site import Cancelled
from actors.common.runtime.task import Awaited, Task, failure
from actors.common.text.formatting import fail
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import Tool
from actors.messages import Answered, Call, Cancel, Reply, Request, Result, Served, Status
from supervisors.actor import Link
from supervisors.record import record
from supervisors.side_work import SideWork, waiting
from supervisors.spec import Undelivered

# Seconds without any movement after which a task counts as stuck: if it works on files, and once it is cancelled.
DISK_PATIENCE = 8
CANCELLED_PATIENCE = 5
_NOT_MOVING = "⏳ This has stopped moving; a disk may not be answering. /cancel gives up on it."


@record
class _Running:
    task: Task
    patrolled: SideWork
    done: Callable[[Reply], None]


class TaskActor(FridayActor):
    """Its tools take a Task where other actors' take the Call."""

    # Its tasks touch the owner's files, and so may block for good.
    works_on_files = False

    def __init__(self, link: Link, shared: Shared) -> None:
        super().__init__(link, shared)
        self._awaited: Awaited = {}
        self._running: dict[str, _Running] = {}

    def close(self) -> None:
        for running in list(self._running.values()):
            running.task.cancel()

    def detail(self) -> str | None:
        return f"{len(self._running)} running" if self._running else None

    def serve(self, task: Task, request: Request[Any]) -> Served:
        """On the task's thread. Subclasses answer the requests that are theirs."""
        raise TypeError(f"{self.name} cannot serve {type(request).__name__}")

    def receive(self, message: object) -> None:
        match message:
            case Result(Call(id=awaited_id)) | Answered(awaited_id):
                if answers := self._awaited.get(awaited_id):
                    answers.put(message)
            case Request(on_behalf_of=Call() as call):
                self._start_serving(call, message)
            case Undelivered(Request(on_behalf_of=Call() as call)):
                self.receive(Answered(call.id, failure=fail(part_failed(message), status=Status.INTERRUPTED)))
            case Cancel(call_id):
                if running := self._running.get(call_id):
                    self.end_early(call_id, running.task.if_stopped)
            case _:
                super().receive(message)

    def perform(self, call: Call) -> None:
        try:
            tool = self.tool_of(call)
        except Refusal as refusal:
            self.finish(call, refusal.as_reply())
            return
        patrolled = SideWork(tool.summary)
        if self.works_on_files:
            patrolled = SideWork(tool.summary, DISK_PATIENCE, touches=paths_in(tool, call))
        before = self._line_before(tool, call)

        def work(task: Task) -> Reply:
            for earlier in before:
                with waiting():
                    earlier.gave_way.wait()
            task.check()
            return tool.run(self.holders, task, call.args) or Reply()

        self.start_task(call, work, partial(self.finish, call), patrolled)

    def start_task(
        self, call: Call, work: Callable[[Task], Reply], done: Callable[[Reply], None], patrolled: SideWork
    ) -> None:
        """`done` gets the reply on the actor's thread, once: that of `work`, or of its error or cancellation."""
        try:
            refuse_if_hung(self.side_work(), patrolled.touches)
        except Refusal as refusal:
            done(refusal.as_reply())
            return
        self.hold(call.id)
        task = Task(self, call, self._awaited)
        self._running[call.id] = _Running(task, patrolled, done)

        def run() -> Reply:
            try:
                return work(task)
            except (Exception, Cancelled) as error:  # noqa: BLE001 - reported in the reply and the log
                return failure(call.tool, error)

        def step_aside() -> None:
            task.gave_way.set()
            task.show((_NOT_MOVING,), is_placeholder=True)

        patrolled.on_stuck = step_aside
        self.beside(run, partial(self._end, call.id), patrolled)

    def end_early(self, call_id: str, reply: Reply) -> None:
        running = self._running[call_id]
        running.task.cancel()
        running.patrolled.patience = CANCELLED_PATIENCE
        self._end(call_id, reply)

    def calls_under_way(self) -> list[Call]:
        return [running.task.call for running in self._running.values()]

    def _line_before(self, tool: Tool, call: Call) -> list[Task]:
        """A trigger's calls wait in no line, and hold up none."""
        if not (tool.line and call.watched):
            return []
        tools = self.shared.catalogue.by_name
        return [
            running.task
            for running in self._running.values()
            if (other := running.task.call).chat == call.chat
            and other.watched
            and other.tool in tools
            and (tools[other.tool].actor, tools[other.tool].line) == (tool.actor, tool.line)
        ]

    def _start_serving(self, call: Call, request: Request[Any]) -> None:
        served: list[Served] = []

        def work(task: Task) -> Reply:
            served.append(self.serve(task, request))
            return Reply()

        def done(reply: Reply) -> None:
            self.send(call.reply_to, Answered(call.id, served[0]) if reply.ok else Answered(call.id, failure=reply))

        self.start_task(call, work, done, SideWork(type(request).__name__))

    def _end(self, call_id: str, reply: Reply) -> None:
        if running := self._running.pop(call_id, None):
            running.task.answered = True
            running.task.gave_way.set()
            running.done(reply)
            self.release(call_id)
