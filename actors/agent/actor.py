"""The agent: conversations with the model, one at a time in each chat."""

import contextlib
import time
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from actors.agent.choosing import Choosing
from actors.agent.live_message import LiveMessage
from actors.agent.memory import REMEMBERED_OF_A_RESULT, Entry, Memory, as_data, shorten
from actors.agent.model import Asking, Attempt, Models
from actors.agent.pictures import MOST_PICTURES, Picture
from actors.agent.recent import Recent, may_hold_credentials, without_lines_from_stores
from actors.common.machine.whereabouts import Whereabouts
from actors.common.runtime.actor import Shared
from actors.common.runtime.task import Task
from actors.common.runtime.task_actor import TaskActor
from actors.common.text.formatting import bold, clip, lines, one_line, say
from actors.common.toolkit.phrases import phrase
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import BY_OWNER, BY_OWNERS_WORD, BY_PARTS, Offer, tool
from actors.messages import (
    CHANGES_RECORDS,
    MCP,
    READS_FILES,
    ROUTER,
    Button,
    Call,
    Changes,
    Compose,
    Effects,
    ModelRoom,
    OfferServersTools,
    Origin,
    Posted,
    RankTools,
    Reads,
    Reply,
    Request,
    Reset,
    Seen,
    Served,
    Source,
    Told,
)
from supervisors.actor import Link

if TYPE_CHECKING:
    from actors.agent.toolbox import Toolbox

# Seconds to wait for the classifier, which may be learning.
_RANKING_PATIENCE = 2
_STEERED = Reply(("↪️ Passed on to what I am doing.",), is_passed_on=True)
_DOCUMENT_TOOLS: tuple[str, ...] = ("search_documents", "query_sheet", "summarise_document")


