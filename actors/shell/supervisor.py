"""The supervisor of the shells. It has their tools, and starts an actor for each shell."""

import itertools
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from actors.common.runtime.actor import FridayActor, Shared
from actors.common.text.formatting import fail
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import BY_OWNER, BY_PARTS, BY_TYPING, Offer, tool
from actors.messages import (
    CHANGES_MACHINE,
    ROUTER,
    RUNS_PROGRAMS,
    SHELL,
    Call,
    Cancel,
    CatchUp,
    CaughtUp,
    ForCall,
    Locked,
    Origin,
    PasswordWatched,
    Reply,
    Reset,
    new_id,
)
from actors.shell.actor import NOT_LISTENING, NOT_QUEUED, NOT_WAITING, Shell, ShellActor
from actors.shell.orders import Ended, MoveOut, PressKey, Retire, RunCommand, TypeAnswer
from actors.shell.plans import TOO_LONG, plan_command
from supervisors.actor import Child, Link
from supervisors.keeper.bash import LONGEST_COMMAND
from supervisors.spec import ChildFailed

MOST_SHELLS = 32
LONGEST_EVENT = 6000
_AS_TYPED = "{command:command}"
_SETS_THE_SCENE = r"(?m)(?:^|[;&|])[ \t]*+(?:(?:cd|pushd|popd|source|export|\.|conda|workon|nvm)(?:\s|$)|\w+=)"


class ShellSupervisor(FridayActor):
    def __init__(self, link: Link, shared: Shared) -> None:
        super().__init__(link, shared)
        # The name of each shell's actor, by the shell's id. The id stays when /new gives it another name.
        self._names: dict[str, str] = {}
        self._job_numbers = itertools.count(1)

    def receive(self, message: object) -> None:
        match message:
            case Cancel() | Locked():
                self._tell_all(message)
            case CatchUp():
                self._tell_all(message)
                self.send(ROUTER, CaughtUp(self.name))
            case PasswordWatched(shell):
                if shell in self._names:
                    self.send(self._names[shell], message)
            case Reset(chat):
                self._set_aside(chat)
            case RunCommand(call):
                self._run_beside(message, call)
            case Ended(shell):
                self.supervisor.stop_child(self._names.pop(shell, ""), "its shell has ended")
            case ChildFailed(name, reason):
                self._names = {shell: known for shell, known in self._names.items() if known != name}
                self.supervisor.stop_child(name, reason)
            case _:
                super().receive(message)

    @tool(
        RUNS_PROGRAMS,
        "Run a command as typed after !",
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
        self._hand(self._shell_of(call.chat), RunCommand(call, command, command if repaired else None))

    @tool(
        RUNS_PROGRAMS,
        "Run a command after confirming it",
        action=_AS_TYPED,
        prepare=plan_command,
        command="run <command>",
        origins=BY_OWNER,
        line="shell",
        takes_command=True,
    )
    def run(self, call: Call, *, command: str) -> None:
        self._hand(self._shell_of(call.chat), RunCommand(call, command))

    @tool(
        RUNS_PROGRAMS,
        "Run a bash command, if no other tool fits",
        action=_AS_TYPED,
        prepare=plan_command,
        takes_command=True,
        offer=Offer.ALWAYS,
    )
    def run_shell(self, call: Call, *, command: str) -> None:
        # No start-up files: they may export secrets, or alias a command to something that was not approved.
        self._hand(self._throwaway(call.chat, owners_files=False), RunCommand(call, command))

    @tool(
        RUNS_PROGRAMS,
        "Run a command that the owner approved as part of another call, or of a trigger",
        action=_AS_TYPED,
        origins=BY_PARTS | {Origin.SCHEDULE},
        approved_by=BY_PARTS | {Origin.SCHEDULE},
    )
    def run_approved(self, call: Call, *, command: str, event: str = "") -> None:
        if call.origin is Origin.SCHEDULE:
            # As bytes in octal, nothing in the event can be read as syntax.
            octal = "".join(f"\\{byte:03o}" for byte in event.encode(errors="replace")[:LONGEST_EVENT])
            command = f"export FRIDAY_EVENT=$'{octal}'\n{command}"
            call = replace(call, cwd=str(Path.home()))
        self._hand(self._throwaway(call.chat, owners_files=False), RunCommand(call, command))

    @tool(
        CHANGES_MACHINE,
        "Run a queued command now, in a second shell",
        origins=BY_OWNER,
        approved_by=BY_OWNER,
        button=True,
    )
    def second_shell(self, call: Call, *, choice: str) -> Reply | None:
        shell, _, token = choice.partition(".")
        if shell not in self._names:
            return fail(NOT_QUEUED)
        self._check_room()
        self._hand(self._names[shell], MoveOut(call, token))
        return None

    @tool(CHANGES_MACHINE, "Answer a command's prompt", origins=BY_OWNER, approved_by=BY_OWNER, secret=True)
    def answer_prompt(
        self, call: Call, *, text: str, shell: str, prompt: str, altered: bool = False, repaired: str = ""
    ) -> Reply | None:
        if shell not in self._names:
            return fail(NOT_LISTENING)
        self._hand(self._names[shell], TypeAnswer(call, prompt, text, altered, repaired))
        return None

    @tool(CHANGES_MACHINE, "Press a key in a running command", origins=BY_OWNER, approved_by=BY_OWNER, button=True)
    def press_key(self, call: Call, *, choice: str) -> Reply | None:
        shell, _, rest = choice.partition(".")
        token, _, key = rest.partition(":")
        if shell not in self._names:
            return replace(fail(NOT_WAITING), removes_buttons=True)
        self._hand(self._names[shell], PressKey(call, token, key))
        return None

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
        for name in self._names.values():
            self.supervisor.send(name, message)

    def _shell_of(self, chat: str) -> str:
        name = f"{SHELL}/{chat}"
        return name if name in self.supervisor else self._start(name, chat, temporary=False, owners_files=True)

    def _throwaway(self, chat: str, *, owners_files: bool) -> str:
        return self._start(self._job_name(), chat, temporary=True, owners_files=owners_files)

    def _job_name(self) -> str:
        return f"{SHELL}/job-{next(self._job_numbers)}"

    def _check_room(self) -> None:
        if len(self._names) >= MOST_SHELLS:
            raise Refusal(f"{MOST_SHELLS} shells are open already. Use /cancel or /new where you no longer need one.")

    def _start(self, name: str, chat: str, *, temporary: bool, owners_files: bool) -> str:
        self._check_room()
        shell = Shell(new_id(), chat, temporary, owners_files)
        self._names[shell.id] = name
        self.start_child(Child(name, partial(ShellActor, shared=self.shared, shell=shell)))
        return name

    def _run_beside(self, order: RunCommand, call: Call) -> None:
        try:
            self._hand(self._throwaway(call.chat, owners_files=True), order)
        except Refusal as refusal:
            self.finish(call, refusal.as_reply())

    def _set_aside(self, chat: str) -> None:
        """The chat's shell becomes a throwaway one, which frees its name."""
        for shell, name in self._names.items():
            if name == f"{SHELL}/{chat}":
                self._names[shell] = self._job_name()
                self.supervisor.rename(name, self._names[shell])
                self.send(self._names[shell], Retire())
