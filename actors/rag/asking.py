"""Answering from documents, with a model or without."""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from actors.common.runtime.clock import local
from actors.common.runtime.spool import spool, spool_path
from actors.common.runtime.task import Task
from actors.common.text.formatting import cited, clip, fail, italic, lines, paragraphs, plain
from actors.messages import AGENT, Attachment, Body, Button, ModelRoom, Reply, Status, markdown, new_id
from actors.rag.embedding import Embedder
from actors.rag.folder import Named
from actors.rag.requests import wants_summary
from actors.rag.shelf import Shelf
from actors.rag.summaries import summarise
from actors.rag.workers import Workers

QUESTIONS_REMEMBERED = 50
LONGEST_COMPARISON = 3000
# Bytes of a model's room that its instructions and the tools' descriptions take.
_RESERVED = 6000
_LEAST_ROOM = 1200
_ROW_BYTES = 100
_IF_UNRELATED = "If you did not mean this sheet, /help shows what else I can do."
_GUIDANCE = (
    "If the owner is asking about their documents, answer from these passages alone and cite each fact as in its "
    "brackets; if they do not say, say so. For totals, counts or extremes of a sheet use query_sheet."
)


def for_model(quotes: list[tuple[str, str]]) -> str:
    return "\n".join(f"[{citation}] {text}" for text, citation in quotes)


def _subject(documents: list[Named]) -> str:
    return documents[0][1] if len(documents) == 1 else "A document"


