"""What an app sends as several messages, and its user as one: a comment and its forwards, or a paste that was cut."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from actors.common.runtime.actor import FridayActor
from actors.common.text.formatting import units
from actors.messages import TERMINAL, Incoming, Origin, Reply, Settled
from actors.router import drafts
from actors.router.recipients import Scene
from supervisors.timers import Timer

# The rest of a burst is sent at once, but takes another poll to arrive.
WAIT = 0.4
# Telegram dates messages to the second.
MOST_APART = 2
MOST_PARTS = 100
_POINTING = re.compile(
    r"(?i)\b(?:this|these|below|following)\b(?! (?:morning|afternoon|evening|week|month|year|machine|server))"
    r"|^(?:summari[sz]e|translate|explain|proofread|rewrite|reply|fact.?check|tl;?dr|thoughts|fyi)\b|:$"
    r"|\b(?:here|he|she|what do you think)\b"
)


def _may_be_cut(incoming: Incoming) -> bool:
    return not incoming.forwarded and units(incoming.text) >= drafts.MAY_BE_CUT


def may_begin_burst(scene: Scene) -> bool:
    """Only such a message waits: any other is answered at once."""
    incoming = scene.incoming
    if incoming.chat == TERMINAL or incoming.origin is not Origin.TYPED or incoming.edited or incoming.uploads:
        return False
    if _may_be_cut(incoming) or incoming.forwarded:
        return True
    if incoming.turn.quoted:
        return False
    return _is_comment(scene)


def _is_comment(scene: Scene) -> bool:
    incoming = scene.incoming
    if found := scene.found:
        return bool(found.tool.quoted_fills) and drafts.points_elsewhere(found.args.get(found.tool.quoted_fills, ""))
    return not scene.readings and (incoming.has_forward_behind or bool(_POINTING.search(incoming.text)))


@dataclass
class _Burst:
    parts: list[Incoming]
    timer: Timer

    def takes(self, scene: Scene) -> bool:
        incoming, last = scene.incoming, self.parts[-1]
        is_apart = incoming.turn.sent_at - last.turn.sent_at > MOST_APART or incoming.turn.sender != last.turn.sender
        if is_apart or incoming.edited or len(self.parts) >= MOST_PARTS:
            return False
        if incoming.forwarded:
            has_only_documents = all(upload.kind in ("document", "photo") for upload in incoming.uploads)
            return has_only_documents and bool(incoming.text or incoming.uploads)
        if scene.parsed.kind != "plain" or incoming.uploads or scene.verdict:
            return False
        return _may_be_cut(last) or (all(part.forwarded for part in self.parts) and _is_comment(scene))

    def joined(self) -> Incoming:
        first = self.parts[0]
        own = "\n".join(part.text for part in self.parts if not part.forwarded)
        others = "\n\n".join(part.text for part in self.parts if part.forwarded and part.text)
        uploads = tuple(upload for part in self.parts for upload in part.uploads)
        if len(self.parts) == 1:
            return first
        turn = replace(first.turn, quoted=others) if own and others else first.turn
        return replace(first, text=own or others, turn=turn, entities=(), forwarded=not own, uploads=uploads)


class Bursts:
    def __init__(self, router: FridayActor, take_whole: Callable[[Incoming], None]) -> None:
        self._router = router
        self._take_whole = take_whole
        self._open: dict[str, _Burst] = {}

    def begin(self, incoming: Incoming) -> None:
        self._router.hold(incoming.turn.id)
        self._open[incoming.chat] = _Burst([incoming], self._timer(incoming.chat))
        # In a backlog, the channel would wait for this one's answer before it passed on the next.
        if channel := self._router.shared.channel_for(incoming.chat):
            self._router.send(channel.actor, Settled(incoming.turn.id))

    def _timer(self, chat: str) -> Timer:
        return self._router.later(WAIT, lambda: self._end(chat))

    def absorbs(self, scene: Scene) -> bool:
        """Whether the message is a part of an open burst. If not, that burst is taken as it is."""
        incoming = scene.incoming
        burst = self._open.get(incoming.chat)
        if not (burst and burst.takes(scene)):
            self._end(incoming.chat)
            return False
        burst.timer.cancel()
        burst.timer = self._timer(incoming.chat)
        burst.parts.append(drafts.with_addresses(incoming))
        self._router.respond(incoming, Reply())
        return True

    def _end(self, chat: str) -> None:
        if burst := self._open.pop(chat, None):
            burst.timer.cancel()
            self._take_whole(burst.joined())
