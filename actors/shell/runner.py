"""Running a shell's commands through its keeper, each at most once, across restarts and broken links."""

import os
import time
from collections.abc import Callable
from dataclasses import replace

from actors.common.machine.link import Down
from actors.common.machine.whereabouts import Whereabouts
from actors.common.runtime.actor import FridayActor
from actors.common.storage.commands import Commands, StoredCommand
from actors.common.text.formatting import lines, one_line
from actors.messages import (
    GATE,
    NOTIFIER,
    RING_AFTER,
    ROUTER,
    SHELL,
    TERMINAL,
    Adopted,
    Bookmark,
    Button,
    LastLine,
    LeftLine,
    PasswordSettled,
    Prompting,
    Reply,
    Status,
)
from actors.shell import adoption, plain_hosts, views
from actors.shell.command import Command
from actors.shell.events import (
    Event,
)
from actors.shell.orders import Ended, RunCommand
from actors.shell.plans import with_its_sources
from actors.shell.progress import awaited, wants_password, yes_and_no
from actors.shell.prompt_watch import PromptWatch
from actors.shell.records import Shell, Shells
from actors.shell.session import Session
from actors.shell.typing_in import Typist
from actors.shell.waiting_line import WaitingLine
from actors.shell.width import Width
from supervisors.keeper.scripts import variables_needed
from supervisors.timers import Timer

# How soon the keeper may forget what has been passed on.
FORGET_AFTER = 1
MEANT_FOR_THE_OLD = "♻️ Dropped, because the shell that it was meant for is gone"


