"""An agent's requests and messages as Markdown. All that a request holds is inside a fence, and so stays exact."""

import contextlib
import json
import os
from typing import Any

from actors.common.text.fences import fenced
from friday.client import Json

LARGEST_COMPARED = 200_000
_TRANSCRIPT_END = 1 << 20


def _one_line(text: object) -> str:
    """Such a text cannot open a fence."""
    return " ".join(str(text).split())


def _diff(path: str, old: str, new: str, context: int, masked: dict[str, str] | None = None) -> str:
    """`masked` has what to show for each line of the old text."""
    import difflib

    before, after = (text.split("\n") if text else [] for text in (old, new))
    if before[-1:] in ([], [""]) and after[-1:] in ([], [""]):
        before, after = before[:-1], after[:-1]
    rows = list(difflib.unified_diff(before, after, n=context, lineterm=""))[3:]
    if masked:
        rows = [row[0] + masked[row[1:]] if row[0] in "- " else row for row in rows]
    # A chat shows a tab as spaces, which would hide a change from one to the other.
    return fenced("\n".join([path, *(rows or ["(no line differs)"])]).replace("\t", "⇥"), "diff")


def _edit(path: str, edit: Json) -> str:
    where = f"{path} (every occurrence)" if edit.pop("replace_all", False) else path
    return _diff(where, edit.pop("old_string"), edit.pop("new_string"), context=1000)


def _write(path: str, content: str, cwd: str) -> str:
    from actors.common.machine.portable.credential_stores import store_by_name
    from actors.common.text.redaction import Redactor

    real = os.path.realpath(os.path.join(cwd, path))
    if not os.path.exists(real):
        return _diff(f"{path} (a new file)", "", content, context=0)
    # What the file holds now is no part of the request, so its secrets are not shown.
    if os.path.isfile(real) and os.path.getsize(real) <= LARGEST_COMPARED and not store_by_name(real):
        with contextlib.suppress(OSError, ValueError), open(real, encoding="utf-8", newline="") as file:
            old = file.read()
            masked = dict(zip(old.split("\n"), Redactor().strictly(old).split("\n"), strict=True))
            return _diff(path, old, content, context=2, masked=masked)
    return _diff(f"{path} (replaces all that it holds)", "", content, context=0)


def _substance(tool: str, given: Json, cwd: str) -> list[str]:
    """It takes out of `given` what it has shown."""
    if isinstance(given.get("command"), str):
        return [fenced(given.pop("command"), "diff" if tool == "apply_patch" else "bash")]
    if tool == "Edit":
        return [_edit(given.pop("file_path"), given)]
    if tool == "MultiEdit":
        path = given.pop("file_path")
        return [_edit(path, dict(edit)) for edit in given.pop("edits")]
    if tool == "Write":
        return [_write(given.pop("file_path"), given.pop("content"), cwd)]
    return [fenced(given.pop("plan"))] if isinstance(given.get("plan"), str) else []


def request(tool: str, tool_input: Any, cwd: str) -> str:
    rest = dict(tool_input) if isinstance(tool_input, dict) else {"input": tool_input}
    purpose = rest.pop("description", None) if tool in ("Bash", "apply_patch") else None
    blocks = _substance(tool, rest, cwd)
    if rest or not blocks:
        blocks.append(fenced(json.dumps(rest, indent=1, ensure_ascii=False), "json"))
    said = [f"It says: {_one_line(purpose)}"] if purpose else []
    return "\n\n".join([f"It asks to use {_one_line(tool)}:", *blocks, *said]) + "\n"


def question(asked: Json, place: str) -> str:
    options = [option for option in asked.get("options", ()) if option.get("description")]
    meanings = "\n".join(f"• {option['label']}: {option['description']}" for option in options)
    return "\n\n".join(filter(None, [f"{place}{asked['question']}", meanings])) + "\n"


def _from_transcript(path: str) -> str:
    """Claude Code's, with one JSON entry to a line. Its format is not promised, so any surprise gives nothing."""
    with contextlib.suppress(OSError), open(path, "rb") as file:
        file.seek(max(os.path.getsize(path) - _TRANSCRIPT_END, 0))
        for line in reversed(file.readlines()):
            with contextlib.suppress(ValueError, LookupError, TypeError):
                entry = json.loads(line)
                said = "\n\n".join(part["text"] for part in entry["message"]["content"] if part["type"] == "text")
                if entry["type"] == "assistant" and said.strip():
                    return said
    return ""


def last_message(event: Json) -> str:
    said = str(event.get("last_assistant_message") or "").strip()
    transcript = str(event.get("transcript_path") or "")
    if "last_assistant_message" not in event and os.path.isfile(transcript):
        said = _from_transcript(transcript)
    return said or "It is waiting for you."
