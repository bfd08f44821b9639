import os
import sqlite3
import stat
import subprocess

import pytest

from tests.support.process import eventually, is_alive


def test_a_command_that_kills_friday_and_its_keeper_runs_once_and_is_reported(friday, telegram):
    # No poll gets through after the one that delivers it, so the update is never acknowledged.
    telegram.until(lambda: telegram.polls_open and telegram.counts["getUpdates"] > 1)
    telegram.meddle = lambda method, fields: "reset" if method == "getUpdates" else None
    sent = telegram.say(f"!echo x >> runs; kill -9 {friday.process.pid} $PPID")
    friday.process.wait(20)
    assert telegram.updates
    telegram.meddle = lambda method, fields: None
    friday.start()
    report = telegram.expect("Interrupted")
    assert "echo x >> runs" in report.text
    assert report.fields["reply_parameters"]["message_id"] == sent.id
    telegram.ask("!wc -l < runs", "1\n[exit 0]")


def test_friday_stop_leaves_no_process_and_keeps_what_was_shown(friday, telegram):
    live = telegram.ask("!echo partial; sh -c 'echo $$ > pid; exec sleep 600'", "partial")
    eventually(lambda: (friday.home / "pid").exists() and (friday.home / "pid").read_text())
    pids = [friday.status()["shell"]["pid"], int((friday.home / "pid").read_text())]
    telegram.ask("!touch queued", "Queued")
    telegram.ask("/help", "/status")
    friday.cli("stop")
    assert not any(map(is_alive, pids))
    friday.start()
    telegram.until(lambda: sum("Interrupted" in message.text for message in telegram.sent()) == 2 and not live.buttons)
    assert "partial" in live.text
    assert not (friday.home / "queued").exists()


def test_a_backlog_is_answered_in_order_and_stale_commands_ask(stopped, telegram):
    telegram.say("!echo first")
    telegram.say("/nonsense", age=9000)
    telegram.say("!touch stale", age=9000)
    telegram.say("yes", age=9000)
    telegram.say("!echo last")
    stopped.start()
    telegram.expect("last\n")
    expected = ["online", "first", "no command /nonsense", "You sent this 2 h 30 min ago", "before I asked", "last"]
    assert [word in message.text for word, message in zip(expected, telegram.sent(), strict=True)] == [True] * 6
    assert not (stopped.home / "stale").exists()
    telegram.ask("yes", "[exit 0]")
    assert (stopped.home / "stale").exists()


def test_an_update_id_lower_than_before_is_handled(friday, telegram):
    telegram.ask("!echo high", "high")
    friday.stop()
    telegram.updates.clear()
    telegram._update_ids = iter(range(3, 99))
    friday.start()
    telegram.ask("!echo low", "low")


@pytest.mark.parametrize("late", ["hunter2 secret", "> hunter2 secret", "!Hunter2", "/hunter2"])
def test_a_password_that_arrives_after_a_crash_is_deleted(friday, telegram, late):
    telegram.ask("!read -sp 'Password: '", "Awaiting password")
    friday.kill()
    sent = telegram.say(late)
    friday.start()
    telegram.expect("[exit 0]" if late.startswith(">") else "deleted")
    telegram.until(lambda: sent.deleted)
    assert b"unter2" not in friday.stored()
    assert "unter2" not in telegram.everything_sent()


def test_files_are_private(friday, telegram):
    telegram.ask("!true", "[exit 0]")
    assert stat.S_IMODE(friday.data.stat().st_mode) == 0o700
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in friday.data.iterdir() if not path.is_dir()}
    sockets = ["control.sock", "keeper.sock", "keeper.sock.lock"]
    assert modes == dict.fromkeys(["friday.db", "friday.db-wal", "friday.lock", "friday.db-shm", *sockets], 0o600)


