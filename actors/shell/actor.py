"""One shell: the command that it runs, those that wait, and what is typed into it."""

import threading
import time
from collections import deque
from dataclasses import replace

from actors.common.runtime import clock
from actors.common.runtime.actor import FridayActor, Shared
from actors.common.text.formatting import code, fail, one_line, say
from actors.common.text.quantities import duration
from actors.common.toolkit.refusal import Refusal
from actors.messages import (
    GATE,
    NOTIFIER,
    ROUTER,
    SHELL,
    TERMINAL,
    Call,
    Cancel,
    CatchUp,
    ForCall,
    LeftLine,
    Locked,
    Moved,
    Origin,
    PasswordSettled,
    PasswordWatched,
    Posted,
    Prompting,
    Reply,
    Show,
    Status,
    Working,
)
from actors.messages.record import record
from actors.shell import views
from actors.shell.display import CommandDisplay
from actors.shell.events import Finished, FolderLost, Page, Progress, Replaced, SessionEvent, Typed, Warned
from actors.shell.orders import Ended, MoveOut, PressKey, Retire, RunCommand, TypeAnswer
from actors.shell.plans import with_its_sources
from actors.shell.session import START_UP_SECONDS, Session
from supervisors.actor import Link
from supervisors.keeper.probe import Wait
from supervisors.side_work import SideWork
from supervisors.spec import Undelivered
from supervisors.timers import Timer

MOST_QUEUED = 200
# A terminal cuts a longer line short.
LONGEST_ANSWER = 4000
STALE_ANSWER_AFTER = 120
# A command that has waited this long in the queue asks before it runs.
STALE_IN_QUEUE = 120
NOT_QUEUED = "That command is no longer queued."
NOT_LISTENING = "Nothing is waiting for that answer, so I deleted it and sent it nowhere."
NOT_WAITING = "That prompt is no longer waiting."
_BEHIND_A_PROGRAM = (
    "This was queued behind a program that took input, and may have been meant for that. It would run here."
)


@record
class Shell:
    id: str
    chat: str
    # A temporary shell ends when it has nothing more to run.
    temporary: bool
    owners_files: bool


@record
class _Queued:
    command: CommandDisplay
    stale_at: float


