"""Adding vectors to documents in the background. Keyword search does not depend on this."""

import threading
import time
from collections.abc import Callable
from functools import partial

from actors.common.runtime.models import EMBEDDING_FILES, embedding_folder, fetch_model
from actors.common.runtime.task import Task
from actors.common.runtime.task_actor import TaskActor
from actors.common.toolkit.refusal import Refusal
from actors.rag.limits import WORKER_MEMORY_MB
from actors.rag.shelf import Shelf
from actors.rag.workers import JOB
from supervisors.worker import JobFailed, Worker, WorkerLost

RETRY_AFTER, DOWNLOAD_PATIENCE = 600, 20


class Embedder:
    def __init__(self, actor: TaskActor, shelf: Shelf) -> None:
        self._actor, self._shelf = actor, shelf
        self._name = actor.settings.embedding_model
        self._worker = Worker(actor.supervisor.timers, actor.child_failed, idle=1, memory_mb=WORKER_MEMORY_MB)
        self._running, self._not_before = False, 0.0
        self._settled = threading.Event()
        self.trouble: str | None = None
        self.close: Callable[[], None] = self._worker.close

    @property
    def model(self) -> str | None:
        """Its folder, once it is there."""
        return embedding_folder(self._actor.settings)

    @property
    def is_at_work(self) -> bool:
        return self._running

    def wait_for_model(self, task: Task) -> None:
        """For a short document's first answer. A slow download goes on in the background."""
        if self.model or self._name == "off" or time.monotonic() < self._not_before:
            return
        task.progress("📖 Fetching the search model, this once")
        self._settled.clear()
        self._actor.soon(self.catch_up)
        with task.interruptible(self._settled.set):
            self._settled.wait(DOWNLOAD_PATIENCE)

    def catch_up(self) -> None:
        """On the actor's thread."""
        idle = not self._running and self._name != "off" and time.monotonic() >= self._not_before
        if idle and (lacking := self._shelf.lacking_vectors()):
            self._running = True
            self._actor.beside(lambda: self._embed(*lacking[0]), partial(self._done, lacking[0]))

    def _embed(self, folder: str, name: str) -> str | None:
        try:
            model = fetch_model(self._actor.settings, self._worker, self._name, EMBEDDING_FILES, lambda _: None)
            self._worker.call(
                JOB,
                {"do": "embed", "folder": folder, "name": name, "model": str(model)},
                deadline=self._actor.settings.stall_seconds,
            )
        except (Refusal, OSError, JobFailed, WorkerLost) as error:
            return f"keyword search only: {error}"
        return None

    def _done(self, document: tuple[str, str], trouble: str | None) -> None:
        if document not in self._shelf.lacking_vectors():
            # It may have been forgotten meanwhile, which is no trouble.
            trouble = None
        self._running, self.trouble = False, trouble
        if trouble:
            self._actor.log.warning(trouble)
            self._not_before = time.monotonic() + RETRY_AFTER
        self._settled.set()
        self.catch_up()
