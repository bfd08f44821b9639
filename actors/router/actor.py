"""The router: turns what the owner sent into a call, and answers questions about FRIDAY itself."""

import difflib
import re
import time
from dataclasses import asdict, replace
from typing import Any, Literal

from actors.common.runtime.actor import FridayActor, Shared, untooled
from actors.common.runtime.health import describe_actor, memory_used
from actors.common.storage.lock import Lock
from actors.common.text.formatting import bold, clip, code, fail, lines, say, size, units
from actors.common.toolkit.phrases import phrase
from actors.common.toolkit.tool import BY_OWNER, BY_OWNERS_WORD, BY_PARTS, Tool, tool
from actors.messages import (
    CHANGES_RECORDS,
    GATE,
    NO_EFFECTS,
    NOTIFIER,
    ROUTER,
    TERMINAL,
    Answer,
    Call,
    Incoming,
    Origin,
    Pressed,
    Prompting,
    Reply,
    Reset,
    Result,
    Scheduled,
    Unclaimed,
    Working,
)
from actors.notifier.message_ids import MessageIds
from actors.router import grammar
from actors.router.help import help_text, small_talk, suggestions
from actors.router.rules import Found, Rules
from actors.router.typography import Repair, repair, repair_command
from actors.router.voice_order import VoiceOrder
from supervisors.actor import Link

# Telegram Desktop cuts a long text somewhere past this length, and the first piece looks complete.
MAY_BE_CUT = 2048
# How long a question about a missing argument waits for its answer.
ANSWER_WITHIN = 300