def _room(task: Task) -> int:
    """A tenth is left for the conversation so far."""
    return max((task.request(AGENT, ModelRoom()) - _RESERVED) * 9 // 10, _LEAST_ROOM)


class Asking:
    def __init__(self, shelf: Shelf, workers: Workers, embedder: Embedder) -> None:
        self._shelf, self._workers, self._embedder = shelf, workers, embedder
        self._asked: dict[str, str] = {}

    def _search(self, task: Task, do: str, question: str, documents: list[Named], **args: Any) -> Any:
        """It adds `charts`: the picture that goes with a grouped figure, if any."""
        path, found = spool_path(task.settings), {}
        args |= {"documents": documents, "text": question, "model": self._embedder.model, "chart_path": str(path)}
        try:
            today = local(task.shared, time.time()).date().isoformat()
            found = self._workers.work(task, do, _subject(documents), today=today, **args)
        finally:
            if not found.get("has_chart"):
                path.unlink()
        return found | {"charts": (Attachment(str(path), "chart.png", photo=True),) if found.get("has_chart") else ()}

    def answer(self, task: Task, question: str, documents: list[Named]) -> Reply:
        if wants_summary(question):
            return Reply(lines(*(self.summary(task, named, question) for named in documents)))
        excuse: Body = ()
        if task.settings.has_model:
            written = self._written(task, question, documents)
            if written.status is not Status.MODEL_FAILED:
                return written
            excuse = (*written.body, "\n\n")
        quoted = self._quoted(task, question, documents)
        return replace(quoted, body=(*excuse, *quoted.body))

    def _quoted(self, task: Task, question: str, documents: list[Named]) -> Reply:
        found = self._search(task, "answer", question, documents)
        if found.get("figures"):
            return Reply(cited(found["figures"]), files=found["charts"])
        self._asked[token := new_id()] = question
        self._asked = dict(list(self._asked.items())[-QUESTIONS_REMEMBERED:])
        if found["quotes"]:
            return Reply(cited(found["quotes"]), buttons=((Button("More", "more_passages", token),),))
        closest = ((Button("Show the closest passages", "more_passages", token),),) if found["has_close"] else ()
        if found["doubts"]:
            return Reply(paragraphs(cited(found["doubts"]), _IF_UNRELATED), buttons=closest)
        subject = f"{documents[0][1]} does" if len(documents) == 1 else "Your documents do"
        return Reply((f"{subject} not say, as far as I can find. /help shows what else I can do.",), buttons=closest)

    def more(self, task: Task, token: str) -> Reply:
        if (question := self._asked.get(token)) is None:
            return replace(fail("I no longer have that question. Please ask it again."), removes_buttons=True)
        documents = self._shelf.mentioned(task.call.chat, question)
        wanted = {"documents": documents, "text": question, "model": self._embedder.model}
        quotes = self._workers.work(task, "more", _subject(documents), **wanted)
        return Reply(cited(quotes) or ("Nothing in it comes close.",), removes_buttons=True)

    @contextlib.contextmanager
    def material(self, task: Task, question: str, documents: list[Named], room: int = 0) -> Iterator[dict[str, Any]]:
        """Its chart is removed unless `charts` is taken out of it."""
        tables_of = self._shelf.active(task.call.chat)
        found = self._search(task, "for_model", question, documents, room=room or _room(task), tables_of=tables_of)
        try:
            yield found
        finally:
            for chart in found.get("charts", ()):
                Path(chart.path).unlink()

    def passages(self, task: Task, words: str, documents: list[Named]) -> str:
        """For a tool's result, which shares the room with what the model has been given already."""
        with self.material(task, words, documents, _room(task) // 2) as found:
            return for_model(found["passages"]) or "Nothing found."

    def _written(self, task: Task, question: str, documents: list[Named], changes: str = "") -> Reply:
        room = _room(task)
        changes = clip(changes, room // 2)
        with self.material(task, question, documents, room - len(changes.encode(errors="replace"))) as found:
            names = ", ".join(name for _, name in documents)
            passages = "\n".join(filter(None, [f"Documents: {names}", changes, for_model(found["passages"])]))
            # The next message may be meant for this turn.
            task.gave_way.set()
            reply = task.ask(
                "converse", {"text": question, "passages": passages.replace("\0", ""), "guidance": _GUIDANCE}
            )
            if reply.is_passed_on:
                return replace(reply, for_model="")
            charts = found.pop("charts") if reply.ok else ()
        is_uncited = reply.ok and found["sources"] and not any(name in plain(reply.body) for _, name in documents)
        sources = italic(f"Looked at: {'; '.join(dict.fromkeys(found['sources']))}") if is_uncited else None
        # The agent remembers its own answer, so it need not be told.
        return replace(reply, body=lines(reply.body, sources), files=charts, for_model="")

    def compare(self, task: Task, question: str, old: Named, new: Named) -> Reply:
        changes: list[str] = self._workers.work(task, "compare", "A document", documents=[old, new])
        whole = "\n\n".join(changes)
        excuse: Body = ()
        if task.by_model:
            return Reply((whole,))
        if task.settings.has_model:
            written = self._written(task, question, [new, old], whole)
            if written.status is not Status.MODEL_FAILED:
                return written
            excuse = written.body
        if len(whole) <= LONGEST_COMPARISON:
            return Reply(paragraphs(excuse, whole))
        start = whole[:LONGEST_COMPARISON].rpartition("\n")[0]
        file = spool(task.settings, "differences.txt", task.shared.redact(whole).encode(errors="replace"))
        return Reply(paragraphs(excuse, start, "The file has them all."), files=(file,))

    def summary(self, task: Task, named: Named, request: str) -> Body:
        folder, name = named
        outline = self._workers.work(task, "overview", name, folder=folder, name=name)
        if not task.settings.has_model:
            return cited(outline["quotes"])
        length = task.request(AGENT, ModelRoom()) * 4 // 5
        # Reading thousands of rows aloud to a model tells it less than the sheet's shape.
        if outline["rows"] * _ROW_BYTES > 5 * length:
            return cited(outline["quotes"])
        sections = self._workers.work(task, "sections", name, folder=folder, name=name, length=length)
        return (markdown(summarise(task, name, sections, length, request)), "\n", italic(f"— {name}"))
