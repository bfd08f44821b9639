"""The gate's open prompts from jobs and agents. Those on Telegram are answered here; a board reports back."""

from collections.abc import Callable
from dataclasses import dataclass, field

from actors.approvals.questions import DELIVER_WITHIN
from actors.common.runtime import clock, prompts
from actors.common.runtime.actor import FridayActor
from actors.common.runtime.prompts import Prompts, channel_of
from actors.common.storage.lock import Lock
from actors.common.text.answers import Hint, is_cancellation, read_answer, stands_alone
from actors.common.text.formatting import bold, clip, fail, italic, lines
from actors.messages import (
    BOARD,
    NOTIFIER,
    TELEGRAM,
    Answer,
    Button,
    Call,
    Choice,
    Outcome,
    Posted,
    Prompt,
    PromptEnded,
    Reply,
    Show,
    Turn,
)
from supervisors.timers import Timer

MOST_PROMPTS = 100


@dataclass
class Open:
    prompt: Prompt
    call: Call
    place: str
    text: str
    then: Callable[[Outcome], None]
    # Timers stand still while the machine sleeps, so this is by the clock.
    expires_at: float
    timer: Timer | None = None
    message: int | None = None
    # Answers that overtook the confirmation of its message.
    early: list[Answer] = field(default_factory=list)
    ticked: list[str] = field(default_factory=list)


def _key(prompt_id: str) -> str:
    return f"prompt.{prompt_id}"


