"""The gate. Every call passes here, whoever made it. This wires its parts, and hands each its messages."""

import contextlib

from actors.approvals.admission import Admission
from actors.approvals.audit import Audit
from actors.approvals.away import Away
from actors.approvals.batches import Batches
from actors.approvals.cancelling import Cancelling
from actors.approvals.confirmation_texts import Decision
from actors.approvals.confirmations import Confirmations
from actors.approvals.echoes import echo
from actors.approvals.jobs import Jobs
from actors.approvals.live_calls import LiveCalls
from actors.approvals.locking import Locking
from actors.approvals.placing import Placing
from actors.approvals.planner import Planner
from actors.approvals.questions import Questions, Stage
from actors.approvals.remote_prompts import RemotePrompts
from actors.common.runtime import prompts
from actors.common.runtime.actor import FridayActor, Shared
from actors.common.storage.lock import Lock
from actors.common.text import wording
from actors.common.text.formatting import fail
from actors.common.text.quantities import count
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import BY_OWNER, BY_OWNERS_WORD
from actors.messages import (
    BOARD,
    NOTIFIER,
    ROUTER,
    SHELL,
    Abandoned,
    Adopted,
    Answer,
    AskOwner,
    Call,
    CatchUp,
    CaughtUp,
    ForCall,
    LastLine,
    LeftLine,
    Moved,
    Offline,
    Online,
    Outcome,
    Posted,
    Prompt,
    PromptEnded,
    Reply,
    Reset,
    Response,
    Result,
    SettledAtDesk,
    ShellsOwnJobs,
    StoppedEarly,
    Superseded,
    Turn,
)
from supervisors.actor import Link
from supervisors.spec import Undelivered


class GateActor(FridayActor):
    def __init__(self, link: Link, shared: Shared) -> None:
        super().__init__(link, shared)
        self._lock = lock = Lock(self.settings.data_dir)
        self._audit = Audit(shared)
        self._live = LiveCalls()
        self._placing = Placing(self, self._live)
        self._questions = Questions(self, lock)
        self._remote = RemotePrompts(self, self._questions, self._audit, lock)
        self._confirmations = Confirmations(self, self._questions, self._remote)
        self._locking = Locking(self, lock, self._questions)
        planner = Planner(self)
        self._cancelling = Cancelling(self, self._live, self._questions, planner)
        overtaken = self._cancelling.stopped_early.add
        self._admission = Admission(
            self,
            self._live,
            lock,
            self._audit,
            planner,
            self._confirmations,
            self._placing,
            Batches(self._live, planner),
            overtaken,
        )
        self._away = Away(self, self._questions)
        parts = (
            self._away,
            self._audit,
            self._questions,
            self._remote,
            self._locking,
            self._cancelling,
            self._placing,
            Jobs(shared, self._live),
        )
        self.holders = {type(part): part for part in parts}

    def open(self) -> None:
        for row in self._audit.abandon_questions():
            self._confirmations.show_outcome(row["chat"], row["call"], wording.command(row["action"]), Decision.RESTART)
            if self.restarted and row["origin"] in BY_OWNERS_WORD:
                self.send(NOTIFIER, Response(row["chat"], Turn(row["turn"]), fail()))
                self.send(ROUTER, Abandoned(row["call"]))
        self._remote.close_leftovers()
        if self.restarted:
            self._find_running_calls()
            self.supervisor.send(SHELL, CatchUp())
            self._questions.tell_router()
        else:
            self._audit.abandon_running()
        self._prune()
        self._locking.watch_idleness()

    def close(self) -> None:
        for question in self._questions.where(lambda asked: asked.stage is Stage.ON_BOARD):
            self.supervisor.send(BOARD, PromptEnded(question.prompt.id, prompts.FRIDAY_STOPPED))

    def detail(self) -> str | None:
        locked = "locked" if self._lock.state().locked else None
        waiting = count(len(self._questions), "question") if len(self._questions) else None
        return ", ".join(filter(None, (locked, waiting))) or None

    def receive(self, message: object) -> None:
        match message:
            case Call():
                self._consider(message)
            case Result(call, reply):
                self._conclude(call, reply)
            case Answer():
                with contextlib.suppress(Refusal):
                    self._locking.note_activity(message.chat, message.turn)
                self.respond(message, self._questions.typed(message))
            case Posted():
                self._questions.posted(message)
            case AskOwner():
                self._remote.ask_for_script(message)
            case SettledAtDesk(topic):
                self._away.settle(topic)
            case PromptEnded():
                self._questions.ended_elsewhere(message)
            case Undelivered(Prompt() as prompt, _, reason):
                outcome = Outcome("unreachable", reason=f"The part that asks failed: {reason}.")
                self._questions.ended_elsewhere(PromptEnded(prompt.id, outcome))
            case Online():
                self._questions.offline = ""
            case Offline(cause):
                self._questions.offline = cause
            case LeftLine(call_id, new_line, in_background):
                if live := self._live.get(call_id):
                    live.line = new_line
                    live.in_background = in_background
            case LastLine(call_id, text):
                if live := self._live.get(call_id):
                    live.last_line = text
            case ShellsOwnJobs(chat, host, amount):
                self._live.shells_own_jobs.setdefault(chat, {})[host] = amount
            case Superseded():
                self._cancelling.withdraw(message)
            case Adopted():
                self._adopt(message)
            case StoppedEarly(chat):
                self._cancelling.stopped_early.add(chat)
            case Moved(chat, folder, host):
                self._placing.whereabouts.enter(chat, host, folder)
            case Reset(chat):
                self._placing.whereabouts.reset(chat)
                self._live.shells_own_jobs.pop(chat, None)
            case CatchUp():
                self._questions.tell_router()
                self.send(ROUTER, CaughtUp(self.name))
            case _:
                super().receive(message)

    def finish(self, call: Call, reply: Reply) -> None:
        # Its own mail may hold a /cancel first, which must not find this call.
        if live := self._live.get(call.id):
            live.ended = True
        super().finish(call, reply)

    def _consider(self, call: Call) -> None:
        try:
            if call.origin in BY_OWNER:
                self._locking.note_activity(call.chat, call.turn)
            self._admission.consider(call)
        except Refusal as refusal:
            self.finish(call, refusal.as_reply())

    def _conclude(self, call: Call, reply: Reply) -> None:
        self._audit.conclude(call.id, reply.outcome)
        self._cancelling.stop_children(call.id)
        if live := self._live.remove(call.id):
            echo(self, live.tool, call, reply)
            self._placing.offer_trust(call, reply)

    def _adopt(self, adopted: Adopted) -> None:
        call = adopted.call
        if not self._live.get(call.id):
            live = self._live.add(call, self.tool_of(call))
            live.running = True
            live.in_background = adopted.in_background
            live.line = "" if adopted.is_apart else live.line
            live.started_at = adopted.started_at
            self._audit.reopen(call.id)

    def _find_running_calls(self) -> None:
        """What the gate before this one passed on can still be cancelled."""
        tools = self.shared.catalogue.by_name
        for actor in {tool.actor for tool in tools.values()} - {self.name}:
            for message in self.supervisor.in_progress(actor):
                call = message.call if isinstance(message, ForCall) else message
                if isinstance(call, Call) and call.tool in tools:
                    self._live.add(call, tools[call.tool]).running = True

    def _prune(self) -> None:
        self._audit.prune()
        self.later(3600, self._prune)
