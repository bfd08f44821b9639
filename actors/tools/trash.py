"""Deleting: to the trash, out of it, and for good."""

from dataclasses import replace
from pathlib import Path

from actors.common.machine.link import Unreachable
from actors.common.machine.portable import trash
from actors.common.runtime.file_plans import plan_from
from actors.common.runtime.site import Site
from actors.common.runtime.task import Task
from actors.common.text.formatting import fail, say
from actors.common.text.quantities import count, size
from actors.common.text.wording import worded
from actors.common.toolkit.phrases import MY, PATH, phrase, with_folders
from actors.common.toolkit.readers import path_reader
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import BY_OWNER, Offer, Reach, tool
from actors.messages import CHANGES_MACHINE, Button, Plan, Reply
from actors.tools.saving import note_change, note_trashed, other_trash_folders

_WHAT = rf"(?:the )?(?:file |folder )?(?P<path>{PATH})"
_NO_UNDO = ("This cannot be undone.",)


def _everything(site: Site) -> list[trash.Trashed]:
    return site.machine.do(trash.contents, other_trash_folders(site))


def _plan_deleting(site: Site, *, path: Path, for_good: bool = False) -> Plan:
    found = site.machine.do(trash.check_deleting, str(path), for_good=for_good)
    if found.link_to:
        plan = plan_from(found, worded("🔗 It is a link to {target}. Only the link goes.", target=found.link_to))
    elif found.is_folder and for_good:
        plan = plan_from(found, (f"It holds {count(found.items, 'item')}, and all of that goes.",))
    elif found.is_folder:
        plan = plan_from(found, ("It is a folder, and goes with all that it holds.",))
    else:
        plan = plan_from(found)
    return replace(plan, warning=_NO_UNDO) if for_good else plan


@tool(
    CHANGES_MACHINE,
    "Delete a file or folder, to the trash or for good",
    reach=Reach.ANY_HOST,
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
    reader=path_reader(kind="file or folder"),
)
def delete_file(task: Task, *, path: Path, for_good: bool = False) -> Reply:
    if for_good:
        return say(f"Deleted {path} for good ({size(task.machine.do(trash.erase, str(path)))}).")
    try:
        entry = task.machine.do(trash.trash, str(path))
    except Unreachable:
        raise
    except Refusal as refusal:
        return fail(f"{refusal} “delete {path} for good” needs no room in the trash.")
    note_trashed(task, entry)
    if entry:
        note_change(task, f"deleted {path}", entry.path, came_from=str(path))
    reply = say(f"🗑 {path} is in the trash. No space is freed until you delete it for good, or “empty the trash”.")
    return replace(reply, buttons=((Button("Delete for good", "purge", entry.token[:16]),),)) if entry else reply


def _find(site: Site, token: str) -> Path:
    for entry in _everything(site):
        if entry.token == token:
            return Path(entry.path)
    raise Refusal("That is no longer in the trash.")


def _plan_purging(site: Site, *, choice: str) -> Plan:
    return Plan((worded("{entry}", entry=_find(site, choice)),), _NO_UNDO)


@tool(
    CHANGES_MACHINE,
    "Delete one thing in the trash for good",
    reach=Reach.ANY_HOST,
    action="Delete this from the trash for good:",
    prepare=_plan_purging,
    origins=BY_OWNER,
    button=True,
)
def purge(task: Task, *, choice: str) -> Reply:
    entry = _find(task, choice)
    freed, left = task.machine.do(trash.erase_from_trash, other_trash_folders(task), [choice])
    if left:
        return fail(f"I could not delete {left[0]}.")
    return Reply((f"Deleted {entry.name} for good ({size(freed)}).",), removes_buttons=True)


def _plan_emptying(site: Site) -> Plan:
    entries = _everything(site)
    if not entries:
        raise Refusal("The trash is empty.")
    names = [Path(entry.path).name for entry in entries[:5]] + (["…"] if entries[5:] else [])
    listed = worded(f"It holds {count(len(entries), 'item')}: {{names}}", names=names)
    return Plan((listed,), _NO_UNDO, evidence=tuple(entry.token for entry in entries))


@tool(
    CHANGES_MACHINE,
    "Empty the trash",
    reach=Reach.ANY_HOST,
    prepare=_plan_emptying,
    example="empty the trash",
    phrases=(phrase(rf"(?:empty|clear(?: out)?|purge) {MY}(?:trash(?: can| bin)?|(?:recycle |rubbish )?bin)"),),
)
def empty_trash(task: Task) -> Reply:
    freed, left = task.machine.do(trash.erase_from_trash, other_trash_folders(task), list(task.call.plan.evidence))
    if left:
        return fail(f"I deleted {size(freed)}, but could not delete {count(len(left), 'item')}: {', '.join(left[:5])}.")
    return say(f"The trash is empty; it held {size(freed)}.")
