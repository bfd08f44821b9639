"""Changing a text file by its diff: with /edit it goes to the chat and back, and a model names the text to replace."""

import codecs
import hashlib
import re
import time
from dataclasses import field, replace
from pathlib import Path

import msgspec

from actors.common.machine.portable import saving
from actors.common.runtime.file_plans import plan_from, plan_reading
from actors.common.runtime.site import Site
from actors.common.runtime.spool import spool
from actors.common.runtime.task import Task
from actors.common.text.decoding import encoding_of
from actors.common.text.formatting import code, lines, pre, say, visible
from actors.common.text.quantities import count, size
from actors.common.toolkit.phrases import PATH, phrase, with_folders
from actors.common.toolkit.readers import path_reader
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import BY_OWNER, BY_PARTS, BY_TYPING, Offer, Reach, tool
from actors.messages import (
    CHANGES_MACHINE,
    READS_FILES,
    ROUTER,
    Button,
    Changes,
    Editing,
    Effects,
    Origin,
    Plan,
    Reply,
    Span,
    Status,
    record,
)
from actors.tools.saving import as_file, save
from actors.tools.transfer import copy_of
from supervisors.keeper.masking import MASK

LARGEST_EDITED = 1 << 20
LONGEST_INLINE = 3000
LONGEST_DIFF = 20_000
OPEN_SECONDS = 86400


@record
class _Change:
    path: str
    content: bytes = field(repr=False)
    # Of the contents that it is meant to replace.
    digest: str


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _content_of(site: Site, path: str) -> bytes:
    with site.machine.open(path) as file:
        content = file.read(LARGEST_EDITED + 1)
    if len(content) > LARGEST_EDITED:
        raise Refusal(f"{path} is over {size(LARGEST_EDITED)}, too large to edit here. Use /get and /put.")
    return content


def _decoded(content: bytes, what: str) -> tuple[str, str]:
    """The text and its encoding."""
    if not (encoding := encoding_of(content)):
        raise Refusal(f"{what} is not text. /get and /put take any file.")
    return content.decode(encoding, errors="replace"), encoding


def _in_the_manner_of(original: bytes, text: str) -> bytes:
    """A message has lost the file's encoding, its kind of line end, and the one after its last line."""
    old, encoding = _decoded(original, "That file")
    text = text.replace("\r\n", "\n").rstrip("\n") + ("\n" if old.endswith("\n") or not old else "")
    return _encoded(text.replace("\n", "\r\n") if "\r\n" in old else text, encoding, original)


def _encoded(text: str, encoding: str, original: bytes) -> bytes:
    # Python would write UTF-16 in this machine's own order.
    if original.startswith(codecs.BOM_UTF16_BE):
        return codecs.BOM_UTF16_BE + text.encode("utf-16-be", errors="replace")
    try:
        return text.encode(encoding)
    except UnicodeError:
        raise Refusal(f"That text does not fit the file's encoding, {encoding}. Send it as a file instead.") from None


def _lines(content: bytes) -> list[str]:
    """Not `splitlines`, which would hide a form feed that joins two lines of code."""
    return re.split(r"\r?\n", _decoded(content, "That")[0].removesuffix("\n").removesuffix("\r"))


def _diff(old: bytes, new: bytes) -> str:
    import difflib

    before, after = (_lines(content) for content in (old, new))
    changes = list(difflib.unified_diff(before, after, n=2, lineterm=""))[2:]
    return visible("\n".join(changes)) or "Only line ends or the encoding change."


def _plan_sending(site: Site, *, path: Path) -> Plan:
    plan = plan_reading(site, path=path)
    site.machine.do(saving.check_saving, [plan.pinned["path"]])
    return plan


def _keep(site: Site, change: _Change) -> str:
    """In the spool, which is private, and is cleared of what is a day old."""
    return Path(spool(site.settings, "", msgspec.msgpack.encode(change)).path).name


