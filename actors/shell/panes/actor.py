"""The panes actor: one live screen for each chat, and typing into its pane."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from actors.common.machine.portable import tmux
from actors.common.runtime.actor import Shared
from actors.common.runtime.task import Task
from actors.common.runtime.task_actor import TaskActor
from actors.common.storage.lock import Lock
from actors.common.text.formatting import fail, one_line
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import BY_OWNER, BY_TYPING, Reach, tool
from actors.messages import (
    CHANGES_MACHINE,
    NOTIFIER,
    READS_FILES,
    ROUTER,
    TERMINAL,
    InPane,
    LeavePane,
    Reply,
    Show,
)
from actors.shell.keys import KEYS, as_the_program_wants, named_keys
from actors.shell.orders import LONGEST_ANSWER, STALE_ANSWER_AFTER
from actors.shell.panes import picking
from actors.shell.panes.view import Sight, View, sight_of
from actors.shell.progress import wants_password
from supervisors.actor import Link
from supervisors.side_work import waiting

LOOK_EVERY = 1
IDLE_MINUTES = 30
# A program that comes to the front this soon after a key is that key's doing.
EFFECT_WITHIN = 0.15
_HOW = "Plain messages are typed here, until /detach."
_OVER = "This chat is no longer attached to that pane, so nothing was typed. /attach lists the panes."


class PanesActor(TaskActor):
    def __init__(self, link: Link, shared: Shared) -> None:
        super().__init__(link, shared)
        self._lock = Lock(self.settings.data_dir)
        self._views: dict[str, View] = {}

    def close(self) -> None:
        super().close()
        for view in list(self._views.values()):
            self._leave(view, "Detached, since FRIDAY stopped.")

    def receive(self, message: object) -> None:
        match message:
            case LeavePane(chat):
                if view := self._views.get(chat):
                    self._leave(view, "Detached.")
            case _:
                super().receive(message)

    # On the actor's thread

    def _is_current(self, view: View) -> bool:
        return self._views.get(view.chat) is view

    def _enter(self, view: View) -> None:
        if earlier := self._views.get(view.chat):
            self._leave(earlier, "Detached.")
        self._views[view.chat] = view
        self._show(view, _HOW)
        self.later(LOOK_EVERY, partial(self._watch, view))

    def _leave(self, view: View, why: str) -> None:
        if self._is_current(view):
            del self._views[view.chat]
            self.send(ROUTER, InPane(view.chat, "", wants_password(view.sight.progress)))
            self.send(NOTIFIER, Show(view.chat, view.body(why), view.key))

    def _show(self, view: View, note: str, *, is_news: bool = True, anew: bool = False) -> None:
        """With `anew` it moves below the owner's message."""
        if self._is_current(view):
            self.send(ROUTER, InPane(view.chat, view.heading, wants_password(view.sight.progress)))
            show = Show(view.chat, view.body(note), view.key, "open", buttons=view.keypad(), ring=anew)
            self.send(NOTIFIER, show if is_news else replace(show, stage="preview"))

    def _watch(self, view: View) -> None:
        def look() -> Sight | str:
            try:
                return self._sight(view)
            except (Refusal, OSError) as trouble:
                return str(trouble)

        def looked(sight: Sight | str) -> None:
            if isinstance(sight, str):
                self._leave(view, f"Detached. {sight}")
                return
            # What was typed meanwhile has a later look of its own.
            if sight is not view.sight and not view.is_busy and view.used_at < began:
                view.sight = sight
                self._show(view, _HOW, is_news=False)
            self.later(LOOK_EVERY, partial(self._watch, view))

        began = time.monotonic()
        if view.chat != TERMINAL and self._lock.state().locked:
            self._leave(view, "Detached by the lock.")
        elif began - view.used_at > 60 * IDLE_MINUTES:
            self._leave(view, f"Detached after {IDLE_MINUTES} minutes without a key.")
        elif self._is_current(view):
            self.beside(look, looked)

    # Beside it

    def _sight(self, view: View) -> Sight:
        with waiting():
            look = self.shared.machine(view.host, "/", lambda: None).do(tmux.look, view.pane.id)
        return view.sight if look == view.sight.look else sight_of(look, self.shared.redact)

    def _act(self, task: Task, view: View, action: Callable[[], str], *, anew: bool) -> None:
        """Whatever comes of it, the owner is shown the screen after it. `action` gives the note to stand under that."""
        note, view.is_busy = _HOW, True
        try:
            with waiting():
                note = action()
            task.pause(EFFECT_WITHIN)
        finally:
            try:
                view.sight = self._sight(view)
                view.acknowledge()
                self.soon(partial(self._show, view, note, anew=anew))
            except Refusal as refusal:
                self.soon(partial(self._leave, view, f"Detached. {refusal}"))
            finally:
                view.is_busy = False

    @tool(
        READS_FILES,
        "Show a tmux pane, or give every plain message to the waiting program",
        reach=Reach.ANY_HOST,
        action=lambda choice="", **_: "Attach to the tmux pane {choice}" if choice else "List the tmux panes",
        command="attach [pane]",
        origins=BY_OWNER,
        button=True,
        line="pane",
    )
    def attach_pane(self, task: Task, *, choice: str = "") -> Reply:
        with waiting():
            panes = task.machine.do(tmux.panes)
        if not panes:
            raise Refusal("No program is waiting for input here, and tmux has no panes.")
        meant = picking.meant_by(choice, panes) if choice else []
        if len(meant) != 1:
            is_unknown = choice and not meant and choice.lower() != "panes"
            return picking.listing(
                "No pane has that name. These do exist:" if is_unknown else "Which pane?", meant or panes
            )
        with waiting():
            sight = sight_of(task.machine.do(tmux.look, meant[0].id), self.shared.redact)
        view = View(task.call.chat, task.call.host or "", meant[0], sight, sight)
        self.soon(partial(self._enter, view))
        return Reply()

    @tool(CHANGES_MACHINE, "Type into a tmux pane", origins=BY_TYPING, approved_by=BY_TYPING, secret=True, line="pane")
    def type_in_pane(self, task: Task, *, text: str, repaired: str = "") -> Reply:
        """It may be a password, so it is deleted unless the reply says otherwise, and the audit gets it as a detail."""
        view = self._views.get(task.call.chat)
        if view is None:
            self.send(ROUTER, InPane(task.call.chat, "", wants_password=False))
            raise Refusal(_OVER)
        known, now, machine = view.known, self._sight(view), self.shared.machine(view.host, "/", task.check)
        is_asked_for = any(wants_password(sight.progress) for sight in (known, view.sight, now))
        is_secret = is_asked_for or hash(text) in view.passwords
        if is_secret and len(text) > len("yes"):
            view.passwords.add(hash(text))
        keys = None if is_secret else named_keys(repaired or text, now.progress)
        typed = text if is_secret else repaired or text

        def type_it() -> str:
            if is_secret and not wants_password(now.progress):
                raise Refusal("The password prompt is over, so I deleted that and typed nothing.")
            self._refuse_if_unseen(task, view, now)
            if len(typed.encode()) > LONGEST_ANSWER:
                raise Refusal(f"That is over {LONGEST_ANSWER} bytes, so nothing was typed.")
            if is_secret:
                self.shared.redact.hide(view.id, typed)
            if keys:
                sent = as_the_program_wants(keys, application_keys=now.look.has_application_keys)
                machine.do(tmux.press, view.pane.id, known.look.front, sent)
            elif not machine.do(tmux.type_line, view.pane.id, known.look.front, typed, is_secret=is_secret):
                return "That text did not appear, so I did not press Enter."
            return _HOW

        try:
            self._act(task, view, type_it, anew=True)
        except Refusal as refusal:
            return replace(refusal.as_reply(), keep_message=not is_secret, detail=f"{view.name}: not typed")
        what = "a password" if is_secret else one_line(self.shared.redact.strictly(typed), 200)
        return Reply(keep_message=not is_secret, detail=f"{view.name}, {known.look.program}: {what}")

    @staticmethod
    def _refuse_if_unseen(task: Task, view: View, now: Sight) -> None:
        sent_at = task.call.turn.sent_at
        if time.time() - sent_at > STALE_ANSWER_AFTER:
            raise Refusal("That took too long to reach me, so nothing was typed. Send it again if it still holds.")
        # Telegram dates a message to the second.
        was_sent_before = min(sent_at + 1, time.time() - task.age) < view.known_since
        if now.look.front != view.known.look.front or was_sent_before:
            raise Refusal(
                f"The program in front has changed (it is now {now.look.program}), so nothing was typed. "
                "Send it again if it is meant for this one."
            )

    @tool(
        CHANGES_MACHINE,
        "Press a key in a tmux pane",
        action="Press a key in a tmux pane",
        origins=BY_OWNER,
        approved_by=BY_OWNER,
        button=True,
        line="pane",
    )
    def press_in_pane(self, task: Task, *, choice: str) -> Reply:
        view, (view_id, _, rest) = self._views.get(task.call.chat), choice.partition(":")
        mark, _, key = rest.partition(":")
        if view is None or view.id != view_id:
            return replace(fail(_OVER), removes_buttons=True)
        if key not in KEYS:
            self.soon(partial(self._leave, view, "Detached."))
            return Reply(detail="detached")
        now, (label, keys) = self._sight(view), KEYS[key]

        def press() -> str:
            if now.mark != mark:
                raise Refusal(f"The program in front has changed (it is now {now.look.program}), so no key was sent.")
            sent = as_the_program_wants(keys, application_keys=now.look.has_application_keys)
            self.shared.machine(view.host, "/", task.check).do(tmux.press, view.pane.id, now.look.front, sent)
            return _HOW

        self._act(task, view, press, anew=False)
        return Reply(detail=f"{view.name}, {now.look.program}: {label}")
