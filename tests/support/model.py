"""A scripted chat completions server that refuses malformed conversations."""

import json
import time

from tests.support.loopback import Loopback

KEY = "sk-test-model-key"


def call(tool, /, **args):
    return {"tool_calls": [{"function": {"name": tool, "arguments": json.dumps(args)}}]}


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
        for made in message.get("tool_calls", ()):
            json.loads(made["function"]["arguments"])
            owed.append(made["id"])
    return "the last message must be the user's or a tool's" if owed or messages[-1]["role"] == "assistant" else None


class Model(Loopback):
    """Each entry of `script` is text, a message, (status, body), or a function of the HTTP request."""

    def __init__(self):
        self.script, self.requests, self.sizes, self.complaints = [], [], [], []
        self.otherwise, self.delay, self.models = "Unscripted.", 0, ["small", "large"]
        self.needs_key = True
        super().__init__()

    def serve(self, request):
        if self.needs_key and request.headers.get("authorization") != f"Bearer {KEY}":
            return request.answer({"error": {"message": f"bad key {request.headers.get('authorization')}"}}, 401)
        if request.route.endswith("/models"):
            return request.answer({"data": [{"id": name} for name in self.models]})
        body = request.fields()
        with self.changed:
            self.requests.append(body)
            self.sizes.append(len(request.body))
            self.complaints += filter(None, [complaint(body["messages"])])
            entry = self.script.pop(0) if self.script else self.otherwise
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
        return self.end(request)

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
        return "\n".join(message["content"] for message in self.requests[-1]["messages"])
