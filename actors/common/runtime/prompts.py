"""Prompts for the owner from jobs and agents: their limits, where they go, and the record of them."""

import os
import sqlite3
import time
from dataclasses import replace

from actors.common.settings import Settings
from actors.common.storage.store import Store
from actors.common.text.answers import Hint, fallback
from actors.common.text.formatting import one_line
from actors.common.text.prompt_texts import MOST_OPTIONS
from actors.common.text.quantities import duration
from actors.common.text.redaction import Redactor
from actors.common.toolkit.refusal import Refusal
from actors.messages import Outcome, Prompt

MOST_QUERIES = 10
LONGEST_PROMPT = 1_000_000
LONGEST_WAIT = 7 * 86400
# Unless told otherwise, a coding agent ends its hook after 600 s.
WITHIN_A_HOOKS_TIME = 570
NOWHERE = "There is nowhere to ask. Set up a channel with: friday remote."
NEEDS_SERVICE = (
    "A question on Telegram needs the service: friday run, or friday run --questions-only for no remote control."
)
LOCKED = "FRIDAY is locked, so that answer does not count. Unlock it, and answer again."
SEVERAL_OPEN = "Several questions are open. Reply to the one that you mean."
KEEP_SECONDS = 30 * 86400
CANCELLED = Outcome("closed", reason="the owner cancelled it")
ASKER_GONE = Outcome("closed", reason="the job that asked has gone")
TOLD = Outcome("closed", reason="it takes no answer")
FRIDAY_STOPPED = Outcome("closed", reason="FRIDAY stopped")


def is_approved(outcome: Outcome) -> bool:
    return outcome.status == "answered" and outcome.choices[0].picked in (("Approve",), ("Allow",))


def checked(prompt: Prompt, settings: Settings) -> Prompt:
    """Raises a Refusal for a prompt that no channel could show, or nobody answer."""
    if not 1 <= len(prompt.queries) <= MOST_QUERIES:
        raise Refusal(f"A prompt takes from 1 to {MOST_QUERIES} questions.")
    for query in prompt.queries:
        if not query.text.strip() or not all(option.strip() and "\n" not in option for option in query.options):
            raise Refusal("A question cannot be empty, and an option must be one line of text.")
        if len(query.options) > MOST_OPTIONS or len(set(query.options)) < len(query.options):
            raise Refusal(f"A question takes at most {MOST_OPTIONS} options, all different.")
        try:
            fallback(query)
        except Hint as hint:
            raise Refusal(f"The default is no answer. {hint}") from None
    if sum(len(text) for query in prompt.queries for text in (query.text, *query.options)) > LONGEST_PROMPT:
        raise Refusal(f"The questions and options can be at most {LONGEST_PROMPT:,} characters together.")
    seconds = prompt.seconds or settings.remote_questions_timeout_minutes * 60
    if prompt.topic and not prompt.seconds:
        seconds = min(seconds, WITHIN_A_HOOKS_TIME)
    if not 0 < seconds <= LONGEST_WAIT:
        raise Refusal("The timeout must be above 0 and at most a week.")
    return replace(prompt, seconds=seconds)


def unanswered(prompt: Prompt) -> Outcome:
    if prompt.approval or any(query.default is None for query in prompt.queries):
        return Outcome("timeout")
    return Outcome("default", tuple(map(fallback, prompt.queries)))


class Prompts:
    """`friday ask` shares this table with the service, so that each knows what the other has open."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def opened(self, prompt: Prompt, place: str, text: str) -> None:
        self._store.execute("DELETE FROM prompts WHERE at < ?", (time.time() - KEEP_SECONDS,))
        sql = "INSERT OR IGNORE INTO prompts (id, place, text, pid, at, until) VALUES (?, ?, ?, ?, ?, ?)"
        text = Redactor().strictly(text)
        self._store.execute(sql, (prompt.id, place, text, os.getpid(), time.time(), time.time() + prompt.seconds))

    def posted(self, prompt_id: str, message: str) -> None:
        self._store.execute("UPDATE prompts SET message = ? WHERE id = ?", (message, prompt_id))

    def closed(self, prompt_id: str, outcome: Outcome) -> None:
        # The answer itself may be private, and is the caller's to keep.
        state = f"{outcome.status} by {outcome.name or outcome.user}" if outcome.user else outcome.status
        self._store.execute("UPDATE prompts SET state = ?, until = ? WHERE id = ?", (state, time.time(), prompt_id))

    def left_open_on_telegram(self) -> list[sqlite3.Row]:
        return self._where("state = 'open' AND place LIKE 'telegram:%'")

    def posted_in(self, place: str) -> list[sqlite3.Row]:
        return self._where("place = ? AND message", place)

    def latest(self) -> list[sqlite3.Row]:
        return self._where("at = (SELECT max(at) FROM prompts)")[:1]

    def _where(self, clause: str, *parameters: object) -> list[sqlite3.Row]:
        return self._store.execute(f"SELECT * FROM prompts WHERE {clause} ORDER BY at", parameters)


def channel_of(settings: Settings, store: Store) -> str:
    """ "slack:<id>", "discord:<id>" or "telegram:<id>"; empty if there is nowhere to ask."""
    chosen = f"{settings.remote_questions_channel or 'telegram'}:{settings.remote_questions_channel_id}"
    if settings.remote_questions_channel_id and store.get("remote:disconnected") != chosen:
        return chosen
    return settings.home_chat if settings.telegram_chat_id else ""


def asks_elsewhere(settings: Settings, store: Store) -> bool:
    """Whether jobs ask somewhere other than the home chat."""
    return channel_of(settings, store) not in ("", settings.home_chat)


def disconnect(settings: Settings, store: Store) -> None:
    if asks_elsewhere(settings, store):
        store.set("remote:disconnected", channel_of(settings, store), keep=True)


def status_text(settings: Settings, store: Store) -> str:
    service, _, place = channel_of(settings, store).partition(":")
    users = settings.remote_questions_user_ids if place == settings.remote_questions_channel_id else ()
    rows = ["Remote questions have nowhere to go."]
    if service:
        rows = [
            f"Remote questions go to {service.title()}, channel {place}.",
            f"Who may answer: {', '.join(users) or 'the owner'}",
        ]
        rows += [f"Timeout: {duration(settings.remote_questions_timeout_minutes * 60)}"]
    for last in Prompts(store).latest():
        state = "abandoned" if last["state"] == "open" and last["until"] < time.time() else last["state"]
        rows += [
            f"Last prompt, {duration(time.time() - last['at'])} ago: "
            f"{one_line(last['text'].splitlines()[0], 100)} ({state})"
        ]
    return "\n".join(rows)
