import json
import os
import socket
import subprocess
import sys

import pytest
from ptyprocess import PtyProcessUnicode

from tests.support.process import ROOT, Friday, eventually, is_alive


def test_status_stop_and_a_second_instance(stopped, telegram):
    assert stopped.cli("status").returncode == 4
    friday = stopped.start()
    telegram.ask("!true", "[exit 0]")
    actors = {actor["name"]: actor for actor in json.loads(friday.cli("status", "--json").stdout)["actors"]}
    assert {"name", "state", "restarts", "mailbox", "pid"} <= actors["shell"].keys()
    assert is_alive(actors["shell"]["pid"]) and actors["router"]["pid"] is None
    assert "🟢 shell" in friday.cli("status").stdout
    second = friday.cli("run")
    assert (second.returncode, "already running" in second.stderr) == (1, True)
    assert friday.cli("stop").returncode == 0
    assert friday.process.wait(10) == 0
    assert not is_alive(actors["shell"]["pid"])
    assert friday.cli("stop").returncode == 4


def test_a_data_folder_too_deep_for_a_socket_path(tmp_path):
    (deep := tmp_path / ("x" * 120)).mkdir()
    assert Friday(deep).cli("chat", "!echo deep").stdout == "deep\n[exit 0]\n"


def test_the_cli_imports_nothing_heavy():
    script = "import sys, friday.cli, friday.commands.chat; print({'httpx', 'structlog', 'pykka'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_with_no_settings_run_is_a_chat_on_the_same_pipeline(local):
    script = ["!V=1", "/run echo v$V", ":1", "!read -p 'Name: ' n; echo hi $n", "> Ada", "!echo “kept”"]
    done = local.cli("run", input="\n".join(script))
    assert (done.returncode, done.stderr) == (0, "")
    assert all(text in done.stdout for text in ("Approved", "v1\n", "Awaiting input", "hi Ada\n", "“kept”\n"))


def test_one_turn_through_the_running_service(friday):
    assert friday.cli("chat", "!cd /usr; false").returncode == 1
    assert friday.cli("chat", "/run pwd").returncode == 3
    assert friday.cli("chat", "yes").stdout.endswith("/usr\n[exit 0]\n")


def test_a_real_terminal_hides_passwords_and_cancels_with_ctrl_c(local):
    terminal, screen = PtyProcessUnicode.spawn([sys.executable, "-m", "friday", "run"], env=local.env), ""

    def expect(text):
        nonlocal screen
        start = len(screen)
        while text not in screen[start:]:
            screen += terminal.read()

    expect("you: ")
    terminal.write("!read -s p; echo got ${#p}\n")
    expect("\n> ")
    terminal.write("hunter2\n")
    expect("you: ")
    terminal.write("!sleep 1; echo be''gun; sleep 600\n")
    expect("begun")
    terminal.sendintr()
    expect("you: ")
    terminal.sendeof()
    assert terminal.wait() == 0
    assert "got 7" in screen and "[exit 130]" in screen and "hunter2" not in screen


def test_systemd_hears_readiness_and_pings_while_healthy(stopped, telegram):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0friday-test-{os.getpid()}")
        systemd.settimeout(20)
        stopped.env |= {"NOTIFY_SOCKET": f"@friday-test-{os.getpid()}", "WATCHDOG_USEC": "100000"}
        stopped.start()
        assert [systemd.recv(99), systemd.recv(99)] == [b"READY=1", b"WATCHDOG=1"]
        telegram.ask("!echo [$NOTIFY_SOCKET$WATCHDOG_USEC]", "[]")
        for _ in range(6):
            stopped.inject_crash("router")
        eventually(lambda: stopped.status()["router"]["state"] == "failed")
        systemd.settimeout(1)
        with pytest.raises(TimeoutError):
            while stopped.status()["router"]["state"] == "failed":
                systemd.recv(99)
        telegram.ask("/help", "/status")


def test_the_unit_has_nothing_that_breaks_sudo():
    keys = {line.partition("=")[0] for line in (ROOT / "friday/friday.service").read_text().splitlines()}
    assert {"Type", "WatchdogSec", "Restart"} <= keys
    assert not [
        key for key in keys if key.startswith(("NoNew", "Private", "Protect", "Restrict", "SystemCall", "Capab"))
    ]
