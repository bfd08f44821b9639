import io
import itertools
import os
import re
import shutil
import struct
import subprocess
import sys
import threading
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from PIL import Image

from actors.common.machine.portable.mounts import disks_among
from actors.common.machine.portable.readings import Disk
from actors.tools import chart
from tests.support.process import eventually
from tests.support.sites import Site, open_meteo
from tests.tools.test_files import approved


def needs(*programs):
    return pytest.mark.skipif(not all(map(shutil.which, programs)), reason=f"needs {programs}")


def test_health_and_its_kin(friday, telegram):
    health = telegram.ask("how's my system?", "Load")
    assert re.search(r"CPU +[█░]{10} +\d+%\nRAM .*free\n(Swap.*\n)?Disk .*free", health.text)
    telegram.expect("too few", telegram.press(health, "Last hours"))
    telegram.ask("uptime", re.compile(r"Up \d.*since"))
    telegram.ask("/disk", "free of")
    telegram.ask("network usage", "lo: ↓")
    telegram.ask("which python version is installed?", "Python 3.")
    telegram.ask("pip list", "pykka 4.")


def test_the_chart_draws_each_series_at_its_height(tmp_path):
    series = {"cpu": [100, 100], "memory": [50, 50], "disk": [25, 25]}
    chart.Chart().draw([0, 60], series, "10:00", "10:01", str(tmp_path / "chart"))
    with Image.open(tmp_path / "chart") as image:
        drawn = [bytes(image.getpixel((300, y))).hex() for y in (20, 190, 275, 100)]
    assert drawn == ["e5484d", "1f6feb", "2ea043", "ffffff"]


def test_the_chart_comes_once_there_are_two_readings(friday, telegram):
    telegram.ask("show a cpu graph", "too few")
    minutes = itertools.count(1)

    def picture():
        friday.set_clock(61 * next(minutes))
        sent = telegram.say("show a cpu graph")
        return "The last" in telegram.expect(re.compile("too few|The last"), sent).text and sent

    _, content = telegram.expect_file(eventually(picture, 40)).file
    assert Image.open(io.BytesIO(content)).size == (chart.WIDTH, chart.HEIGHT)
    friday.kill()
    friday.start()
    telegram.ask("show a cpu graph", "The last")


def test_the_chart_leaves_a_gap_where_there_were_no_readings(tmp_path):
    series = {"cpu": [100] * 3, "memory": [50] * 3, "disk": [25] * 3}
    chart.Chart().draw([0, 240, 2400], series, "10:00", "10:40", str(tmp_path / "chart"))
    with Image.open(tmp_path / "chart") as image:
        assert [bytes(image.getpixel((x, 21))).hex() for x in (100, 300)] == ["e5484d", "ffffff"]


def test_a_disk_in_memory_is_listed(root, friday, telegram):
    (point := friday.folder / "ram").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1000k", "tmpfs", point], check=True)
    try:
        (point / "filler").write_bytes(bytes(920 << 10))
        assert re.search(rf"{point}\n[█░]+ +92%", telegram.ask("/disk", "free of").text)
        telegram.ask("/trigger any disk over 91%", "Trigger set")
        telegram.expect(f"Disk {point} is at 92%, over 91%")
    finally:
        subprocess.run(["umount", point], check=True)


def test_a_network_mount_that_hangs_is_listed_as_such():
    released = threading.Event()

    def measure(point):
        if point == "/mnt/nas":
            released.wait()
        return Disk(point, 10, 90, 100)

    mounts = [("nas:/", "/mnt/nas", "nfs4"), ("//pc/a", "/mnt/pc", "cifs"), ("tmpfs", "/run/lock", "tmpfs")]
    threads = threading.active_count()
    for _ in range(2):
        found = disks_among(mounts, {"ext4"}, measure)
        assert [(disk.point, disk.total) for disk in found] == [("/", 100), ("/mnt/nas", 0), ("/mnt/pc", 100)]
    assert threading.active_count() == threads + 1
    released.set()


