"""The unit under a real systemd, as an unprivileged user."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from tests.support.process import ROOT, Friday, eventually, is_alive

pytestmark = pytest.mark.skipif(not os.path.exists("/lib/systemd/systemd"), reason="needs systemd")


class Manager:
    def __init__(self, friday, process):
        self.friday, self.process = friday, process

    def run(self, *command):
        enter = ["nsenter", "--target", str(self.process.pid), "--mount", "--wd"]
        as_nobody = ["setpriv", "--reuid", "nobody", "--regid", "nogroup", "--clear-groups"]
        return subprocess.run([*enter, *as_nobody, *command], env=self.friday.env, capture_output=True, text=True)

    def cli(self, *args):
        return self.run(sys.executable, "-m", "friday", *args)

    def show(self, name):
        return self.run("systemctl", "--user", "show", "--value", "--property", name, "friday").stdout.strip()

    def add_to_unit(self, line):
        (folder := self.friday.home / ".config/systemd/user/friday.service.d").mkdir()
        (folder / "test.conf").write_text(f"[Service]\n{line}\n")
        assert self.run("systemctl", "--user", "daemon-reload").returncode == 0


def own_cgroup():
    mount = next(found.mountpoint for found in psutil.disk_partitions(all=True) if found.fstype == "cgroup2")
    path = next(line[3:] for line in Path("/proc/self/cgroup").read_text().splitlines() if line.startswith("0::"))
    return Path(mount + path)


@pytest.fixture
def manager(root, telegram):
    # Not under tmp_path, which only root may enter.
    with tempfile.TemporaryDirectory() as folder:
        friday = Friday(folder, telegram)
        (friday.bin / "systemctl").unlink()
        for name in ("run", "units"):
            (friday.folder / name).mkdir()
        for target in ("default", "basic", "shutdown"):
            (friday.folder / "units" / f"{target}.target").write_text("[Unit]\n")
        shutil.copy("/usr/lib/systemd/user/app.slice", friday.folder / "units")
        subprocess.run(["chown", "-R", "nobody", folder], check=True)
        friday.env["XDG_RUNTIME_DIR"] = f"{folder}/run"
        (cgroup := own_cgroup() / f"friday-test-{os.getpid()}").mkdir()
        # The manager has none of FRIDAY's variables, and no units but these.
        env = {name: friday.env[name] for name in ("HOME", "XDG_RUNTIME_DIR")}
        env["SYSTEMD_UNIT_PATH"] = f"{friday.home}/.config/systemd/user:{folder}/units"
        env |= {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "FRIDAY_VENV": sys.prefix}
        process = subprocess.Popen([ROOT / "tests/support/user_systemd", cgroup], env=env, cwd=ROOT)
        try:
            eventually((friday.folder / "run/systemd/private").exists)
            yield Manager(friday, process)
        finally:
            process.kill()
            process.wait()
            for members in cgroup.rglob("cgroup.procs"):
                for pid in members.read_text().split():
                    subprocess.run(["kill", "-KILL", pid], capture_output=True)
            eventually(lambda: "populated 0" in (cgroup / "cgroup.events").read_text())
            for group, _, _ in os.walk(cgroup, topdown=False):
                os.rmdir(group)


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


def test_a_fault_in_the_settings_is_not_restarted(manager):
    assert manager.cli("service", "install").returncode == 0
    with (manager.friday.data / "config.yaml").open("a") as config:
        config.write("timezone: Nowhere/Land\n")
    assert manager.run("systemctl", "--user", "restart", "friday").returncode != 0
    assert [manager.show(name) for name in ("ExecMainStatus", "SubState")] == ["78", "failed"]
