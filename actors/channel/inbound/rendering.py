"""The message for one sender's notice, and for many of them."""

import os
import re
from collections import Counter
from dataclasses import replace

from actors.common.runtime import clock
from actors.common.runtime.actor import Shared
from actors.common.runtime.events import Event
from actors.common.runtime.spool import spool
from actors.common.storage.mutes import EVERYTHING, Mutes
from actors.common.text.formatting import clip, italic, lines, one_line, visible
from actors.common.text.notices import Notice, body_of, inert
from actors.common.text.quantities import count
from actors.common.text.redaction import Redactor
from actors.messages import Attachment, Body

LONGEST_SHOWN = 3000
MOST_LISTED = 15
_COLOURS = r"\x1b\[[\d;]{0,30}[A-Za-z]"
PICTURES = (".png", ".jpg", ".jpeg", ".webp")


def cleaned(notice: Notice, redact: Redactor) -> Notice:
    """Before it is stored. JSON may hold half a surrogate pair, which nothing can encode."""

    def clean(text: str) -> str:
        return redact.strictly(re.sub(_COLOURS, "", text).encode(errors="replace").decode())

    title, text = clean(notice.title), clean(notice.text)
    if len(title) > 250:
        title, text = "", f"{title}\n{text}"
    tags = tuple(one_line(clean(tag), 40) for tag in notice.tags)
    return replace(notice, title=title, text=text, listing=clean(notice.listing), link=clean(notice.link), tags=tags)


def attachment(shared: Shared, name: str, content: bytes) -> Attachment:
    name = one_line(visible(re.sub(r'["\\]', "_", os.path.basename(name))), 100) or "attachment"
    return spool(shared.settings, name, content, photo=name.lower().endswith(PICTURES))


def _whole(notice: Notice) -> str:
    return "\n".join(filter(None, (notice.title, notice.text, notice.listing, notice.link, " ".join(notice.tags))))


def _as_file(shared: Shared, name: str, text: str) -> tuple[Attachment, ...]:
    return (spool(shared.settings, name, text.encode()),)


def _event(shared: Shared, source: str, body: Body, notices: list[Notice], files: tuple[Attachment, ...]) -> Event:
    """Its first line is always FRIDAY's, so that no sender can pass for FRIDAY or for another."""
    now = clock.now()
    is_muted = EVERYTHING in Mutes(shared.store).ends(now)
    return Event(
        "inbound",
        shared.settings.home_chat,
        lines(("📨 ", *inert(source, is_bold=True)), body),
        now,
        files=(*files, *(file for notice in notices for file in notice.files)),
        loud=any(notice.is_urgent for notice in notices),
        silent=is_muted or all(notice.is_silent for notice in notices),
    )


def _ends(text: str) -> str:
    """A log's last lines matter as much as its first."""
    return text if len(text) <= 1200 else f"{text[:600]}\n…\n{text[-600:]}"


def single(shared: Shared, source: str, notice: Notice) -> Event:
    whole = _whole(notice)
    if len(whole) <= LONGEST_SHOWN:
        return _event(shared, source, body_of(notice), [notice], ())
    start = replace(notice, text=_ends(notice.text), listing=_ends(notice.listing), link=notice.link[:500])
    body = lines(body_of(start), italic("The whole of it is in the file."))
    return _event(shared, source, body, [notice], _as_file(shared, "message.txt", whole))


def digest(shared: Shared, sender: str, gathered: list[tuple[float, Notice]]) -> Event:
    """The most urgent come first. What does not fit is in a file."""
    notices = [notice for _, notice in gathered]
    ranked = sorted(notices, key=lambda notice: -notice.priority)
    texts = Counter(notice.mark + " ".join(_whole(notice).split()) for notice in ranked)
    listed = list(texts.items())[:MOST_LISTED]
    rows = [inert(f"• {clip(text, 200) or 'a file'}{f' (×{times})' if times > 1 else ''}") for text, times in listed]
    files: tuple[Attachment, ...] = ()
    if len(texts) > MOST_LISTED or any(len(text) > 200 for text in texts):
        zone = clock.owners_zone(shared)
        entries = (f"{clock.spelled(at, zone, seconds=True)}  {each.mark}{_whole(each)}\n" for at, each in gathered)
        files = _as_file(shared, f"{sender}.txt", "".join(entries))
        rows.append((italic("All of them are in the file."),))
    return _event(shared, f"{sender}: {count(len(notices), 'alert')}", lines(*rows), notices, files)
