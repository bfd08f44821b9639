"""The shell actor: which command runs where, which waits, and who gets an answer."""

import math
import threading
import time
from collections import deque
from dataclasses import dataclass, field, replace
from pathlib import Path

from actors.common.runtime import clock
from actors.common.runtime.actor import FridayActor, Shared
from actors.common.text.formatting import code, duration, fail, one_line, say
from actors.common.toolkit.tool import BY_OWNER, BY_PARTS, BY_TYPING, Refusal, tool
from actors.messages import (
    CHANGES_MACHINE,
    GATE,
    NOTIFIER,
    ROUTER,
    RUNS_PROGRAMS,
    TERMINAL,
    Button,
    Call,
    Cancel,
    Locked,
    Origin,
    Prompting,
    Reply,
    Reset,
    Show,
    Working,
    new_id,
)
from actors.shell import views
from actors.shell.capture import Output
from actors.shell.plans import check_length, plan_command, plan_typed_command, with_its_sources
from actors.shell.probe import Wait
from actors.shell.session import Event, Finished, Page, Progress, Replaced, Session, Typed, Warned
from supervisors.actor import Link
from supervisors.timers import Timer

MOST_QUEUED = 200
MOST_SHELLS = 32
# A terminal cuts a longer line short.
LONGEST_ANSWER = 4000
STALE_ANSWER_AFTER = 120
LONGEST_EVENT = 6000
# A command that has waited this long in the queue asks before it runs.
STALE_IN_QUEUE = 120
_AS_TYPED = "{command:command}"


@dataclass
class Command:
    call: Call
    text: str
    # The key of the message that shows its output now, and the token in that message's buttons.
    key: str
    token: str = field(default_factory=new_id)
    # Shown above the output when it is not simply what the owner last typed.
    heading: str | None = None
    progress: Progress = field(default_factory=Progress)
    seen: bool = False
    # The last prompt that was sent as a new message, to make the phone ring.
    rung_for: str | None = None
    notes: list[str] = field(default_factory=list)
    password_timer: Timer | None = None
    # For the model, which may see the output but never what the owner typed into it.
    earlier_pages: str = ""
    answers: list[str] = field(default_factory=list)
    # It has taken lines or keys, as ssh or a REPL does, so what queued behind it may have been meant for it.
    interactive: bool = False
    stale_at: float = math.inf


@dataclass(eq=False)
class Shell:
    chat: str
    # A temporary shell ends when it has nothing more to run.
    temporary: bool
    session: Session = field(init=False)
    thread: threading.Thread = field(init=False)
    running: Command | None = None
    queue: deque[Command] = field(default_factory=deque)


