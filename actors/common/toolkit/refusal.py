"""How a tool says that it cannot do something."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from actors.messages import Reply, Status, Step, Suggestion


class Refusal(Exception):
    """The message is for the owner."""

    def __init__(self, message: str, status: Status = Status.FAILED) -> None:
        super().__init__(message)
        self.status = status

    def as_reply(self) -> Reply:
        return Reply((str(self),), self.status)


class HeldSecret(Refusal):
    """Raised while a slash command is read. The owner's message is deleted."""


class Stopped(Refusal):
    def __init__(self) -> None:
        super().__init__("🛑 Stopped.", Status.CANCELLED)


class Missing(Refusal):
    """The message is a question, whose answer is the named argument."""

    def __init__(
        self, argument: str, question: str, so_far: str = "", options: Mapping[str, Mapping[str, Any]] | None = None
    ) -> None:
        """`options` are buttons: each label, and the arguments that it settles."""
        super().__init__(question)
        self.argument = argument
        self.so_far = so_far
        self.options = options or {}

    def as_reply(self) -> Reply:
        # The step's tool and other arguments are those of the call, which `finish` knows.
        suggestions = tuple(Suggestion(label, (Step("", args),)) for label, args in self.options.items())
        return replace(super().as_reply(), asks_for=self.argument, so_far=self.so_far, suggestions=suggestions)
