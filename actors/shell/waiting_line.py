"""The commands that wait for a shell."""

import time
from collections import deque
from dataclasses import replace

from actors.common.runtime import clock
from actors.common.runtime.actor import FridayActor
from actors.common.text.formatting import code, fail, one_line
from actors.common.text.quantities import duration
from actors.common.toolkit.refusal import Refusal
from actors.messages import GATE, Status
from actors.shell.command import Command
from supervisors.record import record

MOST_QUEUED = 200
# A command that has waited this long in the queue asks before it runs.
STALE_IN_QUEUE = 120
_BEHIND_A_PROGRAM = (
    "This was queued behind a program that took input, and may have been meant for that. It would run here."
)


@record
class _Queued:
    command: Command
    stale_at: float


class WaitingLine:
    def __init__(self, actor: FridayActor) -> None:
        self._actor = actor
        self._queue: deque[_Queued] = deque()

    def __len__(self) -> int:
        return len(self._queue)

    def commands(self) -> list[Command]:
        return [queued.command for queued in self._queue]

    def add(self, command: Command) -> None:
        if len(self._queue) >= MOST_QUEUED:
            raise Refusal(f"{MOST_QUEUED} commands are queued already. /cancel clears them.")
        call = command.call
        age = 0 if call.approved else time.time() - call.turn.sent_at
        self._queue.append(_Queued(command, clock.now() + STALE_IN_QUEUE - age))
        self._actor.inbox.park(call.turn, "queued")

    def find(self, call_id: str) -> Command | None:
        return next((command for command in self.commands() if command.call.id == call_id), None)

    def remove(self, command: Command) -> None:
        self._queue = deque(queued for queued in self._queue if queued.command is not command)

    def drop(self, command: Command, why: str) -> None:
        self.remove(command)
        what = code(one_line(command.order.text, 200))
        self._actor.finish(command.call, fail(f"{why}: ", what, ". Nothing was run.", status=Status.NOT_RUN))

    def drop_all(self, why: str) -> None:
        for command in self.commands():
            self.drop(command, why)

    def next_to_run(self, *, after_input: bool) -> Command | None:
        """If it is safe to run. If one must ask then all do, since a later may rely on it."""
        if self._queue and not after_input and clock.now() <= self._queue[0].stale_at:
            return self._queue.popleft().command
        caution = _BEHIND_A_PROGRAM if after_input else f"This waited in the queue for over {duration(STALE_IN_QUEUE)}."
        while self._queue:
            command = self._queue.popleft().command
            command.display.withdraw()
            self._actor.send(GATE, replace(command.call, extra_caution=caution))
            self._actor.release(command.call.id)
        return None
