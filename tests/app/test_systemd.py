"""The unit under a real systemd, as an unprivileged user."""

import os
import re
import signal
from pathlib import Path

from tests.support.process import eventually, is_alive


def pid_after(manager, before):
    """Once systemd has heard that the next one is ready."""
    eventually(lambda: manager.show("MainPID") not in ("0", str(before)) and manager.show("SubState") == "running", 40)
    return int(manager.show("MainPID"))


def test_the_service_is_installed_restarted_watched_and_removed(manager, telegram):
    installed = manager.cli("service", "install")
    assert installed.returncode == 0, installed.stderr
    first = pid_after(manager, 0)
    telegram.ask("!V=kept; cat /proc/self/cgroup", "/friday-keeper-")
    telegram.ask("!id -un; grep NoNewPrivs /proc/self/status", "nobody\nNoNewPrivs:")

    manager.add_to_unit("WatchdogSec=3\nWatchdogSignal=SIGKILL")
    os.kill(first, signal.SIGKILL)
    second = pid_after(manager, first)
    assert manager.show("NRestarts") == "1"
    telegram.ask("!sleep 5; echo outlasted the watchdog", "outlasted the watchdog\n[exit 0]")
    assert manager.show("MainPID") == str(second)
    os.kill(second, signal.SIGSTOP)
    third = pid_after(manager, second)

    telegram.ask("!echo begun; until [ -e go ]; do sleep 0.02; done; echo $V", "begun")
    assert manager.run("systemctl", "--user", "restart", "friday").returncode == 0
    third = pid_after(manager, third)
    (manager.friday.home / "go").touch()
    telegram.expect("begun\nkept\n[exit 0]")

    telegram.ask("!nohup sleep 100 & echo $! > job; disown", "[exit 0]")
    job = int((manager.friday.home / "job").read_text())
    assert is_alive(job)
    assert manager.cli("service", "uninstall").returncode == 0
    assert not is_alive(third) and not is_alive(job)
    assert manager.show("LoadState") == "not-found"


def test_restart_keeps_the_unit_active(manager, telegram):
    assert manager.cli("service", "install").returncode == 0
    telegram.ask("!kept=yes", "[exit 0]")
    telegram.ask("/restart", "Restarted.")
    telegram.ask("!echo $kept", "yes")
    assert [manager.show(name) for name in ("ActiveState", "NRestarts")] == ["active", "0"]


def test_a_fault_in_who_may_act_is_not_restarted(manager):
    assert manager.cli("service", "install").returncode == 0
    with (manager.friday.data / "config.yaml").open("a") as config:
        config.write("auto_lock_minutes: soon\n")
    assert manager.run("systemctl", "--user", "restart", "friday").returncode != 0
    assert [manager.show(name) for name in ("ExecMainStatus", "SubState")] == ["78", "failed"]


def test_a_revoked_token_is_not_installed(manager):
    manager.friday.env["FRIDAY_TELEGRAM_TOKEN"] = "123456:revoked"
    refused = manager.cli("service", "install")
    assert (refused.returncode, manager.show("LoadState")) == (78, "not-found")
    assert "running" not in refused.stdout


def test_friday_restarts_itself_and_leaves_no_core_file(manager, telegram):
    assert manager.cli("service", "install").returncode == 0
    manager.add_to_unit("LimitCORE=infinity")
    first = pid_after(manager, 0)
    answer = telegram.expect(
        "Restarting now", telegram.press(telegram.ask("restart the friday service", "Shall"), "Approve")
    )
    second = pid_after(manager, first)
    telegram.expect("online", answer)
    telegram.ask("calculate 6 * 7", "42")
    assert "Interrupted" not in telegram.everything_sent()
    assert re.search(r"core file size +0 ", Path(f"/proc/{second}/limits").read_text())


def test_crash_loops_aliases_and_user_units_alert_and_are_mended_from_the_alert(manager, telegram):
    home = manager.friday.home
    works = f"ExecStart=/bin/sh -c 'test -e {home}/mended || exit 3; exec sleep 100'"
    manager.add_unit("web.service", f"[Service]\n{works}\n")
    (manager.friday.folder / "units/www.service").symlink_to("web.service")
    looping = "ExecStart=/bin/sh -c 'sleep 0.3; exit 1'\nRestart=always\nRestartSec=10ms"
    manager.add_unit("loop.service", f"[Unit]\nStartLimitIntervalSec=0\n[Service]\n{looping}\n")
    assert manager.cli("service", "install").returncode == 0
    telegram.ask("/trigger unit www fails, checked every 1 second", "Trigger set")
    manager.systemctl("start", "web")
    alert = telegram.expect("🔴 web.service has failed (exit 3).")
    assert list(alert.buttons) == ["📜 Logs", "🔄 Restart", "🔍 Check now", "🔕 Mute 1 h"]
    telegram.ask("any failed services?", "🔴 web.service (your own)")
    (home / "mended").touch()
    question = telegram.expect("That is your own web.service", telegram.press(alert, "Restart"))
    telegram.expect("Restarted web.service", telegram.press(question, "Approve"))
    telegram.expect("🟢 web.service is active.")

    telegram.ask("/trigger unit loop fails, checked every 1 second", "Trigger set")
    manager.systemctl("start", "loop")
    telegram.expect(re.compile(r"🔴 loop.service .*keeps restarting"))
    sent = telegram.ask("/trigger any unit fails, checked every 1 second", "Trigger set")
    telegram.expect(re.compile(r"🔴 loop.service .*keeps restarting"), sent)
    manager.systemctl("stop", "loop")
    telegram.expect("loop.service is inactive")
