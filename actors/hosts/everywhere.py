"""/on all: one request on every machine, with equal answers grouped."""

import json
from dataclasses import replace

from actors.common.machine.labels import place_of
from actors.common.runtime.site import Site
from actors.common.runtime.task import Task
from actors.common.text.formatting import bold, lines, paragraphs
from actors.common.text.wording import worded
from actors.common.toolkit.tool import BY_OWNER, BY_OWNERS_WORD, tool
from actors.hosts.gathering import gather
from actors.messages import READS_FILES, RUNS_PROGRAMS, Body, Changes, Plan, Reply, Source, status_of


def _grouped(replies: dict[str, Reply]) -> Body:
    groups: dict[Body, list[str]] = {}
    for host, reply in replies.items():
        groups.setdefault(reply.body, []).append(place_of(host))
    return paragraphs(*(lines(("🖥 ", bold(", ".join(hosts))), body) for body, hosts in groups.items()))


def _together(replies: dict[str, Reply]) -> Reply:
    source = Source.OWNER
    for reply in replies.values():
        source |= reply.source
    files = (
        replace(file, name=f"{host or 'here'}-{file.name}") for host, reply in replies.items() for file in reply.files
    )
    paths = tuple(path for reply in replies.values() for path in reply.named_paths)
    status = status_of(all(reply.ok for reply in replies.values()))
    return Reply(_grouped(replies), status, files=tuple(files), source=source, named_paths=paths)


def _everywhere(site: Site) -> Body:
    return worded("On all of these: {hosts}", hosts=[place_of(host) for host in ("", *site.shared.hosts.destinations)])


@tool(
    RUNS_PROGRAMS,
    "Run a command on every machine",
    action="{command:command}",
    prepare=lambda site, **_: Plan((_everywhere(site), ("In the home folder of each.",))),
    origins=BY_OWNER,
)
def command_on_all(task: Task, *, command: str) -> Reply:
    def run(host: str) -> Reply:
        return task.ask("run_approved", {"command": command}, host=host, cwd="~", watched=False)

    return _together(gather(task, run, _grouped))


def _plan_request(site: Site, *, summary: str, tool: str, arguments: str) -> Plan:
    """What would ask on each host does so there. What would not, and changes something, asks once here."""
    wanted = site.shared.catalogue.by_name[tool]
    args = json.loads(arguments)
    action = worded(wanted.template(args), **args)
    would_just_run = wanted.effects.changes is Changes.MACHINE and site.call.origin in wanted.approved_by
    return Plan((action,), warning=_everywhere(site) if would_just_run else ())


@tool(
    READS_FILES,
    "Do one thing on every machine",
    action="On every machine: {summary}",
    prepare=_plan_request,
    always_prepared=True,
    origins=BY_OWNERS_WORD,
    # Each host's own call is.
    audited=False,
)
def request_on_all(task: Task, *, summary: str, tool: str, arguments: str) -> Reply:
    def run(host: str) -> Reply:
        return task.ask(
            tool, json.loads(arguments), task.call.origin, host=host, watched=False, uploads=task.call.uploads
        )

    return _together(gather(task, run, _grouped))
