"""Other hosts, and many shells. It needs root, sshd and sudo."""

import os
import re
import subprocess
import time

from ops.measure.tools import (
    idle_cpu_percent,
    keeper_pss_mb,
    median_ms,
    peer_python,
    reply_seconds,
    report,
    round_trip_ms,
    running,
    tree_pss_mb,
)
from tests.support.hosts import Lab
from tests.support.telegram import OWNER

HOSTS = 20
LINK_MS = 50


def one_far_host():
    with Lab() as lab:
        host = lab.add("far", delay=LINK_MS / 2000)
        (host.home / "many").mkdir()
        for number in range(1000):
            host.write(f"many/{number}.txt", str(number))
        host.write("large.bin", os.urandom(40 << 20))
        with running(**lab.settings()) as (_, telegram):
            trips = round_trip_ms(telegram) + LINK_MS
            report(
                (f"first command over a {LINK_MS} ms link"),
                1000 * reply_seconds(telegram, "/on far !true", "[exit 0]"),
                "ms",
            )
            for text, expected in (("!true", "[exit 0]"), ("/disk", "free of"), ("/ls many", "1,000 items")):
                beyond = median_ms(lambda: reply_seconds(telegram, f"/on far {text}", expected), 40) - trips
                report(f"  {text}, beyond the link's and the API's round trips", beyond, "ms", "goal 10")
            for text, expected in (("!seq 1000000", "[exit 0]"), ("/get large.bin", "📎"), ("/get many", "📎")):
                report(f"  {text}", reply_seconds(telegram, f"/on far {text}", expected), "s")
            report("  the keeper there (PSS)", host.keepers()[0].memory_full_info().pss / 2**20, "MB", "goal 8")


def on_all(telegram):
    question = telegram.ask("/on all !echo hello", "Shall I")
    pressed = telegram.press(question, "Approve")
    return (
        telegram.expect(re.compile(rf"^🖥 .*, host{HOSTS - 1}\nhello\n\[exit 0\]$"), pressed, timeout=60).at - pressed.at
    )


def ansible_ms(lab):
    program = peer_python("ansible-core==2.19.15").with_name("ansible")
    settings = {
        "HOME": str(lab.folder),
        "PATH": "/usr/bin:/bin",
        "LANG": "C.UTF-8",
        "ANSIBLE_PIPELINING": "1",
        "ANSIBLE_PYTHON_INTERPRETER": "/usr/bin/python3",
        "ANSIBLE_SSH_ARGS": f"-F {lab.config} -o ControlMaster=auto -o ControlPersist=60s",
    }
    command = [program, "all", "-i", ",".join(lab.hosts), "-f", str(HOSTS), "-m", "shell", "-a", "echo hello"]

    def once():
        start = time.perf_counter()
        done = subprocess.run(command, env=settings, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert done.stdout.count("\nhello") == HOSTS, done.stdout + done.stderr
        return time.perf_counter() - start

    once()
    return median_ms(once, 5)


def many_hosts():
    with Lab() as lab:
        for number in range(HOSTS):
            lab.add(f"host{number}")
        with running(**lab.settings()) as (friday, telegram):
            telegram.ask("!true", "[exit 0]")
            time.sleep(2)
            before = tree_pss_mb(friday.process.pid)
            report(f"/on all over {HOSTS} hosts, cold", 1000 * on_all(telegram), "ms")
            ours = median_ms(lambda: on_all(telegram), 9)
            report("  warm", ours, "ms")
            report("  /hosts", median_ms(lambda: reply_seconds(telegram, "/hosts", f"host{HOSTS - 1}\nCPU"), 5), "ms")
            time.sleep(2)
            report(
                ("  memory here for each host (PSS)"),
                (tree_pss_mb(friday.process.pid) - before) / HOSTS,
                "MB",
                "goal 3",
            )
            report("  idle CPU here", idle_cpu_percent(friday.process.pid), "%")
        theirs = ansible_ms(lab)
        report(
            ("  ansible, pipelined, with its connections open"),
            theirs,
            "ms",
            f"{theirs / ours:.1f} times as long; goal 10",
        )


def many_shells():
    chats = [OWNER, *range(2000, 2031)]
    with running(telegram_chat_id=",".join(map(str, chats))) as (friday, telegram):
        for name, command, shown in (
            ("at rest", "!true", "[exit 0]"),
            ("each at a prompt", ("!read -p 'Name: '"), "Awaiting"),
        ):
            for chat in chats:
                telegram.ask(command, shown, chat=chat)
            time.sleep(20)
            report(f"32 shells {name}: CPU", idle_cpu_percent(friday.process.pid), "%", "goal 0.5")
        report("  their keeper (PSS)", keeper_pss_mb(friday), "MB", "goal 8")


def run():
    one_far_host()
    many_hosts()
    many_shells()
