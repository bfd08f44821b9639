"""Faulty settings, /restart, /settings and /logs, through the real process."""

import contextlib
import re
import sqlite3

import pytest

from tests.support.process import NOWHERE, eventually
from tests.support.telegram import OWNER, TOKEN


def configure(friday, text):
    friday.data.mkdir(exist_ok=True)
    (friday.data / "config.yaml").write_text(text)


def test_a_typo_is_named_in_the_chat_and_mended_from_there(stopped, telegram):
    configure(stopped, "units: imperial\nquiet_hour: 22:00-07:00\n")
    stopped.start()
    assert "Did you mean quiet_hours?" in telegram.expect("config.yaml, line 2").text
    assert "units: imperial" in telegram.ask("/settings", "line 2").text
    assert "line 2" in telegram.ask("/status", "FRIDAY has trouble").text
    assert "line 2" in telegram.ask("/restart", "I did not restart").text
    telegram.ask("!kept=yes", "[exit 0]")
    for closed in ("/edit friday.db", "/get config.yaml", "read config.yaml"):
        telegram.ask(closed.replace(" ", f" {stopped.data}/"), "no tool may touch")
    telegram.ask(f"/edit {stopped.data}/config.yaml", "quiet_hour:")
    diff = telegram.expect(
        "+quiet_hours", telegram.upload("config.yaml", b"units: imperial\nquiet_hours: 22:00-07:00\n")
    )
    telegram.press(diff, "Apply")
    telegram.until(lambda: any("Undo" in m.buttons for m in telegram.sent()))
    telegram.ask("/restart", "Restarted.")
    telegram.ask("/status", "FRIDAY is well")
    telegram.ask("/settings quiet hours", "22:00-07:00")
    telegram.ask("!echo $kept $FRIDAY_TELEGRAM_TOKEN.", "yes .")
    telegram.ask("/logs", "line 2")
    assert not any("Interrupted" in message.text for message in telegram.sent())
    assert sum("Restarting" in message.text for message in telegram.sent()) == 1


@pytest.mark.parametrize("line", ["auto_lock_minute: 5", "listen: 0.0.0.0", "telegram_user_id: me"])
def test_a_fault_in_who_may_act_stops_it_and_is_told(stopped, telegram, line):
    configure(stopped, f"units: metric\n{line}\n")
    telegram.say("!touch ran")
    assert stopped.launch().process.wait(30) == 78
    assert "line 2" in telegram.expect("did not start").text
    assert telegram.counts["getUpdates"] == 0


def test_a_faulty_chat_id_is_told_in_the_last_chat_which_is_not_obeyed(friday, telegram):
    friday.stop()
    polls = telegram.counts["getUpdates"]
    assert friday.launch(telegram_chat_id="@me").process.wait(30) == 78
    assert "numeric ids" in telegram.expect("did not start", chat=OWNER).text
    assert telegram.counts["getUpdates"] == polls


def test_with_a_faulty_proxy_nothing_goes_out(stopped, telegram):
    assert stopped.launch(proxy="socks4://127.0.0.1").process.wait(30) == 78
    assert not telegram.counts


@pytest.mark.parametrize(
    "line, cause",
    [
        ("FRIDAY_TELEGRAM_TOKEN=1:revoked", "rejects the bot token"),
        ("FRIDAY_TELEGRAM_CHAT_ID=77", "no chat 77"),
        (f"FRIDAY_TELEGRAM_API_URL={NOWHERE}", "cannot be reached"),
    ],
)
def test_restart_refuses_what_telegram_would(stopped, telegram, line, cause):
    name = line.partition("=")[0]
    configure(stopped, "")
    (stopped.data / ".env").write_text(f"{name}={stopped.env.pop(name)}")
    stopped.start()
    (stopped.data / ".env").write_text(line)
    assert cause in telegram.ask("/restart", "I did not restart").text


def test_restart_refuses_to_lose_telegram_or_meet_a_newer_database(stopped, telegram):
    configure(stopped, "")
    kept = "".join(f"{name}={stopped.env.pop(name)}\n" for name in ("FRIDAY_TELEGRAM_TOKEN", "FRIDAY_TELEGRAM_CHAT_ID"))
    (stopped.data / ".env").write_text(kept)
    stopped.start()
    (stopped.data / ".env").write_text("")
    telegram.ask("/restart", "no longer name a bot token")
    (stopped.data / ".env").write_text(kept)
    with contextlib.closing(sqlite3.connect(stopped.data / "friday.db")) as db:
        db.execute("PRAGMA user_version = 999")
    telegram.ask("/restart", "newer FRIDAY")


def test_restarts_that_are_asked_for_together_are_one(friday, telegram):
    first, _ = telegram.say("/restart"), telegram.say("/restart")
    telegram.expect("restarting already", first)
    telegram.expect("Restarted.", first)
    assert not any("Interrupted" in message.text for message in telegram.sent())


def test_restart_with_a_name_is_about_that_service(friday, telegram):
    friday.program("systemctl", "printf 'Id=nginx.service\\nLoadState=loaded\\nActiveState=active\\n'")
    friday.program("journalctl", "echo worker started")
    telegram.ask("/restart nginx", "Restart the service nginx")
    telegram.ask("/logs nginx", "worker started")
    telegram.ask("/status nginx", "nginx.service")
    telegram.ask("/status here", "RAM")
    telegram.ask("/restart", "You sent this 10 min ago", age=600)
    assert not any("Restarting" in message.text for message in telegram.sent())


