"""Files on their way to the chat: copies and zip archives, with none of FRIDAY's own secrets in them."""

import os
import time
from pathlib import Path
from typing import BinaryIO, cast

from actors.common.machine.portable.searching import Member
from actors.common.runtime.task import Task
from actors.common.settings import MTPROTO_HINT
from actors.common.text.quantities import size
from actors.common.toolkit.refusal import Refusal

_BLOCK = 1 << 20
# Longer than any secret, so that one across two blocks is found.
_OVERLAP = 1024
# Nothing shrinks so much that it is worth trying.
_BEST_SHRINKING = 20
# The earliest that a zip archive can record.
_YEAR_1980 = 315_619_200


def readable_name(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")


def check_size(task: Task, what: str, amount: int) -> None:
    if amount > task.settings.largest_upload:
        too_large = f"{what} comes to more than the {size(task.settings.largest_upload)} that Telegram takes from me."
        raise Refusal(too_large if task.settings.uses_mtproto else f"{too_large} {MTPROTO_HINT}")


def copy_unless_secret(task: Task, path: str, target: BinaryIO, *, shrinks: bool = False) -> bool:
    carried = b""
    with task.machine.open(path) as source:
        while block := source.read(_BLOCK):
            task.check()
            if task.shared.redact.found_in(carried + block):
                return False
            carried = block[-_OVERLAP:]
            target.write(block)
            check_size(task, path, target.tell() // _BEST_SHRINKING if shrinks else target.tell())
    return True


def zip_up(task: Task, what: str, members: list[Member], target: Path) -> list[str]:
    """Returns notes on what was left out."""
    import shutil
    import tempfile
    import zipfile

    left_out = []
    check_size(task, what, max((member.size for member in members if member.is_file), default=0) // _BEST_SHRINKING)
    task.machine.expect_reads({member.path: member.size for member in members if member.is_file})
    with target.open("wb") as raw, zipfile.ZipFile(raw, "w") as archive:
        for member in members:
            name = "/".join(part for part in readable_name(member.name).split("/") if part not in ("", ".."))
            info = zipfile.ZipInfo(name, time.localtime(min(max(member.changed, _YEAR_1980), 2**32))[:6])
            info.external_attr, info.compress_type = (member.mode & 0xFFFF) << 16, zipfile.ZIP_DEFLATED
            with tempfile.SpooledTemporaryFile(8 * _BLOCK, dir=str(target.parent)) as content:
                if member.is_folder:
                    archive.mkdir(name, member.mode & 0o777)
                elif member.is_file and _fetched(task, member, cast(BinaryIO, content)):
                    info.file_size = content.tell()
                    content.seek(0)
                    with archive.open(info, "w") as entry:
                        shutil.copyfileobj(content, entry)
                else:
                    left_out.append(name)
            check_size(task, what, raw.tell())
            task.progress(f"🗜 {size(raw.tell())} so far", after=1)
    notes = [f"Left out (links, unreadable, or holding secrets): {', '.join(left_out[:10])}"] if left_out else []
    return [*notes, f"… and {len(left_out) - 10:,} more."] if left_out[10:] else notes


def _fetched(task: Task, member: Member, content: BinaryIO) -> bool:
    try:
        return copy_unless_secret(task, member.path, content, shrinks=True)
    except (PermissionError, FileNotFoundError):
        return False
