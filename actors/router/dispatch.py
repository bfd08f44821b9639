"""Carrying out the decision on who gets a message."""

from dataclasses import replace
from functools import partial

from actors.common.runtime.actor import FridayActor
from actors.common.storage.lock import Lock
from actors.common.text.answers import verdict_of
from actors.common.text.formatting import fail
from actors.messages import (
    GATE,
    NOTIFIER,
    ROUTER,
    TERMINAL,
    Answer,
    Call,
    Incoming,
    Origin,
    Reply,
    Response,
    Status,
    Step,
    StoppedEarly,
    Suggestion,
    Superseded,
    Working,
)
from actors.router import drafts
from actors.router.bursts import Bursts, may_begin_burst
from actors.router.calling import Calling
from actors.router.chat_state import Chats
from actors.router.classifying import Classifying
from actors.router.drafting import Aside, Drafting
from actors.router.drafts import Draft
from actors.router.help import not_understood
from actors.router.line import Line
from actors.router.meaning.guess import Guess
from actors.router.offers import Offer, unsure_readings
from actors.router.question_claims import Claim
from actors.router.recipients import Route, Scene, To, route
from actors.router.rules import Rules
from actors.router.steps import Errand, Steps

# Where a message goes that is read as a request.
_REQUESTS = (To.RULE, To.READINGS, To.CLASSIFIER, To.BARE_COMMAND, To.FORWARD)


