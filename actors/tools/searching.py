"""Finding files, and what takes up room."""

import os
import re
from pathlib import Path

from actors.common.machine.portable import reading, searching
from actors.common.runtime.file_plans import text_of
from actors.common.runtime.task import Task
from actors.common.text.formatting import bold, lines, one_line, pre, say, visible
from actors.common.text.quantities import count, size
from actors.common.toolkit.phrases import FOLDER, HERE, MY, SHOW, phrase, with_folders
from actors.common.toolkit.readers import folder_reader, path_reader
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import Offer, Reach, tool
from actors.messages import RAG, READS_FILES, READS_PRIVATE, FindInDocuments, Reply, Source, Span, Subject
from actors.tools import readers
from actors.tools.browsing import WHICH_FILE, masked_for

FOUND = 40
SEARCH_SECONDS = 20
MEASURING_SECONDS = 120
LARGEST_SHOWN = 8
UNREAD_NAMED = 5
_WITHIN = rf"(?: (?:in|under|inside) (?P<folder>{FOLDER}))?"


def _line_in(task: Task, context: str, text: str) -> str | None:
    """None if all that matches is part of a secret."""
    readable = masked_for(task, context)
    if not (found := re.search(re.escape(text), readable, re.IGNORECASE)):
        return None
    start = max(readable.rfind("\n", 0, found.start()) + 1, found.start() - 40)
    return one_line(readable[start : start + 200].partition("\n")[0], 100)


def _search_documents(task: Task, matches: searching.Matches, text: str) -> tuple[list[searching.Match], list[str]]:
    """And the names of those that could not be read."""
    names = {os.path.join(matches.folder, name): name for name in matches.documents}
    found = task.request(RAG, FindInDocuments(text, tuple(names), SEARCH_SECONDS)) if names else ()
    unread = [names[path] for paragraph, path in found if not paragraph]
    return [searching.Match(names[path], paragraph, False) for paragraph, path in found if paragraph], unread


@tool(
    READS_FILES,
    "Find files by part of their name or a glob, or by text inside",
    reach=Reach.ANY_HOST,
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
    reader=readers.search_files,
)
def search_files(task: Task, *, name: str = "", text: str = "", folder: Path | None = None) -> Reply:
    if not (name or text):
        raise Refusal("Give a name or some text to look for.")
    name = name.strip("\"'“”")
    matches = task.machine.do(
        searching.search,
        text_of(folder),
        name,
        text,
        most=FOUND,
        seconds=SEARCH_SECONDS,
        in_credentials=not task.by_model,
    )
    rows, notes, subjects, source = [], [], [], Source.OWNER
    in_documents, unread = _search_documents(task, matches, text)
    for match in [*matches.found, *in_documents][:FOUND]:
        if (line := _line_in(task, match.context, text) if text else "") is not None:
            rows.append(match.name + (f"\n   {line}" if line else ""))
            subjects.append(Subject("file", os.path.join(matches.folder, match.name), match.name))
            source = Source.SECRET if match.is_credentials else source
    if matches.ran_out_of_time or len(rows) >= FOUND:
        limit = f"{SEARCH_SECONDS} s" if matches.ran_out_of_time else f"{FOUND} matches"
        notes.append(f"I stopped after {limit}; there may be more.")
    if matches.unreadable:
        notes.append(f"{count(matches.unreadable, 'folder')} could not be read.")
    if matches.skipped:
        skipped = (f"{count(files, 'file')} ({reason})" for reason, files in matches.skipped)
        notes.append(f"Not searched: {', '.join(skipped)}.")
    if unread:
        names = ", ".join(map(visible, unread[:UNREAD_NAMED])) + (", …" if unread[UNREAD_NAMED:] else "")
        notes.append(
            f"{count(len(unread), 'document')} not read, being scanned, locked, damaged, too large or too many: {names}"
        )
    if text and task.by_model:
        notes.append("Files that hold credentials were not searched.")
    heading = bold(f"{count(len(rows), 'match', 'matches')} in {matches.folder}")
    return Reply(lines(heading, pre("\n".join(rows)), *notes), source=source, subjects=tuple(subjects))


def _left_out(usage: searching.Usage) -> str:
    unread = f", without {count(usage.unreadable, 'folder')} that I cannot read" if usage.unreadable else ""
    return unread + (
        f". I stopped counting after {MEASURING_SECONDS} s, so there is more" if usage.ran_out_of_time else ""
    )


@tool(
    READS_PRIVATE,
    "The size of a file or folder",
    reach=Reach.ANY_HOST,
    example="how big is ~/Downloads?",
    asks=WHICH_FILE,
    phrases=(
        phrase(
            rf"(?:how (?:big|large) is|{SHOW}(?:the )?size of) (?:the )?(?:file |folder )?(?P<path>{FOLDER})"
            rf"|how much space does (?P<path2>{FOLDER}) (?:take|use)(?: up)?",
            with_folders,
        ),
    ),
    reader=path_reader(kind="file or folder"),
)
def file_size(task: Task, *, path: Path) -> Reply:
    found = task.machine.do(reading.find, str(path))
    if not found.is_folder:
        return say(f"{found.path}: {size(found.size)}")
    usage = task.machine.do(searching.usage, found.path, on_disk=False, seconds=MEASURING_SECONDS, most=1)
    return say(f"{found.path}: {size(usage.size)} in {count(usage.files, 'file')}{_left_out(usage)}")


_ROOM = rf"{MY}(?:(?:hard )?(?:disk|drive)(?: space)?|space|storage|room)"


@tool(
    READS_FILES,
    "What fills a disk or a folder",
    reach=Reach.ANY_HOST,
    command="du [folder]",
    example="what is filling the disk?",
    phrases=(
        phrase(
            r"what (?:is (?:filling|using|eating|taking|hogging)|fills|uses|takes)"
            r"(?: up)? (?:all |so much |the most )?(?:of )?"
            rf"(?:{_ROOM}(?: (?:in|on|under) (?P<folder>{FOLDER}))?|(?P<folder2>{FOLDER})){HERE}",
            with_folders,
        ),
        phrase(rf"why is {MY}(?:disk|drive) (?:so |almost |nearly )?full{HERE}"),
        phrase(rf"(?:{SHOW}|find ){MY}(?:biggest|largest) (?:files|folders|directories){_WITHIN}{HERE}", with_folders),
    ),
    reader=folder_reader("folder"),
)
def disk_usage(task: Task, *, folder: Path | None = None) -> Reply:
    found = task.machine.do(reading.find, str(folder or "/"))
    if not found.is_folder:
        return say(f"{found.path} is a file of {size(found.size)}.")
    usage = task.machine.do(searching.usage, found.path, on_disk=True, seconds=MEASURING_SECONDS, most=LARGEST_SHOWN)

    def table(sizes: list[tuple[str, int]]) -> Span:
        return pre("\n".join(f"{size(amount):>7} {visible(name)}" for name, amount in sizes[:LARGEST_SHOWN]))

    heading = (
        bold(usage.folder),
        (f" holds {size(usage.size)}{_left_out(usage)}. Other disks below it are not counted."),
    )
    is_flat = usage.largest == usage.parts
    return Reply(lines(heading, table(usage.parts), *(() if is_flat else ("Largest files:", table(usage.largest)))))
