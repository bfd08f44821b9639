"""What is going on in a chat, as far as it bears on who gets the next message. Other actors tell it by message."""

import time
from collections import deque
from dataclasses import dataclass, field
from enum import StrEnum

from actors.common.storage.serialising import from_json, to_json
from actors.common.storage.store import Store
from actors.common.storage.undo_log import UndoLog
from actors.common.toolkit.tool import Tool
from actors.messages import (
    AskedFor,
    Concluded,
    Editing,
    Incoming,
    InPane,
    OpenQuestion,
    Prompting,
    Status,
    Subject,
    Turn,
)
from actors.router.offers import Offers
from actors.router.talk import Talk

# How long a question about a missing argument waits for its answer.
ANSWER_WITHIN = 300
EDITABLE_REQUESTS = 100


class PasswordWatch(StrEnum):
    """It outlasts the prompt, and a restart, since a password may be on its way."""

    AWAITED = "awaited"
    # One message has been taken for the password.
    WARNED = "warned"


def stored_password_watch(store: Store, chat: str) -> PasswordWatch | None:
    stored = store.get(f"password:{chat}")
    return PasswordWatch(stored) if stored else None


class Requests:
    """The latest messages that were taken as requests, by id, for when one is edited."""

    def __init__(self) -> None:
        self._digests: dict[int, int] = {}
        self._subjects: dict[int, tuple[Subject, ...]] = {}

    def add(self, incoming: Incoming) -> None:
        if message := incoming.turn.message:
            self._digests[message] = hash(incoming.text)
            if len(self._digests) > EDITABLE_REQUESTS:
                oldest = next(iter(self._digests))
                del self._digests[oldest]
                self._subjects.pop(oldest, None)

    def is_changed(self, edit: Incoming) -> bool | None:
        """None if that message was no request, or is forgotten. Telegram may report an edit that changed no word."""
        digest = self._digests.get(edit.turn.message or 0)
        return None if digest is None else digest != hash(edit.text)

    def note_subjects(self, message: int | None, subjects: tuple[Subject, ...]) -> None:
        if message in self._digests:
            self._subjects[message] = (*self.subjects_of(message), *subjects[:2])

    def subjects_of(self, message: int | None) -> tuple[Subject, ...]:
        return tuple({subject.value: subject for subject in self._subjects.get(message or 0, ())}.values())


@dataclass
class ChatState:
    password: PasswordWatch | None = None
    # By shell, the commands that take input.
    prompts: dict[str, Prompting] = field(default_factory=dict)
    # The latest messages that have asked for a password. A reply to one may be that password, however late.
    password_messages: deque[int] = field(default_factory=lambda: deque(maxlen=20))
    # Shells whose commands may turn out to take input.
    catching_up: set[str] = field(default_factory=set)
    # The shell whose program gets every plain message.
    attached: str | None = None
    pane: InPane | None = None
    editing: Editing | None = None
    follow_up: AskedFor | None = None
    has_documents: bool = False
    # A file has been sent, and the documents actor may not have heard yet.
    just_uploaded: bool = False
    # Messages that may answer something whose own message is not confirmed yet.
    early: list[Incoming] = field(default_factory=list)
    # The ids of turns that are being transcribed or classified, and the plain messages that came after them.
    in_line: deque[str | Incoming] = field(default_factory=deque)
    talk: Talk = field(default_factory=Talk)
    # The latest ones, for a reply to an older message.
    talks: deque[Talk] = field(default_factory=lambda: deque(maxlen=30))
    offers: Offers = field(default_factory=Offers)
    requests: Requests = field(default_factory=Requests)
    # The number and time of the newest change in the undo log.
    newest_change: tuple[int, float] | None = None
    # How many of its changes were made with nothing else done between or since, and whether a call may be adding one.
    changes_in_a_row: int = 0
    is_changing: bool = False

    @property
    def awaits_input(self) -> bool:
        return any(prompt.awaits for prompt in self.prompts.values())

    @property
    def awaits_secret(self) -> bool:
        return any(prompt.awaits == "secret" for prompt in self.prompts.values())

    def go_on_with(self, talk: Talk) -> None:
        self.talk = talk
        self.talks.append(talk)

    def follow_up_at(self, turn: Turn) -> AskedFor | None:
        asked = self.follow_up
        return asked if asked and turn.sent_at - asked.call.turn.sent_at < ANSWER_WITHIN else None


class Chats:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._states: dict[str, ChatState] = {}
        self.questions: tuple[OpenQuestion, ...] = ()

    def __getitem__(self, chat: str) -> ChatState:
        if chat not in self._states:
            editing = from_json(stored, Editing) if (stored := self._store.get(f"edited-file:{chat}")) else None
            self._states[chat] = ChatState(stored_password_watch(self._store, chat), editing=editing)
            self._states[chat].newest_change = self._newest_change(chat)
        return self._states[chat]

    def _newest_change(self, chat: str) -> tuple[int, float] | None:
        latest = UndoLog(self._store, chat).latest()
        return latest[:2] if latest else None

    def note_editing(self, news: Editing) -> None:
        self[news.chat].editing = news if news.path else None
        self._store.set(f"edited-file:{news.chat}", to_json(news) if news.path else None)

    def watch_password(self, chat: str, watch: PasswordWatch | None) -> None:
        if self[chat].password != watch:
            self[chat].password = watch
            self._store.set(f"password:{chat}", watch)
            self._store.sync()

    def stop_watching_password(self, chat: str) -> bool:
        """Unless a prompt still wants one. True if one was watched for until now."""
        is_over = self[chat].password is not None and not self[chat].awaits_secret
        if is_over:
            self.watch_password(chat, None)
        return is_over

    def note_prompt(self, news: Prompting) -> None:
        state = self[news.chat]
        before = state.prompts.pop(news.shell, None)
        state.catching_up.discard(news.shell)
        if news.is_catching_up:
            state.catching_up.add(news.shell)
        if news.listening:
            state.prompts[news.shell] = news
        if news.awaits == "secret" and news.message and news.message not in state.password_messages:
            state.password_messages.append(news.message)
        if news.awaits == "secret" and not (before and before.awaits == "secret"):
            self.watch_password(news.chat, PasswordWatch.AWAITED)

    def note_conclusion(self, tool: Tool, news: Concluded) -> None:
        call, state = news.call, self[news.call.chat]
        effects = call.plan.effects or tool.effects
        if effects.changes or effects.stores or effects.converses:
            before, state.newest_change = state.newest_change, self._newest_change(call.chat)
            is_logged = news.status is Status.DONE and state.newest_change != before
            in_a_row = max(state.changes_in_a_row + (-1 if tool.undoes else 1), 0) if is_logged else 0
            state.changes_in_a_row, state.is_changing = in_a_row, False
        if tool.takes_command or tool.effects.converses or not news.opening:
            return
        if news.status is Status.DONE:
            state.go_on_with(state.talk.after_call(tool, news, time.time()))
            state.requests.note_subjects(call.turn.message, news.subjects)

    def take_early(self) -> list[Incoming]:
        early = [incoming for state in self._states.values() for incoming in state.early]
        for state in self._states.values():
            state.early.clear()
        return early
