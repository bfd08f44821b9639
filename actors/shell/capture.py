"""What one command has printed: running text, or a screen while a full-screen program has the terminal."""

import re
import textwrap
from dataclasses import field
from typing import TYPE_CHECKING

from actors.common.text.redaction import Redactor
from actors.shell.transcript import Transcript
from supervisors.keeper.bash import COLUMNS
from supervisors.record import record

if TYPE_CHECKING:
    from actors.shell.screen import Screen

# How much a live message shows; it must fit one message with room to spare.
GLIMPSE = 3000
# How much of the latest output a menu is drawn from.
MOST_OF_A_MENU = 30_000

_SCREEN_SWITCH = re.compile(r"(\x1b\[\?(?:1049|1047|47)[hl]|\x1b\[H)")
_CURSOR_SHOWN = re.compile(r"\x1b\[\?25([hl])")
_CURSOR_KEYS = re.compile(r"\x1b\[\?1([hl])")
_UNFINISHED_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*|[\]P][^\x07\x1b\n]*\x1b?|[ -/]*|7[^\n]*(?<!\x1b8))?\Z")


@record
class Output:
    text: str = field(default="", repr=False)
    dropped: int = 0


class Capture:
    def __init__(self, redact: Redactor) -> None:
        self._redact = redact
        self.application_keys = False
        # The terminal passes on each key, not whole lines.
        self.is_raw = False
        self.columns = COLUMNS
        self._cursor_is_hidden = False
        self._latest = ""
        self._transcript = Transcript()
        self._screen: Screen | None = None
        self._alternate = False
        self._unfinished = ""

    def __len__(self) -> int:
        return len(self._transcript)

    @property
    def on_screen(self) -> bool:
        return self._screen is not None

    @property
    def on_own_screen(self) -> bool:
        """The program has asked for a screen of its own, as editors and pagers do."""
        return self.on_screen and self._alternate

    @property
    def may_be_menu(self) -> bool:
        """One that is drawn among the lines hides the cursor, leaves it above its end, or uses reverse video."""
        is_drawn = self._cursor_is_hidden or self._transcript.has_lines_below() or "\x1b[7m" in self._latest[-2000:]
        return self.is_raw and not self.on_screen and is_drawn

    def resize(self, columns: int) -> None:
        self.columns = columns
        if self._screen:
            self._screen.resize(columns, self._redact)

    def menu(self) -> str:
        return self._menus_screen().text(self._redact, with_marks=True)

    def before_cursor(self) -> str:
        return (self._screen or self._menus_screen()).before_cursor(self._redact)

    def _menus_screen(self) -> "Screen":
        from actors.shell.screen import Screen

        screen = Screen(self.columns)
        screen.feed(self._latest)
        return screen

    def so_far(self) -> Output:
        screen = self._screen.text(self._redact) if self._screen else ""
        return Output(self._redact(self._transcript.text()) + screen, self._transcript.dropped)

    def skip(self, characters: int) -> None:
        self._transcript.skip(characters)

    def feed(self, output: str) -> None:
        output, self._unfinished = self._unfinished + output, ""
        if "\x1b" in output:
            cut = _UNFINISHED_ESCAPE.search(output, max(len(output) - 300, 0))
            if cut and "\x1b8" not in cut[0]:
                output, self._unfinished = output[: cut.start()], cut[0]
            if modes := _CURSOR_KEYS.findall(output):
                self.application_keys = modes[-1] == "h"
            if modes := _CURSOR_SHOWN.findall(output):
                self._cursor_is_hidden = modes[-1] == "l"
        for number, part in enumerate(_SCREEN_SWITCH.split(output)):
            if number % 2:
                self._switch(part)
            (self._screen or self._transcript).feed(part)
        self._latest = "" if self._screen else (self._latest + output[-MOST_OF_A_MENU:])[-MOST_OF_A_MENU:]

    def glimpse(self) -> str:
        # A program like top draws on the main screen, and is over when the terminal takes lines again.
        if self._screen and not self._alternate and not self.is_raw:
            self._leave_screen(keep=True)
        if self._screen:
            return self._screen.text(self._redact, with_marks=True)
        return self._redact(self._transcript.ending(2 * GLIMPSE)[-2 * GLIMPSE :])

    def last_line(self) -> str:
        return self._redact((self._screen or self._transcript).last_line()[-400:])

    def take(self, *, keep_last_line: bool = False) -> Output:
        """All the text so far. What follows starts anew, perhaps with the prompt that it answers."""
        taken = self._transcript
        self._transcript = Transcript(taken.last_line()[-400:] if keep_last_line else "")
        self._latest = self._transcript.last_line()
        return Output(self._redact(taken.text()), taken.dropped)

    def finish(self) -> Output:
        self._leave_screen(keep=True)
        self._transcript.feed(self._unfinished)
        return self.take()

    def _switch(self, sequence: str) -> None:
        if sequence.endswith("l"):
            self._leave_screen(keep=False)
        elif sequence.endswith("h") or (self._screen is None and self.is_raw):
            from actors.shell.screen import Screen

            self._screen, self._alternate = Screen(self.columns), sequence.endswith("h")

    def _leave_screen(self, *, keep: bool) -> None:
        if self._screen and keep:
            self._transcript.feed(textwrap.dedent(self._screen.text(self._redact)) + "\n")
        self._screen = None
