"""A loopback Bot API server that refuses what Telegram refuses, and plays the owner's side of the chat."""

import itertools
import json
import re
import time
from collections import Counter
from dataclasses import dataclass, field

from tests.support.loopback import PATIENCE, Loopback
from tests.support.telegram_html import parse_html

TOKEN = "7000000001:AAF-test_token_that_is_35_chars_long"
OWNER = 1001
BOT_NAME = "friday_test_bot"


class Refused(Exception):
    def __init__(self, code, description, **parameters):
        self.answer = {"ok": False, "error_code": code, "description": description, "parameters": parameters}


def bad(description):
    return Refused(400, f"Bad Request: {description}")


@dataclass
class Message:
    id: int
    chat: int
    text: str
    from_bot: bool = True
    entities: list = field(default_factory=list)
    buttons: dict = field(default_factory=dict)
    file: tuple | None = None
    kind: str = "text"
    fields: dict = field(default_factory=dict)
    deleted: bool = False
    versions: list = field(default_factory=list)
    # The number of the API call that last changed it, and when that was.
    stamp: int = 0
    at: float = 0

    @property
    def is_live(self):
        return list(self.buttons) == ["✋ Stop"]


def reply_to(message):
    return {"reply_to_message": {"message_id": message.id, "text": message.text}}


