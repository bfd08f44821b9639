"""Looking after FRIDAY from the chat: /restart and /logs."""

from collections import Counter

from actors.common.runtime import clock
from actors.common.runtime.health import part_name
from actors.common.runtime.task import Task
from actors.common.storage.fault_log import FaultLog, LoggedFault
from actors.common.text.formatting import bold, fail, paragraphs, say
from actors.common.toolkit.phrases import SHOW, phrase
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import BY_OWNER, BY_OWNERS_WORD, tool
from actors.messages import CHANGES_MACHINE, READS_FILES, TERMINAL, Body, Reply

MOST_FAULTS = 10


@tool(
    CHANGES_MACHINE,
    "Check my settings, then restart me; jobs go on",
    command="restart [service]",
    from_slash=lambda rest: {},
    for_services="restart_service",
    line="settings",
    action="Restart FRIDAY",
    yes="Restart",
    origins=BY_OWNERS_WORD,
    approved_by=BY_OWNER,
    button=True,
    phrases=(phrase(r"(?:restart|reboot|reload) (?:yourself|friday)"),),
)
def restart_friday(task: Task, *, choice: str = "") -> Reply:
    if task.shared.upkeep.is_restarting:
        return say("I am restarting already.")
    flags = [] if task.call.chat == TERMINAL else ["--keeps-telegram"]
    try:
        task.shared.upkeep.settings_command("--check", *flags)
    except Refusal as refusal:
        return fail(*paragraphs("⚠️ I did not restart, and am running as before.", str(refusal)))
    task.check()
    task.shared.upkeep.restart(task.call.chat)
    task.shared.upkeep.is_restarting = True
    return Reply(("🔄 The settings are fine. Restarting.",), removes_buttons=True)


def _entry(task: Task, fault: LoggedFault, times: int) -> Body:
    facts = [clock.spelled(fault.at, clock.owners_zone(task.shared))]
    if fault.actor:
        facts.append(part_name(fault.actor, task.call.chat))
    if times > 1:
        facts.append(f"{times} times")
    return ("🔴 " if fault.is_error else "🟡 ", bold(" · ".join(facts)), "\n", task.shared.redact.strictly(fault.text))


@tool(
    READS_FILES,
    "My own recent faults, or a service's log",
    command="logs [service]",
    from_slash=lambda rest: {},
    for_services="service_logs",
    origins=BY_OWNERS_WORD,
    button=True,
    phrases=(phrase(rf"{SHOW}your (?:own |recent )?(?:logs?|errors|faults)"),),
)
def own_faults(task: Task, *, choice: str = "") -> Reply:
    faults = FaultLog(task.settings.data_dir).entries()
    if not faults:
        return say("I have had no faults.")
    times = Counter((fault.actor, fault.text) for fault in faults)
    latest = {(fault.actor, fault.text): fault for fault in faults}
    newest = sorted(latest.values(), reverse=True)[:MOST_FAULTS]
    return Reply(paragraphs(*(_entry(task, fault, times[fault.actor, fault.text]) for fault in newest)))
