"""Questions from jobs, agents and schedules, asked wherever the owner has said that those go."""

import time
from collections.abc import Callable
from dataclasses import replace

from actors.approvals.audit import Audit
from actors.approvals.confirmation_texts import Decision
from actors.approvals.questions import Question, Questions, Stage, button
from actors.common.runtime import prompts
from actors.common.runtime.actor import FridayActor
from actors.common.runtime.prompts import Prompts
from actors.common.runtime.site import Site
from actors.common.runtime.spool import spool
from actors.common.storage.lock import Lock
from actors.common.text import prompt_texts
from actors.common.text.formatting import bold, clip, code, fail, italic, lines, paragraphs
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import BY_OWNER, tool
from actors.messages import (
    BOARD,
    CHANGES_RECORDS,
    NO_EFFECTS,
    NOTIFIER,
    TELEGRAM,
    AskOwner,
    Body,
    Call,
    Effects,
    Keyboard,
    OpenQuestion,
    Origin,
    Outcome,
    Plan,
    Prompt,
    PromptEnded,
    PromptRefused,
    Query,
    Reply,
    Show,
    Status,
    Turn,
)

_UNANSWERED = "Nobody answered. Take the most conservative option and say that you did, or stop here."
_HOW_TO_CONNECT: Body = (
    "To connect Slack, Discord or another chat, run ",
    code("friday remote"),
    " on the machine. Tokens are never typed here.",
)


def _key(prompt_id: str) -> str:
    return f"prompt.{prompt_id}"


def _for_the_audit(prompt: Prompt, outcome: Outcome) -> str:
    if not outcome.user:
        return outcome.status
    if prompt.approval:
        return f"{'approved' if prompts.is_approved(outcome) else 'denied'} by {outcome.user}"
    return f"{outcome.status} by {outcome.user}"


def _buttons(prompt: Prompt, ticked: list[str]) -> Keyboard:
    labels = [f"☑ {clip(option, 60)}" if option in ticked else clip(option, 60) for option in prompt_texts.taps(prompt)]
    rows = [(button(label, prompt, number),) for number, label in enumerate(labels)]
    if labels and prompt.queries[0].multi:
        rows.append((button("✅ Send these", prompt, "send"),))
    return tuple(rows)


def _plan_asking(site: Site, **_: object) -> Plan:
    """Others may read the channel where jobs ask. A schedule has nowhere else to ask even for leave."""
    if not prompts.asks_elsewhere(site.settings, site.store) or site.call.origin is Origin.SCHEDULE:
        return Plan(effects=NO_EFFECTS)
    service = prompts.channel_of(site.settings, site.store).partition(":")[0]
    return Plan(facts=((f"It is posted on {service.title()}, where jobs ask.",),))


