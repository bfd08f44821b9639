"""Carrying out the decision on who gets a message."""

from dataclasses import replace

from actors.common.machine.destinations import ALL
from actors.common.machine.labels import label_of
from actors.common.machine.whereabouts import Whereabouts
from actors.common.runtime.actor import FridayActor
from actors.common.storage.commands import Commands
from actors.common.storage.lock import Lock
from actors.common.text.answers import verdict_of
from actors.common.text.formatting import code, fail, lines, say
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import Reach, Tool
from actors.messages import (
    GATE,
    NOTIFIER,
    ROUTER,
    TERMINAL,
    Answer,
    AskedFor,
    Body,
    Button,
    Call,
    Incoming,
    Origin,
    Reply,
    Response,
    Status,
    StoppedEarly,
    Superseded,
    Working,
)
from actors.router import drafts
from actors.router.chat_state import Chats, ChatState, PasswordWatch
from actors.router.drafts import DirectReply, Draft
from actors.router.elsewhere import after_host
from actors.router.help import small_talk, suggestions
from actors.router.recipients import Route, Scene, To, route
from actors.router.rules import Rules

EDITABLE_COMMANDS = 50
_BEGIN_WITH: Body = ("begin with ", code("> "))


class Dispatch:
    def __init__(self, router: FridayActor, chats: Chats, lock: Lock) -> None:
        self._router = router
        self._chats = chats
        self._lock = lock
        # By turn: where the chat was when a voice note, or a message that waits behind one, was sent.
        self._sent_on: dict[str, str] = {}
        self._rules = Rules(router.shared.catalogue, router.shared.hosts)

    @property
    def rules(self) -> Rules:
        """Those of the tools that there are now."""
        if self._rules.catalogue is not self._router.shared.catalogue:
            self._rules = Rules(self._router.shared.catalogue, self._router.shared.hosts)
        return self._rules

    def take(self, incoming: Incoming, *, is_due: bool = False) -> None:
        router, chat = self._router, self._chats[incoming.chat]
        scene = Scene(
            incoming,
            chat,
            self._chats.questions,
            self.rules,
            router.shared.catalogue.by_command,
            locked=incoming.chat != TERMINAL and self._lock.state().locked,
            # Without remote control, the gate says why nothing else is answered.
            has_model=router.settings.has_model or router.shared.mode == "questions",
            is_due=is_due,
        )
        decided = route(scene)
        if not self._passed_on(scene, decided):
            outcome = self._draft(scene, decided)
            if isinstance(outcome, Draft) and outcome.host is not None:
                outcome = drafts.on_host(router.shared.catalogue, outcome)
            if decided.to not in (To.NOWHERE_PIN, To.NOWHERE_EDIT, To.NOWHERE_PASSWORD):
                chat.follow_up = None
            self._submit(incoming, outcome)
            router.release(incoming.turn.id)

    def _passed_on(self, scene: Scene, decided: Route) -> bool:
        """Whether it went somewhere that needs no call made of it."""
        router, incoming, chat = self._router, scene.incoming, scene.chat
        if decided.to in (To.LATER, To.BEHIND_VOICE):
            router.hold(incoming.turn.id)
            waiting_in = chat.early if decided.to is To.LATER else chat.behind_voice
            waiting_in.append(incoming)
            if decided.to is To.BEHIND_VOICE:
                self._note_host(incoming)
            return True
        if decided.claim and decided.claim.prompts:
            router.send(GATE, Answer(incoming.chat, incoming.turn, incoming.text, decided.claim.prompts))
        elif decided.to is To.TRANSCRIBER:
            self._transcribe(incoming)
        else:
            return False
        router.release(incoming.turn.id)
        return True

    def _draft(self, scene: Scene, decided: Route) -> Draft | DirectReply:
        incoming, chat, text = scene.incoming, scene.chat, scene.incoming.text.strip()
        catalogue = self._router.shared.catalogue
        tools, hosts = catalogue.by_name, self._router.shared.hosts
        match decided.to:
            case To.NOWHERE_PIN | To.NOWHERE_EDIT | To.NOWHERE_PASSWORD:
                return DirectReply(self._explain_deletion(scene, decided.to), secret=True)
            case To.QUESTION if decided.claim:
                return DirectReply(fail(decided.claim.complaint))
            case To.NEVER_MIND:
                return DirectReply(say("Never mind, then."))
            case To.CANCEL:
                return Draft(tools["cancel"], {})
            case To.SLASH:
                if scene.follow_up and scene.parsed.command == "cancel":
                    self._router.send(GATE, StoppedEarly(incoming.chat))
                return self._for_named_host(scene) or drafts.from_slash(catalogue, hosts, incoming, scene.parsed)
            case To.SHELL:
                return drafts.from_bang(catalogue, incoming, scene.parsed.start)
            case To.EDITED_COMMAND:
                return self._for_edited(scene)
            case To.EDITOR if chat.editing:
                return Draft(
                    tools["take_edit"], {"path": chat.editing.path, "text": incoming.text}, host=chat.editing.host
                )
            case To.PROMPT if decided.is_bare and not decided.prompts:
                return DirectReply(fail("It is busy, so I sent that nowhere. /detach gives you the chat back."))
            case To.PROMPT if not decided.prompts and chat.prompts:
                over = "Nothing is waiting for that answer, so I deleted it. Another prompt is open: reply to that."
                return DirectReply(fail(over), secret=True)
            case To.PROMPT:
                is_over = len(decided.prompts) < 2 and self._chats.stop_watching_password(incoming.chat)
                start = 0 if decided.is_bare else scene.parsed.start
                return drafts.from_answer(
                    tools["answer_prompt"], incoming, start, decided.prompts, password_is_over=is_over
                )
            case To.UPLOADS:
                draft = drafts.from_uploads(tools["add_documents"], incoming)
                chat.just_uploaded = isinstance(draft, Draft)
                return draft
            case To.UNREADABLE:
                return DirectReply(fail("I can read text and files, but not that."))
            case To.FORWARD if self._router.settings.has_model:
                return Draft(tools["converse"], {"text": text, "forwarded": True})
            case To.FORWARD:
                return DirectReply(fail("I never act on a forwarded message. Type the request yourself."))
            case To.RULE if found := decided.found:
                if found.tool.holds_command(**found.args):
                    found = self.rules.match(drafts.as_meant(incoming, 0)) or found
                return Draft(found.tool, found.args, host=found.host)
            case To.FOLLOW_UP if scene.follow_up:
                return drafts.from_follow_up(catalogue, scene.follow_up, incoming)
            case To.PROMPT_HINT:
                return DirectReply(
                    fail(("A command is waiting. To answer it, "), *_BEGIN_WITH, ", or reply to its latest message.")
                )
            case To.DOCUMENTS:
                chat.just_uploaded = False
                return Draft(tools["ask_documents"], {"question": text})
            case To.MODEL:
                return Draft(tools["converse"], {"text": text})
            case To.SUGGESTIONS:
                courtesy = small_talk(catalogue, text)
                return DirectReply(Reply(courtesy) if courtesy else fail(*suggestions(catalogue, text)))
        return DirectReply(Reply())

    def _for_edited(self, scene: Scene) -> Draft | DirectReply:
        """It is offered for the host that the message ran on, wherever the chat is by now."""
        router, incoming = self._router, scene.incoming
        router.send(GATE, Superseded(incoming.chat, incoming.turn.message))
        if named := self._for_named_host(scene):
            return named
        draft = drafts.from_bang(router.shared.catalogue, incoming, scene.parsed.start)
        ran = Commands(router.store).latest(incoming.chat, EDITABLE_COMMANDS)
        host = next((command.host for command in ran if command.turn.message == incoming.turn.message), None)
        return replace(draft, host=host) if isinstance(draft, Draft) else draft

    def _for_named_host(self, scene: Scene) -> Draft | DirectReply | None:
        """/on with a request: that is routed as if nothing else were going on in the chat."""
        name, request = after_host(scene.incoming, scene.parsed.start) if scene.parsed.command == "on" else ("", None)
        if request is None:
            return None
        try:
            host = ALL if name.lower() == ALL else self._router.shared.hosts.known(name)
        except Refusal as refusal:
            return DirectReply(refusal.as_reply())
        inner = replace(
            scene,
            incoming=request,
            chat=ChatState(),
            questions=(),
            locked=False,
            has_model=scene.has_model and host != ALL,
        )
        second = request.text.removeprefix("and ").split()[0].strip(",")
        if inner.parsed.command == "on" or second.lower() in self._router.shared.hosts.destinations:
            return DirectReply(fail("Name one host, or all."))
        draft = self._draft(inner, Route(To.SHELL) if request.edited else route(inner))
        return replace(draft, host=host) if isinstance(draft, Draft) else draft

    def _explain_deletion(self, scene: Scene, why: To) -> Reply:
        if why is To.NOWHERE_EDIT:
            return fail("I deleted that, in case it held your PIN. An edit does nothing: send it as a new message.")
        if why is To.NOWHERE_PIN:
            return fail("🔒 FRIDAY is locked. I deleted that, in case it held your PIN. ", *self._lock.how_to_open())
        self._chats.watch_password(scene.incoming.chat, PasswordWatch.WARNED if scene.chat.awaits_input else None)
        return fail(
            "🔑 That came after a password prompt, so I took it for a password: deleted, and sent nowhere. ",
            "To answer a prompt, ",
            *_BEGIN_WITH,
            ". If it was no password, send it again once that is over.",
        )

    def _submit(self, incoming: Incoming, draft: Draft | DirectReply) -> None:
        router, sent_on = self._router, self._sent_on.pop(incoming.turn.id, None)
        if isinstance(draft, DirectReply):
            router.respond(incoming, draft.reply, secret=draft.secret)
            return
        wanted = draft.tool
        if wanted.secret:
            router.inbox.mark_secret(incoming.turn)
        if wanted.takes_command:
            self._chats.stop_watching_password(incoming.chat)
        is_about_a_host = wanted.reach is not Reach.NONE or wanted.effects.converses
        call = Call(
            wanted.name,
            draft.args,
            incoming.origin,
            incoming.chat,
            incoming.turn,
            extra_caution=draft.extra_caution,
            secret=wanted.secret,
            uploads=incoming.uploads or (incoming.quoted_uploads if wanted.takes_quoted_files else ()),
            host=sent_on if draft.host is None and is_about_a_host else draft.host,
            # The owner may take the program in front, such as ssh, to be where this goes.
            names_host=not wanted.takes_command
            and any(p.is_relayed for p in self._chats[incoming.chat].prompts.values()),
        )
        self.submit(wanted, call)

    def submit(self, wanted: Tool, call: Call) -> None:
        """To the gate, or else ask for what it lacks."""
        missing = wanted.missing(call.args)
        if not missing:
            self._router.send(GATE, call)
            return
        self._chats[call.chat].follow_up = AskedFor(call, missing[0])
        choices = enumerate(wanted.parameters[missing[0]].choices)
        buttons = tuple((Button(choice, "choose", f"{call.id}:{number}"),) for number, choice in choices)
        question = wanted.asks.get(missing[0], f"What is the {missing[0]}?")
        self._router.send(
            NOTIFIER, Response(call.chat, call.turn, Reply(lines(label_of(call), question), buttons=buttons))
        )

    def _note_host(self, incoming: Incoming) -> None:
        """An /on that is sent later does not wait."""
        self._sent_on[incoming.turn.id] = Whereabouts(self._router.store).host_of(incoming.chat)

    def _transcribe(self, incoming: Incoming) -> None:
        # A forwarded note or an audio file may be someone else's speech.
        args = {"language": incoming.language, "own": incoming.uploads[0].kind == "voice" and not incoming.forwarded}
        self._chats[incoming.chat].behind_voice.append(incoming.turn.id)
        self._note_host(incoming)
        self._router.send(NOTIFIER, Working(incoming.chat, incoming.turn))
        call = Call("transcribe", args, Origin.TYPED, incoming.chat, incoming.turn, ROUTER, uploads=incoming.uploads)
        self._router.send(GATE, call)

    def heard(self, call: Call, reply: Reply) -> None:
        """A voice note has been transcribed, so it and what waited behind it can go."""
        transcript, line = reply.owners_words, self._chats[call.chat].behind_voice
        if verdict_of(transcript) == "approve":
            refusal = fail(f"🎤 {transcript}\n\nA voice note cannot approve anything. Use the button, or type it.")
            self._router.send(NOTIFIER, Response(call.chat, call.turn, refusal))
        elif transcript:
            self.take(Incoming(call.chat, replace(call.turn, heard=transcript), transcript, Origin.VOICE), is_due=True)
        else:
            self._router.send(NOTIFIER, Response(call.chat, call.turn, reply))
        if reply.status is Status.CANCELLED:
            self.drop_behind_voice(call.chat)
        self._sent_on.pop(call.turn.id, None)
        if call.turn.id in line:
            line.remove(call.turn.id)
        while line and isinstance(waiting := line[0], Incoming):
            line.popleft()
            self.take(waiting, is_due=True)

    def drop_behind_voice(self, chat: str) -> None:
        line = self._chats[chat].behind_voice
        dropped = replace(
            fail("🚫 Dropped, while it waited behind a voice note. Nothing was run."), as_new_message=True
        )
        while line:
            if isinstance(waiting := line.popleft(), Incoming):
                self._router.respond(waiting, dropped)
                self._router.release(waiting.turn.id)
                self._sent_on.pop(waiting.turn.id, None)
