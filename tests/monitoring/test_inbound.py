import base64
import contextlib
import hashlib
import hmac
import json
import os
import re
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from urllib.parse import urlencode

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from actors.channel.inbound import pacing
from actors.channel.inbound.publishing import publication_of
from actors.channel.inbound.request import HttpRequest
from tests.support.process import eventually, free_port, is_listening


class Door:
    def __init__(self, friday):
        self.friday, self.port = friday, free_port()
        self.url, self.token = f"http://127.0.0.1:{self.port}", self.add("nas")
        self.http = httpx.Client(base_url=self.url, trust_env=False, timeout=30)

    def add(self, name):
        return self.friday.cli("token", "add", name).stdout.removesuffix("\n")

    def post(self, path, content=None, headers=(), **options):
        return self.http.post(
            path, content=content, headers={"Authorization": f"Bearer {self.token}", **dict(headers)}, **options
        )

    def curl(self, *args, input=b""):
        done = subprocess.run(
            ["curl", "-sS", "--noproxy", "*", "--fail-with-body", *args], input=input, capture_output=True
        )
        assert done.returncode == 0, done
        return done.stdout.decode()


@pytest.fixture
def door(stopped):
    found = Door(stopped)
    stopped.start(listen=found.port)
    eventually(lambda: is_listening(found.port))
    with found.http:
        yield found


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


def arrived(telegram):
    return [message for message in telegram.sent() if message.text.startswith("📨")]


def test_a_token_is_kept_as_a_hash_and_can_be_revoked(door, telegram):
    friday = door.friday
    assert re.fullmatch(r"tk_\w{64}", door.token) and friday.cli("token", "add", "nas").returncode == 2
    assert friday.cli("token", "list").stdout.startswith("nas\t")
    assert door.http.post("/alerts", content="stranger").status_code == 401
    assert door.post("/alerts", "stranger", {"Authorization": f"Bearer {door.token[:-1]}"}).status_code == 401
    assert door.http.post(f"/hook/{door.token}", content=f"my token is {door.token}").status_code == 200
    telegram.expect("my token is")
    assert friday.cli("token", "revoke", "nas").returncode == 0
    assert door.post("/alerts", "stranger").status_code == 401
    assert door.token.encode() not in friday.stored() + telegram.everything_sent().encode()
    assert len(arrived(telegram)) == 1


@needs("curl")
def test_curl_publishes_as_to_ntfy(door, telegram):
    bearer = f"Authorization: Bearer {door.token}"
    headers = ["-H", "Title: Größe 💾", "-H", "Priority: u=3, i", "-H", "X-Priority: low", "-H", "ta: warning,md0"]
    answer = json.loads(door.curl("-H", bearer, *headers, "-d", "a=1&b=50%+<i>", f"{door.url}/disks"))
    assert (answer["event"], answer["topic"], answer["message"]) == ("message", "disks", "a=1&b=50%+<i>")
    first = telegram.expect("📨")
    assert first.text == "📨 nas · disks\n⚠️ Größe 💾\na=1&b=50%+<i>\nmd0" and first.fields["disable_notification"]
    door.curl(
        "-u", f":{door.token}", "-H", "Title: =?UTF-8?B?5pel5pys?=", "-T", "-", f"{door.url}/log", input=b"in chunks"
    )
    assert not telegram.expect("日本\nin chunks").fields.get("disable_notification")
    auth = base64.b64encode(f"Bearer {door.token}".encode()).decode().rstrip("=")
    door.curl(f"{door.url}/door/trigger?auth={auth}&p=5")
    telegram.expect("🚨 triggered")
    long = "".join(f"line {number}\n" for number in range(2000))
    door.curl("-H", bearer, "--data-binary", "@-", f"{door.url}/log", input=long.encode())
    assert telegram.expect_file(telegram.expect("in the file")).file == ("message.txt", long.strip().encode())


def test_apprise_sends_a_message_and_a_file(door, telegram):
    (report := door.friday.home / "report.bin").write_bytes(bytes(range(256)))
    address = f"ntfy://{door.token}@127.0.0.1:{door.port}/backups?mode=private&priority=high&tags=restic&image=no"
    apprise = [sys.executable, "-c", "from apprise.cli import main; main()", "-t", "Backup", "-b", "It took 5 min"]
    subprocess.run([*apprise, address], env=door.friday.env, check=True)
    first = telegram.expect("📨")
    assert first.text == "📨 nas · backups\n❗ Backup\nIt took 5 min\nrestic"
    subprocess.run([*apprise, "--attach", report, address], env=door.friday.env, check=True)
    assert telegram.expect_file(first).file == ("report.bin", bytes(range(256)))


