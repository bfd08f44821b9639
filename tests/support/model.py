"""A scripted chat completions server that refuses malformed conversations."""

import base64
import json
import re
import time

from tests.support.loopback import Loopback

KEY = "sk-test-model-key"


def call(tool, /, **args):
    return {"tool_calls": [{"function": {"name": tool, "arguments": json.dumps(args)}}]}


def calls(*several):
    return {"tool_calls": [made for each in several for made in each["tool_calls"]]}


def text_of(message):
    content = message["content"]
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def pictures_in(body):
    parts = (
        part for message in body["messages"] if isinstance(message["content"], list) for part in message["content"]
    )
    return [base64.b64decode(part["image_url"]["url"].partition(",")[2]) for part in parts if "image_url" in part]


def tools_in(body):
    return [tool["function"]["name"] for tool in body.get("tools", ())]


def complaint(messages):
    owed = []
    for before, message in zip([{"role": "start"}, *messages], messages, strict=False):
        if message["role"] == "tool":
            if not owed or owed.pop(0) != message["tool_call_id"]:
                return "a tool message answers no call"
        elif owed:
            return "a call has no answer"
        elif message["role"] == before["role"] or (message["role"], before["role"]) == ("assistant", "system"):
            return "roles must alternate"
        elif (message["role"], before["role"]) == ("user", "tool"):
            return "a user message cannot follow a tool's"
        if message.keys() & {"pictures", "reasoning", "channel"}:
            return "a message has a field that is not supported"
        for made in message.get("tool_calls", ()):
            json.loads(made["function"]["arguments"])
            if not made["id"] or made["id"] in owed or "index" in made:
                return "each call needs an id of its own, and no index"
            owed.append(made["id"])
    return "the last message must be the user's or a tool's" if owed or messages[-1]["role"] == "assistant" else None


class Model(Loopback):
    """Each entry of `script` is text, a message, (status, body), or a function of the HTTP request."""

    def __init__(self):
        self.script, self.requests, self.sizes, self.complaints = [], [], [], []
        self.otherwise, self.delay, self.models = "Unscripted.", 0, ["small", "large"]
        self.needs_key = True
        # What /models says of each model, and the answers of other paths.
        self.described, self.pages = {}, {}
        # Functions from a request to a provider's refusal of it, or None. See `quirks`.
        self.rules = []
        self.summaries, self.aliases = [], ["m"]
        super().__init__()

    def serve(self, request):
        if self.needs_key and request.headers.get("authorization") != f"Bearer {KEY}":
            return request.answer({"error": {"message": f"bad key {request.headers.get('authorization')}"}}, 401)
        if request.route.endswith("/models"):
            return request.answer({"data": [{"id": name, **self.described} for name in self.models]})
        if not request.route.endswith("/chat/completions"):
            return request.answer(self.pages.get(request.route, {}), 200 if request.route in self.pages else 404)
        body = request.fields()
        with self.changed:
            self.requests.append(body)
            self.sizes.append(len(request.body))
            self.complaints += filter(None, [complaint(body["messages"])])
            self.complaints += [name for name in tools_in(body) if not re.fullmatch(r"[A-Za-z_][\w-]{0,63}", name)]
            entry = self._own_answer(body) or (self.script.pop(0) if self.script else self.otherwise)
            self.changed.notify_all()
        time.sleep(self.delay)
        if callable(entry) and (entry := entry(request)) is None:
            return None
        if isinstance(entry, tuple):
            return request.answer(entry[1], entry[0])
        message = {"content": entry} if isinstance(entry, str) else entry
        if not body.get("stream"):
            return request.answer({"choices": [{"message": message}]})
        self.begin(request)
        content = message.get("content", "")
        for at in range(0, len(content), 20):
            self.emit(request, {"content": content[at : at + 20]})
        for index, made in enumerate(message.get("tool_calls", ())):
            name, arguments = made["function"]["name"], made["function"]["arguments"]
            head = {
                **made,
                "index": index,
                "id": f"c{len(self.requests)}_{index}",
                "function": {"name": name, "arguments": arguments[:3]},
            }
            self.emit(request, {"tool_calls": [head]})
            self.emit(request, {"tool_calls": [{"index": index, "function": {"arguments": arguments[3:]}}]})
        if body.get("stream_options"):
            usage = {"prompt_tokens": 1000, "completion_tokens": 20, "prompt_tokens_details": {"cached_tokens": 600}}
            self.chunk(request, f"data: {json.dumps({'choices': [], 'usage': usage})}\n\n")
        return self.end(request)

    def _own_answer(self, body):
        if body["model"] not in self.models and body["model"] not in self.aliases:
            return 404, {"error": {"message": f"no model {body['model']}"}}
        if refusal := next(filter(None, (rule(body) for rule in self.rules)), None):
            return refusal
        if "Summarise that conversation" in (text := text_of(body["messages"][-1])):
            # It keeps the names, as a summary should.
            self.summaries.append(text)
            return "So far: " + ", ".join(dict.fromkeys(re.findall(r"called \w+", text)))
        return None

    def begin(self, request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n")
        self.chunk(request, ": keep-alive\n\n")

    def emit(self, request, delta):
        self.chunk(request, f"data: {json.dumps({'choices': [{'delta': delta}]}, ensure_ascii=False)}\n\n")

    def end(self, request):
        self.chunk(request, "data: [DONE]\n\n")
        self.chunk(request, "")

    @staticmethod
    def chunk(request, text):
        request.wfile.write(f"{len(text.encode()):x}\r\n{text}\r\n".encode())

    def settings(self):
        return {"llm_base_url": f"{self.url}/v1", "llm_model": "small", "llm_api_key": KEY}

    def last_prompt(self):
        return "\n".join(map(text_of, self.requests[-1]["messages"]))
