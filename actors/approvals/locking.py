"""Locking and unlocking: by the owner, and after idleness."""

import contextlib
import time
from dataclasses import replace

from actors.approvals.desktop import lock_desktop
from actors.approvals.questions import Questions
from actors.common.runtime.actor import FridayActor
from actors.common.storage.lock import Lock
from actors.common.text.formatting import fail, say
from actors.common.text.quantities import duration
from actors.common.toolkit.phrases import phrase
from actors.common.toolkit.refusal import Missing, Refusal
from actors.common.toolkit.tool import BY_OWNER, tool
from actors.messages import CHANGES_RECORDS, GATE, SHELL, TERMINAL, Call, Locked, Outcome, Reply, Turn

_SEEN_AT = "remote_seen_at"
_NO_PIN = "No PIN is set (friday pin sets one), so only friday unlock on the machine can undo this."


class Locking:
    def __init__(self, gate: FridayActor, lock: Lock, questions: Questions) -> None:
        self._gate = gate
        self._lock = lock
        self._questions = questions
        self._idle_limit = gate.settings.auto_lock_minutes * 60

    def note_activity(self, chat: str, turn: Turn) -> None:
        """The owner has sent something, which keeps an automatic lock away unless it is due already."""
        if self._idle_limit and chat != TERMINAL and not self._lock_if_idle() and not turn.guest:
            self._gate.store.set(_SEEN_AT, str(time.time()))

    def watch_idleness(self) -> None:
        """An answer on Slack or Discord makes no call, so the lock cannot wait for one."""
        if self._idle_limit:
            with contextlib.suppress(Refusal):
                self._lock_if_idle()
            self._gate.later(10, self.watch_idleness)

    def _lock_if_idle(self) -> bool:
        """Whether it is locked now."""
        state, last_seen = self._lock.state(), self._gate.store.get(_SEEN_AT)
        idle = bool(last_seen and time.time() - max(float(last_seen), state.changed_at) > self._idle_limit)
        if idle and not state.locked:
            self._engage()
        return state.locked or idle

    def _engage(self) -> None:
        try:
            self._lock.set(locked=True)
        except OSError as error:
            raise Refusal(f"I could not lock: {error.strerror}.") from None
        self._questions.close_all(Outcome("locked"), lambda question: question.prompt.ends_with_lock)
        if SHELL in self._gate.supervisor:
            self._gate.send(SHELL, Locked())

    @tool(
        CHANGES_RECORDS,
        "Refuse remote control until unlocked",
        action="Lock FRIDAY",
        while_locked=True,
        without_remote_control=True,
        command="lock",
        origins=BY_OWNER,
    )
    def lock(self, call: Call) -> None:
        if not (self._lock.has_pin() or call.approved or self._lock.state().locked):
            self._gate.release(call.id)
            self._gate.send(GATE, replace(call, extra_caution=_NO_PIN))
            return
        self._engage()

        def report(screen_too: bool) -> None:
            done = "🔒 Locked, and the screen too. " if screen_too else "🔒 Locked. "
            self._gate.finish(call, say(done, *self._lock.how_to_open()))

        self._gate.beside(lock_desktop, report)

    @tool(
        CHANGES_RECORDS,
        "Allow remote control again",
        while_locked=True,
        without_remote_control=True,
        command="unlock <pin>",
        origins=BY_OWNER,
        secret=True,
        phrases=(phrase(r"unlock (?P<pin>\S*\d\S*)", verbatim=True),),
    )
    def unlock(self, call: Call, *, pin: str = "") -> Reply | None:
        state = self._lock.state()
        if not state.locked:
            return say("FRIDAY is not locked.")
        if not self._lock.has_pin():
            return fail(*self._lock.how_to_open())
        if not pin:
            raise Missing("pin", "What is the PIN? I will delete your answer.")
        if call.turn.overtaken_by == "lock":
            return fail("You sent /lock after that, so I stay locked.")
        if (wait := state.next_guess_at - time.time()) > 0:
            return fail(f"🔒 Too soon after a wrong PIN. Try again in {duration(wait + 1)}.", detail="too soon")
        wait = self._lock.count_guess()

        def report(right: bool) -> None:
            if right:
                self._lock.set(locked=False)
            wrong = fail(f"🔒 Wrong PIN. You can try again in {duration(wait)}.", detail="wrong PIN")
            self._gate.finish(call, say("🔓 Unlocked.") if right else wrong)

        self._gate.beside(lambda: self._lock.is_pin(pin), report)
        return None
