"""What runs on another host for as long as the link to it lasts: it does errands, and relays to the keeper there."""

from __future__ import annotations

import importlib
import json
import os
import pwd
import sys
import threading
from typing import Any

from actors.common.machine.portable.visit import READY, Refused, Visit
from supervisors.keeper.bash import find_bash
from supervisors.keeper.relay import Relay, end_keeper
from supervisors.keeper.wire import LONGEST_LINE, encoded


class _Dropped(BaseException):
    pass


class Visitor:
    def __init__(self, boot: bytes, keeper_name: str) -> None:
        self._writing = threading.Lock()
        self._wanted: set[int] = set()
        self._keeper_path = os.path.expanduser(f"~/.cache/friday/keeper-{keeper_name}")
        # Without lingering, the user's manager and its scopes end with the last login.
        lingers = os.path.exists(f"/var/lib/systemd/linger/{pwd.getpwuid(os.getuid()).pw_name}")
        self._relay = Relay(self._keeper_path, boot, self._emit, in_scope=lingers)

    def serve(self) -> None:
        self._emit(b"\n" + READY + encoded({"has_bash": find_bash(dict(os.environ)) is not None}))
        for line in sys.stdin.buffer:
            order = json.loads(line)
            if order["op"] == "errand":
                self._wanted.add(order["id"])
                threading.Thread(target=self._do, args=(order,), daemon=True).start()
            elif order["op"] == "drop":
                self._wanted.discard(order["id"])
            elif order["op"] == "hello":
                self._relay.greet(line)
            elif order["op"] == "goodbye":
                self._relay.hang_up()
            elif order["op"] == "quit":
                self._relay.hang_up()
                end_keeper(self._keeper_path)
                return
            else:
                self._relay.write(line)

    def _emit(self, line: bytes) -> None:
        with self._writing:
            sys.stdout.buffer.write(line)
            sys.stdout.buffer.flush()

    def _do(self, order: dict[str, Any]) -> None:
        number = order["id"]

        def check() -> None:
            if number not in self._wanted:
                raise _Dropped

        answer: dict[str, object] = {"is": "done", "id": number}
        try:
            errand = getattr(importlib.import_module(order["module"]), order["name"])
            visit = Visit(order["cwd"], order["own_folders"], check)
            answer["value"] = errand(visit, *order["args"], **order["options"])
        except _Dropped:
            return
        except Refused as refused:
            answer["refusal"] = str(refused)
        except OSError as error:
            answer["error"] = [error.errno or 0, error.strerror or str(error), os.fsdecode(error.filename or "")]
        except Exception as error:  # noqa: BLE001 - reported in the reply
            answer["refusal"] = f"That failed there ({type(error).__name__}: {error})."
        self._wanted.discard(number)
        line = encoded(answer)
        too_long = {"is": "done", "id": number, "refusal": "The answer to that is too large to bring here."}
        self._emit(line if len(line) <= LONGEST_LINE else encoded(too_long))


def main(boot: bytes) -> None:
    os.chdir("/")
    Visitor(boot, sys.argv[1]).serve()
    # Threads that are still at work must not hold up the end.
    os._exit(0)
