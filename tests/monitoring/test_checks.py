import io
import re
import socket
import threading

import pytest
from PIL import Image

from tests.support.model import call
from tests.support.process import eventually, free_port, is_alive
from tests.support.sites import Site

OFTEN = ", checked every 1 second"


def watching(telegram, condition, then=""):
    sent = telegram.say(f"/trigger {condition}{OFTEN}{then}")
    if "!" in condition + then:
        sent = telegram.press(telegram.expect("Shall I", sent), "Approve")
    return telegram.expect("Trigger set", sent)


def alerts(telegram, mark):
    return [m.text for m in telegram.sent() if re.search(f"(?m)^{mark} (?!\\d+\\. )", m.text)]


def configured(friday, *conditions):
    friday.data.mkdir(exist_ok=True)
    (friday.data / "config.yaml").write_text("triggers:\n" + "".join(f"  - when: '{when}'\n" for when in conditions))


def after_looks(site, amount):
    seen = len(site.requests)
    site.until(lambda: len(site.requests) >= seen + amount)


@pytest.fixture
def site():
    with Site({"/": b"fine"}) as server:
        yield server


def test_an_outage_is_one_alert_and_one_recovery(friday, telegram, nginx):
    url = f"http://127.0.0.1:{nginx.serve()}/"
    nginx.start()
    confirmation = watching(telegram, f"{url} is down")
    telegram.expect(f"✅ {url} is up (HTTP 200", telegram.press(confirmation, "Check now"))
    nginx.stop()
    alert = telegram.expect("🔴")
    assert (alert.text, list(alert.buttons)) == (
        f"🔴 {url} is down: connection refused.",
        ["🔍 Check now", "🔕 Mute 1 h"],
    )
    telegram.expect("❌", telegram.press(alert, "Check now"))
    nginx.start()
    assert re.search(r"The incident lasted \d+ s\.$", telegram.expect("🟢").text)
    sent = telegram.say("/checks")
    assert re.search(r"Up for \d+ s, since .*\n24 h [\d.]{1,5}% · 30 d [\d.]{1,5}%", telegram.expect("24 h", sent).text)
    with Image.open(io.BytesIO(telegram.expect_file(sent).file[1])) as picture:
        assert {"e5484d", "2ea043"} <= {bytes(colour).hex() for _, colour in picture.getcolors(1 << 16)}
    assert len(alerts(telegram, "🔴")) == len(alerts(telegram, "🟢")) == 1


def test_one_failure_is_no_incident(friday, telegram, site):
    answers = iter([200, 500, 200, 500, 200])
    site.pages["/"] = lambda request: request.answer(b"", next(answers, 200))
    watching(telegram, f"{site.url} is down")
    after_looks(site, 6)
    assert alerts(telegram, "🔴") == []


def test_each_fault_of_a_page_is_named(stopped, telegram, nginx):
    rules = """
        location /broken { return 502; }
        location /moved { return 302 /shop; }
        location /loop { return 302 /loop; }
        location /shop { default_type text/html; return 200 "<b>Fish</b> &amp; Chips"; }
        location /private { if ($http_authorization != "Basic bWU6aHVudGVyMg==") { return 401; } return 200; }
    """
    port, own = nginx.serve(rules), nginx.serve(days=90, trusted=False)
    nginx.start()
    url = f"http://127.0.0.1:{port}"
    expected = {
        f"{url}/broken is down": "is down: HTTP 502 Bad Gateway.",
        f"{url}/moved is down or lacks “fish & chips”": "is up",
        f"{url}/moved does not return 302": "is up (HTTP 302",
        f"{url}/shop does not return 401": "HTTP 200 OK, not 401.",
        f"{url}/shop does not contain Pizza": "lacks “Pizza”.",
        f"{url}/shop contains “chips”": "contains “chips”.",
        f"{url}/loop is down": "redirects more than 10 times",
        f"http://me:hunter2@127.0.0.1:{port}/private is down": "is up",
        f"https://localhost:{own} is down": "self-signed certificate). If that is as it should be",
        f"https://localhost:{own} is down, ignoring its certificate": "is up",
        f"https://localhost:{port} is down": "TLS failed",
        f"127.0.0.1:{port} is down": "is up.",
        f"127.0.0.1:{free_port()} is down": "connection refused",
    }
    configured(stopped, *expected)
    stopped.start()
    board = eventually(lambda: (found := telegram.ask("/checks", "")).buttons and found)
    for number, words in enumerate(expected.values(), 1):
        assert (
            words
            in telegram.expect(re.compile("^[✅❌]"), telegram.press(board, data=f"check_action:look {number}")).text
        )
    telegram.ask("/triggers", "/private is down")
    assert "hunter2" not in telegram.everything_sent()


