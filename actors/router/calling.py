"""From a draft to a call at the gate."""

from dataclasses import replace

from actors.common.machine.labels import label_of
from actors.common.runtime.actor import FridayActor
from actors.common.text.formatting import lines
from actors.common.toolkit.tool import Reach, Tool
from actors.messages import GATE, NOTIFIER, AskedFor, Button, Call, Incoming, Reply, Response, Source
from actors.router import drafts
from actors.router.chat_state import Chats
from actors.router.drafts import DirectReply, Draft
from actors.router.talk import Talk

_NOT_THE_LAST = "Other things may have been done since, which cannot be undone."


class Calling:
    def __init__(self, router: FridayActor, chats: Chats) -> None:
        self._router = router
        self._chats = chats

    def call(self, incoming: Incoming, draft: Draft | DirectReply, sent_on: str | None = None) -> Call | None:
        """The call, unless the turn has been answered without one. `sent_on` is where the chat was at the time."""
        router, chat = self._router, self._chats[incoming.chat]
        if isinstance(draft, Draft) and draft.host is not None:
            draft = drafts.on_host(router.shared.catalogue, draft)
        if isinstance(draft, DirectReply):
            router.respond(incoming, draft.reply, secret=draft.secret)
            return None
        draft = self._with_context(incoming, draft)
        wanted = draft.tool
        if wanted.secret:
            router.inbox.mark_secret(incoming.turn)
        if wanted.takes_command:
            self._chats.stop_watching_password(incoming.chat)
        if wanted.takes_command or wanted.effects.converses:
            chat.talk = Talk(incoming.turn.sent_at, is_with_model=wanted.effects.converses)
        else:
            chat.talk = chat.talk.interrupted()
        if wanted.effects.changes or wanted.effects.stores:
            chat.is_changing = True
        takes_quoted_files = wanted.takes_quoted_files or draft.takes_quoted_files
        is_about_a_host = wanted.reach is not Reach.NONE or wanted.effects.converses
        call = Call(
            wanted.name,
            draft.args,
            incoming.origin,
            incoming.chat,
            incoming.turn,
            extra_caution=draft.extra_caution,
            secret=wanted.secret,
            source=draft.source,
            uploads=incoming.uploads or (incoming.quoted_uploads if takes_quoted_files else ()),
            host=sent_on if draft.host is None and is_about_a_host else draft.host,
            # The owner may take the program in front, such as ssh, to be where this goes.
            names_host=not wanted.takes_command and any(prompt.is_relayed for prompt in chat.prompts.values()),
            is_guess=draft.is_guess,
        )
        return call if self.submit(wanted, call) else None

    def _with_context(self, incoming: Incoming, draft: Draft) -> Draft:
        """With what the message replies to, and what it was before an edit."""
        wanted, chat, turn = draft.tool, self._chats[incoming.chat], incoming.turn
        quoted = turn.excerpt or turn.quoted or ", ".join(upload.name for upload in incoming.quoted_uploads)
        if wanted.quoted_fills and quoted and drafts.points_elsewhere(draft.args.get(wanted.quoted_fills, "")):
            args = {**draft.args, wanted.quoted_fills: quoted}
            draft = replace(draft, args=args, source=Source.OUTSIDE | Source.PRIVATE)
        if incoming.edited:
            made = chat.requests.subjects_of(turn.message)
            if wanted.amends and len(made) == 1 and (step := wanted.amends(draft.args, made[0])):
                draft = replace(draft, tool=self._router.shared.catalogue.by_name[step.tool], args=dict(step.args))
            is_second = made and draft.tool is wanted and wanted.effects.stores
            draft = replace(
                draft, extra_caution=drafts.EDITED + (" What it saved before will stay." if is_second else "")
            )
        if wanted.undoes and (chat.in_line or chat.is_changing or not chat.changes_in_a_row):
            draft = replace(draft, extra_caution=draft.extra_caution or _NOT_THE_LAST)
        return draft

    def submit(self, wanted: Tool, call: Call) -> bool:
        """To the gate, or else ask for what it lacks."""
        missing = wanted.missing(call.args)
        if not missing:
            self._router.send(GATE, call)
            return True
        self._chats[call.chat].follow_up = AskedFor(call, missing[0])
        choices = enumerate(wanted.parameters[missing[0]].choices)
        buttons = tuple((Button(choice, "choose", f"{call.id}:{number}"),) for number, choice in choices)
        question = wanted.asks.get(missing[0], f"What is the {missing[0]}?")
        self._router.send(
            NOTIFIER, Response(call.chat, call.turn, Reply(lines(label_of(call), question), buttons=buttons))
        )
        return False
