"""Worker processes for an actor's tasks."""

import contextlib
import threading
from collections.abc import Callable
from typing import Any

from actors.common.runtime.task import Task
from actors.common.runtime.task_actor import TaskActor
from supervisors.worker import JobFailed, Worker, WorkerLost


class Pool:
    """A job goes to the first worker that is free, so the others start only when work overlaps."""

    def __init__(self, actor: TaskActor, job: str, size: int, *, memory_mb: int = 0) -> None:
        self._actor, self._job = actor, job
        idle = actor.settings.worker_idle_seconds
        self._workers = [
            Worker(actor.supervisor.timers, actor.child_failed, idle=idle, memory_mb=memory_mb) for _ in range(size)
        ]
        self._busy: set[Worker] = set()
        self._freed = threading.Condition()

    @property
    def pid(self) -> int | None:
        by_use = sorted(self._workers, key=lambda worker: worker not in self._busy)
        return next((worker.pid for worker in by_use if worker.pid), None)

    def warm(self, **args: Any) -> None:
        """Start the first worker while its input is still on the way. A job that comes meanwhile waits for it."""

        def start() -> None:
            with contextlib.suppress(WorkerLost, JobFailed):
                self._workers[0].call(self._job, {"do": "warm", **args}, deadline=self._actor.settings.stall_seconds)

        if self._workers[0].pid is None:
            self._actor.beside(start)

    def call(
        self, task: Task, do: str, deadline: float, progress: Callable[[Any], None] | None = None, **args: Any
    ) -> Any:
        """/cancel kills the worker."""
        with self._freed:
            worker = self._freed.wait_for(lambda: next((w for w in self._workers if w not in self._busy), None))
            assert worker
            self._busy.add(worker)
        try:
            with task.interruptible(worker.interrupt):
                return worker.call(self._job, {"do": do, **args}, deadline=deadline, progress=progress)
        finally:
            with self._freed:
                self._busy.discard(worker)
                self._freed.notify()

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
