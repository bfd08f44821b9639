"""The base of the loopback servers that stand in for outside services."""

import contextlib
import email.parser
import email.policy
import json
import socket
import struct
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

# Seconds. Only a test that fails waits this long, so it allows for a slow and busy machine.
PATIENCE = 60


class Request(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        time.sleep(self.server.owner.handshake)
        with contextlib.suppress(OSError):
            super().handle()

    def do_GET(self):
        length = int(self.headers.get("content-length", 0))
        self.body = self.rfile.read(length)
        if len(self.body) < length:
            raise ConnectionResetError
        self.route = urlsplit(self.path).path
        self.query = dict(parse_qsl(urlsplit(self.path).query))
        self.server.owner.serve(self)

    do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def fields(self):
        """The JSON or multipart body; a file is (name, bytes)."""
        kind = self.headers.get("content-type", "")
        if not kind.startswith("multipart/"):
            return json.loads(self.body or b"{}")
        parsed = email.parser.BytesParser(policy=email.policy.HTTP).parsebytes(
            f"Content-Type: {kind}\r\n\r\n".encode() + self.body
        )
        fields = {}
        for part in parsed.iter_parts():
            content, name = part.get_payload(decode=True), part.get_param("name", header="content-disposition")
            fields[name] = (part.get_filename(), content) if part.get_filename() else content.decode()
        return fields

    def answer(self, content, status=200, headers=None):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        headers = {"Content-Type": "application/json", "Content-Length": len(body), **(headers or {})}
        head = f"HTTP/1.1 {status} -\r\n" + "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        self.wfile.write(head.encode() + b"\r\n" + (b"" if self.command == "HEAD" else body))

    def reset(self):
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.connection.shutdown(socket.SHUT_RDWR)
        self.close_connection = True

    def client_left(self):
        try:
            return self.connection.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT) == b""
        except BlockingIOError:
            return False
        except OSError:
            return True


class Server(ThreadingHTTPServer):
    request_queue_size = 128


class Loopback:
    """Subclasses write `serve(request)`, change their state under `changed`, and notify it."""

    # Seconds that a new connection takes.
    handshake = 0

    def __init__(self):
        self.changed = threading.Condition()
        self.closed = False
        self._server = Server(("127.0.0.1", 0), Request)
        self._server.owner = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        with self.changed:
            self.closed = True
            self.changed.notify_all()
        self._server.shutdown()
        self._server.socket.close()

    def until(self, condition, timeout=PATIENCE):
        with self.changed:
            found = self.changed.wait_for(condition, timeout)
            assert found, f"gave up waiting\n{self.describe()}"
            return found

    def describe(self):
        return ""