class Dispatch:
    def __init__(self, router: FridayActor, chats: Chats, lock: Lock) -> None:
        self._router = router
        self._chats = chats
        self._lock = lock
        self._rules = Rules(router.shared.catalogue, router.shared.hosts)
        self._drafting = Drafting(router, chats, lock)
        self._bursts = Bursts(router, self._take_whole)
        self.calling = Calling(router, chats)
        self.steps = Steps(router, chats, self.calling)
        self.line = Line(router, chats, lambda incoming: self._take_whole(incoming, is_due=True))
        self.classifying = Classifying(router)
        # By turn, the messages that the classifier has.
        self._being_classified: dict[str, Incoming] = {}

    @property
    def rules(self) -> Rules:
        """Those of the tools that there are now."""
        if self._rules.catalogue is not self._router.shared.catalogue:
            self._rules = Rules(self._router.shared.catalogue, self._router.shared.hosts)
        return self._rules

    def _scene(self, incoming: Incoming, *, is_due: bool = False) -> Scene:
        router = self._router
        return Scene(
            incoming,
            self._chats[incoming.chat],
            self._chats.questions,
            self.rules,
            router.shared.catalogue.by_command,
            locked=incoming.chat != TERMINAL and self._lock.state().locked,
            # Without remote control, the gate says why nothing else is answered.
            has_model=router.settings.has_model or router.shared.mode == "questions",
            is_due=is_due,
            is_changed=self._chats[incoming.chat].requests.is_changed(incoming) if incoming.edited else None,
        )

    def take(self, incoming: Incoming) -> None:
        scene = self._scene(incoming)
        if self._bursts.absorbs(scene):
            return
        decided = route(scene)
        is_request = decided.to in _REQUESTS or decided.to is To.IN_LINE
        if is_request or decided.to is To.SLASH:
            scene.chat.requests.add(incoming)
        if is_request and incoming.edited:
            self._router.send(GATE, Superseded(incoming.chat, incoming.turn.message))
        if is_request and may_begin_burst(scene):
            self._bursts.begin(drafts.with_addresses(incoming))
        elif is_request and any(entity.url for entity in incoming.entities):
            self._take_whole(drafts.with_addresses(incoming))
        else:
            self._carry_out(scene, decided)

    def _take_whole(self, incoming: Incoming, *, is_due: bool = False) -> None:
        """It has been through `take`, and is known to be a plain message."""
        if self._chats[incoming.chat].in_line and not is_due:
            self.line.join(incoming)
        else:
            scene = self._scene(incoming, is_due=True)
            self._carry_out(scene, route(scene))

    def _carry_out(self, scene: Scene, decided: Route, host: str | None = None) -> None:
        """`host` is the one that /on named."""
        router, incoming, chat = self._router, scene.incoming, self._chats[scene.incoming.chat]
        if self._waits(scene, decided, host):
            return
        if decided.to not in (To.NOWHERE_PIN, To.NOWHERE_EDIT, To.NOWHERE_PASSWORD, To.NOBODY, To.QUESTION):
            chat.offers.latest = None
        if (decided.to is To.CANCEL or scene.parsed.command == "cancel") and self._classified_in(incoming.chat):
            self.drop_waiting(incoming.chat)
            router.send(GATE, StoppedEarly(incoming.chat))
        outcome = self._drafting.draft(scene, decided)
        if decided.to not in (To.NOWHERE_PIN, To.NOWHERE_EDIT, To.NOWHERE_PASSWORD, To.NOBODY):
            chat.follow_up = None
        if isinstance(outcome, Aside):
            self._carry_out(
                outcome.scene,
                Route(To.SHELL) if decided.to is To.EDITED_COMMAND else route(outcome.scene),
                outcome.host,
            )
        elif isinstance(outcome, Step):
            self.steps.start(Errand(incoming, (outcome if host is None else replace(outcome, host=host),)))
        elif outcome is None:
            self._take_steps(scene, decided.to, host)
        else:
            outcome = replace(outcome, host=host) if isinstance(outcome, Draft) and host is not None else outcome
            self.calling.call(incoming, outcome, self.line.sent_on.pop(incoming.turn.id, None))
            router.release(incoming.turn.id)

    def _waits(self, scene: Scene, decided: Route, host: str | None) -> bool:
        """Whether it went somewhere that needs no call made of it, for now or for good."""
        router, incoming = self._router, scene.incoming
        match decided.to:
            case To.LATER:
                router.hold(incoming.turn.id)
                scene.chat.early.append(incoming)
            case To.IN_LINE:
                self.line.join(drafts.with_addresses(incoming))
            case To.CLASSIFIER:
                self._classify(scene, host)
            case To.QUESTION if decided.claim and decided.claim.prompts:
                self._answer(scene, decided.claim)
                router.release(incoming.turn.id)
            case To.TRANSCRIBER:
                self._transcribe(incoming)
                router.release(incoming.turn.id)
            case To.OFFER if scene.picked:
                router.release(incoming.turn.id)
                self.steps.pick(incoming, scene.picked.id)
            case _:
                return False
        return True

    def _answer(self, scene: Scene, claim: Claim) -> None:
        incoming = scene.incoming
        answer = Answer(incoming.chat, incoming.turn, incoming.text, claim.prompts)
        if not claim.is_doubtful:
            self._router.send(GATE, answer)
            return
        suggestions = [Suggestion("Send it as the answer", ())]
        if self._router.settings.has_model and not incoming.turn.guest:
            suggestions.append(Suggestion("No, it is for you", (Step("converse", {"text": incoming.text}),)))
        offer = Offer(tuple(suggestions), incoming.turn, answer=answer)
        scene.chat.offers.add(offer)
        # "yes" would be the job's answer, so only a tap will do.
        scene.chat.offers.latest = None
        doubt = "A job is waiting for an answer. Is this it? A reply to its question needs no tap."
        self._router.respond(incoming, Reply((doubt,), buttons=offer.buttons))

    def _classify(self, scene: Scene, host: str | None) -> None:
        incoming = scene.incoming

        def go_on(guess: Guess) -> None:
            guessed = replace(scene, guess=guess)
            self._carry_out(guessed, route(guessed), host)

        def guessed(guess: Guess) -> None:
            if self._being_classified.pop(incoming.turn.id, None):
                go_on(guess)
                self.line.move_on(incoming.chat, incoming.turn.id)

        if self.classifying.begin(scene, guessed):
            self._being_classified[incoming.turn.id] = incoming
            self._router.hold(incoming.turn.id)
            self.line.hold_up(incoming, is_due=scene.is_due)
            self._router.send(NOTIFIER, Working(incoming.chat, incoming.turn))
        else:
            go_on(Guess())

    def _classified_in(self, chat: str) -> list[Incoming]:
        return [incoming for incoming in self._being_classified.values() if incoming.chat == chat]

    def drop_waiting(self, chat: str) -> None:
        for incoming in self._classified_in(chat):
            del self._being_classified[incoming.turn.id]
            self._router.respond(incoming, fail("🚫 Cancelled. Nothing was run."))
            self._router.release(incoming.turn.id)
        self.line.drop(chat)

    def _take_steps(self, scene: Scene, to: To, host: str | None) -> None:
        incoming, guess, catalogue = scene.incoming, scene.guess or Guess(), scene.rules.catalogue
        readings = scene.readings
        if to is not To.READINGS:
            readings = (guess.sure,) if guess.sure else unsure_readings(incoming, guess)
        if host is not None:
            readings = tuple(tuple(replace(step, host=host) for step in steps) for steps in readings)
        errand = Errand(incoming, (), sent_on=self.line.sent_on.pop(incoming.turn.id, None))
        if to is To.SUGGESTIONS:
            self.steps.offer_readings(
                errand, fail(*not_understood(catalogue, guess.left_out, has_buttons=bool(readings))), readings
            )
        elif len(readings) > 1:
            self.steps.offer_readings(errand, fail("Which do you mean?"), readings)
        else:
            unsure = replace(scene, guess=Guess())
            has_other_use = to is To.GUESS and route(unsure).to is not To.SUGGESTIONS
            otherwise = partial(self._carry_out, unsure, route(unsure), host) if has_other_use else None
            self.steps.start(replace(errand, steps=readings[0], otherwise=otherwise))

    def _transcribe(self, incoming: Incoming) -> None:
        # A forwarded note or an audio file may be someone else's speech.
        args = {"language": incoming.language, "own": incoming.uploads[0].kind == "voice" and not incoming.forwarded}
        self.line.hold_up(incoming, is_due=False)
        self._router.send(NOTIFIER, Working(incoming.chat, incoming.turn))
        call = Call("transcribe", args, Origin.TYPED, incoming.chat, incoming.turn, ROUTER, uploads=incoming.uploads)
        self._router.send(GATE, call)

    def heard(self, call: Call, reply: Reply) -> None:
        """A voice note has been transcribed, so it and what waited behind it can go."""
        transcript = reply.owners_words
        if verdict_of(transcript) == "approve":
            refusal = fail(f"🎤 {transcript}\n\nA voice note cannot approve anything. Use the button, or type it.")
            self._router.send(NOTIFIER, Response(call.chat, call.turn, refusal))
        elif transcript:
            spoken = Incoming(call.chat, replace(call.turn, heard=transcript), transcript, Origin.VOICE)
            self._take_whole(spoken, is_due=True)
        else:
            self._router.send(NOTIFIER, Response(call.chat, call.turn, reply))
        if reply.status is Status.CANCELLED:
            self.line.drop(call.chat)
        self.line.move_on(call.chat, call.turn.id)
