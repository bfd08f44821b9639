"""A loopback MTProto server in front of the loopback Bot API's chat, so that one set of tests serves both wires."""

import contextlib
import hashlib
import html
import inspect
import io
import os
import socket
import socketserver
import struct
import threading
import time

import tgcrypto
from pyrogram import raw, utils
from pyrogram.crypto.mtproto import kdf
from pyrogram.raw.core import Bool, Message, TLObject, Vector
from pyrogram.session import Auth

from tests.support.telegram import BOT_NAME, TOKEN, Refused

KEY = bytes(range(256))
T = raw.types
TAGS = {
    "Bold": "b",
    "Italic": "i",
    "Code": "code",
    "Pre": "pre",
    "Strike": "s",
    "TextUrl": "a",
    "Blockquote": "blockquote",
}
ERRORS = {"not modified": "MESSAGE_NOT_MODIFIED", "not found": "MESSAGE_ID_INVALID"}


def skip_key_exchange():
    async def create(self):
        return KEY

    Auth.create = create


class Written:
    def __init__(self, content):
        self.write = lambda: content


def as_html(text, entities):
    pieces = [text.encode("utf-16-le")[at : at + 2] for at in range(0, len(text.encode("utf-16-le")), 2)]
    pieces = [html.escape(chr(p[0]), False).encode("utf-16-le") if p in (b"<\0", b">\0", b"&\0") else p for p in pieces]
    for entity in reversed(entities or ()):
        tag, last = TAGS[type(entity).__name__.removeprefix("MessageEntity")], entity.offset + entity.length - 1
        opening = f'<a href="{html.escape(entity.url)}">' if tag == "a" else f"<{tag}>"
        pieces[entity.offset] = opening.encode("utf-16-le") + pieces[entity.offset]
        pieces[last] += f"</{tag}>".encode("utf-16-le")
    return b"".join(pieces).decode("utf-16-le")


