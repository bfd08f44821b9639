"""The control socket: the terminal chat and the CLI, for this user alone. JSON lines in both directions."""

import contextlib
import json
import os
import queue
import selectors
import signal
import socket
import struct
import sys
import threading
import time
from dataclasses import asdict
from pathlib import Path

import msgspec

from actors.common.runtime import clock, control_socket
from actors.common.runtime.actor import FridayActor, Shared, part_failed
from actors.common.runtime.events import Events, script_event
from actors.common.runtime.health import memory_used
from actors.common.runtime.prompts import ASKER_GONE
from actors.common.storage.heartbeats import LONGEST_NOTE, Heartbeats, Signal
from actors.common.storage.serialising import Json, to_builtins
from actors.common.toolkit.refusal import Refusal
from actors.messages import (
    GATE,
    NOTIFIER,
    PART_MARK,
    ROUTER,
    SCHEDULER,
    TERMINAL,
    AskOwner,
    HeardFrom,
    Incoming,
    Outcome,
    Posted,
    Pressed,
    Print,
    Prompt,
    PromptEnded,
    PromptRefused,
    Published,
    SettledAtDesk,
    Turn,
    Upload,
    kind_of_file,
)
from supervisors.actor import Link
from supervisors.spec import Undelivered

DELIVER_WITHIN = 60
NOT_YET = "It could be neither saved nor delivered in a minute. I will keep trying for as long as FRIDAY runs."


class Client:
    """Writes go through a queue, so a client that stops reading holds up nobody."""

    MOST_UNREAD = 1000

    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self.chatting = False
        # The ids of the prompts that this client waits on.
        self.asking: set[str] = set()
        self._outgoing: queue.SimpleQueue[Json | None] = queue.SimpleQueue()

    def write(self, event: Json) -> None:
        if self._outgoing.qsize() > self.MOST_UNREAD:
            self.close()
        else:
            self._outgoing.put(event)

    def pump(self) -> None:
        with contextlib.suppress(OSError):
            while (event := self._outgoing.get()) is not None:
                self.connection.sendall(json.dumps(event).encode() + b"\n")

    def close(self) -> None:
        self._outgoing.put(None)
        with contextlib.suppress(OSError):
            self.connection.shutdown(socket.SHUT_RDWR)