def test_a_damaged_database_is_set_aside_and_old_commands_ask(friday, telegram):
    friday.stop()
    (friday.data / "friday.db").write_bytes(b"garbage" * 1000)
    telegram.say("!touch maybe", age=30)
    friday.start()
    telegram.expect("database was damaged")
    telegram.expect("may have run this already")
    telegram.ask("!echo works", "works")
    assert [path.read_bytes() for path in friday.data.glob("*.damaged-*[0-9]")] == [b"garbage" * 1000]


def test_a_newer_database_is_left_alone(friday):
    friday.stop()
    with sqlite3.connect(friday.data / "friday.db") as db:
        db.execute("PRAGMA user_version = 999")
    db.close()
    assert friday.launch().process.wait(20) == 78
    assert "newer FRIDAY" in friday.log()


@pytest.fixture
def small_disk(stopped, root):
    stopped.data.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "none", stopped.data], check=True)
    yield stopped
    stopped.close()
    subprocess.run(["umount", "-l", stopped.data], check=True)


def fill(friday):
    with pytest.raises(OSError), open(friday.data / "filler", "wb", buffering=0) as filler:
        while True:
            filler.write(os.urandom(4096))


@pytest.mark.parametrize("when", ["running", "stopped"])
def test_on_a_full_disk_commands_work_and_are_acknowledged_first(small_disk, telegram, when):
    friday = small_disk.start()
    telegram.ask("!echo before", "before")
    if when == "stopped":
        friday.stop()
    fill(friday)
    if when == "stopped":
        friday.start()
    telegram.ask("/status", "the disk is full")
    telegram.expect("Commands and /status still work")
    telegram.ask("/audit", "echo before")
    telegram.say(f"!echo x >> runs; kill -9 {friday.process.pid}")
    friday.process.wait(20)
    assert telegram.updates == []
    friday.start()
    telegram.ask("!wc -l < runs; rm $FRIDAY_HOME/filler", "1\n[exit 0]")
    friday.stop()
    friday.start()
    assert "wc -l" in telegram.ask("/audit", "echo before").text


def test_the_lock_holds_on_a_full_disk(small_disk, telegram):
    small_disk.cli("pin", input="4821\n")
    friday = small_disk.start()
    fill(friday)
    telegram.ask("/lock", "Locked")
    friday.kill()
    friday.start()
    telegram.ask("!true", "is locked")
    telegram.ask("/unlock 4821", "Unlocked")
    telegram.ask("!true", "[exit 0]")


def test_a_trigger_runs_at_most_once_on_a_full_disk(small_disk, telegram):
    friday = small_disk.start()
    for when, name in (("in 1 hour", "once"), ("every 1 hour", "hourly")):
        telegram.ask(f"/trigger {when} => !echo {name} | tee -a runs", "Shall I")
        telegram.ask("yes", "Trigger set")
    fill(friday)
    telegram.ask("/status", "the disk is full")
    friday.set_clock(3700)
    telegram.expect("$ echo once")
    telegram.expect("$ echo hourly")
    for _ in range(2):
        friday.kill()
        friday.start()
        eventually(lambda: "once" not in telegram.ask("/triggers", "hourly").text)
    assert sorted((friday.home / "runs").read_text().split()) == ["hourly", "once"]


def test_notify_is_sent_on_a_full_disk(small_disk, telegram):
    friday = small_disk.start()
    (friday.home / "report.txt").write_text("all of it")
    fill(friday)
    assert friday.cli("notify", "disk is full", "--file", friday.home / "report.txt").returncode == 0
    assert "disk is full" in [message.text.partition("\n")[0] for message in telegram.sent()]
    assert telegram.sent()[-1].file == ("report.txt", b"all of it") and (friday.home / "report.txt").exists()


@pytest.mark.parametrize("files", ["friday.db", "friday.db-wal", "friday.db*"])
def test_a_database_that_is_deleted_is_written_back(friday, telegram, files):
    telegram.ask("/note first", "Saved")
    friday.settle()
    for path in friday.data.glob(files):
        path.unlink()
    telegram.ask("/note second", "Saved")
    telegram.expect("I wrote it back")
    friday.kill()
    friday.start()
    assert "first" in telegram.ask("/notes", "second").text
