"""Deleting: to the trash, out of it, and for good."""

import contextlib
import hashlib
import json
import os
import shutil
import stat
from dataclasses import replace
from pathlib import Path

from actors.common.machine.portable.guard import Guard
from actors.common.runtime.file_plans import detours, identity, real, real_entry
from actors.common.runtime.site import Site
from actors.common.runtime.task import Task
from actors.common.text.formatting import fail, say
from actors.common.text.quantities import count, size
from actors.common.text.wording import worded
from actors.common.toolkit.phrases import MY, PATH, phrase, with_folders
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import BY_OWNER, Offer, tool
from actors.messages import CHANGES_MACHINE, Button, Plan, Reply

# The trash folders on other disks that FRIDAY has put something in.
_USED = "trash:folders"
_WHAT = rf"(?:the )?(?:file |folder )?(?P<path>{PATH})"
_NO_UNDO = ("This cannot be undone.",)


def _home_trash() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "Trash"


def _folders(site: Site) -> list[Path]:
    return [_home_trash(), *map(Path, json.loads(site.store.get(_USED) or "[]"))]


def _entries(folder: Path) -> list[Path]:
    files = folder / "files"
    # On a shared disk, someone else could put a link where the trash should be.
    if folder.is_symlink() or files.is_symlink() or not files.is_dir():
        return []
    return sorted(files.iterdir())


def _everything(site: Site) -> list[Path]:
    return [entry for folder in _folders(site) for entry in _entries(folder)]


def _token(entry: Path) -> str:
    """Short enough for a button, and another for whatever takes the same name later."""
    return hashlib.sha256(os.fsencode(f"{entry}:{identity(entry)}:{entry.lstat().st_ctime_ns}")).hexdigest()[:16]


def trash(site: Site, path: Path) -> Path | None:
    """Returns where it went, if that can be found."""
    from send2trash import send2trash

    was = identity(path)
    disk = next(folder for folder in real(path.parent).joinpath("x").parents if os.path.ismount(folder))
    try:
        send2trash(path)
    except OSError as error:
        raise Refusal(f"{path} could not go to the trash ({error.strerror or error}), so I left it.") from None
    for folder in (_home_trash(), disk / f".Trash-{os.getuid()}", disk / ".Trash" / str(os.getuid())):
        with contextlib.suppress(OSError):
            for entry in _entries(folder):
                if entry.name.startswith(path.stem) and identity(entry) == was:
                    _note_use(site, folder)
                    return entry
    return None


def _note_use(site: Site, folder: Path) -> None:
    home, *others = _folders(site)
    if folder not in (home, *others):
        site.store.set(_USED, json.dumps([str(used) for used in (*others, folder)]))


def _bytes_in(site: Site, path: Path) -> int:
    status = path.lstat()
    if not stat.S_ISDIR(status.st_mode):
        return status.st_size
    total = 0
    for entry in Guard(site).walk(path):
        with contextlib.suppress(OSError):
            total += entry.stat(follow_symlinks=False).st_size
    return total


def _erase(site: Site, path: Path) -> int:
    """Returns the bytes that it held."""
    amount = _bytes_in(site, path)
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink()
    return amount


def _erase_from_trash(site: Site, entry: Path) -> int:
    amount = _erase(site, entry)
    (entry.parent.parent / "info" / f"{entry.name}.trashinfo").unlink(missing_ok=True)
    return amount


