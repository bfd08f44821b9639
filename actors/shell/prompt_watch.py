"""Keeping the router told of a shell's prompt, and giving a password only so long."""

from collections.abc import Callable

from actors.common.runtime.actor import FridayActor
from actors.common.text.quantities import duration
from actors.messages import ROUTER, Prompting
from supervisors.timers import Timer


class PromptWatch:
    def __init__(self, actor: FridayActor, idle: Prompting, interrupt: Callable[[str], None]) -> None:
        # A password prompt is held back until the router has made ready for the answer.
        self.is_held = False
        self._actor = actor
        self._told = self._idle = idle
        self._interrupt = interrupt
        self._timer: Timer | None = None

    def tell(self, prompting: Prompting | None) -> None:
        """Of a command that has never listened, the router need hear nothing."""
        is_news = prompting and (
            prompting.listening or prompting.is_catching_up or prompting.command == self._told.command
        )
        now = prompting if prompting and is_news else self._idle
        if now != self._told:
            is_new = self.is_held or self._told.awaits != "secret"
            self.is_held = now.awaits == "secret" and is_new
            self._told = now
            self._actor.send(ROUTER, now)
        if now.awaits == "secret" and self._timer is None:
            limit = self._actor.settings.password_seconds
            why = f"No password came for {duration(limit)}, so I cancelled it."
            self._timer = self._actor.later(limit, lambda: self._interrupt(why))
        elif now.awaits != "secret" and self._timer:
            self._timer.cancel()
            self._timer = None

    def forget_told(self) -> None:
        self._told = self._idle

    def close(self) -> None:
        if self._told is not self._idle:
            self._actor.supervisor.send(ROUTER, self._idle)
