"""The router: turns what the owner sent into a call, and answers questions about FRIDAY itself."""

import difflib
from dataclasses import asdict
from typing import Any

from actors.common.base import FridayActor, untooled
from actors.common.health import describe_actor, memory_used
from actors.common.posted import PostedMessages
from actors.common.text import bold, clip, code, fail, lines, say, size, units
from actors.common.tool import BY_OWNER, Risk, Tool, tool
from actors.messages import (
    GATE,
    TERMINAL,
    Answer,
    Call,
    Incoming,
    Origin,
    Pressed,
    Reply,
    Reset,
    Unclaimed,
)
from actors.router import grammar
from actors.router.help import help_text
from actors.router.typography import Repair, repair, repair_command

# Telegram Desktop cuts a long text somewhere past this length, and the first piece looks complete.
MAY_BE_CUT = 2048


class RouterActor(FridayActor):
    def receive(self, message: object) -> None:
        match message:
            case Unclaimed(incoming, verdict):
                self._route(incoming, "cancel" if verdict == "cancel" else None)
            case Incoming():
                if answer := grammar.verdict(message):
                    self.send(GATE, Answer(message, answer))
                else:
                    self._route(message)
            case Pressed():
                self._press(message)
            case _:
                super().receive(message)

    def _route(self, incoming: Incoming, meaning: str | None = None) -> None:
        parsed = grammar.Parsed("slash", len(incoming.text), meaning) if meaning else grammar.parse(incoming)
        if self._took_for_password(incoming, parsed):
            return
        match parsed.kind:
            case "slash":
                self._slash(incoming, parsed)
            case "bang":
                self._command(incoming, self.shared.catalogue.by_name["shell"], parsed.start)
            case "answer":
                self._answer(incoming, parsed.start)
            case "plain":
                self._plain(incoming)

    def _took_for_password(self, incoming: Incoming, parsed: grammar.Parsed) -> bool:
        if not self.inbox.awaits_password(incoming.chat):
            return False
        if not grammar.could_be_password(incoming, parsed, set(self.shared.catalogue.by_command)):
            return False
        self.inbox.mark_secret(incoming.turn)
        self.inbox.await_password(incoming.chat, False)
        explanation = "🔑 That came after a password prompt, so I took it for a password: deleted, and sent nowhere. "
        advice = ("To answer a prompt, begin with ", code("> "), ". If it was no password, send it again.")
        self.finish(untooled(incoming, secret=True), fail(explanation, *advice))
        return True

    def _call(self, incoming: Incoming, wanted: Tool, args: dict[str, Any], doubt: str | None = None) -> None:
        if wanted.secret:
            self.inbox.mark_secret(incoming.turn)
        call = Call(wanted.name, args, incoming.origin, incoming.chat, incoming.turn, doubt=doubt, secret=wanted.secret)
        self.send(GATE, call)

    def _slash(self, incoming: Incoming, parsed: grammar.Parsed) -> None:
        commands = self.shared.catalogue.by_command
        wanted, rest = commands.get(parsed.command), incoming.text[parsed.start :].strip()
        if wanted is None:
            near = difflib.get_close_matches(parsed.command, commands, n=1)
            hint = f"Did you mean /{near[0]}?" if near else "/help lists them all."
            # A mistyped /unlock still holds the PIN.
            secret = bool(near and rest and commands[near[0]].secret)
            name = "such command" if secret else f"command /{clip(parsed.command, 40)}"
            self.finish(untooled(incoming, secret=secret), fail(f"There is no {name}. {hint}"))
        elif "command" in wanted.parameters:
            self._command(incoming, wanted, parsed.start)
        else:
            args = dict(zip(wanted.parameters, [rest] if rest else [], strict=False))
            if wanted.missing(args):
                self.finish(untooled(incoming), fail("Use it like this: ", code(f"/{wanted.command}")))
            else:
                self._call(incoming, wanted, args)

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
                args["prompt"] = PostedMessages(self.store).key_of(incoming.chat, incoming.replied_to) or "closed"
        self._call(incoming, self.shared.catalogue.by_name["answer_prompt"], args)

    def _plain(self, incoming: Incoming) -> None:
        if incoming.forwarded:
            reply = fail("I never act on a forwarded message. Type the request yourself.")
        else:
            reply = fail("I did not understand that. /help shows what I can do; ", code("!"), " runs a shell command.")
        self.finish(untooled(incoming), reply)

    def _press(self, pressed: Pressed) -> None:
        name, _, choice = pressed.data.partition(":")
        wanted = self.shared.catalogue.by_name.get(name)
        if wanted and wanted.button:
            self.send(GATE, Call(name, {"choice": choice}, Origin.BUTTON, pressed.chat, pressed.turn))
        else:
            self.finish(untooled(pressed), fail("That button does nothing any more."))

    @tool(Risk.HARMLESS, "What I can do", command="help", audited=False)
    def help(self, call: Call) -> Reply:
        return Reply(help_text(self.shared.catalogue))

    @tool(Risk.HARMLESS, "Say hello", command="start", origins=BY_OWNER, audited=False)
    def start_chat(self, call: Call) -> Reply:
        return say("Hello, I am FRIDAY. I run this machine for you.\n\n", *help_text(self.shared.catalogue))

    @tool(Risk.HARMLESS, "The health of each of my parts", command="status", audited=False)
    def status(self, call: Call) -> Reply:
        healths = self.supervisor.health()
        well = all(health.state == "running" for health in healths) and not self.store.fault
        heading = (bold("FRIDAY is well" if well else "FRIDAY has trouble"), f" · memory {size(memory_used())}")
        fault = [f"⚠️ Nothing is being saved: {self.store.fault}."] if self.store.fault else []
        return Reply(lines(heading, *fault, "", *(describe_actor(asdict(health)) for health in healths)))

    @tool(Risk.PRIVATE, "Start afresh, with a new shell", command="new", origins=BY_OWNER)
    def new(self, call: Call) -> Reply:
        for actor in {declared.actor for declared in self.shared.catalogue}:
            self.send(actor, Reset(call.chat))
        return say("🆕 Started afresh.")
