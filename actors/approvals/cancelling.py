"""/cancel: choosing what to stop, and stopping all that it started."""

from actors.approvals.live_calls import LiveCall, LiveCalls
from actors.approvals.planner import Planner
from actors.approvals.questions import Questions
from actors.common.runtime import prompts
from actors.common.runtime.actor import FridayActor
from actors.common.text.formatting import fail, one_line, say, visible
from actors.common.toolkit.phrases import phrase
from actors.common.toolkit.tool import BY_OWNERS_WORD, tool
from actors.messages import NO_EFFECTS, SHELL, Button, Call, Cancel, Keyboard, Origin, Reply, Superseded


class Cancelling:
    def __init__(self, gate: FridayActor, live: LiveCalls, questions: Questions, planner: Planner) -> None:
        self._gate = gate
        self._live = live
        self._questions = questions
        self._planner = planner
        # Chats where a /cancel that is on its way has stopped something already.
        self.stopped_early: set[str] = set()

    def stop(self, live: LiveCall) -> None:
        """Itself first, so that it makes nothing of its children's ends."""
        live.cancelled = True
        call_id = live.call.id
        was_asking = self._questions.close_all(prompts.CANCELLED, lambda question: question.call.id == call_id)
        if not (self._planner.cancel(call_id) or was_asking):
            self._gate.send(live.tool.actor, Cancel(call_id))
        self.stop_children(call_id)

    def withdraw(self, edited: Superseded) -> None:
        """What has started already goes on."""
        for live in self._live.roots_in(edited.chat):
            if live.call.turn.message == edited.message and not live.running:
                self.stop(live)
        self._gate.supervisor.send(SHELL, edited)

    def stop_children(self, call_id: str) -> None:
        for child in self._live.children_of(call_id):
            self.stop(child)

    @tool(
        NO_EFFECTS,
        "Stop what you have running in this chat",
        while_locked=True,
        without_remote_control=True,
        command="cancel [all]",
        origins=BY_OWNERS_WORD,
        button=True,
        audited=False,
        phrases=(
            phrase(r"(?:no )?(?:cancel|stop|abort)(?: that| it| the command)?"),
            phrase(r"(?:cancel|stop|abort) (?:it all|all|everything)", choice="all"),
        ),
    )
    def cancel(self, call: Call, *, choice: str = "") -> Reply | None:
        roots = [live for live in self._live.roots_in(call.chat) if live.call.id != call.id and not live.cancelled]
        if call.origin is Origin.BUTTON and choice != "all":
            return self._stop_picked(call, [live for live in roots if choice in (live.call.id, live.call.turn.id)])
        if choice.lower() not in ("", "all"):
            return fail("/cancel takes nothing, or all. To stop one thing, use its button in /jobs.")
        triggers = [live for live in roots if live.call.origin is Origin.SCHEDULE]
        own = [live for live in roots if live not in triggers]
        # These are stopped only when they are picked, or with "all".
        jobs = [] if choice.lower() == "all" else [live for live in own if live.in_background]
        own = [live for live in own if live not in jobs]
        others = self._live.first_of_each_line(jobs) + triggers
        pieces = self._live.first_of_each_line([live for live in own if live.running])
        if pieces:
            # The owner may mean only to dismiss a question.
            asking = {question.call.id for question in self._questions.where(lambda asked: asked.shown.is_confirmation)}
            pieces += [live for live in own if live.call.id in asking and not live.running]
        # Nothing is lost with the rest of what has not started, so it goes whatever is picked.
        unstarted = [live for live in own if not live.running and live not in pieces]
        stopped_early = call.chat in self.stopped_early
        self.stopped_early.discard(call.chat)
        for live in unstarted:
            self.stop(live)
        if len(pieces) > 1 and choice.lower() != "all":
            everything = (Button("Stop all of mine", "cancel", "all"),)
            return Reply(
                ("Several things are running. Which shall I stop?",),
                buttons=(*self._buttons(pieces + others), everything),
            )
        if pieces:
            return self._stop_picked(call, pieces)
        if unstarted or stopped_early or self._close_jobs_questions(call.chat):
            return say("🛑 Cancelled.")
        if others:
            said = "Only background work is running." if jobs else "Nothing of yours is running, but a trigger is."
            return Reply((said,), buttons=self._buttons(others))
        return say(self._live.own_jobs_in(call.chat) or "Nothing is running.")

    def _stop_picked(self, call: Call, pieces: list[LiveCall]) -> Reply | None:
        if not pieces:
            return fail("That has ended already.")
        # Said first, so that it cannot come after the last words of what is stopped.
        self._gate.finish(call, Reply(("🛑 Cancelling.",), removes_buttons=True))
        for piece in pieces:
            # Last first, so that nothing in a queue gets to start.
            for live in reversed(self._live.with_its_line(piece)):
                self.stop(live)
        return None

    def _close_jobs_questions(self, chat: str) -> bool:
        return self._questions.close_all(
            prompts.CANCELLED, lambda question: question.call.origin is Origin.SCRIPT and question.shown.chat == chat
        )

    def _buttons(self, pieces: list[LiveCall]) -> Keyboard:
        return tuple((Button(self._label(live), "cancel", live.call.id),) for live in pieces[:20])

    def _label(self, live: LiveCall) -> str:
        action = one_line(visible(self._gate.shared.redact.strictly(live.tool.recorded(live.call.args))), 40)
        action += f" on {live.call.host}" if live.call.host else ""
        return f"Stop the trigger: {action}" if live.call.origin is Origin.SCHEDULE else f"Stop: {action}"
