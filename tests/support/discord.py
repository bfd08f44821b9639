"""A loopback Discord: webhooks and the REST calls for questions, with its limits and permissions."""

import itertools
import json
import re
from urllib.parse import unquote

from tests.support.loopback import Loopback

TOKEN = "MTAwMDAwMDAwMDAwMDAwMDAw.test.discord-token-value"
HOOK = "/api/webhooks/42/webhook-secret-part"
BOT, CHANNEL, GUILD = "900", "1234567890123456789", "77"
PERMISSIONS = {
    "Add Reactions": 6,
    "View Channel": 10,
    "Send Messages": 11,
    "Embed Links": 14,
    "Attach Files": 15,
    "Read Message History": 16,
}


class Refused(Exception):
    def __init__(self, status, code, message):
        self.status, self.answer = status, {"code": code, "message": message}


def check_message(body):
    embeds = body.get("embeds", [])
    texts = [(e.get("title", ""), 256) for e in embeds] + [(e.get("description", ""), 4096) for e in embeds]
    texts += [(e.get("footer", {}).get("text", ""), 2048) for e in embeds]
    texts += [pair for e in embeds for f in e.get("fields", []) for pair in ((f["name"], 256), (f["value"], 1024))]
    too_long = any(len(text) > limit for text, limit in texts) or sum(len(text) for text, _ in texts) > 6000
    if too_long or len(body.get("content", "")) > 2000 or len(embeds) > 10 or len(body.get("nonce", "")) > 25:
        raise Refused(400, 50035, "Invalid Form Body")
    if body.get("allowed_mentions") != {"parse": []}:
        raise Refused(400, 0, "(not Discord's rule, but FRIDAY's) mentions must be off")


