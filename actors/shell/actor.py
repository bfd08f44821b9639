"""One shell: it takes the owner's orders for the command that runs there, and for those that wait."""

from dataclasses import replace

from actors.common.runtime.actor import FridayActor, Shared
from actors.common.runtime.spool import spool
from actors.common.text.formatting import code, fail, lines, one_line, pre
from actors.common.toolkit.refusal import Refusal
from actors.messages import (
    GATE,
    NOTIFIER,
    SHELL,
    TERMINAL,
    Cancel,
    CatchUp,
    ForCall,
    LeftLine,
    Locked,
    PasswordWatched,
    Posted,
    Prompting,
    Reply,
    Show,
    Status,
    Superseded,
)
from actors.shell import views
from actors.shell.command import Command
from actors.shell.orders import (
    HAS_ENDED,
    NOT_LISTENING,
    NOT_QUEUED,
    NOT_WAITING,
    MoveOut,
    PressKey,
    Retire,
    RunCommand,
    SendToBackground,
    SetAside,
    ShowOutput,
    TypeAnswer,
    TypeInstead,
)
from actors.shell.progress import wants_password
from actors.shell.records import Shell
from actors.shell.reports import Reports
from actors.shell.runner import Runner
from actors.shell.session import Session
from supervisors.actor import Link
from supervisors.spec import Undelivered


class ShellActor(FridayActor):
    def __init__(self, link: Link, shared: Shared, shell: Shell, like: str) -> None:
        """With `like`, it takes over that shell's variables at once, since that one may end."""
        super().__init__(link, shared)
        self._like = "" if self.restarted else like
        self._runner = Runner(self, shell)
        self._runner.on_report = Reports(self, self._runner).take

    def open(self) -> None:
        self._runner.open(self._like, restarted=self.restarted)

    def close(self) -> None:
        self._runner.close()

    def child_pid(self) -> int | None:
        session = self._runner.session
        return session.pid if session and not session.link.name else None

    def detail(self) -> str | None:
        runner = self._runner
        if not runner.running:
            return None
        whose = f" for {runner.shell.chat}" if runner.shell.temporary else ""
        return f"running{whose}, {len(runner.line)} queued"

    def receive(self, message: object) -> None:
        runner = self._runner
        match message:
            case ForCall(call):
                self.hold(call.id)
                try:
                    self._obey(message)
                except Refusal as refusal:
                    self.finish(call, refusal.as_reply())
            case Cancel(call_id):
                runner.cancel(call_id)
            case Locked():
                if runner.shell.chat != TERMINAL:
                    runner.line.drop_all("🔒 Dropped by the lock")
            case Superseded(chat, edited):
                for queued in runner.line.commands():
                    if (queued.call.chat, queued.call.turn.message) == (chat, edited):
                        runner.line.drop(queued, "🚫 Dropped, because you edited it")
            case Posted(key, posted):
                if runner.running and runner.running.display.key == key:
                    runner.running.display.message = posted
            case PasswordWatched() | Undelivered(Prompting()):
                if runner.prompts.is_held and runner.running:
                    runner.running.display.show_progress()
                runner.prompts.is_held = False
            case CatchUp():
                runner.prompts.forget_told()
                runner.tell_gate()
            case Retire():
                self._retire()
            case _:
                super().receive(message)
        runner.tell_router()

    def _obey(self, order: ForCall) -> None:
        runner = self._runner
        if order.call.chat != runner.shell.chat:
            raise Refusal(NOT_WAITING)
        match order:
            case RunCommand():
                runner.accept(order)
            case TypeAnswer():
                runner.typist.answer(*self._running(NOT_LISTENING), order)
            case PressKey() | SendToBackground() if not runner.running or runner.running.display.token != order.token:
                gone = NOT_WAITING if isinstance(order, PressKey) else HAS_ENDED
                self.finish(order.call, replace(fail(gone), removes_buttons=True))
            case PressKey(key="wide" | "narrow"):
                runner.width.choose(*self._running(NOT_WAITING), is_wide=order.key == "wide")
                self.finish(order.call, Reply())
            case PressKey():
                runner.typist.press(*self._running(NOT_WAITING), order)
            case SendToBackground():
                self._send_to_background(order)
            case MoveOut():
                self._move_out(order)
            case TypeInstead():
                self._type_instead(order)
            case ShowOutput():
                self._show_output(order)

    def _running(self, otherwise: str) -> tuple[Session, Command]:
        if not (self._runner.session and self._runner.running):
            raise Refusal(otherwise)
        return self._runner.session, self._runner.running

    def _queued(self, token: str) -> Command:
        if not (command := self._runner.line.find(token)):
            raise Refusal(NOT_QUEUED)
        return command

    def _move_out(self, order: MoveOut) -> None:
        command = self._queued(order.token)
        self._runner.line.remove(command)
        call = replace(command.call, cwd=self._runner.folder or command.call.cwd)
        self.send(GATE, LeftLine(call.id))
        self.send(SHELL, replace(command.order, call=call, was_queued=True, like=self._runner.shell.id))
        self.release(call.id)
        self.finish(order.call, Reply())

    def _type_instead(self, order: TypeInstead) -> None:
        queued, (session, running) = self._queued(order.token), self._running(NOT_WAITING)
        if not running.progress.listening or wants_password(running.progress):
            raise Refusal("That program is not taking a line just now, so nothing was typed.")
        self._runner.typist.type_line(session, running, order.call, queued.order.text, Reply())
        self._runner.line.remove(queued)
        running.display.follow_down()
        typed = ("⌨️ Sent to ", code(one_line(running.order.text, 60)), " instead.")
        self.finish(queued.call, Reply(typed, Status.NOT_RUN, detail="typed into the program in front"))

    def _send_to_background(self, order: SendToBackground) -> None:
        if not self._runner.shell.temporary:
            self.send(SHELL, SetAside(self._runner.shell.id))
        self._runner.retire(in_background=True)
        self.finish(order.call, Reply())

    def _retire(self) -> None:
        runner = self._runner
        if runner.running:
            queued = f", with {len(runner.line)} queued behind it" if runner.line else ""
            going_on = ("The old shell is still running ", code(one_line(runner.running.order.text, 60)), queued)
            self.send(NOTIFIER, Show(runner.shell.chat, (*going_on, ". /cancel can stop it.")))
        runner.retire(in_background=False)

    def _show_output(self, order: ShowOutput) -> None:
        _, command = self._running(HAS_ENDED)
        if command.call.id != order.command:
            raise Refusal(HAS_ENDED)
        call = replace(order.call, host=command.call.host)
        heading, text = views.heading((), command.order.text), command.capture.so_far().text.strip("\n")
        if not text.strip():
            self.finish(call, Reply(lines(heading, "It has printed nothing yet.")))
        elif order.as_file:
            try:
                log = spool(self.settings, "output.txt", (text + "\n").encode(errors="replace"))
            except OSError as error:
                raise Refusal(f"I could not save its output ({error.strerror}).") from None
            self.finish(call, Reply(heading, files=(log,), for_model=""))
        else:
            self.finish(call, Reply(lines(heading, pre(views.tail(text, 1500))), for_model=""))
