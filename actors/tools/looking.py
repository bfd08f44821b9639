"""look: the model's shell for finding things out, which needs no question."""

from actors.common.runtime.task import Task
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import Offer, Reach, tool
from actors.messages import READS_FILES, Origin, Reply, status_of
from supervisors.side_work import waiting

LONGEST_COMMAND = 30_000
_OTHER_WAYS = "[look cannot write, use sockets or read the owner's files. Use read_file, another tool, or run_shell.]"


def _works_here() -> bool:
    from actors.tools import sandbox

    try:
        return not sandbox.why_not()
    except OSError:
        return False


@tool(
    READS_FILES,
    "Run a command that can only look",
    hint=(
        "Run read-only bash unasked, to diagnose: df du ps top ss ip find ls journalctl, /etc, /var/log, /proc. "
        "No writes, network, systemctl, docker or home files' contents"
    ),
    reach=Reach.THIS_MACHINE,
    action="{command:command}",
    origins=frozenset({Origin.MODEL, Origin.SCHEDULE}),
    offer=Offer.ALWAYS,
    is_available=_works_here,
    in_help=False,
)
def look(task: Task, *, command: str) -> Reply:
    from actors.tools import sandbox

    if cause := sandbox.why_not():
        raise Refusal(f"look does not work here: {cause}. Use run_shell.")
    if len(command.encode(errors="replace")) > LONGEST_COMMAND:
        raise Refusal(f"A command can be at most {LONGEST_COMMAND:,} bytes.")
    with waiting():
        ran = sandbox.run(command, task.call.cwd, (task.settings.config_dir, task.settings.data_dir), task.check)
    ending = f"exit {ran.status}" if ran.status is not None else f"stopped after {sandbox.DEADLINE} s or 1 MB"
    was_refused = ran.status != 0 and ("not permitted" in ran.output or "denied" in ran.output)
    text = "\n".join(filter(None, [ran.output.rstrip(), f"[{ending}]", _OTHER_WAYS if was_refused else ""]))
    return Reply((text,), status_of(ran.status == 0), detail=ending)
