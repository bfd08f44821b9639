"""One command in a shell: what it has printed, and when that is worth showing."""

import time
from collections.abc import Callable
from dataclasses import replace

from actors.common.runtime.actor import FridayActor
from actors.messages import Bookmark
from actors.shell.capture import GLIMPSE, Capture
from actors.shell.display import CommandDisplay
from actors.shell.events import Printed, Resized, Stray, Typed, Waiting
from actors.shell.orders import RunCommand
from actors.shell.progress import Progress
from supervisors.keeper.probe import Wait
from supervisors.timers import Timer

FIRST_GLIMPSE_AFTER = 0.25
# Time for the keeper to tell whether new output is a prompt, which is shown differently.
SETTLING = 0.1


class Command:
    def __init__(self, actor: FridayActor, shell_id: str, order: RunCommand, changed: Callable[[], None]) -> None:
        """`changed` is called when its progress has."""
        self.order = order
        self.call = order.call
        self.capture = Capture(actor.shared.redact)
        self.display = CommandDisplay(actor, shell_id, order)
        # The keeper may have it. If not, it can still be sent.
        self.was_sent = False
        # By the owner; by anything, such as a password that never came.
        self.cancelled = self.is_interrupted = False
        self.has_left_jobs = self.has_ended_its_shell = False
        # It has taken lines or keys, as ssh does, so what queued behind it may have been meant for it.
        self.took_input = False
        # Pages up to this number in the log were delivered before a restart.
        self.bookmark = 0
        self.is_catching_up = False
        self._actor = actor
        self._changed = changed
        self._wait: Wait | None = None
        self._program = ""
        self._printed = 0
        self._has_news = self._entered_at_prompt = False
        self._stirred_at = self._glimpse_at = 0.0
        self._timer: Timer | None = None

    @property
    def progress(self) -> Progress:
        return self.display.progress

    def stir(self) -> None:
        """It has just been started, or typed into."""
        self._stirred_at = time.monotonic()
        self._glimpse_at = self._stirred_at + FIRST_GLIMPSE_AFTER
        self._look_at(self._glimpse_at)

    def stop_looking(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None

    def note_entering(self) -> None:
        self._entered_at_prompt = self._entered_at_prompt or self.progress.at_prompt
        if self.progress.offers_choice:
            self.display.enters += 1
            self.display.has_been_shown = False

    def take(self, event: Printed | Stray | Waiting | Typed | Resized) -> None:
        match event:
            case Printed():
                self._print(event)
            case Stray(text=text):
                self._note_stray(text)
            case Waiting():
                self._note_wait(event)
            case Resized(columns=columns):
                self.capture.resize(columns)
            case Typed(accepted=True):
                if event.page != "same":
                    self._turn_page(event.number, keep_last_line=event.page == "keep_line")
                    self._wait = None
                self.stir()

    def report(self) -> None:
        self.stop_looking()
        if self.is_catching_up:
            return
        now, capture = time.monotonic(), self.capture
        # A job that runs for hours need not edit its message every second.
        self._glimpse_at = now + min(1 + (now - self._stirred_at) / 60, 10) * (1.5 if self._wait else 0.5)
        self._has_news = False
        is_menu = self._wait in (Wait.KEYS, Wait.UNKNOWN) and capture.may_be_menu
        text = capture.menu() if is_menu else capture.glimpse()
        progress = Progress(text, capture.last_line(), self._wait, capture.on_screen, is_menu, self._program)
        if progress.at_prompt and not progress.is_menu:
            self._entered_at_prompt = self._entered_at_prompt and now - self._stirred_at < FIRST_GLIMPSE_AFTER
        elif progress.is_relayed and not is_menu:
            progress = replace(progress, is_busy=self._entered_at_prompt or not progress.on_screen)
        if progress != self.progress or not self.display.has_been_shown:
            self.display.update(progress, worked_for=now - self._stirred_at)
            self._changed()

    def _look_at(self, when: float) -> None:
        self.stop_looking()
        self._timer = self._actor.later(when - time.monotonic(), self.report)

    def _print(self, printed: Printed) -> None:
        if printed.at > self._printed:
            self.capture.skip(printed.at - self._printed)
        self._printed = printed.at + len(printed.text)
        self.capture.is_raw = printed.raw
        self.capture.feed(printed.text)
        if not self._has_news:
            self._has_news = True
            self._look_at(max(self._glimpse_at, time.monotonic() + SETTLING))

    def _note_stray(self, text: str) -> None:
        stray = Capture(self._actor.shared.redact)
        stray.feed(text)
        # A Ctrl-C may be echoed after the end of the command that it stopped.
        if printed := stray.finish().text.strip().removeprefix("^C").strip():
            self.capture.feed(f"[from background jobs]\n{printed[-1000:]}\n[end]\n")

    def _note_wait(self, waiting: Waiting) -> None:
        is_new = waiting.wait is not self._wait
        self._wait = waiting.wait
        self._program = waiting.program
        self.capture.is_raw = waiting.raw
        is_prompt = waiting.wait in (Wait.PASSWORD, Wait.LINE, Wait.KEYS)
        if (
            is_new
            and is_prompt
            and len(self.capture) > GLIMPSE
            and not (self.capture.on_screen or self.capture.may_be_menu)
        ):
            self._turn_page(waiting.number, keep_last_line=True)
        # A prompt is news at once; so is what a waiting program prints after falling quiet.
        if is_new or (is_prompt and time.monotonic() >= self._glimpse_at - 0.9):
            self.report()

    def _turn_page(self, number: int, *, keep_last_line: bool) -> None:
        page = self.capture.take(keep_last_line=keep_last_line)
        self.display.turn_page(page, Bookmark(self.call.id, number), is_delivered=number <= self.bookmark)
