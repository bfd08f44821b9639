"""systemd's services."""

import shlex

from actors.common.machine.portable import programs
from actors.common.machine.systemd_units import failed_in, find_unit
from actors.common.runtime.site import Site
from actors.common.runtime.task import Task
from actors.common.text.formatting import bold, pre, say
from actors.common.text.wording import worded
from actors.common.toolkit.phrases import HERE, MY, NOW, SHOW, phrase
from actors.common.toolkit.tool import Reach, tool
from actors.messages import READS_FILES, RUNS_PROGRAMS, Plan, Reply

_UNIT = r"(?!(?:the|my|this|that|a|customer|web|it)\b)(?P<name%d>[\w@.:-]+)"
_WELL_KNOWN = (
    r"(?P<name%d>sshd?|nginx|apache2|httpd|docker|postgresql|mysql"
    r"|mariadb|redis|cron|caddy|tailscaled|cups|[\w@.-]+\.service)"
)
_SERVICE = rf"{MY}(?:{_UNIT % 1} (?:service|daemon|unit)|(?:service|unit) {_UNIT % 2}|{_WELL_KNOWN % 3}(?: server)?)"
_ASKS = {"name": "Which service?"}


def _plan_restart(site: Site, *, name: str) -> Plan:
    scope, unit = find_unit(site.machine, name)
    whose = "your own" if scope else "the system's"
    return Plan((worded(f"That is {whose} {{unit}}.", unit=unit["Id"]),))


@tool(
    READS_FILES,
    "A systemd service's state; with no name, the failed ones",
    reach=Reach.ANY_HOST,
    example="is the nginx service running?",
    phrases=(
        phrase(
            rf"(?:is|(?:check |see )?(?:whether|if)) {_SERVICE}(?: is)?"
            rf"(?: still)? (?:running|up|active|down|alive){HERE}"
        ),
        phrase(rf"(?:{SHOW}{MY}status (?:of|for)|check(?: on)?) {_SERVICE}{NOW}"),
        phrase(rf"{SHOW}{_SERVICE} status"),
        phrase(
            rf"(?:{SHOW}{MY}|(?:are there )?any )failed (?:services|units)"
            r"|(?:which|what|did any|have any) (?:services|units) (?:have )?fail(?:ed)?"
        ),
    ),
)
def service_status(task: Task, *, name: str = "") -> Reply:
    if not name:
        return say("\n".join(f"🔴 {unit}" for unit in failed_in(task.machine)) or "No service has failed.")
    _, unit = find_unit(task.machine, name)
    mark = {"active": "🟢", "failed": "🔴"}.get(unit["ActiveState"], "⚪")
    since = f" since {unit['StateChangeTimestamp']}" if unit.get("StateChangeTimestamp") else ""
    return say(
        f"{mark} ", bold(unit["Id"]), f"\n{unit['Description']}\n{unit['ActiveState']} ({unit['SubState']}){since}"
    )


@tool(
    READS_FILES,
    "A systemd service's last log lines",
    reach=Reach.ANY_HOST,
    example="show the nginx logs",
    asks=_ASKS,
    phrases=(
        phrase(rf"{SHOW}{MY}(?:latest |recent )?(?:logs?|journal) (?:of|for|from) {_SERVICE}"),
        phrase(rf"{SHOW}{_SERVICE} logs?"),
    ),
)
def service_logs(task: Task, *, name: str, lines: int = 30) -> Reply:
    scope, unit = find_unit(task.machine, name)
    amount = str(max(1, min(lines, 200)))
    log = task.machine.output_of(
        "journalctl", *scope, "-u", unit["Id"], "-n", amount, "--no-pager", "--no-hostname", "-q"
    ).strip()
    return say(pre(task.shared.redact(log)[-7000:])) if log else say(f"{unit['Id']} has no log lines that I may read.")


@tool(
    RUNS_PROGRAMS,
    "Restart a systemd service",
    reach=Reach.ANY_HOST,
    prepare=_plan_restart,
    action="Restart the service {name}",
    example="restart the nginx service",
    asks=_ASKS,
    phrases=(phrase(rf"restart {_SERVICE}{NOW}|restart (?:a|the) service"),),
)
def restart_service(task: Task, *, name: str) -> Reply:
    scope, unit = find_unit(task.machine, name)
    command = ["systemctl", *scope, "restart", unit["Id"]]
    needs_no_sudo = bool(scope) or task.machine.do(programs.is_root)
    if needs_no_sudo:
        task.machine.output_of(*command, seconds=100)
        return say(f"Restarted {unit['Id']}.")
    # Through a terminal, so that sudo can ask the owner for the password.
    reply: Reply = task.ask("run_approved", {"command": shlex.join(["sudo", *command])})
    return Reply(
        (f"Restarted {unit['Id']}." if reply.ok else f"{unit['Id']} was not restarted.",),
        reply.status,
        for_model=reply.for_model,
    )