class RouterActor(FridayActor):
    def __init__(self, link: Link, shared: Shared) -> None:
        super().__init__(link, shared)
        self._rules = Rules(shared.catalogue)
        # For each chat, the question that the next plain message may answer.
        self._asked: dict[str, Result] = {}
        self._prompting: set[str] = set()
        self._uploading: set[str] = set()
        self._order = VoiceOrder()
        self._lock = Lock(self.settings.data_dir)

    def open(self) -> None:
        # Late enough not to slow the first reply, and early enough for the first plain request.
        self.later(0.3, lambda: self.beside(self._rules.compile))

    def receive(self, message: object) -> None:
        match message:
            case Unclaimed(incoming, verdict):
                self._route(incoming, None if verdict in ("text", "request") else verdict)
            case Incoming(edited=True):
                why = "I deleted that, in case it held your PIN. An edit does nothing: send it as a new message."
                self.finish(untooled(message, secret=True), fail(why))
            case Incoming() if self._may_be_pin(message):
                self._delete_pin(message)
            case Incoming():
                if answer := grammar.verdict(message) or self._may_answer_prompt(message):
                    self.send(GATE, Answer(message, answer, self._awaits_other_answer(message.chat)))
                else:
                    self._route(message)
            case Prompting(chat, waiting):
                self._prompting.add(chat) if waiting else self._prompting.discard(chat)
            case Result(call, reply) if call.tool == "transcribe":
                self._heard(call, reply)
            case Result():
                self._asked[message.call.chat] = message
            case Scheduled():
                self._scheduled(message)
            case Pressed():
                self._press(message)
            case _:
                super().receive(message)

    def _may_be_pin(self, incoming: Incoming) -> bool:
        if incoming.chat == TERMINAL or incoming.turn.guest or not self._lock.state().locked:
            return False
        asked = self._asked.get(incoming.chat)
        awaited = asked and asked.call.secret and incoming.turn.sent_at - asked.turn.sent_at < ANSWER_WITHIN
        is_request = bool(grammar.verdict(incoming) or self._rules.match(incoming.text))
        parsed, commands = grammar.parse(incoming), set(self.shared.catalogue.by_command)
        if awaited and parsed.kind == "plain":
            return False
        return grammar.could_be_pin(incoming, parsed, commands, is_request=is_request)

    def _delete_pin(self, incoming: Incoming) -> None:
        self.inbox.mark_secret(incoming.turn)
        why = "🔒 FRIDAY is locked. I deleted that, in case it held your PIN. "
        self.finish(untooled(incoming, secret=True), fail(why, *self._lock.how_to_open(), outcome="not run"))

    def _may_answer_prompt(self, incoming: Incoming) -> Literal["text", "request"] | None:
        """Plain text may answer a job's question; so may a reply to it that is no command of FRIDAY's."""
        parsed = grammar.parse(incoming)
        if incoming.forwarded or incoming.uploads or incoming.chat == TERMINAL or not incoming.text.strip():
            return None
        if parsed.kind != "plain" and (
            incoming.replied_to is None or parsed.command in self.shared.catalogue.by_command
        ):
            return None
        if not self.store.execute("SELECT 1 FROM prompts WHERE state = 'open'"):
            return None
        return "request" if incoming.replied_to is None and self._rules.match(incoming.text) else "text"

    def _awaits_other_answer(self, chat: str) -> bool:
        """A command does, or a question of FRIDAY's own that is newer than any job's."""
        newer = "SELECT 1 FROM prompts WHERE state = 'open' AND at > ?"
        asked = self._asked.get(chat)
        own = (
            asked
            and time.time() - asked.turn.sent_at < ANSWER_WITHIN
            and not self.store.execute(newer, (asked.turn.sent_at + 1,))
        )
        return bool(chat in self._prompting or own or self.inbox.password_state(chat))

    def _route(self, incoming: Incoming, verdict: str | None = None) -> None:
        if incoming.turn.guest:
            self.finish(untooled(incoming), Reply())
            return
        parsed = (
            grammar.Parsed("slash", len(incoming.text), "cancel") if verdict == "cancel" else grammar.parse(incoming)
        )
        if self._took_for_password(incoming, parsed):
            return
        moves_on = parsed.kind != "plain" or verdict == "deny"
        if moves_on and self._take_question(incoming) and verdict:
            self.finish(untooled(incoming), say("Never mind, then."))
            return
        match parsed.kind:
            case "slash":
                self._slash(incoming, parsed)
            case "bang":
                self._command(incoming, self.shared.catalogue.by_name["shell"], parsed.start)
            case "answer":
                self._answer(incoming, parsed.start)
            case "plain" if incoming.uploads and incoming.uploads[0].kind in ("voice", "audio"):
                self._listen(incoming)
            case "plain" if self._order.must_wait(incoming):
                self.hold(incoming.turn.id)
            case "plain":
                self._plain(incoming)

    def _took_for_password(self, incoming: Incoming, parsed: grammar.Parsed) -> bool:
        state = self.inbox.password_state(incoming.chat)
        if state is None:
            return False
        # Once warned, the owner may make requests; and once the prompt is over, say anything but a lone word.
        is_sentence = " " in incoming.text.strip() and incoming.chat not in self._prompting
        if state == "warned" and (is_sentence or self._rules.match(incoming.text)):
            return False
        if not grammar.could_be_password(incoming, parsed, set(self.shared.catalogue.by_command)):
            return False
        self.inbox.mark_secret(incoming.turn)
        self.inbox.set_password_state(incoming.chat, "warned" if incoming.chat in self._prompting else None)
        explanation = "🔑 That came after a password prompt, so I took it for a password: deleted, and sent nowhere. "
        advice = (
            "To answer a prompt, begin with ",
            code("> "),
            ". If it was no password, send it again once that is over.",
        )
        self.finish(untooled(incoming, secret=True), fail(explanation, *advice))
        return True

    def _call(self, incoming: Incoming, wanted: Tool, args: dict[str, Any], doubt: str | None = None) -> None:
        if wanted.secret:
            self.inbox.mark_secret(incoming.turn)
        call = Call(wanted.name, args, incoming.origin, incoming.chat, incoming.turn, doubt=doubt, secret=wanted.secret)
        if missing := wanted.missing(args):
            question = wanted.asks.get(missing[0], f"What is the {missing[0]}?")
            self._asked[incoming.chat] = Result(call, Reply(asks_for=missing[0]))
            self.finish(untooled(incoming), say(question))
        else:
            self.send(GATE, replace(call, uploads=incoming.uploads))

    def _slash(self, incoming: Incoming, parsed: grammar.Parsed) -> None:
        commands = self.shared.catalogue.by_command
        wanted, rest = commands.get(parsed.command), incoming.text[parsed.start :].strip()
        if wanted is None:
            near = (
                ["unlock"]
                if parsed.command.startswith("unlock")
                else difflib.get_close_matches(parsed.command, commands, n=1)
            )
            hint = f"Did you mean /{near[0]}?" if near else "/help lists them all."
            # A mistyped /unlock still holds the PIN.
            secret = bool(near and commands[near[0]].secret and (rest or not parsed.command.isalpha()))
            name = "such command" if secret else f"command /{clip(parsed.command, 40)}"
            self.finish(untooled(incoming, secret=secret), fail(f"There is no {name}. {hint}"))
        elif wanted.name == "run":
            self._command(incoming, wanted, parsed.start)
        else:
            args = wanted.slash_arguments(rest)
            if "command" in args:
                args = wanted.slash_arguments(self._as_meant(incoming, parsed.start))
            self._call(incoming, wanted, args)

    @staticmethod
    def _as_meant(incoming: Incoming, start: int) -> str:
        """For a request that holds a command, which the gate will show before anything comes of it."""
        typed = incoming.text[start:].strip()
        return typed if incoming.chat == TERMINAL else repair(incoming.text, incoming.entities, start).text

    def _command(self, incoming: Incoming, wanted: Tool, start: int) -> None:
        typed = incoming.text[start:].strip()
        from_phone = incoming.chat != TERMINAL
        repaired = repair_command(incoming.text, incoming.entities, start) if from_phone else Repair(typed)
        if not repaired.text.strip():
            example = f"/{wanted.slash} df -h" if wanted.slash else "!df -h"
            self.finish(untooled(incoming), fail("Add a command, like this: ", code(example)))
            return
        doubt = repaired.guess and (
            f"I had to guess at what you typed: {repaired.guess}. A command in a code block is run exactly as it is."
        )
        if from_phone and units(incoming.text) >= MAY_BE_CUT:
            doubt = "This is long enough for your Telegram app to have cut it in two. Check that it is whole."
        args: dict[str, Any] = {"command": repaired.text}
        if repaired.text != typed and "repaired" in wanted.parameters:
            args["repaired"] = True
        self._call(incoming, wanted, args, doubt)

    def _answer(self, incoming: Incoming, start: int) -> None:
        typed = incoming.text[start:]
        args: dict[str, Any] = {"text": typed, "prompt": incoming.replied_to_key}
        if incoming.chat != TERMINAL:
            repaired = repair(incoming.text, incoming.entities, start)
            args["altered"] = repaired.text != typed.strip()
            if args["altered"] and not repaired.guess:
                args["repaired"] = typed[: len(typed) - len(typed.lstrip())] + repaired.text
            if incoming.replied_to:
                args["prompt"] = MessageIds(self.store).key_of(incoming.chat, incoming.replied_to) or "closed"
        self._call(incoming, self.shared.catalogue.by_name["answer_prompt"], args)

    def _take_question(self, incoming: Incoming) -> Result | None:
        asked = self._asked.pop(incoming.chat, None)
        return asked if asked and incoming.turn.sent_at - asked.turn.sent_at < ANSWER_WITHIN else None

    def _listen(self, incoming: Incoming) -> None:
        # A forwarded note or an audio file may be someone else's speech.
        args = {"language": incoming.language, "own": incoming.uploads[0].kind == "voice" and not incoming.forwarded}
        self._order.note_began(incoming)
        self.send(NOTIFIER, Working(incoming.chat, incoming.turn))
        self.send(
            GATE, Call("transcribe", args, Origin.TYPED, incoming.chat, incoming.turn, ROUTER, uploads=incoming.uploads)
        )

    def _heard(self, call: Call, reply: Reply) -> None:
        if reply.data and grammar.verdict(Incoming(call.chat, call.turn, reply.data)) == "approve":
            refusal = "A voice note cannot approve anything. Use the button, or type it."
            self.send(NOTIFIER, Result(call, fail(f"🎤 {reply.data}\n\n{refusal}")))
        elif reply.data:
            self._plain(Incoming(call.chat, replace(call.turn, heard=reply.data), reply.data, Origin.VOICE))
        else:
            self.send(NOTIFIER, Result(call, reply))
        if reply.outcome == "cancelled":
            self._drop_held(call.chat)
        for waiting in self._order.note_ended(call.chat, call.turn.id):
            self._plain(waiting)
            self.release(waiting.turn.id)

    def _drop_held(self, chat: str) -> None:
        for held in self._order.drop(chat):
            dropped = fail("🚫 Dropped, while it waited behind a voice note. Nothing was run.")
            self.finish(untooled(held), replace(dropped, apart=True))
            self.release(held.turn.id)

    def _plain(self, incoming: Incoming) -> None:
        asked = self._take_question(incoming)
        text, tools = incoming.text.strip(), self.shared.catalogue.by_name
        if incoming.uploads:
            self._uploads(incoming)
        elif not text:
            self.finish(untooled(incoming), fail("I can read text and files, but not that."))
        elif incoming.forwarded and self.settings.has_model:
            self._call(incoming, tools["converse"], {"text": text, "forwarded": True})
        elif incoming.forwarded:
            self.finish(untooled(incoming), fail("I never act on a forwarded message. Type the request yourself."))
        elif not (asked and asked.call.secret) and (found := self._rules.match(text)):
            if "command" in found.args:
                found = self._rules.match(self._as_meant(incoming, 0)) or found
            self._call(incoming, found.tool, found.args)
        elif asked and asked.reply.asks_for:
            self._call(
                incoming,
                tools[asked.call.tool],
                {
                    **asked.call.args,
                    asked.reply.asks_for: asked.reply.so_far + (text.rstrip(".") if incoming.turn.heard else text),
                },
            )
        elif incoming.chat in self._prompting and (
            " " not in text or not self.settings.has_model or self.inbox.password_state(incoming.chat)
        ):
            self.finish(untooled(incoming), fail("A command is waiting. To answer it, begin with ", code("> "), "."))
        elif self._has_documents(incoming.chat):
            self._call(incoming, tools["ask_documents"], {"question": text})
        elif self.settings.has_model or self.shared.mode == "questions":
            self._call(incoming, tools["converse"], {"text": text})
        elif courtesy := small_talk(self.shared.catalogue, text):
            self.finish(untooled(incoming), Reply(courtesy))
        else:
            self.finish(untooled(incoming), fail(*suggestions(self.shared.catalogue, text)))

    def _uploads(self, incoming: Incoming) -> None:
        if all(upload.kind == "video" for upload in incoming.uploads):
            self.finish(
                untooled(incoming), fail("To save a video, send it with the caption ", code("/put <path>"), ".")
            )
            return
        self._uploading.add(incoming.chat)
        # A forward's caption is someone else's words, not the owner's question.
        question = {"question": incoming.text.strip()} if incoming.text.strip() and not incoming.forwarded else {}
        self._call(incoming, self.shared.catalogue.by_name["add_documents"], question)

    def _has_documents(self, chat: str) -> bool:
        """Or may have in a moment: the message after an upload is about it."""
        sql = "SELECT 1 FROM documents WHERE chat = ?1 AND active UNION ALL SELECT 1 FROM audit WHERE chat = ?1 AND result IS NULL AND tool = 'add_documents'"
        just_sent = chat in self._uploading
        self._uploading.discard(chat)
        return just_sent or bool(self.store.execute(sql, (chat,)))

    def _scheduled(self, asked: Scheduled) -> None:
        found = self._schedulable(asked.text)
        name, args = (
            (found.tool.name, found.args) if found else ("converse", {"text": asked.text, "event": asked.event})
        )
        call = Call(name, args, Origin.SCHEDULE, asked.chat, asked.turn, asked.reply_to, watched=False)
        self.send(GATE, replace(call, source=asked.source))

    def _schedulable(self, text: str) -> Found | None:
        found = self._rules.match(text) or self._rules.match(re.sub(r"(?i)^send me ", "show me ", text))
        found = found or (self._rules.decide(text) if text.startswith("/") else None)
        return found if found and Origin.SCHEDULE in found.tool.origins and not found.tool.missing(found.args) else None

    @tool(
        NO_EFFECTS, "Whether a schedule could carry out a request", while_locked=True, origins=BY_PARTS, audited=False
    )
    def understand(self, call: Call, *, text: str) -> Reply:
        return Reply(data=bool(self.settings.has_model or self._schedulable(text)))

    def _press(self, pressed: Pressed) -> None:
        name, _, choice = pressed.data.partition(":")
        wanted = self.shared.catalogue.by_name.get(name)
        if pressed.turn.guest and name != "answer_question":
            self.finish(untooled(pressed), Reply())
        elif wanted and wanted.button:
            self.send(GATE, Call(name, {"choice": choice}, Origin.BUTTON, pressed.chat, pressed.turn))
        else:
            self.finish(untooled(pressed), replace(fail("That button does nothing any more."), spent=True))

    @tool(
        NO_EFFECTS,
        "What I can do",
        while_locked=True,
        command="help",
        origins=BY_OWNERS_WORD,
        audited=False,
        phrases=(phrase(r"help|(?:show |list )?(?:your |the )?commands"),),
    )
    def help(self, call: Call) -> Reply:
        return Reply(help_text(self.shared.catalogue))

    @tool(NO_EFFECTS, "Say hello", while_locked=True, command="start", origins=BY_OWNER, audited=False)
    def start_chat(self, call: Call) -> Reply:
        return say("Hello, I am FRIDAY. I run this machine for you.\n\n", *help_text(self.shared.catalogue))

    @tool(
        NO_EFFECTS,
        "The health of each of my parts",
        while_locked=True,
        command="status",
        origins=BY_OWNERS_WORD,
        audited=False,
        phrases=(phrase(r"(?:what is )?your status|status"),),
    )
    def status(self, call: Call) -> Reply:
        healths = self.supervisor.health()
        well = all(health.state == "running" and not health.stuck for health in healths) and not self.store.fault
        heading = (bold("FRIDAY is well" if well else "FRIDAY has trouble"), f" · memory {size(memory_used())}")
        fault = [f"⚠️ Nothing is being saved: {self.store.fault}."] if self.store.fault else []
        return Reply(lines(heading, *fault, "", *(describe_actor(asdict(health)) for health in healths)))

    @tool(CHANGES_RECORDS, "Start afresh: a new conversation and shell", command="new", origins=BY_OWNER)
    def new(self, call: Call) -> Reply:
        self._uploading.discard(call.chat)
        self._drop_held(call.chat)
        for actor in {declared.actor for declared in self.shared.catalogue if declared.group}:
            self.send(actor, Reset(call.chat))
        return say("🆕 Started afresh.")
