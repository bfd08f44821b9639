"""Asking on a board, which is a Slack or Discord channel: post, poll until answered, close."""

import contextlib
import os
import sqlite3
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Protocol, TypeVar

from actors.common.runtime import clock, prompts
from actors.common.runtime.prompts import ASKER_GONE, CANCELLED, Prompts
from actors.common.runtime.retry import backoff, retry
from actors.common.settings import Settings
from actors.common.storage.lock import Lock
from actors.common.storage.store import Store
from actors.common.text import prompt_texts
from actors.common.text.answers import Hint, is_cancellation, read_answer, stands_alone
from actors.common.text.redaction import Redactor
from actors.messages import Choice, Outcome, Prompt, Span
from supervisors.record import record

T = TypeVar("T")

POST_WITHIN = 15
COURTESY_WITHIN = 2


class BoardError(Exception):
    """With `wait`, it may pass: the seconds that the service asked for, or 0."""

    def __init__(self, reason: str, wait: float | None = None) -> None:
        super().__init__(reason)
        self.wait = wait


@record
class Said:
    """A message after a prompt. Ids rise in a channel."""

    id: str
    user: str
    name: str
    # None if the service withholds it.
    text: str | None
    reply_to: str | None = None
    by_bot: bool = False
    is_prompt: bool = False


class Board(Protocol):
    place: str

    def check(self) -> str:
        """The bot's name, if it can read the channel."""

    def attach(self, name: str, content: bytes) -> None: ...
    def post(self, heading: str, content: list[Span], footer: str, nonce: str, *, is_open: bool = True) -> str: ...
    def close(self, message: str, content: list[Span], ending: str) -> None: ...
    def react(self, message: str, number: int | None) -> None:
        """With a keycap counted from 0, or else with a tick."""

    def tapped(self, message: str) -> list[tuple[int, str, str]]:
        """Each keycap's number with the id and name of a person who chose it."""

    def said_after(self, message: str) -> list[Said]: ...
    def hint(self, prompt_message: str, answer_message: str, text: str) -> None: ...


def position(message: str) -> tuple[int, ...]:
    return tuple(map(int, message.split(".")))


def persist(step: Callable[[], T], seconds: float, stop: threading.Event | None = None) -> T:
    """Retry what may pass, for that long."""
    deadline = time.monotonic() + seconds

    def wait_after(error: BoardError, failures: int) -> float | None:
        wait = error.wait or backoff(failures, 0.2, 3.2)
        return None if error.wait is None or time.monotonic() + wait > deadline else wait

    return retry(step, BoardError, wait_after, (stop or threading.Event()).wait)


def is_abandoned(row: sqlite3.Row) -> bool:
    try:
        os.kill(row["pid"], 0)
    except OSError:
        return True
    return bool(row["until"] + POST_WITHIN + 60 < time.time())


