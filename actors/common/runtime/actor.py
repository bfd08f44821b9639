"""What FRIDAY's actors have in common: shared parts, running tools, and answering for lost work."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import httpx
import structlog

from actors.common.runtime.http import new_client
from actors.common.runtime.settings import Settings
from actors.common.storage.inbox import Inbox
from actors.common.storage.store import Store
from actors.common.text.formatting import fail
from actors.common.text.redaction import Redactor
from actors.common.toolkit.tool import Catalogue, Missing, Refusal
from actors.messages import (
    GATE,
    NOTIFIER,
    ROUTER,
    Answer,
    Call,
    Cancel,
    Incoming,
    Origin,
    Pressed,
    Reply,
    Reset,
    Result,
)
from supervisors.actor import Actor, Link
from supervisors.spec import Undelivered

# "chat" lasts as long as one `friday chat`: it has no Telegram, and runs no trigger, which it might cut short.
# "questions" serves notifications and remote questions, and no remote control.
Mode = Literal["full", "chat", "questions"]


@dataclass(frozen=True)
class Shared:
    """Parts that are safe to use from any thread, and outlive every actor."""

    settings: Settings
    store: Store
    catalogue: Catalogue
    redact: Redactor
    # Ends the service, for a fault in its settings that no retry can mend.
    give_up: Callable[[str], None]
    mode: Mode = "full"

    @cached_property
    def http(self) -> httpx.Client:
        return new_client(self.settings.proxy)

    def cwd(self, chat: str) -> str:
        """Where the chat's shell is. Relative paths start there."""
        return self.store.get(f"cwd:{chat}") or str(Path.home())


def untooled(source: Incoming | Pressed | Answer, *, secret: bool = False) -> Call:
    """A call that stands for a turn which is answered without any tool."""
    return Call("", {}, Origin.TYPED, source.chat, source.turn, secret=secret)


def refused(refusal: Refusal) -> Reply:
    reply = fail(str(refusal))
    return replace(reply, asks_for=refusal.argument, so_far=refusal.so_far) if isinstance(refusal, Missing) else reply


class FridayActor(Actor):
    def __init__(self, link: Link, shared: Shared) -> None:
        super().__init__(link)
        self.shared = shared
        self.settings = shared.settings
        self.store = shared.store
        self.inbox = Inbox(shared.store)

    def handle(self, message: object) -> None:
        turn = getattr(message, "turn", None)
        with structlog.contextvars.bound_contextvars(turn=turn.id if turn else None):
            self.receive(message)

    def receive(self, message: object) -> None:
        """Subclasses take their own messages and pass the rest here."""
        match message:
            case Call():
                self.perform(message)
            case Undelivered():
                self.answer_for(message)
            case Cancel() | Reset():
                pass
            case _:
                raise TypeError(f"{self.name} cannot handle {type(message).__name__}")

    def perform(self, call: Call) -> None:
        """Run a tool that is one of this actor's methods."""
        self.hold(call.id)
        try:
            reply = self.shared.catalogue.by_name[call.tool].function(self, call, **call.args)
        except Refusal as refusal:
            reply = refused(refusal)
        if reply is not None:
            self.finish(call, reply)

    def finish(self, call: Call, reply: Reply) -> None:
        result = Result(call, reply)
        # The gate hears first, so that the audit is up to date by the time the owner sees the answer.
        if call.tool:
            self.send(GATE, result)
        if reply.asks_for and call.reply_to == NOTIFIER:
            self.send(ROUTER, result)
        self.send(call.reply_to, result)
        self.release(call.id)

    def answer_for(self, lost: Undelivered) -> None:
        """Make sure that the turn behind a lost message still gets an answer."""
        what = f"⚠️ The {lost.actor} part failed: {lost.reason}."
        fate = " It may have run in part, and I will not run it again." if lost.begun else " Nothing was run."
        match lost.message:
            case Call() as call:
                self.finish(call, replace(fail(what, fate, outcome="interrupted"), apart=True))
            case Incoming() as incoming:
                secret = incoming.text.lstrip().lower().startswith((">", "/unlock"))
                secret = secret or bool(self.inbox.password_state(incoming.chat))
                self.finish(untooled(incoming, secret=secret), fail(what, " Please send that again."))
            case Pressed() | Answer() as source:
                self.finish(untooled(source), fail(what, " Please try again."))
            case Result(call, reply) if lost.actor == NOTIFIER and reply.outcome != "reply lost":
                self.send(NOTIFIER, Result(call, fail(what, " The answer to this was lost.", outcome="reply lost")))
            case _:
                self.log.warning("message lost", kind=type(lost.message).__name__, to=lost.actor)
