"""Addresses, traffic and the connection."""

import ipaddress
import re
import socket
import time

import httpx

from actors.common.machine.programs import output_of
from actors.common.runtime.http import get, trouble
from actors.common.runtime.task import Task
from actors.common.text.formatting import bold, code, lines, pre, say
from actors.common.text.quantities import size
from actors.common.toolkit.phrases import HERE, MACHINE, MY, NOW, SHOW, phrase
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import Reach, tool
from actors.messages import NO_EFFECTS, READS_FILES, READS_PRIVATE, Body, Effects, Reply, status_of
from actors.tools import readers

SPEED_TEST_SECONDS = 6
MOST_PORTS = 100
_IP = rf"(?:ip|i\.p\.?)(?: address(?:es)?)?{HERE}"
_WHOSE = rf"{SHOW}{MY}(?:{MACHINE}'s )?(?:current )?"
_LINE = r"(?:internet|network|connection|download|wi-?fi|internet connection)"


def _local_addresses() -> list[Body]:
    import psutil

    rows: list[Body] = []
    for name, addresses in psutil.net_if_addrs().items():
        for address in addresses:
            if address.family in (socket.AF_INET, socket.AF_INET6):
                ip = ipaddress.ip_address(address.address.partition("%")[0])
                if not ip.is_loopback and not ip.is_link_local:
                    rows.append((f"{name}: ", code(str(ip))))
    return rows or [("No network address.",)]


def _public_address(task: Task) -> Body:
    answer = get(task.shared.http, "The public IP service", task.settings.public_ip_url, seconds=5).text
    try:
        return ("Public: ", code(str(ipaddress.ip_address(answer.strip()))))
    except ValueError:
        raise Refusal("The public IP service did not answer with an address.") from None


@tool(
    READS_PRIVATE,
    "Local and public IP addresses",
    reach=Reach.THIS_MACHINE,
    command="ip",
    example="what's my public IP?",
    phrases=(
        phrase(rf"{_WHOSE}(?:public|external|wan|outside) {_IP}", which="public"),
        phrase(rf"{_WHOSE}(?:local|internal|lan|private) {_IP}", which="local"),
        phrase(rf"{_WHOSE}{_IP}|what (?:ip|ip address) (?:do i have|am i on)|what my ip(?: address)? is"),
    ),
    reader=readers.ip_address,
)
def ip_address(task: Task, *, which: str = "local and public") -> Reply:
    rows = _local_addresses() if which != "public" else []
    try:
        rows += [_public_address(task)] if which != "local" else []
    except Refusal as refusal:
        if not rows:
            raise
        rows.append((str(refusal),))
    return Reply(lines(*rows))


@tool(
    NO_EFFECTS,
    "Data sent and received on each network interface",
    reach=Reach.THIS_MACHINE,
    example="show network usage",
    phrases=(
        phrase(rf"{SHOW}{MY}(?:network|bandwidth) (?:usage|stats|statistics|traffic|counters|activity){HERE}"),
        phrase(rf"how much data has {MY}{MACHINE} (?:sent|received|used|sent and received)"),
    ),
)
def network_usage(task: Task) -> Reply:
    import psutil

    counters = [(name, n) for name, n in psutil.net_io_counters(pernic=True).items() if n.bytes_recv or n.bytes_sent]
    rows = [f"{name}: ↓ {size(n.bytes_recv)}  ↑ {size(n.bytes_sent)}" for name, n in counters]
    return Reply(lines(bold("Since boot"), *(rows or ["No traffic."])))


@tool(
    Effects(contacts=("host",)),
    "Ping a host",
    action="Ping {host}",
    example="ping example.org",
    asks={"host": "Which host?"},
    phrases=(
        phrase(r"ping(?: (?!me$|it$)(?P<host>[\w.:-]+))?|is (?P<host2>[\w-]+(?:\.[\w-]+)+) (?:up|reachable|online)"),
    ),
    reader=readers.ping,
)
def ping(task: Task, *, host: str) -> Reply:
    if not re.fullmatch(r"[\w:][\w.:-]{0,252}", host):
        raise Refusal(f"{host} is not a host name or an address.")
    report = output_of("ping", "-n", "-c", "3", "-i", "0.2", "-W", "2", host, seconds=15, accept=(0, 1))
    answered = "min/avg" in report
    summary = report.strip().rpartition("---\n")[2]
    return Reply((f"{'🟢' if answered else '🔴'} {host}\n", pre(summary)), status_of(answered))


