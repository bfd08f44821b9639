"""The tools actor: runs each call on a thread of its own, and keeps a record of the machine's load."""

from typing import cast

from actors.common.machine.load import SAMPLE_EVERY
from actors.common.runtime.actor import Shared
from actors.common.runtime.pool import Pool
from actors.common.runtime.task import Task
from actors.common.runtime.task_actor import TaskActor
from actors.tools.health_history import HealthRecorder
from actors.tools.listing import Listing
from supervisors.actor import Link


class ToolsActor(TaskActor):
    works_on_files = True

    def __init__(self, link: Link, shared: Shared) -> None:
        super().__init__(link, shared)
        self.holders |= {Listing: Listing()}
        self.painter = Pool(self, "actors.tools.chart:Chart", 1)
        self.converter = Pool(self, "actors.tools.converter:Converter", 1)
        self._health = HealthRecorder(self)

    def open(self) -> None:
        self.later(0.2, self._sample)

    def close(self) -> None:
        super().close()
        self.painter.close()
        self.converter.close()

    def _sample(self) -> None:
        if minute := self.shared.load.sample():
            self._health.record(minute)
        self.later(SAMPLE_EVERY, self._sample)


def workers_of(task: Task) -> ToolsActor:
    return cast(ToolsActor, task.actor)
