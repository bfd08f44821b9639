"""Questions for the owner from jobs and agents."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from actors.messages.names import new_id


@dataclass(frozen=True)
class Query:
    text: str
    options: tuple[str, ...] = ()
    multi: bool = False
    default: str | None = None


@dataclass(frozen=True)
class Prompt:
    """One message that asks one or more questions. With no `seconds` it waits as long as the settings say."""

    queries: tuple[Query, ...]
    seconds: float = 0
    approval: bool = False
    id: str = field(default_factory=new_id)

    def __str__(self) -> str:
        return " ".join(query.text for query in self.queries)


def approval(text: str, seconds: float) -> Prompt:
    return Prompt((Query(text, ("Approve", "Deny")),), seconds, approval=True)


def prompt_from(fields: Mapping[str, Any]) -> Prompt:
    queries = tuple(Query(**{**query, "options": tuple(query["options"])}) for query in fields["queries"])
    return approval(queries[0].text, fields["seconds"]) if fields["approval"] else Prompt(queries, fields["seconds"])


@dataclass(frozen=True)
class Choice:
    """Options, or free text, or neither."""

    picked: tuple[str, ...] = ()
    text: str = field(default="", repr=False)
    default: bool = False

    @property
    def said(self) -> str:
        return self.text or ", ".join(self.picked)


@dataclass(frozen=True)
class Outcome:
    status: Literal["answered", "default", "timeout", "unreachable", "locked", "closed"]
    choices: tuple[Choice, ...] = ()
    user: str = ""
    name: str = ""
    reason: str = ""


def outcome_from(fields: Mapping[str, Any]) -> Outcome:
    choices = tuple(Choice(tuple(c["picked"]), c["text"], c["default"]) for c in fields["choices"])
    return Outcome(fields["status"], choices, fields["user"], fields["name"], fields["reason"])


@dataclass(frozen=True)
class PromptEnded:
    id: str
    outcome: Outcome
