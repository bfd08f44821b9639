"""The owner's notes."""

import sqlite3
import time

from actors.common.runtime.clock import local
from actors.common.runtime.site import Site
from actors.common.runtime.task import Task
from actors.common.storage.sources import source_of
from actors.common.text.formatting import bold, italic, lines, one_line, say
from actors.common.text.quantities import count
from actors.common.text.wording import worded
from actors.common.toolkit.phrases import MY, SHOW, phrase
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import tool
from actors.messages import (
    READS_PRIVATE,
    Body,
    Changes,
    Effects,
    Plan,
    Reads,
    Reply,
    Subject,
)
from actors.tools import readers

SHOWN = 30
LONGEST_NOTE = 20_000
_TAKE = r"(?:add|take|make|create|save|write|new)(?: me)?(?: a| this)?(?: new| quick)? note"


@tool(
    Effects(stores=("text",), changes=Changes.RECORDS),
    "Save a note",
    action="Save this note:\n{text:block}",
    command="note <text>",
    example="note that the spare key is in the shed",
    asks={"text": "What shall the note say?"},
    quoted_fills="text",
    phrases=(
        phrase(
            rf"{_TAKE}(?: of (?:this|that))?|(?:note|jot|write) (?:this|that)(?: down)?|save (?:this|that) as a note"
        ),
        phrase(
            rf"(?:(?:{_TAKE}|note to self|note down|jot down)(?:\s*[:,]\s*| (?:that|saying|to|of) | )"
            r"|note(?:\s*:\s*| that )|write down that )"
            r"(?!for |(?:please|this|that|it)\W*$)(?P<text>\S.*)",
            verbatim=True,
        ),
        phrase(r"add (?P<text>\S.*) to my notes\.?", verbatim=True),
    ),
    reader=readers.add_note,
)
def add_note(task: Task, *, text: str) -> Reply:
    if len(text) > LONGEST_NOTE:
        raise Refusal(f"A note can be at most {LONGEST_NOTE:,} characters.")
    sql = "INSERT INTO notes (at, text, source) VALUES (?, ?, ?) RETURNING id"

    def save() -> int:
        number = int(task.store.execute(sql, (time.time(), text, task.call.source))[0]["id"])
        task.undo_log.add_rows(f"saved note {number}", "notes", added=[number])
        return number

    number = task.store.transact(save, keep=True)
    return Reply((f"📝 Saved as note {number}.",), subjects=(Subject("note", str(number)),))


def _row(task: Task, note: sqlite3.Row) -> Body:
    return (bold(f"{note['id']}."), f" {note['text']} · ", italic(f"{local(task.shared, note['at']):%d %b}"))


@tool(
    READS_PRIVATE,
    "List your notes, or search them",
    command="notes [words]",
    example="show my notes",
    phrases=(
        phrase(rf"{SHOW}(?:all )?{MY}notes|what notes do i have|what is in my notes|do i have any notes"),
        phrase(rf"(?:search|look through|check) {MY}notes for (?P<words>.+)|find (?P<words2>.+) in {MY}notes"),
        phrase(rf"(?:{SHOW}|find |do i have )(?:any |a |{MY})notes? (?:about|on|with|mentioning) (?P<words>.+)"),
    ),
    reader=readers.list_notes,
)
def list_notes(task: Task, *, words: str = "") -> Reply:
    wanted = words.casefold().split()
    notes = task.store.execute("SELECT * FROM notes ORDER BY id")
    found = [note for note in notes if all(word in note["text"].casefold() for word in wanted)]
    if not found:
        return say(f"No note mentions {words}." if notes else "You have no notes. /note <text> saves one.")
    more = [f"… and {count(len(found) - SHOWN, 'older note')}; /notes <words> searches."] if len(found) > SHOWN else []
    shown = found[-SHOWN:]
    subjects = tuple(Subject("note", str(note["id"]), one_line(note["text"], 40)) for note in shown)
    return Reply(lines(*more, *(_row(task, note) for note in shown)), source=source_of(shown), subjects=subjects)


def _plan_deleting(site: Site, *, number: int) -> Plan:
    rows = site.store.execute("SELECT text FROM notes WHERE id = ?", (str(number),))
    if not rows:
        raise Refusal(f"There is no note {number}.")
    return Plan((worded("It says {text}", text=one_line(rows[0]["text"], 200)),))


@tool(
    Effects(reads=Reads.PRIVATE, changes=Changes.RECORDS),
    "Delete a note by its number",
    prepare=_plan_deleting,
    action="Delete note {number}",
    example="delete note 3",
    asks={"number": "Which note? Give its number."},
    phrases=(phrase(r"(?:delete|remove|erase) (?:a |the )?note(?: (?:number |#)?(?P<number>\d+))?"),),
)
def delete_note(task: Task, *, number: int) -> Reply:
    def delete() -> list[sqlite3.Row]:
        rows = task.store.execute("DELETE FROM notes WHERE id = ? RETURNING *", (str(number),))
        task.undo_log.add_rows(f"deleted note {number}", "notes", rows)
        return rows

    rows = task.store.transact(delete, keep=True)
    if not rows:
        raise Refusal(f"There is no note {number}.")
    return Reply((f"Deleted note {number}: {rows[0]['text']}",), source=source_of(rows))
