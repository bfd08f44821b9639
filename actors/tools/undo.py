"""/undo."""

import time
from collections.abc import Callable

from actors.common.machine.link import Unreachable
from actors.common.machine.portable.visit import Visit
from actors.common.runtime.site import Site
from actors.common.runtime.task import Task
from actors.common.storage.undo_log import Change, FileChange
from actors.common.text.formatting import say, visible
from actors.common.text.quantities import duration
from actors.common.text.wording import worded
from actors.common.toolkit.phrases import phrase
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import BY_OWNERS_WORD, tool
from actors.messages import (
    CHANGES_MACHINE,
    SCHEDULER,
    Changes,
    Effects,
    Plan,
    Reads,
    Reply,
    TriggersChanged,
    ZoneChanged,
)

ASK_AFTER = 600


def _latest(site: Site) -> tuple[int, float, Change]:
    if latest := site.undo_log.latest():
        return latest
    raise Refusal("There is nothing to undo. I can take back what my tools changed in the last day, but no command.")


def _on_its_machine(site: Site, errand: Callable[[Visit, str, str, str, str], None], file: FileChange) -> None:
    machine = site.shared.machine(file.host, "/", site.check)
    machine.do(errand, file.path, file.stamp, file.came_from, file.replaced)


def _plan_undoing(site: Site) -> Plan:
    from actors.common.machine.portable.undoing import check_undoing

    number, at, change = _latest(site)
    try:
        for file in change.files:
            _on_its_machine(site, check_undoing, file)
    except Unreachable:
        raise
    except Refusal as refusal:
        # Or it would stand in the way of every change before it.
        site.undo_log.remove(number)
        raise Refusal(f"I had {change.label}, but cannot undo that: {refusal}.") from None
    age = time.time() - at
    return Plan(
        (worded("I had {what}", what=change.label),),
        ("That was a while ago.",) if age > ASK_AFTER else (),
        CHANGES_MACHINE if change.files else None,
        evidence=(str(number), str(at)),
        remark=f"{duration(age)} ago" if age > ASK_AFTER else "",
    )


@tool(
    Effects(reads=Reads.PRIVATE, changes=Changes.RECORDS),
    "Take back the last change that my tools made",
    command="undo",
    line="undo",
    action="Undo this:",
    prepare=_plan_undoing,
    always_prepared=True,
    origins=BY_OWNERS_WORD,
    yes="Undo",
    undoes=True,
    phrases=(phrase(r"undo(?: that| it| the last (?:change|one|thing))?|take that back"),),
)
def undo(task: Task) -> Reply:
    from actors.common.machine.portable import undoing

    (number, at, change), log = _latest(task), task.undo_log
    if (str(number), str(at)) != task.call.plan.evidence:
        raise Refusal("Something else has changed meanwhile, so I undid nothing. Send /undo again.")
    for file in change.files:
        _on_its_machine(task, undoing.undo, file)
    if change.reverse and not (reply := task.ask(change.reverse.tool, change.reverse.args, host="")).ok:
        return reply

    def restore() -> None:
        for row in change.rows:
            log.restore(row)
        log.remove(number)

    task.store.transact(restore, keep=True)
    task.actor.send(SCHEDULER, TriggersChanged())
    task.actor.send(SCHEDULER, ZoneChanged())
    return say(f"↩️ Undone: I had {visible(change.label)}.")
