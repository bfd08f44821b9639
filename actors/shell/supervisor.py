"""The supervisor of the shells. It has their tools, and starts an actor for each shell."""

import contextlib
import re
from dataclasses import replace
from functools import partial

from actors.common.runtime.actor import FridayActor, Shared
from actors.common.storage.commands import Commands
from actors.common.text.formatting import fail
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import BY_OWNER, BY_PARTS, BY_TYPING, Offer, Reach, tool
from actors.messages import (
    CHANGES_MACHINE,
    NO_EFFECTS,
    READS_FILES,
    ROUTER,
    RUNS_PROGRAMS,
    Call,
    Cancel,
    CatchUp,
    CaughtUp,
    ForCall,
    HostRemoved,
    Locked,
    Origin,
    PasswordWatched,
    Reply,
    Reset,
    Superseded,
)
from actors.shell.following import Following
from actors.shell.history import History
from actors.shell.orders import (
    HAS_ENDED,
    NOT_LISTENING,
    NOT_QUEUED,
    NOT_WAITING,
    Ended,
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
from actors.shell.plans import LONGEST_COMMAND, TOO_LONG, plan_command
from actors.shell.pool import ShellPool
from actors.shell.saved import SavedCommands
from supervisors.actor import Link
from supervisors.spec import ChildFailed

HOUSEKEEPING_EVERY = 60
LONGEST_EVENT = 6000
_AS_TYPED = "{command:command}"
_SETS_THE_SCENE = r"(?m)(?:^|[;&|])[ \t]*+(?:(?:cd|pushd|popd|source|export|\.|conda|workon|nvm)(?:\s|$)|\w+=)"


class ShellSupervisor(FridayActor):
    def __init__(self, link: Link, shared: Shared) -> None:
        super().__init__(link, shared)
        self._pool = ShellPool(self)
        self._commands = Commands(self.store)
        self._saved = SavedCommands(self, self._run_saved)
        self.holders |= {
            History: History(self),
            SavedCommands: self._saved,
            Following: Following(partial(self._run_apart, owners_files=False)),
        }

    def open(self) -> None:
        self._saved.open()
        self._pool.take_up()
        self.later(HOUSEKEEPING_EVERY, self._housekeep)

    def close(self) -> None:
        if self.shared.hosts.is_ending:
            self._pool.forget_all()

    def receive(self, message: object) -> None:
        pool = self._pool
        match message:
            case Cancel() | Locked() | Superseded():
                self._tell_all(message)
            case CatchUp():
                self._tell_all(message)
                self.send(ROUTER, CaughtUp(self.name))
            case PasswordWatched(shell):
                if shell in pool.names:
                    self.send(pool.names[shell], message)
            case Reset(chat):
                for shell in pool.chats_own(chat):
                    pool.set_aside(shell)
                    self.send(pool.names[shell], Retire())
            case SetAside(shell):
                self._replace_for_its_chat(shell)
            case RunCommand():
                self._run_beside(message)
            case Ended(shell):
                pool.end(shell, "its shell has ended")
            case HostRemoved(host):
                pool.end_all_on(host)
            case ChildFailed(name, reason):
                for shell in [shell for shell, known in pool.names.items() if known == name]:
                    pool.end(shell, f"its part of me keeps failing ({reason})", gives_up=True)
            case _:
                super().receive(message)

    @tool(
        RUNS_PROGRAMS,
        "Run a command as typed after !",
        reach=Reach.ANY_HOST,
        action=_AS_TYPED,
        prepare=plan_command,
        origins=BY_OWNER,
        approved_by=BY_TYPING,
        line="shell",
        takes_command=True,
        follows_shell=True,
        sets_scene=lambda command, **_: bool(re.search(_SETS_THE_SCENE, command)),
    )
    def shell(self, call: Call, *, command: str, repaired: bool = False) -> None:
        order = RunCommand(call, command, command if repaired else None, is_typed=True)
        self._run_in_chat(order)

    @tool(
        RUNS_PROGRAMS,
        "Run a command after confirming it",
        reach=Reach.ANY_HOST,
        action=_AS_TYPED,
        prepare=plan_command,
        command="run <command>",
        origins=BY_OWNER,
        line="shell",
        takes_command=True,
    )
    def run(self, call: Call, *, command: str) -> None:
        self._run_in_chat(RunCommand(call, command, is_typed=True))

    @tool(
        RUNS_PROGRAMS,
        "Run a command that was typed without its !",
        reach=Reach.ANY_HOST,
        action=_AS_TYPED,
        prepare=plan_command,
        origins=BY_OWNER,
        yes="Run",
        line="shell",
        takes_command=True,
    )
    def run_bare(self, call: Call, *, command: str) -> None:
        self._run_in_chat(RunCommand(call, command, is_typed=True))

    @tool(
        RUNS_PROGRAMS,
        "Run a command in the background",
        reach=Reach.ANY_HOST,
        action=_AS_TYPED,
        prepare=plan_command,
        command="bg <command>",
        origins=BY_OWNER,
        approved_by=BY_TYPING,
        takes_command=True,
        follows_shell=True,
    )
    def background(self, call: Call, *, command: str) -> None:
        like = self._pool.id_of_chats(call.chat, call.host or "")
        self._run_apart(RunCommand(call, command, in_background=True, like=like, is_typed=True), owners_files=True)

    @tool(
        RUNS_PROGRAMS,
        "Run a bash command, if no other tool fits",
        hint="Run a bash command that the owner must approve, if no other tool fits",
        reach=Reach.ANY_HOST,
        action=_AS_TYPED,
        prepare=plan_command,
        takes_command=True,
        offer=Offer.ALWAYS,
    )
    def run_shell(self, call: Call, *, command: str) -> None:
        # No start-up files: they may export secrets, or alias a command to something that was not approved.
        self._run_apart(RunCommand(call, command), owners_files=False)

    @tool(
        RUNS_PROGRAMS,
        "Run a command that the owner approved as part of another call, or of a trigger",
        reach=Reach.ANY_HOST,
        action=_AS_TYPED,
        origins=BY_PARTS | {Origin.SCHEDULE},
        approved_by=BY_PARTS | {Origin.SCHEDULE},
    )
    def run_approved(self, call: Call, *, command: str, event: str = "") -> None:
        variables = {}
        if call.origin is Origin.SCHEDULE:
            variables["FRIDAY_EVENT"] = event.encode(errors="replace")[:LONGEST_EVENT].decode(errors="ignore")
            call = replace(call, cwd="~")
        self._run_apart(RunCommand(call, command, variables=tuple(variables.items())), owners_files=False)

    @tool(
        CHANGES_MACHINE,
        "Run a queued command now, in a second shell",
        origins=BY_OWNER,
        approved_by=BY_OWNER,
        button=True,
    )
    def second_shell(self, call: Call, *, choice: str) -> None:
        shell, _, token = choice.partition(".")
        name = self._name_of(shell, NOT_QUEUED)
        self._pool.check_room(shell)
        self._hand(name, MoveOut(call, token))

    @tool(CHANGES_MACHINE, "Answer a command's prompt", origins=BY_OWNER, approved_by=BY_OWNER, secret=True)
    def answer_prompt(
        self, call: Call, *, text: str, shell: str, prompt: str, altered: bool = False, repaired: str = ""
    ) -> Reply | None:
        if shell not in self._pool.names:
            return fail(NOT_LISTENING)
        self._hand(self._pool.names[shell], TypeAnswer(call, prompt, text, altered, repaired))
        return None

    @tool(CHANGES_MACHINE, "Press a key in a running command", origins=BY_OWNER, approved_by=BY_OWNER, button=True)
    def press_key(self, call: Call, *, choice: str) -> Reply | None:
        shell, _, rest = choice.partition(".")
        token, _, key = rest.partition(":")
        if shell not in self._pool.names:
            return replace(fail(NOT_WAITING), removes_buttons=True)
        self._hand(self._pool.names[shell], PressKey(call, token, key))
        return None

    @tool(
        CHANGES_MACHINE,
        "Type a queued command into the program in front",
        origins=BY_OWNER,
        approved_by=BY_OWNER,
        button=True,
    )
    def type_instead(self, call: Call, *, choice: str) -> None:
        shell, _, token = choice.partition(".")
        self._hand(self._name_of(shell, NOT_QUEUED), TypeInstead(call, token))

    @tool(NO_EFFECTS, "Move a running command to the background", origins=BY_OWNER, button=True)
    def to_background(self, call: Call, *, choice: str) -> None:
        shell, _, token = choice.partition(".")
        name = self._name_of(shell, HAS_ENDED)
        self._pool.check_room(shell)
        self._hand(name, SendToBackground(call, token))

    @tool(READS_FILES, "The end of a job's output", origins=BY_OWNER, button=True, audited=False)
    def job_tail(self, call: Call, *, choice: str) -> None:
        self._show_output(ShowOutput(call, choice, as_file=False))

    @tool(READS_FILES, "A job's output so far, as a file", origins=BY_OWNER, button=True, audited=False)
    def job_log(self, call: Call, *, choice: str) -> None:
        self._show_output(ShowOutput(call, choice, as_file=True))

    def perform(self, call: Call) -> None:
        # Before a shell is started for it, which would then have nothing to do.
        if len(str(call.args.get("command", "")).encode(errors="replace")) > LONGEST_COMMAND:
            self.finish(call, fail(TOO_LONG))
        else:
            super().perform(call)

    def _hand(self, name: str, order: ForCall) -> None:
        self.send(name, order)
        self.release(order.call.id)

    def _tell_all(self, message: object) -> None:
        for name in self._pool.names.values():
            self.supervisor.send(name, message)

    def _name_of(self, shell: str, otherwise: str) -> str:
        if shell not in self._pool.names:
            raise Refusal(otherwise)
        return self._pool.names[shell]

    def _show_output(self, order: ShowOutput) -> None:
        command = self._commands.find(order.call.chat, order.command)
        self._hand(self._name_of(command.shell if command else "", HAS_ENDED), order)

    def _refuse_secrets(self, order: RunCommand) -> None:
        """Before a shell is started for it, which would then have nothing to do."""
        if order.call.host:
            sent = "\n".join([order.text, *(value for _, value in order.variables)])
            self.shared.hosts.link(order.call.host).refuse_secrets(sent.encode(errors="replace"))

    def _run_in_chat(self, order: RunCommand) -> None:
        self._refuse_secrets(order)
        self._hand(self._pool.of_chat(order.call.chat, order.call.host or ""), order)

    def _run_apart(self, order: RunCommand, *, owners_files: bool) -> None:
        self._refuse_secrets(order)
        self._hand(self._pool.throwaway(order.call.chat, order.call.host or "", owners_files=owners_files), order)

    def _run_saved(self, order: RunCommand) -> None:
        self._run_apart(order, owners_files=True)

    def _run_beside(self, order: RunCommand) -> None:
        try:
            self._run_apart(order, owners_files=True)
        except Refusal as refusal:
            self.finish(order.call, refusal.as_reply())

    def _replace_for_its_chat(self, shell_id: str) -> None:
        if shell_id in self._pool.names:
            shell = self._pool.set_aside(shell_id)
            with contextlib.suppress(Refusal):
                self._pool.of_chat(shell.chat, shell.host, like=shell_id)

    def _housekeep(self) -> None:
        self._commands.prune()
        for link in self.shared.hosts.links():
            link.rest()
        self.later(HOUSEKEEPING_EVERY, self._housekeep)
