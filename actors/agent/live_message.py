"""The one message that shows a turn: the text so far, its steps folded away, and a button to stop it."""

import time
from dataclasses import dataclass

from actors.agent.reasoning import visible_text
from actors.agent.written_calls import CALL_BEGINS
from actors.common.runtime.task import PROGRESS_EVERY, Task
from actors.common.text.formatting import folded, italic, lines, one_line, paragraphs, visible
from actors.messages import TERMINAL, Body, Button, Reply, Span, Status, markdown

STEPS_SHOWN, LONGEST_TEXT = 12, 2200
_ACTION_LENGTH, _DETAIL_LENGTH = 70, 60
_MARKS = {Status.DONE: "✓", Status.NOT_RUN: "⊘"}


@dataclass
class _Line:
    mark: str
    action: str
    detail: str = ""


class LiveMessage:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._lines: list[_Line] = []
        # What the model has said beside its calls.
        self.texts: list[str] = []
        self._written_at = 0.0

    def _short(self, text: str, length: int) -> str:
        return one_line(visible(self._task.shared.redact.strictly(text[:5000])), length)

    def steps(self) -> Span | None:
        """A terminal cannot fold, and a trigger's news should be short."""
        if not self._lines or self._task.call.chat == TERMINAL or not self._task.call.watched:
            return None
        rows = [f"{line.mark} {line.action}" + (f" → {line.detail}" if line.detail else "") for line in self._lines]
        earlier = [f"… {len(rows) - STEPS_SHOWN} earlier steps"] if len(rows) > STEPS_SHOWN else []
        return folded("\n".join([*earlier, *rows[-STEPS_SHOWN:]]))

    def _show(self, now: Body, writing: str = "") -> None:
        task, text = self._task, "\n\n".join(filter(None, [*self.texts, writing]))[-LONGEST_TEXT:]
        written: Body = (markdown(text), " ▍" if writing else "") if text else ()
        stop = ((Button("✋ Stop", "cancel", task.call.turn.id),),)
        task.show(lines(self.steps(), paragraphs(written, now)), buttons=stop, is_placeholder=not text)

    def writing(self, content: str) -> None:
        self._task.check()
        if time.monotonic() - self._written_at >= PROGRESS_EVERY:
            text = visible_text(content)
            call = CALL_BEGINS.search(text)
            # A tag may be half written.
            if text := text[: call.start() if call else None].removesuffix("<").strip():
                self._written_at = time.monotonic()
                self._show((), text)

    def thinking(self) -> None:
        self._show(("💭",))

    def waiting(self, why: str) -> None:
        self._show((italic(why),))

    def began(self, action: str) -> None:
        self._show(("💭 ", italic(self._short(action, _ACTION_LENGTH))))

    def ended(self, action: str, reply: Reply, detail: str) -> None:
        mark = _MARKS.get(reply.status, "✗")
        detail = "" if reply.status is Status.NOT_RUN else detail
        self._lines.append(_Line(mark, self._short(action, _ACTION_LENGTH), self._short(detail, _DETAIL_LENGTH)))
        self._task.if_stopped = Reply(lines(self.steps(), *self._task.if_stopped.body[-1:]), Status.CANCELLED)
        self.thinking()

    def skipped(self, action: str) -> None:
        self._lines.append(_Line(_MARKS[Status.NOT_RUN], self._short(action, _ACTION_LENGTH)))

    def steered(self, text: str) -> None:
        self._lines.append(_Line("↪", self._short(text, _ACTION_LENGTH)))