class ShellActor(FridayActor):
    def __init__(self, link: Link, shared: Shared, shell: Shell) -> None:
        super().__init__(link, shared)
        self._shell = shell
        self._temporary = shell.temporary or self.name != f"{SHELL}/{shell.chat}"
        # It starts with the first command, in that call's folder.
        self._session: Session | None = None
        self._thread: threading.Thread | None = None
        self._running: CommandDisplay | None = None
        self._queue: deque[_Queued] = deque()
        # The running command has taken lines or keys, as ssh does, so what queued behind it may have been meant for it.
        self._took_input = False
        self._password_timer: Timer | None = None
        # A password prompt is held back until the router has made ready for the answer.
        self._prompt_held = False
        self._folder = ""
        self._told_router = self._idle = Prompting(shell.chat, shell.id)

    def open(self) -> None:
        if self.restarted and self._temporary:
            self.send(SHELL, Ended(self._shell.id))
        elif self.restarted:
            self.send(NOTIFIER, Show(self._shell.chat, ("♻️ This chat's shell failed, and its variables are reset.",)))

    def close(self) -> None:
        if self._told_router.listening:
            self.supervisor.send(ROUTER, self._idle)
        if self._session and self._thread:
            self._session.close()
            self._thread.join(1)

    def child_pid(self) -> int | None:
        return self._session.pid if self._session else None

    def detail(self) -> str | None:
        if not self._running:
            return None
        whose = f" for {self._shell.chat}" if self._temporary else ""
        return f"running{whose}, {len(self._queue)} queued"

    def receive(self, message: object) -> None:
        match message:
            case ForCall(call):
                self.hold(call.id)
                try:
                    self._obey(message)
                except Refusal as refusal:
                    self.finish(call, refusal.as_reply())
            case Cancel(call_id):
                self._cancel(call_id)
            case Locked():
                if self._shell.chat != TERMINAL:
                    self._drop_queue("🔒 Dropped by the lock")
            case Posted(key, posted):
                if self._running and self._running.key == key:
                    self._running.message = posted
            case PasswordWatched() | Undelivered(Prompting()):
                if self._prompt_held and self._running:
                    self._running.show_progress()
                self._prompt_held = False
            case CatchUp():
                self._told_router = self._idle
            case Retire():
                self._retire()
            case _:
                super().receive(message)
        self._tell_router()

    def _obey(self, order: ForCall) -> None:
        if order.call.chat != self._shell.chat:
            raise Refusal(NOT_WAITING)
        match order:
            case RunCommand():
                self._enqueue(order)
            case TypeAnswer():
                self._answer(order)
            case PressKey():
                self._press(order)
            case MoveOut():
                self._move_out(order)

    # The queue

    def _enqueue(self, order: RunCommand) -> None:
        call, command = order.call, CommandDisplay(self, self._shell.id, order)
        if self._running is None:
            self._start(command, was_queued=order.was_queued)
            return
        if len(self._queue) >= MOST_QUEUED:
            raise Refusal(f"{MOST_QUEUED} commands are queued already. /cancel clears them.")
        age = 0 if call.approved else time.time() - call.turn.sent_at
        self._queue.append(_Queued(command, clock.now() + STALE_IN_QUEUE - age))
        self.inbox.park(call.turn, "queued")
        command.show_queued(self._running.order.text)

    def _start(self, command: CommandDisplay, *, was_queued: bool) -> None:
        self._running = command
        self._took_input = False
        if was_queued:
            self.inbox.start(command.call.turn, None)
            self.store.sync()
            command.show_progress()
        session = self._session or self._open_session(command.call)
        session.submit(command.order.text, command.call.plan.folder)

    def _open_session(self, call: Call) -> Session:
        def emit(event: SessionEvent) -> None:
            self.soon(lambda: self._on_event(session, event))

        self._folder = call.cwd
        session = Session(call.cwd, self.shared.redact, emit, owners_files=self._shell.owners_files)
        self._session = session
        self._thread = self.beside(session.serve, patrolled=SideWork("the shell's start-up", START_UP_SECONDS))
        return session

    def _move_out(self, order: MoveOut) -> None:
        queued = next((queued for queued in self._queue if queued.command.token == order.token), None)
        if queued is None:
            raise Refusal(NOT_QUEUED)
        self._queue.remove(queued)
        call = replace(queued.command.call, cwd=order.call.cwd)
        self.send(GATE, LeftLine(call.id))
        self.send(SHELL, replace(queued.command.order, call=call, was_queued=True))
        self.release(call.id)
        self.finish(order.call, Reply())

    def _retire(self) -> None:
        self._temporary = True
        if self._running:
            for command in (self._running, *(queued.command for queued in self._queue)):
                self.send(GATE, LeftLine(command.call.id, self._shell.id))
            queued = f", with {len(self._queue)} queued behind it" if self._queue else ""
            going_on = ("The old shell is still running ", code(one_line(self._running.order.text, 60)), queued)
            self.send(NOTIFIER, Show(self._shell.chat, (*going_on, ". /cancel can stop it.")))
        else:
            self.send(SHELL, Ended(self._shell.id))

    def _cancel(self, call_id: str) -> None:
        if self._running and self._running.call.id == call_id:
            self._running.cancelled = True
            self._interrupt("Cancelled.")
        for queued in [queued for queued in self._queue if queued.command.call.id == call_id]:
            self._queue.remove(queued)
            self._drop(queued.command, "🚫 Cancelled before it ran")

    def _interrupt(self, why: str) -> None:
        if self._running and self._session and why not in self._running.notes:
            self._running.notes.append(why)
            self._session.cancel()

    def _drop_queue(self, why: str) -> None:
        while self._queue:
            self._drop(self._queue.popleft().command, why)

    def _drop(self, command: CommandDisplay, why: str) -> None:
        what = code(one_line(command.order.text, 200))
        self.finish(command.call, fail(f"{why}: ", what, ". Nothing was run.", status=Status.NOT_RUN))

    def _go_on(self) -> None:
        """With the next command, if it is safe to. If one must ask then all do, since a later may rely on it."""
        is_stale = self._queue and clock.now() > self._queue[0].stale_at
        caution = (
            _BEHIND_A_PROGRAM if self._took_input else f"This waited in the queue for over {duration(STALE_IN_QUEUE)}."
        )
        while self._queue and (is_stale or self._took_input):
            command = self._queue.popleft().command
            command.withdraw()
            self.send(GATE, replace(command.call, extra_caution=caution))
            self.release(command.call.id)
        self._running = None
        if self._queue:
            self._start(self._queue.popleft().command, was_queued=True)
        elif self._temporary:
            self.send(SHELL, Ended(self._shell.id))

    # Input

    def _answer(self, order: TypeAnswer) -> None:
        command, call, text = self._running, order.call, order.text
        if command is None or command.key != order.prompt or not command.prompting.listening:
            raise Refusal(NOT_LISTENING)
        if time.time() - call.turn.sent_at > STALE_ANSWER_AFTER:
            raise Refusal("That answer took too long to reach me, so I deleted it. Send it again if it still holds.")
        if len(text.encode(errors="replace")) > LONGEST_ANSWER:
            raise Refusal(f"An answer can be at most {LONGEST_ANSWER} bytes. I deleted it and sent it nowhere.")
        progress = command.progress
        if control := views.control_key(text, progress):
            self._type(call, command, control, Reply(keep_message=True))
        elif views.wants_password(progress):
            if "\n" in text:
                raise Refusal("That prompt takes one line. I deleted your answer and sent it nowhere.")
            note = "Your app may have altered that; I passed it on as it came. Code formatting keeps it exact."
            self._type(call, command, text + "\n", say(note) if order.altered else Reply(), secret=text)
        elif progress.wait is Wait.UNKNOWN and not progress.on_screen:
            # Behind sudo a hidden prompt looks like any other, so the answer is not left in the chat.
            self._type(call, command, text + "\n", Reply())
        else:
            self._type(call, command, (order.repaired or text) + "\n", Reply(keep_message=True))

    def _press(self, order: PressKey) -> None:
        command = self._running
        if command is None or command.token != order.token:
            self.finish(order.call, replace(fail(NOT_WAITING), removes_buttons=True))
        elif keys := views.keys_of_buttons(command.progress).get(order.key):
            self._type(order.call, command, keys, Reply())
        else:
            raise Refusal(NOT_WAITING)

    def _type(self, call: Call, command: CommandDisplay, keys: str, reply: Reply, secret: str = "") -> None:
        is_password, is_yes_or_no = views.wants_password(command.progress), views.yes_and_no(command.progress)

        def report(accepted: bool) -> None:
            if not accepted:
                self.finish(call, fail("That prompt stopped waiting just now, so nothing was typed."))
                return
            if call.origin is Origin.TYPED and not secret:
                command.answers += keys.splitlines()
            # Behind sudo, only the owner's typing shows that a program takes input.
            self._took_input |= not (is_password or is_yes_or_no)
            if is_password:
                self.send(ROUTER, PasswordSettled(call.chat))
            self._await_effect(call, command)
            self.finish(call, reply)

        assert self._session
        self._session.type(keys, command.progress, report, secret=secret)

    def _await_effect(self, typing: Call, command: CommandDisplay) -> None:
        if command.progress.on_screen and typing.chat != TERMINAL:
            if typing.origin is Origin.TYPED:
                command.follow_down()
        elif command.call.watched:
            key = command.key if command.call.reply_to == NOTIFIER else None
            self.send(NOTIFIER, Working(typing.chat, command.call.turn, typing.turn.id, key))
            if command.progress.on_screen:
                # A key may change nothing, and the terminal would wait for ever.
                self.later(0.5, lambda: command.show_progress() if self._running is command else None)

    # What the session reports

    def _on_event(self, session: Session, event: SessionEvent) -> None:
        command = self._running
        match event:
            case Typed(accepted, then):
                then(accepted)
            case Warned(text):
                self.send(NOTIFIER, Show(self._shell.chat, (f"⚠️ {text}",), turn=command.call.turn if command else None))
            case Replaced(cause, cwd, was_killed) if not self._temporary:
                if command and was_killed and not command.cancelled:
                    # It may have printed nothing by which to know it.
                    command.notes.append(f"$ {one_line(command.order.text, 60)}")
                self._replaced(cause, cwd)
            case Replaced(cause, was_killed=True) if command:
                command.notes.append(f"The shell {cause}.")
            case FolderLost(folder, cause):
                self._lose_folder(f"{folder} {cause}")
            case Progress() if command:
                command.progress = event
                self._took_input |= views.awaited(event) == "input" and not views.yes_and_no(event)
                self._tell_router()
                if not self._prompt_held:
                    command.show_progress()
            case Page(output) if command:
                command.turn_page(output)
            case Finished() if command:
                self._finished(command, event, session.cwd)
        self._tell_router()

    def _tell_router(self) -> None:
        now = self._running.prompting if self._running and self._running.prompting.listening else self._idle
        if now != self._told_router:
            is_new = self._prompt_held or self._told_router.awaits != "secret"
            self._prompt_held = now.awaits == "secret" and is_new
            self._told_router = now
            self.send(ROUTER, now)
        self._time_password(now.awaits == "secret")

    def _time_password(self, asking: bool) -> None:
        if asking and self._password_timer is None:
            limit = self.settings.password_seconds
            why = f"No password came for {duration(limit)}, so I cancelled it."
            self._password_timer = self.later(limit, lambda: self._interrupt(why))
        elif not asking and self._password_timer:
            self._password_timer.cancel()
            self._password_timer = None

    def _replaced(self, cause: str, cwd: str) -> None:
        self.child_failed(f"the shell {cause}")
        self._drop_queue("♻️ Dropped, because the shell that it was meant for is gone")
        news = f"♻️ The shell {cause}. A new one is ready in {cwd}; variables are reset."
        if self._running:
            self._running.notes.append(news)
        else:
            self.send(NOTIFIER, Show(self._shell.chat, (news,)))

    def _lose_folder(self, what: str) -> None:
        self._session = None
        if not self._temporary:
            self.send(GATE, Moved(self._shell.chat, ""))
            what += ", so this chat is in your home folder again"
        if self._running:
            self.finish(self._running.call, fail(f"{what}. Nothing was run.", status=Status.NOT_RUN))
        else:
            self.send(NOTIFIER, Show(self._shell.chat, (f"⚠️ {what}.",)))
        self._drop_queue("Dropped, because its folder cannot be entered")
        self._go_on()

    def _finished(self, command: CommandDisplay, finished: Finished, folder: str) -> None:
        reply = command.conclude(finished)
        if self.settings.has_model:
            reply = with_its_sources(reply, command.order.text, folder)
        # Both before the reply, so that whatever the owner sends next meets the state that they have seen.
        if not self._temporary and folder != self._folder:
            self._folder = folder
            self.send(GATE, Moved(self._shell.chat, folder.encode(errors="replace").decode()))
        command.progress = Progress()
        self._tell_router()
        if command.cancelled:
            self.send(ROUTER, PasswordSettled(self._shell.chat))
        self.finish(command.call, reply)
        self._go_on()
