"""The gate. Every call passes here, whoever made it."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import replace

from actors.approvals import questions
from actors.approvals.audit import Audit
from actors.approvals.desktop import lock_desktop
from actors.approvals.planner import Planner
from actors.approvals.policy import effects_of, is_remote, may_reach, rule_on, stored_source
from actors.approvals.questions import DELIVER_WITHIN, Question, key_for
from actors.approvals.remote_prompts import Desk
from actors.common.runtime import clock, prompts
from actors.common.runtime.actor import FridayActor, Shared, untooled
from actors.common.runtime.clock import local
from actors.common.runtime.site import Site
from actors.common.storage.lock import Lock
from actors.common.text.formatting import code, count, duration, fail, lines, one_line, plain, say, speakable, visible
from actors.common.text.wording import command
from actors.common.toolkit.phrases import phrase
from actors.common.toolkit.tool import BY_OWNER, BY_OWNERS_WORD, Missing, Refusal, Tool, tool
from actors.messages import (
    AGENT,
    BOARD,
    CHANGES_RECORDS,
    NO_EFFECTS,
    NOTIFIER,
    READS_PRIVATE,
    ROUTER,
    SHELL,
    TERMINAL,
    Answer,
    Body,
    Call,
    Cancel,
    Changes,
    Locked,
    Offline,
    Online,
    Origin,
    Outcome,
    Plan,
    Posted,
    Prompt,
    PromptEnded,
    Reply,
    Result,
    Seen,
    Show,
    Source,
    Turn,
    Unclaimed,
    Working,
    approval,
)
from supervisors.actor import Link
from supervisors.spec import Undelivered

MOST_QUESTIONS = 100
_DECISIONS = {"approve": "approved", "deny": "denied", "cancel": "cancelled"}


def _outcome(reply: Reply) -> str:
    return reply.outcome or ("done" if reply.ok else "failed")


class GateActor(FridayActor):
    def __init__(self, link: Link, shared: Shared) -> None:
        super().__init__(link, shared)
        self._audit = Audit(self.store)
        self._lock = Lock(self.settings.data_dir)
        self._questions: dict[str, Question] = {}
        self._planner = Planner(self)
        # Chats where a /cancel that is on its way has stopped something already.
        self._overtaken: set[str] = set()
        self.desk = Desk(self)

    def open(self) -> None:
        for row in self._audit.abandon_questions():
            self.send(
                NOTIFIER,
                Show(row["chat"], questions.outcome_body(command(row["action"]), "restart"), key_for(row["call"])),
            )
            if self.restarted and row["origin"] in BY_OWNERS_WORD:
                self.finish(Call("", {}, Origin.TYPED, row["chat"], Turn(row["turn"])), Reply(ok=False))
        self.desk.close_leftovers()
        if not self.restarted:
            self._audit.abandon_running()
        self._prune()
        if self.settings.auto_lock_minutes:
            self._watch_idleness()

    def close(self) -> None:
        for prompt_id in list(self.desk.open) if BOARD in self.supervisor else ():
            self.supervisor.send(BOARD, PromptEnded(prompt_id, Outcome("closed", reason="FRIDAY stopped")))

    def detail(self) -> str | None:
        waiting = len(self._questions) + len(self.desk.open)
        facts = ["locked"] * self._lock.state().locked + [count(waiting, "question")] * bool(waiting)
        return ", ".join(facts) or None

    def receive(self, message: object) -> None:
        match message:
            case Call():
                self._consider(replace(message, approved=False, plan=Plan()))
            case Answer():
                self._typed_answer(message)
            case Posted():
                self._posted(message)
                for answer in self.desk.posted(message):
                    self._typed_answer(answer)
            case PromptEnded():
                self.desk.ended(message)
            case Undelivered(Prompt() as prompt, _, reason):
                self.desk.ended(
                    PromptEnded(prompt.id, Outcome("unreachable", reason=f"The part that asks failed: {reason}."))
                )
            case Online() | Offline():
                self.desk.offline = getattr(message, "cause", "")
            case Result(call, reply):
                self._audit.conclude(call.id, _outcome(reply))
                self._tell_agent(call, reply)
                self._speak(call, reply)
            case _:
                super().receive(message)

    def _consider(self, call: Call) -> None:
        wanted = self.shared.catalogue.by_name.get(call.tool)
        try:
            if wanted is None:
                raise Refusal(f"There is no tool named {call.tool}.")
            if not may_reach(call, self.shared.mode):
                raise Refusal("This FRIDAY only passes on notifications and questions.")
            call = replace(call, args=wanted.checked(call.args, lambda: self.shared.cwd(call.chat)))
            call = replace(call, doubt=call.doubt or questions.depends_on_open(call, self._open_in(call.chat)))
        except Refusal as refusal:
            self.finish(call, fail(str(refusal)))
            return
        self.hold(call.id)
        self._decide(call, Site(self.shared, call), prepared=wanted.prepare is None)

    def _decide(self, call: Call, site: Site, *, prepared: bool) -> None:
        wanted = self._tool(call)
        try:
            ruling = rule_on(wanted, call, locked=self._locked(call), now=time.time())
        except Refusal as refusal:
            self.finish(call, fail(str(refusal)))
            return
        may_ask = ruling.decision == "ask" or (ruling.decision == "run" and (site.by_model or wanted.always_prepared))
        if may_ask and not prepared:
            self._planner.prepare(wanted, site, lambda plan: self._prepared(call, site, plan))
            return
        self.log.info("call", tool=call.tool, origin=call.origin, decision=ruling.decision)
        match ruling.decision:
            case "run":
                self._forward(call, "allowed")
            case "ask":
                self._ask(call, site, ruling.reason)
            case "locked":
                self._record(call, "locked")
                self.finish(call, fail("🔒 FRIDAY is locked. ", *self._lock.how_to_open(), outcome="not run"))
            case "overtaken":
                if call.turn.overtaken_by == "cancel":
                    self._overtaken.add(call.chat)
                what = code(one_line(visible(self._record(call, "cancelled")), 200))
                why = f". You sent /{call.turn.overtaken_by} after it. Nothing was run."
                self.finish(call, fail("🚫 Cancelled before it ran: ", what, why, outcome="not run"))
            case "forbidden":
                self._record(call, "forbidden")
                self.finish(call, fail(f"Only the owner can use {call.tool}, by typing it.", outcome="not run"))

    def _prepared(self, call: Call, site: Site, plan: Plan | Reply) -> None:
        if isinstance(plan, Plan):
            self._decide(replace(call, plan=plan), site, prepared=True)
        else:
            self._record(call, "refused")
            self.finish(call, plan)

    def _tool(self, call: Call) -> Tool:
        return self.shared.catalogue.by_name[call.tool]

    def _record(self, call: Call, decision: str) -> str:
        # Whatever is sent to a locked FRIDAY may hold the PIN.
        wanted = self._tool(call)
        action = wanted.summary if decision == "locked" else wanted.recorded(call.args)
        action = one_line(self.shared.redact.strictly(action), 1000)
        action = action.encode(errors="replace").decode()
        self._audit.record(call, action, decision)
        return action

    def _forward(self, call: Call, decision: str) -> None:
        wanted = self._tool(call)

        def mark() -> None:
            action = self._record(call, decision) if wanted.audited else None
            self.inbox.start(call.turn, one_line(action, 200) if action and not wanted.secret else None)

        self.store.transact(mark)
        if effects_of(wanted, call).changes is Changes.MACHINE:
            self.store.sync()
        if call.watched and call.reply_to == NOTIFIER and not call.approved:
            self.send(NOTIFIER, Working(call.chat, call.turn))
        call = replace(call, args={**call.args, **call.plan.pinned}, source=stored_source(wanted, call))
        if wanted.actor == self.name:
            self.perform(call)
        else:
            self.release(call.id)
            self.send(wanted.actor, call)

    def _tell_agent(self, call: Call, reply: Reply) -> None:
        wanted = self.shared.catalogue.by_name.get(call.tool)
        if not (self.settings.has_model and wanted and call.reply_to == NOTIFIER and reply.body):
            return
        if (
            wanted.actor in (AGENT, self.name, ROUTER)
            or wanted.secret
            or reply.outcome == "not run"
            or reply.told == ""
        ):
            return
        effects = effects_of(wanted, call)
        action, text, source = (
            wanted.recorded(call.args),
            reply.told or plain(reply.body),
            effects.source | reply.source,
        )
        if effects.stores:
            # What the owner had kept is as private as it will be when it is read back.
            action, text, source = wanted.summary, f"{action}\n{text}", source | Source.PRIVATE
        key = reply.key or call.turn.id
        self.send(AGENT, Seen(call.chat, key, action, _outcome(reply), text, source, reply.links, reply.named_paths))

    def _speak(self, call: Call, reply: Reply) -> None:
        wanted = self.shared.catalogue.by_name.get(call.tool)
        spoken_to = call.origin is Origin.VOICE or (wanted and wanted.effects.converses)
        if (
            spoken_to
            and call.reply_to == NOTIFIER
            and self.store.get(f"speak:{call.chat}")
            and (text := speakable(reply.body))
        ):
            self._consider(Call("speak", {"text": text}, Origin.PART, call.chat, Turn(), watched=False))

    # Confirmations

    def _ask(self, call: Call, site: Site, reason: str | None) -> None:
        if call.origin is Origin.SCHEDULE and self._lock.state().locked:
            self._record(call, "locked")
            self.finish(call, fail(questions.OUTCOMES["locked"], outcome="not run"))
            return
        if len(self._questions) >= MOST_QUESTIONS:
            self.finish(call, fail(f"{MOST_QUESTIONS} questions are open already. Answer them, or /cancel."))
            return
        action = questions.action_of(self._tool(call), call)
        if call.origin is Origin.SCHEDULE and self._ask_remotely(call, site, lines(action, reason or "")):
            return
        self._record(call, "asked")
        # If this actor dies, the next reports on what the owner asked for; any other caller needs its call back.
        if call.origin in BY_OWNERS_WORD:
            self.release(call.id)
            self.inbox.park(call.turn, "asked")
        seconds = self.settings.approval_seconds
        timer = self.later(min(DELIVER_WITHIN, seconds), lambda: self._close(call.id, "offline"))
        self._questions[call.id] = question = Question(
            call, site, action, timer, clock.now() + DELIVER_WITHIN + seconds
        )
        if questions.is_long(action):
            self.send(NOTIFIER, Show(call.chat, action, turn=call.turn))
        body, buttons = questions.question_body(call, action, reason), questions.question_buttons(question)
        show = Show(call.chat, body, key_for(call.id), "open", call.turn, buttons, awaits="decision")
        self.send(NOTIFIER, replace(show, receipt_to=self.name, ring=True))

    def _ask_remotely(self, call: Call, site: Site, action: Body) -> bool:
        """Nobody is in the chat when a schedule runs, so it asks where jobs do."""
        text = f"A schedule asks to do this:\n{plain(action).strip()}"
        if (
            prompts.channel_of(self.settings, self.store) in ("", self.settings.home_chat)
            or len(text) > prompts.LONGEST_PROMPT - 100
        ):
            return False

        def decided(outcome: Outcome) -> None:
            if prompts.is_approved(outcome):
                self._run_if_it_holds(call, site, f"approved by {outcome.user}", lambda _: None)
            else:
                self._record(call, "denied" if outcome.user else outcome.status)
                self.finish(call, fail(prompts.ending(outcome), " Nothing was run.", outcome="not run"))

        self.desk.ask(approval(text, 0), call, decided)
        return True

    def _run_if_it_holds(self, call: Call, site: Site, decision: str, show: Callable[[str], None]) -> None:
        """`show` puts the outcome in the question's place."""

        def compare(plan: Plan | Reply) -> None:
            if call.chat != TERMINAL and self._lock.state().locked:
                show("locked")
                self._refuse(call, "locked")
            elif isinstance(plan, Reply):
                show("impossible")
                self._prepared(call, site, plan)
            elif plan != call.plan:
                self._ask(replace(call, plan=plan), site, questions.CHANGED)
            else:
                show("approved")
                self._forward(replace(call, approved=True), decision)

        if self._tool(call).prepare:
            self._planner.prepare(self._tool(call), site, compare)
        else:
            compare(call.plan)

    def _posted(self, posted: Posted) -> None:
        question = next((q for q in self._questions.values() if key_for(q.call.id) == posted.key), None)
        if question is None:
            return
        if posted.message is None:
            self._close(question.call.id, "offline")
            return
        question.message = posted.message
        question.expires_at = min(question.expires_at, clock.now() + self.settings.approval_seconds)
        question.timer.cancel()
        question.timer = self.later(self.settings.approval_seconds, lambda: self._close(question.call.id, "no answer"))
        early, question.early = question.early, []
        for answer in early:
            self._typed_answer(answer)

    def _close(self, call_id: str, outcome: str, by: Turn | None = None) -> None:
        question = self._questions.pop(call_id)
        question.timer.cancel()
        call = question.call
        if clock.now() > question.expires_at:
            outcome = "no answer"
        elif outcome == "approved" and by and by.overtaken_by:
            outcome = "cancelled"

        def show(outcome: str) -> None:
            self.send(NOTIFIER, Show(call.chat, questions.outcome_body(question.action, outcome), key_for(call_id)))

        if outcome == "approved":
            if call.watched:
                self.send(NOTIFIER, Working(call.chat, call.turn, by.id if by else None))
            self._run_if_it_holds(call, question.site, outcome, show)
        else:
            show(outcome)
            self._refuse(call, outcome)
        for answer in question.early:
            self.finish(untooled(answer), fail("That question was closed before your answer reached it."))

    def _refuse(self, call: Call, outcome: str) -> None:
        self._record(call, outcome)
        # The question itself now says so, but a caller other than the chat needs telling.
        told: Body = () if call.reply_to == NOTIFIER else (questions.OUTCOMES[outcome],)
        self.finish(call, fail(*told, outcome="cancelled" if outcome == "cancelled" else "not run"))

    def _open_in(self, chat: str) -> list[Question]:
        return [question for question in self._questions.values() if question.call.chat == chat]

    def _typed_answer(self, answer: Answer) -> None:
        with contextlib.suppress(Refusal):
            self._locked(untooled(answer))
        here = self._open_in(answer.chat) if answer.verdict in _DECISIONS and not answer.turn.guest else []
        asked = self.desk.answerable(answer.chat, answer.turn)
        if waiting := [q.early for q in here if q.message is None] + [o.early for o in asked if o.message is None]:
            waiting[0].append(answer)
            return
        if asked and (taken := self.desk.typed(answer, asked, len(here))):
            self.finish(untooled(answer), taken)
            return
        if not here:
            self.send(ROUTER, Unclaimed(answer.incoming, answer.verdict))
            return
        meant, reply = questions.meant_by(answer, here), Reply()
        if not meant:
            reply = fail("That replies to something that is not an open question. Nothing was decided.")
        elif answer.verdict == "approve" and len(meant) > 1:
            reply = fail(f"{len(meant)} questions are open, so I approved none. Use a button, or reply to one of them.")
        elif answer.verdict == "approve" and questions.is_older(answer, meant[0]):
            reply = fail("You sent that before I asked, so it approves nothing. The question is still open.")
        else:
            for question in meant:
                self._close(question.call.id, _DECISIONS[answer.verdict], answer.turn)
        self.finish(untooled(answer), reply)

    @tool(NO_EFFECTS, "Answer a confirmation", while_locked=True, origins=BY_OWNER, button=True, audited=False)
    def decide(self, call: Call, *, choice: str) -> Reply:
        token, _, verdict = choice.partition(":")
        question = next((asked for asked in self._questions.values() if asked.token == token), None)
        if question is None or question.call.chat != call.chat or verdict not in _DECISIONS:
            return replace(fail("That question is no longer open."), spent=question is None)
        self._close(question.call.id, _DECISIONS[verdict], call.turn)
        return Reply()

    @tool(
        NO_EFFECTS,
        "Stop what is running in this chat",
        while_locked=True,
        command="cancel",
        origins=BY_OWNERS_WORD,
        audited=False,
        phrases=(phrase(r"(?:no )?(?:cancel|stop|abort)(?: that| it| the command)?"),),
    )
    def cancel(self, call: Call) -> Reply:
        asked, running = self._open_in(call.chat), self._audit.running(call.chat)
        for question in asked:
            self._close(question.call.id, "cancelled")
        preparing = self._planner.cancel(call.chat) or call.chat in self._overtaken
        self._overtaken.discard(call.chat)
        cancelled = Outcome("closed", reason="the owner cancelled it")
        prompted = self.desk.end_all(cancelled, lambda opened: call.chat in (opened.place, opened.call.chat))
        for actor in {self.shared.catalogue.by_name[row["tool"]].actor for row in running}:
            self.send(actor, Cancel(call.chat))
        return say(
            "🛑 Cancelling."
            if running
            else "🛑 Cancelled."
            if asked or prompted or preparing
            else "Nothing is running."
        )

    # The lock

    def _locked(self, call: Call) -> bool:
        if (
            self.settings.auto_lock_minutes
            and is_remote(call)
            and not self._lock_if_idle()
            and call.origin in BY_OWNER
            and not call.turn.guest
        ):
            self.store.set("remote_seen_at", str(time.time()))
        return self._lock.state().locked

    def _lock_if_idle(self) -> bool:
        """Whether it is locked now."""
        state, limit, last_seen = (
            self._lock.state(),
            self.settings.auto_lock_minutes * 60,
            self.store.get("remote_seen_at"),
        )
        idle = bool(limit and last_seen and time.time() - max(float(last_seen), state.changed_at) > limit)
        if idle and not state.locked:
            self._engage_lock()
        return state.locked or idle

    def _watch_idleness(self) -> None:
        """An answer on Slack or Discord makes no call, so the lock cannot wait for one."""
        with contextlib.suppress(Refusal):
            self._lock_if_idle()
        self.later(10, self._watch_idleness)

    def _engage_lock(self) -> None:
        try:
            self._lock.set(locked=True)
        except OSError as error:
            raise Refusal(f"I could not lock: {error.strerror}.") from None
        for question in list(self._questions.values()):
            self._close(question.call.id, "locked")
        self.desk.end_all(Outcome("locked"), lambda opened: opened.prompt.approval)
        if SHELL in self.supervisor:
            self.send(SHELL, Locked())

    @tool(
        CHANGES_RECORDS,
        "Refuse remote control until unlocked",
        action="Lock FRIDAY",
        while_locked=True,
        command="lock",
        origins=BY_OWNER,
    )
    def lock(self, call: Call) -> Reply | None:
        if not (self._lock.has_pin() or call.approved or self._lock.state().locked):
            reason = "No PIN is set (friday pin sets one), so only friday unlock on the machine can undo this."
            self._ask(call, Site(self.shared, call), reason)
            return None
        self._engage_lock()

        def report(screen_too: bool) -> None:
            self.finish(
                call, say("🔒 Locked", ", and the screen too. " if screen_too else ". ", *self._lock.how_to_open())
            )

        self.beside(lock_desktop, report)
        return None

    @tool(
        CHANGES_RECORDS,
        "Allow remote control again",
        while_locked=True,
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
        if (wait := state.next_guess_at - time.time()) > 0:
            return fail(f"🔒 Too soon after a wrong PIN. Try again in {duration(wait + 1)}.", outcome="too soon")
        wait = self._lock.count_guess()

        def report(right: bool) -> None:
            if right:
                self._lock.set(locked=False)
            wrong = fail(f"🔒 Wrong PIN. You can try again in {duration(wait)}.", outcome="wrong PIN")
            self.finish(call, say("🔓 Unlocked.") if right else wrong)

        self.beside(lambda: self._lock.is_pin(pin), report)
        return None

    # The audit

    @tool(
        READS_PRIVATE, "What ran, who asked, and the result", command="audit [count]", origins=BY_OWNER, audited=False
    )
    def audit(self, call: Call, *, count: int = 10) -> Reply:
        rows: list[Body] = []
        for row in self._audit.latest(max(1, min(count, 200))):
            facts = (row["origin"], row["decision"], row["result"] or "open")
            when = f"{local(self.shared, row['at']):%d %b %H:%M}"
            rows.append((code(one_line(visible(row["action"]), 160)), f"\n{when} · {' · '.join(facts)}\n"))
        return Reply(lines(*rows)) if rows else say("Nothing has run yet.")

    def _prune(self) -> None:
        self._audit.prune()
        self.later(3600, self._prune)
