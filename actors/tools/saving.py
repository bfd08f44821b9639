"""Writing a file's contents. The old ones go to the trash, and all else about the file stays."""

import contextlib
import os
import shutil
import stat
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from actors.common.machine.portable.guard import Guard, regular
from actors.common.runtime.file_plans import credentials_at, detours, identity, real
from actors.common.runtime.site import Site
from actors.common.storage.files import replacing
from actors.common.text.formatting import lines
from actors.common.text.quantities import size
from actors.common.text.wording import worded
from actors.common.toolkit.refusal import Refusal
from actors.messages import Body, Plan, new_id
from actors.tools.trash import trash

Fill = Callable[[BinaryIO], object]


def check_creatable(path: Path) -> None:
    """That the path, with any folders that it lacks, could be made."""
    folder = next(folder for folder in path.parents if os.path.lexists(folder))
    if not folder.is_dir():
        raise Refusal(f"{folder} is not a folder.")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise Refusal(f"I may not write in {folder}.")


def replacement_warning(path: Path) -> Body:
    return worded("This replaces {path}; the old one goes to the trash.", path=path)


def plan_saving(site: Site, *paths: Path) -> Plan:
    """A link is written through, as an editor would."""
    targets = [Guard(site).allow(real(path)) for path in paths]
    replaced = [regular(target) for target in targets if os.path.lexists(target)]
    for target in targets:
        check_creatable(target)
    for target in replaced:
        if not os.access(target, os.W_OK):
            raise Refusal(f"I may not change {target}.")
    return Plan(
        facts=(*detours(*zip(paths, targets, strict=True)), *credentials_at(*targets)),
        warning=lines(*map(replacement_warning, replaced)),
        targets=tuple(map(str, targets)),
        evidence=tuple(map(identity, targets)),
    )


def save(site: Site, path: Path, fill: Fill) -> str:
    path, plan = real(path), site.call.plan
    if (str(path), identity(path)) not in zip(plan.targets, plan.evidence, strict=False):
        raise Refusal(f"{path} has changed since I looked, so I left it. Ask again if you still want that.")
    replaces = path.exists()
    if not replaces:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path, 0o666) as file:
            fill(file)
    elif _can_be_swapped(path.stat()):
        with replacing(path, 0o600) as file:
            fill(file)
            file.flush()
            copy_attributes(path, file.fileno())
            trash(site, path)
    else:
        _overwrite(site, path, fill)
    saved = f"Saved {path} ({size(path.stat().st_size)})."
    return f"{saved} The old one is in the trash." if replaces else saved


def _can_be_swapped(status: os.stat_result) -> bool:
    """Whether a new file can take its place in full. Only root can give one away, and none inherits other names."""
    own = status.st_uid == os.geteuid() and status.st_gid in (os.getegid(), *os.getgroups())
    return status.st_nlink == 1 and (own or os.geteuid() == 0)


def copy_attributes(source: Path, target: int) -> None:
    """Owner, group, mode, and extended attributes, which hold access lists and security labels."""
    status = source.stat()
    # A file system without owners, such as a memory card's, refuses these and has nothing to lose.
    with contextlib.suppress(PermissionError):
        os.chown(target, status.st_uid, status.st_gid)
    with contextlib.suppress(AttributeError, OSError):
        for name in os.listxattr(source):
            with contextlib.suppress(OSError):
                os.setxattr(target, name, os.getxattr(source, name))
    with contextlib.suppress(PermissionError):
        os.chmod(target, stat.S_IMODE(status.st_mode))


def _overwrite(site: Site, path: Path, fill: Fill) -> None:
    """In place, once both the old and the new contents are safely elsewhere."""
    scratch = path.with_name(f".friday-{new_id()}")
    scratch.mkdir(0o700)
    try:
        new, old = scratch / f"{path.name}.new", scratch / path.name
        with new.open("wb") as file:
            fill(file)
        shutil.copy2(path, old)
        trash(site, old)
        with new.open("rb") as source, path.open("r+b") as target:
            shutil.copyfileobj(source, target)
            target.truncate()
            target.flush()
            os.fsync(target.fileno())
    finally:
        shutil.rmtree(scratch)
