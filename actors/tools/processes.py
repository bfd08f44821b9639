"""What is running, and ending it."""

import contextlib
import os
import signal
from typing import TYPE_CHECKING, Literal

from actors.common.runtime.site import Site
from actors.common.runtime.task import Task
from actors.common.text.formatting import bold, clip, pre, say
from actors.common.text.quantities import size
from actors.common.text.wording import worded
from actors.common.toolkit.phrases import HERE, MY, NOW, SHOW, Arguments, phrase
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import Offer, tool
from actors.messages import (
    CHANGES_MACHINE,
    READS_FILES,
    Plan,
    Reply,
    status_of,
)
from actors.tools.actor import load_of

if TYPE_CHECKING:
    import psutil

SHOWN = 10
_RESOURCE = r"(?P<by>cpu|processor|memory|ram)"
_PROGRAMS = r"(?:process(?:es)?|programs?|apps?|applications?)"


def _by(args: Arguments) -> Arguments:
    return {"by": "memory" if args.get("by", "").lower() in ("memory", "ram") else "cpu"}


@tool(
    READS_FILES,
    "The busiest processes",
    offer=Offer.IF_ROOM,
    command="ps [memory]",
    example="what's using all my CPU?",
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
)
def processes(task: Task, *, by: Literal["cpu", "memory"] = "cpu") -> Reply:
    import psutil

    cpu, memory, rows = load_of(task).cpu_by_process(), {}, []
    for pid in cpu if by == "memory" else sorted(cpu, key=lambda pid: -cpu[pid])[: 2 * SHOWN]:
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(pid)
            memory[process] = process.memory_info().rss
    for process in (sorted(memory, key=lambda found: -memory[found]) if by == "memory" else list(memory))[:SHOWN]:
        with contextlib.suppress(psutil.Error):
            rows.append(
                f"{process.pid:>7} {cpu[process.pid]:3.0f}% {size(memory[process]):>6} {clip(process.name(), 15)}"
            )
    heading = bold(f"Top processes by {'CPU' if by == 'cpu' else by}")
    return say(heading, "\n", pre("\n".join([f"{'PID':>7}  CPU    RAM NAME", *rows])))


def _matching(target: str) -> list["psutil.Process"]:
    import psutil

    if target.isdecimal():
        with contextlib.suppress(psutil.Error, OverflowError, ValueError):
            return [psutil.Process(int(target))]
        return []
    return [found for found in psutil.process_iter(["name"]) if (found.info["name"] or "").lower() == target.lower()]


def _birth(process: "psutil.Process") -> str:
    """With its start, an id names one process for good."""
    import psutil

    return f"{process.pid}:{round(process.create_time() - psutil.boot_time(), 1)}"


def _plan_ending(site: Site, *, process: str, force: bool = False) -> Plan:
    import psutil

    found = _matching(process)
    names, births = [], []
    for target in found:
        with contextlib.suppress(psutil.Error):
            if target.pid not in (0, 1, os.getpid()):
                name, birth = target.name(), _birth(target)
                names.append(f"{name} ({target.pid})")
                births.append(birth)
    if not names:
        raise Refusal("That is FRIDAY itself, or the system." if found else f"No process {process} is running.")
    return Plan((worded(f"That is {len(names)} now: {{names}}", names=names),), evidence=tuple(births))


@tool(
    CHANGES_MACHINE,
    "End a process, by its id or exact name",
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
)
def kill_process(task: Task, *, process: str, force: bool = False) -> Reply:
    import psutil

    signalled, denied = [], []
    for target in _matching(process):
        try:
            if _birth(target) in task.call.plan.evidence:
                target.send_signal(signal.SIGKILL if force else signal.SIGTERM)
                signalled.append(target)
        except psutil.AccessDenied:
            denied.append(target.pid)
        except psutil.NoSuchProcess:
            pass

    def lives(target: psutil.Process) -> bool:
        with contextlib.suppress(psutil.NoSuchProcess):
            return target.is_running() and target.status() != psutil.STATUS_ZOMBIE
        return False

    # Not psutil's wait, which would reap a child that another actor is watching.
    for _ in range(300):
        if not (alive := [target.pid for target in signalled if lives(target)]):
            break
        task.pause(0.01)
    groups = {
        "Ended": [target.pid for target in signalled if target.pid not in alive],
        "Still running (“force kill” insists)": alive,
        "Not yours to end (try !sudo kill)": denied,
    }
    report = "\n".join(f"{label}: {', '.join(map(str, pids))}" for label, pids in groups.items() if pids)
    return Reply((report or "It had ended already.",), status_of(not (alive or denied)))
