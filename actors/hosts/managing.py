"""/hosts: how each is doing, and adding and removing them."""

import time
from pathlib import Path

from actors.common.machine.destinations import HERE, MOST_HOSTS, read_host
from actors.common.machine.hosts import tag_of
from actors.common.machine.labels import place_of
from actors.common.machine.link import Fault, Unreachable
from actors.common.machine.whereabouts import Whereabouts
from actors.common.runtime.site import Site
from actors.common.runtime.task import Task
from actors.common.text.formatting import bold, code, fail, in_rows, lines, say
from actors.common.text.quantities import duration
from actors.common.text.wording import worded
from actors.common.toolkit.phrases import MY, SHOW, phrase
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import BY_ANYONE, BY_OWNER, BY_PARTS, BY_TYPING, Reach, tool
from actors.hosts import trust
from actors.hosts.gathering import gather
from actors.messages import HOSTS, Body, Button, Changes, Effects, HostRemoved, Plan, Reply

_HOW_TO_ADD: Body = (
    code("/hosts add vps"),
    " adds an alias from your SSH config, and ",
    code("/hosts add nas admin@10.0.0.7"),
    " an address.",
)
_FROM_HOSTS = Effects(returns_outside=True)
_CHANGES_HOSTS = Effects(changes=Changes.MACHINE)


def _state_of(task: Task, host: str) -> Reply:
    try:
        health = task.shared.machine(host, "/", task.check).gauges.health()
    except Unreachable as unreachable:
        return Reply((str(unreachable),)) if unreachable.down.fault is Fault.PLAIN_ONLY else unreachable.as_reply()
    up = duration(max(time.time() - health.booted_at, 0))
    return say(f"CPU {health.cpu:.0f}% · RAM {health.memory:.0f}% · disk {health.disk:.0f}% · up {up}")


@tool(
    _FROM_HOSTS,
    "Your machines and their health; add or remove one",
    command="hosts [add|remove <host>]",
    hint="The owner's machines and their health",
    from_slash=lambda rest: {"choice": rest} if rest else {},
    origins=BY_ANYONE,
    example="show my hosts",
    phrases=(
        phrase(rf"{SHOW}(?:all )?{MY}(?:hosts|machines|servers)|how are {MY}(?:hosts|machines|servers)(?: doing)?"),
    ),
)
def hosts(task: Task, *, choice: str = "") -> Reply:
    if choice:
        return _change(task, *choice.split())
    current = Whereabouts(task.store).host_of(task.call.chat)

    def board(states: dict[str, Reply]) -> Body:
        return lines(*(_row(host, state, is_current=host == current) for host, state in states.items()))

    states = gather(task, lambda host: _state_of(task, host), board)
    if len(states) == 1:
        return Reply(lines(board(states), "", _HOW_TO_ADD))
    buttons = [
        Button(f"Go to {host or HERE}"[:40], "go_to_host", tag_of(host) if host else HERE)
        for host in states
        if host != current
    ]
    return Reply(board(states), buttons=in_rows(buttons, 3))


def _row(host: str, state: Reply, *, is_current: bool) -> Body:
    return lines(("🟢 " if state.ok else "🔴 ", bold(place_of(host)), " ← this chat" if is_current else ""), state.body)


def _change(task: Task, verb: str, *words: str) -> Reply:
    if verb.lower() == "add" and len(words) in (1, 2):
        return task.ask("add_host", {"entry": "=".join(words)}, task.call.origin)
    if verb.lower() in ("remove", "delete", "rm") and len(words) == 1:
        return task.ask("remove_host", {"name": words[0]}, task.call.origin)
    return fail(*_HOW_TO_ADD, " ", code("/hosts remove vps"), " removes one.")


def _entry(site: Site, entry: str) -> tuple[str, str]:
    known = site.shared.hosts.destinations
    name, destination = (entry.lower(), known[entry.lower()]) if entry.lower() in known else read_host(entry)
    if known.get(name, destination) != destination:
        raise Refusal(f"There is a host named {name} already. Remove it first, or use: /hosts add <name> {destination}")
    if name not in known and len(known) >= MOST_HOSTS:
        raise Refusal(f"You have {MOST_HOSTS} hosts, which is my limit.")
    return name, destination


def _plan_adding(site: Site, *, entry: str) -> Plan:
    name, destination = _entry(site, entry)
    down = trust.try_login(site.settings, name, destination)
    if down is None:
        return Plan()
    if down.fault is not Fault.UNKNOWN_KEY:
        raise Refusal(down.cause)
    line, fingerprint = trust.offered_key(site.settings, name, destination)
    check = code("ssh-keygen -lf /etc/ssh/ssh_host_" + fingerprint.split()[0].lower() + "_key.pub")
    warning = lines(
        worded("Its key is new to me: {key}", key=fingerprint), ("Approve only if ", check, " shows the same there.")
    )
    return Plan(warning=warning, targets=(str(trust.known_hosts_file(site.settings, destination)),), evidence=(line,))


@tool(
    _CHANGES_HOSTS,
    "Add a host, or trust its key",
    action="Trust the host {entry}",
    prepare=_plan_adding,
    always_prepared=True,
    origins=BY_OWNER,
    approved_by=BY_TYPING,
)
def add_host(task: Task, *, entry: str) -> Reply:
    name, destination = _entry(task, entry)
    for known_hosts, line in zip(task.call.plan.targets, task.call.plan.evidence, strict=True):
        trust.record_key(Path(known_hosts), line)
    is_new = name not in task.shared.hosts.destinations
    if is_new:
        task.shared.hosts.change(name, destination)
    state = _state_of(task, name)
    done = ("👍 Added. ", code(f"/on {name}"), " moves this chat there.") if is_new else ("👍 Its key is known.",)
    return Reply(lines(done, _row(name, state, is_current=False)), state.status)


def _plan_removing(site: Site, *, name: str) -> Plan:
    if not (host := site.shared.hosts.known(name)):
        raise Refusal("This machine cannot be removed.")
    has_shells = site.shared.hosts.link(host).shells
    return Plan(
        pinned={"name": host},
        warning=("That ends your shells there, with all that runs in them.",) if has_shells else (),
    )


@tool(
    _CHANGES_HOSTS,
    "Remove a host",
    action="Remove the host {name}",
    prepare=_plan_removing,
    always_prepared=True,
    origins=BY_OWNER,
    approved_by=BY_TYPING,
)
def remove_host(task: Task, *, name: str) -> Reply:
    task.shared.hosts.change(name, "")
    task.actor.send(HOSTS, HostRemoved(name))
    return say(f"Removed {name}. Its key stays in your known_hosts.")


@tool(_FROM_HOSTS, "See whether a host answers", reach=Reach.ANY_HOST, origins=BY_PARTS, audited=False)
def greet_host(task: Task) -> Reply:
    """The chat has just moved there."""
    state = _state_of(task, task.call.host or "")
    moved = ("This chat is now on this host. ", code("/on here"), " brings it back.")
    return Reply(lines(moved, state.body), state.status)
