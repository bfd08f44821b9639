"""How the machine is doing."""

import time

from actors.common.machine.portable.readings import Health
from actors.common.runtime.clock import local
from actors.common.runtime.spool import spool
from actors.common.runtime.task import Task
from actors.common.text.formatting import bold, code, lines, one_line, say
from actors.common.text.quantities import bar, count, duration, size
from actors.common.toolkit.phrases import HERE, MACHINE, MY, NOW, SHOW, phrase
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import Offer, Reach, tool
from actors.messages import NO_EFFECTS, Body, Button, Reply
from actors.tools.actor import workers_of
from actors.tools.health_history import minutes_of

_PARTS = r"(?:cpu|processor|ram|memory|swap|battery)"
_SPACE = r"(?:(?:disk|drive|hard drive|storage|ssd) space|space|storage|disk)"


def _gauge(name: str, percent: float, detail: str = "") -> Body:
    return (code(f"{name:<5}{bar(percent)} {percent:3.0f}%"), f" {detail}" if detail else "")


def _sensors(health: Health) -> list[str]:
    found = []
    if charge := health.battery:
        left = f", {duration(charge.seconds_left)} left" if charge.seconds_left > 0 else ""
        found.append(f"🔋 Battery {charge.percent:.0f}%{', plugged in' if charge.is_plugged else left}")
    if health.hottest is not None:
        found.append(f"🌡 Hottest sensor {health.hottest:.0f} °C")
    return found or ["No battery or temperature sensor."]


@tool(
    NO_EFFECTS,
    "CPU, memory, disk, battery and temperature",
    reach=Reach.ANY_HOST,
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
    health = task.machine.gauges.health()
    rows = [
        (bold(one_line(health.hostname, 64)), f" · up {duration(max(time.time() - health.booted_at, 0))}"),
        _gauge("CPU", health.cpu),
        _gauge("RAM", health.memory, f"{size(health.memory_free)} free"),
        None if health.swap is None else _gauge("Swap", health.swap),
        _gauge("Disk", health.disk, f"{size(health.disk_free)} free"),
    ]
    load = f"Load {' '.join(f'{value:.2f}' for value in health.load)} on {count(health.cores, 'core')}"
    buttons = ((Button("📈 Last hours", "health_chart", ""),),)
    return Reply(lines(*rows, load, *_sensors(health)), buttons=buttons)


@tool(
    NO_EFFECTS,
    "A picture of the last hours' CPU, memory and disk",
    reach=Reach.ANY_HOST,
    button=True,
    example="show a cpu graph",
    phrases=(phrase(rf"{SHOW}(?:an? |{MY})(?:{_PARTS}|health|load|usage) (?:graph|chart|history)"),),
)
def health_chart(task: Task, *, choice: str = "") -> Reply:
    minutes = minutes_of(task.store, task.call.host or "")
    if len(minutes) < 2:
        # This opens the link to another host, which is then read each minute too.
        task.machine.gauges.health()
        raise Refusal("I take a reading each minute, and have too few to draw. Try in two minutes.")
    first, last = (f"{local(task.shared, minute.at):%a %H:%M}" for minute in (minutes[0], minutes[-1]))
    series = {name: [getattr(minute, name) for minute in minutes] for name in ("cpu", "memory", "disk")}
    picture = spool(task.settings, "load.png", b"", photo=True)
    times = [minute.at for minute in minutes]
    workers_of(task).painter.call(
        task, "draw", 30, times=times, series=series, first_time=first, last_time=last, path=picture.path
    )
    span = duration(minutes[-1].at - minutes[0].at)
    return Reply((f"The last {span}: 🔴 CPU  🔵 memory  🟢 disk",), files=(picture,))


@tool(
    NO_EFFECTS,
    "Time since the machine started",
    reach=Reach.ANY_HOST,
    example="what's the uptime?",
    phrases=(
        phrase(rf"{SHOW}{MY}(?:{MACHINE}(?:'s)? )?up ?time{HERE}"),
        phrase(rf"how long has {MY}{MACHINE} been (?:up|on|running)(?: for)?"),
        phrase(rf"when (?:did|was) {MY}(?:{MACHINE} (?:last )?(?:re)?(?:boot|start)(?:ed)?|last (?:re)?boot)"),
    ),
)
def uptime(task: Task) -> Reply:
    booted = task.machine.gauges.health().booted_at
    return say(f"Up {duration(time.time() - booted)}, since {local(task.shared, booted):%a %d %b %H:%M}.")


@tool(
    NO_EFFECTS,
    "Free space on each disk",
    reach=Reach.ANY_HOST,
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
    rows: list[Body] = []
    for disk in task.machine.gauges.disks():
        gauge = code(f"{bar(disk.percent)} {disk.percent:3.0f}%")
        space = (gauge, f" {size(disk.free)} free of {size(disk.total)}") if disk.total else ("It does not answer.",)
        rows.append((bold(disk.point), "\n", *space))
    return Reply(lines(*rows))
