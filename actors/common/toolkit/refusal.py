"""How a tool says that it cannot do something."""

from dataclasses import replace

from actors.messages import Reply, Status


class Refusal(Exception):
    """The message is for the owner."""

    def __init__(self, message: str, status: Status = Status.FAILED) -> None:
        super().__init__(message)
        self.status = status

    def as_reply(self) -> Reply:
        return Reply((str(self),), self.status)


class Stopped(Refusal):
    def __init__(self) -> None:
        super().__init__("🛑 Stopped.", Status.CANCELLED)


class Missing(Refusal):
    """The message is a question, whose answer is the named argument."""

    def __init__(self, argument: str, question: str, so_far: str = "") -> None:
        super().__init__(question)
        self.argument = argument
        self.so_far = so_far

    def as_reply(self) -> Reply:
        return replace(super().as_reply(), asks_for=self.argument, so_far=self.so_far)
