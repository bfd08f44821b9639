"""Naming other hosts, and the ssh command that reaches one."""

import os
import re

from actors.common.settings import Settings
from actors.common.toolkit.refusal import Refusal

MOST_HOSTS = 50
CONNECT_SECONDS = 7
# Names that stand for this machine, and for every one.
HERE, ALL = "here", "all"
_NAME = r"[A-Za-z0-9_][\w.:@-]{0,99}"
_DESTINATION = re.compile(
    r"(?:ssh://)?(?P<user>\w[\w.-]{0,63}@)?(?P<host>\w[\w.-]{0,252}|\[[\da-fA-F:]{2,45}\])(?::(?P<port>\d{1,5}))?",
    re.ASCII,
)
# Whatever the owner's configuration says: nothing is asked or forwarded, and a silent link is noticed.
_OPTIONS = (
    "BatchMode=yes",
    "ForwardAgent=no",
    "ForwardX11=no",
    "ClearAllForwardings=yes",
    "GSSAPIDelegateCredentials=no",
    "Tunnel=no",
    "PermitLocalCommand=no",
    "RemoteCommand=none",
    "ControlPath=none",
    "LogLevel=ERROR",
    f"ConnectTimeout={CONNECT_SECONDS}",
    "ServerAliveInterval=4",
    "ServerAliveCountMax=2",
)


def read_host(entry: str) -> tuple[str, str]:
    """The name and the destination in "vps", "pi@10.0.0.5:2222" or "nas=admin@10.0.0.7"."""
    name, _, destination = entry.rpartition("=")
    found = _DESTINATION.fullmatch(destination)
    if not found or (name and not re.fullmatch(_NAME, name, re.ASCII)):
        raise Refusal("A host is an alias from your SSH config, or user@address, with :port if it needs one.")
    name = (name or found["host"].strip("[]")).lower()
    if name in (HERE, ALL):
        raise Refusal(f"A host cannot be called {name}.")
    plain = f"{found['user'] or ''}{found['host']}"
    return name, f"ssh://{plain}:{found['port']}" if found["port"] else plain.replace("[", "").replace("]", "")


def ssh_command(settings: Settings, destination: str, *options: str) -> list[str]:
    """Of two options with one name, ssh takes the first."""
    configuration = ["-F", settings.ssh_config] if settings.ssh_config else []
    flags = [f"-o{option}" for option in (*options, "StrictHostKeyChecking=yes", *_OPTIONS)]
    return ["ssh", "-T", *configuration, *flags, "--", destination]


def ssh_environment() -> dict[str, str]:
    """Nobody is at this machine's screen to answer a question."""
    return {**os.environ, "SSH_ASKPASS_REQUIRE": "never"}
