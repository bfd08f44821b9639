"""Looking at files."""

import contextlib
import fnmatch
import heapq
import io
import os
import re
import time
from dataclasses import replace
from pathlib import Path

from actors.common.machine.portable.credential_stores import CredentialStores, store_by_name
from actors.common.machine.portable.guard import Guard, existing, regular
from actors.common.runtime.file_plans import credentials_at, plan_reading
from actors.common.runtime.site import Site
from actors.common.runtime.task import Task
from actors.common.text.decoding import encoding_of
from actors.common.text.formatting import bold, code, lines, one_line, pre, say
from actors.common.text.quantities import count, size
from actors.common.toolkit.phrases import FOLDER, MY, PATH, SHOW, phrase, with_folders
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import Offer, tool
from actors.messages import READS_FILES, READS_PRIVATE, Plan, Reply, Source

LISTED = 60
FOUND = 40
PAGE_CHARACTERS = 6000
SEARCH_SECONDS = 20
LARGEST_SEARCHED = 10 << 20
_WHICH_FILE = {"path": "Which file?"}
_FILE = rf"(?:the )?(?:file )?(?P<path%d>{PATH})"


def _plan_listing(site: Site, *, path: Path | None = None) -> Plan:
    """Names are no secret, but a small file is shown whole."""
    found = existing(site, path)
    return Plan(pinned={"path": found}) if found.is_dir() else plan_reading(site, path=path)


@tool(
    READS_FILES,
    "List a folder",
    offer=Offer.ALWAYS,
    action=lambda path=None: "Look at {path}" if path else "List the folder that the shell is in",
    prepare=_plan_listing,
    command="ls [path]",
    example="list the files in ~/Downloads",
    phrases=(
        phrase(
            rf"(?:{SHOW}(?:all )?{MY}(?:files|contents|everything)|what (?:files )?(?:is|are)(?: there)?) "
            rf"(?:in|inside|on|under) (?P<path>{FOLDER})",
            with_folders,
        ),
        phrase(
            rf"(?:list|ls) (?P<path>{FOLDER})"
            rf"|(?:show(?: me)?|list)(?: the contents of)? (?P<path2>{MY}[\w.-]+ (?:folder|directory))",
            with_folders,
        ),
        phrase(rf"(?:list|show(?: me)?) (?:all )?{MY}files(?: here)?|ls"),
    ),
)
def list_files(task: Task, *, path: Path | None = None) -> Reply:
    folder = existing(task, path)
    if not folder.is_dir():
        length = folder.stat().st_size
        with contextlib.suppress(Refusal):
            if length < 10_000:
                return _page_of(task, folder, 1)
        return say(f"{folder} · {size(length)}")
    with os.scandir(folder) as scan:
        entries = [(entry.name.startswith("."), not entry.is_dir(), entry.name.lower(), entry.name) for entry in scan]
    rows = []
    for _, is_file, _, name in heapq.nsmallest(LISTED, entries):
        try:
            rows.append(f"{name} · {size((folder / name).stat().st_size)}" if is_file else f"📁 {name}/")
        except OSError:
            rows.append(name)
    more = [f"… and {len(entries) - LISTED:,} more"] if len(entries) > LISTED else []
    heading = (bold(str(folder)), f" · {count(len(entries), 'item')}")
    return Reply(lines(heading, pre("\n".join(rows)) if rows else None, *more))


def _open_text(path: Path) -> io.TextIOWrapper:
    with regular(path).open("rb") as file:
        encoding = encoding_of(file.read(1 << 16))
    if encoding is None:
        raise Refusal(f"{path} is not text. /get sends it as a file.")
    return path.open(encoding=encoding, errors="replace")


@tool(
    READS_FILES,
    "Read a text file, from a line on",
    offer=Offer.ALWAYS,
    prepare=plan_reading,
    action="Read {path}",
    example="read ~/todo.txt",
    asks=_WHICH_FILE,
    phrases=(
        phrase(
            r"(?:read(?: me)?|cat|print|display|show(?: me)?)(?: the contents? of)? "
            rf"(?!\S+\.(?:com|org|net|io)$){_FILE % 1}|what does {_FILE % 2} say|read a file",
            with_folders,
        ),
    ),
)
def read_file(task: Task, *, path: Path, line: int = 1) -> Reply:
    path = existing(task, path)
    if path.is_dir():
        return list_files.function(task, path=path) or Reply()
    return _page_of(task, path, line)