def _plan_deleting(site: Site, *, path: Path, for_good: bool = False) -> Plan:
    entry = real_entry(path)
    if not os.path.lexists(entry):
        raise Refusal(f"There is no {path}.")
    if real(Path.home()).is_relative_to(entry):
        raise Refusal(f"{path} holds your whole home folder, so I will not delete it.")
    Guard(site).allow(entry, whole_tree=True)
    if not os.access(entry.parent, os.W_OK):
        raise Refusal(f"I may not delete anything in {entry.parent}.")
    if not (for_good or os.path.exists(entry)):
        advice = f"“delete {path} for good” removes it."
        raise Refusal(f"{path} is a link that leads nowhere, and the trash takes none. {advice}")
    facts, evidence = list(detours((path, entry))), [identity(entry)]
    if entry.is_symlink():
        facts.append(worded("🔗 It is a link to {target}. Only the link goes.", target=real(entry)))
    elif entry.is_dir() and for_good:
        # What cannot be undone must not take along a file that came after the question.
        names = sorted(found.path for found in Guard(site).walk(entry))
        facts.append((f"It holds {count(len(names), 'item')}, and all of that goes.",))
        evidence.append(hashlib.sha256(os.fsencode("\0".join(names))).hexdigest())
    elif entry.is_dir():
        facts.append(("It is a folder, and goes with all that it holds.",))
    return Plan(tuple(facts), _NO_UNDO if for_good else (), pinned={"path": entry}, evidence=tuple(evidence))


@tool(
    CHANGES_MACHINE,
    "Delete a file or folder, to the trash or for good",
    offer=Offer.ALWAYS,
    action=lambda for_good=False, **_: "Delete {path} for good" if for_good else "Move {path} to the trash",
    prepare=_plan_deleting,
    example="delete ~/old.log",
    asks={"path": "Which file?"},
    phrases=(
        phrase(rf"(?:delete|remove|trash) (?:{_WHAT}|a file)", with_folders),
        phrase(rf"(?:delete|remove) {_WHAT} (?:for good|permanently|forever)", with_folders, for_good=True),
        phrase(rf"permanently (?:delete|remove) {_WHAT}", with_folders, for_good=True),
    ),
)
def delete_file(task: Task, *, path: Path, for_good: bool = False) -> Reply:
    if for_good:
        return say(f"Deleted {path} for good ({size(_erase(task, path))}).")
    try:
        entry = trash(task, path)
    except Refusal as refusal:
        return fail(f"{refusal} “delete {path} for good” needs no room in the trash.")
    reply = say(f"🗑 {path} is in the trash. No space is freed until you delete it for good, or “empty the trash”.")
    return replace(reply, buttons=((Button("Delete for good", "purge", _token(entry)),),)) if entry else reply


def _find(site: Site, token: str) -> Path:
    for entry in _everything(site):
        if _token(entry) == token:
            return entry
    raise Refusal("That is no longer in the trash.")


def _plan_purging(site: Site, *, choice: str) -> Plan:
    return Plan((worded("{entry}", entry=_find(site, choice)),), _NO_UNDO)


@tool(
    CHANGES_MACHINE,
    "Delete one thing in the trash for good",
    action="Delete this from the trash for good:",
    prepare=_plan_purging,
    origins=BY_OWNER,
    button=True,
)
def purge(task: Task, *, choice: str) -> Reply:
    entry = _find(task, choice)
    return Reply((f"Deleted {entry.name} for good ({size(_erase_from_trash(task, entry))}).",), removes_buttons=True)


def _plan_emptying(site: Site) -> Plan:
    entries = _everything(site)
    if not entries:
        raise Refusal("The trash is empty.")
    names = [entry.name for entry in entries[:5]] + (["…"] if entries[5:] else [])
    listed = worded(f"It holds {count(len(entries), 'item')}: {{names}}", names=names)
    return Plan((listed,), _NO_UNDO, evidence=tuple(map(_token, entries)))


@tool(
    CHANGES_MACHINE,
    "Empty the trash",
    prepare=_plan_emptying,
    example="empty the trash",
    phrases=(phrase(rf"(?:empty|clear(?: out)?|purge) {MY}(?:trash(?: can| bin)?|(?:recycle |rubbish )?bin)"),),
)
def empty_trash(task: Task) -> Reply:
    approved, freed, left = set(task.call.plan.evidence), 0, []
    for entry in _everything(task):
        task.check()
        try:
            if _token(entry) in approved:
                freed += _erase_from_trash(task, entry)
        except OSError as error:
            left.append(f"{entry.name} ({error.strerror})")
    if left:
        return fail(f"I deleted {size(freed)}, but could not delete {count(len(left), 'item')}: {', '.join(left[:5])}.")
    return say(f"The trash is empty; it held {size(freed)}.")
