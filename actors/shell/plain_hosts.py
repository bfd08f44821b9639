"""Commands for a host that cannot run a keeper. Each is one run of ssh, in a shell of this machine."""

import shlex

from actors.common.machine.destinations import ssh_command
from actors.common.machine.link import Down, Fault
from actors.common.machine.ssh_failures import SSH_FAILED, explain
from actors.common.runtime.actor import Shared
from actors.shell.orders import RunCommand

_OWN_STATUS = "The command itself ended so, and not the connection."
NOTE = "Each command there runs by itself: it cannot prompt, and no folder or variable is kept."


def by_way_of_ssh(shared: Shared, host: str, order: RunCommand) -> str:
    """The script goes to sh on its standard input, whatever the login shell is."""
    exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in order.variables)
    tell_apart = f"status=$?; [ $status != {SSH_FAILED} ] || echo '{_OWN_STATUS}'; exit $status"
    script = f"{exports}(eval {shlex.quote(order.text)}) </dev/null; {tell_apart}"
    ssh = ssh_command(shared.settings, shared.hosts.destinations[shared.hosts.known(host)])
    return f"printf '%s\\n' {shlex.quote(script)} | command {shlex.join([*ssh, 'sh'])}"


def key_trouble(host: str, status: int, output: str) -> Down | None:
    """Nothing was run if ssh stopped at the host's key."""
    down = explain(host, status, output)
    is_about_key = down.fault in (Fault.UNKNOWN_KEY, Fault.CHANGED_KEY)
    return down if is_about_key and output.rstrip().endswith("Host key verification failed.") else None


def doubts(host: str, status: int, output: str, *, was_cancelled: bool) -> list[str]:
    if was_cancelled:
        return [f"I could only hang up, so it may still be running on {host}."]
    is_sshs_own = status == SSH_FAILED and not output.rstrip().endswith(_OWN_STATUS)
    return ["ssh failed, so this may not have run, or may still be running."] if is_sshs_own else []