def _masked(task: Task, text: str) -> str:
    """The model's text is masked before it is cut or searched, or it could get a secret piece by piece."""
    return task.shared.redact.strictly(text) if task.by_model else task.shared.redact(text)


def _page_of(task: Task, path: Path, line: int) -> Reply:
    reply = _read_page(task, path, line)
    return replace(reply, source=Source.SECRET) if task.settings.has_model and credentials_at(path) else reply


def _read_page(task: Task, path: Path, line: int) -> Reply:
    with _open_text(path) as file:
        number = 1
        while number < line and (skipped := file.readline(1 << 20)):
            number += skipped.endswith("\n")
            task.check()
        # Read past the page, so that a secret across its end is still recognised.
        text = _masked(task, file.read(2 * PAGE_CHARACTERS))
    if len(text) <= PAGE_CHARACTERS:
        if text.strip():
            return say(pre(text.rstrip()))
        return say(f"{path} has no text there." if line > 1 else f"{path} has no text.")
    page = text[:PAGE_CHARACTERS].rpartition("\n")[0] or text[:PAGE_CHARACTERS]
    last = number + page.count("\n")
    return say(
        pre(page),
        f"\nLines {number} to {last} of {size(path.stat().st_size)}. ",
        code(f"/get {path}"),
        " sends it all.",
    )


class _TextSearch:
    def __init__(self, task: Task, guard: Guard, text: str) -> None:
        self._task, self._guard, self._stores = task, guard, CredentialStores()
        self._pattern = re.compile(re.escape(text), re.IGNORECASE)
        self.source = Source.OWNER

    def line_in(self, entry: os.DirEntry[str]) -> str | None:
        with contextlib.suppress(OSError):
            content = self._content(entry)
            if not self._pattern.search(content):
                return None
            readable, is_store = _masked(self._task, content), self._stores.held_in(Path(entry.path))
            found = self._pattern.search(readable)
            if not found or (is_store and self._task.by_model):
                return None
            if is_store:
                self.source = Source.SECRET
            start = max(readable.rfind("\n", 0, found.start()) + 1, found.start() - 40)
            return one_line(readable[start : start + 200].partition("\n")[0], 100)
        return None

    def _content(self, entry: os.DirEntry[str]) -> str:
        status = entry.stat(follow_symlinks=False)
        wanted = entry.is_file(follow_symlinks=False) and status.st_size <= LARGEST_SEARCHED
        if not wanted or self._guard.is_own_file(status) or (self._task.by_model and store_by_name(entry.path)):
            return ""
        with open(entry.path, "rb", buffering=0) as file:
            content = file.read()
        return "" if b"\0" in content[:1024] else content.decode(errors="replace")


_WITHIN = rf"(?: (?:in|under|inside) (?P<folder>{FOLDER}))?"