class Runner:
    def __init__(self, actor: FridayActor, shell: Shell) -> None:
        self.shell = shell
        self.session: Session | None = None
        self.running: Command | None = None
        self.folder = ""
        self.line = WaitingLine(actor)
        self.typist = Typist(actor, shell.id)
        self.width = Width()
        self.prompts = PromptWatch(actor, Prompting(shell.chat, shell.id), self._interrupt)
        self._actor = actor
        self._shared = actor.shared
        self._shells = Shells(actor.store)
        self._commands = Commands(actor.store)
        self._stored: StoredCommand | None = None
        # Commands that had ended before a restart, and whose ends were not passed on.
        self.earlier: list[Command] = []
        # Its variables are gone, and the owner has not been told.
        self.was_reset = False
        # Set by whoever reads the keeper's reports.
        self.on_report: Callable[[Event | Down], None] = lambda report: None
        self.plain_note = ""
        self._forgetting: Timer | None = None

    # Starting, and taking up what was running

    def open(self, like: str, *, restarted: bool) -> None:
        known = self._shells.find(self.shell.id)
        if known is None:
            if like:
                self.connect(Whereabouts(self._actor.store).folder_of(self.shell.chat, self.shell.host), like)
            elif restarted and self.shell.temporary:
                self._actor.send(SHELL, Ended(self.shell.id))
            return
        self.shell = known
        unfinished = self._commands.unfinished(known.id)
        for self._stored, bookmark in unfinished:
            self.earlier += [self.running] if self.running else []
            self.running = command = self.new_command(adoption.taken_up(self._shared, self._stored))
            command.was_sent = command.is_catching_up = True
            command.display.rings = time.time() - self._stored.started_at > RING_AFTER
            command.bookmark = bookmark
        self.tell_gate()
        self.tell_router()
        after = unfinished[0][0].first_number if unfinished else 0
        self.session = Session(
            self._actor, self._shared.hosts.link(known.keepers_host), known, self.on_report, None, after
        )
        if known.temporary and not unfinished:
            self._actor.send(SHELL, Ended(known.id))

    def close(self) -> None:
        self.prompts.close()
        self._shared.redact.forget(self.shell.id)
        if self.session:
            self.session.close()

    def tell_gate(self) -> None:
        for command in filter(None, (*self.earlier, self.running)):
            started_at = self._stored.started_at if self._stored else time.time()
            self._actor.send(
                GATE, Adopted(command.call, command.display.in_background, self.shell.temporary, started_at)
            )
            self._tell_last_line(command)

    def _tell_last_line(self, command: Command) -> None:
        if last := command.progress.text.rstrip().rpartition("\n")[2]:
            self._actor.send(GATE, LastLine(command.call.id, one_line(last, 100)))

    def tell_router(self) -> None:
        prompting = self.running.display.prompting if self.running else None
        is_reachable = not (self.session and self.session.link.trouble)
        if prompting and self.running and self.running.is_catching_up and is_reachable:
            prompting = replace(prompting, is_catching_up=True)
        self.prompts.tell(prompting)

    def new_command(self, order: RunCommand) -> Command:
        return Command(self._actor, self.shell.id, order, self._progressed)

    def connect(self, folder: str, like: str) -> Session:
        self.folder = folder
        self._shells.save(self.shell)
        opening = {"folder": "/" if self.shell.is_plain else folder, "like": like}
        link = self._shared.hosts.link(self.shell.keepers_host)
        self.session = Session(self._actor, link, self.shell, self.on_report, opening, 0)
        return self.session

    def disconnect(self) -> None:
        """The keeper has no such shell, or is to end it. The next command starts another."""
        if self.session:
            self.session.close()
            if self.session.has_shell:
                self.session.link.end_shell(self.shell.id)
        self.session = None
        self._shells.remove(self.shell.id)
        self._shared.redact.forget(self.shell.id)

    # Commands

    def accept(self, order: RunCommand) -> None:
        command = self.new_command(order)
        if self.running is None:
            self.start(command, was_queued=order.was_queued)
            return
        self.line.add(command)
        self._commands.add(adoption.stored(self._shared, self.shell.id, order, 0), has_started=False)
        progress = self.running.progress
        takes_lines = progress.is_relayed or (awaited(progress) == "input" and not yes_and_no(progress))
        in_front = (progress.program or "it") if takes_lines and not wants_password(progress) else ""
        command.display.show_queued(self.running.order.text, in_front)

    def start(self, command: Command, *, was_queued: bool) -> None:
        self.running = command
        call = command.call
        if was_queued:
            self._actor.inbox.start(call.turn, None)
            self._actor.store.sync()
        if command.order.in_background:
            self._actor.send(GATE, LeftLine(call.id, in_background=True))
        self._offer_buttons(command)
        if was_queued or command.order.in_background:
            command.display.show_progress()
        command.stir()
        session = self.session or self.connect(call.cwd, command.order.like)
        if session.is_ready:
            self.send(session, command)
        else:
            session.link.reach()

    def send(self, session: Session, command: Command) -> None:
        order = command.order
        if self.was_reset:
            self.was_reset = False
            command.display.notes.append("♻️ This is a new shell, so its variables were reset.")
            if lost := variables_needed(order.text, os.environ):
                self.fail(command, f"♻️ The shell was reset. Nothing was run, because this uses ${min(lost)}.")
                return
        self._stored = adoption.stored(self._shared, self.shell.id, order, session.number)
        self._commands.add(self._stored, has_started=True)
        # From here on, the next actor takes it up.
        self._actor.release(order.call.id)
        command.was_sent = True
        text, folder, variables = order.text, order.call.plan.folder, dict(order.variables)
        if self.shell.is_plain:
            text, folder, variables = plain_hosts.by_way_of_ssh(self._shared, self.shell.host, order), "", {}
            command.display.notes += [self.plain_note] if self.plain_note else []
            self.plain_note = ""
        session.order(
            "run", command=order.call.id, text="wait" if order.awaits_jobs else text, folder=folder, variables=variables
        )
        session.expect_answer()

    def _offer_buttons(self, command: Command) -> None:
        display = command.display
        can_move = command.call.reply_to == NOTIFIER and not (display.in_background or awaited(command.progress))
        background = (Button("Background", "to_background", display.choice),) if can_move else ()
        display.more_buttons = (*self.width.buttons(command), *background)

    def _progressed(self) -> None:
        if not ((command := self.running) and self.session):
            return
        progress = command.progress
        command.took_input |= progress.is_relayed or (awaited(progress) == "input" and not yes_and_no(progress))
        self.width.fit(self.session, command)
        self._offer_buttons(command)
        self.tell_router()
        self._tell_last_line(command)
        if not self.prompts.is_held:
            command.display.show_progress()

    def cancel(self, call_id: str) -> None:
        if self.running and self.running.call.id == call_id:
            self.running.cancelled = True
            self._interrupt("Cancelled.")
        elif queued := self.line.find(call_id):
            self.line.drop(queued, "🚫 Cancelled before it ran")

    def _interrupt(self, why: str) -> None:
        command, session = self.running, self.session
        if not (command and session) or why in command.display.notes:
            return
        command.display.notes.append(why)
        if not command.was_sent:
            self.fail(command, "🚫 Cancelled before it ran. Nothing was run.")
        elif session.link.trouble:
            self.give_up(command)
        else:
            command.is_interrupted = True
            self.send_cancel(session, command)

    def give_up(self, command: Command) -> None:
        """It is to be stopped, and its keeper cannot be reached."""
        self.disconnect()
        self.was_reset = True
        self.line.drop_all(MEANT_FOR_THE_OLD)
        later = "I cannot reach it, so it may still be running there. I will end its shell when I next can."
        self.conclude(command, later, Status.CANCELLED, "cancelled")

    @staticmethod
    def send_cancel(session: Session, command: Command) -> None:
        session.order("cancel", command=command.call.id, earlier_jobs_too=command.order.awaits_jobs)

    def retire(self, *, in_background: bool) -> None:
        """Finish what there is, and then end."""
        self.shell = replace(self.shell, temporary=True)
        if self.session:
            self._shells.save(self.shell)
        if not self.running:
            self._actor.send(SHELL, Ended(self.shell.id))
            return
        for command in (self.running, *self.line.commands()):
            self._actor.send(GATE, LeftLine(command.call.id, self.shell.id, in_background))
        if in_background:
            self.running.display.go_to_background()
            if self._stored and self.running.was_sent:
                self._commands.update(replace(self._stored, in_background=True))

    def fail(self, command: Command, why: str, status: Status = Status.NOT_RUN) -> None:
        """It has shown nothing by which to know it, so it is named."""
        named = command.order.text if command.call.reply_to == NOTIFIER else None
        self._end(command, Reply(lines(views.heading((), named), why), status))

    def conclude(self, command: Command, ending: str, status: Status, outcome: str) -> None:
        output = command.capture.finish()
        if command.has_ended_its_shell:
            # bash says so as it goes, which a script's shell would not.
            output = replace(output, text=output.text.rstrip("\n").removesuffix("exit").rstrip("\n"))
        reply = command.display.conclude(output, ending, status, outcome)
        if self._actor.settings.has_model:
            reply = with_its_sources(reply, command.order.text, self.folder, is_here=not self.shell.host)
        reply = replace(reply, as_new_message=True, rings=False) if status is Status.INTERRUPTED else reply
        can_repeat = command.order.is_typed and self._stored and self._stored.is_exact and self.shell.chat != TERMINAL
        self._end(
            command, replace(reply, buttons=((Button("↻ Again", "again", command.call.id),),)) if can_repeat else reply
        )

    def _end(self, command: Command, reply: Reply) -> None:
        command.stop_looking()
        bookmark = Bookmark(command.call.id, None)
        if command.call.reply_to != NOTIFIER:
            self._commands.move(bookmark)
        if command in self.earlier:
            self.earlier.remove(command)
            self._actor.finish(command.call, replace(reply, bookmark=bookmark))
            return
        # Before the reply, so that whatever the owner sends next meets the state that they have seen.
        self.running = None
        self.typist.give_up("That prompt stopped waiting just now, so nothing was typed.")
        self.tell_router()
        if command.cancelled:
            self._actor.send(ROUTER, PasswordSettled(self.shell.chat))
        self._actor.finish(command.call, replace(reply, bookmark=bookmark))
        if following := self.line.next_to_run(after_input=command.took_input):
            self.start(following, was_queued=True)
        elif self.shell.temporary and not command.has_left_jobs:
            self._actor.send(SHELL, Ended(self.shell.id))
        self.forget_soon()

    def forget_soon(self) -> None:
        self._forgetting = self._forgetting or self._actor.later(FORGET_AFTER, self._forget)

    def _forget(self) -> None:
        self._forgetting = None
        if session := self.session:
            unfinished = [command for command, _ in self._commands.unfinished(self.shell.id)]
            session.order("forget", number=unfinished[0].first_number if unfinished else session.number)
            if unfinished and not (self.running and self.running.call.id == unfinished[0].id):
                self.forget_soon()
