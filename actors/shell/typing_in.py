"""Passing the owner's answers and keys to a running command."""

import time
from functools import partial

from actors.common.runtime.actor import FridayActor
from actors.common.text.formatting import fail, say
from actors.common.toolkit.refusal import Refusal
from actors.messages import NOTIFIER, ROUTER, TERMINAL, Call, Origin, PasswordSettled, Reply, Working
from actors.shell.command import Command
from actors.shell.events import Paging, Typed
from actors.shell.keys import as_the_program_wants, keys_of_buttons, named_keys
from actors.shell.orders import LONGEST_ANSWER, NOT_LISTENING, NOT_WAITING, STALE_ANSWER_AFTER, PressKey, TypeAnswer
from actors.shell.progress import wants_password, yes_and_no
from actors.shell.session import Session
from supervisors.keeper.probe import Wait
from supervisors.record import record
from supervisors.timers import Timer

ECHO_WITHIN = 2
# A narrow field shows only the end of a long text.
LONGEST_COMPARED = 12


@record
class _Sent:
    call: Call
    reply: Reply
    is_password: bool
    is_yes_or_no: bool
    lines: tuple[str, ...]


@record
class _Unentered:
    command: Command
    # Without spaces: the end of what was typed, and what stood before the cursor then.
    text: str
    before: str
    timer: Timer


