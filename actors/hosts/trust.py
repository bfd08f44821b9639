"""A new host's key: fetching it through ssh itself, which knows the owner's jump hosts, and recording it."""

import os
import subprocess
import tempfile
from pathlib import Path

from actors.common.machine.destinations import CONNECT_SECONDS, ssh_command, ssh_environment
from actors.common.machine.link import Down
from actors.common.machine.programs import output_of
from actors.common.machine.ssh_failures import SSH_FAILED, explain
from actors.common.settings import Settings
from actors.common.toolkit.refusal import Refusal
from supervisors.side_work import waiting


def try_login(settings: Settings, name: str, destination: str, *options: str) -> Down | None:
    command = [*ssh_command(settings, destination, *options), "exit"]
    try:
        with waiting(), tempfile.TemporaryFile() as said:
            quiet = subprocess.DEVNULL
            status = subprocess.call(
                command,
                stdin=quiet,
                stdout=quiet,
                stderr=said,
                env=ssh_environment(),
                start_new_session=True,
                timeout=CONNECT_SECONDS + 1,
            )
            said.seek(0)
            return explain(name, status, said.read(4000).decode(errors="replace")) if status == SSH_FAILED else None
    except FileNotFoundError:
        raise Refusal("That needs ssh, which is not installed here.") from None
    except subprocess.TimeoutExpired:
        return explain(name, SSH_FAILED, "it does not answer")


def offered_key(settings: Settings, name: str, destination: str) -> tuple[str, str]:
    """Its line for known_hosts, and its fingerprint. No login is tried."""
    with tempfile.NamedTemporaryFile("r") as scratch:
        into_scratch = (f"UserKnownHostsFile={scratch.name}", "StrictHostKeyChecking=accept-new", "HashKnownHosts=no")
        down = try_login(settings, name, destination, *into_scratch, "CheckHostIP=no", "PreferredAuthentications=none")
        if not (line := scratch.readline().strip()):
            raise Refusal(down.cause if down else f"{name} showed no key.")
        _, fingerprint, *_, kind = output_of("ssh-keygen", "-l", "-f", scratch.name).splitlines()[0].split()
    return line, f"{kind.strip('()')} {fingerprint}"


def known_hosts_file(settings: Settings, destination: str) -> Path:
    ssh, *rest = ssh_command(settings, destination)
    options = dict(line.partition(" ")[::2] for line in output_of(ssh, "-G", *rest).splitlines())
    path = Path(os.path.expanduser(options["userknownhostsfile"].split()[0]))
    if str(path) in (os.devnull, "none"):
        raise Refusal("Your SSH config keeps no keys for that host, so I could never tell it from an impostor.")
    return path


def record_key(known_hosts: Path, line: str) -> None:
    known_hosts.parent.mkdir(0o700, parents=True, exist_ok=True)
    is_unfinished = known_hosts.exists() and known_hosts.read_bytes()[-1:] not in (b"", b"\n")
    with known_hosts.open("a") as file:
        file.write(f"\n{line}\n" if is_unfinished else f"{line}\n")
