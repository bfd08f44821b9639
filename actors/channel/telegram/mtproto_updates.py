"""MTProto's updates, in the shape that the Bot API gives them."""

from typing import Any

from pyrogram import raw, utils
from pyrogram.file_id import FileId, FileType, ThumbnailSource

from actors.common.storage.serialising import Json

types: Any = raw.types

_ENTITIES = {"Strike": "strikethrough", "BotCommand": "bot_command", "TextUrl": "text_link"}


def _file(media: Any) -> Json:
    if isinstance(place := getattr(media, "geo", None), types.GeoPoint):
        return {"location": {"latitude": place.lat, "longitude": place.long}}
    file = (
        getattr(media, "photo", None)
        if isinstance(media, types.MessageMediaPhoto)
        else getattr(media, "document", None)
    )
    if not isinstance(file, types.Photo | types.Document):
        # A link's preview is part of a text; anything else is something that cannot be read.
        return {} if media is None or isinstance(media, types.MessageMediaWebPage) else {"sticker": True}
    where = {
        "dc_id": file.dc_id,
        "media_id": file.id,
        "access_hash": file.access_hash,
        "file_reference": file.file_reference,
    }
    if isinstance(file, types.Photo):
        length, variant = max((max(getattr(s, "sizes", None) or [getattr(s, "size", 0)]), s.type) for s in file.sizes)
        source = {
            "thumbnail_source": ThumbnailSource.THUMBNAIL,
            "thumbnail_file_type": FileType.PHOTO,
            "volume_id": 0,
            "local_id": 0,
        }
        return {
            "photo": [
                {
                    "file_id": FileId(file_type=FileType.PHOTO, thumbnail_size=variant, **source, **where).encode(),
                    "file_size": length,
                }
            ]
        }
    traits = {type(trait).__name__.removeprefix("DocumentAttribute"): trait for trait in file.attributes}
    timed = traits.get("Audio") or traits.get("Video")
    spoken = getattr(timed, "voice", False) or getattr(timed, "round_message", False)
    kind = (
        "sticker"
        if "Sticker" in traits
        else "voice"
        if spoken
        else "audio"
        if "Audio" in traits
        else "video"
        if timed
        else "document"
    )
    name, seconds = getattr(traits.get("Filename"), "file_name", None), int(getattr(timed, "duration", 0))
    return {
        kind: {
            "file_id": FileId(file_type=FileType.DOCUMENT, **where).encode(),
            "file_size": file.size,
            "file_name": name,
            "duration": seconds,
        }
    }


def _entities(message: Any) -> list[Json]:
    kinds = [(type(entity).__name__.removeprefix("MessageEntity"), entity) for entity in message.entities or ()]
    return [
        {
            "type": _ENTITIES.get(kind, kind.lower()),
            "offset": e.offset,
            "length": e.length,
            "url": getattr(e, "url", ""),
        }
        for kind, e in kinds
    ]


def _sender(user_id: int, users: dict[int, Any]) -> Json:
    known = users.get(user_id)
    fields = {"username": "username", "first_name": "first_name", "language_code": "lang_code"}
    return {"id": user_id, **{name: getattr(known, field, None) or "" for name, field in fields.items()}}


def as_message(message: Any, users: dict[int, Any]) -> Json | None:
    """Takes the short forms of a new message too. None for the bot's own, and for what is no message."""
    if getattr(message, "out", True) or not hasattr(message, "date"):
        return None
    if isinstance(message, types.UpdateShortMessage | types.UpdateShortChatMessage):
        chat, author = (message.user_id,) * 2 if hasattr(message, "user_id") else (-message.chat_id, message.from_id)
    else:
        chat, author = utils.get_peer_id(message.peer_id), utils.get_peer_id(message.from_id or message.peer_id)
    found: Json = {"message_id": message.id, "date": message.date, "chat": {"id": chat}, "from": _sender(author, users)}
    if isinstance(message, types.MessageService):
        moved = isinstance(message.action, types.MessageActionChatMigrateTo)
        return (
            {"message": found | {"migrate_to_chat_id": utils.ZERO_CHANNEL_ID - message.action.channel_id}}
            if moved
            else None
        )
    found["entities"] = _entities(message)
    found |= {
        "text": str(message.message),
        "media_group_id": getattr(message, "grouped_id", None),
        **_file(getattr(message, "media", None)),
    }
    found |= {"forward_origin": {}} if message.fwd_from or message.via_bot_id else {}
    found |= {"sender_chat": {}} if author < 0 else {}
    if isinstance(reply := message.reply_to, types.MessageReplyHeader):
        found |= {
            "is_topic_message": reply.forum_topic,
            "message_thread_id": reply.reply_to_top_id or reply.reply_to_msg_id,
        }
        found |= {"quote": {"text": str(reply.quote_text)}} if reply.quote_text else {}
        # In a topic every message replies to the one that opened it; and a quote from another chat is no reply here.
        if (reply.reply_to_top_id or not reply.forum_topic) and not reply.reply_to_peer_id:
            found["reply_to_message"] = {"message_id": reply.reply_to_msg_id}
    return {"message": found}


def as_quoted(message: Any, users: dict[int, Any]) -> Json:
    if not isinstance(message, types.Message):
        return {}
    author = getattr(message.from_id, "user_id", 0)
    is_other_bot = not message.out and bool(getattr(users.get(author), "bot", False))
    return {
        "text": str(message.message),
        "entities": _entities(message),
        "from": {**_sender(author, users), "is_bot": is_other_bot},
        **_file(message.media),
    }


def as_update(update: Any, users: dict[int, Any]) -> Json | None:
    if isinstance(update, types.UpdateBotCallbackQuery):
        message = {"message_id": update.msg_id, "chat": {"id": utils.get_peer_id(update.peer)}}
        data = (update.data or b"").decode(errors="replace")
        return {
            "callback_query": {
                "id": str(update.query_id),
                "from": _sender(update.user_id, users),
                "message": message,
                "data": data,
            }
        }
    if isinstance(update, types.UpdateNewMessage | types.UpdateNewChannelMessage):
        return as_message(update.message, users)
    if isinstance(update, types.UpdateEditMessage | types.UpdateEditChannelMessage):
        edited, changed_at = as_message(update.message, users), getattr(update.message, "edit_date", None)
        # A reaction comes as an edit too, but a hidden one.
        is_edit = edited and changed_at and not update.message.edit_hide
        return {"edited_message": edited["message"] | {"edit_date": changed_at}} if edited and is_edit else None
    is_message = isinstance(
        update, types.UpdateShortMessage | types.UpdateShortChatMessage | types.Message | types.MessageService
    )
    return as_message(update, users) if is_message else None
