"""Containers, through the command of Docker or of Podman."""

import re

import msgspec

from actors.common.machine.machine import Machine
from actors.common.machine.portable import programs
from actors.common.text.formatting import one_line
from actors.common.toolkit.refusal import Refusal
from supervisors.record import record
from supervisors.side_work import waiting

ENGINES = ("docker", "podman")


@record
class Container:
    engine: str
    name: str
    image: str
    # "running", "exited", "restarting", "paused" and so on.
    status: str
    exit_code: int
    ran_out_of_memory: bool
    # "healthy", "unhealthy", "starting", or empty if it has no health check.
    health: str
    restarts: int

    @property
    def condition(self) -> str:
        if self.status == "running":
            return f"running, {self.health}" if self.health else "running"
        if self.status not in ("exited", "stopped", "restarting"):
            return self.status
        return f"{self.status} (exit {self.exit_code}{', out of memory' if self.ran_out_of_memory else ''})"


class _Health(msgspec.Struct, rename="pascal"):
    status: str = ""


class _State(msgspec.Struct, rename="pascal"):
    status: str
    exit_code: int = 0
    killed: bool = msgspec.field(default=False, name="OOMKilled")
    health: _Health | None = None
    # Its name in Podman before 4.
    healthcheck: _Health | None = None


class _Config(msgspec.Struct, rename="pascal"):
    image: str = ""


class _Inspected(msgspec.Struct, rename="pascal"):
    name: str
    state: _State
    restart_count: int = 0
    config: _Config | None = None


def _container(engine: str, found: _Inspected) -> Container:
    state, health = found.state, found.state.health or found.state.healthcheck
    return Container(
        engine,
        one_line(found.name.removeprefix("/"), 100),
        one_line(found.config.image, 100) if found.config else "",
        one_line(state.status.lower(), 20),
        state.exit_code,
        state.killed,
        one_line(health.status, 20) if health else "",
        found.restart_count,
    )


def _containers_of(machine: Machine, engine: str, names: tuple[str, ...]) -> list[Container]:
    wanted = list(names) or machine.output_of(engine, "ps", "-a", "-q").split()
    found = []
    # Each is described in about 10 KB, and an errand's answer is limited.
    for at in range(0, len(wanted), 20):
        with waiting():
            described = machine.do(programs.attempt, [engine, "container", "inspect", *wanted[at : at + 20]], 10)
        if described.status and not re.search("(?i)no such (?:container|object)", described.errors):
            raise Refusal(f"{engine} failed: {one_line(described.errors, 300) or f'exit {described.status}'}")
        try:
            found += msgspec.json.decode(described.output.strip() or "[]", type=list[_Inspected])
        except msgspec.DecodeError:
            raise Refusal(f"{engine} gave an answer that I cannot read.") from None
    return [_container(engine, each) for each in found]


def containers(machine: Machine, names: tuple[str, ...] = (), needed: tuple[str, ...] = ()) -> list[Container]:
    """All of them, or those of the names that exist. An engine that refuses is passed over, unless it is `needed`.

    Where `docker` stands for Podman, each is still listed once.
    """
    engines = machine.do(programs.installed, list(ENGINES))
    if not engines:
        raise Refusal("That needs docker or podman, and neither is installed there.")
    found: dict[str, Container] = {}
    refusals = []
    for engine in engines:
        if names and found.keys() >= set(names):
            break
        try:
            found = {each.name: each for each in _containers_of(machine, engine, names)} | found
        except Refusal as refusal:
            if engine in needed:
                raise
            refusals.append(refusal)
    # The engine that does not answer may be the one that has what is missing.
    if refusals and (not found or set(names) - found.keys()):
        raise refusals[0]
    return sorted(found.values(), key=lambda container: container.name)


def find_container(machine: Machine, name: str) -> Container:
    """By its name in any case, or by its service's name, which Compose puts between a project and a number."""
    known = containers(machine)
    composed = rf"(?i).+[-_]{re.escape(name)}[-_]\d+"
    fitting = (
        [each for each in known if each.name == name]
        or [each for each in known if each.name.lower() == name.lower()]
        or [each for each in known if re.fullmatch(composed, each.name)]
    )
    if len(fitting) > 1:
        raise Refusal(f"Which one? There are: {', '.join(each.name for each in fitting[:20])}.")
    if not fitting:
        raise Refusal(f"There is no container named {name}. /containers lists them.")
    return fitting[0]
