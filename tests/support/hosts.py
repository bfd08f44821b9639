"""Other machines: each a real sshd in network, mount and process namespaces of its own. This needs root."""

import contextlib
import ctypes
import os
import queue
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import psutil

from tests.support.process import ROOT, eventually

USER, UID, PASSWORD = "admin", 4242, "correct-horse"
OLD_PYTHON = Path(os.environ.get("OLD_PYTHON", "/var/tmp/friday-python38/bin/python3.8"))
_CLONE_NEWNET = 0x40000000


def new_key(path):
    for old in (path, path.with_suffix(".pub")):
        old.unlink(missing_ok=True)
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", path], check=True)
    return path.with_suffix(".pub").read_text().strip()


class Cable:
    """Carries a loopback port here to port 22 in a host's network. It can be slow, cut, or silent."""

    def __init__(self, pid, delay=0.0):
        self.delay = delay
        self.is_plugged = True
        self.is_silent = False
        self._ends = []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._serve, args=(pid,), daemon=True).start()

    def _serve(self, pid):
        # Only this thread enters the host's network.
        with open(f"/proc/{pid}/ns/net") as network:
            assert ctypes.CDLL(None).setns(network.fileno(), _CLONE_NEWNET) == 0
        with contextlib.suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                if not self.is_plugged:
                    near.close()
                    continue
                far = socket.create_connection(("127.0.0.1", 22))
                self._ends += [near, far]
                for source, target in ((near, far), (far, near)):
                    source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    on_its_way = queue.SimpleQueue()
                    threading.Thread(target=self._take, args=(source, on_its_way), daemon=True).start()
                    threading.Thread(target=self._give, args=(target, on_its_way), daemon=True).start()

    def _take(self, source, on_its_way):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                if not self.is_silent:
                    on_its_way.put((time.monotonic() + self.delay, data))
        on_its_way.put((0, b""))

    def _give(self, target, on_its_way):
        with contextlib.suppress(OSError):
            while (sent := on_its_way.get())[1]:
                time.sleep(max(sent[0] - time.monotonic(), 0))
                target.sendall(sent[1])
            target.shutdown(socket.SHUT_RDWR)

    def cut(self, *, for_good=False):
        self.is_plugged = not for_good
        while self._ends:
            with contextlib.suppress(OSError), self._ends.pop() as end:
                end.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.cut(for_good=True)
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()


class Host:
    def __init__(self, folder, name, login_key, *, python="/usr/bin/python3", shell="/bin/bash", delay=0.0):
        """With no `python`, its PATH holds only a few programs."""
        self.folder, self.name = folder, name
        self.home, self.bin = folder / "home", folder / "bin"
        for made in (self.home, self.bin, folder / "etc"):
            made.mkdir(parents=True)
        os.chown(self.home, UID, UID)
        programs = {"python3": python} if python else {each: shutil.which(each) for each in ("sh", "hostname", "sleep")}
        for program, path in programs.items():
            (self.bin / program).symlink_to(path)
        self._write_accounts(shell)
        self.key = new_key(folder / "key")
        (folder / "authorized_keys").write_text(login_key)
        (folder / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1\nHostKey {folder}/key\nAuthorizedKeysFile {folder}/authorized_keys\n"
            "StrictModes no\nUsePAM no\nPasswordAuthentication no\nPidFile none\nAcceptEnv *\n"
            f"SetEnv PATH={self.bin}{':/usr/bin:/bin' if python else ''}\n"
        )
        self.cable = None
        self._delay = delay
        self._boot()

    def _write_accounts(self, shell):
        etc = self.folder / "etc"
        hashed = subprocess.check_output(["openssl", "passwd", "-6", PASSWORD], text=True).strip()
        (etc / "passwd").write_text(Path("/etc/passwd").read_text() + f"{USER}:x:{UID}:{UID}::{self.home}:{shell}\n")
        (etc / "group").write_text(Path("/etc/group").read_text() + f"{USER}:x:{UID}:\n")
        (etc / "shadow").write_text(f"root:*:19000::::::\n{USER}:{hashed}:19000::::::\n")
        (etc / "sudoers").write_text(f"Defaults timestamp_timeout=0, !fqdn, use_pty\n{USER} ALL=(ALL) ALL\n")
        (etc / "sudoers").chmod(0o440)
        (etc / "shadow").chmod(0o600)
        (etc / "hosts").write_text(f"127.0.0.1 localhost {self.name}\n")

    def _boot(self):
        namespaces = ["unshare", "--net", "--mount", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]
        command = [*namespaces, ROOT / "tests/support/host_init", self.folder, self.name]
        self._process = subprocess.Popen(command, env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"})
        log = self.folder / "sshd.log"
        eventually(lambda: log.exists() and "listening" in log.read_text())
        self.cable = Cable(self._process.pid, self._delay)

    def program(self, name, script):
        (self.bin / name).write_text(f"#!/bin/bash\n{script}\n")
        (self.bin / name).chmod(0o755)

    def write(self, name, content):
        path = self.home / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        os.chown(path, UID, UID)
        return path

    def processes(self, word=""):
        """Those of its user."""
        found = []
        for process in psutil.Process(self._process.pid).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                if process.uids().real == UID and word in " ".join(process.cmdline()) and process.status() != "zombie":
                    found.append(process)
        return found

    def keepers(self):
        return self.processes("friday-keeper")

    def close(self):
        self.cable.close()
        self._process.kill()
        self._process.wait()


class Lab:
    """The hosts, and the SSH config and keys of whoever reaches them."""

    def __init__(self):
        # Not under tmp_path, which only root may enter.
        self.folder = Path(tempfile.mkdtemp(prefix="lab-"))
        self.folder.chmod(0o755)
        self.hosts = {}
        self.config, self.known_hosts = self.folder / "ssh_config", self.folder / "known_hosts"
        self._login_key = new_key(self.folder / "login")
        self.known_hosts.touch()
        self.config.write_text(
            f"HostName 127.0.0.1\nUser {USER}\nIdentityFile {self.folder}/login\nIdentitiesOnly yes\n"
            f"UserKnownHostsFile {self.known_hosts}\nGlobalKnownHostsFile /dev/null\nSendEnv *\n"
        )

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for host in self.hosts.values():
            host.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def add(self, name, *, known=True, **traits):
        self.hosts[name] = host = Host(self.folder / name, name, self._login_key, **traits)
        with self.config.open("a") as config:
            config.write(f"Host {name}\n  Port {host.cable.port}\n  HostKeyAlias {name}\n")
        if known:
            self.remember(name, host.key)
        return host

    def remember(self, name, key):
        with self.known_hosts.open("a") as known_hosts:
            known_hosts.write(f"{name} {key}\n")

    def settings(self):
        return {"hosts": ",".join(self.hosts), "ssh_config": self.config}
