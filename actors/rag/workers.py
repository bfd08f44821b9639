"""The actor's side of the processes that read documents."""

from typing import Any

from actors.common.runtime.pool import Pool
from actors.common.runtime.task import Task
from actors.common.runtime.task_actor import TaskActor
from actors.common.text.formatting import one_line
from actors.common.toolkit.refusal import Refusal
from actors.rag.limits import WORKER_MEMORY_MB
from supervisors.worker import JobFailed, WorkerLost

JOB = "actors.rag.jobs:Library"
PARSED_AT_ONCE = 2


class Workers(Pool):
    def __init__(self, actor: TaskActor) -> None:
        # One more than may parse at once, so that a question in another chat is never kept waiting.
        super().__init__(actor, JOB, PARSED_AT_ONCE + 1, memory_mb=WORKER_MEMORY_MB)

    def work(self, task: Task, do: str, subject: str, /, **args: Any) -> Any:
        """`subject` begins the sentence that says why it failed."""

        def progress(text: str) -> None:
            task.progress(f"📖 {subject}: {text or 'reading'}", after=1)

        try:
            return self.call(task, do, task.settings.stall_seconds, progress, **args)
        except WorkerLost as error:
            raise Refusal(f"{subject} could not be read: the reader {error}.") from None
        except JobFailed as error:
            known = {
                "Unreadable": str(error),
                "MemoryError": "needs more memory than I allow a reader",
                "OSError": f"could not be read ({error})",
            }
            cause = known.get(error.kind, f"is damaged ({error.kind}: {one_line(str(error), 100)})")
            raise Refusal(f"{subject} {cause}.") from None