def test_certificates(stopped, telegram, nginx):
    served = {
        "is valid until": nginx.serve(days=90),
        "expires in 4 d 23 h": nginx.serve(days=5),
        "certificate has expired": nginx.serve(days=-1),
        "Hostname mismatch": nginx.serve(days=90, name="other.test"),
        "add “ignoring its issuer”": nginx.serve(days=3, trusted=False),
    }
    nginx.start()
    stopped.env["SSL_CERT_FILE"] = str(nginx.authority)
    stopped.start()
    for words, port in served.items():
        confirmation = telegram.ask(f"/trigger certificate of localhost:{port} expires within 14 days", "Trigger set")
        telegram.expect(words, telegram.press(confirmation, "Check now"))
    telegram.ask(f"/trigger certificate of localhost:{port} expires within 14 days, ignoring its issuer", "Trigger set")
    telegram.expect(f"The certificate of localhost:{port} expires in 2 d 23 h")


@pytest.mark.parametrize("drips", [False, True])
def test_a_server_that_never_finishes_counts_as_down(friday, telegram, site, drips):
    def stall(request):
        while not site.closed:
            request.wfile.write(b"H" if drips else b"")
            threading.Event().wait(0.1)

    site.pages["/"] = stall
    watching(telegram, f"{site.url} is down")
    telegram.expect("is down: no answer in 0.8 s.")


def test_a_slow_page(friday, telegram, site):
    site.pages["/"] = lambda request: threading.Event().wait(0.2) or request.answer(b"")
    watching(telegram, f"{site.url} is slower than 100 ms")
    telegram.expect(re.compile(r"is slow: it took 0\.\d\d s, over 0.1 s"))


def test_many_failures_at_once_are_one_message(stopped, telegram, nginx):
    port = nginx.serve()
    nginx.start()
    configured(stopped, *(f"http://127.0.0.1:{port}/{number} is down, checked every 2 s" for number in range(30)))
    stopped.start()
    eventually(lambda: "Checks: 30 up" in telegram.ask("/checks", "").text)
    nginx.stop()
    assert "own connection" not in telegram.expect("🔴 30 checks are failing").text
    nginx.start()
    telegram.expect("🟢 30 checks pass again")
    assert len(alerts(telegram, "🔴")) == len(alerts(telegram, "🟢")) == 1
    telegram.expect("30. ", telegram.press(telegram.ask("/checks", "Checks: 30 up"), "Page 2"))


def test_an_open_incident_survives_a_crash_and_its_action_runs_once(friday, telegram, site):
    del site.pages["/"]
    watching(telegram, f"{site.url} is down", ' => !echo "$FRIDAY_EVENT" | tee -a seen')
    telegram.expect(f"↪️ Because {site.url} is down", telegram.expect("🔴"))
    friday.settle()
    friday.kill()
    friday.set_clock(7200)
    friday.start()
    after_looks(site, 3)
    site.pages["/"] = b"fine"
    assert re.search(r"lasted up to 2 h.*; I was not running for 2 h", telegram.expect("🟢").text)
    assert len(alerts(telegram, "🔴")) == 1
    assert (friday.home / "seen").read_text() == f"{site.url} is down: HTTP 404 Not Found.\n"
    after_looks(site, 3)
    assert float(re.search(r"24 h ([\d.]+)%", telegram.ask("/checks", "24 h").text)[1]) > 10


def test_a_mute_holds_alerts_and_actions_until_it_ends(friday, telegram, site):
    watching(telegram, f"{site.url} is down", " => !touch acted")
    telegram.ask("/mute soon", "Say how long")
    telegram.ask("/mute 2h", "Muted all checks until")
    del site.pages["/"]
    after_looks(site, 4)
    assert "Muted until" in telegram.ask("/checks", "Down for").text
    assert alerts(telegram, "🔴") == [] and not (friday.home / "acted").exists()
    friday.set_clock(7300)
    alert = telegram.expect(f"🔴 {site.url} is down")
    eventually((friday.home / "acted").exists)
    telegram.expect(f"Muted {site.url} until", telegram.press(alert, "Mute 1 h"))
    site.pages["/"] = b"fine"
    assert telegram.expect("🟢").fields["disable_notification"]
    telegram.ask("/mute off", "Alerts are on")


def test_a_command_is_approved_once_and_its_failure_is_shown(friday, telegram):
    command = "if test -e broken; then echo “no disk” >&2; exit 2; fi"
    question = telegram.ask(f"/trigger !{command} fails{OFTEN}", "Shall I")
    assert 'echo "no disk" >&2; exit 2; fi fails' in question.text
    telegram.expect("Trigger set", telegram.press(question, "Approve"))
    (friday.home / "broken").touch()
    assert telegram.expect("🔴").text.endswith("fails with exit 2.\nno disk")
    (friday.home / "broken").unlink()
    telegram.expect("🟢")


