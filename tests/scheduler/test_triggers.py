import subprocess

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


def test_an_alert_fires_once_and_says_when_it_clears(friday, telegram):
    friday.program("systemctl", f"[[ $1 == --failed ]] && cat {friday.home}/failed; echo x >> {friday.home}/asked")
    (friday.home / "failed").write_text("nginx.service loaded failed failed Web\n")
    telegram.ask("tell me when the nginx service fails", "Trigger set")
    telegram.ask("tell me when the disk is over 0%", "Trigger set")
    telegram.expect("🔔 nginx.service has failed")
    telegram.expect("🔔 Disk is at")
    friday.settle()
    friday.stop()
    (friday.home / "failed").write_text("")
    friday.start()
    shifts = iter(range(0, 10**6, 20))
    eventually(
        lambda: friday.set_clock(next(shifts)) or any("✅ nginx is no longer failed" in m.text for m in telegram.sent())
    )
    assert sum("🔔" in message.text for message in telegram.sent()) == 2
    listing = telegram.ask("/triggers", "disk over 0%")
    telegram.expect("Deleted trigger 2", telegram.press(listing, "Delete 2"))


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
