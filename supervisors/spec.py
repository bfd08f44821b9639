"""What a supervisor is told about its children, and what it says about them."""

from typing import Literal

from supervisors.record import record

State = Literal["starting", "running", "restarting", "failed", "stopped"]


@record
class Policy:
    """More than `restarts` failures within `window` seconds escalate: the child is marked failed."""

    restarts: int = 5
    window: float = 30.0
    first_backoff: float = 0.02
    slow_retry: float = 60.0
    stuck_after: float = 20.0
    stop_within: float = 3.0
    mailbox_limit: int = 10_000


@record
class Undelivered:
    """Tells a sender that its message was not handled to the end, and will not be retried."""

    message: object
    actor: str
    reason: str
    begun: bool


@record
class ChildFailed:
    """Tells an actor that a child which it started keeps failing."""

    name: str
    reason: str


@record
class Health:
    """`restarts` includes those of its children, and `pid` is its own child process or else a child's."""

    name: str
    state: State
    uptime: float
    restarts: int
    mailbox: int
    pid: int | None
    last_error: str | None
    detail: str | None
    # Work beside its mailbox that has stopped moving.
    stuck: tuple[str, ...]