@tool(
    READS_FILES,
    "Find files by part of their name or a glob, or by text inside",
    offer=Offer.IF_ROOM,
    example="find files named *.pdf in ~/Documents",
    phrases=(
        phrase(
            r"(?:find|search for|look for|locate)(?: me)? (?:all |a |the |any )*files? "
            rf"(?:named|called|matching) (?P<name>\S+){_WITHIN}",
            with_folders,
        ),
        phrase(
            r"(?:find|locate|where is) (?:the file |my )?(?!\S+\.(?:com|org|net)$)"
            rf"(?P<name>[\w*?-]*\.[a-z*]\w{{0,5}}){_WITHIN}",
            with_folders,
        ),
        phrase(
            rf"(?:find|search for|list)(?: all)? {MY}"
            rf"(?P<name>pdf|txt|csv|log|jpg|png|zip|mp3|mp4|docx|xlsx|json|md)(?: files|s){_WITHIN}",
            lambda args: with_folders({**args, "name": f"*.{args['name'].lower()}"}),
        ),
        phrase(
            r"(?:find|search for|which) files (?:containing|that contain|contain|mentioning|mention) "
            rf"""(?:["“](?P<text>[^"”]+)["”]|(?P<text2>\S+)){_WITHIN}""",
            with_folders,
        ),
    ),
)
def search_files(task: Task, *, name: str = "", text: str = "", folder: Path | None = None) -> Reply:
    if not (name or text):
        raise Refusal("Give a name or some text to look for.")
    folder, guard = existing(task, folder), Guard(task)
    name = name.strip("\"'“”")
    is_glob = any(wildcard in name for wildcard in "*?")
    named = (
        re.compile(fnmatch.translate(name), re.IGNORECASE).match
        if is_glob
        else re.compile(re.escape(name), re.I).search
    )
    rows, ending, deadline = [], "", time.monotonic() + SEARCH_SECONDS
    search = _TextSearch(task, guard, text)
    for entry in guard.walk(folder):
        if named(entry.name) and (line := search.line_in(entry) if text else "") is not None:
            rows.append(os.path.relpath(entry.path, os.path.realpath(folder)) + (f"\n   {line}" if line else ""))
        if len(rows) >= FOUND or time.monotonic() > deadline:
            ending = (
                f"I stopped after {f'{FOUND} matches' if len(rows) >= FOUND else f'{SEARCH_SECONDS} s'}; "
                "there may be more."
            )
            break
    notes = [ending] if ending else []
    if guard.unreadable:
        notes.append(f"{count(guard.unreadable, 'folder')} could not be read.")
    if text and task.by_model:
        notes.append("Files that hold credentials were not searched.")
    heading = bold(f"{count(len(rows), 'match', 'matches')} in {folder}")
    return Reply(lines(heading, pre("\n".join(rows)) if rows else None, *notes), source=search.source)


@tool(
    READS_PRIVATE,
    "The size of a file or folder",
    example="how big is ~/Downloads?",
    asks=_WHICH_FILE,
    phrases=(
        phrase(
            rf"(?:how (?:big|large) is|{SHOW}(?:the )?size of) (?:the )?(?:file |folder )?(?P<path>{FOLDER})"
            rf"|how much space does (?P<path2>{FOLDER}) (?:take|use)(?: up)?",
            with_folders,
        ),
    ),
)
def file_size(task: Task, *, path: Path) -> Reply:
    path, guard = existing(task, path), Guard(task)
    if not path.is_dir():
        return say(f"{path}: {size(path.stat().st_size)}")
    total = files = 0
    for entry in guard.walk(path):
        with contextlib.suppress(OSError):
            if entry.is_file(follow_symlinks=False):
                total, files = total + entry.stat().st_size, files + 1
    missed = f", without {count(guard.unreadable, 'folder')} that I cannot read" if guard.unreadable else ""
    return say(f"{path}: {size(total)} in {count(files, 'file')}{missed}")


@tool(
    READS_PRIVATE,
    "Count the lines and words of a text file",
    prepare=plan_reading,
    action="Count the words in {path}",
    example="count the words in essay.txt",
    asks=_WHICH_FILE,
    phrases=(
        phrase(
            r"(?:count (?:the )?(?:words|lines)|how many (?:words|lines)(?: are)?(?: there)?"
            rf"|{SHOW}(?:the )?(?:word|line) count) (?:in|of|for) {_FILE % 1}",
            with_folders,
        ),
    ),
)
def word_count(task: Task, *, path: Path) -> Reply:
    breaks = words = characters = 0
    last = "\n"
    with _open_text(path := existing(task, path)) as file:
        while block := file.read(1 << 20):
            task.check()
            words += len(block.split())
            if not last.isspace() and not block[0].isspace():
                # One word lies across two blocks.
                words -= 1
            breaks, characters, last = breaks + block.count("\n"), characters + len(block), block[-1]
    line_count = breaks if last == "\n" else breaks + 1
    return say(f"{path}: {count(line_count, 'line')}, {count(words, 'word')}, {count(characters, 'character')}")
