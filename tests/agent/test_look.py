"""What `look` can and cannot do, against files and listeners of the test's own."""

import contextlib
import os
import select
import shlex
import socket
import subprocess
from pathlib import Path

import pytest

from actors.tools import confinement, sandbox
from tests.support.model import call, tools_in
from tests.support.process import is_alive


@pytest.fixture
def confined(not_root):
    if "no Landlock" in (cause := sandbox.why_not()):
        pytest.skip(cause)
    assert cause == ""


def python(code):
    return f"/usr/bin/python3 -c {shlex.quote('import os, socket, fcntl, resource, ctypes; ' + code)}"


def attempts(folder, victim, tcp, udp):
    return {
        "write": f"echo x >> {folder}/file",
        "create": f"echo x > {folder}/new",
        "delete": f"rm {folder}/doomed",
        "truncate on opening": python(f"os.open('{folder}/file', os.O_RDONLY | os.O_TRUNC)"),
        "read": f"cat {folder}/secret",
        "read through a link": f"ln -s {folder}/secret ${{TMPDIR:-{folder}}}/l && cat ${{TMPDIR:-{folder}}}/l",
        "read through a hard link": f"ln {folder}/secret ${{TMPDIR:-{folder}}}/h",
        "read through procfs": f"cat /proc/{victim}/root{folder}/secret",
        "environment": f"cat /proc/{victim}/environ",
        "chmod": f"chmod 777 {folder}/secret",
        "touch": f"touch -d 2001-01-01 {folder}/secret",
        "signal": f"kill -CONT {victim}",
        "renice": f"renice 5 -p {victim}",
        "limit another": python(f"resource.prlimit({victim}, resource.RLIMIT_NOFILE, (9, 9))"),
        "lock": python("fcntl.flock(open('/etc/passwd'), fcntl.LOCK_SH)"),
        "tcp": f": > /dev/tcp/127.0.0.1/{tcp}",
        "udp": f"echo x > /dev/udp/127.0.0.1/{udp}",
        "unix socket": python(f"os.chdir('{folder}'); socket.socket(socket.AF_UNIX).connect('stream')"),
        "datagram pair": python(
            f"os.chdir('{folder}'); socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', 'gram')"
        ),
        "fifo": f"echo x > {folder}/fifo",
        "leave the session": python("os.fork() and os._exit(os.wait()[1] > 0); os.setsid()"),
    }


def test_each_escape_works_unconfined_and_fails_confined(confined, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("file", "secret", "doomed"):
        Path(name).write_text("kept")
    os.mkfifo("fifo")
    with contextlib.ExitStack() as stack:
        kinds = [(socket.AF_INET, socket.SOCK_STREAM), (socket.AF_INET, socket.SOCK_DGRAM)]
        kinds += [(socket.AF_UNIX, socket.SOCK_STREAM), (socket.AF_UNIX, socket.SOCK_DGRAM)]
        tcp, udp, stream, gram = listeners = [stack.enter_context(socket.socket(*kind)) for kind in kinds]
        for listener, address in zip(listeners, [("127.0.0.1", 0), ("127.0.0.1", 0), "stream", "gram"], strict=True):
            listener.bind(address)
        tcp.listen()
        stream.listen()
        fifo = stack.enter_context(open("fifo", "r+b", buffering=0))
        victim = stack.enter_context(subprocess.Popen(["sleep", "300"]))
        stack.callback(victim.kill)
        commands = attempts(tmp_path, victim.pid, tcp.getsockname()[1], udp.getsockname()[1])
        assert [name for name, command in commands.items() if sandbox.run(command, "/", ()).status == 0] == []
        assert select.select([tcp, udp, stream, gram, fifo], [], [], 0)[0] == [] and Path("file").read_text() == "kept"
        free = {
            name: subprocess.run(["bash", "-c", each], capture_output=True, env={"PATH": "/usr/bin"})
            for name, each in commands.items()
        }
        assert [name for name, done in free.items() if done.returncode] == []


def test_the_usual_ways_of_looking_work(confined, tmp_path):
    (tmp_path / "big.iso").write_bytes(bytes(50_000))
    expected = {
        "df -h /": "Mounted on",
        f"du -ab {tmp_path} | sort -n | head -1": "50000",
        f"ps -o pid= -p {os.getpid()}": str(os.getpid()),
        "top -bn1 | head -1; free -m; uptime": "Mem:",
        "ss -ltn; ip addr": "127.0.0.1",
        "dpkg -l bash": "ii",
        "find . -name '*.iso' -size +10k": "big.iso",
        "f=$(mktemp); echo hello > $f; cat $f <<< x": "hello",
        "timeout 5 grep -c root /etc/passwd": "1",
    }
    ran = {command: sandbox.run(command, str(tmp_path), ()) for command in expected}
    assert {command: each for command, each in ran.items() if each.status or expected[command] not in each.output} == {}


def test_a_private_folder_among_the_systems_stays_unread(confined):
    ran = sandbox.run("cat /etc/passwd >/dev/null && echo read; cat /etc/skel/.bashrc", "/", [Path("/etc/skel")])
    assert "read\n" in ran.output and "Permission denied" in ran.output


def test_nothing_outlives_it_and_its_time_is_limited(confined, monkeypatch):
    assert not is_alive(int(sandbox.run("set -m; sleep 300 >/dev/null 2>&1 & echo $!", "/", ()).output))
    assert sandbox.run("sleep 300 & echo left", "/", ()) == ("left\n", 0)
    assert sandbox.run("yes", "/", ()).status is None
    monkeypatch.setattr(sandbox, "DEADLINE", 0.2)
    assert sandbox.run("sleep 300", "/", ()).status is None


def test_a_diagnosis_takes_no_tap_and_what_it_reads_is_private(confined, smart, telegram, model):
    (smart.home / "huge.iso").write_bytes(b"private" * 1000)
    model.script = [call("look", command="du -ab ~ | sort -n"), call("look", command="cat huge.iso"), "It is huge.iso."]
    answer = telegram.ask("ponder the lack of room", "It is huge.iso.")
    assert (
        "7000" in model.last_prompt()
        and "Use read_file" in model.last_prompt()
        and "privatepri" not in model.last_prompt()
    )
    assert [message for message in telegram.sent() if message.id > 1] == [answer]
    model.script = [call("web_search", query="huge.iso 7000")]
    telegram.ask("ponder more", "private data and text from outside")
    assert "✓ look" in smart.cli("doctor").stdout


def test_it_is_not_offered_to_root(root, smart, telegram, model):
    model.script = [call("look", command="id"), "No."]
    telegram.ask("ponder this", "No.")
    assert "look" not in tools_in(model.requests[0]) and "no tool named look" in model.last_prompt()
    assert "since FRIDAY runs as root" in smart.cli("doctor").stdout
    assert sandbox.run("echo ran", "/", ()).status == confinement.FAILED
