"""Reading the Bot API's updates."""

from typing import Any

from actors.channel.intake import Intake, code_points
from actors.messages import Entity, Incoming, Pressed, Turn, Upload

Json = dict[str, Any]

_UPLOAD_KINDS: dict[str, Any] = {
    "voice": "voice",
    "video_note": "voice",
    "audio": "audio",
    "video": "video",
    "photo": "photo",
    "document": "document",
}
_UNREADABLE = ("sticker", "location", "contact", "poll", "dice")


def _chat(intake: Intake, message: Json, sender: Json) -> str | None:
    topic = message.get("message_thread_id") if message.get("is_topic_message") else None
    return intake.owners_chat(message["chat"]["id"], sender.get("id"), topic)


def _uploads(message: Json) -> tuple[Upload, ...]:
    for field, kind in _UPLOAD_KINDS.items():
        if file := message.get(field):
            file = file[-1] if field == "photo" else file
            name = file.get("file_name") or {"photo": "photo.jpg", "voice": "voice.ogg"}.get(field, field)
            return (Upload(file["file_id"], name, file.get("file_size", 0), kind, file.get("duration", 0)),)
    return ()


def read_message(intake: Intake, message: Json, clock_offset: float) -> Incoming | None:
    """None for a stranger's message or a service notice."""
    if moved_to := message.get("migrate_to_chat_id"):
        intake.moved(message["chat"]["id"], moved_to)
    chat = None if "sender_chat" in message else _chat(intake, message, message.get("from", {}))
    text, uploads = message.get("text") or message.get("caption") or "", _uploads(message)
    if chat is None or not (text or uploads or any(field in message for field in _UNREADABLE)):
        return None
    entities = tuple(
        Entity(e["type"], code_points(text, e["offset"]), code_points(text, e["offset"] + e["length"]))
        for e in message.get("entities") or message.get("caption_entities") or ()
    )
    quoted = message.get("reply_to_message") or {}
    turn_id = f"{message['chat']['id']}.{message['message_id']}.{message['date']}"
    return Incoming(
        chat,
        Turn(turn_id, message["message_id"], message["date"] + clock_offset),
        text,
        entities=entities,
        # In a topic every message replies to the one that opened it.
        replied_to=None if "forum_topic_created" in quoted else quoted.get("message_id"),
        forwarded=any(field in message for field in ("forward_origin", "forward_date", "via_bot")),
        uploads=uploads,
        language=message["from"].get("language_code", ""),
    )


def read_press(intake: Intake, query: Json) -> Pressed | None:
    chat = _chat(intake, query["message"], query["from"]) if "message" in query else None
    return (
        Pressed(chat, Turn(f"press.{query['id']}", pressed=query["message"]["message_id"]), query.get("data", ""))
        if chat
        else None
    )
