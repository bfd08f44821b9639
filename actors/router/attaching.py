"""Giving every plain message to a waiting program, or to a tmux pane."""

from actors.common.runtime.actor import FridayActor
from actors.common.text.formatting import say
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import BY_OWNER, tool
from actors.messages import NO_EFFECTS, NOTIFIER, PANES, Call, InPane, LeavePane, Prompting, Reply, Show
from actors.router.chat_state import Chats, PasswordWatch


def _key(chat: str) -> str:
    return f"attached:{chat}"


class Attaching:
    def __init__(self, router: FridayActor, chats: Chats) -> None:
        self._router = router
        self._chats = chats

    def note_prompt(self, news: Prompting) -> None:
        chat = self._chats[news.chat]
        # After a restart, of FRIDAY or of the router.
        if news.command and not chat.attached and self._router.store.get(_key(news.chat)) == news.command:
            chat.attached = news.shell
        if chat.attached == news.shell and not news.command:
            self.let_go(news.chat)
            self._router.send(NOTIFIER, Show(news.chat, ("Detached: that program has ended.",)))

    def let_go(self, chat: str) -> None:
        self._chats[chat].attached = None
        self._router.store.set(_key(chat), None)

    def note_pane(self, news: InPane) -> None:
        self._chats[news.chat].pane = news if news.heading else None
        if news.heading and self._chats[news.chat].attached:
            self.let_go(news.chat)
        # The password may be on its way, and would now be taken for a request.
        if news.wants_password and not news.heading:
            self._chats.watch_password(news.chat, PasswordWatch.AWAITED)

    def leave_pane(self, chat: str) -> None:
        self._chats[chat].pane = None
        if PANES in self._router.supervisor:
            self._router.send(PANES, LeavePane(chat))

    @tool(NO_EFFECTS, "Send every plain message to the waiting program", origins=BY_OWNER)
    def attach(self, call: Call) -> Reply:
        chat = self._chats[call.chat]
        replied = [prompt for prompt in chat.prompts.values() if prompt.message == call.turn.replied_to]
        prompts = replied if replied and call.turn.replied_to else list(chat.prompts.values())
        if not prompts:
            raise Refusal("No program is waiting for input here. Start one, like !python3, and then /attach.")
        if len(prompts) > 1:
            raise Refusal("Several programs are waiting. Send /attach as a reply to the one you mean.")
        self.leave_pane(call.chat)
        chat.attached = prompts[0].shell
        self._router.store.set(_key(call.chat), prompts[0].command)
        return say("🔗 Attached: every plain message now goes to that program, until /detach.")

    @tool(
        NO_EFFECTS, "Take plain messages back from that program", command="detach", origins=BY_OWNER, while_locked=True
    )
    def detach(self, call: Call) -> Reply:
        was_attached, was_in_pane = self._chats[call.chat].attached, self._chats[call.chat].pane
        self.let_go(call.chat)
        self.leave_pane(call.chat)
        if was_in_pane:
            return say("Detached. The pane goes on.")
        return say(
            "Detached. The program goes on, and > still reaches it." if was_attached else "This chat is not attached."
        )
