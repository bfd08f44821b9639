import json
import os
import re
import shutil
import subprocess
import tempfile

import pytest

PODMAN_SETTINGS = """
[containers]
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
"""


@pytest.fixture
def podman(root, stopped):
    """The real one, with a store of its own, and containers that borrow this machine's programs."""
    if not (shutil.which("podman") and shutil.which("runc")):
        pytest.skip("needs podman and runc")
    folder = stopped.folder
    stopped.program("docker", "")
    (folder / "containers.conf").write_text(PODMAN_SETTINGS)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as short:
        own = f"--root {folder}/store --runroot {short}/run --tmpdir {short}/tmp --storage-driver vfs"
        stopped.program("podman", f'CONTAINERS_CONF={folder}/containers.conf exec {shutil.which("podman")} {own} "$@"')

        def run(*args):
            return subprocess.run([stopped.bin / "podman", *args], capture_output=True, text=True)

        def start(name, script, *flags):
            (folder / name).mkdir()
            borrowed = [f"-v{path}:{path}:ro" for path in ("/usr", "/bin", "/lib", "/lib64") if os.path.exists(path)]
            flags = ["--network", "none", "--stop-timeout", "0", "--log-driver", "k8s-file", *borrowed, *flags]
            started = run("run", "-d", "--name", name, *flags, "--rootfs", folder / name, "/bin/sh", "-c", script)
            if started.returncode:
                pytest.skip(f"podman cannot run a container here: {started.stderr}")

        run.start = start
        yield run
        stopped.stop()
        run("rm", "--all", "--force")


def test_a_container_that_stops_is_mended_from_the_alert(podman, stopped, telegram):
    podman.start("media-jellyfin-1", "echo serving; echo low on disk >&2; exec sleep 100")
    stopped.start()
    telegram.ask("/containers", "🟢 media-jellyfin-1 running")
    telegram.ask("tell me when jellyfin is down, checked every 1 second", "container media-jellyfin-1 stops")
    podman("kill", "media-jellyfin-1")
    alert = telegram.expect("🔴 Container media-jellyfin-1 has stopped: exited (exit 137).")
    assert "serving" in telegram.expect("low on disk", telegram.press(alert, "Logs")).text
    question = telegram.expect("That is Podman's media-jellyfin-1", telegram.press(alert, "Restart"))
    telegram.expect("Restarted media-jellyfin-1", telegram.press(question, "Approve"))
    telegram.expect("🟢 Container media-jellyfin-1 is running.")
    podman("rm", "--force", "media-jellyfin-1")
    telegram.expect(re.compile("🔴 Container media-jellyfin-1 (is gone|has stopped)"), question)


def test_a_container_that_keeps_restarting(podman, stopped, telegram):
    podman.start("flaky", "sleep 0.5; exit 1", "--restart", "on-failure:60")
    stopped.start()
    telegram.ask("/trigger container flaky keeps restarting, checked every 2 seconds", "Trigger set")
    telegram.expect(re.compile("🔴 Container flaky (keeps restarting|has stopped)"), timeout=40)


def docker_with(friday, **states):
    described = [{"Name": f"/{name}", "RestartCount": 0, "State": state} for name, state in states.items()]
    (friday.folder / "next").write_text(json.dumps(described))
    (friday.folder / "next").replace(friday.folder / "containers")
    if "ps" not in (friday.bin / "docker").read_text():
        friday.program("docker", f"[[ $1 == ps ]] && echo 1 || cat {friday.folder}/containers")


def test_any_of_dockers_containers_and_each_further_one(stopped, telegram):
    running, ended = {"Status": "running", "Health": {"Status": "healthy"}}, {"Status": "exited", "ExitCode": 137}
    docker_with(stopped, db=running, web=running, old=ended)
    stopped.start()
    confirmation = telegram.ask("/trigger any container stops, checked every 1 second", "Trigger set")
    telegram.expect("✅ No container is failing", telegram.press(confirmation, "Check now"))
    ailing = {"Status": "running", "Health": {"Status": "unhealthy"}}
    docker_with(stopped, db=ailing, web=running, old=ended)
    first = telegram.expect("🔴 Container db is unhealthy.")
    docker_with(stopped, db=ailing, web=ended | {"OOMKilled": True}, old=ended)
    telegram.expect("Container web has stopped: exited (exit 137, out of memory).")
    docker_with(stopped, db=ailing, web=running, old=ended)
    telegram.expect("🟢 No longer failing: web.\nStill: Container db is unhealthy.")
    telegram.expect("That is Docker's db", telegram.press(first, "Restart"))
    telegram.ask("/trigger container nosuch stops", "no container named nosuch")


def test_an_engine_that_refuses_is_not_taken_for_a_stopped_container(friday, telegram):
    friday.program("docker", "echo permission denied >&2; exit 1")
    telegram.ask("/trigger container db stops", "docker failed: permission denied")
