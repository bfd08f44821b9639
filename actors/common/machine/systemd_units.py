"""Finding systemd units, and how they stand."""

import contextlib
import re

from actors.common.machine.machine import Machine
from actors.common.toolkit.refusal import Refusal
from supervisors.record import record

_PROPERTIES = (
    "Id,Description,LoadState,ActiveState,SubState,StateChangeTimestamp,NRestarts,Result,ExecMainStatus,MainPID"
)
_SCOPES = ((), ("--user",))


@record
class Unit:
    # The flags that reach it.
    scope: tuple[str, ...]
    # Never an alias.
    id: str
    state: str
    substate: str = ""
    description: str = ""
    since: str = ""
    restarts: int = 0
    # How its last run ended, if badly: "exit 1" or "timeout".
    ending: str = ""
    main_pid: int = 0

    @property
    def is_between_crashes(self) -> bool:
        return self.substate.startswith("auto-restart") and bool(self.ending)


def _unit(scope: tuple[str, ...], name: str, shown: str) -> Unit | None:
    found = dict(line.partition("=")[::2] for line in shown.splitlines())
    if found.get("LoadState") == "not-found":
        return None
    result, status = found.get("Result", "success"), found.get("ExecMainStatus")
    endings = {"success": "", "exit-code": f"exit {status}", "signal": f"signal {status}"}
    numbers = {key: int(value) for key, value in found.items() if value.isdecimal() and len(value) < 20}
    return Unit(
        scope,
        found.get("Id", name),
        state=found.get("ActiveState", "unknown"),
        substate=found.get("SubState", "unknown"),
        description=found.get("Description", ""),
        since=found.get("StateChangeTimestamp", ""),
        restarts=numbers.get("NRestarts", 0),
        ending=endings.get(result, result),
        main_pid=numbers.get("MainPID", 0),
    )


def _show(machine: Machine, scope: tuple[str, ...], names: list[str]) -> list[str]:
    return machine.output_of("systemctl", *scope, "show", "-p", _PROPERTIES, *names).strip().split("\n\n")


def _units_in(machine: Machine, scope: tuple[str, ...], spellings: dict[str, str]) -> dict[str, Unit]:
    blocks = _show(machine, scope, list(spellings.values())) if spellings else []
    units = {name: _unit(scope, name, shown) for name, shown in zip(spellings, blocks, strict=False)}
    return {name: unit for name, unit in units.items() if unit}


def units_named(machine: Machine, names: tuple[str, ...]) -> dict[str, Unit]:
    """Those that exist, by the name given. The system's unit comes before the user's own."""
    found: dict[str, Unit] = {}
    refusals = []
    for scope in _SCOPES:
        try:
            found |= _units_in(machine, scope, {name: name for name in names if name not in found})
            found |= _units_in(machine, scope, {n: n.lower() for n in names if n not in found and n != n.lower()})
        except Refusal as refusal:
            # The user may have no manager of their own, and a container none but the user's.
            refusals.append(refusal)
    if len(refusals) == len(_SCOPES):
        raise refusals[0]
    return found


def find_unit(machine: Machine, name: str) -> Unit:
    if not re.fullmatch(r"\w[\w@.:\\-]*", name):
        raise Refusal(f"{name} is not the name of a unit.")
    if unit := units_named(machine, (name,)).get(name):
        return unit
    raise Refusal(f"There is no service named {name}.")


def _failed_in(machine: Machine, scope: tuple[str, ...]) -> list[str]:
    listing = machine.output_of("systemctl", *scope, "--failed", "--plain", "--no-legend")
    return [line.split()[0] for line in listing.splitlines() if line.strip()]


def troubled_units(machine: Machine) -> list[Unit]:
    """The system's and the user's that have failed, or that have been restarted."""
    found: dict[tuple[tuple[str, ...], str], Unit] = {}
    refusals = []
    for scope in _SCOPES:
        try:
            failed = _failed_in(machine, scope)
        except Refusal as refusal:
            refusals.append(refusal)
            continue
        found |= {(scope, name): Unit(scope, name, "failed") for name in failed}
        with contextlib.suppress(Refusal):
            services = filter(None, (_unit(scope, "", shown) for shown in _show(machine, scope, ["*.service"])))
            troubled = (unit for unit in services if unit.restarts or unit.is_between_crashes or unit.id in failed)
            found |= {(scope, unit.id): unit for unit in troubled}
    if len(refusals) == len(_SCOPES):
        raise refusals[0]
    return list(found.values())


def service_names(machine: Machine) -> list[str]:
    """Of the system's services and the user's, without ".service"."""
    names = []
    for scope in _SCOPES:
        with contextlib.suppress(Refusal):
            listing = machine.output_of(
                "systemctl", *scope, "list-units", "--type=service", "--all", "--plain", "--no-legend"
            )
            rows = (line.split() for line in listing.splitlines())
            names += [row[0].removesuffix(".service") for row in rows if row and "not-found" not in row[1:2]]
    return list(dict.fromkeys(names))