class Asking:
    """`users` may answer; None lets anyone, which only set-up wants."""

    def __init__(
        self, board: Board, prompt: Prompt, settings: Settings, store: Store, users: tuple[str, ...] | None
    ) -> None:
        self._board, self._prompt, self._users = board, prompt, users
        redact = Redactor(settings.secrets())
        self._whole, self._text, self._content = prompt_texts.presented(prompt, redact)
        self._interval, self._lock, self._record = (
            settings.remote_questions_poll_interval_seconds,
            Lock(settings.data_dir),
            Prompts(store),
        )
        self._message, self._polled_at = "", time.time()
        self._seen: set[object] = set()
        self._stop, self._why = threading.Event(), Outcome("closed")

    def withdraw(self, why: Outcome) -> None:
        """From any thread."""
        self._why = why
        self._stop.set()

    def run(self) -> Outcome:
        prompt, board = self._prompt, self._board
        heading, footer = prompt_texts.heading(prompt), prompt_texts.instructions(prompt)
        is_open, patience = prompt.kind != "notice", min(POST_WITHIN, prompt.seconds)
        if is_open:
            self._record.opened(prompt, board.place, self._text)
        try:
            # First, so that nothing can be approved that was not shown whole.
            if self._text != self._whole:
                persist(
                    partial(board.attach, prompt_texts.file_name(prompt), self._whole.encode()), patience, self._stop
                )
            post = partial(board.post, heading, self._content, footer, prompt.id, is_open=is_open)
            self._message = persist(post, patience, self._stop)
            if not is_open:
                return prompts.TOLD
            self._record.posted(prompt.id, self._message)
            outcome = self._wait(time.monotonic() + prompt.seconds)
        except BoardError as error:
            outcome = Outcome("unreachable", reason=str(error))
        self._record.closed(prompt.id, outcome)
        if self._message:
            self._courtesy(lambda: board.close(self._message, self._content, prompt_texts.last_words(prompt, outcome)))
        return outcome

    def _courtesy(self, step: Callable[[], object]) -> None:
        with contextlib.suppress(BoardError):
            persist(step, COURTESY_WITHIN)

    def _offered(self) -> tuple[str, ...]:
        # One tap would end a question that takes several.
        return () if self._prompt.queries[0].multi else prompt_texts.taps(self._prompt)[: len(prompt_texts.KEYCAPS)]

    def _wait(self, deadline: float) -> Outcome:
        for number in range(len(self._offered())):
            persist(partial(self._board.react, self._message, number), POST_WITHIN, self._stop)
        for row in self._record.posted_in(self._board.place):
            if row["state"] == "open" and is_abandoned(row):
                self._record.closed(row["id"], ASKER_GONE)
                content, ending = prompt_texts.formatted(row["text"]), prompt_texts.ending(ASKER_GONE)
                self._courtesy(partial(self._board.close, row["message"], content, ending))
        wait = self._interval
        # The deadline stands still while the machine sleeps, and an approval must not outlast that.
        expires_at = clock.now() + deadline - time.monotonic() + COURTESY_WITHIN
        while not self._stop.wait(max(min(wait, deadline - time.monotonic()), 0)):
            began, wait = time.monotonic(), self._interval
            if self._prompt.ends_with_lock and self._lock.state().locked:
                return Outcome("locked")
            if self._prompt.approval and clock.now() > expires_at:
                return prompts.unanswered(self._prompt)
            try:
                # Only a last look that worked can tell that nobody answered.
                if outcome := persist(self._poll, COURTESY_WITHIN if began >= deadline else 0):
                    return outcome
            except BoardError as error:
                if error.wait is None or began >= deadline:
                    raise
                wait = max(wait, error.wait)
            if began >= deadline:
                return prompts.unanswered(self._prompt)
            if wait == self._interval:
                wait -= time.monotonic() - began
        return self._why

    def _poll(self) -> Outcome | None:
        began = time.time()
        said, tapped = (
            self._board.said_after(self._message),
            self._board.tapped(self._message) if self._offered() else [],
        )
        outcome = self._from_messages(sorted(said, key=lambda message: position(message.id))) or self._from_taps(tapped)
        self._polled_at = began
        return outcome

    def _may_answer(self, user: str) -> bool:
        return self._users is None or user in self._users

    def _hint(self, about: object, message: str, text: str) -> None:
        self._seen.add(about)
        self._courtesy(lambda: self._board.hint(self._message, message, text))

    def _accept(self, choices: tuple[Choice, ...], user: str, name: str, message: str) -> Outcome:
        self._courtesy(lambda: self._board.react(message, None))
        return Outcome("answered", choices, user, name)

    def _from_taps(self, tapped: list[tuple[int, str, str]]) -> Outcome | None:
        options = self._offered()
        # A tap that was refused under the lock counts again once it has been taken back.
        self._seen -= {seen for seen in self._seen if isinstance(seen, tuple) and seen not in tapped}
        taps = sorted(
            tap for tap in tapped if tap[0] < len(options) and self._may_answer(tap[1]) and tap not in self._seen
        )
        if taps and self._lock.state().locked:
            self._seen.update(taps)
            self._hint(None, self._message, prompts.LOCKED)
        elif taps and (self._prompt.approval or taps[0][0] == taps[-1][0]):
            # Between Approve and Deny, the later option wins.
            number, user, name = taps[-1]
            return self._accept((Choice((options[number],)),), user, name, self._message)
        elif taps and "several" not in self._seen:
            self._hint("several", self._message, "Several options are tapped. Leave just one.")
        return None

    def _from_messages(self, said: list[Said]) -> Outcome | None:
        known = [row for row in self._record.posted_in(self._board.place) if row["id"] != self._prompt.id]
        rivals = [
            row["message"]
            for row in known
            if (not is_abandoned(row) if row["state"] == "open" else row["until"] >= self._polled_at)
        ]
        # Another machine may be asking in the same channel.
        rivals += [m.id for m in said if m.is_prompt and all(m.id != row["message"] for row in known)]
        for message in said:
            if (
                message.by_bot
                or message.id in self._seen
                or not self._may_answer(message.user)
                or message.reply_to not in (None, self._message)
            ):
                continue
            self._seen.add(message.id)
            if not (message.reply_to or message.text is None or stands_alone(self._prompt, message.text)):
                continue
            earlier = [rival for rival in rivals if position(rival) < position(message.id)]
            try:
                if earlier and not message.reply_to:
                    if max(map(position, earlier)) > position(self._message):
                        continue
                    raise Hint(prompts.SEVERAL_OPEN)
                if self._prompt.kind == "report" and not message.reply_to:
                    raise Hint("To give the agent an instruction, reply to its message.")
                if message.text is None:
                    raise Hint(
                        "I cannot read typed answers until the bot has the Message Content intent. Tap a number."
                    )
                if is_cancellation(self._prompt, message.text):
                    return CANCELLED
                if self._lock.state().locked:
                    raise Hint(prompts.LOCKED)
                return self._accept(read_answer(self._prompt, message.text), message.user, message.name, message.id)
            except Hint as hint:
                self._hint(message.id, message.id, str(hint))
        return None
