"""Starting and ending the actors of the shells."""

import itertools
from collections.abc import Iterator
from functools import partial

from actors.common.machine.labels import place_of
from actors.common.runtime.actor import FridayActor
from actors.common.storage.commands import Commands
from actors.common.text.formatting import code, one_line
from actors.common.toolkit.refusal import Refusal
from actors.messages import SHELL, Bookmark, Reply, Status, new_id
from actors.shell import adoption
from actors.shell.records import Shell, Shells
from supervisors.actor import Child

# On each machine.
MOST_SHELLS = 40
END_CHECK_EVERY = 0.05


class ShellPool:
    def __init__(self, supervisor: FridayActor) -> None:
        self._supervisor = supervisor
        self._hosts = supervisor.shared.hosts
        self._records = Shells(supervisor.store)
        self._commands = Commands(supervisor.store)
        self._only_for_run = "" if self._hosts.lasting else self._hosts.run_id
        self._shells: dict[str, Shell] = {}
        # The name of each shell's actor, by the shell's id. The id stays when it is set aside under another name.
        self.names: dict[str, str] = {}
        self._job_numbers = itertools.count(1)

    def take_up(self) -> None:
        """The shells that keepers hold from before a restart."""
        for shell in self._records.all():
            if shell.only_for_run == self._only_for_run and shell.host in ("", *self._hosts.destinations):
                is_own = not shell.temporary and _name_of(shell.chat, shell.host) not in self._supervisor.supervisor
                self._start(_name_of(shell.chat, shell.host) if is_own else self._job_name(), shell)
            elif shell.only_for_run or self._hosts.lasting:
                self._give_up(shell, "I no longer have its shell")
                self._records.remove(shell.id)

    def forget_all(self) -> None:
        """They are about to be ended. What they ran is reported as interrupted at the next start."""
        for shell in self._records.all():
            if shell.only_for_run == self._only_for_run:
                self._commands.close_all(shell.id)
                self._records.remove(shell.id)

    def of_chat(self, chat: str, host: str, like: str = "") -> str:
        name = _name_of(chat, host)
        if name not in self._supervisor.supervisor:
            self._start(name, self._new(chat, host, temporary=False, owners_files=True), like)
        return name

    def id_of_chats(self, chat: str, host: str) -> str:
        return next((shell for shell, name in self.names.items() if name == _name_of(chat, host)), "")

    def throwaway(self, chat: str, host: str, *, owners_files: bool) -> str:
        return self._start(self._job_name(), self._new(chat, host, temporary=True, owners_files=owners_files))

    def check_room(self, shell_id: str) -> None:
        self._check_room_on(self._shells[shell_id].host)

    def chats_own(self, chat: str) -> Iterator[str]:
        """The ids of its shells, one for each host."""
        own = [shell for shell in self._shells.values() if shell.chat == chat]
        return (shell.id for shell in own if self.names[shell.id] == _name_of(chat, shell.host))

    def set_aside(self, shell_id: str) -> Shell:
        """It becomes a job's shell, which frees its name."""
        old = self.names[shell_id]
        self.names[shell_id] = self._job_name()
        self._supervisor.supervisor.rename(old, self.names[shell_id])
        return self._shells[shell_id]

    def end(self, shell_id: str, reason: str, *, gives_up: bool = False) -> None:
        if shell := self._shells.pop(shell_id, None):
            self._supervisor.supervisor.stop_child(self.names.pop(shell_id), reason)
            if gives_up:
                self._give_up(shell, reason)
            self._end_once_passed_on(shell_id)

    def end_all_on(self, host: str) -> None:
        for shell in [shell for shell in self._shells.values() if shell.host == host]:
            self.end(shell.id, "its host was removed", gives_up=True)

    def _end_once_passed_on(self, shell_id: str) -> None:
        """Until the notifier has stored a command's end, the keeper holds the only copy."""
        if self._commands.unfinished(shell_id):
            self._supervisor.later(END_CHECK_EVERY, partial(self._end_once_passed_on, shell_id))
        elif shell := self._records.find(shell_id):
            self._hosts.link(shell.keepers_host).end_shell(shell_id)
            self._records.remove(shell_id)

    def _give_up(self, shell: Shell, reason: str) -> None:
        for command, _ in self._commands.unfinished(shell.id):
            self._commands.move(Bookmark(command.id, None))
            what = code(one_line(command.text, 200))
            body = (
                "⚠️ Interrupted: ",
                what,
                f", because {reason}. It may have run in part, and I will not run it again.",
            )
            call = adoption.taken_up(self._supervisor.shared, command).call
            self._supervisor.finish(call, Reply(body, Status.INTERRUPTED, as_new_message=True))

    def _job_name(self) -> str:
        return f"{SHELL}/job-{next(self._job_numbers)}"

    def _check_room_on(self, host: str) -> None:
        if sum(shell.host == host for shell in self._shells.values()) >= MOST_SHELLS:
            raise Refusal(f"{MOST_SHELLS} shells are open already on {place_of(host)}. /jobs and /new end some.")

    def _new(self, chat: str, host: str, *, temporary: bool, owners_files: bool) -> Shell:
        self._check_room_on(host)
        return Shell(new_id(), chat, host, temporary, owners_files, only_for_run=self._only_for_run)

    def _start(self, name: str, shell: Shell, like: str = "") -> str:
        from actors.shell.actor import ShellActor

        self.names[shell.id] = name
        self._shells[shell.id] = shell
        self._supervisor.start_child(
            Child(name, partial(ShellActor, shared=self._supervisor.shared, shell=shell, like=like))
        )
        return name


def _name_of(chat: str, host: str) -> str:
    return f"{SHELL}/{chat}@{host}" if host else f"{SHELL}/{chat}"
