"""How the machine is doing."""

import contextlib
import os
import socket
import time

from actors.common.machine.gauges import battery, hottest
from actors.common.runtime.clock import local
from actors.common.runtime.spool import spool
from actors.common.runtime.task import Task
from actors.common.text.formatting import bold, code, lines, say
from actors.common.text.quantities import bar, count, duration, size
from actors.common.toolkit.phrases import HERE, MACHINE, MY, NOW, SHOW, phrase
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import Offer, tool
from actors.messages import NO_EFFECTS, Body, Button, Reply
from actors.tools.actor import load_of, painter_of

_PARTS = r"(?:cpu|processor|ram|memory|swap|battery)"
_SPACE = r"(?:(?:disk|drive|hard drive|storage|ssd) space|space|storage|disk)"


def _gauge(name: str, percent: float, detail: str = "") -> Body:
    return (code(f"{name:<5}{bar(percent)} {percent:3.0f}%"), f" {detail}" if detail else "")


def _sensors() -> list[str]:
    found = []
    if charge := battery():
        left = f", {duration(charge.secsleft)} left" if charge.secsleft > 0 else ""
        found.append(f"🔋 Battery {charge.percent:.0f}%{', plugged in' if charge.power_plugged else left}")
    if (degrees := hottest()) is not None:
        found.append(f"🌡 Hottest sensor {degrees:.0f} °C")
    return found or ["No battery or temperature sensor."]


@tool(
    NO_EFFECTS,
    "CPU, memory, disk, battery and temperature",
    first_step=True,
    offer=Offer.IF_ROOM,
    command="health",
    example="how's my system?",
    phrases=(
        phrase(
            rf"how is {MY}(?:{MACHINE}|{_PARTS})(?: doing| running| looking| holding up| performing)?{NOW}(?: today)?"
        ),
        phrase(
            rf"(?:{SHOW}|send me |run |do )(?:an? |{MY})(?:{MACHINE}(?:'s)? )"
            rf"(?:health|status|stats|load|resources|info|usage)(?: check| report)?{NOW}"
        ),
        phrase(
            rf"{SHOW}{MY}(?:health|status|state|load) (?:of|on) {MY}{MACHINE}{NOW}|(?:run a |do a )?health(?: check)?"
        ),
        phrase(
            rf"is {MY}{MACHINE} (?:ok|okay|healthy|alright|overloaded|overheating|under load|busy){NOW}"
            rf"|check (?:on )?{MY}{MACHINE}"
        ),
        phrase(
            rf"{SHOW}{MY}(?:current |free )?{_PARTS}(?: and {_PARTS})?"
            rf"(?: (?:usage|use|load|level|status|utili[sz]ation|percentage|temp|temperature))?{HERE}"
        ),
        phrase(
            rf"how much (?:free )?{_PARTS} "
            rf"(?:is (?:free|left|used|in use|available|being used)|do i have(?: left| free)?|am i using){HERE}"
        ),
        phrase(
            rf"how (?:hot|warm|busy) is {MY}(?:{MACHINE}|cpu|processor){NOW}"
            rf"|{SHOW}{MY}(?:load average|resource usage){HERE}"
        ),
    ),
)
def system_health(task: Task) -> Reply:
    import psutil

    memory, swap, disk = psutil.virtual_memory(), psutil.swap_memory(), psutil.disk_usage("/")
    rows = [
        (bold(socket.gethostname()), f" · up {duration(time.time() - psutil.boot_time())}"),
        _gauge("CPU", load_of(task).cpu_percent()),
        _gauge("RAM", memory.percent, f"{size(memory.available)} free"),
        _gauge("Swap", swap.percent) if swap.total else None,
        _gauge("Disk", disk.percent, f"{size(disk.free)} free"),
    ]
    load = f"Load {' '.join(f'{value:.2f}' for value in os.getloadavg())} on {count(os.cpu_count() or 1, 'core')}"
    return Reply(lines(*rows, load, *_sensors()), buttons=((Button("📈 Last hours", "health_chart", ""),),))


@tool(
    NO_EFFECTS,
    "A picture of the last hours' CPU, memory and disk",
    button=True,
    example="show a cpu graph",
    phrases=(phrase(rf"{SHOW}(?:an? |{MY})(?:{_PARTS}|health|load|usage) (?:graph|chart|history)"),),
)
def health_chart(task: Task, *, choice: str = "") -> Reply:
    minutes = list(load_of(task).history)
    if len(minutes) < 2:
        raise Refusal("I take a reading each minute, and have run too briefly to draw one. Try in two minutes.")
    first, last = (f"{local(task.shared, minute.at):%H:%M}" for minute in (minutes[0], minutes[-1]))
    series = {name: [getattr(minute, name) for minute in minutes] for name in ("cpu", "memory", "disk")}
    picture = spool(task.settings, "load.png", b"", photo=True)
    painter_of(task).call(task, "draw", 30, series=series, first_time=first, last_time=last, path=picture.path)
    span = duration(minutes[-1].at - minutes[0].at)
    return Reply((f"The last {span}: 🔴 CPU  🔵 memory  🟢 disk",), files=(picture,))


@tool(
    NO_EFFECTS,
    "Time since the machine started",
    example="what's the uptime?",
    phrases=(
        phrase(rf"{SHOW}{MY}(?:{MACHINE}(?:'s)? )?up ?time{HERE}"),
        phrase(rf"how long has {MY}{MACHINE} been (?:up|on|running)(?: for)?"),
        phrase(rf"when (?:did|was) {MY}(?:{MACHINE} (?:last )?(?:re)?(?:boot|start)(?:ed)?|last (?:re)?boot)"),
    ),
)
def uptime(task: Task) -> Reply:
    import psutil

    booted = psutil.boot_time()
    return say(f"Up {duration(time.time() - booted)}, since {local(task.shared, booted):%a %d %b %H:%M}.")


@tool(
    NO_EFFECTS,
    "Free space on each disk",
    command="disk",
    example="how much disk space is left?",
    phrases=(
        phrase(
            rf"{SHOW}{MY}(?:free |available )?"
            rf"(?:(?:disk|drive|storage) (?:space|usage|use|status)(?: left)?|disks?|drives|free space|storage){HERE}"
        ),
        phrase(
            rf"how much (?:free )?{_SPACE}(?: (?:is(?: there)?|do i have|have i got|am i using))?"
            rf"(?: (?:left|free|available|used|remaining))?(?: on {MY}(?:disk|drive)s?)?{HERE}"
        ),
        phrase(
            rf"(?:how full (?:is|are) {MY}(?:hard )?(?:disk|drive)s?"
            rf"|is {MY}(?:disk|drive) (?:almost |nearly )?full|am i (?:running )?(?:out of|low on) {_SPACE}){NOW}"
        ),
    ),
)
def disks(task: Task) -> Reply:
    import psutil

    rows: list[Body] = []
    # A device is listed once, at its shortest mount point; snaps and other images are always full.
    mounts = sorted(psutil.disk_partitions(), key=lambda mount: -len(mount.mountpoint))
    points = {mount.device: mount.mountpoint for mount in mounts if mount.fstype not in ("squashfs", "iso9660")}
    for point in sorted({"/", *points.values()}):
        with contextlib.suppress(OSError):
            usage = psutil.disk_usage(point)
            gauge = code(f"{bar(usage.percent)} {usage.percent:3.0f}%")
            rows.append((bold(point), "\n", gauge, f" {size(usage.free)} free of {size(usage.total)}"))
    return Reply(lines(*rows))
