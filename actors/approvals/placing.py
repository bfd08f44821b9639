"""Which machine a call acts on, and moving a chat to another."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from actors.approvals.live_calls import LiveCalls
from actors.common.machine.destinations import ALL, HERE
from actors.common.machine.labels import place_of
from actors.common.machine.whereabouts import Whereabouts
from actors.common.runtime.actor import FridayActor
from actors.common.text.formatting import bold, code, lines, say
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import BY_OWNER, Reach, Tool, tool
from actors.messages import CHANGES_RECORDS, GATE, HOSTS, Call, Changes, Origin, Reply, Status, Turn


def _paths_in(tool: Tool, args: dict[str, Any]) -> dict[str, str]:
    names = (name for name, parameter in tool.parameters.items() if parameter.kind is Path)
    return {name: args[name] for name in names if isinstance(args.get(name), str)}


class Placing:
    def __init__(self, gate: FridayActor, live: LiveCalls) -> None:
        self._live = live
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
        if in_paths := self._take_hosts_from_paths(tool, args):
            if len(in_paths | ({wanted} - {None})) > 1:
                raise Refusal("That names more than one machine. /get and /put carry a file from one to another.")
            wanted = in_paths.pop()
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
        caution = call.extra_caution or self._doubt_of_host(tool, args)
        return replace(
            call, extra_caution=caution, args=args, host=host, cwd=cwd, names_host=call.names_host or bool(chats_host)
        )

    def _take_hosts_from_paths(self, tool: Tool, args: dict[str, Any]) -> set[str | None]:
        """As scp writes them: "vps:~/notes". Beside such a path, a plain one is on this machine."""
        paths = _paths_in(tool, args) if self._hosts.destinations else {}
        hosts: dict[str, str] = {}
        for name, path in paths.items():
            found = re.fullmatch(r"(?s)([\w.@-]{1,100}):(.*)", path)
            if found and (self._hosts.named(found[1]) is not None or found[2].startswith(("/", "~"))):
                hosts[name] = self._hosts.known(found[1])
                args[name] = found[2] if found[2].startswith(("/", "~")) else f"~/{found[2]}"
        return {hosts.get(name, "") for name in paths} if hosts else set()

    def _doubt_of_host(self, tool: Tool, args: dict[str, Any]) -> str | None:
        if self._hosts.destinations and tool.effects.changes is Changes.MACHINE:
            for path in _paths_in(tool, args).values():
                if found := re.search(r" on ([\w.@-]{1,100})$", path):
                    return f"I took “on {found[1]}” for part of the name, and not for a host."
        return None

    def offer_trust(self, call: Call, reply: Reply) -> None:
        """A call that met a new key is followed by the question about that key."""
        if reply.status is not Status.UNKNOWN_HOST or not call.host or call.origin is Origin.SCHEDULE:
            return
        asking = Call("add_host", {"entry": call.host}, Origin.BUTTON, call.chat, Turn())
        if not any(
            (live.call.tool, live.call.args) == (asking.tool, asking.args) for live in self._live.roots_in(call.chat)
        ):
            self._gate.send(GATE, asking)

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
