"""The documents actor."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from actors.common.runtime.actor import Shared
from actors.common.runtime.task import Task
from actors.common.runtime.task_actor import TaskActor
from actors.common.text.formatting import (
    bold,
    fail,
    lines,
    one_line,
    paragraphs,
    say,
)
from actors.common.toolkit.phrases import MY, PATH, SHOW, phrase
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import BY_OWNERS_WORD, Reach, tool
from actors.messages import (
    READS_FILES,
    ROUTER,
    Button,
    Call,
    CatchUp,
    CaughtUp,
    Changes,
    Documents,
    Effects,
    FindInDocuments,
    Origin,
    PictureText,
    RankPassages,
    Reads,
    Reply,
    Request,
    Reset,
    ScalePicture,
    Served,
)
from actors.rag.asking import Asking
from actors.rag.embedding import Embedder
from actors.rag.folder import Named
from actors.rag.intake import Intake, Taken
from actors.rag.requests import wants_comparison, wants_summary
from actors.rag.shelf import Shelf
from actors.rag.workers import Workers
from supervisors.actor import Link

_BY_MODEL = frozenset({Origin.MODEL})
# A bare name may be that of a document that was sent.
_ON_DISK = rf"""(?=["“][^"”]*/|\S*/)(?!https?:)(?P<%s>{PATH})"""


def _without_quotes(args: dict[str, Any]) -> dict[str, Any]:
    return {name: text.strip('"“”') for name, text in args.items()}


class RagActor(TaskActor):
    def __init__(self, link: Link, shared: Shared) -> None:
        super().__init__(link, shared)
        self._shelf = Shelf(shared)
        self._workers = Workers(self)
        self._embedder = Embedder(self, self._shelf)
        self._intake = Intake(self._shelf, self._workers)
        self._asking = Asking(self._shelf, self._workers, self._embedder)
        # The chats that the router believes to have documents.
        self._told: set[str] = set()

    def open(self) -> None:
        self._shelf.sweep()
        self._tell_router()

    def close(self) -> None:
        super().close()
        self._workers.close()
        self._embedder.close()

    def child_pid(self) -> int | None:
        return self._workers.pid

    def detail(self) -> str | None:
        return super().detail() or self._embedder.trouble

    def receive(self, message: object) -> None:
        match message:
            case Reset(chat):
                self._shelf.set_aside(chat)
                self._tell_router(chat)
            case CatchUp():
                self._told = set()
                self._tell_router()
                self.send(ROUTER, CaughtUp(self.name))
            case _:
                super().receive(message)

    def perform(self, call: Call) -> None:
        super().perform(call)
        if call.uploads:
            self._tell_router(call.chat)

    def finish(self, call: Call, reply: Reply) -> None:
        self._tell_router(call.chat)
        super().finish(call, reply)

    def _tell_router(self, *chats: str) -> None:
        """Of these chats, and of any that have changed. The message after an upload is about it, so that counts."""
        present = self._shelf.chats_with_active() | {call.chat for call in self.calls_under_way() if call.uploads}
        for chat in {*chats, *(present ^ self._told)}:
            self.send(ROUTER, Documents(chat, chat in present))
        self._told = present

    def serve(self, task: Task, request: Request[Any]) -> Served:
        match request:
            case RankPassages(sources=()):
                self._workers.warm()
                return ()
            case RankPassages(question, sources, whole, room):
                ranked = self._workers.work(
                    task, "rank", "A page", text=question, sources=sources, whole=whole, room=room
                )
                return tuple((text, label) for text, label in ranked)
            case ScalePicture(path, name):
                return str(self._workers.work(task, "scale_picture", name, path=path))
            case PictureText(content):
                return str(self._workers.work(task, "read_picture", "The picture", content=content))
            case FindInDocuments():
                return self._intake.find(task, request)
        return super().serve(task, request)

    def _answer(self, task: Task, question: str, documents: list[Named]) -> Reply:
        try:
            if wants_comparison(question):
                return self._asking.compare(task, question, *self._shelf.pair(task.call.chat, question, documents))
            if task.by_model:
                return say(self._asking.passages(task, question, documents))
            return self._asking.answer(task, question, documents)
        finally:
            self.soon(self._embedder.catch_up)

    def _present(self, task: Task, taken: list[Taken], question: str) -> Reply:
        """What was read, and then the answer."""
        heading = lines(*(each.said for each in taken))
        if not (added := [each.named for each in taken if each.named]):
            return fail(*heading)
        if not (question or task.by_model):
            self.soon(self._embedder.catch_up)
            return say(*heading, "\nAsk me about it.")
        is_whole = wants_summary(question) or wants_comparison(question)
        if any(each.needs_vectors for each in taken) and not (is_whole or self.settings.has_model):
            self._embedder.wait_for_model(task)
        try:
            answer = self._answer(task, question, added)
        except Refusal as refusal:
            return fail(*paragraphs(heading, str(refusal)))
        return replace(answer, body=paragraphs(heading, answer.body))

    @tool(
        Effects(reads=Reads.PRIVATE, returns_outside=True, changes=Changes.RECORDS),
        "Read documents that were sent",
        line="documents",
        origins=BY_OWNERS_WORD,
    )
    def add_documents(self, task: Task, *, question: str = "") -> Reply:
        self._workers.warm()
        taken = task.side_by_side(lambda upload: self._intake.from_chat(task, upload), task.call.uploads)
        return self._present(task, taken, question)

    @tool(
        READS_FILES,
        "Answer from a document on a machine, or compare two",
        hint="Read a PDF, Office file, sheet, e-mail or zip on disk; with other, compare the two",
        reach=Reach.ANY_HOST,
        origins=BY_OWNERS_WORD | {Origin.MODEL, Origin.PART},
        action="Read {path}",
        example="summarise ~/Documents/lease.pdf",
        phrases=(
            phrase(
                rf"(?:summari[sz]e|(?:give me )?(?:a )?summary of|tl;?dr) {_ON_DISK % 'path'}",
                _without_quotes,
                question="Summarise it",
            ),
            phrase(rf"compare {_ON_DISK % 'path'} (?:and|with|to) {_ON_DISK % 'other'}", _without_quotes),
        ),
    )
    def read_document(self, task: Task, *, path: Path, question: str = "", other: Path | None = None) -> Reply:
        self._workers.warm()
        taken = [self._intake.from_disk(task, str(each)) for each in (path, other) if each]
        if other and all(each.named for each in taken):
            # The shelf keeps one of two files that are the same.
            if taken[0].named not in self._shelf.active(task.call.chat):
                return say("They are the same file, byte for byte.")
            question = "Compare them" if task.by_model else question or "Compare them"
        return self._present(task, taken, question)

    @tool(
        Effects(reads=Reads.PRIVATE, returns_outside=True, converses=True),
        "Answer from the chat's documents",
        line="documents",
        action="{question}",
        origins=BY_OWNERS_WORD,
    )
    def ask_documents(self, task: Task, *, question: str) -> Reply:
        chat = task.call.chat
        if self.settings.has_model and not self._shelf.active(chat):
            task.gave_way.set()
            return replace(task.ask("converse", {"text": question}), for_model="")
        documents = self._shelf.mentioned(chat, question)
        if not self.settings.has_model and self._embedder.is_at_work:
            self._embedder.wait_for_model(task)
        return self._answer(task, question, documents[:1] if wants_summary(question) else documents)

    @tool(READS_FILES, "Quote more for an earlier question", origins=BY_OWNERS_WORD, button=True, audited=False)
    def more_passages(self, task: Task, *, choice: str) -> Reply:
        return self._asking.more(task, choice)

    @tool(READS_FILES, "Search the documents that the owner sent", origins=_BY_MODEL)
    def search_documents(self, task: Task, *, words: str) -> Reply:
        return say(self._asking.passages(task, words, self._shelf.mentioned(task.call.chat, words)))

    @tool(READS_FILES, "Summarise a whole document", origins=_BY_MODEL)
    def summarise_document(self, task: Task, *, name: str = "") -> Reply:
        return Reply(self._asking.summary(task, self._shelf.mentioned(task.call.chat, name)[0], "Summarise it."))

    @tool(
        READS_FILES,
        "Compute over all rows of a sheet or CSV",
        origins=_BY_MODEL,
        hint="Compute over all rows of the documents' sheets with one SQLite SELECT",
    )
    def query_sheet(self, task: Task, *, sql: str) -> Reply:
        documents = self._shelf.mentioned(task.call.chat, "")
        result, sources = self._workers.work(task, "query", "The query", documents=documents, statement=sql)
        return Reply((result,), footnote=f"Computed on {'; '.join(sources)}: {one_line(sql, 600)}")

    @tool(
        Effects(reads=Reads.PRIVATE, returns_outside=True, changes=Changes.RECORDS),
        "List your documents, or forget them",
        command="docs [forget N|all]",
        origins=BY_OWNERS_WORD,
        button=True,
        phrases=(phrase(rf"{SHOW}{MY}docs|(?:what|which) documents do you have"),),
    )
    def documents(self, task: Task, *, choice: str = "") -> Reply:
        rows = self._shelf.of(task.call.chat)
        if choice:
            verb, _, which = choice.lower().partition(" ")
            chosen = [row for row in rows if which in ("all", str(row["id"]), row["name"].lower())]
            if verb not in ("forget", "use") or not chosen:
                raise Refusal(
                    "Name a document by its number, like this: /docs forget 3, /docs use 3 or /docs forget all"
                )
            for row in chosen:
                if verb == "forget":
                    self._shelf.forget(row)
                else:
                    self._shelf.use(row)
            done = "Forgotten" if verb == "forget" else "Back in the conversation"
            return say(f"{done}: {', '.join(row['name'] for row in chosen)}")
        if not rows:
            return say("No documents yet. Send me a file, and ask about it.")
        listed = [
            (bold(f"{row['id']}."), f" {row['name']} · {row['extent']}", "" if row["active"] else " · set aside")
            for row in rows
        ]
        buttons = tuple(
            tuple(
                Button(f"{verb.title()} {row['id']}", "documents", f"{verb} {row['id']}")
                for verb in (["forget"] if row["active"] else ["forget", "use"])
            )
            for row in rows[:8]
        )
        return Reply(lines(*listed), buttons=buttons)
