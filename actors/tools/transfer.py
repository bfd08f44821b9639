"""Files to and from the chat."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from actors.common.machine.portable import reading, saving, searching
from actors.common.runtime.file_plans import plan_from, reading_plan
from actors.common.runtime.site import Site
from actors.common.runtime.spool import spool_path
from actors.common.runtime.task import Task, failure
from actors.common.text.formatting import lines, plain
from actors.common.text.quantities import count, size
from actors.common.text.wording import worded
from actors.common.toolkit.phrases import FOLDER, phrase, with_folders
from actors.common.toolkit.readers import path_reader
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import BY_OWNER, BY_TYPING, Reach, tool
from actors.messages import CHANGES_MACHINE, READS_FILES, Attachment, Plan, Reply, Upload, status_of
from actors.tools.archives import check_size, copy_unless_secret, readable_name, zip_up
from actors.tools.saving import save

# More files than this go as one archive.
MOST_SINGLE_FILES = 5


def _plan_sending(site: Site, *, path: Path) -> Plan:
    found = site.machine.do(reading.check_matching, str(path))
    names = [Path(target).name for target in found.targets]
    listed = [worded(f"That is {count(len(names), 'file')}: {{names}}", names=names[:20])] if names else []
    plan = reading_plan(found)
    return replace(plan, facts=(*listed, *plan.facts), targets=found.targets)


@contextlib.contextmanager
def _new_file(task: Task) -> Iterator[Path]:
    target = spool_path(task.settings)
    try:
        yield target
    except BaseException:
        target.unlink()
        raise


def copy_of(task: Task, path: str, length: int) -> Attachment:
    """A copy, so that a retry sends the same bytes even if the file has grown since."""
    check_size(task, path, length)
    with _new_file(task) as target, target.open("wb") as file:
        if not copy_unless_secret(task, path, file):
            raise Refusal(f"{path} holds one of FRIDAY's own secrets, so I will not send it.")
        if not file.tell():
            raise Refusal(f"{path} is empty, and Telegram takes no empty file.")
    return Attachment(str(target), readable_name(Path(path).name))


def _sent(files: list[Attachment], notes: list[str]) -> Reply:
    rows = [f"📎 {file.name} · {size(Path(file.path).stat().st_size)}" for file in files]
    return Reply(lines(*rows, *notes), status_of(bool(files)), files=tuple(files))


def _as_archive(task: Task, what: str, name: str, members: list[searching.Member], unreadable: int = 0) -> Reply:
    with _new_file(task) as target:
        notes = zip_up(task, what, members, target)
    notes += [f"{count(unreadable, 'folder')} could not be read."] if unreadable else []
    return _sent([Attachment(str(target), readable_name(f"{name}.zip"))], notes)


def _send_matches(task: Task, pattern: Path, paths: list[str]) -> Reply:
    members = task.machine.do(searching.members_for, paths)
    if len(members) > MOST_SINGLE_FILES:
        return _as_archive(task, str(pattern), f"{len(members)}-files", members)
    files, notes = [], []
    for member in members:
        try:
            files.append(copy_of(task, member.path, member.size))
        except (Refusal, OSError) as error:
            notes.append(plain(failure(task.call.tool, error).body))
    return _sent(files, notes)


@tool(
    READS_FILES,
    "Send a file, files that match a glob, or a folder as a zip",
    reach=Reach.ANY_HOST,
    prepare=_plan_sending,
    action="Send {path} to this chat",
    command="get <path>",
    example="send me ~/report.pdf",
    asks={"path": "Which file or folder?"},
    phrases=(
        phrase(
            rf"send(?: me)? (?:the )?(?:file |folder )?(?P<path>{FOLDER}|\*\.\w{{1,9}})|send me a file", with_folders
        ),
    ),
    reader=path_reader(kind="file or folder"),
)
def send_file(task: Task, *, path: Path) -> Reply:
    has_wildcards = any(wildcard in str(path) for wildcard in "*?[")
    if paths := list(task.call.plan.targets) or (has_wildcards and task.machine.do(reading.matching, str(path))):
        return _send_matches(task, path, paths)
    found = task.machine.do(reading.find, str(path))
    if not found.is_folder:
        return _sent([copy_of(task, found.path, found.size)], [])
    # The model gets the stores inside a folder only if the owner approved that very folder.
    with_credentials = not task.by_model or task.call.approved
    members, unreadable = task.machine.do(searching.inventory, found.path, with_credentials=with_credentials)
    return _as_archive(task, found.path, Path(os.path.normpath(found.path)).name or "root", members, unreadable)


def _destinations(site: Site, path: Path, folder: bool) -> list[tuple[Upload, Path]]:
    """In a folder a file keeps its sender's name, cut down to a name: it is never a path."""
    call, status = site.call, site.machine.do(reading.status_of, str(path))
    if len(call.uploads) == 1 and not (folder or (status and status.is_folder)):
        return [(call.uploads[0], path)]
    found: dict[str, Upload] = {}
    for number, upload in enumerate(call.uploads, 1):
        name = "".join(filter(str.isprintable, upload.name.replace("\\", "/").rpartition("/")[2])).lstrip(". ")[-120:]
        found[f"{number}-{name}" if name in found or not name else name] = upload
    return [(upload, path / name) for name, upload in found.items()]


def _plan_putting(site: Site, *, path: Path, folder: bool = False) -> Plan:
    if not site.call.uploads:
        raise Refusal("Attach a file, with /put <path> as its caption, or send /put as a reply to one.")
    paths = [str(destination) for _, destination in _destinations(site, path, folder)]
    found = site.machine.do(saving.check_saving, paths)
    plan = plan_from(found)
    # A file's sender chose its name, so a link under that name is not where the owner said to put it.
    if not plan.warning and found.link_to:
        return replace(plan, warning=("It would be written through a link.",))
    return plan


@tool(
    CHANGES_MACHINE,
    "As a file's caption, or a reply to one: save it there",
    reach=Reach.ANY_HOST,
    takes_quoted_files=True,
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
    for upload, destination in _destinations(task, path, folder):
        with task.downloaded(upload) as source:
            saved.append(save(task, destination, source))
    return Reply(lines(*saved))