def test_a_command_that_hangs_is_killed_and_counts_as_failed(friday, telegram):
    watching(telegram, "!sleep 100 & echo $! >> pids; wait fails")
    telegram.expect("did not finish in 5 s")
    first = int((friday.home / "pids").read_text().split()[0])
    assert not is_alive(first)


def test_a_change_of_output_is_a_diff_even_across_a_restart(friday, telegram):
    (listed := friday.home / "listed").write_text("a\nb\nc\n")
    telegram.expect("✅", telegram.press(watching(telegram, "!cat listed changes"), "Check now"))
    friday.stop()
    listed.write_text("a\nB\nc\npassword=hunter2hunter2\n")
    friday.start()
    diff = telegram.expect("has changed").text
    assert diff.startswith("🔔 The output of !cat listed has changed:\n-b\n+B\n+password=") and "hunter2" not in diff
    listed.unlink()
    telegram.expect("🔴 !cat listed fails with exit 1.\ncat: listed: No such file")
    assert sum("has changed" in message.text for message in telegram.sent()) == 1


def test_a_check_that_cannot_look_is_told_but_sets_nothing_off(friday, telegram):
    (folder := friday.home / "mounted").mkdir()
    watching(telegram, f"disk {folder} over 100%", " => !touch acted")
    folder.rmdir()
    telegram.expect(f"🔴 I cannot check disk {folder}: No such file")
    assert "exit" not in telegram.ask("/triggers", "over 100%").text
    assert not (friday.home / "acted").exists()
    telegram.ask("/checks", "Unknown for")


def test_a_heartbeat_is_missed_fails_and_recovers(friday, telegram):
    assert friday.cli("heartbeat", "backup").returncode == 2
    telegram.ask("/trigger heartbeat Backup misses 20 seconds", "friday heartbeat backup")
    assert friday.cli("heartbeat", "backup").returncode == 0
    friday.set_clock(21)
    telegram.expect(re.compile(r"🔴 Heartbeat backup is missed: the last came 2\d s ago\.$"))
    assert friday.cli("watch", "--heartbeat", "backup", "--", "true").returncode == 0
    telegram.expect("🟢 Heartbeat backup came")
    assert friday.cli("watch", "--heartbeat", "backup", "--", "sh", "-c", "echo no repo; exit 3").returncode == 3
    assert re.search(r"failure.\nno repo\n.*\[exit 3\]$", telegram.expect("🔴 Heartbeat backup reports").text)
    unknown = friday.cli("watch", "--heartbeat", "bakcup", "--", "false")
    assert "No check waits" in unknown.stderr
    telegram.expect("❌ Failed")
    assert "Finished" not in telegram.everything_sent()


def test_a_heartbeat_is_not_blamed_for_fridays_downtime(friday, telegram):
    telegram.ask("/trigger heartbeat sync misses 20 seconds", "Trigger set")
    telegram.ask("/trigger heartbeat backup misses 1 hour", "Trigger set")
    friday.cli("heartbeat", "sync")
    friday.stop()
    assert friday.cli("heartbeat", "backup", "--fail", "no", "repo").returncode == 0
    friday.set_clock(600)
    friday.start()
    telegram.expect("🔴 Heartbeat backup reports a failure.\nno repo")
    telegram.ask("/checks sync", "Up for")
    friday.set_clock(621)
    assert "I was not running for part of that time" in telegram.expect("🔴 Heartbeat sync is missed").text


def test_a_missed_heartbeat_is_not_excused_by_a_later_crash(friday, telegram):
    watching(telegram, "heartbeat sync misses 2 seconds", " => !echo ran | tee -a runs")
    alert = telegram.expect("🔴")
    telegram.expect("ran", alert)
    friday.settle()
    friday.kill()
    friday.start()
    telegram.expect("❌", telegram.press(alert, "Check now"))
    assert (len(alerts(telegram, "🔴")), alerts(telegram, "🟢"), (friday.home / "runs").read_text()) == (1, [], "ran\n")


def test_sleep_is_no_uptime_and_a_pause_breaks_a_row_of_failures(friday, telegram, site):
    watching(telegram, f"{site.url} is down")
    after_looks(site, 2)
    friday.set_clock(8 * 3600)
    del site.pages["/"]
    telegram.expect("🔴")
    assert float(re.search(r"24 h ([\d.]+)%", telegram.ask("/checks", "24 h").text)[1]) < 95
    telegram.ask("/triggers pause 1", "Paused")
    friday.set_clock(56 * 3600)
    site.pages["/"] = b"fine"
    telegram.ask("/triggers resume 1", "Resumed")
    assert "lasted up to 2 d" in telegram.expect("🟢").text
    telegram.ask("/mute 1 hour 1", f"Muted {site.url} until")


