"""Docker's and Podman's containers."""

from typing import TYPE_CHECKING

from actors.common.runtime.site import Site
from actors.common.runtime.task import Task
from actors.common.text.formatting import bold, lines, pre, say
from actors.common.text.quantities import count
from actors.common.text.wording import worded
from actors.common.toolkit.phrases import HERE, MY, NOW, SHOW, phrase
from actors.common.toolkit.readers import named
from actors.common.toolkit.tool import Reach, tool
from actors.messages import READS_FILES, RUNS_PROGRAMS, Plan, Reply, Subject
from actors.tools import readers

if TYPE_CHECKING:
    from actors.common.machine.containers import Container

MOST_LISTED = 100
_KIND = r"(?:docker |podman )?container"
_NAME = r"(?!(?:the|my|this|that|an?|docker|podman)\b(?!-))(?P<name%d>\w[\w.-]*)"
_CONTAINER = rf"{MY}(?:{_NAME % 1} {_KIND}|{_KIND} {_NAME % 2})"
_ASKS = {"name": "Which container?"}


def _find(site: Site, name: str) -> "Container":
    from actors.common.machine.containers import find_container

    return find_container(site.machine, name)


@tool(
    READS_FILES,
    "Docker and Podman containers, and their states",
    reach=Reach.ANY_HOST,
    command="containers",
    example="show my containers",
    phrases=(
        phrase(
            rf"{SHOW}(?:all )?{MY}(?:running )?{_KIND}s{HERE}|(?:which|what) {_KIND}s are (?:running|up|down){HERE}"
        ),
    ),
)
def list_containers(task: Task, *, name: str = "") -> Reply:
    from actors.common.machine.containers import containers

    found, rows = [_find(task, name)] if name else containers(task.machine), []
    for each in found[:MOST_LISTED]:
        is_ailing = each.health == "unhealthy" or each.status == "restarting" or each.exit_code
        is_well = each.status == "running" and each.health != "unhealthy"
        restarts = f", {count(each.restarts, 'restart')}" if each.restarts else ""
        rows.append(
            ("🟢 " if is_well else "🔴 " if is_ailing else "⚪ ", bold(each.name), f" {each.condition}{restarts}")
        )
    more = f"… and {len(found) - MOST_LISTED} more." if found[MOST_LISTED:] else None
    subjects = tuple(Subject("container", each.name, each.name) for each in found[:MOST_LISTED])
    return Reply(lines(*rows, more), subjects=subjects) if rows else say("There are no containers.")


@tool(
    READS_FILES,
    "A container's last log lines",
    reach=Reach.ANY_HOST,
    example="show the logs of the jellyfin container",
    asks=_ASKS,
    phrases=(
        phrase(rf"{SHOW}{MY}(?:latest |recent )?logs? (?:of|for|from) {_CONTAINER}"),
        phrase(rf"{SHOW}{_CONTAINER}(?:'s)? logs?"),
    ),
    reader=readers.logs("container"),
)
def container_logs(task: Task, *, name: str, lines: int = 30) -> Reply:
    container = _find(task, name)
    command = [container.engine, "logs", "--tail", str(max(1, min(lines, 200))), container.name]
    # A container's errors come on the engine's own, and only one stream keeps their order.
    log = task.machine.output_of("sh", "-c", '"$@" 2>&1', container.engine, *command).strip()
    return say(pre(task.shared.redact(log)[-7000:])) if log else say(f"{container.name} has logged nothing.")


def _plan_restart(site: Site, *, name: str) -> Plan:
    container = _find(site, name)
    facts = worded(f"That is {container.engine.title()}'s {{name}}.", name=container.name)
    return Plan((facts,), pinned={"name": container.name})


@tool(
    RUNS_PROGRAMS,
    "Restart a container",
    reach=Reach.ANY_HOST,
    prepare=_plan_restart,
    action="Restart the container {name}",
    example="restart the jellyfin container",
    asks=_ASKS,
    phrases=(phrase(rf"restart {_CONTAINER}{NOW}|restart (?:a|the) {_KIND}"),),
    reader=named("name", "container"),
)
def restart_container(task: Task, *, name: str) -> Reply:
    container = _find(task, name)
    task.machine.output_of(container.engine, "restart", container.name, seconds=100)
    return say(f"Restarted {container.name}.")
