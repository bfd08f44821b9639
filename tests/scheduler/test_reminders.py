import re
import time
from datetime import UTC, datetime

import pytest

from tests.support.discord import Discord
from tests.support.model import call
from tests.support.process import eventually
from tests.support.telegram import Refused

HOUR, DAY = 3600, 86400


@pytest.fixture
def discord():
    with Discord() as server:
        yield server


def rung(telegram):
    return [message for message in telegram.sent() if "⏰" in message.text]


def test_a_reminder_is_confirmed_arrives_and_can_be_snoozed_while_locked(stopped, telegram):
    stopped.cli("pin", input="4321")
    stopped.start(timezone="America/Los_Angeles")
    confirmation = telegram.ask("remind me to call <John> in 30 minutes", "I will remind you: call <John>")
    assert re.search(
        r"\w{3} \d+ \w{3}( \d{4})? \d\d:\d\d P[SD]T, in (29|30) min.*\n.*America/Los_Angeles", confirmation.text
    )
    telegram.ask("/lock", "Locked")
    stopped.set_clock(1801)
    reminder = telegram.expect("⏰ call <John>")
    assert "Late" not in reminder.text
    for _ in range(2):
        telegram.expect("Again on", telegram.press(reminder, data="snooze:1:10"))
    stopped.set_clock(2410)
    telegram.until(lambda: len(rung(telegram)) == 2)
    telegram.expect("✅ Done", telegram.press(rung(telegram)[1], "Done"))
    telegram.ask("/unlock 4321", "Unlocked")
    telegram.ask("/reminders", "You have no reminders")
    assert len(rung(telegram)) == 2


def test_questions_fill_in_what_is_missing(friday, telegram):
    telegram.ask("set a reminder", "What shall I remind you of")
    telegram.ask("water the plants tomorrow", "At what time?")
    telegram.ask("aftr lunch", "I do not understand")
    telegram.ask("5", "Is that 05:00 or 17:00?")
    assert " 17:00 " in telegram.ask("pm", "I will remind you: water the plants").text
    telegram.ask("set a timer", "For how long?")
    telegram.ask("5", "5 min timer")
    listing = telegram.ask("what are my reminders?", "water the plants")
    telegram.expect("Cancelled: water", telegram.press(listing, "water"))
    telegram.ask("cancel my timer", "Cancelled: 5 min timer")


def test_a_relative_time_counts_from_when_it_was_sent(friday, telegram):
    telegram.say("remind me in 10 minutes to stretch", age=900)
    telegram.expect("⌛ Late: ⏰ stretch")


def test_what_was_missed_arrives_once_marked_late(friday, telegram):
    telegram.ask("/remind in 1 hour once", "I will remind")
    telegram.ask("/remind every 2 hours often", "Repeats every 2 h")
    friday.settle()
    friday.kill()
    friday.set_clock(3 * DAY + 600)
    friday.start()
    telegram.expect("Late: ⏰ often")
    friday.settle()
    friday.kill()
    friday.start()
    assert "once" not in telegram.ask("/reminders", "often").text
    assert [message.text.split("\n")[0] for message in rung(telegram)] == ["⌛ Late: ⏰ once", "⌛ Late: ⏰ often"]


def test_one_destinations_outage_holds_up_nothing_and_repeats_collapse(stopped, telegram, discord):
    stopped.start(discord_webhook_url=discord.webhook)
    telegram.ask("remind me every hour to ping @everyone about *this*", "Repeats")
    stopped.settle()
    telegram.meddle = lambda method, fields: Refused(502, "Bad Gateway") if method == "sendMessage" else None
    discord.faults += [429, 502]
    for hours in (1, 2, 3):
        stopped.set_clock(hours * HOUR + 5)
        discord.until(lambda: len(discord.hooked) == hours)  # noqa: B023
    stopped.set_clock(3 * HOUR + 600)
    eventually(lambda: stopped.status()["notifier"]["detail"] == "1 message queued")
    telegram.until(lambda: "Late" in str(telegram.calls[-1]))
    telegram.meddle = lambda method, fields: None
    stopped.settle()
    assert [message.text.startswith("⌛ Late") for message in rung(telegram)] == [True]
    assert "**ping @\u200beveryone about \\*this\\***" in discord.hooked[0]["content"]
    assert b"webhook-secret-part" not in stopped.stored() and discord.refusals == []


