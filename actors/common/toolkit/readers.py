"""Readers for the kinds of argument that several tools take."""

import re

from actors.common.text.numbers import with_digits
from actors.common.text.zones import known_zone
from actors.common.toolkit.phrases import FOLDERS, PATH, PLACE, Arguments, with_folders
from actors.common.toolkit.said import Reader, Said

ADDRESS = r"https?://\S+(?<![.,?!])|[\w-]+(?:\.[\w-]+)+(?::\d+)?"
_PATH = rf"(?:{PATH})(?<![,?!])"
_FOLDER = r"(?:folder|directory|dir|repo|project)"


def given(**args: object) -> Arguments:
    return {name: value for name, value in args.items() if value not in ("", None)}


def take_number(said: Said) -> int | None:
    found = said.take_longest(lambda run: re.fullmatch(r"\d{1,9}%?", with_digits(run)), 4)
    return int(with_digits(found).rstrip("%")) if found else None


def take_folder(said: Said) -> str:
    """One that is written as a path, or is a standard one."""
    found = said.take(rf"[~\w.-]*/\S*(?<![,?!])|{FOLDERS}")
    return str(with_folders({"path": found[0]})["path"]) if found else ""


def take_path(said: Said, argument: str, kind: str) -> str:
    if found := said.take(_PATH):
        path = found[0].strip('"“”')
    elif said.has(rf"(?:in|from|under) (?:my |the )?{FOLDERS}") and (folder := take_folder(said)):
        path = said.take_name() or (folder if kind != "file" else "")
    elif kind != "file" and (folder := take_folder(said)):
        return folder
    elif kind != "file" and (found := said.take(rf"(?:the|my) (?!this|new|same)([\w.-]+) {_FOLDER}")):
        path = found[1]
    else:
        path = said.take_name()
    if path and "/" not in path:
        said.names.append((argument, kind))
    return path


def take_place(said: Said) -> str:
    def is_place(run: str) -> bool:
        words = run.split()
        if any(map(said.is_wording, (words[0], words[-1]))) or not re.fullmatch(f"(?i){PLACE}", run):
            return False
        is_announced = said.has(rf"(?:in|for|at|near|around) {re.escape(run)}") and not any(map(said.is_wording, words))
        return is_announced or (len(run) > 2 and known_zone(run) is not None)

    return said.take_longest(is_place, 4)


def path_reader(argument: str = "path", kind: str = "file") -> Reader:
    return lambda said: given(**{argument: take_path(said, argument, kind)})


def folder_reader(argument: str) -> Reader:
    """For a tool that has a folder of its own if none is given."""

    def read(said: Said) -> Arguments:
        is_named = said.has(
            rf"(?:the|my) (?!current|git|whole)\S+ {_FOLDER}|(?:in|for|of|under) (?:the |my )?[\w-]+\W*$"
        )
        found = take_folder(said) or (take_path(said, argument, "folder") if is_named else "")
        return given(**{argument: found})

    return read


def named(argument: str, kind: str = "") -> Reader:
    """One word. With a `kind`, it is looked for among what exists."""

    def read(said: Said) -> Arguments:
        name = said.take_name(1)
        if name and kind and not name.isdecimal():
            said.names.append((argument, kind))
        return given(**{argument: name})

    return read


def own_words(argument: str, *, to_the_end: bool = False) -> Reader:
    """Free text: a quotation, or what follows a colon or a word like "saying", or else all that is not the asking."""

    def read(said: Said) -> Arguments:
        found = said.take(r"""["“](.+)["”]""") or re.search(r"(?i)(?:: | saying | that says )(.+)", said.rest)
        if found:
            said.take(re.escape(found[1]))
        return given(**{argument: found[1] if found else said.take_own_words(to_the_end=to_the_end)})

    return read
