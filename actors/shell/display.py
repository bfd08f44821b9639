"""One command as the chat sees it: its live message, its prompts, its pages and its end."""

from dataclasses import replace

from actors.common.machine.labels import label_of, place_of
from actors.common.runtime.actor import FridayActor
from actors.common.text.formatting import code, lines, one_line
from actors.messages import (
    NOTIFIER,
    PLACEHOLDER,
    RING_AFTER,
    TERMINAL,
    Body,
    Bookmark,
    Button,
    Keyboard,
    Prompting,
    Reply,
    Response,
    Show,
    Status,
)
from actors.shell import views
from actors.shell.capture import Output
from actors.shell.keys import keypad
from actors.shell.orders import RunCommand
from actors.shell.progress import Progress, awaited, yes_and_no


def job_buttons(call_id: str) -> Keyboard:
    return (
        (Button("Tail", "job_tail", call_id), Button("Log", "job_log", call_id), Button("Stop", "cancel", call_id)),
    )


class CommandDisplay:
    def __init__(self, actor: FridayActor, shell_id: str, order: RunCommand) -> None:
        self._actor = actor
        self._shell_id = shell_id
        self.call = call = order.call
        # The key of the message that shows its output now, that message, and the token in its buttons.
        # They are the same after a restart, so that old messages and buttons go on working.
        self.key = call.turn.id if call.reply_to == NOTIFIER else call.id
        self.message: int | None = None
        self.token = call.id
        self.progress = Progress()
        self.notes: list[str] = []
        # How often Enter has chosen something.
        self.enters = 0
        # Shown while it holds, and not at the end.
        self.notice = ""
        # What the owner typed into it, which the model may not see.
        self.answers: list[str] = []
        self.in_background = order.in_background
        self.more_buttons: tuple[Button, ...] = ()
        self.has_been_shown = False
        # Its end is a new message, however short the notifier has seen it run.
        self.rings = False
        self._text = order.heading or order.text
        self._heading = order.text if order.in_background else order.heading
        self._seen = order.was_queued
        # The last prompt that was sent as a new message, to make the phone ring.
        self._rung_for: str | None = None
        self._earlier_pages = ""
        self._has_let_terminal_go = False

    @property
    def choice(self) -> str:
        return f"{self._shell_id}.{self.token}"

    @property
    def prompting(self) -> Prompting:
        progress = self.progress
        listening, awaits = progress.listening, awaited(progress)
        return Prompting(
            self.call.chat, self._shell_id, listening, awaits, self.key, self.message, self.call.id, progress.is_relayed
        )

    def _above(self) -> Body:
        return views.heading(label_of(self.call), self._heading)

    def _send(self, show: Show) -> None:
        self._actor.send(NOTIFIER, show)

    def show_queued(self, behind: str, in_front: str) -> None:
        """`in_front` is the program that it may have been meant for."""
        self._seen = True
        body: Body = ("⏸ Queued behind ", code(one_line(behind, 60)))
        buttons: Keyboard = ((Button("Run in a second shell", "second_shell", self.choice),),)
        if in_front:
            body += (", which is taking input. Where should this go?",)
            buttons = (
                (Button(f"Type it into {one_line(in_front.partition(':')[0], 20)}", "type_instead", self.choice),),
                (Button(f"Run on {place_of(self.call.host)}, in a second shell", "second_shell", self.choice),),
            )
        show = Show(self.call.chat, lines(label_of(self.call), body), self.key, "preview", self.call.turn, buttons)
        self._send(replace(show, awaits="turn", is_placeholder=True))

    def withdraw(self) -> None:
        if self.call.chat != TERMINAL:
            self._send(Show(self.call.chat, (), self.key))

    def name_the_command(self) -> None:
        self._heading = self._text

    def go_to_background(self) -> None:
        self.in_background = True
        self.more_buttons = ()
        self.name_the_command()
        self.show_progress()

    def update(self, progress: Progress, worked_for: float) -> None:
        if self.progress.is_busy and not progress.is_busy and worked_for > RING_AFTER:
            self._rung_for = None
        self.progress = progress
        self.has_been_shown = True

    def show_progress(self) -> None:
        call, progress, awaits = self.call, self.progress, awaited(self.progress)
        if not (awaits or self._seen or call.watched):
            return
        notes = [self.notice] if self.notice else []
        buttons = keypad(progress, self.choice, self.enters)
        buttons = (*buttons, self.more_buttons) if self.more_buttons else buttons
        show = Show(call.chat, views.live_view(progress, self._above(), notes), self.key, "preview", call.turn, buttons)
        if self.in_background and not awaits:
            ends = "I will tell you when it ends." if self._actor.shared.hosts.lasting else "It ends with this chat."
            body = lines(self._above(), *notes, f"▶️ Running in the background. {ends}")
            if call.chat == TERMINAL:
                # A terminal can edit nothing, and need not wait.
                if not self._has_let_terminal_go:
                    self._actor.send(NOTIFIER, Response(TERMINAL, call.turn, Reply(body, buttons=job_buttons(call.id))))
                self._has_let_terminal_go = True
                return
            show = replace(show, body=body, buttons=job_buttons(call.id), awaits="turn")
        elif not (progress.text or progress.listening or notes or self._seen or self._earlier_pages):
            if call.chat != TERMINAL and call.reply_to == NOTIFIER:
                self._send(replace(show, body=lines(label_of(call), PLACEHOLDER), is_placeholder=True))
            return
        self._seen = True
        if progress.listening:
            show = replace(show, receipt_to=self._actor.name)
        # Each password or yes-or-no question rings. Any other prompt rings only the first time.
        is_urgent = awaits == "secret" or yes_and_no(progress)
        prompt = progress.last_line if is_urgent else self._rung_for or ""
        if awaits and prompt != self._rung_for:
            self._rung_for = prompt
            show = replace(show, stage="open", ring=True)
        self._send(replace(show, awaits=awaits) if awaits else show)

    def follow_down(self) -> None:
        """The owner's message now stands below the screen, so the next view is a new message."""
        self._rung_for = None
        self.has_been_shown = False

    def turn_page(self, output: Output, bookmark: Bookmark, *, is_delivered: bool) -> None:
        chat = self.call.chat
        # A terminal has shown a prompt's page already, and cannot edit it.
        if not (is_delivered or (chat == TERMINAL and self._rung_for is not None and awaited(self.progress))):
            body, files = views.full_view(output, self._above(), [], self._actor.settings, in_chat=chat != TERMINAL)
            turn = self.call.turn if chat == TERMINAL else None
            self._send(Show(chat, body, self.key, turn=turn, files=files, bookmark=bookmark))
        self._earlier_pages = (self._earlier_pages + output.text.rpartition("\n")[0] + "\n")[-views.MOST_TOLD :]
        self.key = self.token = f"{self.call.id}{bookmark.number:x}"
        self.message = self._rung_for = None
        self._heading = self._text if self.in_background else None
        self.progress = Progress()
        self.has_been_shown = True

    def conclude(self, output: Output, ending: str, status: Status, outcome: str) -> Reply:
        call, settings = self.call, self._actor.settings
        footer = [*self.notes, ending]
        body, files = views.full_view(
            output, views.heading((), self._heading), footer, settings, in_chat=call.chat != TERMINAL
        )
        for_model = views.for_model(self._earlier_pages, output, self.answers, footer)
        if call.reply_to != NOTIFIER and (self._seen or call.watched):
            self._send(Show(call.chat, lines(label_of(call), body), self.key, turn=call.turn, files=files))
            files = ()
        return Reply(
            body,
            status,
            files=files,
            detail=outcome,
            key=self.key,
            for_model=for_model,
            rings=self.rings or self.in_background,
            printed_nothing=not (output.text.strip() or self._earlier_pages or self.notes),
        )
