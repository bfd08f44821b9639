"""From an agent's event to a remote question, and from the owner's answer to the agent's decision."""

import json
import math
import os
import time
import zlib
from typing import Any

from friday.askers import asker_in
from friday.client import Connection, Json
from friday.hooks import texts

# An agent with work in the background goes on by itself, but not while its hook waits.
WAIT_BESIDE_WORK = 120
_QUESTIONS = "AskUserQuestion"


def _field(event: Json, name: str, kind: type) -> Any:
    if not isinstance(event.get(name), kind):
        raise ValueError(f"the event has no usable {name}")
    return event[name]


class Hook:
    def __init__(self, event: Json, seconds: float, connection: Connection) -> None:
        self._event, self._connection = event, connection
        self._deadline = time.monotonic() + seconds if seconds else None
        session = _field(event, "session_id", str)
        # A topic goes from the session to one of its subagents to one call, so that its start names all below it.
        self._session = f"{session}/"
        self._worker = f"{self._session}{event.get('agent_id') or ''}/"
        # Only Codex numbers its turns.
        agent = "Codex" if "turn_id" in event else "Claude Code"
        self._asker = f"{asker_in(agent, str(event.get('cwd') or ''))} · session {session[-4:]}"

    def decide(self) -> Json | None:
        event = self._event
        match _field(event, "hook_event_name", str):
            # Allowing its questions without their answers would skip them.
            case "PermissionRequest" if event.get("tool_name") != _QUESTIONS:
                return self._permission()
            case "PreToolUse" if event.get("tool_name") == _QUESTIONS:
                return self._questions()
            case "Stop":
                self._settle(self._worker)
                if event.get("background_tasks"):
                    self._deadline = min(self._deadline or math.inf, time.monotonic() + WAIT_BESIDE_WORK)
                instruction = self._instruction()
                return {"decision": "block", "reason": instruction} if instruction else None
            case "Notification":
                self._waiting(str(event.get("notification_type") or ""))
            case "PostToolUse" | "PostToolUseFailure":
                self._settle(self._topic_of_call())
            case "UserPromptSubmit" | "SessionEnd":
                self._settle(self._session)
        return None

    def _topic_of_call(self) -> str:
        """A request has no id, so its input stands for it, without the parts that differ once it has run."""
        given = self._event.get("tool_input")
        if isinstance(given, dict):
            given = given.get("command") or given.get("questions") or given
        call = json.dumps([self._event.get("tool_name"), given], sort_keys=True)
        return f"{self._worker}{zlib.crc32(call.encode()):08x}"

    def _settle(self, topic: str) -> None:
        self._connection.ask(op="settle", topic=topic)

    def _ask(self, query: Json, topic: str, **traits: object) -> Json | None:
        """The owner's choice, and nothing else."""
        seconds = max(self._deadline - time.monotonic(), 0.1) if self._deadline else 0
        prompt = {"queries": [query], "seconds": seconds, "asker": self._asker, "topic": topic, **traits}
        outcome = self._connection.ask(None, op="ask", prompt=prompt)
        if "error" in outcome or outcome["status"] == "unreachable":
            raise ValueError(outcome.get("error") or outcome["reason"])
        return dict(outcome["choices"][0]) if outcome["status"] == "answered" else None

    def _permission(self) -> Json | None:
        event = self._event
        text = texts.request(_field(event, "tool_name", str), event["tool_input"], str(event.get("cwd") or ""))
        choice = self._ask({"text": text, "options": ["Allow", "Deny"]}, self._topic_of_call(), approval=True)
        if choice is None:
            return None
        refusal = {"behavior": "deny", "message": f"The owner denied this. {choice['text']}".strip()}
        # A plan is accepted only along with its input. Codex has no such tool, and would refuse the field.
        plan = {"updatedInput": event["tool_input"]} if event["tool_name"] == "ExitPlanMode" else {}
        decision = {"behavior": "allow", **plan} if choice["picked"] == ["Allow"] else refusal
        return {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}

    def _questions(self) -> Json | None:
        """One at a time, so that each has buttons."""
        given, answers = _field(self._event, "tool_input", dict), {}
        questions = _field(given, "questions", list)
        for number, question in enumerate(questions, 1):
            labels = {" ".join(option["label"].split()): option["label"] for option in question.get("options", ())}
            text = texts.question(question, f"({number} of {len(questions)}) " if len(questions) > 1 else "")
            query = {"text": text, "options": list(labels), "multi": bool(question.get("multiSelect"))}
            if (choice := self._ask(query, self._topic_of_call())) is None:
                return None
            answers[question["question"]] = choice["text"] or ", ".join(labels[each] for each in choice["picked"])
        output = {"hookEventName": "PreToolUse", "permissionDecision": "allow"}
        return {"hookSpecificOutput": output | {"updatedInput": given | {"answers": answers}}} if answers else None

    def _instruction(self) -> str:
        choice = self._ask({"text": texts.last_message(self._event)}, f"{self._worker}stop", kind="report")
        return choice["text"] if choice else ""

    def _notice(self, text: str) -> None:
        self._ask({"text": text}, self._session, kind="notice")

    def _waiting(self, kind: str) -> None:
        """No decision can answer this, but an idle agent in tmux can be typed to. A dialog must not be."""
        pane, message = os.environ.get("TMUX_PANE", ""), str(self._event.get("message") or "It is waiting.")
        if kind in ("permission_prompt", "elicitation_dialog"):
            self._notice(f"{message}\n\n/attach {pane} shows its terminal." if pane else message)
        elif kind == "idle_prompt":
            from friday.hooks.own_pane import OwnPane

            if not (own := OwnPane.find(pane)):
                self._notice(texts.last_message(self._event))
            elif (instruction := self._instruction()) and (trouble := own.type(instruction)):
                self._notice(trouble)


def decision_on(raw: bytes, seconds: float) -> str:
    """What the hook prints."""
    event = json.loads(raw)
    if not isinstance(event, dict):
        raise ValueError("the event is not a JSON object")
    with Connection() as connection:
        decision = Hook(event, seconds, connection).decide()
    return json.dumps(decision) + "\n" if decision else ""
