import socket
import subprocess
import time

import pytest

from tests.support.discord import Discord
from tests.support.model import call
from tests.support.process import eventually

DAY = 86400


def approved(telegram, text):
    question = telegram.ask(text, "Shall I")
    shown = question.text
    telegram.expect("Trigger set", telegram.press(question, "Approve"))
    return shown


def test_a_scheduled_request_needs_no_model_and_runs_while_locked(stopped, telegram):
    stopped.cli("pin", input="4321")
    stopped.start()
    telegram.ask("every morning at 7 send me the system status", "every day at 07:00")
    telegram.ask("/trigger every day at 7am => write me a poem", "Without a model")
    telegram.ask("/lock", "Locked")
    telegram.ask("tell me when the disk is over 90%", "FRIDAY is locked")
    stopped.set_clock(DAY)
    assert "RAM" in telegram.expect("🔔 every day at 07:00").text


def test_a_command_is_approved_word_for_word_and_event_data_stays_data(friday, telegram):
    log = friday.home / "app.log"
    log.write_text("ERROR from before\n")
    shown = approved(telegram, "/trigger ~/app.log matches ERROR|FATAL => !echo “$FRIDAY_EVENT” >> seen; pwd")
    assert 'It runs:\necho "$FRIDAY_EVENT" >> seen; pwd' in shown
    hostile = "ERROR '; touch a; $(touch b) `touch c` \\"
    with log.open("a") as file:
        file.write(f"fine\n{hostile}\n")
    assert f"{friday.home}\n[exit 0]" in telegram.expect("1 matching line").text
    assert (friday.home / "seen").read_text() == hostile + "\n"
    assert sorted(path.name for path in friday.home.iterdir()) == ["app.log", "seen"]
    telegram.ask("/audit", "schedule · allowed · exit 0")


def test_a_log_is_followed_across_rotation_and_restart(friday, telegram):
    log = friday.home / "app.log"
    log.touch()
    telegram.ask("tell me when ~/app.log contains oops ( or alas", "Trigger set")
    friday.stop()
    log.write_text("OOPS (1)\n" * 500)
    log.rename(f"{log}.1")
    log.write_text("oops (2)\n")
    friday.start()
    assert telegram.expect("501 matching lines").text.endswith("oops (2)")


def test_a_burst_of_changes_is_one_message(friday, telegram):
    (folder := friday.home / "inbox").mkdir()
    telegram.ask("tell me when ~/inbox changes", "Trigger set")
    # The kernel's watch is placed a moment after the answer.
    eventually(
        lambda: (folder / "first").touch() or any("change" in m.text and "🔔" in m.text for m in telegram.sent()), 30
    )
    sent = telegram.say("/time")
    for number in range(300):
        (folder / f"scan{number}").touch()
    friday.set_clock(60)
    assert len(telegram.expect("changes in", sent).text.splitlines()) < 15
    telegram.ask("tell me when ~/nowhere/file changes", "There is no")
    telegram.ask(f"tell me when {friday.data}/friday.db contains x", "own secrets")


def test_a_gauge_alerts_once_across_a_restart(friday, telegram):
    telegram.ask("tell me when the disk is over 0%", "Trigger set")
    telegram.expect("🔴 Disk is at")
    friday.settle()
    friday.kill()
    friday.start()
    telegram.ask("/trigger load under 9000", "load under 9000")
    telegram.expect("🔴 Load is at")
    assert sum("Disk is at" in message.text for message in telegram.sent()) == 1
    listing = telegram.ask("/triggers", "disk over 0%")
    telegram.expect("Deleted trigger 1", telegram.press(listing, "Delete 1"))


def test_what_changed_in_a_folder_while_friday_was_off_is_told(friday, telegram):
    (folder := friday.home / "inbox").mkdir()
    (folder / "old").touch()
    (folder / ".git").mkdir()
    telegram.ask("tell me when ~/inbox changes", "Trigger set")
    friday.stop()
    (folder / "scan.pdf").touch()
    (folder / ".git/index").touch()
    friday.start()
    assert telegram.expect("change in").text == f"🔔 1 change in {folder}:\n{folder}/scan.pdf"


