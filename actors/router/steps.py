"""Carrying out what a message asks for, one step after the other; and offering what it may ask for."""

import os
from collections.abc import Callable
from dataclasses import replace

from actors.common.machine.destinations import ALL
from actors.common.machine.whereabouts import Whereabouts
from actors.common.runtime.actor import FridayActor
from actors.common.text.formatting import fail
from actors.common.toolkit.said import BESIDE
from actors.common.toolkit.tool import Reach
from actors.messages import (
    GATE,
    NOTIFIER,
    ROUTER,
    Call,
    Incoming,
    Reply,
    Source,
    Status,
    Step,
    Suggestion,
    Working,
    part_of,
)
from actors.router.calling import Calling
from actors.router.chat_state import Chats
from actors.router.drafts import DirectReply, Draft
from actors.router.offers import Offer, in_words, suggestion_of
from supervisors.record import record


@record
class Errand:
    incoming: Incoming
    steps: tuple[Step, ...]
    source: Source = Source.OWNER
    # Where the chat was when this was sent, if it has waited since.
    sent_on: str | None = None
    # It is called in place of an answer if a name fits nothing.
    otherwise: Callable[[], None] | None = None


def _beside(step: Step) -> Step:
    argument, first = step.names[0][0], next(iter(step.args.values()))
    path = os.path.join(os.path.dirname(first), step.args[argument])
    return replace(step, args={**step.args, argument: path}, names=())


class Steps:
    def __init__(self, router: FridayActor, chats: Chats, calling: Calling) -> None:
        self._router = router
        self._chats = chats
        self._calling = calling
        # By the call that each waits for.
        self._waiting: dict[str, Errand] = {}

    def start(self, errand: Errand) -> None:
        """The last step ends the turn, and each one before it has a turn of its own."""
        errand = self._pinned(errand)
        router, incoming = self._router, errand.incoming
        step, rest = errand.steps[0], errand.steps[1:]
        router.hold(incoming.turn.id)
        if step.names and step.names[0][1] == BESIDE:
            step = _beside(step)
        if step.names and step.host != ALL:
            self._look_for_name(errand)
            return
        wanted = router.shared.catalogue.by_name.get(step.tool)
        draft: Draft | DirectReply = DirectReply(fail("What that was for is no longer available."))
        if wanted:
            draft = Draft(wanted, dict(step.args), host=step.host, is_guess=step.is_guess, source=errand.source)
        if not rest:
            self._calling.call(incoming, draft, errand.sent_on)
            router.release(incoming.turn.id)
            return
        router.inbox.start(incoming.turn, None)
        left = replace(errand, steps=rest, otherwise=None)
        if call := self._calling.call(replace(incoming, turn=part_of(incoming.turn)), draft, errand.sent_on):
            self._waiting[call.id] = left
        else:
            self._stop(left)

    def _pinned(self, errand: Errand) -> Errand:
        """To where the chat is now, since it may move before the last step."""
        if errand.sent_on is not None:
            return errand
        return replace(errand, sent_on=Whereabouts(self._router.store).host_of(errand.incoming.chat))

    def concluded(self, call_id: str, status: Status) -> None:
        errand = self._waiting.pop(call_id, None)
        if errand and status is Status.DONE:
            self.start(errand)
        elif errand:
            self._stop(errand)

    def _stop(self, left: Errand) -> None:
        catalogue = self._router.shared.catalogue
        undone = "; ".join(in_words(catalogue, step) for step in left.steps)
        suggestion = Suggestion("Do that now", left.steps)
        self.offer(left, fail(f"I stopped there, so this was not done: {undone}"), (suggestion,))

    def _look_for_name(self, errand: Errand) -> None:
        incoming, step = errand.incoming, errand.steps[0]
        argument, kind = step.names[0]
        args = {"kind": kind, "said": step.args[argument], "tool": step.tool, "argument": argument}
        host = errand.sent_on if step.host is None else step.host
        call = Call("find_named", args, incoming.origin, incoming.chat, incoming.turn, ROUTER, host=host)
        self._waiting[call.id] = errand
        self._router.send(NOTIFIER, Working(incoming.chat, incoming.turn))
        self._router.send(GATE, call)

    def looked_for_name(self, call: Call, reply: Reply) -> bool:
        """False if that is not what the call was."""
        errand = self._waiting.pop(call.id, None)
        if errand is None:
            return False
        step = errand.steps[0]

        def settled(found: Suggestion) -> Suggestion:
            named = found.steps[0]
            whole = replace(step, tool=named.tool, args={**step.args, **named.args}, names=step.names[1:])
            return replace(found, steps=(whole, *errand.steps[1:]))

        suggestions = tuple(map(settled, reply.suggestions))
        if len(suggestions) == 1:
            self.start(replace(errand, steps=suggestions[0].steps))
        elif not suggestions and errand.otherwise and reply.status is Status.FAILED:
            errand.otherwise()
        else:
            self.offer(errand, replace(reply, suggestions=()), suggestions)
        return True

    def offer_readings(self, errand: Errand, reply: Reply, readings: tuple[tuple[Step, ...], ...]) -> None:
        catalogue = self._router.shared.catalogue
        self.offer(errand, reply, tuple(suggestion_of(catalogue, steps) for steps in readings))

    def offer(self, errand: Errand, reply: Reply, suggestions: tuple[Suggestion, ...]) -> None:
        """End the turn with buttons. They act where the chat is now, wherever it is when they are pressed."""
        router, incoming = self._router, errand.incoming
        host, chat = self._pinned(errand).sent_on or "", self._chats[incoming.chat]
        chat.talk = chat.talk.interrupted()
        offer = Offer(tuple(self.on_host(each, host) for each in suggestions), incoming.turn, errand.source)
        chat.offers.add(offer)
        router.respond(incoming, replace(reply, buttons=offer.buttons))
        router.release(incoming.turn.id)

    def on_host(self, suggestion: Suggestion, host: str) -> Suggestion:
        tools = self._router.shared.catalogue.by_name

        def placed(step: Step) -> Step:
            is_placed = step.host is not None or step.tool not in tools or tools[step.tool].reach is Reach.NONE
            return step if is_placed else replace(step, host=host)

        return replace(suggestion, steps=tuple(map(placed, suggestion.steps)))

    def pick(self, incoming: Incoming, suggestion_id: str) -> None:
        """`incoming` is the press, or the words that stand for one."""
        router = self._router
        taken = self._chats[incoming.chat].offers.take(suggestion_id, incoming.turn)
        if taken is None:
            over = fail("That choice has been made, or is over. Please ask again.")
            router.respond(incoming, replace(over, removes_buttons=not incoming.turn.guest))
            return
        offer, suggestion = taken
        self._chats[incoming.chat].follow_up = None
        if incoming.turn.pressed:
            router.respond(replace(incoming, turn=part_of(incoming.turn)), Reply(removes_buttons=True))
        if suggestion.steps:
            quoted = replace(incoming.turn, quoted=offer.turn.quoted, excerpt=offer.turn.excerpt)
            self.start(Errand(replace(incoming, turn=quoted), suggestion.steps, offer.source))
        elif offer.answer:
            router.send(GATE, replace(offer.answer, turn=incoming.turn))
