"""Logs: readable on a terminal, JSON anywhere else, and never a secret."""

import contextlib
import logging
from typing import Any, TextIO

import structlog

from actors.common.runtime.actor import CURRENT_TURN
from actors.common.storage.fault_log import FaultLog
from actors.common.text.redaction import Redactor

# Fields that hold only names and ids of FRIDAY's own making.
_OWN_WORDS = frozenset({"actor", "decision", "origin", "tool"})


class _Sink:
    """A full disk or a closed terminal loses the line and nothing else."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, line: str) -> None:
        with contextlib.suppress(OSError, ValueError):
            self._stream.write(line + "\n")
            self._stream.flush()

    debug = info = warning = error = critical = write


class _FromLibraries(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        structlog.get_logger().warning(record.getMessage(), library=record.name)


def _with_turn(logger: object, method: str, event: Any) -> Any:
    event.setdefault("turn", CURRENT_TURN.get())
    return event


def _in_a_line(event: Any) -> str:
    # Of a traceback, the last line.
    cause = event.get("reason") or event.get("exception", "").strip().rpartition("\n")[2]
    what = str(event["event"]).removeprefix("actor ").removeprefix("child process replaced")
    text = ": ".join(filter(None, (what, cause)))
    return text[:1].upper() + text[1:]


def configure(stream: TextIO, level: str, redact: Redactor, faults: FaultLog) -> None:
    readable = stream.isatty()
    sink = _Sink(stream)

    def masked_value(name: str, value: object) -> object:
        if name in _OWN_WORDS or isinstance(value, int | float | None):
            return value
        text = str(value)
        # Most events are one short word, which no credential looks like.
        return redact(text) if text.isalpha() and len(text) < 10 else redact.strictly(text)

    def masked(logger: object, method: str, event: Any) -> Any:
        return {name: masked_value(name, value) for name, value in event.items()}

    def kept(logger: object, method: str, event: Any) -> Any:
        if method not in ("debug", "info"):
            faults.add(_in_a_line(event), is_error=method != "warning", actor=event.get("actor", ""))
        return event

    structlog.configure(
        processors=[
            structlog.processors.format_exc_info,
            masked,
            kept,
            _with_turn,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper("%H:%M:%S" if readable else "iso", utc=not readable),
            structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)
            if readable
            else structlog.processors.JSONRenderer(ensure_ascii=False),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(logging.getLevelNamesMapping()[level.upper()]),
        logger_factory=lambda *_: sink,
        cache_logger_on_first_use=True,
    )
    # Below this level httpx logs whole URLs.
    logging.basicConfig(handlers=[_FromLibraries()], level=logging.WARNING, force=True)
