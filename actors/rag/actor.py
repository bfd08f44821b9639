"""The documents actor."""

import hashlib
import shutil
import threading
import time
from dataclasses import replace
from typing import Any, Literal

from actors.common.runtime.actor import Shared
from actors.common.runtime.pool import Pool
from actors.common.runtime.task import Task
from actors.common.runtime.task_actor import TaskActor
from actors.common.text.formatting import bold, cited, clip, fail, italic, lines, one_line, plain, say, visible
from actors.common.text.quantities import size
from actors.common.toolkit.phrases import MY, SHOW, phrase
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import BY_OWNERS_WORD, tool
from actors.messages import (
    AGENT,
    READS_FILES,
    ROUTER,
    Body,
    Button,
    Call,
    CatchUp,
    CaughtUp,
    Changes,
    Documents,
    Effects,
    ModelRoom,
    Origin,
    RankPassages,
    Reads,
    Reply,
    Request,
    Reset,
    Served,
    Status,
    Upload,
    markdown,
    new_id,
)
from actors.rag import limits
from actors.rag.embedding import Embedder
from actors.rag.folder import SOURCE_FILE
from actors.rag.shelf import Shelf
from actors.rag.summaries import summarise, wants_summary
from supervisors.actor import Link
from supervisors.worker import JobFailed, WorkerLost

JOB = "actors.rag.jobs:Library"
PARSED_AT_ONCE = 2
QUESTIONS_REMEMBERED = 50
_BY_MODEL = frozenset({Origin.MODEL})
_GUIDANCE = (
    "If the owner is asking about their documents, answer from these passages alone and cite each fact as in its "
    "brackets; if they do not say, say so. For totals, counts or extremes of a sheet use query_sheet."
)


def _for_model(quotes: list[tuple[str, str]]) -> str:
    return "\n".join(f"[{citation}] {text}" for text, citation in quotes)


