"""Writing, copying and moving files. Whatever would be lost goes to the trash."""

import contextlib
import os
import shutil
from dataclasses import replace
from pathlib import Path

from actors.common.machine.portable.guard import Guard, regular
from actors.common.runtime.file_plans import credentials_at, detours, identity, real, real_entry
from actors.common.runtime.site import Site
from actors.common.runtime.task import Task
from actors.common.text.formatting import say
from actors.common.text.redaction import MASK
from actors.common.text.wording import worded
from actors.common.toolkit.phrases import FOLDER, PATH, phrase, with_folders
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import Offer, tool
from actors.messages import (
    CHANGES_MACHINE,
    Changes,
    Effects,
    Plan,
    Reply,
)
from actors.tools.saving import check_creatable, plan_saving, replacement_warning, save
from actors.tools.trash import trash

_FROM_TO = rf"(?:the )?(?:file |folder )?(?P<source>{PATH}) (?:to|into) (?P<destination>{FOLDER})"


def _plan_writing(site: Site, *, path: Path, content: str) -> Plan:
    if site.by_model and MASK in content:
        raise Refusal(f"That text holds {MASK}, which only stands for a secret. Writing it would lose the secret.")
    return plan_saving(site, path)


@tool(
    Effects(stores=("content",), changes=Changes.MACHINE),
    "Write a text file",
    offer=Offer.ALWAYS,
    prepare=_plan_writing,
    action="Write this to {path}:\n{content:block}",
    example='write "hello" to ~/hello.txt',
    phrases=(
        phrase(
            rf"""(?:write|save) ["“](?P<content>[^"”]*)["”] (?:to|in|into) (?P<path>{PATH}?)\.?""",
            with_folders,
            verbatim=True,
        ),
    ),
)
def write_file(task: Task, *, path: Path, content: str) -> Reply:
    return say(save(task, path, lambda file: file.write(content.encode(errors="replace"))))


def _plan_transfer(site: Site, source: Path, origin: Path, destination: Path) -> Plan:
    """`origin` is what `source` stands for. A link at the destination is replaced, unless it leads to a folder."""
    if not os.path.lexists(origin):
        raise Refusal(f"There is no {source}.")
    named = destination / source.name if destination.is_dir() else destination
    target, guard = real_entry(named), Guard(site)
    guard.allow(origin, whole_tree=True)
    guard.allow(target, whole_tree=True)
    if real(target).is_relative_to(real(origin)) or origin.is_relative_to(target):
        raise Refusal(f"{source} and {named} are the same, or one is inside the other.")
    if not target.parent.is_dir():
        raise Refusal(f"There is no folder {named.parent}.")
    check_creatable(target)
    return Plan(
        facts=(*detours((source, origin), (named, target)), *credentials_at(origin, target)),
        warning=replacement_warning(target) if os.path.lexists(target) else (),
        pinned={"source": origin, "destination": target},
        evidence=(identity(target), identity(origin)),
    )


def _plan_copying(site: Site, *, source: Path, destination: Path) -> Plan:
    plan = _plan_transfer(site, source, real(source), destination)
    if not os.access(source, os.R_OK):
        raise Refusal(f"I may not read {source}.")
    target = Path(plan.pinned["destination"])
    if source.is_dir() or not (regular(source) and target.is_file()):
        return plan
    # Over an existing file, a copy is a change of contents, as it is for cp.
    saving = plan_saving(site, target)
    facts = tuple(dict.fromkeys((*plan.facts, *saving.facts)))
    return replace(saving, facts=facts, pinned=plan.pinned, evidence=(*saving.evidence, *plan.evidence))


def _plan_moving(site: Site, *, source: Path, destination: Path) -> Plan:
    origin = real_entry(source)
    plan = _plan_transfer(site, source, origin, destination)
    if not os.access(origin.parent, os.W_OK):
        raise Refusal(f"I may not move anything out of {origin.parent}.")
    if origin.is_symlink():
        link = worded("🔗 It is a link to {target}. Only the link moves.", target=real(origin))
        return replace(plan, facts=(*plan.facts, link))
    return plan


@tool(
    CHANGES_MACHINE,
    "Copy a file or folder",
    prepare=_plan_copying,
    action="Copy {source} to {destination}",
    example="copy notes.txt to ~/backup",
    phrases=(phrase(rf"copy {_FROM_TO}", with_folders),),
)
def copy_file(task: Task, *, source: Path, destination: Path) -> Reply:
    if task.call.plan.targets:
        with source.open("rb") as content:
            save(task, destination, lambda file: shutil.copyfileobj(content, file))
        return say(f"Copied to {real(destination)}. The old one is in the trash.")
    if os.path.lexists(destination):
        trash(task, destination)
    if source.is_dir():
        shutil.copytree(source, destination, symlinks=True)
    else:
        shutil.copy2(source, destination)
    return say(f"Copied to {destination}.")


@tool(
    CHANGES_MACHINE,
    "Move or rename a file or folder",
    prepare=_plan_moving,
    action="Move {source} to {destination}",
    example="move report.pdf to ~/Documents",
    phrases=(phrase(rf"move {_FROM_TO}", with_folders), phrase(rf"rename (?![^ ]*/){_FROM_TO}", with_folders)),
)
def move_file(task: Task, *, source: Path, destination: Path) -> Reply:
    if os.path.lexists(destination):
        trash(task, destination)
    owners = _owners_in(task, source) if source.lstat().st_dev != destination.parent.stat().st_dev else {}
    shutil.move(source, destination)
    for relative, owner in owners.items():
        with contextlib.suppress(PermissionError):
            os.chown(destination / relative, *owner, follow_symlinks=False)
    return say(f"Moved to {destination}.")


def _owners_in(site: Site, path: Path) -> dict[Path, tuple[int, int]]:
    """A move to another disk is a copy, which would belong to FRIDAY's user."""
    below = Guard(site).walk(path) if path.is_dir() and not path.is_symlink() else ()
    statuses = {entry.relative_to(path): entry.lstat() for entry in (path, *map(Path, below))}
    owners = {relative: (status.st_uid, status.st_gid) for relative, status in statuses.items()}
    return {relative: owner for relative, owner in owners.items() if owner != (os.geteuid(), os.getegid())}


def _plan_folder(site: Site, *, path: Path) -> Plan:
    target = Guard(site).allow(real(path))
    if os.path.lexists(target):
        raise Refusal(f"{path} exists already.")
    check_creatable(target)
    return Plan(detours((path, target)), pinned={"path": target})


@tool(
    CHANGES_MACHINE,
    "Make a folder",
    prepare=_plan_folder,
    action="Make the folder {path}",
    example="make a folder called projects",
    asks={"path": "What shall it be called?"},
    phrases=(
        phrase(
            r"(?:make|create) (?:a |the )?(?:new )?(?:folder|directory)"
            rf"(?: (?:called |named )?(?P<path>{PATH}|[\w-]+))?|mkdir (?P<path2>\S+)"
        ),
    ),
)
def make_folder(task: Task, *, path: Path) -> Reply:
    path.mkdir(parents=True, exist_ok=True)
    return say(f"📁 Made {path}.")
