"""Why ssh could not reach a host."""

import re

from actors.common.machine.link import Down, Fault
from actors.common.text.formatting import one_line, visible

# ssh's own failures, as against those of what it ran.
SSH_FAILED = 255


def explain(name: str, status: int, said: str) -> Down:
    """`said` is what ssh wrote to its standard error, which is in English whatever the locale."""
    if status == SSH_FAILED and re.search(
        r"IDENTIFICATION HAS CHANGED|REVOKED HOST KEY|host key for .{1,300} has changed", said, re.I
    ):
        known_as = re.search(r"Host key for ([\w.:\[\]-]{1,300}) has changed", said)
        advice = f"If you reinstalled it, run this here: ssh-keygen -R '{known_as[1] if known_as else name}'"
        return Down(
            Fault.CHANGED_KEY, f"The key of {name} has changed, so I will not connect: it may be an impostor. {advice}"
        )
    if status == SSH_FAILED and re.search(r"No \S{1,30} host key is known", said):
        return Down(Fault.UNKNOWN_KEY, f"I do not know the key of {name} yet.")
    last = one_line(visible(said.strip().rpartition("\n")[2]), 200).removeprefix("ssh: ").rstrip(".")
    if status == SSH_FAILED and "Permission denied" in last:
        advice = (
            "It needs a key that asks for no passphrase, or one in an agent that I can reach; ssh-copy-id installs one."
        )
        return Down(Fault.UNREACHABLE, f"{name} refused my login ({last}). {advice}")
    return Down(Fault.UNREACHABLE, f"I cannot reach {name}: {last or f'ssh ended with status {status}'}.")