def _change(site: Site, token: str) -> _Change:
    try:
        return msgspec.msgpack.decode((site.settings.spool_dir / Path(token).name).read_bytes(), type=_Change)
    except (OSError, msgspec.DecodeError):
        raise Refusal("I no longer have that text. Whatever was replaced is in the trash.") from None


def _plan_applying(site: Site, *, path: Path, change: str) -> Plan:
    wanted, current = _change(site, change), _content_of(site, str(path))
    if len(diff := _diff(current, wanted.content)) > LONGEST_DIFF:
        raise Refusal("That changes too much to show here. /put replaces the file without a diff.")
    plan = plan_from(site.machine.do(saving.check_saving, [str(path)]), (Span(diff, (("pre", "diff"),)),))
    changed = ("⚠️ It has changed since I sent it, and this would undo that too.",)
    warning = () if _digest(current) == wanted.digest else changed
    return replace(plan, warning=warning, evidence=(*plan.evidence, _digest(current)))


def _replaced(site: Site, content: bytes, old: str, new: str) -> bytes:
    """All else in the file stays as it is, byte for byte."""
    text, encoding = _decoded(content, "That file")
    if _encoded(text, encoding, content) != content:
        raise Refusal("That file has bytes that are not text, which an edit would damage.")
    if MASK in old or MASK in new:
        raise Refusal(f"{MASK} only stands for a secret. Choose text beside it.")
    old, new = old.replace("\r\n", "\n"), new.replace("\r\n", "\n")
    pattern = "\r?\n".join(map(re.escape, old.split("\n")))
    # In the text as the model may see it, or it could guess at a secret letter by letter.
    seen = len(re.findall(pattern, site.shared.redact.strictly(text))) if old else 0
    places = list(re.finditer(pattern, text)) if seen == 1 else []
    if len(places) != 1:
        raise Refusal(
            f"The old text is there {count(seen, 'time')}, and must be there once. Read the file, and copy more of it."
        )
    start, end = places[0].span()
    line_end = re.search(r"\r?\n", text[start:]) or re.search(r"\r?\n", text)
    return _encoded(text[:start] + new.replace("\n", line_end[0] if line_end else "\n") + text[end:], encoding, content)


def _plan_editing(site: Site, *, path: Path, old: str, new: str) -> Plan:
    found = site.machine.do(saving.check_saving, [str(path)])
    current = _content_of(site, str(path))
    if old == new:
        raise Refusal("The old text and the new are the same.")
    # Even to say that some text is not in a store of credentials would tell of it.
    changes = (
        _diff(old.encode(errors="replace"), new.encode(errors="replace"))
        if found.credentials
        else _diff(current, _replaced(site, current, old, new))
    )
    if len(changes) > LONGEST_DIFF:
        raise Refusal("That changes too much to show. Make it in smaller steps.")
    plan = plan_from(found, (Span(changes, (("pre", "diff"),)),))
    return replace(plan, warning=(), evidence=(*plan.evidence, _digest(current)))


def _save_undoably(task: Task, path: Path, old: bytes, new: bytes) -> Reply:
    with as_file(task, new) as local:
        done = save(task, path, local)
    return Reply((done,), buttons=((Button("Undo", "undo_edit", _keep(task, _Change(str(path), old, _digest(new)))),),))


@tool(
    Effects(stores=("new",), changes=Changes.MACHINE),
    "Replace the one place in a text file that has the old text",
    reach=Reach.ANY_HOST,
    offer=Offer.ALWAYS,
    action="Change {path}:",
    prepare=_plan_editing,
    yes="Apply",
    origins=frozenset({Origin.MODEL, Origin.SCHEDULE}),
    has_undo_button=True,
)
def edit_file(task: Task, *, path: Path, old: str, new: str) -> Reply:
    current = _content_of(task, str(path))
    if _digest(current) not in task.call.plan.evidence:
        raise Refusal(f"{path} has changed since it was shown, so I left it.")
    return _save_undoably(task, path, current, _replaced(task, current, old, new))