class Typist:
    def __init__(self, actor: FridayActor, shell_id: str) -> None:
        self._actor = actor
        self._shell_id = shell_id
        # What the keeper has not yet said that it typed, by the id of its call.
        self._sent: dict[str, _Sent] = {}
        self._unentered: _Unentered | None = None

    def answer(self, session: Session, command: Command, order: TypeAnswer) -> None:
        call, text, progress = order.call, order.text, command.progress
        if command.display.key != order.prompt or not progress.listening:
            raise Refusal(NOT_LISTENING)
        if time.time() - call.turn.sent_at > STALE_ANSWER_AFTER:
            raise Refusal("That answer took too long to reach me, so I deleted it. Send it again if it still holds.")
        if len(text.encode(errors="replace")) > LONGEST_ANSWER:
            raise Refusal(f"An answer can be at most {LONGEST_ANSWER} bytes. I deleted it and sent it nowhere.")
        if keys := named_keys(order.repaired or text, progress):
            self.type(session, command, call, keys, Reply(keep_message=True))
        elif wants_password(progress):
            if "\n" in text:
                raise Refusal("That prompt takes one line. I deleted your answer and sent it nowhere.")
            note = "Your app may have altered that; I passed it on as it came. Code formatting keeps it exact."
            self.type(session, command, call, text + "\n", say(note) if order.altered else Reply(), is_secret=True)
        elif progress.wait is Wait.UNKNOWN and not (progress.on_screen or progress.is_menu):
            # Behind sudo a hidden prompt looks like any other, so the answer is not left in the chat.
            self.type(session, command, call, text + "\n", Reply())
        else:
            self.type_line(session, command, call, order.repaired or text, Reply(keep_message=True))

    def type_line(self, session: Session, command: Command, call: Call, text: str, reply: Reply) -> None:
        """A menu ignores text, and Enter would then take its selection. So on a screen, Enter waits for the echo."""
        progress = command.progress
        if "\n" in text and progress.offers_choice:
            raise Refusal("That takes keys, not several lines, so nothing was typed.")
        if "\n" in text or not text.strip() or not (progress.on_screen or progress.is_menu):
            self.type(session, command, call, text + "\n", reply)
            return
        before = command.capture.before_cursor()
        self.type(session, command, call, text, reply)
        timer = self._actor.later(ECHO_WITHIN, partial(self._do_without_enter, command))
        letters = "".join(text.split())
        # In vim, the first may be the key that begins an insertion.
        shown = letters[1:] if len(letters) > 3 else letters
        self._unentered = _Unentered(command, shown[-LONGEST_COMPARED:], before, timer)

    def enter_if_echoed(self, session: Session, command: Command) -> None:
        waiting = self._unentered
        if not (waiting and waiting.command is command):
            return
        now = command.capture.before_cursor()
        if now != waiting.before and now.endswith(waiting.text):
            self._stop_awaiting_echo()
            self._order(session, command, "", "\n", is_secret=False)

    def _do_without_enter(self, command: Command) -> None:
        self._stop_awaiting_echo()
        if command.progress.offers_choice:
            command.display.notice = "That text did not appear, so I did not press Enter. Choose with the keys."
            command.display.show_progress()

    def _stop_awaiting_echo(self) -> None:
        if self._unentered:
            self._unentered.timer.cancel()
        self._unentered = None

    def press(self, session: Session, command: Command, order: PressKey) -> None:
        if not (keys := keys_of_buttons(command.progress, command.display.enters).get(order.key)):
            raise Refusal(NOT_WAITING)
        self.type(session, command, order.call, keys, Reply())

    def type(
        self, session: Session, command: Command, call: Call, keys: str, reply: Reply, *, is_secret: bool = False
    ) -> None:
        if command.call.host:
            self._actor.shared.hosts.link(command.call.host).refuse_secrets(keys.encode(errors="replace"))
        progress = command.progress
        if is_secret:
            self._actor.shared.redact.hide(self._shell_id, keys)
        if not self._order(session, command, call.id, keys, is_secret=is_secret):
            raise Refusal(
                f"I cannot reach {command.call.host or 'that shell'} just now, so nothing was typed. Try again later."
            )
        self._stop_awaiting_echo()
        command.display.notice = ""
        lines = tuple(keys.splitlines()) if call.origin is Origin.TYPED and not is_secret else ()
        self._sent[call.id] = _Sent(call, reply, wants_password(progress), bool(yes_and_no(progress)), lines)

    def _order(self, session: Session, command: Command, ticket: str, keys: str, *, is_secret: bool) -> bool:
        progress = command.progress
        if "\n" in keys:
            command.note_entering()
        return session.is_ready and session.order(
            "type",
            command=command.call.id,
            ticket=ticket,
            keys=as_the_program_wants(keys, application_keys=command.capture.application_keys),
            wait=progress.wait.value if progress.wait else None,
            anyway=keys == "\x03" or (progress.on_screen and command.capture.on_screen),
            page=self._paging(command, keys, is_secret=is_secret),
            secret=is_secret,
        )

    @staticmethod
    def _paging(command: Command, keys: str, *, is_secret: bool) -> Paging:
        progress = command.progress
        # These keys make a program draw over what it has shown.
        only_edits = progress.wait is Wait.KEYS and not any(key in keys for key in "\n\x03\x04")
        if progress.on_screen or progress.is_menu or only_edits:
            return "same"
        return "keep_line" if progress.wait and not is_secret else "new"

    def report(self, command: Command, typed: Typed) -> None:
        """Once the command has taken in the event."""
        sent = self._sent.pop(typed.ticket, None)
        if sent is None:
            return
        if not typed.accepted:
            self._actor.finish(sent.call, fail("That prompt stopped waiting just now, so nothing was typed."))
            return
        command.display.answers += sent.lines
        # Behind sudo, only the owner's typing shows that a program takes input.
        command.took_input |= not (sent.is_password or sent.is_yes_or_no)
        if sent.is_password:
            self._actor.send(ROUTER, PasswordSettled(sent.call.chat))
        self._await_effect(sent.call, command, typed)
        self._actor.finish(sent.call, sent.reply)

    def was_password(self, typed: Typed) -> bool:
        return typed.accepted and typed.ticket in self._sent and self._sent[typed.ticket].is_password

    def give_up(self, why: str) -> None:
        self._stop_awaiting_echo()
        while self._sent:
            self._actor.finish(self._sent.popitem()[1].call, fail(why))

    def _await_effect(self, typing: Call, command: Command, typed: Typed) -> None:
        if typed.page == "same" and typing.chat != TERMINAL:
            if typing.origin is Origin.TYPED:
                command.display.follow_down()
        elif command.call.watched:
            key = command.display.key if command.call.reply_to == NOTIFIER else None
            self._actor.send(NOTIFIER, Working(typing.chat, command.call.turn, typing.turn.id, key))
            # A key may change nothing, and a terminal would wait for ever.
            command.display.has_been_shown = typed.page != "same" and not command.display.in_background
