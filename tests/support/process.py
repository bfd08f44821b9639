"""The real FRIDAY process, in a scratch home."""

import contextlib
import json
import os
import random
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

from actors.common.runtime import control_socket
from actors.common.settings import Settings, variable
from supervisors.keeper.relay import end_keeper
from supervisors.keeper.sockets import KEEPER_SOCKET
from tests.support.loopback import PATIENCE
from tests.support.telegram import OWNER, TOKEN

ROOT = Path(__file__).parents[2]
# Nothing listens here. Every outside address points at it until a test serves that address itself.
NOWHERE = "http://127.0.0.1:9"


def eventually(condition, timeout=PATIENCE):
    """For state that offers no event to wait on, such as another process's."""
    deadline = time.monotonic() + timeout
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return found


def free_port():
    """From below the range that the kernel hands out, so that no connection takes it meanwhile."""
    for port in random.SystemRandom().sample(range(10_000, 32_000), 100):
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise AssertionError("no port is free")


def is_listening(port):
    with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Friday:
    def __init__(self, folder, telegram=None):
        self.folder, self.telegram = Path(folder), telegram
        self.home, self.data, self.bin = self.folder / "home", self.folder / "friday", self.folder / "bin"
        self.home.mkdir()
        self.bin.mkdir()
        self.process = None
        # Where its code is.
        self.root = ROOT
        # So that no test can lock the screen, or touch the services and containers, of whoever runs it.
        self.program("loginctl", "exit 1")
        self.program("systemctl", "exit 1")
        self.program("docker", "exit 1")
        self.program("podman", "exit 1")
        self.env = {
            "PATH": f"{self.bin}:{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin",
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            "FRIDAY_HOME": str(self.data),
            **{
                variable(name): NOWHERE for name, default in vars(Settings).items() if str(default).startswith("https:")
            },
            "FRIDAY_SEARCH_URL": NOWHERE,
            "FRIDAY_TELEGRAM_MTPROTO_ADDRESS": NOWHERE.removeprefix("http://"),
            "OLLAMA_HOST": NOWHERE,
            "TMUX_TMPDIR": str(self.folder),
            "FAULT_FIFO": str(self.folder / "faults"),
        }
        if "COVERAGE_PROCESS_START" in os.environ:
            self.env |= {name: os.environ[name] for name in ("COVERAGE_PROCESS_START", "COVERAGE_FILE", "PYTHONPATH")}
        os.mkfifo(self.env["FAULT_FIFO"])
        if telegram:
            self.env |= {"FRIDAY_TELEGRAM_TOKEN": TOKEN, "FRIDAY_TELEGRAM_CHAT_ID": str(OWNER)}
            self.env["FRIDAY_TELEGRAM_API_URL"] = telegram.url

    def program(self, name, script):
        (self.bin / name).write_text(f"#!/bin/bash\n{script}\n")
        (self.bin / name).chmod(0o755)

    def launch(self, *args, entry="tests.support.faulty", **settings):
        self.env |= {f"FRIDAY_{name.upper()}": str(value) for name, value in settings.items()}
        with open(self.folder / "log", "ab") as log:
            command = [sys.executable, "-m", entry, "run", *args]
            self.process = subprocess.Popen(command, env=self.env, cwd=self.root, stdin=subprocess.DEVNULL, stderr=log)
        return self

    def start(self, *args, **settings):
        known = {message.id for message in self.telegram.sent()} if self.telegram else set()
        self.launch(*args, **settings)
        if self.telegram:
            self.telegram.until(lambda: any("online" in m.text and m.id not in known for m in self.telegram.sent()))
        eventually(self.status)
        return self

    def wait_until_learned(self):
        """With MiniLM, the first start learns from the examples, which takes long on a busy machine."""
        eventually(lambda: list((self.data / "models/learned").glob("vectors-*.npz")), 150)

    def cli(self, *args, input="", **options):
        command = [sys.executable, "-m", "friday", *args]
        return subprocess.run(
            command, env=self.env, input=input, capture_output=True, text=True, timeout=120, **options
        )

    def status(self):
        with contextlib.suppress(OSError, ValueError), socket.socket(socket.AF_UNIX) as connection:
            with control_socket.address(self.data) as address:
                connection.connect(address)
            connection.sendall(b'{"op": "status"}\n')
            with connection.makefile() as lines:
                return {actor["name"]: actor for actor in json.loads(lines.readline())["actors"]}
        return {}

    def inject_crash(self, name):
        fifo = os.open(self.env["FAULT_FIFO"], os.O_WRONLY)
        os.write(fifo, f"{name}\n".encode())
        os.close(fifo)

    def set_clock(self, ahead):
        (self.folder / "clock.new").symlink_to(str(ahead))
        (self.folder / "clock.new").replace(self.folder / "clock")

    def crash(self, name):
        before = self.status()[name]["restarts"]
        self.inject_crash(name)
        eventually(lambda: (now := self.status().get(name)) and now["restarts"] > before and now["state"] == "running")

    def settle(self):
        """Wait until every reply has been confirmed."""
        eventually(lambda: (now := self.status()) and not now["notifier"]["detail"] and not now["notifier"]["mailbox"])

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.send_signal(signal.SIGTERM)
            try:
                self.process.wait(20)
            except subprocess.TimeoutExpired:
                self.process.send_signal(signal.SIGUSR1)
                eventually(lambda: "most recent call first" in self.log())
                self.kill()
                raise AssertionError(f"FRIDAY did not stop:\n{self.log()[-8000:]}") from None

    def close(self):
        """Shells outlive `stop`."""
        try:
            self.stop()
        finally:
            end_keeper(str(self.data / KEEPER_SOCKET))

    def log(self):
        return (self.folder / "log").read_text() if (self.folder / "log").exists() else ""

    def unplanned_crashes(self):
        log = self.log()
        events = [json.loads(line) for line in log.splitlines() if line.startswith("{") and line.endswith("}")]
        crashes = [event["exception"] for event in events if "exception" in event]
        unplanned = [crash for crash in crashes if "cannot handle object" not in crash]
        return [*unplanned, log] if "\nTraceback" in log else unplanned

    def stored(self):
        """Every byte that FRIDAY has written."""
        return b"".join(path.read_bytes() for path in self.data.rglob("*") if path.is_file()) + self.log().encode()
