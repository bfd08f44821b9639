"""Writing, copying and moving files. Whatever would be lost goes to the trash."""

from pathlib import Path

from actors.common.machine.portable import changing, saving
from actors.common.runtime.file_plans import plan_from
from actors.common.runtime.site import Site
from actors.common.runtime.task import Task
from actors.common.text.formatting import say
from actors.common.text.wording import worded
from actors.common.toolkit.phrases import FOLDER, PATH, phrase, with_folders
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import Offer, Reach, tool
from actors.messages import CHANGES_MACHINE, Changes, Effects, Plan, Reply, Subject
from actors.tools import readers
from actors.tools.saving import as_file, note_change, save, save_from
from supervisors.keeper.masking import MASK

_FROM_TO = rf"(?:the )?(?:file |folder )?(?P<source>{PATH}) (?:to|into) (?P<destination>{FOLDER})"


def _plan_writing(site: Site, *, path: Path, content: str) -> Plan:
    if site.by_model and MASK in content:
        raise Refusal(f"That text holds {MASK}, which only stands for a secret. Writing it would lose the secret.")
    return plan_from(site.machine.do(saving.check_saving, [str(path)]))


@tool(
    Effects(stores=("content",), changes=Changes.MACHINE),
    "Write a text file",
    reach=Reach.ANY_HOST,
    offer=Offer.IF_ROOM,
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
    with as_file(task, content.encode(errors="replace")) as local:
        return say(save(task, path, local))


def _plan_copying(site: Site, *, source: Path, destination: Path) -> Plan:
    return plan_from(site.machine.do(changing.check_copying, str(source), str(destination)))


def _plan_moving(site: Site, *, source: Path, destination: Path) -> Plan:
    found = site.machine.do(changing.check_moving, str(source), str(destination))
    if found.link_to:
        return plan_from(found, worded("🔗 It is a link to {target}. Only the link moves.", target=found.link_to))
    return plan_from(found)


@tool(
    CHANGES_MACHINE,
    "Copy a file or folder",
    reach=Reach.ANY_HOST,
    prepare=_plan_copying,
    action="Copy {source} to {destination}",
    example="copy notes.txt to ~/backup",
    phrases=(phrase(rf"copy {_FROM_TO}", with_folders),),
    reader=readers.two_paths,
)
def copy_file(task: Task, *, source: Path, destination: Path) -> Reply:
    if task.call.plan.targets:
        return say(f"Copied to {save_from(task, destination, str(source)).path}. The old one is in the trash.")
    old = task.machine.do(changing.copy, str(source), str(destination))
    note_change(task, f"copied {source} to {destination}", str(destination), replaced=old)
    return Reply((f"Copied to {destination}.",), subjects=(Subject("file", str(destination)),))


@tool(
    CHANGES_MACHINE,
    "Move or rename a file or folder",
    reach=Reach.ANY_HOST,
    prepare=_plan_moving,
    action="Move {source} to {destination}",
    example="move report.pdf to ~/Documents",
    phrases=(phrase(rf"move {_FROM_TO}", with_folders), phrase(rf"rename (?![^ ]*/){_FROM_TO}", with_folders)),
    reader=readers.two_paths,
)
def move_file(task: Task, *, source: Path, destination: Path) -> Reply:
    old = task.machine.do(changing.move, str(source), str(destination))
    note_change(task, f"moved {source} to {destination}", str(destination), str(source), old)
    return Reply((f"Moved to {destination}.",), subjects=(Subject("file", str(destination)),))


def _plan_folder(site: Site, *, path: Path) -> Plan:
    return plan_from(site.machine.do(changing.check_making_folder, str(path)))


@tool(
    CHANGES_MACHINE,
    "Make a folder",
    reach=Reach.ANY_HOST,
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
    reader=readers.make_folder,
)
def make_folder(task: Task, *, path: Path) -> Reply:
    task.machine.do(changing.make_folder, str(path))
    note_change(task, f"made {path}", str(path))
    return say(f"📁 Made {path}.")
