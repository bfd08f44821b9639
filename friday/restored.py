"""The first start after a restore."""

import time

from actors.approvals.audit import Audit
from actors.common.runtime.actor import Shared
from actors.common.storage.commands import Commands
from actors.common.storage.inbox import Inbox
from actors.messages import Bookmark

RESTORED = "restored"


def take_over_if_restored(shared: Shared) -> None:
    """The FRIDAY that was backed up went on until now. It has answered what was open, and done what fell due."""
    store = shared.store
    if not store.get(RESTORED):
        return
    inbox, commands = Inbox(store), Commands(store)
    for row in inbox.unfinished():
        inbox.finish(row["turn"])
    for command in commands.running():
        commands.move(Bookmark(command.id, None))
    Audit(shared).abandon_questions()
    store.set("rebuilt_at", str(time.time()))
    store.set(RESTORED, None)
