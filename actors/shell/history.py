"""What the owner has run, and running it again."""

from dataclasses import replace

from actors.common.machine.labels import place_of
from actors.common.machine.whereabouts import Whereabouts
from actors.common.runtime.actor import FridayActor
from actors.common.storage.commands import Commands, StoredCommand
from actors.common.text.formatting import bold, code, in_rows, lines, one_line, say, visible
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import BY_OWNER, Reach, tool
from actors.messages import GATE, NO_EFFECTS, READS_PRIVATE, Body, Button, Call, Origin, Reply

MOST_LISTED = 50
MOST_BUTTONS = 10


class History:
    def __init__(self, actor: FridayActor) -> None:
        self._actor = actor
        self._commands = Commands(actor.store)
        self._whereabouts = Whereabouts(actor.store)

    @tool(
        READS_PRIVATE, "Your latest commands, to run again", command="history [count]", origins=BY_OWNER, audited=False
    )
    def history(self, call: Call, *, count: int = 10) -> Reply:
        latest = self._commands.latest(call.chat, max(1, min(count, MOST_LISTED)))
        if not latest:
            return say("You have run nothing in this chat yet. Try ", code("!uptime"), ".")
        numbered = list(enumerate(latest, 1))
        rows: list[Body] = [
            (bold(f"{number}. "), code(one_line(visible(each.text), 200)), f" · {each.host}" if each.host else "")
            for number, each in reversed(numbered)
        ]
        buttons = [
            Button(f"↻ {number}", "again", f"{each.id}?") for number, each in numbered[:MOST_BUTTONS] if each.is_exact
        ]
        return Reply(lines(*rows), buttons=in_rows(buttons, 5), for_model="")

    @tool(
        NO_EFFECTS,
        "Run the last command again, as !! does",
        reach=Reach.ANY_HOST,
        origins=BY_OWNER,
        button=True,
        audited=False,
    )
    def again(self, call: Call, *, choice: str = "") -> None:
        """It goes through the gate once more, as the command itself. A "?" after the choice makes that ask."""
        commands = self._commands
        found = (
            commands.find(call.chat, choice.rstrip("?")) if choice else next(iter(commands.latest(call.chat, 1)), None)
        )
        if found is None:
            raise Refusal("That command is no longer in the history." if choice else "You have run nothing here yet.")
        if not found.is_exact:
            raise Refusal("That command held a secret, so I did not keep it. Type it again.")
        host = found.host if choice else call.host or ""
        args = {"command": found.text, "repaired": True}
        caution = call.extra_caution or self._caution(call, found, host, choice)
        repeated = replace(call, tool="shell", args=args, origin=Origin.TYPED, host=host, cwd="", extra_caution=caution)
        self._actor.send(GATE, repeated)
        self._actor.release(call.id)

    def _caution(self, call: Call, found: StoredCommand, host: str, choice: str) -> str | None:
        if host != found.host:
            return f"It last ran on {place_of(found.host)}."
        if not choice:
            return None
        if self._whereabouts.folder_of(call.chat, host) != found.folder:
            return f"It last ran in {visible(found.folder)}."
        if choice.endswith("?"):
            return "This is from your history."
        # One tap runs it once, however often the tap arrives.
        return None if self._commands.take_repeat(found.id) else "You have run this again already."
