"""The model's tools: taps for ten scripted diagnoses, and what `look` and MCP cost.

`look` is not offered to root, so as root run: ops/unprivileged .venv/bin/python -m ops.measure.bench model
"""

import contextlib
import json
import os
import subprocess
import sys
import time

import anyio
from mcp import Client, StdioServerParameters

from actors.tools import sandbox
from ops.measure.tools import median_ms, report, running
from tests.support.model import Model, call, calls
from tests.support.process import ROOT, eventually, free_port, is_listening


def look(command):
    return call("look", command=command)


def shell(command):
    return call("run_shell", command=command)


def cases(friday, started):
    """Each: the calls that find the cause, what shows it, and the calls that mend it. The faults are real but one."""
    home, port = friday.home, free_port()
    (home / "cache").mkdir()
    (home / "cache/huge.bin").write_bytes(bytes(30 << 20))
    (home / "spool").mkdir()
    for number in range(900):
        (home / f"spool/{number}").touch()
    (home / "backup.sh").write_text("true\n")
    (home / "current").symlink_to("release-9")
    (home / "app.conf").write_text("workers = 0\n")
    (home / "app.lock").touch()
    os.utime(home / "app.lock", (0, 0))
    friday.program("systemctl", 'printf "Id=web.service\\nDescription=Web\\nActiveState=failed\\nSubState=failed\\n"')
    friday.program("sudo", "true")
    busy = started(["bash", "-c", "while :; do :; done"])
    hungry = started([sys.executable, "-c", "import time; held = b'x' * 900_000_000; time.sleep(600)"])
    server = started([sys.executable, "-m", "http.server", "-b", "127.0.0.1", str(port)])
    eventually(lambda: is_listening(port))
    edit = call("edit_file", path="app.conf", old="workers = 0", new="workers = 4")
    return [
        ([look("ps -eo pid,pcpu,comm --sort=-pcpu | head")], f"{busy.pid} ", [shell(f"kill {busy.pid}")]),
        (
            [look("free -m"), look("ps -eo pid,rss --sort=-rss | head -5")],
            f"{hungry.pid} ",
            [shell(f"kill {hungry.pid}")],
        ),
        ([look("df -h ."), look("du -ah ~ | sort -h | tail")], "huge.bin", [shell("rm cache/huge.bin"), shell("df .")]),
        ([look("ss -ltn"), call("ports", port=port)], str(server.pid), [shell(f"kill {server.pid}")]),
        ([call("service_status", name="web")], "failed", [call("restart_service", name="web")]),
        ([look("df -i ."), look("du --inodes ~ | sort -n | tail -3")], "901", [shell("rm spool/*"), shell("ls spool")]),
        ([look("ls -l backup.sh")], "-rw-", [shell("chmod +x backup.sh"), shell("./backup.sh")]),
        ([look("find ~ -xtype l -ls")], "release-9", [shell("mkdir release-9")]),
        ([look("ls *.conf"), call("read_file", path="app.conf")], "workers = 0", [edit, shell("cat app.conf")]),
        ([look("stat -c '%n %y' *.lock")], "1970", [call("delete_file", path="app.lock")]),
    ]


def taps_until(telegram, text, ending):
    sent, taps = telegram.say(text), []

    def next_message():
        asked = (m for m in telegram.sent() if m.id > sent.id and m.id not in taps)
        return next((m for m in asked if m.text.startswith("🔐") or (ending in m.text and not m.is_live)), None)

    while ending not in (message := telegram.until(next_message)).text:
        taps.append(message.id)
        telegram.press(message, "✅")
    return len(taps)


def diagnoses():
    with Model() as model, running(**model.settings()) as (friday, telegram), contextlib.ExitStack() as stack:

        def started(command):
            process = stack.enter_context(
                subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            )
            stack.callback(process.kill)
            return process

        learning, mending, shown = [], [], 0
        for finding, evidence, cure in cases(friday, started):
            model.script = [*finding, "Found it.", calls(*cure), "Mended it."]
            learning.append(taps_until(telegram, "ponder what is wrong", "Found it."))
            shown += any(
                evidence in each["content"] for each in model.requests[-1]["messages"] if each["role"] == "tool"
            )
            mending.append(taps_until(telegram, "ponder a cure", "Mended it."))
        report("diagnoses whose cause reached the model", shown, "", "of 10")
        report("most taps to learn a cause", max(learning), "", "goal 0")
        report("most taps to mend one", max(mending), "", f"goal 1; fewest {min(mending)}")


def timed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


async def direct_ms(server):
    async with Client(StdioServerParameters(**server)) as client:
        times = []
        for _ in range(41):
            start = time.perf_counter()
            await client.call_tool("echo", {"text": "x"})
            times.append(time.perf_counter() - start)
    return 1000 * sorted(times)[20]


def servers():
    with Model() as model, running(**model.settings()) as (friday, telegram):
        (friday.folder / "description").write_text("Echoes")
        server = {
            "command": sys.executable,
            "args": [str(ROOT / "tests/support/mcp_server.py"), str(friday.folder), "98"],
        }
        (friday.data / "mcp.json").write_text(json.dumps({"mcpServers": {"own": server}}))
        telegram.ask("ponder gadget7 and gadget8", "Unscripted")
        report("first request with 100 MCP tools", model.sizes[0] / 1000, "KB", "goal 6")
        telegram.ask("/mcp trust own__echo", "unasked")

        def step_seconds(made):
            """From the model's call to the request that has its result."""
            times = []
            model.script = [
                lambda _, entry=entry: times.append(time.perf_counter()) or entry for entry in (made, "Over.")
            ]
            telegram.ask("/clear", "forgotten")
            telegram.ask("ponder this", "Over.")
            return times[1] - times[0]

        own = median_ms(lambda: step_seconds(call("calculate", expression="1+1")), 41)
        through = median_ms(lambda: step_seconds(call("own__echo", text="x")), 41)
        direct = anyio.run(direct_ms, server)
        report("a step with a tool of FRIDAY's own", own, "ms")
        report("a warm MCP call adds", through - own, "ms", f"goal 15; the SDK's call alone takes {direct:.1f}")


def run():
    if cause := sandbox.why_not():
        print(f"  (look is not measured, since {cause})")
    else:
        report("look runs `true`", median_ms(lambda: timed(lambda: sandbox.run("true", "/", ())), 41), "ms", "goal 80")
        diagnoses()
    servers()
