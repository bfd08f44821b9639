"""A loopback Slack Web API, with its scopes, limits, paging and `ok: false`."""

import itertools
import json
import re

from tests.support.loopback import Loopback

TOKEN, BOT, CHANNEL = "xoxb-test-slack-token", "UBOT", "C0OPS"
SCOPES = {
    "chat.postMessage": "chat:write",
    "chat.update": "chat:write",
    "files.getUploadURLExternal": "files:write",
    "files.completeUploadExternal": "files:write",
    "reactions.add": "reactions:write",
    "reactions.get": "reactions:read",
    "conversations.list": "channels:read",
    "conversations.history": "channels:history",
    "conversations.replies": "channels:history",
}
BY_GET = ("reactions.get", "conversations.history", "conversations.replies")
PAGE = 3


class Refused(Exception):
    pass


def check_message(text="", blocks=(), **_):
    limits = {"header": 150, "section": 3000}
    if (
        len(text) > 4000
        or len(blocks) > 50
        or any(not 0 < len(b["text"]["text"]) <= limits[b["type"]] for b in blocks if "text" in b)
    ):
        raise Refused("invalid_blocks")
    for part in (part for block in blocks if block["type"] == "rich_text" for part in block["elements"]):
        if not (part["elements"] and all(each["type"] == "text" and each["text"] for each in part["elements"])):
            raise Refused("invalid_blocks")
    # Only rich text is never parsed.
    if re.search(r"[<>]|&(?!amp;|lt;|gt;)", json.dumps([text, [b for b in blocks if b["type"] != "rich_text"]])):
        raise Refused("(not Slack's rule, but FRIDAY's) text must be escaped")


class Slack(Loopback):
    def __init__(self):
        self.messages, self.refusals, self.faults, self.denied = [], [], [], set()
        self.channels = [{"id": CHANNEL, "name": "ops", "is_member": True}]
        self.uploads, self.files = {}, []
        self._ids = itertools.count(999_990)
        super().__init__()

    def serve(self, request):
        method = request.route.strip("/")
        if method.startswith("upload/"):
            self.uploads[method.removeprefix("upload/")]["content"] = request.body
            return request.answer(b"OK")
        with self.changed:
            fault = self.faults.pop(0) if self.faults else None
            try:
                fields = request.query if method in BY_GET or request.command == "GET" else request.fields()
                if request.headers.get("authorization") != f"Bearer {TOKEN}":
                    raise Refused("invalid_auth")
                if SCOPES.get(method) in self.denied:
                    raise Refused("missing_scope")
                if fields.get("channel", CHANNEL) not in [channel["id"] for channel in self.channels]:
                    raise Refused("channel_not_found")
                answer = {"ok": True, **({} if fault else getattr(self, method.replace(".", "_"))(**fields))}
            except Refused as refusal:
                answer = {"ok": False, "error": str(refusal), "needed": SCOPES.get(method)}
                self.refusals.append(str(refusal))
            self.changed.notify_all()
        if fault == "reset":
            return request.reset()
        return request.answer(b"" if fault else answer, fault or 200, {"Retry-After": "1"} if fault == 429 else None)

    @staticmethod
    def _page(field, items, cursor="0", **_):
        end = int(cursor) + PAGE
        return {
            field: items[int(cursor) : end],
            "response_metadata": {"next_cursor": str(end) if end < len(items) else ""},
        }

    def _find(self, ts):
        if not (found := [message for message in self.messages if message["ts"] == ts]):
            raise Refused("message_not_found")
        return found[0]

    def _add(self, user, **fields):
        number = next(self._ids)
        self.messages.append(
            {"ts": f"{1800000000 + number // 10**6}.{number % 10**6:06}", "user": user, "reactions": [], **fields}
        )
        return self.messages[-1]

    def auth_test(self):
        return {"user_id": BOT, "user": "friday", "team": "Home"}

    def conversations_list(self, **query):
        return self._page("channels", self.channels, **query)

    def chat_postMessage(self, channel, **fields):
        check_message(**fields)
        message = self._add(BOT, bot_id="B1", **fields)
        return {"ts": message["ts"], "message": message}

    def files_getUploadURLExternal(self, filename, length):
        self.uploads[file_id := f"F{len(self.uploads)}"] = {"name": filename, "length": int(length)}
        return {"file_id": file_id, "upload_url": f"{self.url}/upload/{file_id}"}

    def files_completeUploadExternal(self, files, channel_id):
        upload = self.uploads[files[0]["id"]]
        if len(upload.get("content", b"")) != upload["length"] or channel_id != CHANNEL:
            raise Refused("file_not_found")
        self.files.append((upload["name"], upload["content"]))
        return {}

    def chat_update(self, channel, ts, **fields):
        check_message(**fields)
        self._find(ts).update(fields)
        return {}

    def reactions_add(self, channel, timestamp, name, user=BOT):
        reactions = self._find(timestamp)["reactions"]
        if not any(reaction["name"] == name for reaction in reactions):
            reactions.append({"name": name, "users": []})
        users = next(reaction["users"] for reaction in reactions if reaction["name"] == name)
        if user in users:
            raise Refused("already_reacted")
        users.append(user)
        return {}

    def reactions_get(self, channel, timestamp, full):
        return {"message": self._find(timestamp)}

    def conversations_history(self, channel, oldest, **query):
        later = [m for m in reversed(self.messages) if m["ts"] > oldest and "thread_ts" not in m]
        return self._page("messages", later, **query)

    def conversations_replies(self, channel, ts, **query):
        return self._page(
            "messages", [self._find(ts), *(m for m in self.messages if m.get("thread_ts") == ts)], **query
        )

    # The people in the channel

    def say(self, text, user, reply_to=None):
        with self.changed:
            escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
            return self._add(user, text=escaped, **({"thread_ts": reply_to["ts"]} if reply_to else {}))

    def react(self, message, name, user):
        with self.changed:
            self.reactions_add(CHANNEL, message["ts"], name, user)

    def expect(self, text):
        def holds(message):
            return message["user"] == BOT and text in json.dumps(
                [message["text"], message.get("blocks")], ensure_ascii=False
            )

        return self.until(lambda: next(filter(holds, self.messages), None))

    def describe(self):
        return f"{self.messages[-5:]}\n{self.refusals}"
