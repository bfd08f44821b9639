"""What the last run left unfinished."""

from collections.abc import Callable, Iterator

from actors.common.storage.commands import Commands
from actors.common.storage.inbox import Inbox
from actors.common.storage.store import Store
from actors.common.text.formatting import code
from actors.messages import NOTIFIER, Body, Reply, Response, Status, Turn
from actors.notifier.outbox import Outbox


def interrupted_turns(store: Store, awaits_password: Callable[[str], object]) -> Iterator[Response]:
    """A report for each turn that got no answer. Call it before any actor starts."""
    Outbox(store).ground_all()
    inbox = Inbox(store)
    running = Commands(store).running()
    will_be_answered = {command.turn.id for command in running if command.reply_to == NOTIFIER}
    for row in (row for row in inbox.unfinished() if row["turn"] not in will_be_answered):
        what = code(row["text"]) if row["text"] else "this"
        body: Body = ("⚠️ Interrupted: FRIDAY stopped during ", what, ".")
        if any(command.turn.id == row["turn"] for command in running):
            body += (" The commands that it had started go on, and I will tell you how each ends.",)
        elif row["state"] == "started":
            body += (" It may have run in part, and I will not run it again.",)
        else:
            body = (
                ("⚠️ Interrupted: FRIDAY stopped before acting on "),
                what,
                ". Nothing was run; send it again if you want it.",
            )
        secret = bool(row["secret"]) or bool(row["state"] == "received" and awaits_password(row["chat"]))
        turn = Turn(row["turn"], row["message"], row["sent_at"])
        # The gate reports on a question by editing it.
        reply = Reply() if row["state"] == "asked" else Reply(body, Status.INTERRUPTED, as_new_message=True)
        yield Response(row["chat"], turn, reply, secret)
