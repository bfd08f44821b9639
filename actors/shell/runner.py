"""Running a shell's commands through its keeper, each at most once, across restarts and broken links."""

import os
import time
from dataclasses import replace

from actors.common.machine.labels import place_of
from actors.common.machine.link import Down, Fault
from actors.common.machine.whereabouts import Whereabouts
from actors.common.runtime.actor import FridayActor
from actors.common.storage.commands import Commands, StoredCommand
from actors.common.text.formatting import bold, lines, one_line
from actors.common.text.quantities import count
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
    Call,
    LastLine,
    LeftLine,
    Moved,
    PasswordSettled,
    Prompting,
    Reply,
    Show,
    Status,
    Turn,
    status_of,
)
from actors.shell import adoption, plain_hosts, views
from actors.shell.command import Command
from actors.shell.events import (
    Attached,
    CommandEvent,
    Event,
    Finished,
    FolderLost,
    OfCommand,
    Replaced,
    Typed,
    Unknown,
    Warned,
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
_NOT_AGAIN = "It may have run in part, and I will not run it again."
_MEANT_FOR_THE_OLD = "♻️ Dropped, because the shell that it was meant for is gone"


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
        self._earlier: list[Command] = []
        # Its variables are gone, and the owner has not been told.
        self._was_reset = False
        self._is_first_attaching = False
        self._plain_note = ""
        self._forgetting: Timer | None = None

    # Starting, and taking up what was running

    def open(self, like: str, *, restarted: bool) -> None:
        known = self._shells.find(self.shell.id)
        if known is None:
            if like:
                self._connect(Whereabouts(self._actor.store).folder_of(self.shell.chat, self.shell.host), like)
            elif restarted and self.shell.temporary:
                self._actor.send(SHELL, Ended(self.shell.id))
            return
        self.shell = known
        unfinished = self._commands.unfinished(known.id)
        for self._stored, bookmark in unfinished:
            self._earlier += [self.running] if self.running else []
            self.running = command = self._command(adoption.taken_up(self._shared, self._stored))
            command.was_sent = command.is_catching_up = True
            command.display.rings = time.time() - self._stored.started_at > RING_AFTER
            command.bookmark = bookmark
        self.tell_gate()
        self.tell_router()
        self._is_first_attaching = True
        after = unfinished[0][0].first_number if unfinished else 0
        self.session = Session(self._actor, self._shared.hosts.link(known.keepers_host), known, self._on, None, after)
        if known.temporary and not unfinished:
            self._actor.send(SHELL, Ended(known.id))

    def close(self) -> None:
        self.prompts.close()
        self._shared.redact.forget(self.shell.id)
        if self.session:
            self.session.close()

    def tell_gate(self) -> None:
        for command in filter(None, (*self._earlier, self.running)):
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

    def _command(self, order: RunCommand) -> Command:
        return Command(self._actor, self.shell.id, order, self._progressed)

    def _connect(self, folder: str, like: str) -> Session:
        self.folder = folder
        self._shells.save(self.shell)
        opening = {"folder": "/" if self.shell.is_plain else folder, "like": like}
        link = self._shared.hosts.link(self.shell.keepers_host)
        self.session = Session(self._actor, link, self.shell, self._on, opening, 0)
        return self.session

    def _disconnect(self) -> None:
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
        if self.shell.host:
            sent = "\n".join([order.text, *(value for _, value in order.variables)])
            self._shared.hosts.link(self.shell.host).refuse_secrets(sent.encode(errors="replace"))
        command = self._command(order)
        if self.running is None:
            self._start(command, was_queued=order.was_queued)
            return
        self.line.add(command)
        self._commands.add(
            adoption.stored(self._shared, self.shell.id, order, 0), is_typed=order.is_typed, has_started=False
        )
        progress = self.running.progress
        takes_lines = progress.is_relayed or (awaited(progress) == "input" and not yes_and_no(progress))
        in_front = (progress.program or "it") if takes_lines and not wants_password(progress) else ""
        command.display.show_queued(self.running.order.text, in_front)

    def _start(self, command: Command, *, was_queued: bool) -> None:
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
        session = self.session or self._connect(call.cwd, command.order.like)
        if session.is_ready:
            self._send(session, command)
        else:
            session.link.reach()

    def _send(self, session: Session, command: Command) -> None:
        order = command.order
        if self._was_reset:
            self._was_reset = False
            command.display.notes.append("♻️ This is a new shell, so its variables were reset.")
            if lost := variables_needed(order.text, os.environ):
                self._fail(command, f"♻️ The shell was reset. Nothing was run, because this uses ${min(lost)}.")
                return
        self._stored = adoption.stored(self._shared, self.shell.id, order, session.number)
        self._commands.add(self._stored, is_typed=order.is_typed, has_started=True)
        # From here on, the next actor takes it up.
        self._actor.release(order.call.id)
        command.was_sent = True
        text, folder, variables = order.text, order.call.plan.folder, dict(order.variables)
        if self.shell.is_plain:
            text, folder, variables = plain_hosts.by_way_of_ssh(self._shared, self.shell.host, order), "", {}
            command.display.notes += [self._plain_note] if self._plain_note else []
            self._plain_note = ""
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
            self._fail(command, "🚫 Cancelled before it ran. Nothing was run.")
        elif session.link.trouble:
            self._disconnect()
            self._was_reset = True
            self.line.drop_all(_MEANT_FOR_THE_OLD)
            later = "I cannot reach it, so it may still be running there. I will end its shell when I next can."
            self._conclude(command, later, Status.CANCELLED, "cancelled")
        else:
            command.is_interrupted = True
            self._send_cancel(session, command)

    @staticmethod
    def _send_cancel(session: Session, command: Command) -> None:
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

    def _fail(self, command: Command, why: str, status: Status = Status.NOT_RUN) -> None:
        """It has shown nothing by which to know it, so it is named."""
        named = command.order.text if command.call.reply_to == NOTIFIER else None
        self._end(command, Reply(lines(views.heading((), named), why), status))

    def _conclude(self, command: Command, ending: str, status: Status, outcome: str) -> None:
        reply = command.display.conclude(command.capture.finish(), ending, status, outcome)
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
        if command in self._earlier:
            self._earlier.remove(command)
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
            self._start(following, was_queued=True)
        elif self.shell.temporary and not command.has_left_jobs:
            self._actor.send(SHELL, Ended(self.shell.id))
        self._forget_soon()

    def _forget_soon(self) -> None:
        self._forgetting = self._forgetting or self._actor.later(FORGET_AFTER, self._forget)

    def _forget(self) -> None:
        self._forgetting = None
        if session := self.session:
            unfinished = [command for command, _ in self._commands.unfinished(self.shell.id)]
            session.order("forget", number=unfinished[0].first_number if unfinished else session.number)
            if unfinished and not (self.running and self.running.call.id == unfinished[0].id):
                self._forget_soon()

    # What the keeper reports

    def _on(self, event: Event | Down) -> None:
        match event:
            case Down():
                self._on_down(event)
            case Attached():
                self._on_attached(event)
            case Unknown():
                self._on_unknown()
            case Warned(text=text):
                self._say(f"⚠️ {text}")
            case Replaced():
                self._on_replaced(event)
            case FolderLost():
                self._on_folder_lost(f"{event.folder} {event.cause}")
            case OfCommand():
                known = filter(None, (*self._earlier, self.running))
                if command := next((each for each in known if each.call.id == event.command), None):
                    self._on_command(command, event)
        self.tell_router()

    def _say(self, text: str) -> None:
        label = ("🖥 ", bold(self.shell.host)) if self.shell.host else ()
        turn = self.running.call.turn if self.running else None
        self._actor.send(NOTIFIER, Show(self.shell.chat, lines(label, text), turn=turn))
        self._forget_soon()

    def _on_command(self, command: Command, event: CommandEvent) -> None:
        if isinstance(event, Finished):
            self._on_finished(command, event)
            return
        command.take(event)
        if isinstance(event, Typed):
            if self.typist.was_password(event):
                # On a screen the prompt is still in sight, but it has had its answer.
                command.display.progress = replace(command.progress, last_line="", wait=None)
            self.tell_router()
            self.typist.report(command, event)

    def _on_finished(self, command: Command, finished: Finished) -> None:
        notes = command.display.notes
        command.capture.feed(finished.text)
        if not self.shell.is_plain:
            self._note_folder(command, finished.folder)
        command.has_left_jobs = (
            bool(finished.jobs) and self.shell.temporary and not self.line and command is self.running
        )
        if command.has_left_jobs:
            notes.append(
                f"It left {count(finished.jobs, 'process', 'processes')} running in the background; see /jobs."
            )
        outcome = f"exit {finished.status}"
        self._conclude(command, f"[{outcome}]", status_of(finished.status == 0), outcome)
        if command.has_left_jobs:
            self._await_jobs(command)

    def _note_folder(self, command: Command, folder: str) -> None:
        readable = folder.encode(errors="replace").decode()
        words = command.order.text.split()
        only_moves = words[:1] in (["cd"], ["pushd"], ["popd"]) and not set(";&|\n") & set(command.order.text)
        if only_moves and not self.shell.temporary:
            command.display.notes.append(f"📁 {readable}")
        if not self.shell.temporary and folder != self.folder:
            self._actor.send(GATE, Moved(self.shell.chat, readable, self.shell.host))
        self.folder = folder

    def _await_jobs(self, ended: Command) -> None:
        """A temporary shell would take them along when it ends, so they become a job of the owner's."""
        old = ended.call
        call = Call("shell", {"command": ended.order.text}, old.origin, old.chat, Turn(), host=old.host, watched=False)
        self._actor.send(GATE, Adopted(call, in_background=True, is_apart=True, started_at=time.time()))
        self._start(
            self._command(RunCommand(call, ended.order.text, in_background=True, awaits_jobs=True)), was_queued=False
        )

    def _on_replaced(self, replaced: Replaced) -> None:
        command = self.running if self.running and self.running.call.id == replaced.ended else None
        if self.shell.temporary:
            if command and replaced.was_killed:
                command.display.notes.append(f"The shell {replaced.cause}.")
            return
        self._actor.child_failed(f"the shell {replaced.cause}")
        self.line.drop_all(_MEANT_FOR_THE_OLD)
        news = f"♻️ The shell {replaced.cause}. A new one is ready in {replaced.folder}; variables are reset."
        if not command:
            self._say(news)
            return
        if replaced.was_killed and not command.cancelled:
            # It may have printed nothing by which to know it.
            command.display.notes.append(f"$ {one_line(command.order.text, 60)}")
        command.display.notes.append(news)

    def _on_folder_lost(self, what: str) -> None:
        self._disconnect()
        if not self.shell.temporary:
            self._actor.send(GATE, Moved(self.shell.chat, "", self.shell.host))
            what += ", so this chat is in your home folder again"
        self.line.drop_all("Dropped, because its folder cannot be entered")
        if self.running:
            self._fail(self.running, f"{what}. Nothing was run.")
        else:
            self._say(f"⚠️ {what}.")

    def _on_down(self, down: Down) -> None:
        command, session = self.running, self.session
        assert session
        self.typist.give_up(f"{down.cause} That may not have been typed.")
        if down.fault is Fault.PLAIN_ONLY and command and not command.was_sent and not self.shell.is_plain:
            self._disconnect()
            self.shell = replace(self.shell, is_plain=True)
            self._plain_note = f"{down.cause} {plain_hosts.NOTE}"
            self._connect(command.call.cwd, "")
        elif command and command.was_sent:
            if session.link.name and not command.display.notice:
                command.display.notice = f"⚠️ The link to {session.link.name} is lost. This may still be running there."
                command.display.show_progress()
        elif down.fault is not Fault.DROPPED:
            if not session.has_shell:
                self._disconnect()
            self.line.drop_all(f"Dropped, because I cannot reach {place_of(self.shell.host)}")
            if command:
                self._fail(command, f"{down.cause} Nothing was run.", down.refusal().status)

    def _on_attached(self, attached: Attached) -> None:
        session, command = self.session, self.running
        assert session
        self._is_first_attaching = False
        self._lose_earlier()
        if command is None:
            self._forget_soon()
        elif not command.was_sent:
            self._send(session, command)
        elif command.call.id not in attached.commands:
            self._fail(
                command, ("⚠️ Interrupted before it reached its shell. Nothing was run; send it again if you want it.")
            )
        else:
            if command.is_interrupted:
                self._send_cancel(session, command)
            if command.is_catching_up or command.display.notice:
                command.display.notice = ""
                command.is_catching_up = command.display.has_been_shown = False
                command.report()

    def _lose_earlier(self) -> None:
        for command in list(self._earlier):
            self._conclude(
                command,
                "⚠️ Interrupted: it has ended, but how is lost. I will not run it again.",
                Status.INTERRUPTED,
                "",
            )

    def _on_unknown(self) -> None:
        """Its keeper was killed, its machine restarted, or nobody claimed it for too long."""
        command, is_news = self.running, not self._is_first_attaching
        self._is_first_attaching = False
        self._lose_earlier()
        self._disconnect()
        self.line.drop_all(_MEANT_FOR_THE_OLD)
        if is_news:
            self._actor.child_failed("its keeper ended")
        if command and command.was_sent:
            command.display.name_the_command()
            ending = f"⚠️ Interrupted: its shell is gone, and variables are reset. {_NOT_AGAIN}"
            self._conclude(command, ending, Status.INTERRUPTED, "")
        elif command:
            self._was_reset = True
            self._connect(command.call.cwd, "")
        elif is_news and not self.shell.temporary:
            self._say("♻️ This chat's shell is gone. The next command starts a new one; variables are reset.")
        else:
            self._was_reset = True