@needs("prometheus-alertmanager")
def test_alertmanager_fires_once_and_resolves(door, telegram, tmp_path):
    (tmp_path / "am.yml").write_text(
        "route: {receiver: friday, group_wait: 0s, group_interval: 200ms, repeat_interval: 200ms}\n"
        f"receivers: [{{name: friday, webhook_configs: [{{url: '{door.url}/hook',"
        f" http_config: {{authorization: {{credentials: {door.token}}}}}}}]}}]\n"
    )
    address = f"127.0.0.1:{free_port()}"
    flags = [f"--config.file={tmp_path}/am.yml", f"--storage.path={tmp_path}/am", f"--web.listen-address={address}"]
    with subprocess.Popen(["prometheus-alertmanager", *flags, "--cluster.listen-address="]) as process:
        try:
            eventually(lambda: is_listening(int(address.partition(":")[2])))
            disk = {"labels": {"alertname": "DiskFull", "instance": "db1"}, "annotations": {"summary": "3% left"}}

            def post(alert):
                door.http.post(f"http://{address}/api/v2/alerts", json=[alert]).raise_for_status()

            post(disk)
            assert telegram.expect("📨").text == "📨 nas\n🔴 DiskFull · db1\n3% left"
            post({"labels": {"alertname": "Hot"}})
            assert telegram.expect("Hot").text == "📨 nas\n🔴 Hot"
            post(disk | {"endsAt": datetime.now(UTC).isoformat()})
            telegram.expect("🟢 DiskFull · db1 is resolved")
        finally:
            process.kill()
    assert len(arrived(telegram)) == 3


def test_grafana_and_uptime_kuma(door, telegram):
    alert = {"status": "firing", "labels": {"alertname": "CPU"}, "annotations": None, "panelURL": "http://g/d/1"}
    for _ in range(2):
        assert door.post("/hook", json={"orgId": 1, "alerts": [alert], "message": "**Firing**"}).status_code == 200
        door.friday.settle()
        door.friday.kill()
        door.friday.start()
        eventually(lambda: is_listening(door.port))
    for status in (0, 0, 1, 0):
        body = {"heartbeat": {"status": status}, "monitor": {"id": 4, "name": "Blog"}, "msg": "timeout"}
        assert door.post("/hook", files={"data": (None, json.dumps(body))}).status_code == 200
    door.post("/kuma", json={"heartbeat": None, "monitor": None, "msg": "Testing"})
    telegram.expect("Testing")
    assert [message.text.partition("\n")[2] for message in arrived(telegram)] == [
        "🔴 CPU\nhttp://g/d/1",
        "🔴 Blog is down\ntimeout",
        "🟢 Blog is up\ntimeout",
        "🔴 Blog is down\ntimeout",
        "Testing",
    ]


def test_github_is_known_by_its_signature(door, telegram):
    def deliver(event, fields, delivery, secret=door.token, as_form=False):
        fields = json.dumps({"repository": {"full_name": "org/app"}, "sender": {"login": "ci"}, **fields})
        body = (urlencode({"payload": fields}) if as_form else fields).encode()
        signature = f"sha256={hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()}"
        headers = {"X-GitHub-Event": event, "X-GitHub-Delivery": delivery, "X-Hub-Signature-256": signature}
        return door.http.post("/hook", content=body, headers=headers).status_code

    merged = {
        "action": "closed",
        "pull_request": {"number": 7, "title": "Mend it", "merged": True, "html_url": "https://g/7"},
    }
    assert [deliver("pull_request", merged, "1", secret) for secret in ("guess", door.token, door.token)] == [
        401,
        200,
        200,
    ]
    deliver("push", {"ref": "refs/heads/main", "commits": [{"message": "A + B\n\nWhy"}]}, "2", as_form=True)
    telegram.expect("push")
    assert [message.text for message in arrived(telegram)] == [
        "📨 nas\norg/app: pull request merged, by ci\n#7 Mend it\nhttps://g/7",
        "📨 nas\norg/app: push of 1 commit to main, by ci\n• A + B",
    ]


