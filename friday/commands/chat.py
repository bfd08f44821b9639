"""The terminal chat: a client of the control socket, like any other surface."""

import contextlib
import getpass
import os
import re
import select
import sys
import threading

from actors.common.runtime.control_socket import LONGEST_LINE
from friday.client import Connection, Json, NotRunning
from friday.commands.display import Display

PROMPT = "you: "
EXIT_OK, EXIT_FAILED, EXIT_WAITING = 0, 1, 3


class Chat:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._display = Display()
        self._changed = threading.Condition()
        # The turns that this client is following, and their states.
        self._turns: dict[str, str] = {}
        self._asked: Json = {}
        self._buttons: list[list[str]] = []
        self._interactive = self._at_prompt = self._failed = self._hung_up = False
        threading.Thread(target=self._listen, daemon=True).start()

    def once(self, text: str, files: tuple[str, ...] = ()) -> int:
        """One turn. If it asks something, a terminal can answer; a script gets the question and exit 3."""
        self._say(text, files)
        while self._settle() and sys.stdin.isatty() and (line := self._read()) is not None:
            self._say(line)
        return EXIT_WAITING if self._turns else EXIT_FAILED if self._failed else EXIT_OK

    def converse(self) -> int:
        self._interactive = True
        self._connection.send(op="listen")
        if sys.stdin.isatty():
            import readline  # noqa: F401 - gives input() line editing and history

            print("FRIDAY is online and ready. /help shows what I can do; Ctrl-D leaves.")
        while (line := self._read()) is not None:
            if line.strip():
                self._say(line)
                self._settle()
        return EXIT_OK

    def _read(self) -> str | None:
        if not sys.stdin.isatty():
            line = sys.stdin.readline()
            return line.rstrip("\r\n") if line else None
        try:
            if self._asked.get("awaits") == "secret":
                typed = getpass.getpass("> ")
                return typed if typed.startswith("> ") or typed == "/cancel" else f"> {typed}"
            self._at_prompt = True
            return None if (line := input(PROMPT)).strip() in ("exit", "quit") else line
        except EOFError:
            print()
            return None
        except KeyboardInterrupt:
            print()
            return "/cancel" if self._turns else ""
        finally:
            self._at_prompt = False

    def _say(self, text: str, files: tuple[str, ...] = ()) -> None:
        if len(text) > LONGEST_LINE // 12:
            print(f"A message can be at most {LONGEST_LINE // 12:,} characters.", file=sys.stderr)
            self._failed = True
            return
        number = re.fullmatch(r":([1-9]\d?)", text.strip())
        if number and int(number[1]) > len(self._buttons):
            print("There is no such button in this chat.", file=sys.stderr)
            self._failed = True
            return
        turn = os.urandom(6).hex()
        with self._changed:
            # Whatever waits is about to end, so there is no point in asking for its answer again.
            self._turns |= dict.fromkeys([turn, *(self._turns if text == "/cancel" else ())], "working")
            self._display.keep()
        if number:
            self._connection.send(op="press", turn=turn, data=self._buttons[int(number[1]) - 1][1])
        else:
            self._connection.send(op="say", turn=turn, text=text, files=files, key=self._asked.get("key"))

    def _busy(self) -> bool:
        return "working" in self._turns.values()

    def _settle(self) -> bool:
        """Wait until each turn is done or waits for the owner; True if one waits. Lines typed meanwhile are sent."""
        while True:
            try:
                with self._changed:
                    if self._changed.wait_for(lambda: self._hung_up or not self._busy(), timeout=0.1):
                        if self._hung_up and self._turns:
                            raise NotRunning
                        return bool(self._turns)
                if (
                    sys.stdin.isatty()
                    and select.select([sys.stdin], [], [], 0)[0]
                    and (line := sys.stdin.readline()).strip()
                ):
                    self._say(line.removesuffix("\n"))
            except KeyboardInterrupt:
                self._say("/cancel")

    def _listen(self) -> None:
        try:
            with contextlib.suppress(BrokenPipeError):
                for event in self._connection.events():
                    with self._changed:
                        self._take(event)
                        self._changed.notify()
        finally:
            with self._changed:
                self._hung_up = True
                self._changed.notify()

    def _take(self, event: Json) -> None:
        turn, state = event["turn"], event["state"]
        ours = turn in self._turns or event["after"] in self._turns
        if "spans" in event and (ours or turn is None or self._interactive) and not self._is_noise(event):
            self._print(event)
        if not (ours and state):
            return
        if state == "waiting" and event["awaits"] != "turn":
            self._asked = event
        elif self._asked.get("turn") == turn:
            self._asked = {}
        if state in ("done", "failed"):
            self._failed |= state == "failed"
            self._turns.pop(turn, None)
        else:
            self._turns[turn] = state

    def _is_noise(self, event: Json) -> bool:
        """A screen that redraws itself would scroll the owner's half-typed line away."""
        return event["stage"] == "preview" and self._at_prompt

    def _print(self, event: Json) -> None:
        self._buttons = event["buttons"] or self._buttons
        if not self._at_prompt:
            self._display.show(event)
            return
        import readline

        print("\r\x1b[K", end="")
        self._display.show(event)
        print(PROMPT + readline.get_line_buffer().removesuffix("\n"), end="", flush=True)
