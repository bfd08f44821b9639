"""A real systemd user manager, for an unprivileged user."""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from tests.support.process import ROOT, Friday, eventually


class Manager:
    def __init__(self, friday, process):
        self.friday, self.process = friday, process

    def run(self, *command):
        enter = ["nsenter", "--target", str(self.process.pid), "--mount", "--wd"]
        as_nobody = ["setpriv", "--reuid", "nobody", "--regid", "nogroup", "--clear-groups"]
        return subprocess.run([*enter, *as_nobody, *command], env=self.friday.env, capture_output=True, text=True)

    def cli(self, *args):
        return self.run(sys.executable, "-m", "friday", *args)

    def add_unit(self, name, text):
        (self.friday.folder / "units" / name).write_text(text)
        assert self.systemctl("daemon-reload").returncode == 0

    def systemctl(self, *args):
        return self.run("systemctl", "--user", *args)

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


@contextlib.contextmanager
def user_manager(telegram):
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
