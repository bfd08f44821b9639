"""Files to and from the chat."""

import os
import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from actors.common.machine.portable.credential_stores import CredentialStores
from actors.common.machine.portable.guard import Guard, existing, regular
from actors.common.runtime.file_plans import plan_reading
from actors.common.runtime.site import Site
from actors.common.runtime.spool import spool_path
from actors.common.runtime.task import Task
from actors.common.settings import MTPROTO_HINT
from actors.common.text.formatting import lines
from actors.common.text.quantities import count, size
from actors.common.toolkit.phrases import FOLDER, phrase, with_folders
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import BY_OWNER, BY_TYPING, tool
from actors.messages import CHANGES_MACHINE, READS_FILES, Attachment, Call, Plan, Reply, Upload
from actors.tools.saving import plan_saving, save

_BLOCK = 1 << 20
# Longer than any secret, so that one across two blocks is found.
_OVERLAP = 1024


def _holds_secret(task: Task, path: Path | str) -> bool:
    with open(path, "rb") as file:
        carried = b""
        while block := file.read(_BLOCK):
            task.check()
            if task.shared.redact.found_in(carried + block):
                return True
            carried = block[-_OVERLAP:]
    return False


def _check_size(task: Task, path: Path, amount: int) -> None:
    if amount > task.settings.largest_upload:
        too_large = f"{path} comes to more than the {size(task.settings.largest_upload)} that Telegram takes from me."
        raise Refusal(too_large if task.settings.uses_mtproto else f"{too_large} {MTPROTO_HINT}")


def _zip(task: Task, folder: Path, target: Path) -> list[str]:
    import zipfile

    guard, root, left_out = Guard(task), os.path.realpath(folder), []
    # The model gets the stores inside a folder only if the owner approved that very folder.
    stores = CredentialStores() if task.by_model and not task.call.approved else None
    with (
        target.open("wb") as raw,
        zipfile.ZipFile(raw, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive,
    ):
        for entry in guard.walk(folder):
            name = os.fsencode(os.path.relpath(entry.path, os.path.dirname(root))).decode(errors="replace")
            try:
                if is_file := entry.is_file(follow_symlinks=False):
                    # Nothing shrinks so much that it is worth trying.
                    _check_size(task, folder, entry.stat().st_size // 20)
                secret = is_file and (guard.is_own_file(entry.stat()) or _holds_secret(task, entry.path))
                if (
                    secret
                    or (stores and stores.held_in(Path(entry.path)))
                    or not (is_file or entry.is_dir(follow_symlinks=False))
                ):
                    left_out.append(name)
                else:
                    archive.write(entry.path, name)
            except (PermissionError, FileNotFoundError):
                left_out.append(name)
            _check_size(task, folder, raw.tell())
            task.progress(f"🗜 {size(raw.tell())} so far", after=1)
    notes = [f"Left out (links, unreadable, or holding secrets): {', '.join(left_out[:10])}"] if left_out else []
    if len(left_out) > 10:
        notes.append(f"… and {len(left_out) - 10:,} more.")
    if guard.unreadable:
        notes.append(f"{count(guard.unreadable, 'folder')} could not be read.")
    return notes


def _snapshot(task: Task, path: Path, target: Path) -> list[str]:
    """A copy, so that a retry sends the same bytes even if the file has grown since."""
    _check_size(task, path, regular(path).stat().st_size)
    shutil.copyfile(path, target)
    if not target.stat().st_size:
        raise Refusal(f"{path} is empty, and Telegram takes no empty file.")
    if _holds_secret(task, target):
        raise Refusal(f"{path} holds one of FRIDAY's own secrets, so I will not send it.")
    return []


@tool(
    READS_FILES,
    "Send a file, or a folder as a zip",
    prepare=plan_reading,
    action="Send {path} to this chat",
    command="get <path>",
    example="send me ~/report.pdf",
    asks={"path": "Which file or folder?"},
    phrases=(phrase(rf"send(?: me)? (?:the )?(?:file |folder )?(?P<path>{FOLDER})|send me a file", with_folders),),
)
def send_file(task: Task, *, path: Path) -> Reply:
    path, target = existing(task, path), spool_path(task.settings)
    pack: Callable[[Task, Path, Path], list[str]] = _zip if path.is_dir() else _snapshot
    try:
        notes = pack(task, path, target)
    except BaseException:
        target.unlink()
        raise
    name = os.fsencode(path.resolve().name + ".zip" if path.is_dir() else path.name).decode(errors="replace")
    return Reply(lines(f"📎 {name} · {size(target.stat().st_size)}", *notes), files=(Attachment(str(target), name),))


def _destinations(call: Call, path: Path, folder: bool) -> list[tuple[Upload, Path]]:
    """In a folder a file keeps its sender's name, cut down to a name: it is never a path."""
    if len(call.uploads) == 1 and not (path.is_dir() or folder):
        return [(call.uploads[0], path)]
    found: dict[str, Upload] = {}
    for number, upload in enumerate(call.uploads, 1):
        name = "".join(filter(str.isprintable, upload.name.replace("\\", "/").rpartition("/")[2])).lstrip(". ")[-120:]
        found[f"{number}-{name}" if name in found or not name else name] = upload
    return [(upload, path / name) for name, upload in found.items()]


def _plan_putting(site: Site, *, path: Path, folder: bool = False) -> Plan:
    if not site.call.uploads:
        raise Refusal("Attach a file, with /put <path> as its caption.")
    paths = [destination for _, destination in _destinations(site.call, path, folder)]
    plan = plan_saving(site, *paths)
    # A file's sender chose its name, so a link under that name is not where the owner said to put it.
    if not plan.warning and any(destination.is_symlink() for destination in paths):
        return replace(plan, warning=("It would be written through a link.",))
    return plan


@tool(
    CHANGES_MACHINE,
    "As a file's caption: save it there",
    prepare=_plan_putting,
    always_prepared=True,
    approved_by=BY_TYPING,
    action="Save what you sent at {path}",
    command="put <path>",
    origins=BY_OWNER,
    from_slash=lambda rest: {"path": rest or ".", "folder": rest.endswith("/")},
)
def put_file(task: Task, *, path: Path, folder: bool = False) -> Reply:
    saved = []
    for upload, destination in _destinations(task.call, path, folder):
        with task.downloaded(upload) as source, source.open("rb") as content:
            saved.append(save(task, destination, lambda file: shutil.copyfileobj(content, file)))
    return Reply(lines(*saved))
