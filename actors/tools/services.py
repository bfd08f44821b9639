"""systemd's services."""

import os
import shlex

from actors.common.machine.portable import programs
from actors.common.machine.programs import output_of
from actors.common.machine.systemd_units import find_unit, troubled_units
from actors.common.runtime.site import Site
from actors.common.runtime.task import Task
from actors.common.text.formatting import bold, pre, say
from actors.common.text.quantities import count
from actors.common.text.wording import worded
from actors.common.toolkit.phrases import HERE, MY, NOW, SHOW, phrase
from actors.common.toolkit.readers import named
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import Reach, tool
from actors.messages import NOTIFIER, READS_FILES, RUNS_PROGRAMS, Plan, Reply, Show, Subject
from actors.tools import readers

ANSWER_FIRST_SECONDS = 0.5
_UNIT = r"(?!(?:the|my|this|that|a|customer|web|it)\b)(?P<name%d>[\w@.:-]+)"
_WELL_KNOWN = (
    r"(?P<name%d>sshd?|nginx|apache2|httpd|docker|postgresql|mysql"
    r"|mariadb|redis|cron|caddy|tailscaled|cups|[\w@.-]+\.service)"
)
_SERVICE = rf"{MY}(?:{_UNIT % 1} (?:service|daemon|unit)|(?:service|unit) {_UNIT % 2}|{_WELL_KNOWN % 3}(?: server)?)"
_ASKS = {"name": "Which service?"}


def _restart_myself(task: Task, command: list[str]) -> Reply:
    """The answer goes first, or the next start would report this as interrupted."""
    if "--user" not in command and os.geteuid() != 0:
        raise Refusal(f"That is me, and it needs root. Send: !sudo {shlex.join(command)}")

    def restart() -> None:
        try:
            output_of(*command, "--no-block")
        except Refusal as refusal:
            task.actor.send(NOTIFIER, Show(task.call.chat, (f"I could not restart. {refusal}",)))

    task.actor.later(ANSWER_FIRST_SECONDS, lambda: task.actor.beside(restart))
    return say("That is me. Restarting now.")


def _plan_restart(site: Site, *, name: str) -> Plan:
    unit = find_unit(site.machine, name)
    whose = "your own" if unit.scope else "the system's"
    return Plan((worded(f"That is {whose} {{unit}}.", unit=unit.id),))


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
    reader=readers.service_status,
)
def service_status(task: Task, *, name: str = "") -> Reply:
    if not name:
        rows = [
            f"🔴 {unit.id}{' (your own)' if unit.scope else ''}{' keeps crashing' if unit.is_between_crashes else ''}"
            for unit in troubled_units(task.machine)
            if unit.state == "failed" or unit.is_between_crashes
        ]
        return say("\n".join(rows) or "No service has failed.")
    unit = find_unit(task.machine, name)
    mark = "🔴" if unit.state == "failed" or unit.is_between_crashes else "🟢" if unit.state == "active" else "⚪"
    since = f" since {unit.since}" if unit.since else ""
    restarts = f"\nsystemd has restarted it {count(unit.restarts, 'time')}." if unit.restarts else ""
    body = (f"{mark} ", bold(unit.id), f"\n{unit.description}\n{unit.state} ({unit.substate}){since}{restarts}")
    return Reply(body, subjects=(Subject("service", name),))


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
    reader=readers.logs("service"),
)
def service_logs(task: Task, *, name: str, lines: int = 30) -> Reply:
    unit = find_unit(task.machine, name)
    amount = str(max(1, min(lines, 200)))
    log = task.machine.output_of(
        "journalctl", *unit.scope, "-u", unit.id, "-n", amount, "--no-pager", "--no-hostname", "-q"
    ).strip()
    return say(pre(task.shared.redact(log)[-7000:])) if log else say(f"{unit.id} has no log lines that I may read.")


@tool(
    RUNS_PROGRAMS,
    "Restart a systemd service",
    reach=Reach.ANY_HOST,
    prepare=_plan_restart,
    action="Restart the service {name}",
    example="restart the nginx service",
    asks=_ASKS,
    phrases=(phrase(rf"restart {_SERVICE}{NOW}|restart (?:a|the) service"),),
    reader=named("name", "service"),
)
def restart_service(task: Task, *, name: str) -> Reply:
    unit = find_unit(task.machine, name)
    command = ["systemctl", *unit.scope, "restart", unit.id]
    if unit.main_pid == os.getpid() and not task.call.host:
        return _restart_myself(task, command)
    needs_no_sudo = bool(unit.scope) or task.machine.do(programs.is_root)
    if needs_no_sudo:
        task.machine.output_of(*command, seconds=100)
        return say(f"Restarted {unit.id}.")
    # Through a terminal, so that sudo can ask the owner for the password.
    reply: Reply = task.ask("run_approved", {"command": shlex.join(["sudo", *command])})
    return Reply(
        (f"Restarted {unit.id}." if reply.ok else f"{unit.id} was not restarted.",),
        reply.status,
        for_model=reply.for_model,
    )