class RemotePrompts:
    def __init__(self, gate: FridayActor, questions: Questions, audit: Audit, lock: Lock) -> None:
        self._gate = gate
        self._settings = gate.settings
        self._questions = questions
        self._audit = audit
        self._lock = lock
        self._record = Prompts(gate.store)

    def close_leftovers(self) -> None:
        for row in self._record.left_open_on_telegram():
            outcome, content = Outcome("closed", reason="FRIDAY restarted"), tuple(prompt_texts.formatted(row["text"]))
            self._show_ending(row["id"], row["place"], content, outcome, prompt_texts.ending(outcome))

    def ask(self, prompt: Prompt, call: Call, then: Callable[[Outcome], None]) -> None:
        """Raises a Refusal for a prompt that could never be asked."""
        prompt = prompts.checked(prompt, self._settings)
        place = prompts.channel_of(self._settings, self._gate.store)
        if place == self._settings.home_chat and call.chat.startswith("telegram:"):
            place = call.chat
        on_telegram = place.startswith("telegram:")
        is_locked = self._lock.state().locked
        if is_locked and prompt.kind == "report":
            prompt = replace(prompt, kind="notice")
        if is_locked and prompt.ends_with_lock:
            then(Outcome("locked"))
        elif not place or (TELEGRAM if on_telegram else BOARD) not in self._gate.supervisor:
            then(Outcome("unreachable", reason=prompts.NEEDS_SERVICE if on_telegram else prompts.NOWHERE))
        else:
            self._open(prompt, call, place, then, Stage.POSTING if on_telegram else Stage.ON_BOARD)

    def _open(self, prompt: Prompt, call: Call, place: str, then: Callable[[Outcome], None], stage: Stage) -> None:
        whole, text, spans = prompt_texts.presented(prompt, self._gate.shared.redact)
        content = tuple(spans)
        body = lines(bold(prompt_texts.heading(prompt)), content, "", italic(prompt_texts.instructions(prompt)))

        # By this the router knows a reply that comes too late for an agent.
        mark = f"{prompt_texts.heading(replace(prompt, kind='report'))}\n" if prompt.topic else ""

        def render(ticked: list[str]) -> Show:
            turn = call.turn if place == call.chat else None
            return Show(place, body, _key(prompt.id), "open", turn, _buttons(prompt, ticked), awaits="decision")

        def closed(outcome: Outcome, _: Turn | None) -> None:
            then(outcome)
            if stage is not Stage.ON_BOARD:
                self._show_ending(prompt.id, place, (mark, *content), outcome, prompt_texts.last_words(prompt, outcome))

        preface = None
        if stage is not Stage.ON_BOARD and text != whole:
            try:
                file = spool(self._settings, prompt_texts.file_name(prompt), whole.encode())
            except OSError as error:
                then(Outcome("unreachable", reason=f"Its text could not be saved to send: {error.strerror}."))
                return
            preface = Show(place, (), files=(file,))
        if stage is not Stage.ON_BOARD and prompt.kind == "notice":
            self._gate.send(NOTIFIER, Show(place, body, files=preface.files if preface else ()))
            then(prompts.TOLD)
            return
        if stage is not Stage.ON_BOARD:
            self._record.opened(prompt, place, mark + text)
        lists_telegram_users = self._settings.remote_questions_channel in ("", "telegram")
        answerers = self._settings.remote_questions_user_ids if lists_telegram_users else ()
        shown = OpenQuestion(prompt, place, _key(prompt.id), False, time.time(), answerers=answerers)
        self._questions.open(Question(shown, call, render, closed, stage, preface))

    def _show_ending(self, prompt_id: str, place: str, content: Body, outcome: Outcome, ending: str) -> None:
        self._record.closed(prompt_id, outcome)
        self._gate.send(NOTIFIER, Show(place, paragraphs(content, ending), _key(prompt_id)))

    def ask_for_script(self, asked: AskOwner) -> None:
        prompt = asked.prompt
        # A script's question is audited as a call is, though no tool runs.
        call = Call("ask", {}, Origin.SCRIPT, "script", Turn(), asked.reply_to, watched=False)

        def report(outcome: Outcome) -> None:
            self._audit.conclude(call.id, _for_the_audit(prompt, outcome))
            self._gate.send(asked.reply_to, PromptEnded(prompt.id, outcome))
            self._gate.release(prompt.id)

        self._gate.hold(prompt.id)
        # An agent also gives notice of a question that its hook is asking.
        if prompt.kind == "notice" and self._questions.where(lambda other: other.prompt.topic.startswith(prompt.topic)):
            report(prompts.TOLD)
            return
        words = " ".join(query.text[:10_000] for query in prompt.queries)
        self._audit.record(call, f"Ask {words} ({prompt.asker})" if prompt.asker else f"Ask {words}", Decision.ALLOWED)
        try:
            self.ask(prompt, call, report)
        except Refusal as refusal:
            self._audit.conclude(call.id, Status.FAILED)
            self._gate.send(asked.reply_to, PromptRefused(prompt.id, str(refusal)))
            self._gate.release(prompt.id)

    @tool(
        Effects(sends=("question", "options")),
        "Ask the owner to decide something, and wait for the answer",
        action=lambda options=(), **_: "Ask {question}, offering {options}" if options else "Ask {question}",
        prepare=_plan_asking,
        origins=frozenset({Origin.MODEL, Origin.SCHEDULE}),
    )
    def ask_user(self, call: Call, *, question: str, options: tuple[str, ...] = (), multi: bool = False) -> None:
        prompt = Prompt((Query(question, options, multi),))

        def report(outcome: Outcome) -> None:
            said = " ".join(choice.said for choice in outcome.choices)
            text = f"{prompt_texts.ending(outcome)} {_UNANSWERED}"
            if outcome.status == "answered":
                text = f"The owner answered: {said}"
            self._gate.finish(call, Reply((text,), detail=_for_the_audit(prompt, outcome), owners_words=said))

        self.ask(prompt, call, report)

    @tool(
        CHANGES_RECORDS,
        "Where jobs ask you their questions",
        command="remote [status|disconnect]",
        origins=BY_OWNER,
        secret=True,
    )
    def remote(self, call: Call, *, action: str = "status") -> Reply:
        """Anything but a known word may be a token, so that message is deleted."""
        settings, store = self._settings, self._gate.store
        if action.lower() == "disconnect":
            if not prompts.asks_elsewhere(settings, store):
                return replace(fail("No other channel is connected."), keep_message=True)
            place = prompts.channel_of(settings, store)
            prompts.disconnect(settings, store)
            outcome = Outcome("unreachable", reason="The owner disconnected this channel.")
            self._questions.close_all(
                outcome, lambda asked: asked.shown.chat == place and not asked.shown.is_confirmation
            )
        elif action.lower() not in ("status", "slack", "discord", "telegram"):
            raise Refusal("I deleted that, in case it held a token. Tokens go into friday remote, on the machine.")
        return Reply(paragraphs(prompts.status_text(settings, store), _HOW_TO_CONNECT), keep_message=True)
