"""The parts of a plan that concern files."""

import os
import stat
from pathlib import Path

from actors.common.machine.portable.credential_stores import CredentialStores
from actors.common.machine.portable.guard import existing
from actors.common.runtime.site import Site
from actors.common.text.wording import worded
from actors.messages import READS_SECRETS, Body, Plan


def real(path: Path) -> Path:
    """What reading or writing a path reaches."""
    return Path(os.path.realpath(path))


def real_entry(path: Path) -> Path:
    """What moving or deleting it reaches: a link at its end is itself moved or deleted."""
    return real(path) if path.name in ("", "..") else real(path.parent) / path.name


def detours(*pairs: tuple[Path, Path]) -> tuple[Body, ...]:
    """A line for each path that leads somewhere other than it says."""
    return tuple(
        worded("🔗 {named} is really {reached}", named=named, reached=reached)
        for named, reached in dict.fromkeys(pairs)
        if named != reached
    )


def identity(path: Path) -> str:
    """Changes when a name comes to stand for another file, but not when the file grows."""
    try:
        status = path.lstat()
    except FileNotFoundError:
        return "absent"
    return f"{status.st_dev}:{status.st_ino}:{stat.S_IFMT(status.st_mode)}"


def credentials_at(*paths: Path) -> tuple[Body, ...]:
    stores = CredentialStores()
    kinds = {path: stores.held_in(path) for path in paths}
    return tuple(worded(f"🔑 {{path}} holds {kind}.", path=path) for path, kind in kinds.items() if kind)


def plan_reading(site: Site, *, path: Path | None = None, **_: object) -> Plan:
    """For a tool that reads `path`, which makes it a reader of secrets if that is a credential store."""
    found = existing(site, path)
    held = credentials_at(found)
    return Plan(
        facts=(*detours((path or found, real(found))), *held),
        effects=READS_SECRETS if held else None,
        pinned={"path": real(found)},
        evidence=(identity(real(found)),),
    )
