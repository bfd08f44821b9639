"""What one command has printed: running text, or a screen while a full-screen program has the terminal."""

import re
from collections.abc import Callable
from dataclasses import field
from typing import TYPE_CHECKING

from actors.common.text.redaction import Redactor
from actors.messages.record import record
from actors.shell.transcript import Transcript

if TYPE_CHECKING:
    from actors.shell.screen import Screen

# How much a live message shows; it must fit one message with room to spare.
GLIMPSE = 3000

_SCREEN_SWITCH = re.compile(r"(\x1b\[\?(?:1049|1047|47)[hl]|\x1b\[H)")
_CURSOR_KEYS = re.compile(r"\x1b\[\?1([hl])")
_UNFINISHED_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*|[\]P][^\x07\x1b\n]*\x1b?|[ -/]*|7[^\n]*(?<!\x1b8))?\Z")


@record
class Output:
    text: str = field(default="", repr=False)
    dropped: int = 0


class Capture:
    def __init__(self, redact: Redactor, is_raw: Callable[[], bool]) -> None:
        self._redact = redact
        self.application_keys = False
        self._is_raw = is_raw
        self._transcript = Transcript()
        self._screen: Screen | None = None
        self._alternate = False
        self._unfinished = ""

    def __len__(self) -> int:
        return len(self._transcript)

    @property
    def on_screen(self) -> bool:
        return self._screen is not None

    def feed(self, output: str) -> None:
        output, self._unfinished = self._unfinished + output, ""
        if "\x1b" in output:
            cut = _UNFINISHED_ESCAPE.search(output, max(len(output) - 300, 0))
            if cut and "\x1b8" not in cut[0]:
                output, self._unfinished = output[: cut.start()], cut[0]
            if modes := _CURSOR_KEYS.findall(output):
                self.application_keys = modes[-1] == "h"
        for number, part in enumerate(_SCREEN_SWITCH.split(output)):
            if number % 2:
                self._switch(part)
            (self._screen or self._transcript).feed(part)

    def glimpse(self) -> str:
        # A program like top draws on the main screen, and is over when the terminal takes lines again.
        if self._screen and not self._alternate and not self._is_raw():
            self._leave_screen(keep=True)
        if self._screen:
            return self._screen.text(self._redact)
        return self._redact(self._transcript.ending(2 * GLIMPSE)[-2 * GLIMPSE :])

    def last_line(self) -> str:
        return self._redact((self._screen or self._transcript).last_line()[-400:])

    def take(self, *, keep_last_line: bool = False) -> Output:
        """All the text so far. What follows starts anew, perhaps with the prompt that it answers."""
        taken = self._transcript
        self._transcript = Transcript(taken.last_line()[-400:] if keep_last_line else "")
        return Output(self._redact(taken.text()), taken.dropped)

    def finish(self) -> Output:
        self._leave_screen(keep=True)
        self._transcript.feed(self._unfinished)
        return self.take()

    def _switch(self, sequence: str) -> None:
        if sequence.endswith("l"):
            self._leave_screen(keep=False)
        elif sequence.endswith("h") or (self._screen is None and self._is_raw()):
            from actors.shell.screen import Screen

            self._screen, self._alternate = Screen(), sequence.endswith("h")

    def _leave_screen(self, *, keep: bool) -> None:
        if self._screen and keep:
            self._transcript.feed(self._screen.text(self._redact) + "\n")
        self._screen = None