def _same_user(connection: socket.socket) -> bool:
    """A second lock behind the folder's mode, on the system that has it."""
    if sys.platform != "linux":
        return True
    _, uid, _ = struct.unpack("3i", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    return uid in (os.getuid(), 0)


def _local_upload(path: str) -> Upload:
    return Upload(path, os.path.basename(path), os.path.getsize(path), kind_of_file(path))


class ControlActor(FridayActor):
    def __init__(self, link: Link, shared: Shared) -> None:
        super().__init__(link, shared)
        self._path = self.settings.data_dir / control_socket.NAME
        self._listener = socket.socket(socket.AF_UNIX)
        self._wake, self._woken = socket.socketpair()
        self._clients: set[Client] = set()
        self._deliveries: dict[str, threading.Event] = {}

    def open(self) -> None:
        self._path.unlink(missing_ok=True)
        with control_socket.address(self.settings.data_dir) as address:
            self._listener.bind(address)
        self._path.chmod(0o600)
        self._listener.listen(128)
        self.beside(self._accept)

    def close(self) -> None:
        self._path.unlink(missing_ok=True)
        self._wake.close()
        for client in list(self._clients):
            client.close()

    def receive(self, message: object) -> None:
        match message:
            case Print():
                self._print(message)
            case PromptEnded(prompt_id, outcome):
                self._answer(prompt_id, to_builtins(outcome))
            case PromptRefused(prompt_id, reason):
                self._answer(prompt_id, {"error": reason})
            case Undelivered(AskOwner(prompt)):
                self._answer(prompt.id, to_builtins(Outcome("unreachable", reason=part_failed(message))))
            case Posted(key):
                if delivered := self._deliveries.get(key):
                    delivered.set()
            case _:
                super().receive(message)

    def _accept(self) -> None:
        with self._listener, self._woken, selectors.DefaultSelector() as selector:
            selector.register(self._listener, selectors.EVENT_READ)
            selector.register(self._woken, selectors.EVENT_READ)
            while all(key.fileobj is self._listener for key, _ in selector.select()):
                connection, _ = self._listener.accept()
                if _same_user(connection):
                    self._welcome(Client(connection))
                else:
                    connection.close()

    def _welcome(self, client: Client) -> None:
        self._clients.add(client)
        writer = self.beside(client.pump)

        def read() -> None:
            with client.connection, client.connection.makefile("rb") as lines:
                with contextlib.suppress(OSError, ValueError, LookupError, TypeError, msgspec.MsgspecError):
                    while line := lines.readline(control_socket.LONGEST_LINE):
                        self._serve(client, json.loads(line))
                self._clients.discard(client)
                for prompt_id in list(client.asking):
                    self.supervisor.send(GATE, PromptEnded(prompt_id, ASKER_GONE))
                client.close()
                writer.join()

        self.beside(read)

    def _serve(self, client: Client, request: Json) -> None:
        match request["op"]:
            case "status":
                memory = memory_used(self.shared.hosts.link("").keeper_pid)
                actors = [asdict(health) for health in self.supervisor.health()]
                for actor in actors:
                    for field in ("last_error", "detail"):
                        actor[field] = actor[field] and self.shared.redact(actor[field])
                client.write({"pid": os.getpid(), "memory": memory, "fault": self.store.fault, "actors": actors})
            case "stop":
                self.shared.hosts.is_ending = True
                client.write({"pid": os.getpid()})
                os.kill(os.getpid(), signal.SIGTERM)
            case "notify":
                client.write(self._notify(request))
            case "heartbeat":
                name, what = str(request["name"]).lower(), msgspec.convert(request["signal"], Signal)
                note = self.shared.redact.strictly(str(request["note"])[-LONGEST_NOTE:])
                is_known = Heartbeats(self.store).record(name, what, note, clock.now())
                if SCHEDULER in self.supervisor:
                    self.send(SCHEDULER, HeardFrom(name))
                self.store.sync()
                client.write({"is_known": is_known})
            case "ask":
                prompt = msgspec.convert(request["prompt"], Prompt)
                client.asking.add(prompt.id)
                self.send(GATE, AskOwner(prompt, self.name))
            case "settle":
                self.send(GATE, SettledAtDesk(str(request["topic"])))
                client.write({})
            case "listen":
                self._chat_with(client)
            case "say":
                self._chat_with(client)
                turn = Turn(str(request["turn"]), time.monotonic_ns())
                uploads = tuple(map(_local_upload, request.get("files", ())))
                text = str(request["text"]).encode(errors="replace").decode()
                incoming = Incoming(TERMINAL, turn, text, replied_to_key=request.get("key"), uploads=uploads)
                # If the router is replaced while it has this, the next one answers for it.
                self.supervisor.send(ROUTER, incoming, ROUTER)
            case "press":
                self.send(ROUTER, Pressed(TERMINAL, Turn(str(request["turn"])), str(request["data"])))
            case _:
                client.write({"error": "unknown request"})

    def _answer(self, prompt_id: str, answer: Json) -> None:
        for client in list(self._clients):
            if prompt_id in client.asking:
                client.asking.discard(prompt_id)
                client.write(answer)

    def _chat_with(self, client: Client) -> None:
        if not client.chatting:
            client.chatting = True
            self.send(NOTIFIER, Published())

    def _notify(self, request: Json) -> Json:
        try:
            event = script_event(self.settings, request)
        except Refusal as refusal:
            return {"error": str(refusal)}
        Events(self.store).publish(event)
        self.store.sync()
        if not self.store.fault and all(Path(file.path).parent == self.settings.spool_dir for file in event.files):
            self.send(NOTIFIER, Published())
            return {}
        # It is not on disk, so the script is not told that all is well until it has been delivered.
        self._deliveries[event.key] = delivered = threading.Event()
        self.send(NOTIFIER, Published(event.key))
        try:
            return {} if delivered.wait(DELIVER_WITHIN) else {"error": NOT_YET}
        finally:
            del self._deliveries[event.key]

    def _print(self, message: Print) -> None:
        turn, is_part, _ = message.turn.id.partition(PART_MARK) if message.turn else (None, "", "")
        state = "working" if is_part and message.state in ("done", "failed") else message.state
        event: Json = {"turn": turn, "state": state, "after": message.after}
        listeners = [client for client in list(self._clients) if client.chatting]
        if show := message.show:
            event |= {
                "key": show.key,
                "stage": show.stage,
                "awaits": show.awaits,
                "spans": [[span.text, span.tags] for span in message.spans],
                "buttons": [[b.label, b.data] for row in show.buttons for b in row],
                "files": [file.path for file in show.files],
            }
            if show.receipt_to:
                self.send(show.receipt_to, Posted(show.key, time.monotonic_ns() if listeners else None))
        for client in listeners:
            client.write(event)
