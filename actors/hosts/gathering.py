"""Asking every machine at once."""

import contextlib
import queue
import threading
import time
from collections.abc import Callable
from typing import TypeVar

from actors.common.machine.labels import place_of
from actors.common.runtime.site import Cancelled
from actors.common.runtime.task import Task, failure
from actors.common.text.formatting import paragraphs
from actors.messages import Body, Reply, Status

T = TypeVar("T")

SHOW_EVERY = 0.5


def gather(task: Task, work: Callable[[str], Reply], so_far: Callable[[dict[str, Reply]], Body]) -> dict[str, Reply]:
    """By host, this machine first. While some are slow, the others' answers are shown."""
    hosts = ["", *task.shared.hosts.destinations]
    arrivals: queue.SimpleQueue[tuple[str, Reply]] = queue.SimpleQueue()

    def ask(host: str) -> None:
        try:
            arrivals.put((host, work(host)))
        except (Exception, Cancelled) as error:  # noqa: BLE001 - reported in the reply and the log
            arrivals.put((host, failure(task.call.tool, error)))

    for host in hosts:
        threading.Thread(target=ask, args=(host,), name=f"ask {host}", daemon=True).start()
    replies: dict[str, Reply] = {}
    shown, show_at = 0, time.monotonic() + SHOW_EVERY
    while len(replies) < len(hosts):
        task.check()
        with contextlib.suppress(queue.Empty):
            replies.update([arrivals.get(timeout=SHOW_EVERY / 5)])
        if not shown < len(replies) < len(hosts):
            continue
        answers = so_far({host: replies[host] for host in hosts if host in replies})
        awaited = ", ".join(place_of(host) for host in hosts if host not in replies)
        task.if_stopped = Reply(paragraphs(answers, f"🛑 Stopped before {awaited} had answered."), Status.CANCELLED)
        if time.monotonic() > show_at:
            shown, show_at = len(replies), time.monotonic() + SHOW_EVERY
            task.show(paragraphs(answers, f"⏳ Waiting for {awaited}"))
    return {host: replies[host] for host in hosts}