class ShellActor(FridayActor):
    def __init__(self, link: Link, shared: Shared) -> None:
        super().__init__(link, shared)
        self._shells: list[Shell] = []
        self._prompting: set[str] = set()

    def close(self) -> None:
        for chat in list(self._prompting):
            self.supervisor.send(ROUTER, Prompting(chat, False))
        for shell in self._shells:
            shell.session.close()
        for shell in self._shells:
            shell.thread.join(1)

    def child_pid(self) -> int | None:
        return next((shell.session.pid for shell in list(self._shells) if shell.session.pid), None)

    def detail(self) -> str | None:
        shells = list(self._shells)
        running, queued = sum(bool(shell.running) for shell in shells), sum(len(shell.queue) for shell in shells)
        return f"{running} running, {queued} queued" if running else None

    def receive(self, message: object) -> None:
        match message:
            case Cancel(chat):
                self.inbox.set_password_state(chat, None)
                for shell in self._in(chat):
                    self._drop_queue(shell, "🚫 Cancelled before it ran")
                    self._cancel(shell, "Cancelled.")
            case Reset(chat):
                self.store.set(f"cwd:{chat}", None)
                if main := self._main(chat):
                    main.temporary = True
                    if not main.running:
                        self._retire(main)
            case Locked():
                for shell in self._shells:
                    if shell.chat != TERMINAL:
                        self._drop_queue(shell, "🔒 Dropped by the lock")
            case _:
                super().receive(message)

    # Tools

    @tool(
        RUNS_PROGRAMS,
        "Run a command as typed after !",
        approved_by=BY_TYPING,
        prepare=plan_typed_command,
        action=_AS_TYPED,
        origins=BY_OWNER,
    )
    def shell(self, call: Call, *, command: str, repaired: bool = False) -> None:
        self._enqueue(self._command(call, command, headed=repaired))

    @tool(
        RUNS_PROGRAMS,
        "Run a command after confirming it",
        prepare=plan_command,
        action=_AS_TYPED,
        command="run <command>",
        origins=BY_OWNER,
    )
    def run(self, call: Call, *, command: str) -> None:
        self._enqueue(self._command(call, command))

    @tool(RUNS_PROGRAMS, "Run a bash command, if no other tool fits", prepare=plan_command, action=_AS_TYPED)
    def run_shell(self, call: Call, *, command: str) -> None:
        # No start-up files: they may export secrets, or alias a command to something that was not approved.
        shell = self._open(call.chat, temporary=True, owners_files=False, cwd=call.plan.folder)
        self._start(shell, self._command(call, command))

    @tool(
        RUNS_PROGRAMS,
        "Run a command that the owner approved as part of another call, or of a trigger",
        approved_by=BY_PARTS | {Origin.SCHEDULE},
        action=_AS_TYPED,
        origins=BY_PARTS | {Origin.SCHEDULE},
    )
    def run_approved(self, call: Call, *, command: str, event: str = "") -> None:
        scheduled = call.origin is Origin.SCHEDULE
        # As bytes in octal, nothing in the event can be read as syntax.
        octal = "".join(f"\\{byte:03o}" for byte in event.encode(errors="replace")[:LONGEST_EVENT])
        wanted = self._command(call, f"export FRIDAY_EVENT=$'{octal}'\n" * scheduled + command)
        cwd = str(Path.home()) if scheduled else ""
        self._start(self._open(call.chat, temporary=True, owners_files=False, cwd=cwd), wanted)

    @tool(
        CHANGES_MACHINE,
        "Run a queued command now, in a second shell",
        approved_by=BY_OWNER,
        origins=BY_OWNER,
        button=True,
    )
    def second_shell(self, call: Call, *, choice: str) -> Reply:
        main = self._main(call.chat)
        command = next((queued for queued in main.queue if queued.token == choice), None) if main else None
        if not (main and command):
            return fail("That command is no longer queued.")
        second = self._open(call.chat, temporary=True)
        main.queue.remove(command)
        self._start(second, command)
        return Reply()

    @tool(CHANGES_MACHINE, "Answer a command's prompt", approved_by=BY_OWNER, origins=BY_OWNER, secret=True)
    def answer_prompt(
        self, call: Call, *, text: str, altered: bool = False, repaired: str = "", prompt: str | None = None
    ) -> None:
        listening = [
            s for s in self._in(call.chat) if s.running and (s.running.progress.wait or s.running.progress.on_screen)
        ]
        if prompt:
            listening = [shell for shell in listening if shell.running and shell.running.key == prompt]
        if not listening:
            self._stop_awaiting_password(call.chat)
            raise Refusal("Nothing is waiting for that answer, so I deleted it and sent it nowhere.")
        if len(listening) > 1:
            raise Refusal("Several prompts are waiting. I deleted that; send it again as a reply to the one you mean.")
        if time.time() - call.turn.sent_at > STALE_ANSWER_AFTER:
            raise Refusal("That answer took too long to reach me, so I deleted it. Send it again if it still holds.")
        if len(text.encode(errors="replace")) > LONGEST_ANSWER:
            raise Refusal(f"An answer can be at most {LONGEST_ANSWER} bytes. I deleted it and sent it nowhere.")
        shell = listening[0]
        assert shell.running
        progress = shell.running.progress
        if self._stop_awaiting_password(call.chat) and not prompt:
            raise Refusal(
                "The password prompt is over, so I deleted that. If it was for the next prompt, send it again."
            )
        if control := views.control_key(text, progress):
            self._type(call, shell, control, Reply(keep_message=True))
        elif views.wants_password(progress):
            if "\n" in text:
                raise Refusal("That prompt takes one line. I deleted your answer and sent it nowhere.")
            note = "Your app may have altered that; I passed it on as it came. Code formatting keeps it exact."
            self._type(call, shell, text + "\n", say(note) if altered else Reply(), secret=text)
        else:
            # Behind sudo a hidden prompt looks like any other, so the answer is not left in the chat.
            hidden = progress.wait is Wait.UNKNOWN and not progress.on_screen
            self._type(call, shell, (text if hidden else repaired or text) + "\n", Reply(keep_message=not hidden))

    @tool(CHANGES_MACHINE, "Press a key in a running command", approved_by=BY_OWNER, origins=BY_OWNER, button=True)
    def press_key(self, call: Call, *, choice: str) -> None:
        token, _, name = choice.partition(":")
        shell = next((s for s in self._in(call.chat) if s.running and s.running.token == token), None)
        if shell and shell.running:
            keys = {name: keys for name, (_, keys) in views.KEYS.items()}
            if words := views.yes_and_no(shell.running.progress):
                mark = views.prompt_mark(shell.running.progress)
                keys |= {f"yes:{mark}": words[0] + "\n", f"no:{mark}": words[1] + "\n"}
            if name in keys:
                self._type(call, shell, keys[name], Reply())
                return
        self.finish(call, replace(fail("That prompt is no longer waiting."), spent=shell is None))

    # Shells and their queues

    def _in(self, chat: str) -> list[Shell]:
        return [shell for shell in self._shells if shell.chat == chat]

    def _main(self, chat: str) -> Shell | None:
        return next((shell for shell in self._in(chat) if not shell.temporary), None)

    def _open(self, chat: str, *, temporary: bool = False, owners_files: bool = True, cwd: str = "") -> Shell:
        if len(self._shells) >= MOST_SHELLS:
            raise Refusal(f"{MOST_SHELLS} shells are open already. Use /cancel or /new where you no longer need one.")
        shell = Shell(chat, temporary)
        cwd = cwd or self.shared.cwd(chat)
        if not Path(cwd).is_dir() and self.store.get(f"cwd:{chat}"):
            self.store.set(f"cwd:{chat}", None)
            raise Refusal(f"{cwd} is gone, so this chat is in your home folder again. Nothing was run.")

        def emit(event: Event) -> None:
            self.soon(lambda: self._on_event(shell, event))

        shell.session = Session(cwd, self.shared.redact, emit, owners_files=owners_files)
        shell.thread = self.beside(shell.session.serve)
        self._shells.append(shell)
        return shell

    def _retire(self, shell: Shell) -> None:
        shell.session.close()
        self._shells.remove(shell)

    @staticmethod
    def _command(call: Call, text: str, *, headed: bool = False) -> Command:
        check_length(text)
        return Command(
            call, text, call.turn.id if call.reply_to == NOTIFIER else new_id(), heading=text if headed else None
        )

    def _enqueue(self, command: Command) -> None:
        self._stop_awaiting_password(command.call.chat)
        shell = self._main(command.call.chat) or self._open(command.call.chat)
        if shell.running is None:
            self._start(shell, command)
            return
        if len(shell.queue) >= MOST_QUEUED:
            raise Refusal(f"{MOST_QUEUED} commands are queued already. /cancel clears them.")
        age = 0 if command.call.approved else time.time() - command.call.turn.sent_at
        command.stale_at = clock.now() + STALE_IN_QUEUE - age
        shell.queue.append(command)
        self.inbox.park(command.call.turn, "queued")
        command.seen = True
        body = ("⏸ Queued behind ", code(one_line(shell.running.text, 60)))
        buttons = ((Button("Run in a second shell", "second_shell", command.token),),)
        self.send(NOTIFIER, Show(shell.chat, body, command.key, "preview", command.call.turn, buttons, awaits="turn"))

    def _start(self, shell: Shell, command: Command) -> None:
        shell.running = command
        if command.seen:
            self.inbox.start(command.call.turn, None)
            self.store.sync()
            self._progress(shell, command, Progress())
        shell.session.submit(command.text, command.call.plan.folder)

    def _drop_queue(self, shell: Shell, why: str) -> None:
        while shell.queue:
            command = shell.queue.popleft()
            body = (f"{why}: ", code(one_line(command.text, 200)), ". Nothing was run.")
            self.finish(command.call, fail(*body, outcome="not run"))

    def _cancel(self, shell: Shell, why: str) -> None:
        if shell.running and why not in shell.running.notes:
            shell.running.notes.append(why)
            shell.session.cancel()

    def _awaited(self, chat: str) -> set[str]:
        return {kind for shell in self._in(chat) if shell.running and (kind := views.awaited(shell.running.progress))}

    def _stop_awaiting_password(self, chat: str) -> bool:
        """Unless a prompt still wants one. True if one was awaited until now."""
        stale = bool(self.inbox.password_state(chat)) and "secret" not in self._awaited(chat)
        if stale:
            self.inbox.set_password_state(chat, None)
        return stale

    def _type(self, call: Call, shell: Shell, keys: str, reply: Reply, secret: str = "") -> None:
        command = shell.running
        assert command
        asked_password, was_yes_or_no = views.wants_password(command.progress), views.yes_and_no(command.progress)

        def report(accepted: bool) -> None:
            if not accepted:
                self.finish(call, fail("That prompt stopped waiting just now, so nothing was typed."))
                return
            command.answers += keys.splitlines() if call.origin is Origin.TYPED and not secret else []
            # Behind sudo, only the owner's typing shows that a program takes input.
            command.interactive |= not (asked_password or was_yes_or_no)
            if asked_password:
                self._stop_awaiting_password(shell.chat)
            if command.progress.on_screen and call.chat != TERMINAL:
                # The owner's message now stands below the screen, which should follow it down.
                command.rung_for = None if call.origin is Origin.TYPED else command.rung_for
            elif command.call.watched:
                key = command.key if command.call.reply_to == NOTIFIER else None
                self.send(NOTIFIER, Working(shell.chat, command.call.turn, call.turn.id, key))
                if command.progress.on_screen:
                    self.later(
                        0.5, lambda: self._on_event(shell, command.progress) if shell.running is command else None
                    )
            self.finish(call, reply)

        shell.session.type(keys, command.progress, report, secret=secret)

    # What sessions report

    def _on_event(self, shell: Shell, event: Event) -> None:
        command = shell.running
        match event:
            case Typed(accepted, then):
                then(accepted)
            case Warned(text):
                self.send(NOTIFIER, Show(shell.chat, (f"⚠️ {text}",), turn=command.call.turn if command else None))
            case Replaced(cause, cwd) if not shell.temporary and shell in self._shells:
                self.child_failed(f"the shell {cause}")
                self._drop_queue(shell, "♻️ Dropped, because the shell that it was meant for is gone")
                news = f"♻️ The shell {cause}. A new one is ready in {cwd}; variables are reset."
                if command:
                    command.notes.append(news)
                else:
                    self.send(NOTIFIER, Show(shell.chat, (news,)))
            case Progress() if command:
                self._progress(shell, command, event)
            case Page(output) if command:
                self._turn_page(shell, command, output)
            case Finished() if command:
                self._finished(shell, command, event)
        self._tell_router(shell.chat)

    def _tell_router(self, chat: str) -> None:
        if (waiting := bool(self._awaited(chat))) != (chat in self._prompting):
            self._prompting ^= {chat}
            self.send(ROUTER, Prompting(chat, waiting))

    def _progress(self, shell: Shell, command: Command, progress: Progress) -> None:
        command.progress = progress
        self._tell_router(shell.chat)
        awaits = views.awaited(progress)
        command.interactive |= awaits == "input" and not views.yes_and_no(progress)
        self._time_password(shell, command, awaits == "secret")
        if not (awaits or command.seen or command.call.watched):
            return
        urgent = awaits == "secret" or views.yes_and_no(progress)
        prompt = (progress.last_line if urgent else command.rung_for or "") if awaits else None
        news = prompt is not None and prompt != command.rung_for
        command.seen, command.rung_for = True, prompt if news else command.rung_for
        body, buttons = views.live_view(progress, command.heading, command.token)
        show = Show(shell.chat, body, command.key, "preview", command.call.turn, buttons, awaits=awaits)
        self.send(NOTIFIER, replace(show, stage="open", ring=True) if news else show)

    def _time_password(self, shell: Shell, command: Command, asking: bool) -> None:
        if asking and command.password_timer is None:
            self.inbox.set_password_state(shell.chat, "awaited")
            limit = self.settings.password_seconds
            why = f"No password came for {duration(limit)}, so I cancelled it."
            command.password_timer = self.later(limit, lambda: self._cancel(shell, why))
        elif not asking and command.password_timer:
            command.password_timer.cancel()
            command.password_timer = None

    def _turn_page(self, shell: Shell, command: Command, output: Output) -> None:
        self._time_password(shell, command, False)
        body, files = views.full_view(output, command.heading, [], self.settings, in_chat=shell.chat != TERMINAL)
        # A terminal has shown a prompt's page already, and cannot edit it.
        if not (shell.chat == TERMINAL and command.rung_for is not None and views.awaited(command.progress)):
            turn = command.call.turn if shell.chat == TERMINAL else None
            self.send(NOTIFIER, Show(shell.chat, body, command.key, turn=turn, files=files))
        command.earlier_pages = (command.earlier_pages + output.text.rpartition("\n")[0] + "\n")[-views.MOST_TOLD :]
        command.key, command.token = new_id(), new_id()
        command.heading = command.rung_for = None
        command.progress = Progress()

    def _finished(self, shell: Shell, command: Command, event: Finished) -> None:
        self._time_password(shell, command, False)
        call, outcome = command.call, f"exit {event.status}"
        footer = [*command.notes, f"[{outcome}]"]
        body, files = views.full_view(
            event.output, command.heading, footer, self.settings, in_chat=shell.chat != TERMINAL
        )
        reply = Reply(body, event.status == 0, files=files, outcome=outcome, key=command.key)
        reply = replace(reply, told=views.for_model(command.earlier_pages, event.output, command.answers, footer))
        if call.reply_to != NOTIFIER and (command.seen or call.watched):
            self.send(NOTIFIER, Show(shell.chat, body, command.key, turn=call.turn, files=files))
            reply = replace(reply, files=())
        if self.settings.has_model:
            reply = with_its_sources(reply, command.text, shell.session.cwd)
        # Before the reply, so that whatever the owner asks next starts in the right folder.
        if not shell.temporary and self.store.get(f"cwd:{shell.chat}") != shell.session.cwd:
            self.store.set(f"cwd:{shell.chat}", shell.session.cwd.encode(errors="replace").decode())
        self.finish(call, reply)
        shell.running = None
        if doubt := self._doubt_of_queue(shell, command):
            self._ask_about_queue(shell, doubt)
        if shell.queue:
            self._start(shell, shell.queue.popleft())
        elif shell.temporary:
            self._retire(shell)

    @staticmethod
    def _doubt_of_queue(shell: Shell, finished: Command) -> str | None:
        if finished.interactive:
            return (
                "This was queued behind a program that took input, and may have been meant for that. It would run here."
            )
        if shell.queue and clock.now() > shell.queue[0].stale_at:
            return f"This waited in the queue for over {duration(STALE_IN_QUEUE)}."
        return None

    def _ask_about_queue(self, shell: Shell, doubt: str) -> None:
        """All of it, since a later command may rely on an earlier one."""
        while shell.queue:
            command = shell.queue.popleft()
            self.release(command.call.id)
            if shell.chat != TERMINAL:
                self.send(NOTIFIER, Show(shell.chat, (), command.key))
            self.send(GATE, replace(command.call, doubt=doubt))
