"""The actor that keeps prompts open on Slack or Discord, each on a thread of its own."""

import threading

from actors.channel.board import Asking
from actors.common.runtime.actor import FridayActor, Shared
from actors.common.runtime.prompts import FRIDAY_STOPPED
from actors.common.text.quantities import count
from actors.messages import GATE, Outcome, Prompt, PromptEnded
from supervisors.actor import Link


class BoardActor(FridayActor):
    def __init__(self, link: Link, shared: Shared) -> None:
        super().__init__(link, shared)
        self._open: dict[str, tuple[Asking, threading.Thread]] = {}

    def detail(self) -> str | None:
        return count(len(self._open), "question") if self._open else None

    def close(self) -> None:
        for ongoing, _ in list(self._open.values()):
            ongoing.withdraw(FRIDAY_STOPPED)
        for _, thread in list(self._open.values()):
            thread.join(1)

    def receive(self, message: object) -> None:
        match message:
            case Prompt():
                self.hold(message.id)
                from actors.channel.boards import asking

                ongoing = asking(message, self.settings, self.store, self.shared.http)
                self._open[message.id] = (
                    ongoing,
                    self.beside(ongoing.run, lambda outcome: self._ended(message, outcome)),
                )
            case PromptEnded(prompt_id, outcome):
                if prompt_id in self._open:
                    self._open[prompt_id][0].withdraw(outcome)
            case _:
                super().receive(message)

    def _ended(self, prompt: Prompt, outcome: Outcome) -> None:
        del self._open[prompt.id]
        self.send(GATE, PromptEnded(prompt.id, outcome))
        self.release(prompt.id)
