"""Old turns become a summary, so that a long conversation keeps what was said at its start."""

import contextlib

from actors.agent.memory import Entry, Memory, as_data, shorten
from actors.agent.model import Asking, Attempt, Models, size_of
from actors.common.runtime.task import Task
from actors.common.storage.serialising import Json
from actors.common.toolkit.refusal import Refusal
from actors.messages import Source

# Bytes: what the instructions, the tools and a short turn take, and the most history that is worth sending each time.
_RESERVED, LEAST_HISTORY, MOST_HISTORY = 6500, 2000, 48_000
MOST_ENTRIES = 150
LABEL = "Summary of the earlier conversation"
_INSTRUCTION = (
    "Summarise that conversation in under {words} words, for your own later use. Keep every name, number, preference, "
    "decision and open task, above all those of an earlier summary. Write only the summary."
)


def _newest_within(entries: list[Entry], room: int) -> int:
    """How many of them fit."""
    kept = 0
    for entry in reversed(entries[-MOST_ENTRIES // 3 :]):
        if (room := room - size_of(entry.text) - 30) < 0:
            break
        kept += 1
    return kept


def _summary(task: Task, models: Models, old: list[Entry], length: int) -> str:
    def build(attempt: Attempt) -> Json:
        # What people said goes whole for as long as there is room, and tools' results give way first.
        each = longest = attempt.room
        while True:
            texts = (shorten(entry.text, each // 4 if Source.TOOL in entry.source else each) for entry in old)
            said = "\n".join(f"{entry.role}: {text}" for entry, text in zip(old, texts, strict=True))
            if size_of(said) < longest - 500 or each < 100:
                break
            each = each * 3 // 4
        request = f"{as_data('Conversation', said)}\n[End]\n\n{_INSTRUCTION.format(words=length // 8)}"
        return {"messages": [{"role": "user", "content": request}]}

    return shorten(models.compose(task, Asking(build)), length)


def history_of(task: Task, models: Models, memory: Memory) -> list[Entry]:
    """It shrinks to well under its room at once, so that the start of the request seldom changes."""
    chat, entries = task.call.chat, memory.conversation(task.call.chat)
    room = min(max(models.room(task) - _RESERVED, LEAST_HISTORY), MOST_HISTORY)
    if len(entries) <= MOST_ENTRIES and size_of([entry.text for entry in entries]) + 30 * len(entries) <= room:
        return entries
    old = entries[: len(entries) - max(_newest_within(entries, room // 3), 2)]
    # If this fails, the oldest are left out of this turn, and are still there for the next.
    with contextlib.suppress(Refusal):
        if len(old) > 1 and (summary := _summary(task, models, old, min(room // 3, 3000))):
            source = Source.MODEL
            for entry in old:
                source |= entry.source
            text = as_data(LABEL, task.shared.redact.strictly(summary))
            memory.condense(chat, len(old), Entry("user", text, source))
    return memory.conversation(chat)
