"""The base class of work that runs inside a worker process."""

import json
import sys
from collections.abc import Callable
from typing import Any

from thespian.actors import Actor


class Job(Actor):  # type: ignore[misc]
    """One instance serves every call in a process, so it can keep a model or an index loaded."""

    progress: Callable[[Any], None]

    def run(self, *args: Any, **kwargs: Any) -> Any:
        """A job with several kinds of work is told by `do` which of its methods to call."""
        return getattr(self, kwargs.pop("do"))(*args, **kwargs)

    def ask_owner(self, question: object) -> Any:
        """The question goes as a progress report, and this waits for `Worker.answer`."""
        self.progress(question)
        return json.loads(sys.stdin.buffer.readline())["answer"]

    def receiveMessage(self, message: object, sender: object) -> None:
        if not isinstance(message, tuple):
            return
        args, self.progress = message
        try:
            reply = {"result": self.run(**args)}
        except (Exception, SystemExit) as error:  # noqa: BLE001 - thespian would run a handler that raises again
            reply = {"kind": type(error).__name__, "error": str(error)[:500]}
        self.send(sender, reply)
