"""Finding systemd units."""

import re

from actors.common.machine.machine import Machine
from actors.common.toolkit.refusal import Refusal

_PROPERTIES = "Id,Description,LoadState,ActiveState,SubState,StateChangeTimestamp"


def find_unit(machine: Machine, name: str) -> tuple[list[str], dict[str, str]]:
    """The flags that reach the unit, and its properties. The system's unit comes before the user's own."""
    if not re.fullmatch(r"\w[\w@.:\\-]*", name):
        raise Refusal(f"{name} is not the name of a unit.")
    for scope in ([], ["--user"]):
        for spelling in dict.fromkeys((name, name.lower())):
            try:
                shown = machine.output_of("systemctl", *scope, "show", "-p", _PROPERTIES, spelling)
            except Refusal:
                # The user may have no manager of their own.
                if scope:
                    continue
                raise
            properties = dict(line.partition("=")[::2] for line in shown.splitlines())
            if properties.get("LoadState") != "not-found":
                return scope, properties
    raise Refusal(f"There is no service named {name}.")


def failed_in(machine: Machine, *scope: str) -> list[str]:
    listing = machine.output_of("systemctl", *scope, "--failed", "--plain", "--no-legend")
    return [line.split()[0] for line in listing.splitlines() if line.strip()]