def test_everyday_settings_hold_at_once_and_keep_the_files_comments(stopped, telegram):
    configure(stopped, "# mine\nunits: metric # for now\n")
    stopped.start()
    overview = telegram.ask("/settings", "Everyday")
    assert "telegram_token: ••••••" in overview.text
    telegram.expect(
        "units: imperial", telegram.press(telegram.expect("Metric or", telegram.press(overview, "Units")), "Imp")
    )
    telegram.expect("should alerts not ring", telegram.press(overview, "Quiet"))
    telegram.ask("at night", "Send it again")
    telegram.ask("11pm to 6am", "quiet_hours: 23:00-06:00, which is 7 h a day")
    telegram.ask("turn off quiet hours", "quiet_hours: off")
    telegram.ask("set quiet hours from 10pm to 7am", "22:00-07:00")
    telegram.ask("use fahrenheit please", "units: imperial")
    telegram.ask("/timezone Paris", "Europe/Paris")
    telegram.ask("/settings timezone tokyo", "Asia/Tokyo")
    telegram.ask("/time", "JST")
    telegram.ask("/settings goals_morning=noonish", "must be a time like 08:00")
    saved = (stopped.data / "config.yaml").read_text()
    assert saved.startswith("# mine\nunits: imperial # for now\n") and "goals" not in saved
    telegram.expect("Restarted.", telegram.press(telegram.ask("/settings log_level error", "once I have"), "Restart"))
    assert "units: imperial" in telegram.ask("/settings", "log_level: error").text
    assert TOKEN.partition(":")[2] not in telegram.everything_sent()


def test_who_may_act_is_never_changed_from_the_chat(friday, telegram):
    for name in ("telegram_chat_id", "telegram user id", "auto_lock_minutes", "listen", "telegram_api_url"):
        telegram.ask(f"/settings {name} 7", "/settings does not change")
    for name in ("llm_api_key", "apikey"):
        sent = telegram.say(f"/settings {name} sk-pasted-by-mistake")
        telegram.until(lambda sent=sent: sent.deleted)
    assert not (friday.data / "config.yaml").exists()
    assert b"pasted-by-mistake" not in friday.stored()
    friday.cli("pin", input="4821")
    telegram.ask("/lock", "Locked")
    for command in ("/settings", "/restart", "/logs"):
        telegram.ask(command, "is locked")


def test_logs_group_faults_and_outlive_a_kill(friday, telegram):
    telegram.ask("/logs", "no faults")
    friday.crash("rag")
    friday.crash("rag")
    friday.kill()
    friday.start()
    assert "Crashed: TypeError" in telegram.ask("/logs", "documents · 2 times").text


def test_help_is_short_and_every_command_is_in_a_topic(friday, telegram):
    welcome = telegram.ask("/start", "Hello")
    assert welcome.text.count("\n") < 10 and "file" in welcome.text and "voice note" in welcome.text
    telegram.expect("Pick a topic", telegram.press(welcome, "All topics"))
    assert len(welcome.text) < 400
    pages = [telegram.ask(f"/help {label.split()[1]}", label).text for label in list(welcome.buttons)]
    menu = eventually(lambda: telegram.commands)
    assert menu[:2] == ["help", "health"]
    assert [name for name in menu if not any(f"/{name} " in page for page in pages)] == ["start"]
    assert "/remind" not in telegram.ask("/help shell", "/bg <command>").text
    telegram.ask("/help /weather", "weather in Tokyo")
    telegram.ask("how do I set a reminder?", "/remind <what and when>")
    telegram.ask("how do voice notes work", "transcribed on this machine")
    telegram.ask("how do I change the time zone?", "/timezone")
    telegram.ask("/help knitting", "no such topic")


def test_a_document_does_not_answer_a_greeting_or_a_reminder(friday, telegram):
    telegram.expect("📄", telegram.upload("lease.txt", b"The tenancy ends on 1 June. Good heating is provided."))
    telegram.ask("Good morning, Friday!", "Hello.")
    assert "1 June" not in telegram.ask("remind me a week before the tenancy ends", re.compile("understand|When")).text
    telegram.ask("Hi Friday. Can you remind me to phone the vet on Monday at 9?", "I will remind you")
    telegram.ask("Can you remind me to phone the bank on Monday at 9 and also add ham to the shopping list?", "ham")
    unsure = "Can you remind me to phone the bank on Monday at 9 and also add jam to the shopping list??"
    assert "jam" in friday.cli("route", input=unsure).stdout


def test_all_triggers_are_paused_resumed_and_deleted_at_once(friday, telegram):
    for limit in (98, 99):
        telegram.ask(f"/trigger disk over {limit}%", "Trigger set")
    telegram.ask("/triggers pause all", "Paused 2 triggers.")
    assert telegram.ask("/triggers", "disk over").text.count("paused") == 2
    telegram.ask("resume all my triggers", "Resumed 2 triggers.")
    telegram.ask("/triggers pause soon", "/triggers pause 2")
    telegram.expect("Deleted 2 triggers.", telegram.press(telegram.ask("/triggers delete all", "Shall I"), "Approve"))
    telegram.ask("delete ~/missing.txt", "There is no")
