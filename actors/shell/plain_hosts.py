"""Commands for a host that cannot run a keeper. Each is one run of ssh, in a shell of this machine."""

import shlex

from actors.common.machine.destinations import ssh_command
from actors.common.runtime.actor import Shared
from actors.shell.orders import RunCommand

NOTE = "Each command there runs by itself: it cannot prompt, and no folder or variable is kept."


def by_way_of_ssh(shared: Shared, host: str, order: RunCommand) -> str:
    """The script goes to sh on its standard input, whatever the login shell is."""
    exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in order.variables)
    script = f"{exports}eval {shlex.quote(order.text)} </dev/null"
    ssh = ssh_command(shared.settings, shared.hosts.destinations[shared.hosts.known(host)])
    return f"printf '%s\\n' {shlex.quote(script)} | command {shlex.join([*ssh, 'sh'])}"
