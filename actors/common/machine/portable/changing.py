"""Errands that copy and move. Whatever would be lost goes to the trash."""

from __future__ import annotations

import contextlib
import os
import shutil
from pathlib import Path

from actors.common.machine.portable.findings import Findings, credentials_at, detours, pins
from actors.common.machine.portable.guard import Guard
from actors.common.machine.portable.paths import identity, is_within, real, real_entry, regular
from actors.common.machine.portable.saving import check_creatable, check_saving
from actors.common.machine.portable.trash import Trashed, trash
from actors.common.machine.portable.visit import Refused, Visit


def _check_transfer(visit: Visit, source: Path, origin: Path, destination: Path) -> Findings:
    """`origin` is what `source` stands for. A link at the destination is replaced, unless it leads to a folder."""
    if not os.path.lexists(origin):
        raise Refused(f"There is no {source}.")
    named = destination / source.name if destination.is_dir() else destination
    target, guard = real_entry(named), Guard(visit)
    guard.allow(origin, whole_tree=True)
    guard.allow(target, whole_tree=True)
    if is_within(real(target), real(origin)) or is_within(origin, target):
        raise Refused(f"{source} and {named} are the same, or one is inside the other.")
    if not target.parent.is_dir():
        raise Refused(f"There is no folder {named.parent}.")
    check_creatable(target)
    return Findings(
        pinned=pins(source=origin, destination=target),
        detours=detours((source, origin), (named, target)),
        credentials=credentials_at(origin, target),
        replaced=(str(target),) if os.path.lexists(target) else (),
        evidence=(identity(target), identity(origin)),
    )


def check_copying(visit: Visit, named: str, destination: str) -> Findings:
    source = visit.path(named)
    found = _check_transfer(visit, source, real(source), visit.path(destination))
    if not os.access(source, os.R_OK):
        raise Refused(f"I may not read {source}.")
    target = dict(found.pinned)["destination"]
    if source.is_dir() or not (regular(source) and os.path.isfile(target)):
        return found
    # Over an existing file, a copy is a change of contents, as it is for cp.
    saving = check_saving(visit, [target])
    return saving._replace(
        pinned=found.pinned,
        detours=tuple(dict.fromkeys(found.detours + saving.detours)),
        credentials=tuple(dict.fromkeys(found.credentials + saving.credentials)),
        evidence=saving.evidence + found.evidence,
    )


def check_moving(visit: Visit, named: str, destination: str) -> Findings:
    source = visit.path(named)
    origin = real_entry(source)
    found = _check_transfer(visit, source, origin, visit.path(destination))
    if not os.access(origin.parent, os.W_OK):
        raise Refused(f"I may not move anything out of {origin.parent}.")
    return found._replace(link_to=str(real(origin))) if origin.is_symlink() else found


def copy(visit: Visit, source: str, destination: str) -> Trashed | None:
    old = trash(visit, destination) if os.path.lexists(destination) else None
    if os.path.isdir(source):
        shutil.copytree(source, destination, symlinks=True)
    else:
        shutil.copy2(source, destination)
    return old


def move(visit: Visit, source: str, destination: str) -> Trashed | None:
    old = trash(visit, destination) if os.path.lexists(destination) else None
    is_other_disk = os.lstat(source).st_dev != Path(destination).parent.stat().st_dev
    owners = _owners_in(visit, Path(source)) if is_other_disk else {}
    shutil.move(source, destination)
    for relative, owner in owners.items():
        with contextlib.suppress(PermissionError):
            os.chown(destination / relative, *owner, follow_symlinks=False)
    return old


def _owners_in(visit: Visit, path: Path) -> dict[Path, tuple[int, int]]:
    """A move to another disk is a copy, which would belong to FRIDAY's user."""
    below = Guard(visit).walk(path) if path.is_dir() and not path.is_symlink() else ()
    statuses = {entry.relative_to(path): entry.lstat() for entry in (path, *map(Path, below))}
    owners = {relative: (status.st_uid, status.st_gid) for relative, status in statuses.items()}
    return {relative: owner for relative, owner in owners.items() if owner != (os.geteuid(), os.getegid())}


def check_making_folder(visit: Visit, named: str) -> Findings:
    path = visit.path(named)
    target = Guard(visit).allow(real(path))
    if os.path.lexists(target):
        raise Refused(f"{path} exists already.")
    check_creatable(target)
    return Findings(pins(path=target), detours((path, target)))


def make_folder(visit: Visit, path: str) -> None:
    os.makedirs(path, exist_ok=True)