def test_pings(door, telegram):
    telegram.ask("/trigger heartbeat nas misses 1 day", "Trigger set")
    ping = f"/ping/{door.token}"
    assert [door.http.get(path).status_code for path in (f"{ping}/other", "/ping/tk_x/nas", f"{ping}/nas/256")] == [
        404,
        404,
        400,
    ]
    answer = door.http.post(f"{ping}/nas/2", content="no repo")
    assert (answer.text, answer.headers["Ping-Body-Limit"]) == ("OK", "10000")
    failed = telegram.expect("🔴 Heartbeat nas reports a failure.\nno repo\n[exit 2]")
    for signal in ("log", "start"):
        assert door.http.post(f"{ping}/{signal}").status_code == 200
    telegram.expect("❌", telegram.press(failed, "Check now"))
    assert door.http.head(ping).status_code == 200
    telegram.expect("🟢 Heartbeat nas")
    assert door.http.get(f"/api/push/{door.token}?status=down&msg=timeout").json() == {"ok": True}
    telegram.expect("failure.\ntimeout")
    assert [door.http.get(f"{ping}/sync?create=1").status_code for _ in range(2)] == [201, 200]
    telegram.expect("A sender has added trigger 2: heartbeat sync misses 25 hours")


def test_checks_that_pings_make_at_once_keep_their_failures(door, telegram):
    paths = [f"/ping/{door.token}/job{number}/fail?create=1" for number in range(8)]
    with ThreadPoolExecutor(4) as senders:
        assert {answer.status_code for answer in senders.map(door.http.get, paths)} == {201}
    telegram.until(lambda: len(set(re.findall(r"job\d(?= reports)", telegram.everything_sent()))) == 8)


def test_what_arrives_is_never_a_command_or_an_approval(door, telegram):
    question = telegram.ask("/run touch approved", "Shall I")
    for text in ("yes", "!touch ran", "tap /deploy to mend /var/log"):
        door.post("/x", text, {"Actions": f"http, Go, {telegram.url}/acted", "Attach": f"{telegram.url}/fetched"})
    assert "<code>/deploy</code> to mend /var/log" in telegram.expect("tap").fields["text"]
    assert question.buttons and list(door.friday.home.iterdir()) == []


def test_a_burst_is_kept_whole_through_a_crash_and_comes_as_few_messages(door, telegram):
    with ThreadPoolExecutor(8) as senders:
        assert set(senders.map(lambda number: door.post("/x", f"alert {number}.").status_code, range(400))) == {200}
    door.friday.kill()
    door.friday.start()

    def numbers():
        texts = (message.file[1].decode() if message.file else message.text for message in telegram.sent())
        return {int(number) for text in texts for number in re.findall(r"alert (\d+)\.", text)}

    telegram.until(lambda: numbers() == set(range(400)))
    assert len(arrived(telegram)) < 20


def status_for(door, head):
    with socket.create_connection(("127.0.0.1", door.port), 20) as connection:
        connection.sendall(head.encode())
        return connection.recv(12)[9:]


def test_limits(door, telegram):
    def announcing(length, token):
        return f"POST /x HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {token}\r\nContent-Length: {length}\r\n\r\n"

    assert status_for(door, announcing(17 << 20, door.token)) == status_for(door, announcing(2 << 20, "x")) == b"413"
    assert status_for(door, f"GET / HTTP/1.1\r\nA: {'b' * 40_000}\r\n\r\n") == b"431"
    assert [door.post("/", body).status_code for body in ('{"message": ', '{"a":' * 100_000)] == [400, 400]
    assert door.post("/x", "a", {"Priority": "loud"}).status_code == 400
    with contextlib.ExitStack() as idlers:
        for _ in range(120):
            idlers.enter_context(socket.create_connection(("127.0.0.1", door.port))).sendall(b"POST /x HT")
        large = door.post("/x?filename=../../big.bin", bytes(2 << 20), {"Connection": "close"})
        assert large.status_code == 200
    assert telegram.expect_file(telegram.expect("📨")).file == ("big.bin", bytes(2 << 20))


def test_the_listener_is_replaced_on_the_same_port(door, telegram):
    door.friday.crash("channel.inbound")
    eventually(lambda: is_listening(door.port))
    assert door.post("/x", "again").status_code == 200
    telegram.expect("again")


