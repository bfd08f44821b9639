"""Reading the Bot API's updates."""

import time
from dataclasses import replace
from typing import Any

from actors.channel.telegram.intake import Intake, code_points
from actors.common.storage.serialising import Json
from actors.common.text.links import spell_out_links
from actors.messages import Entity, Incoming, Pressed, Turn, Upload, kind_of_file

_UPLOAD_KINDS: dict[str, Any] = {
    "voice": "voice",
    "video_note": "voice",
    "audio": "audio",
    "video": "video",
    "photo": "photo",
    "document": "document",
}
WANTED_UPDATES = ("message", "edited_message", "callback_query")
_UNREADABLE = (
    "sticker",
    "location",
    "contact",
    "poll",
    "dice",
    "rich_message",
    "checklist",
    "story",
    "paid_media",
    "game",
)


def turn_id(message: Json) -> str:
    return f"{message['chat']['id']}.{message['message_id']}.{message['date']}"


def _admit(intake: Intake, message: Json, sender: Json, turn: Turn) -> tuple[str, Turn] | None:
    topic = message.get("message_thread_id") if message.get("is_topic_message") else None
    turn = replace(turn, sender=sender.get("id"), sender_name=sender.get("username") or sender.get("first_name", ""))
    return intake.admit(message["chat"]["id"], topic, turn)


def _uploads(message: Json) -> tuple[Upload, ...]:
    for field, kind in _UPLOAD_KINDS.items():
        if file := message.get(field):
            file = file[-1] if field == "photo" else file
            name = file.get("file_name") or {"photo": "photo.jpg", "voice": "voice.ogg"}.get(field, field)
            return (
                Upload(
                    file["file_id"],
                    name,
                    file.get("file_size", 0),
                    kind_of_file(name) if kind == "document" else kind,
                    file.get("duration", 0),
                ),
            )
    return ()


def _text(message: Json) -> str:
    return str(message.get("text") or message.get("caption") or "")


def _entities(message: Json) -> tuple[Entity, ...]:
    text = _text(message)
    return tuple(
        Entity(
            e["type"], code_points(text, e["offset"]), code_points(text, e["offset"] + e["length"]), e.get("url", "")
        )
        for e in message.get("entities") or message.get("caption_entities") or ()
    )


def _with_links(message: Json) -> str:
    return spell_out_links(_text(message), _entities(message))


def read_message(intake: Intake, message: Json, clock_offset: float) -> Incoming | None:
    """None for a stranger's message or a service notice."""
    if moved_to := message.get("migrate_to_chat_id"):
        intake.moved(message["chat"]["id"], moved_to)
    turn = Turn(turn_id(message), message["message_id"], message["date"] + clock_offset)
    admitted = None if "sender_chat" in message else _admit(intake, message, message.get("from", {}), turn)
    text, uploads = _text(message), _uploads(message)
    if admitted is None or not (text or uploads or any(field in message for field in _UNREADABLE)):
        return None
    quoted = message.get("reply_to_message") or {}
    # In a topic every message replies to the one that opened it.
    replied_to = None if "forum_topic_created" in quoted else quoted.get("message_id")
    excerpt, place = message.get("quote") or {}, message.get("location")
    chat, turn = admitted
    return Incoming(
        chat,
        replace(
            turn,
            replied_to=replied_to,
            quoted=_with_links(quoted),
            excerpt=_with_links(excerpt),
        ),
        text,
        entities=_entities(message),
        forwarded=any(field in message for field in ("forward_origin", "forward_date", "via_bot")),
        uploads=uploads,
        quoted_uploads=_uploads(quoted),
        language=message["from"].get("language_code", ""),
        location=(float(place["latitude"]), float(place["longitude"])) if place else None,
    )


def is_for_another_bot(message: Json, bot_name: str) -> bool:
    """In a group, a reply to another bot is meant for that one."""
    author = (message.get("reply_to_message") or {}).get("from") or {}
    is_reply = author.get("is_bot") and "forum_topic_created" not in message["reply_to_message"]
    is_ours = author.get("username", bot_name).lower() == bot_name.lower()
    names_us = f"@{bot_name.lower()}" in _text(message).lower()
    return bool(is_reply and message["chat"]["id"] < 0 and not (is_ours or names_us))


def read_edit(intake: Intake, message: Json) -> Incoming | None:
    # One without this date only tells of a reaction, or a link's preview.
    incoming = read_message(intake, message, 0) if "edit_date" in message else None
    if incoming is None or incoming.turn.guest or incoming.forwarded or incoming.uploads or not incoming.text:
        return None
    turn = replace(incoming.turn, sent_at=time.time(), id=f"{incoming.turn.id}.{message['edit_date']}")
    return replace(incoming, turn=turn, edited=True)


def read_press(intake: Intake, query: Json) -> Pressed | None:
    if "message" not in query:
        return None
    admitted = _admit(
        intake, query["message"], query["from"], Turn(f"press.{query['id']}", pressed=query["message"]["message_id"])
    )
    return Pressed(*admitted, query.get("data", "")) if admitted else None