class Desk:
    def __init__(self, gate: FridayActor) -> None:
        self._gate, self._settings = gate, gate.settings
        self._record, self._lock = Prompts(gate.store), Lock(gate.settings.data_dir)
        self.open: dict[str, Open] = {}
        # Why Telegram cannot be polled, while it cannot.
        self.offline = ""

    def close_leftovers(self) -> None:
        outcome = Outcome("closed", reason="FRIDAY restarted")
        for row in self._record.where("state = 'open' AND place LIKE 'telegram:%'"):
            self._record.closed(row["id"], outcome)
            self._gate.send(
                NOTIFIER, Show(row["place"], lines(row["text"], "", prompts.ending(outcome)), _key(row["id"]))
            )

    def ask(self, prompt: Prompt, call: Call, then: Callable[[Outcome], None]) -> None:
        prompt, place = prompts.checked(prompt, self._settings), channel_of(self._settings, self._gate.store)
        place = call.chat if place == self._settings.home_chat and call.chat.startswith("telegram:") else place
        on_telegram = place.startswith("telegram:")
        if prompt.approval and self._lock.state().locked:
            return then(Outcome("locked"))
        if (
            len(self.open) >= MOST_PROMPTS
            or (TELEGRAM if on_telegram else BOARD) not in self._gate.supervisor
            or not place
        ):
            busy = f"{MOST_PROMPTS} questions are open already." * (len(self.open) >= MOST_PROMPTS)
            return then(
                Outcome("unreachable", reason=busy or (prompts.NEEDS_SERVICE if on_telegram else prompts.NOWHERE))
            )
        text = prompts.wording(prompt, self._gate.shared.redact.own)
        expires_at = clock.now() + DELIVER_WITHIN + prompt.seconds
        self.open[prompt.id] = opened = Open(prompt, call, place, text, then, expires_at)
        if not on_telegram:
            return self._gate.send(BOARD, prompt)
        self._record.opened(prompt, place, opened.text)
        opened.timer = self._gate.later(min(DELIVER_WITHIN, max(prompt.seconds, 2)), lambda: self._unreachable(opened))
        return self._show(opened, receipt_to=self._gate.name)

    def _show(self, opened: Open, receipt_to: str | None = None) -> None:
        prompt = opened.prompt
        labels = [f"{'☑ ' * (option in opened.ticked)}{clip(option, 60)}" for option in prompts.taps(prompt)]
        buttons = [(Button(label, "answer_question", f"{prompt.id}:{n}"),) for n, label in enumerate(labels)]
        buttons += [(Button("✅ Send these", "answer_question", f"{prompt.id}:send"),)] * bool(
            labels and prompt.queries[0].multi
        )
        body = lines(bold(prompts.heading(prompt)), opened.text, "", italic(prompts.instructions(prompt)))
        turn = opened.call.turn if opened.place == opened.call.chat else None
        self._gate.send(
            NOTIFIER,
            Show(
                opened.place,
                body,
                _key(prompt.id),
                "open",
                turn,
                tuple(buttons),
                awaits="decision",
                receipt_to=receipt_to,
            ),
        )

    def posted(self, posted: Posted) -> list[Answer]:
        """Returns the answers that were waiting for this."""
        opened = self.open.get(posted.key.removeprefix(_key("")))
        if opened is None or opened.timer is None:
            return []
        if posted.message is None:
            self._unreachable(opened)
            return []
        opened.message = posted.message
        opened.timer.cancel()
        opened.timer = self._gate.later(
            opened.prompt.seconds,
            lambda: self._unreachable(opened) if self.offline else self.end(opened, prompts.unanswered(opened.prompt)),
        )
        early, opened.early = opened.early, []
        return early

    def _unreachable(self, opened: Open) -> None:
        self.end(opened, Outcome("unreachable", reason=self.offline or "Telegram did not take the question."))

    def end(self, opened: Open, outcome: Outcome) -> None:
        del self.open[opened.prompt.id]
        opened.then(outcome)
        if opened.timer is None:
            self._gate.send(BOARD, PromptEnded(opened.prompt.id, outcome))
            return
        opened.timer.cancel()
        self._record.closed(opened.prompt.id, outcome)
        self._gate.send(
            NOTIFIER, Show(opened.place, lines(opened.text, "", prompts.ending(outcome)), _key(opened.prompt.id))
        )
        for answer in opened.early:
            self._gate.send(self._gate.name, answer)

    def ended(self, report: PromptEnded) -> None:
        if opened := self.open.get(report.id):
            locked = opened.prompt.approval and self._lock.state().locked
            self.end(opened, Outcome("locked") if locked else report.outcome)

    def end_all(self, outcome: Outcome, which: Callable[[Open], bool]) -> bool:
        for opened in (chosen := list(filter(which, self.open.values()))):
            self.end(opened, outcome)
        return bool(chosen)

    def answerable(self, chat: str, turn: Turn) -> list[Open]:
        """What is open in a chat that this sender may answer."""
        listed = self._settings.remote_questions_user_ids
        applies = listed and self._settings.remote_questions_channel in ("", "telegram")
        counts = str(turn.sender) in listed if applies else True
        return [opened for opened in self.open.values() if counts and opened.place in (chat, chat.partition("/")[0])]

    def _accept(self, opened: Open, choices: tuple[Choice, ...], turn: Turn) -> Reply:
        if self._lock.state().locked:
            return fail(f"🔒 {prompts.LOCKED}")
        if clock.now() > opened.expires_at:
            self.end(opened, prompts.unanswered(opened.prompt))
            return fail("That question had expired.")
        if turn.overtaken_by and opened.prompt.approval:
            return fail(f"That answer did not count, since you sent /{turn.overtaken_by} after it.")
        self.end(opened, Outcome("answered", choices, str(turn.sender), turn.sender_name))
        return Reply()

    def typed(self, answer: Answer, here: list[Open], confirmations: int) -> Reply | None:
        """None if the message is not for any of these. The gate's own open `confirmations` make a bare one unclear."""
        incoming = answer.incoming
        meant = [opened for opened in here if opened.message == incoming.replied_to]
        if incoming.replied_to is None and not answer.contested:
            # Message ids rise, so this leaves out what was asked after it was sent.
            meant = [o for o in here if (o.message or 0) < (incoming.turn.message or 0) and _fits(o.prompt, answer)]
        if not meant:
            return None
        if (
            incoming.replied_to is None
            and len(meant) + confirmations * (answer.verdict in ("approve", "deny", "cancel")) > 1
        ):
            return fail(prompts.SEVERAL_OPEN)
        if is_cancellation(meant[0].prompt, incoming.text):
            self.end(meant[0], Outcome("closed", reason="the owner cancelled it"))
            return Reply()
        try:
            return self._accept(meant[0], read_answer(meant[0].prompt, incoming.text), incoming.turn)
        except Hint as hint:
            return fail(str(hint))

    def pressed(self, call: Call, choice: str) -> Reply:
        prompt_id, _, which = choice.partition(":")
        opened = self.open.get(prompt_id)
        if opened is None:
            return Reply(("That question is no longer open.",), ok=False, spent=True)
        if opened not in self.answerable(call.chat, call.turn):
            return fail("That question is not yours to answer.")
        options = prompts.taps(opened.prompt)
        if which == "send":
            picked = tuple(option for option in options if option in opened.ticked)
            return self._accept(opened, (Choice(picked),), call.turn) if picked else fail("Tick at least one first.")
        if not (which.isdecimal() and int(which) < len(options)):
            return fail("That button does nothing.")
        if not opened.prompt.queries[0].multi:
            return self._accept(opened, (Choice((options[int(which)],)),), call.turn)
        opened.ticked = sorted({*opened.ticked} ^ {options[int(which)]})
        self._show(opened)
        return Reply()


def _fits(prompt: Prompt, answer: Answer) -> bool:
    """Whether a message that replies to nothing is meant for a prompt. A request that the rules know is not."""
    if prompt.approval and answer.verdict == "cancel":
        return False
    return stands_alone(prompt, answer.incoming.text, free_text=answer.verdict not in ("request", "cancel"))
