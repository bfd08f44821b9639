"""What the last run left unfinished."""

from collections.abc import Iterator

from actors.common.storage.inbox import Inbox
from actors.common.storage.store import Store
from actors.common.text.formatting import code
from actors.messages import Body, Call, Origin, Reply, Result, Turn
from actors.notifier.outbox import Outbox


def interrupted_turns(store: Store) -> Iterator[Result]:
    """A report for each turn that got no answer. Call it before any actor starts."""
    Outbox(store).ground_all()
    inbox = Inbox(store)
    for row in inbox.unfinished():
        what = code(row["text"]) if row["text"] else "this"
        started = row["state"] == "started"
        body: Body = (
            ("⚠️ Interrupted: FRIDAY stopped during ", what, ". It may have run in part, and I will not run it again.")
            if started
            else (
                "⚠️ Interrupted: FRIDAY stopped before acting on this. Nothing was run; send it again if you want it.",
            )
        )
        secret = bool(row["secret"]) or bool(row["state"] == "received" and inbox.password_state(row["chat"]))
        call = Call("", {}, Origin.TYPED, row["chat"], Turn(row["turn"], row["message"], row["sent_at"]), secret=secret)
        # The gate reports on a question by editing it.
        yield Result(call, Reply() if row["state"] == "asked" else Reply(body, ok=False, apart=True))