class Telegram(Loopback):
    def __init__(self):
        self.messages = {}
        self.updates = []
        self.calls = []
        self.refusals = []
        self.commands = []
        self.files = {}
        self.webhook = False
        self.headers = {}
        self.conflicts = 0
        self.polls_open = 0
        self.counts = Counter()
        # A function of (method, fields) that returns a fault to inject, or None.
        self.meddle = lambda method, fields: None
        # Another wire's ear for updates.
        self.overheard = lambda update: None
        self._faults = []
        self._ids = itertools.count(1)
        self._update_ids = itertools.count(500)
        self._presses = set()
        self._poll = None
        self._last_poll = (None, 0)
        # Pairs of a chat and a topic, which is None for General.
        self.closed_topics = set()
        # With one, it answers as a server run with --local does.
        self.local_folder = None
        # Seconds that each request takes to arrive, and each answer.
        self.delay_before = self.delay = 0
        # The bot's messages, in the order of their last change.
        self._recent = {}
        super().__init__()

    # The owner's side

    def say(self, text=None, *, chat=OWNER, user=None, age=0, kind="message", **extra):
        with self.changed:
            message = Message(next(self._ids), chat, text or "", from_bot=False, stamp=len(self.calls))
            self.messages[message.id] = message
            body = {**self._json(message), "from": {"id": user or chat}, "date": int(time.time() - age), **extra}
            if text is None:
                del body["text"]
            message.at = time.perf_counter()
            self.push({kind: body})
            return message

    def edit(self, message, text):
        with self.changed:
            message.text = text
            body = {**self._json(message), "from": {"id": message.chat}, "date": int(time.time())}
            self.push({"edited_message": {**body, "edit_date": int(time.time()) + next(self._update_ids)}})
            return Message(0, message.chat, "", from_bot=False, stamp=len(self.calls))

    def upload(self, name, content, caption=None, *, field="document", size=None, details=None, **extra):
        file_id = f"file{len(self.files)}"
        self.files[file_id] = content
        file = {"file_id": file_id, "file_size": len(content) if size is None else size, **(details or {})}
        file |= {"file_name": name} if name else {}
        extra |= {"caption": caption} if caption else {}
        return self.say(**{field: [file] if field == "photo" else file}, **extra)

    def press(self, message, label=None, *, user=None, data=None):
        if not data:
            # A placeholder gets its buttons a moment later.
            self.until(lambda: any(label in text for text in message.buttons))
        with self.changed:
            data = data or next(data for text, data in message.buttons.items() if label in text)
            query = str(next(self._update_ids))
            self._presses.add(query)
            sender = {"id": user or message.chat}
            self.push({"callback_query": {"id": query, "from": sender, "message": self._json(message), "data": data}})
            return Message(0, message.chat, "", from_bot=False, stamp=len(self.calls), at=time.perf_counter())

    def push(self, update):
        with self.changed:
            self.updates.append({"update_id": next(self._update_ids), **update})
            self.overheard(update)
            self.changed.notify_all()

    def fail(self, method, fault, times=1):
        """`fault` is a Refused, "reset", "hang", or "lost" (done, but the answer never arrives)."""
        with self.changed:
            self._faults += [(method, fault)] * times

    def sent(self, chat=OWNER):
        with self.changed:
            return [m for m in self.messages.values() if m.from_bot and m.chat == chat and not m.deleted]

    def expect(self, text, after=None, chat=None, timeout=PATIENCE, live=False):
        """The first message to hold `text` (or match a pattern) that was sent or changed after `after`.

        The message of a model's turn that is still going counts only with `live`.
        """
        stamp, chat = (after.stamp, after.chat) if after else (-1, chat or OWNER)
        holds = text.search if isinstance(text, re.Pattern) else lambda whole: text in whole

        def find():
            changed = reversed(list(itertools.takewhile(lambda m: m.stamp > stamp, reversed(self._recent.values()))))
            fitting = (m for m in changed if m.chat == chat and not m.deleted and holds(m.text))
            return next((m for m in fitting if live or not m.is_live), None)

        return self.until(find, timeout)

    def ask(self, text, expected, **extra):
        return self.expect(expected, self.say(text, **extra))

    def ask_live(self, text, expected):
        return self.expect(expected, self.say(text), live=True)

    def expect_file(self, after):
        return self.until(lambda: next((m for m in self.sent(after.chat) if m.file and m.stamp > after.stamp), None))

    def everything_sent(self):
        with self.changed:
            return repr(self.calls)

    def describe(self):
        recent = list(self.messages.values())[-12:]
        return "\n".join(
            f"{'bot' if m.from_bot else 'you'}{' (deleted)' if m.deleted else ''}: {m.text[-500:]!r}" for m in recent
        )

    # The API

    def serve(self, request):
        time.sleep(self.delay_before)
        if download := re.fullmatch(rf"/file/bot{TOKEN}/files/(\w+)", request.route):
            content = self.files[download[1]]
            time.sleep(self.delay)
            return content(request) if callable(content) else request.answer(content)
        token, _, method = request.route.removeprefix("/bot").partition("/")
        fields = request.fields()
        with self.changed:
            fault = next((fault for fault in self._faults if fault[0] in (method, "*")), None)
            if fault:
                self._faults.remove(fault)
            fault = fault[1] if fault else self.meddle(method, fields)
            self.counts[method] += 1
            if method != "getUpdates":
                self.calls.append((method, fields))
            try:
                if token != TOKEN:
                    raise Refused(401, "Unauthorized")
                if isinstance(fault, Refused):
                    raise fault
                if fault == "hang":
                    self.changed.notify_all()
                    while not (self.closed or request.client_left()):
                        self.changed.wait(0.05)
                if fault not in ("reset", "hang"):
                    handler = getattr(self, f"api_{method}", None)
                    if handler is None:
                        raise Refused(404, "Not Found")
                    answer = {"ok": True, "result": handler(request=request, **fields)}
            except Refused as refusal:
                answer = refusal.answer
                if refusal is not fault:
                    self.refusals.append((method, answer["description"]))
            self.changed.notify_all()
        if self.delay:
            time.sleep(self.delay)
        if fault in ("reset", "hang", "lost"):
            return request.reset()
        return request.answer(answer, answer.get("error_code", 200), self.headers)

    def perform(self, method, fields):
        """For a call that came over another wire."""
        with self.changed:
            self.calls.append((method, fields))
            self.changed.notify_all()
            if fault := next((fault for fault in self._faults if fault[0] == method), None):
                self._faults.remove(fault)
                raise fault[1]
            return getattr(self, f"api_{method}")(request=None, **fields)

    def api_getMe(self, request):
        return {"id": int(TOKEN.split(":")[0]), "is_bot": True, "username": BOT_NAME}

    def api_getWebhookInfo(self, request):
        return {"url": "https://hook.invalid/" if self.webhook else ""}

    def api_getChat(self, request, chat_id):
        if not any(message.chat == chat_id for message in self.messages.values()) and chat_id != OWNER:
            raise bad("chat not found")
        return {"id": chat_id, "type": "private" if chat_id > 0 else "supergroup"}

    def api_getUpdates(self, request, offset=0, timeout=0, limit=100, allowed_updates=None):
        if self.webhook:
            raise Refused(409, "Conflict: can't use getUpdates method while webhook is active")
        if self._poll and not self._poll.client_left():
            self.conflicts += 1
        self._poll = request
        # Telegram's two brakes on a poll that repeats the last one's offset.
        offset, (last_offset, last_at) = int(offset), self._last_poll
        since, self._last_poll = time.monotonic() - last_at, (offset, time.monotonic())
        if offset == last_offset and since < 0.5:
            limit = 1
        if offset == last_offset and since < 3:
            timeout = max(timeout, 3)
        self.updates = [update for update in self.updates if update["update_id"] >= offset]
        self.polls_open += 1
        self.changed.notify_all()
        self.changed.wait_for(lambda: self.updates or self.closed or self._poll is not request, min(timeout, 50))
        self.polls_open -= 1
        if self._poll is not request:
            raise Refused(409, "Conflict: terminated by other getUpdates request")
        self._poll = None
        return self.updates[:limit]

    def api_setMyCommands(self, request, commands):
        for command in commands:
            if not re.fullmatch(r"[a-z0-9_]{1,32}", command["command"]) or not 0 < len(command["description"]) <= 256:
                raise bad("BOT_COMMAND_INVALID")
        if len(commands) > 100:
            raise bad("BOT_COMMANDS_TOO_MUCH")
        self.commands = [command["command"] for command in commands]
        return True

    def api_sendChatAction(self, request, chat_id, action, message_thread_id=None):
        return True

    def api_answerCallbackQuery(self, request, callback_query_id):
        if callback_query_id not in self._presses:
            raise bad("query is too old and response timeout expired or query ID is invalid")
        return True

    def _check_open(self, chat_id, fields):
        topic = fields.get("message_thread_id")
        if (int(chat_id), topic and int(topic)) in self.closed_topics:
            raise bad("TOPIC_CLOSED")

    def api_sendMessage(self, request, chat_id, **fields):
        self._check_open(chat_id, fields)
        message = Message(0, chat_id, "", fields=fields)
        self._write(message, **fields)
        return self._add(message)

    def api_editMessageText(self, request, chat_id, message_id, **fields):
        message = self._find(chat_id, message_id, "edit")
        before = (message.text, message.entities, message.buttons)
        self._write(message, **fields)
        self._recent[message.id] = self._recent.pop(message.id)
        if before == (message.text, message.entities, message.buttons):
            message.versions.pop()
            raise bad("message is not modified")
        return self._json(message)

    def api_editMessageReplyMarkup(self, request, chat_id, message_id, reply_markup):
        message = self._find(chat_id, message_id, "edit")
        message.buttons = self._buttons(reply_markup)
        return self._json(message)

    def api_deleteMessage(self, request, chat_id, message_id):
        message = self._find(chat_id, message_id, "delete")
        if time.perf_counter() - message.at > 48 * 3600:
            raise bad("message can't be deleted for everyone")
        message.deleted = True
        return True

    def api_sendDocument(self, request, chat_id, document, kind="document", limit=50 << 20, **fields):
        self._check_open(chat_id, fields)
        if not document[1]:
            raise bad("file must be non-empty")
        if len(document[1]) > limit:
            raise Refused(413, "Request Entity Too Large")
        return self._add(Message(0, int(chat_id), "", file=document, kind=kind, fields=fields))

    def api_sendPhoto(self, request, chat_id, photo, **fields):
        if not photo[1].startswith((b"\x89PNG", b"\xff\xd8")) or len(photo[1]) > 10 << 20:
            raise bad("IMAGE_PROCESS_FAILED")
        return self.api_sendDocument(request, chat_id, photo, "photo", **fields)

    def api_sendVoice(self, request, chat_id, voice, **fields):
        return self.api_sendDocument(request, chat_id, voice, "voice", **fields)

    def api_getFile(self, request, file_id):
        if file_id not in self.files:
            raise bad("invalid file_id")
        if self.local_folder:
            (self.local_folder / file_id).write_bytes(self.files[file_id])
            return {"file_id": file_id, "file_path": str(self.local_folder / file_id)}
        if not callable(self.files[file_id]) and len(self.files[file_id]) > 20 << 20:
            raise bad("file is too big")
        return {"file_id": file_id, "file_path": f"files/{file_id}"}

    def _add(self, message):
        message.id, message.stamp, message.at = next(self._ids), len(self.calls), time.perf_counter()
        self.messages[message.id] = self._recent[message.id] = message
        return self._json(message)

    def _find(self, chat_id, message_id, verb):
        message = self.messages.get(message_id)
        if not message or message.deleted or message.chat != chat_id:
            raise bad(f"message to {verb} not found")
        if verb == "edit" and not message.from_bot:
            raise bad("message can't be edited")
        return message

    def _write(self, message, text, parse_mode=None, reply_markup=None, link_preview_options=None, **_):
        if len(text.encode()) > 32768:
            raise bad("text is too long")
        try:
            text, entities = parse_html(text) if parse_mode == "HTML" else (text, [])
        except ValueError as error:
            raise bad(f"can't parse entities: {error}") from None
        if not text.strip():
            raise bad("message text is empty")
        if len(text.encode("utf-16-le")) > 2 * 4096:
            raise bad("message is too long")
        if link_preview_options != {"is_disabled": True}:
            raise bad("(not Telegram's rule, but FRIDAY's) link previews must be off")
        message.buttons = self._buttons(reply_markup)
        message.text, message.entities = re.sub(r"[\x00-\x09\x0b-\x1f]", " ", text), entities[:100]
        message.versions.append(message.text)
        message.stamp, message.at = len(self.calls), time.perf_counter()

    @staticmethod
    def _buttons(markup):
        markup = json.loads(markup) if isinstance(markup, str) else markup or {"inline_keyboard": []}
        buttons = {button["text"]: button["callback_data"] for row in markup["inline_keyboard"] for button in row}
        if not all(1 <= len(data.encode()) <= 64 for data in buttons.values()):
            raise bad("BUTTON_DATA_INVALID")
        return buttons

    @staticmethod
    def _json(message):
        chat = {"id": message.chat, "type": "private" if message.chat > 0 else "supergroup"}
        return {"message_id": message.id, "chat": chat, "date": int(time.time()), "text": message.text}
