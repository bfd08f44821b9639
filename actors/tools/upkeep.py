"""Looking after FRIDAY from the chat: /restart and /logs."""

import re
from collections import Counter

from actors.common.runtime import clock
from actors.common.runtime.health import part_name
from actors.common.runtime.task import Task
from actors.common.storage.fault_log import FaultLog, LoggedFault
from actors.common.text.formatting import bold, fail, paragraphs, say
from actors.common.toolkit.phrases import SHOW, phrase
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import BY_OWNER, BY_OWNERS_WORD, tool
from actors.messages import CHANGES_MACHINE, READS_FILES, Body, Reply

MOST_FAULTS = 10
_MYSELF = r"(?i)|friday|yourself|now"


@tool(
    CHANGES_MACHINE,
    "Check my settings, then restart me; jobs go on",
    command="restart [service]",
    from_slash=lambda rest: {},
    as_request=lambda rest: "" if re.fullmatch(_MYSELF, rest) else f"restart {rest}",
    action="Restart FRIDAY",
    yes="Restart",
    origins=BY_OWNERS_WORD,
    approved_by=BY_OWNER,
    button=True,
    phrases=(phrase(r"(?:restart|reboot|reload) (?:yourself|friday)"),),
)
def restart_friday(task: Task, *, choice: str = "") -> Reply:
    try:
        task.shared.upkeep.settings_command("--check")
    except Refusal as refusal:
        return fail(*paragraphs("⚠️ I did not restart, and am running as before.", str(refusal)))
    task.check()
    task.shared.upkeep.restart(task.call.chat)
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
    as_request=lambda rest: "" if re.fullmatch(_MYSELF, rest) else f"show the logs of {rest}",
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
