"""Changing files. Whatever would be lost goes to the trash."""

import os
import shutil
import stat
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from actors.common.files import replacing
from actors.common.guard import Guard, regular
from actors.common.phrases import FOLDER, PATH, phrase, with_folders
from actors.common.task import Task
from actors.common.text import say, size
from actors.common.tool import Refusal, Risk, tool
from actors.messages import Call, Reply

_FROM_TO = rf"(?:the )?(?:file |folder )?(?P<source>{PATH}) (?:to|into) (?P<destination>{FOLDER})"


def trash(path: Path) -> None:
    from send2trash import send2trash

    try:
        send2trash(path)
    except OSError as error:
        raise Refusal(f"{path} could not go to the trash ({error.strerror or error}), so I left it.") from None


def overwrite_warning(path: Path) -> str | None:
    return f"This replaces {path}; the old one goes to the trash." if os.path.lexists(path) else None


def save(task: Task, path: Path, fill: Callable[[BinaryIO], object]) -> str:
    """Write through a link, as an editor would, keeping the mode of a file that is replaced."""
    path = Path(os.path.realpath(Guard(task).allow(path)))
    mode = stat.S_IMODE(regular(path).stat().st_mode) if path.exists() else None
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path, 0o666 if mode is None else 0o600) as file:
        fill(file)
        if mode is not None:
            os.fchmod(file.fileno(), mode)
            trash(path)
    return f"Saved {path} ({size(path.stat().st_size)})." + " The old one is in the trash." * (mode is not None)


@tool(
    Risk.DANGEROUS,
    "Write a text file",
    doubt=lambda call: overwrite_warning(call.args["path"]),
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


def _target(source: Path, destination: Path) -> Path:
    return destination / source.name if destination.is_dir() else destination


def _warn_of_target(call: Call) -> str | None:
    return overwrite_warning(_target(call.args["source"], call.args["destination"]))


def _clear_the_way(task: Task, source: Path, destination: Path) -> Path:
    guard, target = Guard(task), _target(source, destination)
    guard.allow(source, whole_tree=True).lstat()
    guard.allow(target, whole_tree=True)
    real_source, real_target = source.resolve(), target.resolve()
    if real_target.is_relative_to(real_source) or real_source.is_relative_to(real_target):
        raise Refusal(f"{source} and {target} are the same, or one is inside the other.")
    if not target.parent.is_dir():
        raise Refusal(f"There is no folder {target.parent}.")
    if os.path.lexists(target):
        trash(target)
    return target


@tool(
    Risk.DANGEROUS,
    "Copy a file or folder",
    doubt=_warn_of_target,
    example="copy notes.txt to ~/backup",
    phrases=(phrase(rf"copy {_FROM_TO}", with_folders),),
)
def copy_file(task: Task, *, source: Path, destination: Path) -> Reply:
    target = _clear_the_way(task, source if source.is_dir() else regular(source), destination)
    shutil.copytree(source, target, symlinks=True) if source.is_dir() else shutil.copy2(source, target)
    return say(f"Copied to {target}.")


@tool(
    Risk.DANGEROUS,
    "Move or rename a file or folder",
    doubt=_warn_of_target,
    example="move report.pdf to ~/Documents",
    phrases=(phrase(rf"move {_FROM_TO}", with_folders), phrase(rf"rename (?![^ ]*/){_FROM_TO}", with_folders)),
)
def move_file(task: Task, *, source: Path, destination: Path) -> Reply:
    return say(f"Moved to {shutil.move(source, _clear_the_way(task, source, destination))}.")


@tool(
    Risk.DANGEROUS,
    "Delete a file or folder, to the trash",
    example="delete ~/old.log",
    asks={"path": "Which file?"},
    phrases=(phrase(rf"(?:delete|remove|trash) (?:(?:the )?(?:file |folder )?(?P<path>{PATH})|a file)", with_folders),),
)
def delete_file(task: Task, *, path: Path) -> Reply:
    if Path.home().resolve().is_relative_to(path.resolve()) and not path.is_symlink():
        raise Refusal(f"{path} holds your whole home folder, so I will not delete it.")
    Guard(task).allow(path, whole_tree=True).lstat()
    trash(path)
    return say(f"🗑 {path} is in the trash.")


@tool(
    Risk.DANGEROUS,
    "Make a folder",
    example="make a folder called projects",
    asks={"path": "What shall it be called?"},
    phrases=(
        phrase(
            rf"(?:make|create) (?:a |the )?(?:new )?(?:folder|directory)(?: (?:called |named )?(?P<path>{PATH}|[\w-]+))?|mkdir (?P<path2>\S+)"
        ),
    ),
)
def make_folder(task: Task, *, path: Path) -> Reply:
    existed = path.is_dir()
    Guard(task).allow(path).mkdir(parents=True, exist_ok=True)
    return say(f"{path} exists already." if existed else f"📁 Made {path}.")
