"""The router: keeps each chat's state from what the other actors tell it, and passes on what the owner sends."""

import re
import time
from dataclasses import replace
from functools import partial

from actors.common.machine.destinations import ALL
from actors.common.runtime.actor import OPENING, FridayActor, Shared, part_failed
from actors.common.storage.lock import Lock
from actors.common.text.formatting import fail, say
from actors.common.toolkit.tool import BY_OWNER, Reach, tool
from actors.messages import (
    AGENT,
    CHANGES_RECORDS,
    GATE,
    NO_EFFECTS,
    PICK,
    RAG,
    SHELL,
    Abandoned,
    Answered,
    AskedFor,
    Call,
    CanSchedule,
    CatchUp,
    CaughtUp,
    Concluded,
    Documents,
    Editing,
    Incoming,
    InPane,
    OpenQuestions,
    Origin,
    PasswordSettled,
    PasswordWatched,
    Pressed,
    Prompting,
    RankTools,
    Reply,
    Reset,
    Result,
    Scheduled,
    Status,
    Suggested,
    Told,
    Turn,
    new_id,
)
from actors.router.about import About
from actors.router.attaching import Attaching
from actors.router.chat_state import Chats
from actors.router.dispatch import Dispatch
from actors.router.offers import Offer
from actors.router.rules import Found
from actors.router.talk import Talk
from supervisors.actor import Link
from supervisors.spec import Undelivered

# After a restart, how long messages wait for the others to say again what is going on.
CATCH_UP_WITHIN = 2