class RagActor(TaskActor):
    def __init__(self, link: Link, shared: Shared) -> None:
        super().__init__(link, shared)
        self._shelf = Shelf(shared)
        # One more than may parse at once, so that a question in another chat is never kept waiting.
        self._pool = Pool(self, JOB, PARSED_AT_ONCE + 1, memory_mb=limits.WORKER_MEMORY_MB)
        self._parsing = threading.Semaphore(PARSED_AT_ONCE)
        self._embedder = Embedder(self, self._shelf, JOB)
        self._asked: dict[str, str] = {}
        # The chats that the router believes to have documents.
        self._told: set[str] = set()

    def open(self) -> None:
        self._shelf.sweep()
        self._tell_router()

    def close(self) -> None:
        super().close()
        self._pool.close()
        self._embedder.close()

    def child_pid(self) -> int | None:
        return self._pool.pid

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
        if not isinstance(request, RankPassages):
            return super().serve(task, request)
        if not request.sources:
            self._pool.warm()
            return ()
        wanted = {"text": request.question, "sources": request.sources, "whole": request.whole, "room": request.room}
        return tuple((text, label) for text, label in self._work(task, "rank", "A page", **wanted))

    def _work(self, task: Task, do: str, subject: str, /, **args: Any) -> Any:
        def progress(text: str) -> None:
            task.progress(f"📖 {subject}: {text or 'reading'}", after=1)

        try:
            return self._pool.call(task, do, self.settings.stall_seconds, progress, **args)
        except WorkerLost as error:
            raise Refusal(f"{subject} could not be read: the reader {error}.") from None
        except JobFailed as error:
            known = {
                "Unreadable": str(error),
                "MemoryError": "needs more memory than I allow a reader",
                "OSError": f"could not be read ({error})",
            }
            raise Refusal(
                f"{subject} {known.get(error.kind, f'is damaged ({error.kind}: {one_line(str(error), 100)})')}."
            ) from None

    # Adding

    @tool(
        Effects(reads=Reads.PRIVATE, returns_outside=True, changes=Changes.RECORDS),
        "Read documents that were sent",
        line="documents",
        origins=BY_OWNERS_WORD,
    )
    def add_documents(self, task: Task, *, question: str = "") -> Reply:
        self._pool.warm()
        outcomes = task.side_by_side(lambda upload: self._add(task, upload), task.call.uploads)
        heading = lines(*(body for body, _ in outcomes))
        added = [named for _, named in outcomes if named]
        try:
            if not added:
                return fail(*heading)
            if not question:
                return say(*heading, "\nAsk me about it.")
            answer = self._answer(task, question, added)
            return replace(answer, body=(*heading, "\n\n", *answer.body))
        except Refusal as refusal:
            return fail(*heading, f"\n\n{refusal}")
        finally:
            self.soon(self._embedder.catch_up)

    def _add(self, task: Task, upload: Upload) -> tuple[Body, tuple[str, str] | None]:
        """What to say of it, and its folder and name if it was kept."""
        name = clip(visible(" ".join(upload.name.split())), 200)
        if upload.size > limits.LARGEST_FILE:
            return (f"⚠️ {name} is {size(upload.size)}, and my limit is {size(limits.LARGEST_FILE)}.",), None
        folder, kept, began = self._shelf.new_folder(task.call.chat), False, time.time()
        try:
            with task.downloaded(upload) as path, path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
                (folder / SOURCE_FILE).touch(0o600)
                shutil.copyfile(path, folder / SOURCE_FILE)
            with self._parsing:
                facts = self._work(task, "add", name, folder=str(folder), name=name)
            # MiniLM knows English, and prose rather than columns of figures.
            wants_vectors = (
                facts["language"] == "en" and facts["kind"] != "sheets" and facts["passages"] <= limits.MOST_EMBEDDED
            )
            self._shelf.add(task.call.chat, folder, name, facts["extent"], digest, wants_vectors=wants_vectors)
            kept = True
            # Photos all come under one name.
            if upload.kind == "document" and self._shelf.set_aside_namesakes(task.call.chat, name, digest, began):
                facts["warnings"].append("I set the earlier file of that name aside; /docs brings it back.")
        except Refusal as refusal:
            return (f"⚠️ {refusal}",), None
        finally:
            if not kept:
                shutil.rmtree(folder, ignore_errors=True)
        body = lines(("📄 ", bold(name), f" · {facts['extent']}"), *(f"⚠️ {warning}" for warning in facts["warnings"]))
        return body, (str(folder), name)

    # Asking

    def _active(self, task: Task, mention: str = "") -> list[tuple[str, str]]:
        """The conversation's documents, or just those that are mentioned by name."""
        if not (documents := self._shelf.active(task.call.chat)):
            raise Refusal("There is no document in this conversation. Send one, or see /docs.")
        return [named for named in documents if named[1].lower() in mention.lower()] or documents

    @tool(
        Effects(reads=Reads.PRIVATE, returns_outside=True, converses=True),
        "Answer from the chat's documents",
        line="documents",
        action="{question}",
        origins=BY_OWNERS_WORD,
    )
    def ask_documents(self, task: Task, *, question: str) -> Reply:
        self.soon(self._embedder.catch_up)
        if self.settings.has_model and not self._shelf.active(task.call.chat):
            return replace(task.ask("converse", {"text": question}), for_model="")
        documents = self._active(task, question)
        return self._answer(task, question, documents[:1] if wants_summary(question) else documents)

    def _search(
        self, task: Task, question: str, documents: list[tuple[str, str]], *, whole: bool, more: bool = False
    ) -> Any:
        subject = documents[0][1] if len(documents) == 1 else "A document"
        return self._work(
            task,
            "answer",
            subject,
            documents=documents,
            text=question,
            model=self._embedder.model,
            whole=whole,
            more=more,
        )

    def _answer(self, task: Task, question: str, documents: list[tuple[str, str]]) -> Reply:
        if wants_summary(question):
            return Reply(lines(*(self._summary(task, named, question) for named in documents)))
        excuse: Body = ()
        if self.settings.has_model:
            written = self._written(task, question, documents)
            if written.status is not Status.MODEL_FAILED:
                return written
            excuse = (*written.body, "\n\n")
        found = self._search(task, question, documents, whole=False)
        self._asked[token := new_id()] = question
        self._asked = dict(list(self._asked.items())[-QUESTIONS_REMEMBERED:])
        if found["figures"]:
            return Reply((*excuse, *cited(found["figures"])))
        if found["found"]:
            return Reply((*excuse, *cited(found["quotes"])), buttons=((Button("More", "more_passages", token),),))
        closest = ((Button("Show the closest passages", "more_passages", token),),) if found["quotes"] else ()
        subject = f"{documents[0][1]} does" if len(documents) == 1 else "Your documents do"
        return Reply(
            (*excuse, f"{subject} not say, as far as I can find. /help shows what else I can do."), buttons=closest
        )

    def _written(self, task: Task, question: str, documents: list[tuple[str, str]]) -> Reply:
        found = self._search(task, question, documents, whole=True)
        passages = [*found["figures"], *found["sheets"][:10], *found["quotes"][: None if found["found"] else 1]]
        material = f"Documents: {', '.join(name for _, name in documents)}\n{_for_model(passages)}"
        reply = task.ask("converse", {"text": question, "passages": material, "guidance": _GUIDANCE})
        uncited = reply.ok and found["found"] and not any(name in plain(reply.body) for _, name in documents)
        sources = "; ".join(dict.fromkeys(citation for _, citation in (found["figures"] or found["quotes"][:3])))
        # The agent remembers its own answer, so it need not be told.
        return replace(
            reply, body=lines(reply.body, italic(f"Looked at: {sources}") if uncited else None), for_model=""
        )

    def _summary(self, task: Task, named: tuple[str, str], request: str) -> Body:
        folder, name = named
        outline = self._work(task, "overview", name, folder=folder, name=name)
        if not self.settings.has_model:
            return cited(outline["quotes"])
        length = task.request(AGENT, ModelRoom()) * 4 // 5
        sections = self._work(task, "sections", name, folder=folder, name=name, length=length)
        # Reading thousands of rows aloud to a model tells it less than the sheet's shape and start.
        if len(sections) > 5 and outline["is_sheet"]:
            return cited(outline["quotes"])
        return (markdown(summarise(task, name, sections, length, request)), "\n", italic(f"— {name}"))

    @tool(READS_FILES, "Quote more for an earlier question", origins=BY_OWNERS_WORD, button=True, audited=False)
    def more_passages(self, task: Task, *, choice: str) -> Reply:
        if choice not in self._asked:
            return replace(fail("I no longer have that question. Please ask it again."), removes_buttons=True)
        found = self._search(task, self._asked[choice], self._active(task, self._asked[choice]), whole=False, more=True)
        return Reply(cited(found["quotes"]), removes_buttons=True)

    @tool(READS_FILES, "Search the documents that the owner sent", origins=_BY_MODEL)
    def search_documents(self, task: Task, *, words: str) -> Reply:
        return say(
            _for_model(self._search(task, words, self._active(task, words), whole=True)["quotes"]) or "Nothing found."
        )

    @tool(READS_FILES, "Summarise a whole document", origins=_BY_MODEL)
    def summarise_document(self, task: Task, *, name: str = "") -> Reply:
        return Reply(self._summary(task, self._active(task, name)[0], "Summarise it."))

    @tool(
        READS_FILES,
        "Compute over all rows of a sheet or CSV",
        origins=_BY_MODEL,
        hint=(
            "Compute over all rows of a sheet. where: "
            '["Region = North", "Price > 5", "Date >= 2024-03-01", "Name has tesco"]'
        ),
    )
    def query_sheet(
        self,
        task: Task,
        *,
        operation: Literal["sum", "count", "average", "median", "max", "min", "distinct"],
        column: str = "",
        where: tuple[str, ...] = (),
        group_by: str = "",
        sheet: str = "",
    ) -> Reply:
        query = {"operation": operation, "column": column, "where": where, "group_by": group_by}
        return say(_for_model(self._work(task, "query", "That", documents=self._active(task), sheet=sheet, **query)))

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
