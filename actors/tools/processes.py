"""What is running, and ending it."""

import os
import re
import signal
import time
from typing import Literal

from actors.common.machine.portable import programs
from actors.common.machine.portable.readings import Process
from actors.common.runtime.site import Site
from actors.common.runtime.task import Task
from actors.common.text.formatting import bold, clip, pre
from actors.common.text.quantities import size
from actors.common.text.wording import worded
from actors.common.toolkit.phrases import HERE, MY, NOW, SHOW, Arguments, phrase
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import Offer, Reach, tool
from actors.messages import (
    CHANGES_MACHINE,
    READS_FILES,
    Plan,
    Reply,
    Subject,
    status_of,
)
from actors.tools import readers

SHOWN = 10
ENDING_SECONDS = 3
_RESOURCE = r"(?P<by>cpu|processor|memory|ram)"
_PROGRAMS = r"(?:process(?:es)?|programs?|apps?|applications?)"


def _by(args: Arguments) -> Arguments:
    return {"by": "memory" if args.get("by", "").lower() in ("memory", "ram") else "cpu"}


@tool(
    READS_FILES,
    "The busiest processes",
    reach=Reach.ANY_HOST,
    offer=Offer.IF_ROOM,
    command="ps [memory]",
    example="what's using all my CPU?",
    continues=lambda _, said: (
        _by(found.groupdict()) if (found := re.fullmatch(rf"(?i)(?:by )?{_RESOURCE}", said)) else None
    ),
    phrases=(
        phrase(
            rf"(?:what|who|which|(?:what|which) {_PROGRAMS}) (?:(?:is|are) (?:using|eating|hogging|taking|consuming)"
            rf"|uses?|takes?)(?: up)? (?:all |so much |most |the most )?(?:of )?{MY}{_RESOURCE}{HERE}",
            _by,
        ),
        phrase(
            rf"{SHOW}{MY}(?:all )?(?:top |running |active |busiest )*processes"
            rf"(?: list)?(?: (?:sorted )?by {_RESOURCE}(?: usage| use)?)?{HERE}",
            _by,
        ),
        phrase(rf"{SHOW}{MY}(?:top |biggest )?{_RESOURCE} (?:hogs?|consumers|users|processes)", _by),
        phrase(
            rf"what(?: {_PROGRAMS})? (?:is|are) running{HERE}|why is {MY}(?:cpu|load) so high{NOW}|process list", _by
        ),
    ),
    reader=readers.processes,
)
def processes(task: Task, *, by: Literal["cpu", "memory"] = "cpu") -> Reply:
    busiest = task.machine.gauges.busiest(by == "memory", SHOWN)
    rows = [f"{each.pid:>7} {each.cpu:3.0f}% {size(each.memory):>6} {clip(each.name, 15)}" for each in busiest]
    heading = bold(f"Top processes by {'CPU' if by == 'cpu' else by}")
    subjects = tuple(Subject("process", str(each.pid), clip(each.name, 40)) for each in busiest)
    return Reply((heading, "\n", pre("\n".join([f"{'PID':>7}  CPU    RAM NAME", *rows]))), subjects=subjects)


def _birth(process: Process) -> str:
    return f"{process.pid}:{round(process.started, 1)}"


def _plan_ending(site: Site, *, process: str, force: bool = False) -> Plan:
    found = site.machine.gauges.running(process)
    own = (os.getpid(), site.shared.hosts.link("").keeper_pid) if not site.call.host else ()
    targets = [target for target in found if target.pid not in (0, 1, *own)]
    if not targets:
        raise Refusal("That is FRIDAY itself, or the system." if found else f"No process {process} is running.")
    names = [f"{target.name} ({target.pid})" for target in targets]
    return Plan((worded(f"That is {len(names)} now: {{names}}", names=names),), evidence=tuple(map(_birth, targets)))


@tool(
    CHANGES_MACHINE,
    "End a process, by its id or exact name",
    reach=Reach.ANY_HOST,
    prepare=_plan_ending,
    action=lambda force=False, **_: "Kill {process} at once" if force else "End the process {process}",
    example="kill process 1234",
    asks={"process": "Which process? Give its id or its name."},
    phrases=(
        phrase(
            r"(?:kill|terminate|end|stop) (?:the )?(?:process|pid)"
            r"(?: (?:id|number|named|called|with pid))? (?P<process>[\w.+-]+)"
        ),
        phrase(r"(?:kill|terminate) (?:a|the) process"),
        phrase(
            r"(?:kill|terminate|end|stop) (?:the |all )?"
            r"(?!(?:that|this|the|all|my)\b)(?P<process>[\w.+-]+) process(?:es)?"
        ),
        phrase(r"kill (?!(?:it|me|that|this|them|all|everything|yourself|time|him|her)$)(?P<process>[\w.+-]+)"),
        phrase(r"force (?:kill|quit) (?:process |pid )?(?P<process>[\w.+-]+)", force=True),
    ),
    reader=readers.kill_process,
)
def kill_process(task: Task, *, process: str, force: bool = False) -> Reply:
    machine, signalled, denied = task.machine, [], []
    for target in machine.gauges.running(process):
        try:
            if _birth(target) in task.call.plan.evidence:
                machine.do(programs.signal_process, target.pid, signal.SIGKILL if force else signal.SIGTERM)
                signalled.append(target)
        except PermissionError:
            denied.append(target.pid)
        except ProcessLookupError:
            pass
    deadline = time.monotonic() + ENDING_SECONDS
    while True:
        living = set(map(_birth, machine.gauges.running(process)))
        alive = [target.pid for target in signalled if _birth(target) in living]
        if not alive or time.monotonic() > deadline:
            break
        task.pause(0.02)
    groups = {
        "Ended": [target.pid for target in signalled if target.pid not in alive],
        "Still running (“force kill” insists)": alive,
        "Not yours to end (try !sudo kill)": denied,
    }
    report = "\n".join(f"{label}: {', '.join(map(str, pids))}" for label, pids in groups.items() if pids)
    return Reply((report or "It had ended already.",), status_of(not (alive or denied)))
