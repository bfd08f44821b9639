"""The agent: conversations with the model, one at a time in each chat."""

import time
from typing import Any

from actors.agent.client import ModelError, list_models
from actors.agent.connections import Connections
from actors.agent.conversation import REMEMBERED_OF_A_RESULT, Conversation, as_data
from actors.agent.dialects import visible_text
from actors.agent.memory import Entry, Memory, shorten
from actors.agent.model import Attempt, ask_model, chosen_endpoints, model_key, room_of
from actors.agent.providers import endpoints
from actors.agent.recent import Recent, may_hold_credentials, without_lines_from_stores
from actors.common.runtime.actor import Shared
from actors.common.runtime.task import Task
from actors.common.runtime.task_actor import TaskActor
from actors.common.text.formatting import bold, clip, code, lines, one_line, say
from actors.common.text.spelling import near_matches
from actors.common.toolkit.phrases import phrase
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import BY_OWNER, BY_OWNERS_WORD, BY_PARTS, Offer, tool
from actors.messages import (
    CHANGES_RECORDS,
    READS_FILES,
    Body,
    Button,
    Changes,
    Compose,
    Effects,
    ModelRoom,
    Origin,
    Posted,
    Reads,
    Reply,
    Request,
    Reset,
    Seen,
    Served,
    Source,
    Span,
    Status,
    Told,
)
from supervisors.actor import Link

MODELS_SHOWN = 40
_DOCUMENT_TOOLS: tuple[str, ...] = ("search_documents", "query_sheet", "summarise_document")


class AgentActor(TaskActor):
    def __init__(self, link: Link, shared: Shared) -> None:
        super().__init__(link, shared)
        self._memory = Memory(self.store)
        self._recent = Recent()
        self._connections = Connections(self.settings.proxy)

    def close(self) -> None:
        super().close()
        self._connections.close()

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
        request = "" if forwarded else text
        return Conversation(task, self._connections, self._recent, request, given, guidance, tools).run()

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
                return min(map(room_of, chosen_endpoints(task)))
            case Compose():
                return self._compose(task, request)
        return super().serve(task, request)

    def _compose(self, task: Task, wanted: Compose) -> str:
        def request(attempt: Attempt) -> dict[str, object]:
            room = max(attempt.room - len(wanted.instruction), 500)
            fitted = wanted.material.encode(errors="replace")[:room].decode(errors="ignore")
            content = f"{as_data('Material', fitted)}\n[End of material]\n\n{wanted.instruction}"
            return {"messages": [{"role": "user", "content": content}]}

        message, _ = ask_model(task, self._connections, request, stream=wanted.stream)
        return visible_text(message.get("content", ""))

    @tool(CHANGES_RECORDS, "Forget this conversation", command="clear", origins=BY_OWNER)
    def clear(self, task: Task) -> Reply:
        self._forget(task.call.chat)
        return say("🧹 I have forgotten this conversation. /memory lists the facts that I keep.")

    @tool(CHANGES_RECORDS, "Show the model, or switch to another", command="model [name]", origins=BY_OWNER)
    def model(self, task: Task, *, name: str = "") -> Reply:
        current, *fallback = chosen_endpoints(task)
        try:
            offered, trouble = list_models(self.shared.http, current), []
        except ModelError as error:
            offered, trouble = [], [f"I could not list its models: {error}."]
        if name and offered and name not in offered:
            near = [model for model in offered if name.lower() in model.lower()] or near_matches(name, offered)
            return Reply(
                lines(f"{current.provider} has no model named {name}.", *map(code, near[:MODELS_SHOWN])),
                status=Status.FAILED,
            )
        if name:
            self.store.set(model_key(endpoints(self.settings)[0]), name, keep=True)
            return say("Now using ", code(name), ".")
        rows: list[Body | Span | str] = [(bold(current.model or "No model chosen"), f" on {current.provider}")]
        rows += [f"Fallback: {other.model} on {other.provider}" for other in fallback]
        rows += trouble
        if offered:
            rows += ["", "/model <name> switches to one of:", *map(code, offered[:MODELS_SHOWN])]
        if len(offered) > MODELS_SHOWN:
            rows.append(f"… and {len(offered) - MODELS_SHOWN} more; /model <part of a name> finds them.")
        return Reply(lines(*rows))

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