@tool(
    READS_FILES,
    "What listens on a port, or on each",
    reach=Reach.ANY_HOST,
    command="ports [port]",
    example="what is listening on port 8080?",
    phrases=(
        phrase(
            r"(?:what|who|which (?:process|program)) "
            rf"(?:is (?:listening|running) on|listens on|is using|uses|is on) port (?P<port>\d+){HERE}"
        ),
        phrase(
            rf"is (?:anything|something) (?:listening|running) on port (?P<port>\d+){HERE}"
            rf"|is port (?P<port2>\d+) (?:in use|taken|free|open){HERE}"
        ),
        phrase(
            rf"(?:{SHOW}(?:all )?{MY}(?:open|listening) ports"
            rf"|(?:what|which) ports are (?:open|listening|in use)|what is listening){HERE}"
        ),
    ),
    reader=readers.ports,
)
def ports(task: Task, *, port: int | None = None) -> Reply:
    groups: dict[tuple[int, str, int, str], set[str]] = {}
    for found in task.machine.gauges.listeners():
        if port in (None, found.port):
            groups.setdefault((found.port, found.protocol, found.pid, found.name), set()).add(found.address)
    if not groups:
        return say("Nothing is listening." if port is None else f"Nothing is listening on port {port}.")
    rows = []
    for (number, protocol, pid, name), addresses in sorted(groups.items())[:MOST_PORTS]:
        where = "all addresses" if addresses & {"0.0.0.0", "::"} else ", ".join(sorted(addresses))
        rows.append(f"{number}/{protocol} {f'{name} ({pid})' if pid else '?'}\n   {where}")
    more = f"… and {len(groups) - MOST_PORTS:,} more." if len(groups) > MOST_PORTS else None
    hidden = (
        ("? is another user's; ", code("!sudo ss -tulnp"), " names it.") if any(not key[2] for key in groups) else None
    )
    return Reply(lines(pre("\n".join(rows)), more, hidden))


def _megabits(amount: int, since: float) -> str:
    return f"{amount * 8 / 1e6 / (time.monotonic() - since):,.1f} Mbit/s"


@tool(
    NO_EFFECTS,
    "Measure the internet connection's speed",
    reach=Reach.THIS_MACHINE,
    example="run a speed test",
    phrases=(
        phrase(rf"(?:(?:run|do|start) )?(?:an? )?(?:{_LINE} )?speed ?test{NOW}|how fast is {MY}{_LINE}{NOW}"),
        phrase(rf"(?:{SHOW}|test |measure ){MY}{_LINE} speed{NOW}"),
    ),
)
def speed_test(task: Task) -> Reply:
    base, http = task.settings.speed_test_url.rstrip("/"), task.shared.http
    delays = []
    for _ in range(3):
        start = time.monotonic()
        get(http, "The speed test server", f"{base}/__down", bytes=0)
        delays.append(time.monotonic() - start)
    try:
        start, received = time.monotonic(), 0
        with http.stream("GET", f"{base}/__down", params={"bytes": 25_000_000}) as response:
            for chunk in response.raise_for_status().iter_raw():
                received += len(chunk)
                task.progress(f"↓ {_megabits(received, start)}")
                if time.monotonic() - start > SPEED_TEST_SECONDS:
                    break
        down, start, sent = _megabits(received, start), time.monotonic(), max(received // 10, 50_000)
        http.post(f"{base}/__up", content=bytes(sent), timeout=60).raise_for_status()
    except httpx.HTTPError as error:
        raise Refusal(f"The speed test failed: {trouble(error)}.") from None
    return say(f"↓ {down}\n↑ {_megabits(sent, start)}\nLatency {1000 * min(delays):.0f} ms")
