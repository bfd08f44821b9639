"""The Bot API calls that FRIDAY makes, as MTProto requests. Methods and arguments keep the Bot API's names."""

import asyncio
import html
import mimetypes
import re
from collections.abc import Callable
from typing import Any

from pyrogram import errors, raw, utils

from actors.common.storage.serialising import Json
from actors.common.text.formatting import units

types: Any = raw.types
messages: Any = raw.functions.messages

_ENTITIES = {
    "b": "Bold",
    "i": "Italic",
    "u": "Underline",
    "s": "Strike",
    "code": "Code",
    "pre": "Pre",
    "a": "TextUrl",
    "blockquote": "Blockquote",
}


def text_and_entities(markup: str) -> tuple[str, list[Any]]:
    """Of the HTML that the notifier writes. The library's own parser trims spaces that output needs."""
    text, entities, opened = "", [], list[tuple[int, str]]()
    markup = re.sub(r'<pre><code class="language-([^"]*)">([^<]*)</code></pre>', r'<pre language="\1">\2</pre>', markup)
    markup = markup.replace("<blockquote expandable>", '<blockquote fold="yes">')
    for closing, name, value, literal in re.findall(r'<(/?)(\w+)(?: \w+="([^"]*)")?>|([^<]+)', markup):
        text += html.unescape(literal)
        if name and not closing:
            opened.append((units(text), html.unescape(value)))
        elif name:
            start, value = opened.pop()
            extras: dict[str, Json] = {
                "a": {"url": value},
                "pre": {"language": value},
                "blockquote": {"collapsed": bool(value)},
            }
            extra = extras.get(name, {})
            entities.append(
                getattr(types, f"MessageEntity{_ENTITIES[name]}")(offset=start, length=units(text) - start, **extra)
            )
    return text, sorted((entity for entity in entities if entity.length), key=lambda e: (e.offset, -e.length))


def _keyboard(markup: Json | None) -> Any:
    def button(fields: Json) -> Any:
        return types.KeyboardInlineButton(
            text=fields["text"], type=types.InlineButtonTypeCallback(data=fields["callback_data"].encode())
        )

    rows = [
        types.KeyboardInlineButtonRow(buttons=list(map(button, row)))
        for row in (markup or {}).get("inline_keyboard", ())
    ]
    return types.ReplyInlineMarkup(rows=rows) if rows else None


def _content(text: str, parse_mode: str = "", reply_markup: Json | None = None, **_: Any) -> Json:
    text, entities = text_and_entities(text) if parse_mode else (text, [])
    return {"message": text, "entities": entities or None, "reply_markup": _keyboard(reply_markup), "no_webpage": True}


class Calls:
    def __init__(self, client: Any) -> None:
        self.client = client

    async def invoke(self, query: Any) -> Any:
        # The outbox does the retrying and the waiting.
        return await self.client.invoke(query, retries=1, retry_delay=0)

    async def peer(self, chat_id: int) -> Any:
        try:
            return await self.client.storage.get_peer_by_id(chat_id)
        except KeyError:
            # A bot may leave out the hash of a chat that has written to it.
            if chat_id > 0:
                return types.InputPeerUser(user_id=chat_id, access_hash=0)
            if chat_id > utils.ZERO_CHANNEL_ID:
                return types.InputPeerChat(chat_id=-chat_id)
            return types.InputPeerChannel(channel_id=utils.ZERO_CHANNEL_ID - chat_id, access_hash=0)

    async def _send(
        self, request: Any, content: Json, chat_id: int, message_thread_id: int | None = None, **fields: Any
    ) -> Json:
        replied = (fields.get("reply_parameters") or {}).get("message_id") or message_thread_id
        reply_to = types.InputReplyToMessage(reply_to_msg_id=replied, top_msg_id=message_thread_id) if replied else None
        silent = fields.get("disable_notification")
        sent = await self.invoke(
            request(
                peer=await self.peer(chat_id),
                random_id=self.client.rnd_id(),
                reply_to=reply_to,
                silent=silent,
                **content,
            )
        )
        named = (update for update in getattr(sent, "updates", ()) if isinstance(update, types.UpdateMessageID))
        return {"message_id": getattr(next(named, sent), "id", None)}

    async def getMe(self) -> Json:
        (me,) = await self.invoke(raw.functions.users.GetUsers(id=[types.InputUserSelf()]))
        return {"username": me.username or ""}

    async def sendMessage(self, **fields: Any) -> Json:
        return await self._send(messages.SendMessage, _content(**fields), **fields)

    async def upload(self, kind: str, path: str, name: str, progress: Callable[[int], None], **fields: Any) -> Json:
        file = None
        while file is None:
            try:
                file = await self.client.save_file(path, progress=lambda done, _: progress(done))
            except errors.Flood as error:
                # This wait is for uploads alone, and must not silence the chat.
                await asyncio.sleep(getattr(error, "seconds", None) or 5)
        file.name = name
        attributes = [
            types.DocumentAttributeAudio(duration=0, voice=True)
            if kind == "voice"
            else types.DocumentAttributeFilename(file_name=name)
        ]
        mime = "audio/ogg" if kind == "voice" else mimetypes.guess_type(name)[0] or "application/octet-stream"
        document = types.InputMediaUploadedDocument(
            file=file, mime_type=mime, attributes=attributes, force_file=kind == "document" or None
        )
        media = types.InputMediaUploadedPhoto(file=file) if kind == "photo" else document
        return await self._send(messages.SendMedia, {"media": media, "message": ""}, **fields)

    async def editMessageText(self, chat_id: int, message_id: int, **fields: Any) -> None:
        await self.invoke(messages.EditMessage(peer=await self.peer(chat_id), id=message_id, **_content(**fields)))

    async def editMessageReplyMarkup(self, chat_id: int, message_id: int, reply_markup: Json) -> None:
        await self.invoke(
            messages.EditMessage(peer=await self.peer(chat_id), id=message_id, reply_markup=_keyboard(reply_markup))
        )

    async def deleteMessage(self, chat_id: int, message_id: int) -> None:
        peer = await self.peer(chat_id)
        if isinstance(peer, types.InputPeerChannel):
            channel = types.InputChannel(channel_id=peer.channel_id, access_hash=peer.access_hash)
            await self.invoke(raw.functions.channels.DeleteMessages(channel=channel, id=[message_id]))
        else:
            await self.invoke(messages.DeleteMessages(id=[message_id], revoke=True))

    async def sendChatAction(self, chat_id: int, message_thread_id: int | None = None, **_: Any) -> None:
        await self.invoke(
            messages.SetTyping(
                peer=await self.peer(chat_id), action=types.SendMessageTypingAction(), top_msg_id=message_thread_id
            )
        )

    async def answerCallbackQuery(self, callback_query_id: str) -> None:
        await self.invoke(messages.SetBotCallbackAnswer(query_id=int(callback_query_id), cache_time=0))

    async def setMyCommands(self, commands: list[Json]) -> Any:
        listed = [types.BotCommand(**command) for command in commands]
        return await self.invoke(
            raw.functions.bots.SetBotCommands(scope=types.BotCommandScopeDefault(), lang_code="", commands=listed)
        )
