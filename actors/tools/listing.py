"""/ls, with buttons to go through folders."""

import contextlib
import threading
from dataclasses import replace
from pathlib import Path

from actors.common.machine.portable import reading
from actors.common.runtime.file_plans import plan_from, reading_plan, text_of
from actors.common.runtime.site import Site
from actors.common.runtime.task import Task
from actors.common.text.formatting import clip, in_rows, say, visible
from actors.common.text.quantities import size
from actors.common.toolkit.phrases import FOLDER, MY, SHOW, phrase, with_folders
from actors.common.toolkit.readers import folder_reader
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import BY_OWNER, Offer, Reach, tool
from actors.messages import READS_FILES, Button, Keyboard, Plan, Reply, Subject, new_id, record
from actors.tools.browsing import LISTED, name_of, page_of, rows_of

# For the owner, who gets a button for each.
PAGE = 20
SHOWN_WHOLE = 10_000
MOST_SHORTCUTS = 2000


@record
class _Shortcut:
    path: str
    start: int = 0
    # A file is sent, not shown.
    sends: bool = False


def _plan_listing(site: Site, *, path: Path | None = None) -> Plan:
    """Names are no secret, but a small file is shown whole."""
    found = site.machine.do(reading.check_reading, text_of(path))
    return Plan(pinned=plan_from(found).pinned) if found.is_folder else reading_plan(found)


class Listing:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        # A path does not fit in a button.
        self._shortcuts: dict[str, _Shortcut] = {}

    @tool(
        READS_FILES,
        "List a folder",
        reach=Reach.ANY_HOST,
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
        reader=folder_reader("path"),
    )
    def list_files(self, task: Task, *, path: Path | None = None) -> Reply:
        return self._show(task, text_of(path), 0)

    @tool(READS_FILES, "Open what a button of /ls names", reach=Reach.ANY_HOST, origins=BY_OWNER, button=True)
    def browse(self, task: Task, *, choice: str) -> Reply:
        if not (shortcut := self._shortcuts.get(choice)):
            raise Refusal("That listing is out of date. Send /ls again.")
        if shortcut.sends:
            return task.ask("send_file", {"path": shortcut.path}, task.call.origin)
        return self._show(task, shortcut.path, shortcut.start)

    def _show(self, task: Task, path: str | None, start: int) -> Reply:
        listing = task.machine.do(reading.list_folder, path, start, LISTED if task.by_model else PAGE)
        found = listing.found
        if found.is_folder:
            buttons = () if task.by_model else self._buttons(listing, start)
            subjects = tuple(Subject("file", entry.path, name_of(entry)) for entry in listing.entries[:PAGE])
            return Reply(rows_of(listing, start), buttons=buttons, subjects=subjects)
        reply = say(f"{found.path} · {size(found.size)}")
        with contextlib.suppress(Refusal):
            if found.size < SHOWN_WHOLE:
                reply = page_of(task, found)
        return replace(reply, buttons=((self._button("📎 Send it", _Shortcut(found.path, sends=True)),),))

    def _buttons(self, listing: reading.Listing, start: int) -> Keyboard:
        folder, entries = Path(listing.found.path), []
        for entry in listing.entries[:PAGE]:
            name = clip(visible(name_of(entry)), 30)
            entries.append(self._button(f"📁 {name}" if entry.is_folder else name, _Shortcut(entry.path)))
        moves = []
        if start:
            moves.append(self._button("◀ Back", _Shortcut(str(folder), max(start - PAGE, 0))))
        if folder != folder.parent:
            moves.append(self._button("⬆ Up", _Shortcut(str(folder.parent))))
        if start + PAGE < listing.total:
            moves.append(self._button("Next ▶", _Shortcut(str(folder), start + PAGE)))
        return (*in_rows(entries, 2), *in_rows(moves, 3))

    def _button(self, label: str, shortcut: _Shortcut) -> Button:
        token = new_id()
        with self._lock:
            self._shortcuts[token] = shortcut
            if len(self._shortcuts) > MOST_SHORTCUTS:
                del self._shortcuts[next(iter(self._shortcuts))]
        return Button(label, "browse", token)