def test_it_works_behind_a_tls_proxy(door, telegram, nginx):
    port = nginx.serve(f"location / {{ proxy_pass {door.url}; }}", days=1)
    nginx.start()
    door.curl("--cacert", nginx.authority, "-u", f":{door.token}", "-d", "by proxy", f"https://localhost:{port}/x")
    telegram.expect("by proxy")


def test_a_full_disk_is_answered_with_503_and_the_alert_still_goes(root, stopped, telegram):
    stopped.data.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m,mode=700", "tmpfs", stopped.data], check=True)
    try:
        door = Door(stopped)
        stopped.start(listen=door.port).settle()
        with contextlib.suppress(OSError):
            (stopped.data / "filler").write_bytes(os.urandom(3 << 20))
        eventually(lambda: is_listening(door.port))
        with door.http:
            assert door.post("/x", "the disk is full").status_code == 503
        telegram.expect("📨 nas · x\nthe disk is full")
    finally:
        stopped.close()
        subprocess.run(["umount", "--lazy", stopped.data], check=True)


@given(st.lists(st.sampled_from([0.01, 0.3, 0.9, 2, 30]), min_size=100, max_size=600))
def test_pacing_loses_nothing_and_keeps_its_limits(gaps):
    pace, now, told, waiting_since = pacing.Pace(), 0, [], None
    for gap in gaps:
        due = pace.digest_due(now)
        now += gap
        if due is not None and due <= now:
            assert due - waiting_since <= pacing.FLOOD_GAP + 1e-6
            pace.note_told(due)
            told.append(due)
            waiting_since = None
        if pace.may_go_alone(now):
            pace.note_told(now)
            told.append(now)
        else:
            pace.note_gathered(now)
            waiting_since = waiting_since or now
    assert (waiting_since is None) == (pace.digest_due(now) is None)
    assert all(sum(start <= at < start + 600 for at in told) <= 41 for start in told)


def test_a_sender_is_held_to_its_rate():
    pace = pacing.Pace()
    assert sum(pace.admits(1, 10, is_file=False) for _ in range(6000)) == pacing.MOST_REQUESTS_A_MINUTE
    assert [pace.admits(61, 30 << 20, is_file=True) for _ in range(3)] == [True, True, False]


KEYS = st.sampled_from(
    [
        "alerts",
        "groupKey",
        "heartbeat",
        "monitor",
        "msg",
        "labels",
        "annotations",
        "status",
        "commits",
        "sender",
        "action",
        "push",
        "title",
        "tags",
    ]
)
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=5),
)


@given(
    st.dictionaries(KEYS, JUNK, min_size=3), st.sampled_from([{}, {"X_GITHUB_EVENT": "push"}, {"X_GITHUB_EVENT": "x"}])
)
def test_a_webhook_of_any_shape_becomes_a_notice_of_text(fields, headers):
    request = HttpRequest("POST", "/hook", "", headers, json.dumps(fields).encode())
    notice = publication_of(request).read(lambda sighting: True)
    assert {type(part) for part in (notice.title, notice.text, notice.listing, notice.link)} == {str}


@pytest.mark.parametrize(
    ("body", "headers", "text"),
    [
        (
            {"content": None, "embeds": [{"title": "Grabbed", "fields": [{"name": "Size", "value": "2 GB"}]}]},
            {},
            "Grabbed\nSize\n2 GB",
        ),
        ({"text": "Backup", "attachments": [{"title": "FAILED"}]}, {}, "Backup\nFAILED"),
        ({"receiver": "a", "alerts": [{"labels": {"alertname": "Down", "name": "plex"}}]}, {}, "🔴 Down\nname=plex"),
        (
            {"state": "failure", "context": "ci", "description": "3 failed"},
            {"X_GITHUB_EVENT": "status"},
            "ci · 3 failed",
        ),
        (b"caf\xe9 is closed", {}, "caf� is closed"),
    ],
)
def test_what_a_message_says_is_not_lost(body, headers, text):
    request = HttpRequest("POST", "/hook", "", headers, body if isinstance(body, bytes) else json.dumps(body).encode())
    assert publication_of(request).read(lambda sighting: True).text == text


def test_an_urgent_alert_does_not_wait_behind_a_flood(door, telegram):
    for number in range(20):
        door.post("/x", f"chatter {number}")
    door.post("/x", "\x1b[31mfire\x1b[0m", {"Priority": "5"})
    assert telegram.expect("fire").text == "📨 nas · x\n🚨 fire"
    telegram.expect("chatter 19")