class RouterActor(FridayActor):
    def __init__(self, link: Link, shared: Shared) -> None:
        super().__init__(link, shared)
        self._chats = Chats(self.store)
        self._dispatch = Dispatch(self, self._chats, Lock(self.settings.data_dir))
        self._attaching = Attaching(self, self._chats)
        self.holders |= {About: About(self), Attaching: self._attaching}
        self._not_caught_up: set[str] = set()

    def open(self) -> None:
        if self.restarted:
            self._not_caught_up = {name for name in (GATE, SHELL, RAG) if name in self.supervisor}
            for name in self._not_caught_up:
                self.send(name, CatchUp())
            self.later(CATCH_UP_WITHIN, lambda: self._caught_up(*self._not_caught_up))
        # Late enough not to slow the first reply, and early enough for the first plain request.
        self.later(0.3, lambda: self.beside(self._dispatch.rules.compile))
        if self.shared.mode == "full":
            self.later(1, lambda: self.beside(lambda: self._dispatch.classifying.learn_if_new(self._dispatch.rules)))

    def close(self) -> None:
        self._dispatch.classifying.close()

    def child_pid(self) -> int | None:
        return self._dispatch.classifying.pid

    def detail(self) -> str | None:
        return self._dispatch.classifying.trouble

    def receive(self, message: object) -> None:
        match message:
            case Incoming() if self._not_caught_up:
                self.hold(message.turn.id)
                self._chats[message.chat].early.append(message)
            case Incoming():
                self._dispatch.take(message)
            case Pressed():
                self._press(message)
            case Result(call, reply):
                if not self._dispatch.steps.looked_for_name(call, reply):
                    self._dispatch.heard(call, reply)
            case Scheduled():
                self._scheduled(message)
            case CanSchedule(text, on_behalf_of=Call() as call):
                self.send(call.reply_to, Answered(call.id, self.settings.has_model or bool(self._schedulable(text))))
            case RankTools(text, on_behalf_of=Call() as call):
                rank = partial(self._dispatch.classifying.likely_tools, text, self._dispatch.rules)
                self.beside(rank, lambda names: self.send(call.reply_to, Answered(call.id, names)))
            case Undelivered(Incoming() as incoming):
                self._answer_for_incoming(incoming, message)
            case _:
                self._learn(message)

    def _learn(self, news: object) -> None:
        match news:
            case OpenQuestions(questions):
                self._chats.questions = questions
                self._take_early()
            case Prompting():
                self._chats.note_prompt(news)
                self._attaching.note_prompt(news)
                if news.awaits == "secret":
                    self.send(SHELL, PasswordWatched(news.shell))
                self._take_early()
            case InPane():
                self._attaching.note_pane(news)
            case PasswordSettled(chat):
                self._chats.stop_watching_password(chat)
            case AskedFor(call):
                self._chats[call.chat].follow_up = news
            case Suggested(call, suggestions):
                placed = tuple(self._dispatch.steps.on_host(each, call.host or "") for each in suggestions)
                self._chats[call.chat].offers.add(Offer(placed, call.turn, call.source))
            case Concluded(call):
                if wanted := self.shared.catalogue.by_name.get(call.tool):
                    self._chats.note_conclusion(wanted, news)
                self._dispatch.steps.concluded(call.id, news.status)
            case Abandoned(call_id):
                self._dispatch.steps.concluded(call_id, Status.NOT_RUN)
            case Told(chat, text, subjects):
                self._chats[chat].go_on_with(Talk(time.time(), subjects=subjects, opening=text[:OPENING]))
            case Editing():
                self._chats.note_editing(news)
            case Documents(chat, present):
                self._chats[chat].has_documents = present
                self._chats[chat].just_uploaded = False
            case CaughtUp(actor) | Undelivered(CatchUp(), actor):
                self._caught_up(actor)
            case _:
                super().receive(news)

    def _caught_up(self, *actors: str) -> None:
        self._not_caught_up -= set(actors)
        self._take_early()

    def _take_early(self) -> None:
        for incoming in [] if self._not_caught_up else self._chats.take_early():
            self._dispatch.take(incoming)

    def _answer_for_incoming(self, incoming: Incoming, lost: Undelivered) -> None:
        """The router before this one was replaced while it had this message."""
        looks_secret = incoming.text.lstrip().lower().startswith((">", "/unlock"))
        secret = looks_secret or self._chats[incoming.chat].password is not None
        self.respond(incoming, fail(part_failed(lost), " Please send that again."), secret=secret)

    def _press(self, pressed: Pressed) -> None:
        name, _, choice = pressed.data.partition(":")
        name, _, tag = name.partition("@")
        wanted, host = self.shared.catalogue.by_name.get(name), self.shared.hosts.tagged(tag) if tag else ""
        if name == PICK:
            self._dispatch.steps.pick(Incoming(pressed.chat, pressed.turn, "", Origin.BUTTON), choice)
        elif pressed.turn.guest and not (wanted and wanted.for_guests):
            self.respond(pressed, Reply())
        elif wanted and wanted.button and host is not None:
            # A button acts where it was made, wherever the chat is by now.
            host = None if wanted.reach is Reach.NONE else host
            self.send(GATE, Call(name, {"choice": choice}, Origin.BUTTON, pressed.chat, pressed.turn, host=host))
        else:
            self.respond(pressed, replace(fail("That button does nothing any more."), removes_buttons=True))

    def _scheduled(self, asked: Scheduled) -> None:
        found = self._schedulable(asked.text)
        found = found or Found(
            self.shared.catalogue.by_name["converse"], {"text": asked.text, "event": asked.event.replace("\0", "")}
        )
        call = Call(found.tool.name, found.args, Origin.SCHEDULE, asked.chat, asked.turn, asked.reply_to, asked.call_id)
        self.send(
            GATE,
            replace(call, source=asked.source, watched=False, host=asked.host if found.host is None else found.host),
        )

    def _schedulable(self, text: str) -> Found | None:
        rules = self._dispatch.rules
        found = rules.match(text) or rules.match(re.sub(r"(?i)^send me ", "show me ", text))
        found = found or (rules.decide(text) if text.startswith("/") else None)
        return (
            found
            if found
            and found.host != ALL
            and Origin.SCHEDULE in found.tool.origins
            and not found.tool.missing(found.args)
            else None
        )

    @tool(CHANGES_RECORDS, "Start afresh: a new conversation and shell", command="new", origins=BY_OWNER)
    def new(self, call: Call) -> Reply:
        self._chats[call.chat].has_documents = self._chats[call.chat].just_uploaded = False
        self._chats.note_editing(Editing(call.chat, "", ""))
        self._attaching.let_go(call.chat)
        self._attaching.leave_pane(call.chat)
        self._dispatch.drop_waiting(call.chat)
        self._chats[call.chat].talk = Talk()
        for actor in (GATE, SHELL, AGENT, RAG):
            self.send(actor, Reset(call.chat))
        return say("🆕 Started afresh.")

    @tool(NO_EFFECTS, "Answer a question about a missing argument", origins=BY_OWNER, button=True, audited=False)
    def choose(self, call: Call, *, choice: str) -> Reply | None:
        chat = self._chats[call.chat]
        asked, (call_id, _, number) = chat.follow_up_at(call.turn), choice.partition(":")
        wanted = self.shared.catalogue.by_name.get(asked.call.tool) if asked and asked.call.id == call_id else None
        if not (asked and wanted and asked.argument in wanted.parameters):
            return replace(fail("That question has been answered, or is over."), removes_buttons=True)
        choices = {str(at): text for at, text in enumerate(wanted.parameters[asked.argument].choices)}
        chat.follow_up = None
        args = {**asked.call.args, asked.argument: choices.get(number)}
        self._dispatch.calling.submit(wanted, replace(asked.call, args=args, id=new_id(), turn=Turn()))
        return Reply(removes_buttons=True)
