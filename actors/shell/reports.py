"""What follows from each thing that a keeper, or the link to it, reports of a shell."""

import signal
import time
from collections import deque
from dataclasses import replace

from actors.common.machine.labels import place_of
from actors.common.machine.link import Down, Fault
from actors.common.runtime.actor import FridayActor
from actors.common.text.formatting import bold, lines, one_line
from actors.common.text.quantities import count
from actors.messages import GATE, NOTIFIER, Adopted, Call, Moved, ShellsOwnJobs, Show, Status, Turn, status_of
from actors.shell import plain_hosts
from actors.shell.command import Command
from actors.shell.events import (
    Attached,
    CommandEvent,
    Event,
    Finished,
    FolderLost,
    JobsCounted,
    OfCommand,
    Printed,
    Replaced,
    Typed,
    Unknown,
    Warned,
)
from actors.shell.orders import RunCommand
from actors.shell.runner import MEANT_FOR_THE_OLD, Runner

MOST_NOTICES, NOTICES_WITHIN = 60, 5
_NOT_AGAIN = "It may have run in part, and I will not run it again."


class Reports:
    def __init__(self, actor: FridayActor, runner: Runner) -> None:
        self._actor = actor
        self._runner = runner
        # A shell that this actor has never reached was gone before it began, which is no news.
        self._has_attached = False
        self._jobs = 0
        self._notices: deque[float] = deque(maxlen=MOST_NOTICES)

    def take(self, event: Event | Down) -> None:
        runner = self._runner
        if isinstance(event, Warned | Replaced | Typed) and self._is_flood():
            event = Unknown()
        match event:
            case Down():
                self._on_down(event)
            case Attached():
                self._on_attached(event)
            case Unknown():
                self._on_unknown()
            case Warned(text=text):
                self._say(f"⚠️ {text}")
            case JobsCounted(jobs=jobs):
                self._tell_jobs(jobs)
            case Replaced():
                self._on_replaced(event)
            case FolderLost():
                self._on_folder_lost(f"{event.folder} {event.cause}")
            case OfCommand():
                known = filter(None, (*runner.earlier, runner.running))
                if command := next((each for each in known if each.call.id == event.command), None):
                    self._on_command(command, event)
        runner.tell_router()

    def _is_flood(self) -> bool:
        """Each of these can make a message, and a host may send them at will."""
        if not self._runner.shell.host or (self._runner.running and self._runner.running.is_catching_up):
            return False
        self._notices.append(time.monotonic())
        return len(self._notices) == MOST_NOTICES and self._notices[-1] - self._notices[0] < NOTICES_WITHIN

    def _tell_jobs(self, jobs: int) -> None:
        shell = self._runner.shell
        if not shell.temporary and jobs != self._jobs:
            self._jobs = jobs
            self._actor.send(GATE, ShellsOwnJobs(shell.chat, shell.host, jobs))

    def _say(self, text: str) -> None:
        runner = self._runner
        label = ("🖥 ", bold(runner.shell.host)) if runner.shell.host else ()
        turn = runner.running.call.turn if runner.running else None
        self._actor.send(NOTIFIER, Show(runner.shell.chat, lines(label, text), turn=turn))
        runner.forget_soon()

    def _on_command(self, command: Command, event: CommandEvent) -> None:
        runner = self._runner
        if isinstance(event, Finished):
            self._on_finished(command, event)
            return
        command.take(event)
        if isinstance(event, Printed) and runner.session:
            runner.typist.enter_if_echoed(runner.session, command)
        if isinstance(event, Typed):
            if runner.typist.was_password(event):
                # On a screen the prompt is still in sight, but it has had its answer.
                command.display.progress = replace(command.progress, text="", last_line="", wait=None)
            runner.tell_router()
            runner.typist.report(command, event)

    def _on_finished(self, command: Command, finished: Finished) -> None:
        runner = self._runner
        notes = command.display.notes
        command.capture.feed(finished.text)
        if not runner.shell.is_plain:
            self._note_folder(command, finished.folder)
        elif down := plain_hosts.key_trouble(runner.shell.host, finished.status, command.capture.glimpse()):
            runner.fail(command, f"{down.cause} Nothing was run.", down.refusal().status)
            return
        else:
            notes += plain_hosts.doubts(
                runner.shell.host, finished.status, command.capture.glimpse(), was_cancelled=command.is_interrupted
            )
        would_end = runner.shell.temporary and not runner.line and command is runner.running
        command.has_left_jobs = would_end and bool(finished.jobs) and not command.order.awaits_jobs
        if command.has_left_jobs:
            notes.append(
                f"It left {count(finished.jobs, 'process', 'processes')} running in the background; see /jobs."
            )
        # The keeper's own signal may reach a `wait` before the Ctrl-C does.
        is_keepers_doing = command.is_interrupted and finished.status == 128 + signal.SIGURG
        outcome = f"exit {128 + signal.SIGINT if is_keepers_doing else finished.status}"
        runner.conclude(command, f"[{outcome}]", status_of(finished.status == 0), outcome)
        if command.has_left_jobs:
            self._await_jobs(command)

    def _note_folder(self, command: Command, folder: str) -> None:
        runner = self._runner
        readable = folder.encode(errors="replace").decode()
        words = command.order.text.split()
        only_moves = words[:1] in (["cd"], ["pushd"], ["popd"]) and not set(";&|\n") & set(command.order.text)
        if only_moves and not runner.shell.temporary:
            command.display.notes.append(f"📁 {readable}")
        if not runner.shell.temporary and folder != runner.folder:
            self._actor.send(GATE, Moved(runner.shell.chat, readable, runner.shell.host))
        runner.folder = folder

    def _await_jobs(self, ended: Command) -> None:
        """A temporary shell would take them along when it ends, so they become a job of the owner's."""
        old = ended.call
        call = Call("shell", {"command": ended.order.text}, old.origin, old.chat, Turn(), host=old.host, watched=False)
        self._actor.send(GATE, Adopted(call, in_background=True, is_apart=True, started_at=time.time()))
        self._runner.start(
            self._runner.new_command(RunCommand(call, ended.order.text, in_background=True, awaits_jobs=True)),
            was_queued=False,
        )

    def _on_replaced(self, replaced: Replaced) -> None:
        runner = self._runner
        command = runner.running if runner.running and runner.running.call.id == replaced.ended else None
        runner.line.drop_all(MEANT_FOR_THE_OLD)
        if runner.shell.temporary:
            if command and replaced.was_killed:
                command.display.notes.append(f"The shell {replaced.cause}.")
            elif command:
                command.has_ended_its_shell = True
            return
        self._actor.child_failed(f"the shell {replaced.cause}")
        news = f"♻️ The shell {replaced.cause}. A new one is ready in {replaced.folder}; variables are reset."
        if not command:
            self._say(news)
            return
        if replaced.was_killed and not command.cancelled:
            # It may have printed nothing by which to know it.
            command.display.notes.append(f"$ {one_line(command.order.text, 60)}")
        command.display.notes.append(news)

    def _on_folder_lost(self, what: str) -> None:
        runner = self._runner
        runner.disconnect()
        if not runner.shell.temporary:
            self._actor.send(GATE, Moved(runner.shell.chat, "", runner.shell.host))
            what += ", so this chat is in your home folder again"
        runner.line.drop_all("Dropped, because its folder cannot be entered")
        if runner.running:
            runner.fail(runner.running, f"{what}. Nothing was run.")
        else:
            self._say(f"⚠️ {what}.")

    def _on_down(self, down: Down) -> None:
        runner = self._runner
        command, session = runner.running, runner.session
        assert session
        runner.typist.give_up(f"{down.cause} That may not have been typed.")
        if down.fault is Fault.PLAIN_ONLY and command and not command.was_sent and not runner.shell.is_plain:
            runner.disconnect()
            runner.shell = replace(runner.shell, is_plain=True)
            runner.plain_note = f"{down.cause} {plain_hosts.NOTE}"
            runner.connect(command.call.cwd, "")
        elif command and command.is_interrupted and down.fault is not Fault.DROPPED:
            runner.give_up(command)
        elif command and command.was_sent:
            if session.link.name and not command.display.notice:
                command.display.notice = f"⚠️ The link to {session.link.name} is lost. This may still be running there."
                command.display.show_progress()
        elif down.fault is not Fault.DROPPED:
            if not session.has_shell:
                runner.disconnect()
            runner.line.drop_all(f"Dropped, because I cannot reach {place_of(runner.shell.host)}")
            if command:
                runner.fail(command, f"{down.cause} Nothing was run.", down.refusal().status)

    def _on_attached(self, attached: Attached) -> None:
        runner = self._runner
        session, command = runner.session, runner.running
        assert session
        self._has_attached = True
        self._tell_jobs(attached.jobs)
        self._lose_earlier()
        if command is None:
            runner.forget_soon()
        elif not command.was_sent:
            runner.send(session, command)
        elif command.call.id not in attached.commands:
            runner.fail(
                command, "⚠️ Interrupted before it reached its shell. Nothing was run; send it again if you want it."
            )
        else:
            if command.is_interrupted:
                runner.send_cancel(session, command)
            if command.is_catching_up or command.display.notice:
                command.display.notice = ""
                command.is_catching_up = command.display.has_been_shown = False
                command.report()

    def _lose_earlier(self) -> None:
        for command in list(self._runner.earlier):
            self._runner.conclude(
                command,
                "⚠️ Interrupted: it has ended, but how is lost. I will not run it again.",
                Status.INTERRUPTED,
                "",
            )

    def _on_unknown(self) -> None:
        """Its keeper was killed, its machine restarted, or nobody claimed it for too long."""
        runner = self._runner
        command, is_news = runner.running, self._has_attached
        self._has_attached = True
        self._tell_jobs(0)
        self._lose_earlier()
        runner.disconnect()
        runner.line.drop_all(MEANT_FOR_THE_OLD)
        if is_news:
            self._actor.child_failed("its keeper ended")
        if command and command.was_sent:
            command.display.name_the_command()
            ending = f"⚠️ Interrupted: its shell is gone, and variables are reset. {_NOT_AGAIN}"
            runner.conclude(command, ending, Status.INTERRUPTED, "")
        elif command:
            runner.was_reset = True
            runner.connect(command.call.cwd, "")
        elif is_news and not runner.shell.temporary:
            self._say("♻️ This chat's shell is gone. The next command starts a new one; variables are reset.")
        else:
            runner.was_reset = True
