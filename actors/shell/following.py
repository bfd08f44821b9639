"""/tail: following a log as it grows."""

import shlex
from collections.abc import Callable
from dataclasses import replace

from actors.common.machine.portable import reading
from actors.common.machine.systemd_units import find_unit
from actors.common.runtime.file_plans import plan_reading
from actors.common.runtime.site import Site
from actors.common.toolkit.parameters import absolute
from actors.common.toolkit.phrases import MY, PATH, phrase
from actors.common.toolkit.readers import path_reader
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import BY_OWNERS_WORD, Reach, tool
from actors.messages import READS_FILES, Call, Plan
from actors.shell.orders import RunCommand

FIRST_LINES = 15
LONGEST_MINUTES = 30
# What `timeout` exits with when the time is up.
_TIME_IS_UP = 124


def _plan_following(site: Site, *, target: str, follower: str = "") -> Plan:
    """A file of that name comes before a unit."""
    if target.startswith("-"):
        raise Refusal("/tail takes only a file or a unit. For tail's own options, use !tail.")
    path = absolute(target, site.call.cwd, is_here=not site.call.host)
    status = site.machine.do(reading.status_of, str(path))
    if (status and not status.is_folder) or "/" in target or target.endswith(".log"):
        plan = plan_reading(site, path=path)
        real = plan.pinned["path"]
        site.machine.open(real).close()
        command = ["tail", "-n", str(FIRST_LINES), "-F", real]
    else:
        try:
            plan, unit = Plan(), find_unit(site.machine, target)
        except Refusal as refusal:
            raise Refusal(f"{path} is {'a folder' if status else 'not there'}, and as a unit: {refusal}") from None
        command = ["journalctl", *unit.scope, "-f", "-n", str(FIRST_LINES), "--no-hostname", "-u", unit.id]
    return replace(plan, pinned={"follower": shlex.join(command)})


class Following:
    def __init__(self, run: Callable[[RunCommand], None]) -> None:
        self._run = run

    @tool(
        READS_FILES,
        "Follow a log file or a service's log",
        reach=Reach.ANY_HOST,
        action="Follow {target}",
        prepare=_plan_following,
        always_prepared=True,
        command="tail <file or unit>",
        origins=BY_OWNERS_WORD,
        asks={"target": "Which file or service?"},
        example="follow /var/log/syslog",
        phrases=(phrase(rf"(?:tail|follow) (?:(?P<target>{PATH})|{MY}(?P<target2>[\w@.-]+) logs?)"),),
        reader=path_reader("target", "service or file"),
    )
    def tail(self, call: Call, *, target: str, follower: str = "") -> None:
        """The plan sets `follower`."""
        stopped = f"(($? == {_TIME_IS_UP})) && echo I stopped following after {LONGEST_MINUTES} minutes."
        self._run(RunCommand(call, f"timeout {60 * LONGEST_MINUTES} {follower} || {{ {stopped}; }}", heading=follower))