def test_a_busy_process_is_found_and_killed(friday, telegram, tmp_path):
    name = f"hog{os.getpid()}"
    with subprocess.Popen([shutil.copy("/bin/bash", tmp_path / name), "-c", "while :; do :; done"]) as hog:
        try:
            eventually(lambda: name in telegram.ask("what's using all my CPU?", "Top processes").text)
            assert f"{name} ({hog.pid})" in approved(telegram, f"kill {name}", f"Ended: {hog.pid}")
        finally:
            hog.kill()
    telegram.ask(f"kill process {friday.process.pid}", "FRIDAY itself")


def test_weather_time_and_addresses(stopped, telegram):
    speed = {"/__down": lambda request: request.answer(bytes(min(int(request.query["bytes"]), 99_999))), "/__up": {}}
    with Site({**open_meteo(), "/ip": b"192.0.2.7\n", **speed}) as site:
        stopped.start(
            weather_url=site.url, geocoding_url=site.url, public_ip_url=f"{site.url}/ip", speed_test_url=site.url
        )
        telegram.ask("will it rain?", "For which city?")
        report = telegram.ask("Portland, ME", "Portland, Maine").text
        assert "🌧 rain, 21 °C" in report and "Tomorrow" in report and "Open-Meteo" in report
        telegram.ask("/weather tokyo", "22 °C")
        telegram.ask("/weather", "Portland, Maine")
        telegram.ask("/weather Nowhere", "could not find")
        telegram.ask("what's my public IP?", "Public: 192.0.2.7")
        telegram.ask("run a speed test", re.compile(r"↓ .* Mbit/s\n↑ .* Mbit/s\nLatency"))
        telegram.ask("/time Portland", "Oregon")
        site.requests.clear()
        before = datetime.now(ZoneInfo("Asia/Kolkata"))
        shown = telegram.ask("what time is it in India?", "IST").text[:5]
        assert shown in (f"{before:%H:%M}", f"{datetime.now(before.tzinfo):%H:%M}") and site.requests == []
        site.pages.clear()
        telegram.ask("/weather", "The weather service answered with an error (HTTP 404)")


@needs("ping")
def test_ping(friday, telegram):
    telegram.ask("ping 127.0.0.1", "3 received")
    telegram.ask("ping -f", "not a host name")


def test_notes_survive_a_restart(friday, telegram):
    telegram.ask("/note Größe <b>50%</b>", "note 1")
    telegram.ask("note that the key is in the shed", "note 2")
    friday.kill()
    friday.start()
    assert "shed" not in telegram.ask("/notes GRÖSSE", "1. Größe <b>50%</b>").text
    telegram.ask("delete note 1", "Deleted note 1")
    telegram.ask("delete note 1", "no note 1")


def test_the_environment_is_masked(stopped, telegram):
    stopped.env |= {"MY_API_KEY": "s3cr3t", "DATABASE_URL": "postgres://me:s3cr3t@db/x"}
    stopped.start()
    assert "s3cr3t" not in telegram.ask("show environment variables", "postgres://me:••••@db/x").text