def test_a_scheduled_command_speaks_only_when_there_is_something_to_say(stopped, telegram):
    stopped.data.mkdir()
    (stopped.data / "config.yaml").write_text(
        "triggers:\n"
        "  - {when: every day at 03:00, name: unset, command: 'echo no space; exit 1'}\n"
        "  - {when: every day at 03:00, name: hushed, command: 'exit 1', notify_remote: false}\n"
        "  - {when: every day at 03:00, name: chatty, command: 'echo fine'}\n"
    )
    stopped.start()
    approved(telegram, "/trigger every day at 3am => !true")
    stopped.set_clock(DAY)
    assert telegram.expect("🔔 unset").text.endswith("no space\n[exit 1]")
    eventually(lambda: telegram.ask("/triggers", "hushed").text.count(": exit") == 4)
    stopped.settle()
    assert sum("🔔" in message.text for message in telegram.sent()) == 1


def test_the_same_failure_is_not_told_each_time(friday, telegram):
    approved(telegram, "/trigger every 1 second => !echo >> runs; test -e mended")
    telegram.expect("once an hour")
    eventually(lambda: len((friday.home / "runs").read_text()) >= 4)
    (friday.home / "mended").touch()
    telegram.expect("It works again")
    assert sum("[exit 1]" in message.text for message in telegram.sent()) == 2


def test_a_run_that_overruns_is_told_and_can_be_stopped(friday, telegram):
    approved(telegram, "/trigger every 1 second => !test -e once || { touch once; sleep 100; }")
    overrun = telegram.expect("⏳ Trigger 1")
    telegram.expect("exit 130", telegram.press(overrun, "Stop it"))
    assert sum("⏳ Trigger" in message.text for message in telegram.sent()) == 1


def test_a_login_is_told_once(stopped, telegram):
    (present := stopped.home / "present").write_text("me tty1 Jan  4 08:00\n")
    stopped.program("who", f"[[ $1 ]] || cat {present}")
    stopped.start()
    telegram.ask("tell me when someone logs in, checked every 2 seconds", "someone logs in")
    with present.open("a") as file:
        file.write("me pts/1 Jan  4 09:00 (tmux(12).%0)\nadmin pts/0 Jan  4 09:00 (192.0.2.7)\n")
    assert telegram.expect("logged in").text == "🔔 admin logged in:\nadmin pts/0 Jan 4 09:00 (192.0.2.7)"


def test_a_process_ending_is_told_once(friday, telegram):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        telegram.ask(f"tell me when process {process.pid} ends", "Trigger set")
    telegram.expect(f"Process {process.pid} has ended")
    telegram.ask("/triggers", "You have no triggers")
    telegram.ask(f"tell me when process {process.pid} ends", "No process")


def test_a_command_that_a_crash_cut_short_is_reported_and_not_run_again(friday, telegram):
    approved(telegram, "/trigger every day at 3am => !echo ran >> runs; sleep 100")
    friday.set_clock(DAY)
    eventually((friday.home / "runs").exists)
    friday.kill()
    friday.start()
    telegram.expect("I will not run it again")
    assert (friday.home / "runs").read_text() == "ran\n"


def test_a_scheduled_prompt_has_no_standing_approval(smart, telegram, model):
    telegram.ask("/trigger every day at 3am => tidy up my files", "Trigger set")
    model.script += [call("run_approved", command="touch x"), call("run_shell", command="touch x"), "Left alone."]
    smart.set_clock(DAY)
    telegram.press(telegram.expect("A schedule asks"), "Deny")
    telegram.expect("Left alone.")
    assert not (smart.home / "x").exists()


def test_triggers_in_the_config_with_discord_alone(local):
    local.data.mkdir()
    (local.data / "config.yaml").write_text(
        "triggers:\n  - when: cron 0 3 * * *\n    command: touch quiet\n"
        "  - name: report\n    when: every day at 04:00\n    command: seq 1200\n    notify_remote: yes\n"
    )
    with Discord() as discord:
        local.start(discord_webhook_url=discord.webhook)
        eventually(lambda: "report" in local.cli("chat", "/triggers").stdout)
        local.set_clock(DAY)
        discord.expect_hooked("exit 0")
        eventually((local.home / "quiet").exists)
        numbers = "\n".join(message["content"] for message in discord.hooked).split()
        assert all(str(number) in numbers for number in range(1, 1201)) and "quiet" not in str(discord.hooked)


