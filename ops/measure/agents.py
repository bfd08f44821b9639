"""The hook of coding agents, and typing into a tmux pane."""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

from ops.measure.tools import median_ms, reply_seconds, report, running
from tests.support.tmux import Tmux

HOOK = [Path(sys.executable).with_name("friday"), "hook"]


def event(command):
    request = {"hook_event_name": "PermissionRequest", "tool_name": "Bash", "tool_input": {"command": command}}
    return json.dumps({"session_id": "s", "cwd": "/srv", **request}).encode()


def seconds(command, env):
    start = time.perf_counter()
    subprocess.run(command, input=event("true"), env=env, check=True)
    return time.perf_counter() - start


def asked(friday, telegram, number):
    start = time.perf_counter()
    with subprocess.Popen(HOOK, env=friday.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as job:
        job.stdin.write(event(f"make step{number}."))
        job.stdin.close()
        question = telegram.expect(f"step{number}.")
        posted = question.at - start
        time.sleep(0.2)
        pressed = telegram.press(question, "Allow")
        assert b"allow" in job.stdout.read()
        job.wait()
    return posted, time.perf_counter() - pressed.at


def run():
    with running(embedding_model="off") as (friday, telegram):
        # The classifier learns after the first start.
        time.sleep(10)
        usual = {name: value for name, value in friday.env.items() if name != "FRIDAY_HOME"}
        report("Python's own start and exit", median_ms(lambda: seconds([sys.executable, "-c", ""], usual), 15), "ms")
        report("the hook with away off", median_ms(lambda: seconds(HOOK, usual), 15), "ms", "goal 60")
        report("  with FRIDAY_HOME set", median_ms(lambda: seconds(HOOK, friday.env), 15), "ms", "goal 60")
        friday.cli("away", "on")
        posted, ended = zip(*(asked(friday, telegram, number) for number in range(11)), strict=True)
        report("launch to post", 1000 * statistics.median(posted), "ms", f"the first {1000 * posted[0]:.0f}; goal 150")
        report("tap to exit", 1000 * statistics.median(ended), "ms", "goal 50")
        tmux = Tmux(friday.env)
        try:
            tmux.expect(tmux.start("work"), "desk$")
            report("/attach to a screen", 1000 * reply_seconds(telegram, "/attach work", "desk$"), "ms")
            typed = [reply_seconds(telegram, f"echo $(({number}+1000))", f"100{number}") for number in range(9)]
            report("a typed line to its screen", 1000 * statistics.median(typed), "ms")
        finally:
            tmux.run("kill-server")
