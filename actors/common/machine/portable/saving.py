"""Errands that write a file's contents. The old ones go to the trash, and all else about the file stays."""

from __future__ import annotations

import base64
import contextlib
import os
import shutil
import stat
import tempfile
from pathlib import Path
from typing import BinaryIO, NamedTuple

from actors.common.machine.portable.findings import Findings, credentials_at, detours
from actors.common.machine.portable.guard import Guard
from actors.common.machine.portable.paths import identity, real, regular
from actors.common.machine.portable.trash import Trashed, trash
from actors.common.machine.portable.visit import Refused, Visit
from actors.common.storage.files import replacing

_DRAFTS = "~/.cache/friday"


class Saved(NamedTuple):
    path: str
    size: int
    has_replaced: bool
    old: Trashed | None


def check_creatable(path: Path) -> None:
    """That the path, with any folders that it lacks, could be made."""
    folder = next(folder for folder in path.parents if os.path.lexists(folder))
    if not folder.is_dir():
        raise Refused(f"{folder} is not a folder.")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise Refused(f"I may not write in {folder}.")


def check_saving(visit: Visit, named: list[str]) -> Findings:
    """A link is written through, as an editor would."""
    paths = list(map(visit.path, named))
    targets = [Guard(visit).allow(real(path)) for path in paths]
    replaced = [regular(target) for target in targets if os.path.lexists(target)]
    for target in targets:
        check_creatable(target)
    for target in replaced:
        if not os.access(target, os.W_OK):
            raise Refused(f"I may not change {target}.")
    return Findings(
        detours=detours(*zip(paths, targets)),
        credentials=credentials_at(*targets),
        replaced=tuple(map(str, replaced)),
        targets=tuple(map(str, targets)),
        evidence=tuple(map(identity, targets)),
        link_to=next((str(real(path)) for path in paths if path.is_symlink()), ""),
    )


def save(visit: Visit, named: str, source: str, planned: dict[str, str]) -> Saved:
    """Give a file the contents of `source`. `planned` has the identity of each real path that may be written."""
    path = real(visit.path(named))
    if planned.get(str(path)) != identity(path):
        raise Refused(f"{path} has changed since I looked, so I left it. Ask again if you still want that.")
    replaces, old = path.exists(), None
    with open(source, "rb") as content:
        if not replaces:
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path, 0o666) as file:
                shutil.copyfileobj(content, file)
        elif _can_be_swapped(path.stat()):
            with replacing(path, 0o600) as file:
                shutil.copyfileobj(content, file)
                file.flush()
                _copy_attributes(path, file.fileno())
                old = trash(visit, str(path))
        else:
            old = _overwrite(visit, path, content)
    return Saved(str(path), path.stat().st_size, replaces, old)


def _can_be_swapped(status: os.stat_result) -> bool:
    """Whether a new file can take its place in full. Only root can give one away, and none inherits other names."""
    own = status.st_uid == os.geteuid() and status.st_gid in (os.getegid(), *os.getgroups())
    return status.st_nlink == 1 and (own or os.geteuid() == 0)


def _copy_attributes(source: Path, target: int) -> None:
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


def _overwrite(visit: Visit, path: Path, content: BinaryIO) -> Trashed | None:
    """In place, once both the old and the new contents are safely elsewhere."""
    with tempfile.TemporaryDirectory(prefix=".friday-", dir=path.parent) as scratch:
        new, old = Path(scratch, f"{path.name}.new"), Path(scratch, path.name)
        with new.open("wb") as file:
            shutil.copyfileobj(content, file)
        shutil.copy2(path, old)
        trashed = trash(visit, str(old))
        with new.open("rb") as source, path.open("r+b") as target:
            shutil.copyfileobj(source, target)
            target.truncate()
            target.flush()
            os.fsync(target.fileno())
    return trashed


def add_to_draft(visit: Visit, draft: str, part: str) -> str:
    """For contents that arrive in parts, in base 64. With no draft it begins one. Returns the draft's path."""
    if not draft:
        visit.path(_DRAFTS).mkdir(0o700, parents=True, exist_ok=True)
        descriptor, draft = tempfile.mkstemp(prefix="draft-", dir=visit.path(_DRAFTS))
        os.close(descriptor)
    with open(draft, "ab") as file:
        file.write(base64.b64decode(part))
    return draft


def drop_draft(visit: Visit, draft: str) -> None:
    os.unlink(draft)
