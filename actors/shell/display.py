"""One command as the chat sees it: its live message, its prompts, its pages and its end."""

from dataclasses import replace

from actors.common.runtime.actor import FridayActor
from actors.common.text.formatting import code, one_line
from actors.messages import NOTIFIER, TERMINAL, Button, Prompting, Reply, Show, new_id, status_of
from actors.shell import views
from actors.shell.capture import Output
from actors.shell.events import Finished, Progress
from actors.shell.orders import RunCommand


class CommandDisplay:
    def __init__(self, actor: FridayActor, shell_id: str, order: RunCommand) -> None:
        self._actor = actor
        self._shell_id = shell_id
        self.order = order
        self.call = order.call
        # The key of the message that shows its output now, that message, and the token in its buttons.
        self.key = order.call.turn.id if order.call.reply_to == NOTIFIER else new_id()
        self.message: int | None = None
        self.token = new_id()
        self.progress = Progress()
        self.notes: list[str] = []
        self.cancelled = False
        # What the owner typed into it, which the model may not see.
        self.answers: list[str] = []
        self._heading = order.heading
        self._seen = order.was_queued
        # The last prompt that was sent as a new message, to make the phone ring.
        self._rung_for: str | None = None
        self._earlier_pages = ""

    @property
    def prompting(self) -> Prompting:
        listening = bool(self.progress.wait or self.progress.on_screen)
        awaits = views.awaited(self.progress)
        return Prompting(self.call.chat, self._shell_id, listening, awaits, self.key, self.message)

    def show_queued(self, behind: str) -> None:
        self._seen = True
        body = ("⏸ Queued behind ", code(one_line(behind, 60)))
        buttons = ((Button("Run in a second shell", "second_shell", f"{self._shell_id}.{self.token}"),),)
        show = Show(self.call.chat, body, self.key, "preview", self.call.turn, buttons, awaits="turn")
        self._actor.send(NOTIFIER, replace(show, is_placeholder=True))

    def withdraw(self) -> None:
        if self.call.chat != TERMINAL:
            self._actor.send(NOTIFIER, Show(self.call.chat, (), self.key))

    def show_progress(self) -> None:
        progress, awaits = self.progress, views.awaited(self.progress)
        if not (awaits or self._seen or self.call.watched):
            return
        self._seen = True
        body, buttons = views.live_view(progress, self._heading, f"{self._shell_id}.{self.token}")
        show = Show(self.call.chat, body, self.key, "preview", self.call.turn, buttons, awaits=awaits)
        if self.prompting.listening:
            show = replace(show, receipt_to=self._actor.name)
        # Each password or yes-or-no question rings. Any other prompt rings only the first time.
        is_urgent = awaits == "secret" or views.yes_and_no(progress)
        prompt = progress.last_line if is_urgent else self._rung_for or ""
        if awaits and prompt != self._rung_for:
            self._rung_for = prompt
            show = replace(show, stage="open", ring=True)
        self._actor.send(NOTIFIER, show)

    def follow_down(self) -> None:
        """The owner's message now stands below the screen, so the next view is a new message."""
        self._rung_for = None

    def turn_page(self, output: Output) -> None:
        chat = self.call.chat
        body, files = views.full_view(output, self._heading, [], self._actor.settings, in_chat=chat != TERMINAL)
        # A terminal has shown a prompt's page already, and cannot edit it.
        if not (chat == TERMINAL and self._rung_for is not None and views.awaited(self.progress)):
            turn = self.call.turn if chat == TERMINAL else None
            self._actor.send(NOTIFIER, Show(chat, body, self.key, turn=turn, files=files))
        self._earlier_pages = (self._earlier_pages + output.text.rpartition("\n")[0] + "\n")[-views.MOST_TOLD :]
        self.key = new_id()
        self.token = new_id()
        self.message = self._heading = self._rung_for = None
        self.progress = Progress()

    def conclude(self, finished: Finished) -> Reply:
        call, outcome = self.call, f"exit {finished.status}"
        footer = [*self.notes, f"[{outcome}]"]
        settings = self._actor.settings
        body, files = views.full_view(finished.output, self._heading, footer, settings, in_chat=call.chat != TERMINAL)
        for_model = views.for_model(self._earlier_pages, finished.output, self.answers, footer)
        if call.reply_to != NOTIFIER and (self._seen or call.watched):
            self._actor.send(NOTIFIER, Show(call.chat, body, self.key, turn=call.turn, files=files))
            files = ()
        status = status_of(finished.status == 0)
        return Reply(body, status, files=files, detail=outcome, key=self.key, for_model=for_model)
