"""Which machine a call acts on, and moving a chat to another."""

from dataclasses import replace

from actors.common.machine.destinations import ALL, HERE
from actors.common.machine.labels import place_of
from actors.common.machine.whereabouts import Whereabouts
from actors.common.runtime.actor import FridayActor
from actors.common.text.formatting import bold, code, lines, say
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import BY_OWNER, Reach, Tool, tool
from actors.messages import CHANGES_RECORDS, GATE, HOSTS, Call, Origin, Reply, Status, Turn


class Placing:
    def __init__(self, gate: FridayActor) -> None:
        self.whereabouts = Whereabouts(gate.store)
        self._gate = gate
        self._hosts = gate.shared.hosts

    def placed(self, tool: Tool, call: Call) -> Call:
        """With its host and its folder settled. A model names a host among its arguments."""
        if tool.reach is Reach.NONE:
            return replace(call, cwd=call.cwd or self.whereabouts.folder_of(call.chat, ""), names_host=False)
        args, chats_host = dict(call.args), self.whereabouts.host_of(call.chat)
        named = args.pop("host", None) if tool.reach is Reach.ANY_HOST else None
        wanted = self._hosts.known(str(named)) if named else call.host
        if tool.fixed_host is not None:
            fixed = self._hosts.known(tool.fixed_host)
            if wanted not in (None, fixed) and call.origin is not Origin.MODEL:
                raise Refusal(f"/{tool.slash} runs only on {place_of(fixed)}.")
            wanted = fixed
        host = chats_host if wanted is None else wanted
        if host and host not in self._hosts.destinations:
            raise Refusal(f"{host} is no longer one of your hosts, so nothing was run. /on here brings a chat back.")
        if host and tool.reach is Reach.THIS_MACHINE:
            raise Refusal(f"That works only on this machine, not on {host}. Begin it with: /on here")
        cwd = call.cwd if call.cwd and not tool.follows_shell else self.whereabouts.folder_of(call.chat, host)
        return replace(call, args=args, host=host, cwd=cwd, names_host=call.names_host or bool(chats_host))

    def offer_trust(self, call: Call, reply: Reply) -> None:
        """A call that met a new key is followed by the question about that key."""
        if reply.status is Status.UNKNOWN_HOST and call.host and call.origin is not Origin.SCHEDULE:
            self._gate.send(GATE, Call("add_host", {"entry": call.host}, Origin.BUTTON, call.chat, Turn()))

    @tool(
        CHANGES_RECORDS,
        "Move this chat to a host, or do one thing there or on all",
        command="on <host> [request]",
        from_slash=lambda rest: {"name": rest} if rest else {},
        origins=BY_OWNER,
    )
    def on(self, call: Call, *, name: str = "") -> Reply | None:
        """The router sends a request after the name straight to its tool."""
        if not name or name.lower() == ALL:
            current = place_of(self.whereabouts.host_of(call.chat))
            examples = ("/on vps", "/on vps !uptime", "/on all disk space", "/on here")
            return Reply(lines(("This chat is on ", bold(current), ". Like this:"), *map(code, examples)))
        return self._move(call, self._hosts.known(name))

    @tool(CHANGES_RECORDS, "Move this chat to a host", origins=BY_OWNER, button=True)
    def go_to_host(self, call: Call, *, choice: str) -> Reply | None:
        host = "" if choice == HERE else self._hosts.tagged(choice)
        if host is None:
            raise Refusal("That is no longer one of your hosts.")
        return self._move(call, host)

    def _move(self, call: Call, host: str) -> Reply | None:
        """At once, so that the next message cannot go to the old host while the new one is being reached."""
        self.whereabouts.move(call.chat, host)
        if not host:
            return say("This chat is on ", bold(place_of(host)), ".")
        self._gate.send(HOSTS, replace(call, tool="greet_host", args={}, host=host))
        self._gate.release(call.id)
        return None
