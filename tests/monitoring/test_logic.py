import itertools
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from actors.common.machine.portable import reaching
from actors.common.storage.store import Store
from actors.scheduler.checks.heartbeat_probe import missed_at
from actors.scheduler.checks.incident import Incident, Patience
from actors.scheduler.checks.service_probes import crash_loop
from actors.scheduler.checks.uptime import DAY, Uptime
from actors.scheduler.triggers.condition import Condition
from actors.scheduler.triggers.conditions import parse
from tests.support.sites import Site


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("HTTPS://a.org/x?y=1 goes down", "https://a.org/x?y=1 is down"),
        ("my site example.org is down checked every 30s", "https://example.org is down, checked every 30 s"),
        ("nas:8096/health is down", "http://nas:8096/health is down"),
        (
            "http://a doesn’t contain “this or that” or takes over 1.5 s",
            "http://a is down or lacks “this or that” or is slower than 1.5 s",
        ),
        ("port 5432 is closed", "localhost:5432 is down"),
        ("[::1]:22 is down, checked every five minutes", "[::1]:22 is down, checked every 5 min"),
        ("10.0.0.5 is down", "host 10.0.0.5 is unreachable"),
        ("nas.local is offline", "host nas.local is unreachable"),
        ("the ssl cert for https://a.org/ expires soon", "certificate of a.org expires within 14 d"),
        ("certificate of a.org:8443 expires in 2 weeks", "certificate of a.org:8443 expires within 14 d"),
        ("the output of !ls | wc -l changes, checked hourly", "!ls | wc -l changes, checked every 1 h"),
        ("the backup heartbeat is missing for 1 day and 2 hours", "heartbeat backup misses 1 d 2 h"),
        ("the db container turns unhealthy", "container db stops"),
        ("backup.service fails", "unit backup.service fails"),
        ("nginx.service is down", "unit nginx.service is down"),
        ("the nginx service keeps crashing", "unit nginx fails"),
        ("the disk is 90% full", "disk over 90%"),
        ("http://a is down every 2 seconds", "http://a is down, checked every 2 s"),
        ("load average over 4", "load over 4"),
        ("cpu load over 90%", "cpu over 90%"),
        ("free swap under 10%", "swap over 90%"),
        ("app.log contains is down", "app.log contains is down"),
        ("http://a lacks x or lacks y", None),
        ("http://a is down or explodes", None),
        ("a:22 is down or lacks x, checked every blue moon", None),
        ("heartbeat backup misses", None),
        ("every day at 7am, checked every 5 minutes", None),
    ],
)
def test_conditions_as_people_write_them(typed, meant):
    found = parse(typed)
    assert (found and str(found)) == meant


NAMES = st.from_regex(r"x[a-z0-9]{1,8}", fullmatch=True)
SECONDS = st.integers(1, 30 * DAY)
WORDS = st.sampled_from(["", "ok", "up or down", "a, b", "é 日本"])
CONDITIONS = st.one_of(
    st.builds(
        Condition,
        st.just("url"),
        NAMES.map("https://{}.org/a?b=c".format),
        detail=WORDS,
        unwanted=WORDS,
        status=st.sampled_from([0, 204, 401]),
        limit=st.sampled_from([0, 0.25, 3]),
        unverified=st.booleans(),
    ),
    st.builds(Condition, st.just("port"), NAMES.map("{}:443".format)),
    st.builds(Condition, st.just("certificate"), NAMES, limit=SECONDS, unverified=st.booleans()),
    st.builds(Condition, st.just("heartbeat"), NAMES, limit=SECONDS),
    st.builds(Condition, st.sampled_from(["command", "output"]), st.sampled_from(["a fails", "if a; then b; fi"])),
    st.builds(Condition, st.sampled_from(["container", "host"]), NAMES),
    st.builds(Condition, st.just("unit"), NAMES, must_run=st.booleans()),
)


@given(CONDITIONS, st.just(0) | SECONDS)
def test_a_check_is_read_back_from_its_own_words(condition, every):
    condition = replace(condition, every=every)
    assert parse(str(condition)) == condition


@given(st.lists(st.booleans(), max_size=60))
def test_two_failures_in_a_row_open_an_incident_and_one_pass_ends_it(passes):
    incident = Incident()
    for at, passed in enumerate(passes):
        incident.note(passed, 4000 * (at + 1), Patience())
        failures = len(list(itertools.takewhile(lambda each: not each, reversed(passes[: at + 1]))))
        assert incident.is_down == (failures >= 2)
        assert not incident.is_down or incident.changed_at == 4000 * (at + 2 - failures)