def test_pip_install(stopped, telegram, tmp_path):
    import zipfile

    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    with zipfile.ZipFile(tmp_path / "tiny-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n")
        wheel.writestr("tiny-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("tiny-1.0.dist-info/RECORD", "")
    stopped.env |= {
        "PATH": f"{tmp_path}/venv/bin:{stopped.env['PATH']}",
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": str(tmp_path),
    }
    stopped.start()
    approved(telegram, "pip install tiny", "Successfully installed tiny-1.0")
    telegram.ask("pip list", "tiny 1.0")


SYSTEMCTL = """
case "$*" in
  "show -p "*" nginx"|"--user show -p "*" mine")
    printf 'Id=%s.service\\nDescription=D\\nLoadState=loaded\\nActiveState=active\\nSubState=running\\n' "${@: -1}";;
  *"show -p"*) echo LoadState=not-found;;
  *restart*) echo "$@" >> ~/restarts;;
  *) exit 1;;
esac
"""


def test_services(stopped, telegram):
    stopped.program("systemctl", SYSTEMCTL)
    stopped.program("journalctl", 'echo "log of $2"')
    stopped.program("sudo", '"$@"')
    friday = stopped.start()
    telegram.ask("is NGINX running?", "🟢 nginx.service")
    telegram.ask("is the other service up?", "no service named other")
    telegram.ask("show the nginx logs", "log of nginx.service")
    approved(telegram, "restart nginx", "Restarted")
    approved(telegram, "restart the mine service", "Restarted")
    assert (friday.home / "restarts").read_text() == "restart nginx.service\n--user restart mine.service\n"
    telegram.ask("/screenshot", "no desktop session")


@pytest.fixture
def display():
    read, write = os.pipe()
    command = ["Xvfb", "-displayfd", str(write), "-screen", "0", "640x480x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, pass_fds=[write], stderr=subprocess.DEVNULL) as server, open(read) as number:
        os.close(write)
        yield f":{number.readline().strip()}"
        server.terminate()


@needs("Xvfb", "xclip")
def test_an_x11_desktop(stopped, telegram, display):
    stopped.env["DISPLAY"] = display
    stopped.program("xdg-open", 'echo "$DISPLAY $1" > ~/opened')
    friday = stopped.start()
    picture = telegram.expect_file(telegram.say("take a screenshot"))
    assert (picture.kind, struct.unpack(">II", picture.file[1][16:24])) == ("photo", (640, 480))
    telegram.ask('copy "héllo; $(id)" to the clipboard', "Copied")
    eventually(lambda: telegram.ask("what's on my clipboard?", "").text == "héllo; $(id)")
    approved(telegram, "open example.org", "Opened")
    eventually(lambda: (friday.home / "opened").read_text() == f"{display} https://example.org\n")


def test_a_wayland_screenshot_that_is_refused_as_a_photo_goes_as_a_file(stopped, telegram):
    stopped.env["WAYLAND_DISPLAY"] = "wayland-test"
    stopped.program("grim", 'echo pixels > "$1"')
    stopped.start()
    assert telegram.expect_file(telegram.say("/screenshot")).kind == "document"
    assert telegram.refusals.pop()[0] == "sendPhoto"


@needs("pulseaudio", "pactl")
def test_volume_on_a_real_pulseaudio(stopped, telegram, tmp_path_factory):
    socket = tmp_path_factory.mktemp("pa") / "s"
    modules = ["-L", "module-null-sink", "-L", f"module-native-protocol-unix socket={socket} auth-anonymous=1"]
    env = {"HOME": str(socket.parent), "XDG_RUNTIME_DIR": str(socket.parent), "PATH": os.environ["PATH"]}
    with subprocess.Popen(
        ["pulseaudio", "-n", "--exit-idle-time=-1", *modules], env=env, stderr=subprocess.DEVNULL
    ) as server:
        try:
            eventually(socket.exists)
            stopped.env["PULSE_SERVER"] = f"unix:{socket}"
            stopped.program("wpctl", "exit 1")
            stopped.start()
            for request, reply in [
                ("/volume 30", "Volume 30%"),
                ("louder", "40%"),
                ("mute", "Muted"),
                ("/volume", "Muted (volume 40%)"),
                ("/volume 150", "0 to 100"),
            ]:
                telegram.ask(request, reply)
        finally:
            server.terminate()


@pytest.mark.parametrize(
    "program, report, command",
    [
        ("wpctl", "Volume: 0.40 [MUTED]", "set-volume @DEFAULT_AUDIO_SINK@ 30%"),
        ("amixer", "Mono: Playback 26 [40%] [-9dB] [off]", "-M set Master 30%"),
    ],
)
def test_volume_on_other_mixers(stopped, telegram, program, report, command):
    for other in ("wpctl", "pactl"):
        stopped.program(other, "exit 1")
    stopped.program(program, f'echo "{report}"; echo "$@" > ~/last')
    stopped.start()
    telegram.ask("volume down", "Muted (volume 30%)")
    assert (stopped.home / "last").read_text().strip() == command