def test_silence_from_everywhere_may_be_the_own_network(stopped, telegram):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        configured(stopped, *(f"{url}/{number} is down{OFTEN}" for number in range(4)))
        stopped.start()
        assert "this machine's own connection" in telegram.expect("🔴 4 checks").text


def test_a_check_that_is_edited_in_the_config_keeps_its_incident(stopped, telegram, site):
    configured(stopped, f"{site.url}/shop is down{OFTEN}")
    stopped.start()
    telegram.expect("🔴")
    stopped.stop()
    site.pages["/shop"] = b"open"
    configured(stopped, f"{site.url}/shop is down or lacks open, checked every 2 s")
    stopped.start()
    telegram.expect("🟢")
    assert "1. " in telegram.ask("/triggers", "lacks “open”").text


def test_each_failure_of_a_job_is_told(friday, telegram):
    telegram.ask("/trigger heartbeat db misses 1 day", "Trigger set")
    friday.stop()
    friday.cli("heartbeat", "db", "--fail", "boom")
    friday.cli("heartbeat", "db")
    friday.start()
    telegram.expect("Heartbeat db reported a failure, and has worked since.\nboom")
    friday.cli("heartbeat", "db", "--fail", "one")
    telegram.expect("🔴 Heartbeat db reports a failure.\none")
    friday.set_clock(20)
    friday.cli("heartbeat", "db", "--fail", "two")
    telegram.expect("Heartbeat db has failed again.\ntwo")
    assert sum("Heartbeat db" in message.text for message in telegram.sent()) == 3


def test_a_password_that_breaks_its_address_is_refused_and_not_shown(friday, telegram):
    for password in ("p@localhost#w0rd", "p/w0rd"):
        telegram.ask(f"/trigger http://me:{password}@127.0.0.1:9/x is down", "write # as %23")
    telegram.ask("/trigger http://me:w0rd@127.0.0.1:9 is dwon", "I do not understand")
    assert "w0rd" not in telegram.everything_sent()


def test_a_model_may_watch_only_an_address_that_the_owner_gave(smart, telegram, model, site):
    model.script += [call("add_trigger", when=f"{site.url}/admin is down"), "No."]
    telegram.press(telegram.ask("ponder my site", "That address is the model's choice"), "Deny")
    telegram.expect("No.")
    model.script += [call("add_trigger", when="!touch ran fails"), "Nor that."]
    telegram.press(telegram.ask("ponder my disk", "!touch ran fails"), "Deny")
    telegram.expect("Nor that.")
    assert site.requests == [] and not (smart.home / "ran").exists()
    model.script += [call("add_trigger", when=f"{site.url}/ is down"), "Done."]
    telegram.ask(f"ponder whether {site.url} stays up", "Done.")
    site.until(lambda: site.requests)


def test_checks_run_on_a_host_and_notice_its_loss(vps, stopped, telegram):
    with socket.create_server(("127.0.0.1", 0)) as only_here:
        port = only_here.getsockname()[1]
        telegram.ask(f"/on vps /trigger 127.0.0.1:{port} is down{OFTEN}", "Trigger set")
        telegram.expect(f"🖥 vps\n🔴 127.0.0.1:{port} is down: connection refused.")
    telegram.ask("/triggers delete 1", "Deleted")
    telegram.ask(f"/on vps /trigger !hostname; false fails{OFTEN}", "Shall I")
    telegram.ask("yes", "Trigger set")
    telegram.expect("fails with exit 1.\nvps")
    confirmation = telegram.ask(f"tell me when vps is down{OFTEN}", "host vps is unreachable")
    telegram.expect("✅ Host vps is reachable", telegram.press(confirmation, "Check now"))
    vps.cable.cut(for_good=True)
    telegram.expect("🔴 Host vps is unreachable")


def test_a_hosts_health_is_kept_across_a_restart(vps, stopped, telegram):
    health = telegram.ask("/health vps", "Load")
    minutes = iter(range(61, 10**6, 61))

    def has_chart():
        stopped.set_clock(next(minutes))
        return "The last" in telegram.expect(re.compile("too few|The last"), telegram.press(health, "Last hours")).text

    eventually(has_chart, 40)
    stopped.stop()
    stopped.start()
    telegram.ask("show a cpu graph on vps", "🖥 vps\nThe last")