@given(st.lists(st.tuples(st.booleans(), st.integers(1, 90)), min_size=200, max_size=300), st.sampled_from([0, 3]))
def test_a_flapping_check_does_not_flood(looks, prompt_recoveries):
    incident, now, changes = Incident(), 1, 0
    for passed, seconds in looks:
        now += seconds
        was_down = incident.is_down
        incident.note(passed, now, Patience(prompt_recoveries=prompt_recoveries), is_certain=True)
        changes += was_down != incident.is_down
    assert changes <= 15 + 2 * prompt_recoveries + 2 * now / 3600


@given(st.integers(10, 99), st.integers(0, 400), st.integers(1, 400))
def test_a_job_that_keeps_its_time_is_never_blamed_for_one_downtime(period, off_at, length):
    heard = [at for at in range(0, 2000, period) if at == 0 or not off_at <= at <= off_at + length]
    for last, following in itertools.pairwise(heard):
        assert following <= missed_at(last, 100, period, [(off_at, off_at + length)])


def test_restarts_cannot_put_a_missed_heartbeat_off_for_good():
    assert missed_at(0, 100, 0, [(at, at + 1) for at in range(10, 1000, 10)]) < 200
    assert missed_at(0, 100, 90, [(60, 70)]) == 100


def test_a_slow_crash_loop_is_seen_and_ends():
    state, counts = {}, [at // 70 for at in range(0, 400, 20)] + [5] * 12
    seen = [bool(crash_loop(state, restarts, 20 * look, 20)) for look, restarts in enumerate(counts)]
    assert [looping for looping, _ in itertools.groupby(seen)] == [False, True, False]


@given(st.lists(st.tuples(st.booleans(), st.integers(1, 20_000)), min_size=1, max_size=30))
def test_uptime_keeps_every_second_when_it_is_tidied(tmp_path_factory, spans):
    store = Store(tmp_path_factory.mktemp("uptime") / "db")
    uptime, now = Uptime(store), 100 * DAY
    for passed, seconds in spans:
        uptime.add(1, now, now + seconds, passed=passed)
        now += seconds
    uptime.save()
    uptime.tidy(now, {1})
    total, day = uptime.since(now - 30 * DAY)[1], uptime.since(now - DAY)[1]
    store.close()
    assert total.seconds_up == sum(seconds for passed, seconds in spans if passed)
    assert total.seconds_down == sum(seconds for passed, seconds in spans if not passed)
    assert abs(day.seconds_up + day.seconds_down - min(DAY, now - 100 * DAY)) <= 300


def test_a_public_page_cannot_redirect_a_check_into_the_owners_network(monkeypatch):
    with Site({"/reboot": b""}) as router, Site() as public:
        public.pages["/"] = lambda request: request.answer(b"", 302, {"Location": f"{router.url}/reboot"})
        verdicts = iter([True])
        monkeypatch.setattr(reaching, "_is_public", lambda address: next(verdicts, False))
        assert "private address" in reaching.try_page(None, public.url, 5, [], 0, True).trouble
        assert router.requests == []


def test_a_login_does_not_follow_a_redirect_elsewhere():
    logins = []
    with Site() as first, Site() as second:
        first.pages["/"] = lambda request: request.answer(b"", 302, {"Location": second.url})
        second.pages["/"] = lambda request: logins.append(request.headers["Authorization"]) or request.answer(b"")
        assert reaching.try_page(None, first.url.replace("//", "//me:secret@"), 5, [], 0, True).status == 200
    assert logins == [None]


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        (b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\nHTTP/1.1 502 -\r\nContent-Length: 0\r\n\r\n", 502),
        ("HTTP/1.1 302 -\r\nLocation: /café\r\nContent-Length: 0\r\n\r\n".encode(), 200),
    ],
)
def test_the_status_is_that_of_the_real_answer(answer, status):
    with Site({"/": lambda request: request.wfile.write(answer), "/caf%C3%A9": b""}) as site:
        assert reaching.try_page(None, site.url, 5, [], 0, True).status == status


def test_a_page_without_end_is_read_only_so_far():
    def flood(request):
        request.wfile.write(b"HTTP/1.1 200 -\r\nTransfer-Encoding: chunked\r\n\r\n-1\r\n")
        while True:
            request.wfile.write(bytes(1 << 16))

    with Site({"/": flood}) as site:
        assert "cut short" in reaching.try_page(None, site.url, 20, ["x"], 0, True).trouble