def test_a_dead_webhook_is_reported_and_left_alone(stopped, telegram, discord):
    discord.hook_exists = False
    stopped.start(discord_webhook_url=discord.webhook)
    for text in ("one", "two"):
        stopped.cli("notify", text)
    telegram.expect("no longer knows the webhook")
    stopped.settle()
    assert discord.calls == 1


def test_with_discord_alone_a_dead_webhook_loses_nothing(local, discord):
    discord.hook_exists = False
    local.start(discord_webhook_url=discord.webhook)
    local.cli("notify", "kept")
    eventually(lambda: local.status()["channel.discord"]["detail"])
    local.stop()
    discord.hook_exists = True
    local.start()
    discord.expect_hooked("kept")


def test_with_no_destination_a_reminder_waits_for_the_terminal(local):
    assert "I will remind you" in local.cli("chat", "remind me in 1 second to look up").stdout
    local.start()
    local.set_clock(600)
    assert "Late: ⏰ look up" in eventually(lambda: "⏰" in (out := local.cli("chat", "/time").stdout) and out)
    assert "⏰" not in local.cli("chat", "/time").stdout


def test_quiet_hours_are_silent_except_for_alarms(stopped, telegram):
    hour = datetime.now(UTC).hour
    stopped.start(timezone="UTC", quiet_hours=f"{hour}:00 - {(hour + 3) % 24}:00")
    telegram.ask("remind me in 5 minutes to whisper", "I will remind")
    telegram.ask("wake me up in 5 minutes", "I will remind")
    stopped.set_clock(301)
    assert telegram.expect("⏰ whisper").fields["disable_notification"] is True
    assert "disable_notification" not in telegram.expect("⏰ Alarm").fields


def test_repeats_follow_the_zone_and_a_corrected_clock(friday, telegram):
    telegram.ask("remind me every day at 10am to stand", "Repeats every day at 10:00")
    telegram.ask("/timezone Tokyo", "Asia/Tokyo")
    before = telegram.ask("/reminders", " 10:00 · every day").text
    friday.set_clock(400 * DAY)
    telegram.expect("⏰ stand")
    friday.set_clock(0)
    eventually(lambda: telegram.ask("/reminders", "stand").text == before)


def test_the_model_sets_reminders(smart, telegram, model):
    model.script += [call("remind", text="tea", when="in 4 minutes"), "Set."]
    telegram.ask("I've put the kettle on, nudge me when it has brewed", "Set.")
    smart.set_clock(245)
    telegram.expect("⏰ tea")


def test_goals(stopped, telegram):
    def jump_to(days, hour):
        stopped.set_clock((time.time() // DAY + days) * DAY + hour * HOUR + 1 - time.time())

    stopped.start(timezone="UTC")
    telegram.ask("/goal 10 push-ups a day in 20 days", "1. 10 push-ups a day\n░░░░░░░░░░ 0%\nby ")
    telegram.ask("/goal Move house\n- pack\n- clean", "☐ 4. clean")
    telegram.ask("/goal 3 done", "█████░░░░░ 50%")
    jump_to(1, 8)
    check_in = telegram.expect("Morning check-in")
    telegram.expect("10%", telegram.press(check_in, "1: +10"))
    telegram.expect("Move house ✅", telegram.press(check_in, "clean"))
    jump_to(1, 21)
    assert "Move house" not in telegram.expect("Evening review").text
    for days in (8, 9):
        sent = telegram.say("/time")
        jump_to(days, 8)
        telegram.expect("check-in", sent)
    nudges = [m.text for m in telegram.sent() if m.text.removeprefix("⌛ Late: ").startswith("1. 10 push")]
    assert len(nudges) == 1 and re.search(r"At risk: \d+% of the time is used, and 10% is done", nudges[0])
    telegram.ask("pause goal 1", "⏸")
    telegram.ask("remind me in 3 days to stop", "I will remind")
    sent = telegram.say("/time")
    jump_to(12, 9)
    telegram.expect("⏰ stop")
    telegram.ask("/goal 1 delete", "Deleted the goal")
    assert not any("check-in" in m.text and m.id > sent.id for m in telegram.sent())


def test_a_goals_number_shows_the_goals_and_adds_none(friday, telegram):
    telegram.ask("/goal learn Welsh", "learn Welsh")
    for text in ("/goal 1", "/goal list"):
        assert telegram.ask(text, "learn Welsh").text == telegram.ask("/goals", "learn Welsh").text
