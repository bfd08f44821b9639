"""All of a keeper's shells, and the orders that FRIDAY gives them."""

from __future__ import annotations

import contextlib
import json
import os
import time

from supervisors.keeper.endings import ending_of, signal_group
from supervisors.keeper.masking import SHORTEST_AS_A_WORD
from supervisors.keeper.run import Command
from supervisors.keeper.shell import Shell
from supervisors.keeper.wire import WINDOW, encoded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# How long output is held up for a reader that has fallen behind. After that its link may be dead.
HOLD_UP_SECONDS = 2


class HeldShell:
    """A shell, and how far FRIDAY has got with its log."""

    def __init__(self, shell: Shell) -> None:
        self.shell = shell
        self.sent = self.seen = 0
        self.seen_at = time.monotonic()
        # None while FRIDAY is reading it.
        self.unclaimed_since: float | None = self.seen_at
        # Of the request to attach that has yet to be answered.
        self.ticket: int | None = None

    def claim(self, after: int) -> None:
        self.sent = self.seen = max(after, self.shell.log.forgotten)
        self.unclaimed_since = None

    def held_up_until(self) -> float:
        is_behind = self.unclaimed_since is None and self.shell.log.last - self.seen > 2 * WINDOW
        return self.seen_at + HOLD_UP_SECONDS if is_behind else 0


class Shells:
    def __init__(self, leftovers_path: str) -> None:
        self.held: dict[str, HeldShell] = {}
        self._leftovers_path = leftovers_path
        self._secrets: list[str] = []
        self._kills: list[tuple[float, int]] = []
        self._answers = b""

    @property
    def is_empty(self) -> bool:
        return not (self.held or self._kills)

    def obey(self, order: dict[str, Any]) -> None:
        name, op = order["shell"], order["op"]
        if op == "open" and name not in self.held:
            self._open(order)
        if op == "attach":
            self._attach(name, order["after"], order["ticket"])
        elif op == "close":
            self.close(name)
        elif each := self.held.get(name):
            with each.shell.guarded():
                self._obey_in(each, order)

    def _obey_in(self, each: HeldShell, order: dict[str, Any]) -> None:
        op, shell = order["op"], each.shell
        if op == "run":
            shell.submit(Command(order["command"], order["text"], order["folder"], order["variables"]))
        elif op == "type":
            self._type(shell, order)
        elif op == "cancel":
            shell.cancel(order["command"], earlier_jobs_too=order["earlier_jobs_too"])
        elif op == "resize":
            shell.resize(order["command"], order["columns"])
        elif op == "seen":
            each.seen = order["number"]
            each.seen_at = time.monotonic()
        elif op == "forget":
            shell.log.forget(order["number"])

    def _add(self, name: str) -> HeldShell:
        self.held[name] = each = HeldShell(Shell(name, self._secrets, self._kill_later))
        return each

    def _open(self, order: dict[str, Any]) -> None:
        each = self._add(order["shell"])
        each.claim(0)
        shell = each.shell
        if model := self.held.get(order["like"]):
            shell.variables.inherit(model.shell.variables)
        shell.folder = order["folder"]
        shell.owners_files = order["owners_files"]
        shell.unset = order["unset"]
        shell.environment = order["environment"] or shell.environment

    def _attach(self, name: str, after: int, ticket: int) -> None:
        each = self.held.get(name) or self._revive(name)
        if each:
            each.claim(after)
            each.ticket = ticket
        else:
            self._answers += encoded({"is": "unknown", "shell": name, "ticket": ticket})

    def _type(self, shell: Shell, order: dict[str, Any]) -> None:
        """The check and the typing are one step: at any other time a password would be echoed."""
        shell.read()
        run, keys = shell.typing_into(order["command"]), order["keys"]
        accepted = run is not None and (order["anyway"] or run.still_waits(order["wait"]))
        told = {name: order[name] for name in ("command", "ticket", "page")}
        shell.log.add("typed", accepted=accepted, **told)
        if run and accepted:
            if order["secret"] and len(keys.strip()) >= SHORTEST_AS_A_WORD:
                shell.own_secrets.append(keys.strip())
                self._secrets.append(keys.strip())
            run.type(keys, turns_page=order["page"] != "same")

    def close(self, name: str) -> None:
        if each := self.held.pop(name, None):
            each.shell.close()
            for secret in each.shell.own_secrets:
                self._secrets.remove(secret)

    def _kill_later(self, group: int, delay: float) -> None:
        self._kills.append((time.monotonic() + delay, group))

    def news(self) -> bytes:
        """What FRIDAY has not been sent, as far as there is room for it."""
        lines = [self._answers]
        self._answers = b""
        for name, each in self.held.items():
            shell = each.shell
            if each.unclaimed_since is not None:
                continue
            while each.sent < shell.log.last and each.sent - each.seen < WINDOW:
                more, each.sent = shell.log.after(each.sent)
                lines.append(more)
            if each.ticket is not None and each.sent >= shell.log.last:
                state = {"commands": shell.commands, "pid": shell.bash.pid if shell.bash else None, "jobs": shell.jobs}
                lines.append(encoded({"is": "attached", "shell": name, "ticket": each.ticket, **state}))
                each.ticket = None
        return b"".join(lines)

    def let_go(self) -> None:
        """FRIDAY has gone."""
        self._answers = b""
        for each in self.held.values():
            each.unclaimed_since = each.unclaimed_since or time.monotonic()

    def reap(self) -> None:
        with contextlib.suppress(ChildProcessError):
            while True:
                pid, status = os.waitpid(-1, os.WNOHANG | os.WUNTRACED)
                if not pid:
                    return
                if not os.WIFSTOPPED(status):
                    self._kills = [kill for kill in self._kills if kill[1] != pid]
                for shell in [each.shell for each in self.held.values()]:
                    if shell.bash and shell.bash.pid == pid:
                        with shell.guarded():
                            self._lose_bash(shell, status)

    @staticmethod
    def _lose_bash(shell: Shell, status: int) -> None:
        if os.WIFSTOPPED(status):
            shell.condemn("was frozen")
        else:
            shell.replace(*ending_of(status))

    def attend(self, now: float, patience: float) -> list[float]:
        """Do what is due, and return the times when more will be."""
        for _, group in [kill for kill in self._kills if kill[0] <= now]:
            signal_group(group)
        self._kills = [kill for kill in self._kills if kill[0] > now]
        times = []
        for name, each in list(self.held.items()):
            with each.shell.guarded():
                times += [each.shell.attend(now) or 0, each.held_up_until()]
            if each.unclaimed_since is not None:
                if now - each.unclaimed_since >= patience and each.shell.is_idle:
                    self._keep_leftovers(name, each.shell)
                    self.close(name)
                else:
                    times.append(max(each.unclaimed_since + patience, now + min(patience, 10)))
        return [at for at in (*times, *(at for at, _ in self._kills)) if at > now]

    def _keep_leftovers(self, name: str, shell: Shell) -> None:
        """A command may have ended while FRIDAY was away. The next keeper hands over its output."""
        if saved := shell.log.saved():
            with contextlib.suppress(OSError), open(f"{self._leftovers_path}.{name}", "w", opener=_private) as file:
                json.dump({"log": saved, "commands": shell.commands}, file)

    def _revive(self, name: str) -> HeldShell | None:
        path = f"{self._leftovers_path}.{name}"
        try:
            with open(path) as file:
                os.unlink(path)
                kept = json.load(file)
        except (OSError, ValueError):
            return None
        each = self._add(name)
        each.shell.log.restore(kept["log"])
        each.shell.log.add("expired")
        each.shell.commands = kept["commands"]
        return each


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
