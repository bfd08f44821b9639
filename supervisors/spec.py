"""What a supervisor is told about its children, and what it says about them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from supervisors.actor import Actor, Link

State = Literal["starting", "running", "restarting", "failed", "stopped"]


@dataclass(frozen=True)
class Policy:
    """More than `restarts` failures within `window` seconds escalate: the child is marked failed."""

    restarts: int = 5
    window: float = 30.0
    first_backoff: float = 0.02
    slow_retry: float = 60.0
    stuck_after: float = 20.0
    stop_within: float = 3.0
    mailbox_limit: int = 10_000


@dataclass(frozen=True)
class Child:
    """Mail for a failed child is returned, unless the child is essential: then the whole tree counts as unhealthy."""

    name: str
    build: Callable[[Link], Actor]
    essential: bool = False
    policy: Policy = Policy()


@dataclass(frozen=True)
class Undelivered:
    """Tells a sender that its message was not handled to the end, and will not be retried."""

    message: object
    actor: str
    reason: str
    begun: bool


@dataclass(frozen=True)
class Health:
    name: str
    state: State
    uptime: float
    restarts: int
    mailbox: int
    pid: int | None
    last_error: str | None
    detail: str | None