@pytest.mark.parametrize(
    ("entry", "complaint"),
    [
        ("when: disk is sad", "line 2: I do not understand"),
        ("when: cron 61 * * * *", "no cron line"),
        ("when: daily at 5", "05:00 or 17:00"),
        ("when: tomorrow at 9", "must repeat"),
        ("when: /a.log matches (", "no regular expression"),
        ("when: hourly\n    comand: x", "line 3: a trigger takes"),
        ("when: hourly\n    command: !ls -l", "leading !"),
        ("when: !ping -c1 nas fails", "whole condition in quotes"),
        ("when: nginx is down", "a host, a container or a unit"),
        ("when: nas:70000 is down", "is not valid"),
        ("when: nas:22 is down, checked every 90 days", "once in 30 days"),
    ],
)
def test_a_bad_trigger_in_the_config_is_named(local, entry, complaint):
    local.data.mkdir()
    (local.data / "config.yaml").write_text(f"triggers:\n  - {entry}\n")
    assert complaint in local.cli("chat", "/time").stderr


@pytest.mark.parametrize("running", [True, False])
def test_notify_and_watch(stopped, telegram, running):
    with Discord() as discord:
        stopped.env["FRIDAY_DISCORD_WEBHOOK_URL"] = discord.webhook
        if running:
            stopped.start()
        (report := stopped.home / "report.txt").write_text("figures")
        telegram.fail("sendMessage", "reset")
        assert stopped.cli("notify", "<b>done</b>", "--file", str(report)).returncode == 0
        report.unlink()
        assert telegram.expect_file(telegram.expect("<b>done</b>")).file == ("report.txt", b"figures")
        discord.until(lambda: any(m.get("file") == ("report.txt", b"figures") for m in discord.hooked))
        assert stopped.cli("notify", input="piped\n").returncode == 0
        telegram.expect("piped")
        done = stopped.cli(
            "watch", "--", "bash", "-c", r"cat; seq 50; printf '1%%\r9%%\n'; echo bad >&2; exit 7", input="in\n"
        )
        assert (done.returncode, done.stdout[:5], done.stderr) == (7, "in\n1\n", "bad\n")
        lines = telegram.expect("❌ Failed after").text.splitlines()
        assert "[exit 7]" in lines[0] and {"50", "9%", "bad"} <= set(lines) and "20" not in lines
        assert stopped.cli("watch", "no-such-program").returncode == 127
        eventually(lambda: not list((stopped.data / "spool").iterdir()))


@pytest.mark.parametrize("running", [True, False])
def test_notify_has_a_title_a_priority_and_its_host(stopped, telegram, running):
    stopped.env["FRIDAY_QUIET_HOURS"] = f"{(time.gmtime().tm_hour - 2) % 24}:00-{(time.gmtime().tm_hour + 2) % 24}:00"
    stopped.env["FRIDAY_TIMEZONE"] = "UTC"
    if running:
        stopped.start()
    assert stopped.cli("notify", "-t", "RAID", "-p", "urgent", "--monospace", input="md0  [U_]\n").returncode == 0
    urgent = telegram.expect("RAID")
    assert urgent.text == f"🚨 RAID\nmd0  [U_]\n— {socket.gethostname()}"
    assert "<pre>md0" in urgent.fields["text"] and not urgent.fields.get("disable_notification")
    assert stopped.cli("notify", "-p", "loud", "x").returncode == 2


def test_notify_can_be_silent_and_watch_can_keep_to_failures(friday, telegram):
    for flags, is_silent in ((["--silent"], True), (["-p", "low"], True), ([], False)):
        friday.cli("notify", *flags, f"with {flags}")
        assert telegram.expect(f"with {flags}").fields.get("disable_notification", False) == is_silent
    assert [friday.cli("watch", "--failures-only", "--", name).returncode for name in ("true", "false")] == [0, 1]
    telegram.expect("❌ Failed")
    assert "Finished" not in telegram.everything_sent()


def test_scripts_learn_when_nobody_can_be_told(local):
    assert local.cli("notify", "x").returncode == 4
    assert local.cli("notify").returncode == 2
    done = local.cli("watch", "true")
    assert done.returncode == 0 and "not sent" in done.stderr


def test_a_trigger_of_the_config_keeps_its_number_until_it_is_removed(stopped, telegram):
    stopped.data.mkdir()
    kept, removed = (f"  - {{when: every day at 07:00, message: {word}}}\n" for word in ("Kept", "Removed"))
    (stopped.data / "config.yaml").write_text(f"triggers:\n{removed}{kept}")
    stopped.start()
    eventually(lambda: "Removed" in telegram.ask("/triggers", "").text)
    stopped.stop()
    (stopped.data / "config.yaml").write_text(f"triggers:\n{kept}")
    stopped.start()
    eventually(lambda: "Removed" not in telegram.ask("/triggers", "Kept").text)
    assert telegram.ask("/triggers", "Kept").text.startswith("2.")
