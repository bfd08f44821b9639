"""Reading text files."""

import io
import re
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from actors.common.machine.portable import reading
from actors.common.machine.portable.reading import Entry
from actors.common.machine.portable.searching import DOCUMENT_SUFFIXES
from actors.common.runtime.file_plans import plan_reading
from actors.common.runtime.site import Site
from actors.common.runtime.task import Task
from actors.common.text.decoding import encoding_of
from actors.common.text.formatting import bold, code, lines, pre, say
from actors.common.text.quantities import count, size
from actors.common.toolkit.phrases import PATH, SHOW, phrase, with_folders
from actors.common.toolkit.readers import path_reader
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import Offer, Reach, tool
from actors.messages import PICTURE_SUFFIXES, READS_FILES, READS_PRIVATE, Body, Reply, Source
from actors.tools.transfer import copy_of

LISTED = 60
PAGE_CHARACTERS = 6000
_LOG = re.compile(r"(?i)^/var/log/|[._-]log(?:\.\d{1,3})?$|/(?:log|logs/[^/]{1,255}|syslog|nohup\.out)$")
WHICH_FILE = {"path": "Which file?"}
_FILE = rf"(?:the )?(?:file )?(?P<path%d>{PATH})"


def _open(site: Site, path: str) -> tuple[BinaryIO, str]:
    """With its encoding."""
    file = site.machine.open(path)
    encoding = encoding_of(file.read(1 << 16))
    if encoding is None:
        file.close()
        raise Refusal(f"{path} is not text. /get sends it as a file.")
    file.seek(0)
    return file, encoding


def _open_text(site: Site, path: str) -> io.TextIOWrapper:
    return io.TextIOWrapper(*_open(site, path), errors="replace")


@tool(
    READS_FILES,
    "Read a text file from a line on, or the end of a log",
    hint="Read a text file from a line on, the end of a log, a document or a picture",
    reach=Reach.ANY_HOST,
    offer=Offer.ALWAYS,
    prepare=plan_reading,
    action="Read {path}",
    example="read ~/todo.txt",
    asks=WHICH_FILE,
    phrases=(
        phrase(
            r"(?:read(?: me)?|cat|print|display|show(?: me)?)(?: the contents? of)? "
            rf"(?!\S+\.(?:com|org|net|io)$){_FILE % 1}|what does {_FILE % 2} say|read a file",
            with_folders,
        ),
    ),
    reader=path_reader(),
)
def read_file(task: Task, *, path: Path, line: int | None = None) -> Reply:
    found = task.machine.do(reading.find, str(path))
    if found.is_folder:
        return Reply(rows_of(task.machine.do(reading.list_folder, found.path, 0, LISTED), 0))
    if task.by_model and found.path.lower().endswith(PICTURE_SUFFIXES):
        return Reply(("It is a picture.",), pictures=(copy_of(task, found.path, found.size),))
    if found.path.lower().endswith(DOCUMENT_SUFFIXES):
        return task.ask("read_document", {"path": found.path})
    return page_of(task, found, line)


def rows_of(listing: reading.Listing, start: int) -> Body:
    rows = [f"📁 {name_of(entry)}/" if entry.is_folder else _file_row(entry) for entry in listing.entries[:LISTED]]
    left = listing.total - start - len(rows)
    heading = (bold(listing.found.path), f" · {count(listing.total, 'item')}")
    return lines(heading, pre("\n".join(rows)), f"… and {left:,} more" if left > 0 else None)


def name_of(entry: Entry) -> str:
    return Path(entry.path).name


def _file_row(entry: Entry) -> str:
    return f"{name_of(entry)} · {size(entry.size)}" if entry.size >= 0 else name_of(entry)


def masked_for(task: Task, text: str) -> str:
    """The model's text is masked before it is cut or searched, or it could get a secret piece by piece."""
    return task.shared.redact.strictly(text) if task.by_model else task.shared.redact(text)


def page_of(task: Task, found: Entry, line: int | None = None) -> Reply:
    wants_end = line is None and found.size > PAGE_CHARACTERS and _LOG.search(found.path)
    reply = _read_end(task, found) if wants_end else _read_page(task, found, line or 1)
    is_secret = task.settings.has_model and task.machine.do(reading.credentials_in, [found.path])
    return replace(reply, source=Source.SECRET) if is_secret else reply


def _read_end(task: Task, found: Entry) -> Reply:
    file, encoding = _open(task, found.path)
    with file:
        # The first bytes may say in which order the others are.
        start = file.read(4)
        # From before the page, so that a secret across its start is still recognised.
        file.seek(max(found.size - 4 * PAGE_CHARACTERS, 4) // 4 * 4)
        end = (start + file.read(8 * PAGE_CHARACTERS)).decode(encoding, errors="replace")
    text = masked_for(task, "\n".join(end.splitlines())).rstrip()[-PAGE_CHARACTERS // 2 :]
    page = text.partition("\n")[2] or text
    return say(pre(page), f"\nThe end of {size(found.size)}. ", code(f"/tail {found.path}"), " follows it.")


def _read_page(task: Task, found: Entry, line: int) -> Reply:
    path = found.path
    with _open_text(task, path) as file:
        number = 1
        while number < line and (skipped := file.readline(1 << 20)):
            number += skipped.endswith("\n")
            task.check()
        # Read past the page, so that a secret across its end is still recognised.
        text = masked_for(task, file.read(2 * PAGE_CHARACTERS))
    if len(text) <= PAGE_CHARACTERS:
        if text.strip():
            return say(pre(text.rstrip()))
        return say(f"{path} has no text there." if line > 1 else f"{path} has no text.")
    page = text[:PAGE_CHARACTERS].rpartition("\n")[0] or text[:PAGE_CHARACTERS]
    last = number + page.count("\n")
    return say(
        pre(page),
        f"\nLines {number} to {last} of {size(found.size)}. ",
        code(f"/get {path}"),
        " sends it all.",
    )


@tool(
    READS_PRIVATE,
    "Count the lines and words of a text file",
    reach=Reach.ANY_HOST,
    prepare=plan_reading,
    action="Count the words in {path}",
    example="count the words in essay.txt",
    asks=WHICH_FILE,
    phrases=(
        phrase(
            r"(?:count (?:the )?(?:words|lines)|how many (?:words|lines)(?: are)?(?: there)?"
            rf"|{SHOW}(?:the )?(?:word|line) count) (?:in|of|for) {_FILE % 1}",
            with_folders,
        ),
    ),
    reader=path_reader(),
)
def word_count(task: Task, *, path: Path) -> Reply:
    breaks = words = characters = 0
    last = "\n"
    found = task.machine.do(reading.find, str(path))
    with _open_text(task, found.path) as file:
        while block := file.read(1 << 20):
            task.check()
            words += len(block.split())
            if not last.isspace() and not block[0].isspace():
                # One word lies across two blocks.
                words -= 1
            breaks, characters, last = breaks + block.count("\n"), characters + len(block), block[-1]
    line_count = breaks if last == "\n" else breaks + 1
    return say(f"{found.path}: {count(line_count, 'line')}, {count(words, 'word')}, {count(characters, 'character')}")