class AgentActor(TaskActor):
    def __init__(self, link: Link, shared: Shared) -> None:
        super().__init__(link, shared)
        self._memory = Memory(self.store)
        self._recent = Recent()
        self._models = Models(self.store, self.settings.proxy)
        self.holders |= {Choosing: Choosing(self._models)}

    def close(self) -> None:
        super().close()
        self._models.connections.close()

    def receive(self, message: object) -> None:
        match message:
            case Seen():
                self._note(message)
            case Told():
                self._recent.add_alert(message, time.monotonic())
            case Posted(key, posted):
                if posted:
                    self._recent.posted(key, posted)
            case Reset(chat):
                self._forget(chat)
            case _:
                super().receive(message)

    def _note(self, seen: Seen) -> None:
        """Of a private result, the model is told only that there is one."""
        self._recent.add(seen)
        mask = self.shared.redact.strictly
        label = f"The owner ran: {one_line(mask(seen.action), 300)}"
        if Source.PRIVATE in seen.source:
            text = f"[{seen.outcome}] recent_output has the output."
            source = Source.TOOL
        else:
            text = shorten(mask(seen.text), 2 * REMEMBERED_OF_A_RESULT)
            source = seen.source
        self._memory.add(seen.chat, Entry("user", as_data(label, text), source))

    def _forget(self, chat: str) -> None:
        self._memory.clear(chat)
        self._recent.clear(chat)

    def _alerts(self, task: Task) -> str:
        """Each is given once, and then stays in the history."""
        if task.call.origin is Origin.SCHEDULE:
            return ""
        alerts = self._recent.take_alerts(task.call.chat, time.monotonic())
        texts = (without_lines_from_stores(alert.text) for alert in alerts if not may_hold_credentials(alert))
        return "\n\n".join(shorten(self.shared.redact.strictly(text), REMEMBERED_OF_A_RESULT) for text in texts)

    def _replied_to(self, task: Task) -> str:
        turn = task.call.turn
        if turn.replied_to is None:
            return turn.excerpt or turn.quoted
        if self._recent.is_answer(turn.replied_to):
            return turn.excerpt
        shown = self._recent.shown_in(task.call.chat, turn.replied_to)
        whole = shown.text if shown else turn.quoted
        # A secret is often known only by the label beside it, which an excerpt may lack.
        return turn.excerpt if turn.excerpt and turn.excerpt in self.shared.redact.strictly(whole) else whole

    @tool(
        Effects(converses=True),
        "Ask the model",
        line="conversation",
        action="{text}",
        origins=BY_OWNERS_WORD | BY_PARTS | {Origin.SCHEDULE},
    )
    def converse(
        self, task: Task, *, text: str, forwarded: bool = False, passages: str = "", guidance: str = "", event: str = ""
    ) -> Reply:
        data = {
            "You have just sent the owner this, unasked": self._alerts(task),
            "The owner forwarded this": text if forwarded else "",
            "The owner is replying to this"
            if task.call.turn.replied_to
            else "The owner sent this along": self._replied_to(task),
            "From the owner's documents": passages,
            "This set the trigger off": event,
        }
        given = [Entry("user", as_data(label, told), READS_FILES.source) for label, told in data.items() if told]
        tools = _DOCUMENT_TOOLS if passages else ()
        if self._recent.outputs(task.call.chat):
            tools += ("recent_output",)
        self._recent.answered(task.call.turn.id)
        # A trigger's prompt is not the owner's if a model wrote it.
        request = [Entry("user", text, task.call.source)] if text and not forwarded else []
        if task.call.uploads and not request:
            request = [Entry("user", "[The owner sent this picture, with no words of their own.]", Source.TOOL)]
        return self._run(task, [*given, *request], guidance, tools)

    @tool(
        Effects(converses=True),
        "Let the model go on",
        line="conversation",
        origins=BY_OWNER,
        button=True,
    )
    def go_on(self, task: Task, *, choice: str = "") -> Reply:
        self._recent.answered(task.call.turn.id)
        return replace(self._run(task, [Entry("user", "Go on.", Source.OWNER)], "", ()), removes_buttons=True)

    def _pictures(self, task: Task) -> list[Picture]:
        if len(task.call.uploads) > MOST_PICTURES:
            raise Refusal(f"The model takes up to {MOST_PICTURES} pictures at once.")
        new = []
        for upload in task.call.uploads:
            with task.downloaded(upload) as path:
                new.append(Picture.at(task, str(path), one_line(upload.name, 80), READS_FILES.source))
        return [] if task.call.origin is Origin.SCHEDULE else self._recent.pictures_for_turn(task.call.chat, new)

    def _toolbox(self, task: Task, text: str, needed: tuple[str, ...], host: str) -> "Toolbox":
        from actors.agent.toolbox import Toolbox

        if self.settings.mcp_file.exists() or any(each.json_schema for each in self.shared.catalogue):
            with contextlib.suppress(Refusal):
                task.request(MCP, OfferServersTools())
        by_meaning: tuple[str, ...] = ()
        with contextlib.suppress(Refusal):
            by_meaning = task.request(ROUTER, RankTools(text), _RANKING_PATIENCE)
        toolbox = Toolbox(self.shared.catalogue, with_hosts=bool(self.shared.hosts.destinations), is_here=not host)
        room = min(self._models.room(task) // 4, 16_000)
        toolbox.choose(text, by_meaning, needed, self._recent.offered(task.call.chat), room)
        return toolbox

    def _run(self, task: Task, entries: list[Entry], guidance: str, needed: tuple[str, ...]) -> Reply:
        from actors.agent import summarising
        from actors.agent.conversation import Conversation
        from actors.agent.prompt import Prompt

        call = task.call
        host = Whereabouts(self.store).host_of(call.chat) if call.host is None else call.host
        # Masked before anything is cut, since half a key is not recognised.
        now = [replace(entry, text=self.shared.redact.strictly(entry.text)) for entry in entries]
        pictures = self._pictures(task)
        toolbox = self._toolbox(task, now[-1].text[:2000] if now else "", needed, host)
        facts = [Entry("user", row["text"], Source(row["source"])) for row in self._memory.facts()]
        earlier = summarising.history_of(task, self._models, self._memory)
        prompt = Prompt(task, toolbox, host, facts, earlier, now, pictures, guidance)

        def steering() -> list[str]:
            return list(task.from_mailbox(lambda give: give(self._take_steering(call))))

        return Conversation(task, self._models, self._recent, prompt, steering).run()

    def _take_steering(self, running: Call) -> list[str]:
        """The owner's plain messages that wait behind a turn. Any that it does not take gets a turn of its own."""
        texts = []
        for call in self.calls_under_way() if running.watched else ():
            if call.may_steer and call.id != running.id and (call.chat, call.host) == (running.chat, running.host):
                texts.append(call.args["text"])
                self.end_early(call.id, _STEERED)
        return texts

    @tool(
        READS_FILES,
        "The output of what the owner last ran",
        hint="The output of what the owner last ran; back=2 is the one before",
        origins=frozenset({Origin.MODEL}),
    )
    def recent_output(self, task: Task, *, back: int = 1) -> Reply:
        outputs = self._recent.outputs(task.call.chat)
        if not 1 <= back <= len(outputs):
            raise Refusal("That output is no longer kept.")
        seen = outputs[back - 1]
        if may_hold_credentials(seen):
            raise Refusal("That output may hold credentials. You get it only if the owner replies to it.")
        return say(f"{one_line(self.shared.redact.strictly(seen.action), 300)}\n{without_lines_from_stores(seen.text)}")

    def serve(self, task: Task, request: Request[Any]) -> Served:
        match request:
            case ModelRoom():
                return self._models.room(task)
            case Compose():
                return self._compose(task, request)
        return super().serve(task, request)

    def _compose(self, task: Task, wanted: Compose) -> str:
        def request(attempt: Attempt) -> dict[str, object]:
            room = max(attempt.room - len(wanted.instruction), 500)
            fitted = wanted.material.encode(errors="replace")[:room].decode(errors="ignore")
            content = f"{as_data('Material', fitted)}\n[End of material]\n\n{wanted.instruction}"
            return {"messages": [{"role": "user", "content": content}]}

        live = LiveMessage(task)
        return self._models.compose(
            task, Asking(request, live.writing, live.waiting) if wanted.stream else Asking(request)
        )

    @tool(CHANGES_RECORDS, "Forget this conversation", command="clear", origins=BY_OWNER)
    def clear(self, task: Task) -> Reply:
        self._forget(task.call.chat)
        return say("🧹 I have forgotten this conversation. /memory lists the facts that I keep.")

    @tool(
        Effects(stores=("fact",), changes=Changes.RECORDS),
        "Keep a fact about the owner for later conversations",
        offer=Offer.IF_ROOM,
        action="Keep this, to remember in every conversation:\n{fact:block}",
        example="remember that my server is called atlas",
        phrases=(phrase(r"remember(?: that|:) (?P<fact>\S.*[^?])", verbatim=True),),
    )
    def remember(self, task: Task, *, fact: str) -> Reply:
        added = self._memory.remember(fact, task.call.source)
        task.undo_log.add_rows("kept a fact", "facts", added=added)
        return say("🧠 I will remember that. /memory lists what I keep.")

    @tool(
        CHANGES_RECORDS,
        "Forget a kept fact that is wrong or unwanted",
        action="Forget the fact with {words}",
        origins=frozenset({Origin.MODEL}),
    )
    def forget_fact(self, task: Task, *, words: str) -> Reply:
        found = [row for row in self._memory.facts() if words.strip() and words.lower().strip() in row["text"].lower()]
        if len(found) != 1:
            raise Refusal(f"{len(found)} facts have those words. Give words that only one has.")
        self._memory.forget(found[0]["id"])
        task.undo_log.add_rows("forgotten a fact", "facts", before=found)
        return Reply(("Forgotten.",), footnote=f"Forgotten: {clip(found[0]['text'], 200)}")

    @tool(
        Effects(reads=Reads.PRIVATE, changes=Changes.RECORDS),
        "The facts that I keep, and forgetting them",
        command="memory [forget N]",
        origins=BY_OWNERS_WORD,
        button=True,
        phrases=(
            phrase(r"what do you remember(?: about me)?|(?:show|list)(?: me)? your memory"),
            phrase(r"(?P<choice>forget) fact (?P<n>\d+)", lambda a: {"choice": f"forget {a['n']}"}),
        ),
    )
    def memory(self, task: Task, *, choice: str = "") -> Reply:
        facts = self._memory.facts()
        if choice:
            wanted = choice.lower().removeprefix("forget").strip()
            found = [
                row
                for row in facts
                if str(row["id"]) == wanted or (not wanted.isdecimal() and wanted in row["text"].lower())
            ]
            if not choice.lower().startswith("forget") or not wanted or len(found) != 1:
                raise Refusal("Name one fact by its number, like this: /memory forget 3")
            self._memory.forget(found[0]["id"])
            return say(f"Forgotten: {found[0]['text']}")
        if not facts:
            return say("I keep no facts. Say “remember that …” to add one.")
        buttons = tuple(
            (Button(f"Forget {r['id']}: {clip(r['text'], 24)}", "memory", f"forget {r['id']}"),) for r in facts[-8:]
        )
        return Reply(lines(*((bold(f"{row['id']}."), f" {row['text']}") for row in facts)), buttons=buttons)