class Discord(Loopback):
    def __init__(self):
        self.messages, self.hooked, self.refusals, self.faults, self.calls = [], [], [], [], 0
        self.denied, self.content_intent, self.hook_exists = set(), True, True
        self.guilds = [{"id": GUILD, "name": "Home"}]
        self.channels = [{"id": CHANNEL, "name": "ops", "type": 0}, {"id": "5", "name": "voice", "type": 2}]
        self.files = []
        self._ids = itertools.count(10**18)
        super().__init__()
        self.webhook = self.url + HOOK

    def serve(self, request):
        with self.changed:
            self.calls += 1
            fault = self.faults.pop(0) if self.faults else None
            try:
                if not request.headers.get("user-agent", "").startswith("DiscordBot ("):
                    raise Refused(403, 40333, "blocked by Cloudflare")
                status, answer = 200, None if fault in (429, 502, "reset") else self._route(request)
            except Refused as refusal:
                status, answer = refusal.status, refusal.answer
                self.refusals.append(answer["code"])
            self.changed.notify_all()
        if fault in ("reset", "lost"):
            return request.reset()
        if fault:
            return request.answer({"retry_after": 0.2} if fault == 429 else b"<html>", fault)
        return request.answer(b"", 204) if answer is None else request.answer(answer, status)

    def _need(self, *permissions):
        if "View Channel" in self.denied:
            raise Refused(403, 50001, "Missing Access")
        if self.denied & set(permissions):
            raise Refused(403, 50013, "Missing Permissions")

    def _hook(self, request):
        if not self.hook_exists:
            raise Refused(404, 10015, "Unknown Webhook")
        if request.command == "GET":
            return {"id": "42"}
        fields = request.fields()
        body = json.loads(fields["payload_json"]) | {"file": fields["files[0]"]} if "payload_json" in fields else fields
        check_message(body)
        if request.query.get("wait") != "true" or not (body["content"].strip() or "file" in body):
            raise Refused(400, 50006, "Cannot send an empty message")
        self.hooked.append(body)
        return {"id": str(next(self._ids))}

    def _route(self, request):
        if request.route == HOOK:
            return self._hook(request)
        if request.headers.get("authorization") != f"Bot {TOKEN}":
            raise Refused(401, 0, "401: Unauthorized")
        path, query = request.route, request.query
        if path == "/users/@me":
            return {"id": BOT, "username": "friday", "bot": True}
        if path == "/users/@me/guilds":
            return [g for g in self.guilds if int(g["id"]) > int(query.get("after", 0))][
                : min(int(query.get("limit", 200)), 200)
            ]
        if re.fullmatch(r"/guilds/\d+/channels", path):
            return self.channels
        if path == f"/channels/{CHANNEL}":
            self._need()
            return {"id": CHANNEL, "last_message_id": self.messages[-1]["id"] if self.messages else None}
        found = re.fullmatch(r"/channels/(\d+)/messages(?:/(\d+))?(?:/reactions/([^/]+)(/@me)?)?", path)
        if not found or found[1] not in [channel["id"] for channel in self.channels]:
            raise Refused(404, 10003, "Unknown Channel")
        self._need()
        if not found[2]:
            return self._post(request.fields()) if request.command == "POST" else self._history(query)
        message = next((m for m in self.messages if m["id"] == found[2]), None)
        if not message:
            raise Refused(404, 10008, "Unknown Message")
        if request.command == "PATCH":
            check_message(request.fields())
            message |= request.fields()
            return self._shown(message)
        self._need("Read Message History")
        return self._reactions(request, message, unquote(found[3])) if found[3] else self._shown(message)

    def _post(self, body):
        self._need("Send Messages")
        if "files[0]" in body:
            self._need("Attach Files")
            self.files.append(body["files[0]"])
            return self._shown(self._add(BOT))
        if body.get("embeds"):
            self._need("Embed Links")
        check_message(body)
        known = [m for m in self.messages if body.get("enforce_nonce") and m.get("nonce") == body["nonce"]]
        return self._shown(known[0] if known else self._add(BOT, **body))

    def _history(self, query):
        after = (
            [m for m in self.messages if int(m["id"]) > int(query["after"])]
            if "after" in query
            else self.messages[-100:]
        )
        shown = [] if "Read Message History" in self.denied else after[: min(int(query.get("limit", 50)), 100)]
        return [self._shown(message) for message in reversed(shown)]

    def _reactions(self, request, message, emoji):
        if emoji.isascii():
            raise Refused(400, 10014, "Unknown Emoji")
        if request.command == "PUT":
            self._need("Add Reactions")
            return self.react(message, emoji, BOT)
        users = sorted(message["reacted"].get(emoji, ()), key=int) if request.query.get("type", "0") == "0" else []
        later = [
            {"id": user, "username": f"user{user}"} for user in users if int(user) > int(request.query.get("after", 0))
        ]
        return later[: min(int(request.query.get("limit", 25)), 100)]

    def _add(self, user, **fields):
        author = {"id": user, "username": f"user{user}", **({"bot": True} if user == BOT else {})}
        self.messages.append(
            {"id": str(next(self._ids)), "type": 0, "content": "", "author": author, "reacted": {}, **fields}
        )
        return self.messages[-1]

    def _shown(self, message):
        reactions = [
            {
                "emoji": {"name": emoji},
                "count": len(users),
                "me": BOT in users,
                "count_details": {"burst": 0, "normal": len(users)},
            }
            for emoji, users in message["reacted"].items()
        ]
        hidden = not self.content_intent and message["author"]["id"] != BOT
        shown = {name: value for name, value in message.items() if name != "reacted"}
        return shown | ({"reactions": reactions} if reactions else {}) | ({"content": ""} if hidden else {})

    # The people in the channel

    def say(self, text, user, reply_to=None):
        with self.changed:
            return self._add(
                user,
                content=text,
                **({"type": 19, "message_reference": {"message_id": reply_to["id"]}} if reply_to else {}),
            )

    def react(self, message, emoji, user):
        with self.changed:
            message["reacted"].setdefault(emoji, set()).add(user)

    def expect(self, text):
        def holds(message):
            return message["author"]["id"] == BOT and text in json.dumps(
                [message["content"], message.get("embeds")], ensure_ascii=False
            )

        return self.until(lambda: next(filter(holds, self.messages), None))

    def expect_hooked(self, text):
        return self.until(lambda: next((m for m in self.hooked if text in m["content"]), None))

    def describe(self):
        return f"{self.hooked[-5:]}\n{self.messages[-5:]}\n{self.refusals}"