def _plan_undoing(site: Site, *, choice: str) -> Plan:
    change = _change(site, choice)
    if _digest(_content_of(site, change.path)) != change.digest:
        raise Refusal(f"{change.path} has changed since, so I left it. What I replaced is in the trash.")
    return replace(plan_from(site.machine.do(saving.check_saving, [change.path])), warning=())


@tool(
    READS_FILES,
    "Change a text file from the chat",
    reach=Reach.ANY_HOST,
    action="Edit {path}",
    edits_config=True,
    prepare=_plan_sending,
    always_prepared=True,
    command="edit <path>",
    origins=BY_OWNER,
    asks={"path": "Which file?"},
    example="edit ~/notes.txt",
    phrases=(phrase(rf"edit (?:the )?(?:file )?(?P<path>{PATH})", with_folders),),
    reader=path_reader(),
)
def edit(task: Task, *, path: Path) -> Reply:
    content = _content_of(task, str(path))
    text, _ = _decoded(content, str(path))
    files = (copy_of(task, str(path), len(content)),) if content else ()
    task.store.set(f"editing:{task.call.chat}", _digest(content))
    task.actor.send(ROUTER, Editing(task.call.chat, task.call.host or "", str(path), time.time() + OPEN_SECONDS))
    is_shown = len(text) <= LONGEST_INLINE and task.shared.redact(text) == text
    how = "Send the changed file back, or reply with the whole new text in a code block. I will show what changes."
    return Reply(lines(("✏️ ", code(str(path))), pre(text.rstrip("\n")) if is_shown else None, how), files=files)


@tool(
    READS_FILES,
    "Take back a file that /edit sent",
    reach=Reach.ANY_HOST,
    action="Take a change to {path}",
    edits_config=True,
    origins=BY_TYPING,
)
def take_edit(task: Task, *, path: Path, text: str) -> Reply:
    current = _content_of(task, str(path))
    if task.call.uploads:
        if task.call.uploads[0].size > LARGEST_EDITED:
            raise Refusal(f"That is over {size(LARGEST_EDITED)}, too large to edit here. Use /put.")
        with task.downloaded(task.call.uploads[0]) as upload:
            content = upload.read_bytes()
    else:
        content = _in_the_manner_of(current, text)
    if content == current:
        return say(f"That is what {path} holds already.")
    token = _keep(task, _Change(str(path), content, task.store.get(f"editing:{task.call.chat}") or ""))
    reply = task.ask("apply_edit", {"path": str(path), "change": token})
    # The question itself says that it was denied.
    return Reply(status=reply.status) if reply.status is Status.NOT_RUN else reply


@tool(
    CHANGES_MACHINE,
    "Apply a change to a file",
    reach=Reach.ANY_HOST,
    action="Change {path}:",
    prepare=_plan_applying,
    yes="Apply",
    origins=BY_PARTS,
    edits_config=True,
)
def apply_edit(task: Task, *, path: Path, change: str) -> Reply:
    reply = _save_undoably(task, path, _content_of(task, str(path)), _change(task, change).content)
    task.actor.send(ROUTER, Editing(task.call.chat, "", ""))
    return reply


@tool(
    CHANGES_MACHINE,
    "Undo a change to a file",
    reach=Reach.ANY_HOST,
    action="Undo the last change to a file",
    edits_config=True,
    prepare=_plan_undoing,
    always_prepared=True,
    origins=BY_OWNER,
    approved_by=BY_OWNER,
    button=True,
)
def undo_edit(task: Task, *, choice: str) -> Reply:
    change = _change(task, choice)
    with as_file(task, change.content) as local:
        save(task, Path(change.path), local)
    return Reply((f"↩️ {change.path} is as it was.",), removes_buttons=True)
