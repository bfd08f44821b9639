"""The tokens that were used today."""

import json
import time
from collections import Counter

from actors.common.runtime.actor import Shared
from actors.common.runtime.clock import local
from actors.common.storage.serialising import Json
from actors.common.text.quantities import count

_KEY = "tokens"
_BYTES_PER_TOKEN = 4


def _today(shared: Shared) -> tuple[str, Counter[str]]:
    day = local(shared, time.time()).date().isoformat()
    return day, Counter(json.loads(shared.store.get(_KEY) or "{}").get(day, {}))


def record(shared: Shared, usage: Json, bytes_sent: int, bytes_received: int) -> None:
    """Where the provider gives no count, the sizes give an estimate."""
    details = usage.get("prompt_tokens_details")
    counts = {
        "in": usage.get("prompt_tokens") or bytes_sent // _BYTES_PER_TOKEN,
        "out": usage.get("completion_tokens") or bytes_received // _BYTES_PER_TOKEN,
        "cached": details.get("cached_tokens") if isinstance(details, dict) else 0,
        "requests": 1,
        "estimated": int(not usage),
    }

    def add() -> None:
        day, totals = _today(shared)
        totals.update({name: number for name, number in counts.items() if isinstance(number, int)})
        shared.store.set(_KEY, json.dumps({day: totals}))

    shared.store.transact(add)


def in_words(shared: Shared) -> str:
    _, totals = _today(shared)
    cached = f" ({totals['cached']:,} cached)" if totals["cached"] else ""
    about = "about " if totals["estimated"] else ""
    requests = count(totals["requests"], "request")
    return f"Today: {about}{totals['in']:,} tokens in{cached} and {totals['out']:,} out, in {requests}."