class Link(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        self.lock, self.last_id = threading.Lock(), 0
        self.server.owner.links.append(self)
        with contextlib.suppress(OSError, IndexError):
            assert self.rfile.read(1)[0] == 0xEF
            while True:
                length = self.rfile.read(1)[0]
                packet = self.rfile.read(4 * (length if length < 127 else int.from_bytes(self.rfile.read(3), "little")))
                plain = io.BytesIO(tgcrypto.ige256_decrypt(packet[24:], *kdf(KEY, packet[8:24], True)))
                self.session = plain.read(16)[8:]
                self.server.owner.answer(self, Message.read(plain))

    def send(self, body):
        with self.lock, contextlib.suppress(OSError):
            self.last_id = max(self.last_id + 4, int(time.time() * 2**32) // 4 * 4 + 1)
            content = body.write()
            plain = bytes(8) + self.session + struct.pack("<qii", self.last_id, 1, len(content)) + content
            plain += os.urandom(-(len(plain) + 12) % 16 + 12)
            key = hashlib.sha256(KEY[96:128] + plain).digest()[8:24]
            packet = hashlib.sha1(KEY).digest()[-8:] + key + tgcrypto.ige256_encrypt(plain, *kdf(KEY, key, False))
            words = len(packet) // 4
            self.connection.sendall((bytes([words]) if words < 127 else b"\x7f" + words.to_bytes(3, "little")) + packet)


class Mtproto:
    def __init__(self, telegram):
        self.telegram, self.links, self.main, self.logins = telegram, [], None, 0
        self.history, self.parts, self.muted, self.cut_downloads_at = [], {}, False, None
        self.quoted = {}
        self._server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Link)
        self._server.owner, self._server.daemon_threads = self, True
        self.settings = {
            "telegram_api_id": 1,
            "telegram_api_hash": "0123456789abcdef",
            "telegram_mtproto_address": f"127.0.0.1:{self._server.server_address[1]}",
        }
        telegram.overheard = self._push
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()
        self.drop()

    def drop(self):
        for link in self.links:
            with contextlib.suppress(OSError):
                link.connection.shutdown(socket.SHUT_RDWR)

    def _push(self, update):
        if query := update.get("callback_query"):
            message = query["message"]
            fields = {
                "peer": self._peer(message["chat"]["id"]),
                "msg_id": message["message_id"],
                "data": query["data"].encode(),
            }
            pushed = T.UpdateBotCallbackQuery(
                query_id=int(query["id"]), user_id=query["from"]["id"], chat_instance=0, **fields
            )
        else:
            said = update.get("message") or update["edited_message"]
            message = self._message(said)
            if quoted := said.get("reply_to_message"):
                self.quoted[quoted["message_id"]] = {
                    "date": said["date"],
                    "chat": said["chat"],
                    "from": {"id": 1},
                    **quoted,
                }
            in_channel = isinstance(message.peer_id, T.PeerChannel)
            if "message" in update:
                self.history.append(message)
            kind = (
                T.UpdateEditMessage
                if "message" not in update
                else T.UpdateNewChannelMessage
                if in_channel
                else T.UpdateNewMessage
            )
            pushed = kind(message=message, pts=len(self._box(in_channel)) + 1, pts_count=1)
        if self.main and not self.muted:
            self.main.send(T.Updates(updates=[pushed], users=[], chats=[], date=int(time.time()), seq=0))

    def _box(self, in_channel):
        return [message for message in self.history if isinstance(message.peer_id, T.PeerChannel) == in_channel]

    @staticmethod
    def _peer(chat):
        return T.PeerUser(user_id=chat) if chat > 0 else T.PeerChannel(channel_id=utils.ZERO_CHANNEL_ID - chat)

    def _message(self, said):
        media = None
        if file := said.get("document"):
            named = [T.DocumentAttributeFilename(file_name=file["file_name"])]
            stored = {
                "id": int(file["file_id"].removeprefix("file")),
                "access_hash": 1,
                "file_reference": b"r",
                "dc_id": 2,
            }
            media = T.MessageMediaDocument(
                document=T.Document(date=0, mime_type="", size=file["file_size"], attributes=named, **stored)
            )
        entities = [
            getattr(T, f"MessageEntity{e['type'].title()}")(offset=e["offset"], length=e["length"])
            for e in said.get("entities", ())
        ]
        return T.Message(
            id=said["message_id"],
            peer_id=self._peer(said["chat"]["id"]),
            from_id=T.PeerUser(user_id=said["from"]["id"]) if said["chat"]["id"] < 0 else None,
            date=said["date"],
            edit_date=said.get("edit_date"),
            message=said.get("text") or said.get("caption", ""),
            media=media,
            entities=entities or None,
            grouped_id=said.get("media_group_id"),
            fwd_from=T.MessageFwdHeader(date=0) if "forward_origin" in said else None,
            reply_to=said.get("reply_to_message")
            and T.MessageReplyHeader(reply_to_msg_id=said["reply_to_message"]["message_id"]),
        )

    def answer(self, link, message):
        query, name = message.body, type(message.body).__name__
        if name.startswith("Ping"):
            return link.send(T.Pong(msg_id=message.msg_id, ping_id=query.ping_id))
        if name == "MsgsAck":
            return None
        self.main = link if name in ("GetState", "GetDifference") else self.main
        try:
            result = getattr(self, name, self.unknown)(query)
        except Refused as refusal:
            code, description, parameters = (
                refusal.answer[field] for field in ("error_code", "description", "parameters")
            )
            named = next((error for words, error in ERRORS.items() if words in description), description)
            result = T.RpcError(
                error_code=420 if code == 429 else code,
                error_message=f"FLOOD_WAIT_{parameters['retry_after']}" if code == 429 else named,
            )
        return link.send(
            T.RpcResult(
                req_msg_id=message.msg_id,
                result=result if isinstance(result, TLObject | Written) else Written(Bool(True)),
            )
        )

    def _api(self, method, query, **fields):
        if getattr(query, "message", None):
            fields |= {
                "text": as_html(query.message, query.entities),
                "parse_mode": "HTML",
                "link_preview_options": {"is_disabled": query.no_webpage},
            }
        if hasattr(query, "reply_markup") and method != "sendDocument":
            rows = query.reply_markup.rows if query.reply_markup else ()
            fields["reply_markup"] = {
                "inline_keyboard": [
                    [{"text": b.text, "callback_data": b.type.data.decode()} for b in r.buttons] for r in rows
                ]
            }
        if hasattr(query, "peer"):
            fields["chat_id"] = utils.get_peer_id(query.peer)
        return self.telegram.perform(method, fields)

    def unknown(self, query):
        raise Refused(400, "INPUT_METHOD_INVALID")

    def GetConfig(self, query):
        needed = [name for name, p in list(inspect.signature(T.Config).parameters.items()) if p.default is p.empty]
        port = self._server.server_address[1]
        given = {
            "this_dc": 2,
            "dc_options": [T.DcOption(id=2, ip_address="127.0.0.1", port=port)],
            "dc_txt_domain_name": "",
            "me_url_prefix": "",
        }
        return T.Config(**dict.fromkeys(needed, 0) | given)

    InvokeWithLayer = GetConfig

    def ImportBotAuthorization(self, query):
        if query.bot_auth_token != TOKEN:
            raise Refused(400, "ACCESS_TOKEN_INVALID")
        self.logins += 1
        return T.auth.Authorization(
            user=T.User(id=7000000001, bot=True, bot_info_version=1, access_hash=1, username=BOT_NAME)
        )

    def GetUsers(self, query):
        return Written(Vector([T.User(id=7000000001, username=BOT_NAME)]))

    def GetMessages(self, query):
        # The library reads a list of eight-byte objects as numbers, with the id in the upper half.
        found = [self.quoted[wanted >> 32] for wanted in query.id]
        authors = [said["from"] for said in found]
        users = [T.User(id=who["id"], bot=who.get("is_bot"), username=who.get("username")) for who in authors]
        return T.messages.Messages(messages=list(map(self._message, found)), topics=[], chats=[], users=users)

    def GetState(self, query):
        return T.updates.State(pts=len(self._box(False)) + 1, qts=0, date=int(time.time()), seq=0, unread_count=0)

    def GetDifference(self, query):
        missed, rest = (
            self._box(False)[query.pts - 1 :],
            {"new_encrypted_messages": [], "other_updates": [], "chats": [], "users": []},
        )
        state = T.updates.State(pts=query.pts + len(missed[:2]), qts=0, date=int(time.time()), seq=0, unread_count=0)
        if len(missed) > 2:
            return T.updates.DifferenceSlice(new_messages=missed[:2], intermediate_state=state, **rest)
        return (
            T.updates.Difference(new_messages=missed, state=state, **rest)
            if missed
            else T.updates.DifferenceEmpty(date=0, seq=0)
        )

    def GetChannelDifference(self, query):
        missed = self._box(True)[query.pts - 1 :]
        return T.updates.ChannelDifference(
            pts=query.pts + len(missed), new_messages=missed, other_updates=[], chats=[], users=[], final=True
        )

    def SendMessage(self, query):
        return T.UpdateShortSentMessage(id=self._api("sendMessage", query)["message_id"], pts=0, pts_count=0, date=0)

    def EditMessage(self, query):
        self._api("editMessageText" if query.message else "editMessageReplyMarkup", query, message_id=query.id)

    def DeleteMessages(self, query):
        self._api("deleteMessage", query, chat_id=self.telegram.messages[query.id[0]].chat, message_id=query.id[0])

    def SetTyping(self, query):
        self._api("sendChatAction", query, action="typing")

    def SetBotCallbackAnswer(self, query):
        self._api("answerCallbackQuery", query, callback_query_id=str(query.query_id))

    def SetBotCommands(self, query):
        self._api(
            "setMyCommands",
            query,
            commands=[{"command": c.command, "description": c.description} for c in query.commands],
        )

    def SaveFilePart(self, query):
        self.parts.setdefault(query.file_id, {})[query.file_part] = query.bytes

    SaveBigFilePart = SaveFilePart

    def SendMedia(self, query):
        parts = self.parts.pop(query.media.file.id)
        content = b"".join(parts[number] for number in range(query.media.file.parts))
        sent = self._api(
            "sendDocument", query, document=(query.media.attributes[0].file_name, content), limit=2000 << 20
        )
        return T.Updates(
            updates=[T.UpdateMessageID(id=sent["message_id"], random_id=query.random_id)],
            users=[],
            chats=[],
            date=0,
            seq=0,
        )

    def GetFile(self, query):
        content = memoryview(self.telegram.files[f"file{query.location.id}"])[: self.cut_downloads_at]
        return T.upload.File(
            type=T.storage.FileUnknown(), mtime=0, bytes=bytes(content[query.offset : query.offset + query.limit])
        )
