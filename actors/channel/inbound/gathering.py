"""Taking notices in: repeats are dropped, and a flood is gathered on disk until it goes as one message."""

import hashlib
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from actors.channel.inbound import rendering
from actors.channel.inbound.pacing import Pace
from actors.channel.inbound.payloads import Sighting
from actors.channel.inbound.publishing import Publication
from actors.common.runtime import clock
from actors.common.runtime.actor import Shared
from actors.common.runtime.events import Events
from actors.common.storage.serialising import from_json, to_json
from actors.common.text.formatting import one_line, visible
from actors.common.text.notices import Notice
from actors.messages import Attachment


class Gatherer:
    """For any thread."""

    def __init__(self, shared: Shared) -> None:
        self._shared = shared
        self._store = shared.store
        self._events = Events(shared.store)
        self._lock = threading.Lock()
        self._paces: defaultdict[str, Pace] = defaultdict(Pace)
        for row in self._store.execute("SELECT DISTINCT sender FROM gathered"):
            self._paces[row["sender"]].note_gathered(time.monotonic())

    def admits(self, sender: str, size: int, *, is_file: bool = False) -> bool:
        with self._lock:
            return self._paces[sender].admits(time.monotonic(), size, is_file=is_file)

    def take(self, sender: str, publication: Publication, files: tuple[Attachment, ...]) -> Notice | None:
        """None for a repeat. If the notice cannot be stored, neither is its having been seen."""
        with self._lock:
            pace, now = self._paces[sender], time.monotonic()
            sightings: dict[str, Sighting] = {}
            notice = publication.read(partial(self._is_news, sender, sightings))
            if notice is None:
                return None
            notice = replace(rendering.cleaned(notice, self._shared.redact), files=files)
            is_in_turn = pace.may_go_alone(now)
            goes_alone = is_in_turn or (notice.is_urgent and pace.lets_urgent_pass(now))
            topic = one_line(visible(publication.topic), 64)
            keep: Callable[[], object]
            if goes_alone:
                source = f"{sender} · {topic}" if topic not in ("", sender) else sender
                keep = partial(self._events.publish, rendering.single(self._shared, source, notice))
            else:
                row = (sender, clock.now(), to_json(notice))
                keep = partial(self._store.execute, "INSERT INTO gathered (sender, at, notice) VALUES (?, ?, ?)", row)
            self._store.transact(partial(self._write, keep, sightings))
            if is_in_turn:
                pace.note_told(now)
            elif not goes_alone:
                pace.note_gathered(now)
            return notice

    def _is_news(self, sender: str, sightings: dict[str, Sighting], sighting: Sighting) -> bool:
        subject = hashlib.sha256(f"{sender} {sighting.subject}".encode(errors="replace")).hexdigest()[:32]
        sql = "SELECT 1 FROM sightings WHERE subject = ? AND state = ? AND until > ?"
        if subject in sightings or self._store.execute(sql, (subject, ascii(sighting.state), clock.now())):
            return False
        sightings[subject] = sighting
        return True

    def _write(self, keep: Callable[[], object], sightings: dict[str, Sighting]) -> None:
        keep()
        for subject, sighting in sightings.items():
            row = (subject, ascii(sighting.state), clock.now() + sighting.seconds)
            self._store.execute("INSERT OR REPLACE INTO sightings VALUES (?, ?, ?)", row)

    def seconds_to_next_digest(self) -> float | None:
        with self._lock:
            now = time.monotonic()
            dues = [due for pace in self._paces.values() if (due := pace.digest_due(now)) is not None]
        return max(min(dues) - now, 0) if dues else None

    def publish_digests(self) -> None:
        """Those that are due. Raises an OSError if there is no room for a file, and keeps what is gathered."""
        with self._lock:
            now = time.monotonic()
            for sender, pace in self._paces.items():
                if (due := pace.digest_due(now)) is not None and due <= now:
                    self._publish_digest(sender)
                    pace.note_told(now)

    def _publish_digest(self, sender: str) -> None:
        rows = self._store.execute("SELECT * FROM gathered WHERE sender = ? ORDER BY id", (sender,))
        gathered = [(row["at"], from_json(row["notice"], Notice)) for row in rows]
        if not gathered:
            return
        shared = self._shared
        event = (
            rendering.digest(shared, sender, gathered)
            if gathered[1:]
            else rendering.single(shared, sender, gathered[0][1])
        )

        def write() -> None:
            self._events.publish(event)
            self._store.execute("DELETE FROM gathered WHERE sender = ?", (sender,))

        self._store.transact(write)

    def forget_old_sightings(self) -> None:
        self._store.execute("DELETE FROM sightings WHERE until < ?", (clock.now(),))
