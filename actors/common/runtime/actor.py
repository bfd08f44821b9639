"""What FRIDAY's actors have in common: shared parts, running tools, and answering for lost work."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import field, replace
from functools import cached_property
from typing import Literal

import httpx

from actors.common.machine.hosts import Hosts
from actors.common.machine.labels import with_host_named
from actors.common.machine.load import LoadRecord
from actors.common.machine.machine import Machine
from actors.common.machine.portable.visit import Visit
from actors.common.runtime.channel import Channel
from actors.common.runtime.health import part_name
from actors.common.runtime.http import new_client
from actors.common.runtime.upkeep import Upkeep
from actors.common.settings import Settings
from actors.common.storage.inbox import Inbox
from actors.common.storage.store import Store
from actors.common.text.formatting import fail, plain
from actors.common.text.redaction import Redactor
from actors.common.toolkit.catalogue import Catalogue, Registry
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import BY_OWNERS_WORD, Tool
from actors.messages import (
    GATE,
    NOTIFIER,
    ROUTER,
    Answer,
    AskedFor,
    Call,
    Cancel,
    Concluded,
    ForCall,
    Incoming,
    Pressed,
    Reply,
    Reset,
    Response,
    Result,
    Status,
    Step,
    Suggested,
    Suggestion,
)
from supervisors.actor import Actor, Link
from supervisors.record import record
from supervisors.spec import Undelivered

# "chat" lasts as long as one `friday chat`: it has no Telegram, and runs no trigger, which it might cut short.
# "questions" serves notifications and remote questions, and no remote control.
Mode = Literal["full", "chat", "questions"]

# So much of a reply is enough to know it by, when the owner answers it.
OPENING = 200
# For the logs. Timers and threads inherit it.
CURRENT_TURN: ContextVar[str | None] = ContextVar("turn", default=None)


@record
class Shared:
    """Parts that are safe to use from any thread, and outlive every actor."""

    upkeep: Upkeep
    store: Store
    registry: Registry
    channels: tuple[Channel, ...]
    redact: Redactor
    # Ends the service, for a fault in its settings that no retry can mend.
    give_up: Callable[[str], None]
    hosts: Hosts
    mode: Mode = "full"
    load: LoadRecord = field(default_factory=LoadRecord)

    @property
    def settings(self) -> Settings:
        return self.upkeep.settings

    def machine(self, host: str, cwd: str, check: Callable[[], None], *, with_config: bool = False) -> Machine:
        """`check` raises to give up on what the machine is doing."""
        own_folders = [str(self.settings.config_dir), str(self.settings.data_dir)]
        if not host:
            open_file = str(self.settings.config_file) if with_config else ""
            return Machine(Visit(cwd, own_folders, check, open_file), self.load)
        from actors.common.machine.remote import RemoteMachine

        return RemoteMachine(self.hosts.link(host), cwd, own_folders, check)

    @cached_property
    def http(self) -> httpx.Client:
        return new_client(self.settings.proxy)

    @property
    def catalogue(self) -> Catalogue:
        return self.registry.current

    def channel_for(self, chat: str) -> Channel | None:
        """None for the terminal, which needs no outbox."""
        return next((channel for channel in self.channels if channel.owns(chat)), None)


def part_failed(lost: Undelivered) -> str:
    return f"⚠️ The {part_name(lost.actor.partition('/')[0])} part failed: {lost.reason}."


def _completed(suggestion: Suggestion, call: Call) -> Suggestion:
    """A step that names no tool is the same call, with some arguments changed."""
    steps = (step if step.tool else Step(call.tool, {**call.args, **step.args}) for step in suggestion.steps)
    return replace(suggestion, steps=tuple(steps))


class FridayActor(Actor):
    def __init__(self, link: Link, shared: Shared) -> None:
        super().__init__(link)
        self.shared = shared
        self.store = shared.store
        self.inbox = Inbox(shared.store)
        # The objects that have its tools as methods, by their classes.
        self.holders: dict[type, object] = {type(self): self}

    @property
    def settings(self) -> Settings:
        return self.shared.settings

    def handle(self, message: object) -> None:
        turn = getattr(message, "turn", None)
        token = CURRENT_TURN.set(turn.id if turn else None)
        try:
            self.receive(message)
        finally:
            CURRENT_TURN.reset(token)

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
        """Run a tool on the mailbox's thread."""
        self.hold(call.id)
        try:
            reply = self.tool_of(call).run(self.holders, call, call.args)
        except Refusal as refusal:
            reply = refusal.as_reply()
        if reply is not None:
            self.finish(call, reply)

    def tool_of(self, call: Call) -> Tool:
        if call.tool not in self.shared.catalogue.by_name:
            raise Refusal(f"There is no tool named {call.tool}.")
        return self.shared.catalogue.by_name[call.tool]

    def finish(self, call: Call, reply: Reply) -> None:
        if reply.suggestions:
            reply = replace(reply, suggestions=tuple(_completed(each, call) for each in reply.suggestions))
        if reply.suggestions and call.reply_to == NOTIFIER:
            self.send(ROUTER, Suggested(call, reply.suggestions))
            reply = replace(reply, buttons=(*((each.button,) for each in reply.suggestions), *reply.buttons))
        result = Result(call, with_host_named(call, reply))
        # The gate hears first, so that the audit is up to date by the time the owner sees the answer.
        self.send(GATE, result)
        if reply.asks_for and call.reply_to == NOTIFIER:
            self.send(ROUTER, AskedFor(call, reply.asks_for, reply.so_far))
        self.send(call.reply_to, result)
        if call.reply_to == NOTIFIER and call.origin in BY_OWNERS_WORD and not call.secret:
            self.send(ROUTER, Concluded(call, reply.status, reply.subjects, plain(reply.body[:OPENING])[:OPENING]))
        self.release(call.id)

    def respond(self, source: Incoming | Pressed | Answer, reply: Reply, *, secret: bool = False) -> None:
        """End a turn that needs no tool."""
        if secret:
            self.inbox.mark_secret(source.turn)
        self.send(NOTIFIER, Response(source.chat, source.turn, reply, secret))

    def answer_for(self, lost: Undelivered) -> None:
        """Make sure that the turn behind a lost message still gets an answer."""
        what = part_failed(lost)
        fate = " It may have run in part, and I will not run it again." if lost.begun else " Nothing was run."
        match lost.message:
            case (Call() as call) | ForCall(call):
                self.finish(call, Reply((what, fate), Status.INTERRUPTED, as_new_message=True))
            case Pressed() | Answer() as source:
                self.respond(source, fail(what, " Please try again."))
            case (Result(_, reply) | Response(_, _, reply)) as answer if lost.actor == NOTIFIER:
                if reply.status is not Status.REPLY_LOST:
                    notice = fail(what, " The answer to this was lost.", status=Status.REPLY_LOST)
                    self.send(NOTIFIER, replace(answer, reply=replace(notice, bookmark=reply.bookmark)))
            case _:
                self.log.warning("message lost", kind=type(lost.message).__name__, to=lost.actor)
