"""The call, or the answer, that follows from where a message goes."""

from dataclasses import replace

from actors.common.machine.destinations import ALL
from actors.common.runtime.actor import FridayActor
from actors.common.storage.commands import Commands
from actors.common.storage.lock import Lock
from actors.common.text.formatting import code, fail, say
from actors.common.toolkit.refusal import Refusal
from actors.messages import (
    GATE,
    PICTURE_SUFFIXES,
    Body,
    Reply,
    Step,
    StoppedEarly,
    Superseded,
    Upload,
)
from actors.router import drafts
from actors.router.chat_state import Chats, ChatState, PasswordWatch
from actors.router.drafts import DirectReply, Draft
from actors.router.elsewhere import after_host
from actors.router.help import small_talk
from actors.router.recipients import Route, Scene, To
from supervisors.record import record

EDITABLE_COMMANDS = 50
_BEGIN_WITH: Body = ("begin with ", code("> "))


@record
class Aside:
    """A request that /on has taken out of its message, and the host that was named."""

    scene: Scene
    host: str


class Drafting:
    def __init__(self, router: FridayActor, chats: Chats, lock: Lock) -> None:
        self._router = router
        self._chats = chats
        self._lock = lock

    def draft(self, scene: Scene, decided: Route) -> Draft | DirectReply | Aside | Step | None:
        """None if it takes steps or buttons."""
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
            case To.SLASH if scene.parsed.command == "attach" and chat.prompts and " " not in text:
                return Draft(tools["attach"], {})
            case To.PANE:
                start = scene.parsed.start if scene.parsed.kind == "answer" else 0
                args = {"text": incoming.text[start:], "repaired": drafts.as_meant(incoming, start)}
                return Draft(tools["type_in_pane"], args)
            case To.SLASH:
                if scene.follow_up and scene.parsed.command == "cancel":
                    self._router.send(GATE, StoppedEarly(incoming.chat))
                other = self._for_named_host(scene) or drafts.for_service(catalogue, hosts, incoming, scene.parsed)
                return other or drafts.from_slash(catalogue, hosts, incoming, scene.parsed)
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
            case To.UPLOADS if self._are_for_model(incoming.uploads):
                return Draft(tools["converse"], {"text": text, "forwarded": incoming.forwarded})
            case To.QUOTED_FILES if self._are_for_model(incoming.quoted_uploads):
                return Draft(tools["converse"], {"text": text}, takes_quoted_files=True)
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
                    found = scene.rules.match(drafts.as_meant(incoming, 0)) or found
                return Draft(found.tool, found.args, host=found.host)
            case To.FOLLOW_UP if scene.follow_up:
                return drafts.from_follow_up(catalogue, scene.follow_up, incoming)
            case To.PROMPT_HINT:
                return DirectReply(
                    fail(("A command is waiting. To answer it, "), *_BEGIN_WITH, ", or reply to its latest message.")
                )
            case To.LOCATION:
                return drafts.from_location(catalogue, scene.follow_up, incoming)
            case To.BARE_COMMAND:
                return drafts.from_command(tools["run_bare"], incoming, 0)
            case To.QUOTED_FILES:
                chat.just_uploaded = True
                return Draft(tools["add_documents"], {"question": text}, takes_quoted_files=True)
            case To.NAMED_FILES if step := scene.named_files:
                return Draft(tools[step.tool], dict(step.args), host=step.host)
            case To.READINGS | To.GUESS:
                return None
            case To.DOCUMENTS:
                chat.just_uploaded = False
                return Draft(tools["ask_documents"], {"question": text})
            case To.MODEL:
                return Draft(tools["converse"], {"text": text})
            case To.SUGGESTIONS:
                courtesy = small_talk(text)
                return DirectReply(Reply(courtesy)) if courtesy else None
        return DirectReply(Reply())

    def _are_for_model(self, uploads: tuple[Upload, ...]) -> bool:
        return self._router.settings.has_model and all(
            upload.kind == "photo" or upload.name.lower().endswith(PICTURE_SUFFIXES) for upload in uploads
        )

    def _for_edited(self, scene: Scene) -> Draft | DirectReply | Aside:
        """It is offered for the host that the message ran on, wherever the chat is by now."""
        router, incoming = self._router, scene.incoming
        router.send(GATE, Superseded(incoming.chat, incoming.turn.message))
        if named := self._for_named_host(scene):
            return named
        draft = drafts.from_bang(router.shared.catalogue, incoming, scene.parsed.start)
        ran = Commands(router.store).latest(incoming.chat, EDITABLE_COMMANDS)
        host = next((command.host for command in ran if command.turn.message == incoming.turn.message), None)
        return replace(draft, host=host) if isinstance(draft, Draft) else draft

    def _for_named_host(self, scene: Scene) -> DirectReply | Aside | None:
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
        return Aside(inner, host)

    def _explain_deletion(self, scene: Scene, why: To) -> Reply:
        if why is To.NOWHERE_EDIT:
            return fail("I deleted that, in case it held your PIN or a password. Send it as a new message.")
        if why is To.NOWHERE_PIN:
            return fail("🔒 FRIDAY is locked. I deleted that, in case it held your PIN. ", *self._lock.how_to_open())
        self._chats.watch_password(scene.incoming.chat, PasswordWatch.WARNED if scene.chat.awaits_input else None)
        return fail(
            "🔑 That came after a password prompt, so I took it for a password: deleted, and sent nowhere. ",
            "To answer a prompt, ",
            *_BEGIN_WITH,
            ". If it was no password, send it again once that is over.",
        )
