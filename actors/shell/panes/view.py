"""What a chat has been shown of a pane."""

import re
import time
import zlib
from dataclasses import dataclass, field

from actors.common.machine.portable.tmux import SHELLS, Look, Pane
from actors.common.text.formatting import bold, italic, lines, pre, visible
from actors.common.text.redaction import Redactor
from actors.messages import Body, Button, Keyboard, new_id
from actors.shell.keys import KEYPAD, KEYS
from actors.shell.progress import Progress
from supervisors.keeper.probe import Wait
from supervisors.record import record

LONGEST_SCREEN = 3400


@record
class Sight:
    look: Look
    progress: Progress

    @property
    def mark(self) -> str:
        """Ties a key to the program that it was shown under."""
        return f"{zlib.crc32(self.look.front.encode()):x}"


def sight_of(look: Look, redact: Redactor) -> Sight:
    from actors.shell.screen import Screen

    screen, (column, row) = Screen(look.columns, look.rows), look.cursor
    cursor = f"\x1b[{row + 1};{column + 1}H" + ("" if look.shows_cursor else "\x1b[?25l")
    screen.feed(look.screen.replace("\n", "\r\n") + cursor)
    # A rule across a desk's screen would fill several lines of a phone's.
    text = re.sub(r"([─━═ ])\1{40,}", lambda run: run[1] * 40, screen.text(redact, with_marks=True))
    wait = Wait.KEYS if look.reads_keys else Wait.LINE if look.echoes else Wait.PASSWORD
    # A shell's own prompt may stand behind the words of a password prompt that is over.
    asking = "$" if look.reads_keys and look.program in SHELLS else screen.last_line()
    return Sight(look, Progress(text, asking, wait, look.is_full_screen, program=look.program))


@dataclass(eq=False)
class View:
    chat: str
    host: str
    pane: Pane
    sight: Sight
    # What typed text is meant for, and from when on the owner can have seen it.
    known: Sight
    known_since: float = field(default_factory=time.time)
    used_at: float = field(default_factory=time.monotonic)
    id: str = field(default_factory=new_id)
    is_busy: bool = False
    # The hashes of its passwords, which only a password prompt is given again.
    passwords: set[int] = field(default_factory=set)

    @property
    def key(self) -> str:
        return f"pane.{self.id}"

    @property
    def name(self) -> str:
        return visible(f"{self.pane.name} on {self.host}" if self.host else self.pane.name)

    @property
    def heading(self) -> str:
        return f"🖥 {self.name} ·"

    def acknowledge(self) -> None:
        if self.known.look.front != self.sight.look.front:
            self.known_since = time.time()
        self.known, self.used_at = self.sight, time.monotonic()

    def body(self, note: str) -> Body:
        text = self.sight.progress.text
        screen = text if len(text) <= LONGEST_SCREEN else "…" + text[-LONGEST_SCREEN:]
        return lines(bold(f"{self.heading} {visible(self.sight.look.program)}"), pre(screen or " "), italic(note))

    def keypad(self) -> Keyboard:
        def button(name: str) -> Button:
            return Button(KEYS[name][0], "press_in_pane", f"{self.id}:{self.sight.mark}:{name}")

        return (*(tuple(map(button, row)) for row in KEYPAD), (Button("Detach", "press_in_pane", f"{self.id}::"),))
