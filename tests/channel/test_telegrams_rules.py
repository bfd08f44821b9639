import time

import pytest

from tests.support.process import eventually
from tests.support.telegram import OWNER, bad

GROUP = -1009


def in_topic(topic):
    return {"chat": GROUP, "user": OWNER, "message_thread_id": topic, "is_topic_message": True}


@pytest.mark.parametrize(
    "brake, answer", [("/cancel", "You sent /cancel"), ("stop", "Nothing was"), ("/lock", "Locked")]
)
def test_cancel_and_lock_go_ahead_of_a_batch(stopped, telegram, brake, answer):
    stopped.cli("pin", input="4821")
    telegram.say("/unlock 4821")
    for number in range(15):
        telegram.say(f"!touch ran{number}")
    telegram.say(brake)
    stopped.start()
    telegram.expect(answer)
    telegram.ask("!echo after", "is locked" if brake == "/lock" else "after\n")
    assert list(stopped.home.iterdir()) == []
    assert sum("Cancelled before it ran" in message.text for message in telegram.sent()) == 15


def test_a_cancel_that_comes_while_a_backlog_is_worked_through(stopped, telegram):
    for number in range(15):
        telegram.say(f"!touch ran{number}; sleep 0.2")
    telegram.say("/note keep this")
    stopped.start()
    eventually((stopped.home / "ran0").exists)
    telegram.say("/cancel")
    telegram.ask("/notes", "keep this")
    assert not (stopped.home / "ran14").exists()


def test_a_yes_that_a_cancel_follows_approves_nothing(friday, telegram):
    telegram.ask("/run touch x", "Shall I")
    with telegram.changed:
        telegram.until(lambda: telegram.polls_open and not telegram.updates)
        telegram.say("/help")
        telegram.say("yes")
        telegram.say("/cancel")
    telegram.expect("Cancelled. Nothing was run")
    assert list(friday.home.iterdir()) == []


def test_an_album_stays_whole_at_a_distance(friday, telegram):
    telegram.ask("!true", "[exit 0]")
    telegram.delay = 0.04
    telegram.until(lambda: telegram.polls_open and not telegram.updates)
    telegram.upload("a", b"a", "/put album", media_group_id="7")
    telegram.until(lambda: not telegram.polls_open)
    for name in "bc":
        telegram.upload(name, b"x", media_group_id="7")
    assert telegram.expect("Saved").text.count("Saved") == 3


@pytest.mark.parametrize("closed, chat", [([7], GROUP), ([7, None], OWNER)])
def test_a_reminder_for_a_closed_topic_goes_to_the_main_or_home_chat(stopped, telegram, closed, chat):
    stopped.start(telegram_chat_id=f"{OWNER},{GROUP}", telegram_user_id=OWNER)
    telegram.ask("remind me in 1 hour to stretch", "I will remind you", **in_topic(7))
    telegram.closed_topics = {(GROUP, topic) for topic in closed}
    stopped.set_clock(3600)
    reminder = telegram.expect("⏰ stretch", chat=chat)
    assert "message_thread_id" not in reminder.fields
    telegram.expect("Done", telegram.press(reminder, "Done", user=OWNER))


def test_a_local_server_names_a_file_on_disk(friday, telegram, tmp_path):
    telegram.local_folder = tmp_path
    telegram.fail("getFile", bad("wrong file_id or the file is temporarily unavailable"))
    telegram.expect("Saved", telegram.upload("big", bytes(21 << 20), "/put big"))
    assert (friday.home / "big").stat().st_size == 21 << 20


@pytest.mark.parametrize("kind", ["rich_message", "checklist", "story", "paid_media"])
def test_what_cannot_be_read_gets_an_answer(friday, telegram, kind):
    telegram.expect("but not that", telegram.say(**{kind: {}}))


def test_only_a_secret_that_cannot_be_deleted_gets_a_warning(friday, telegram):
    placeholder = telegram.ask("!sleep 600", "💭")
    friday.settle()
    friday.cli("stop")
    placeholder.at = time.perf_counter() - 49 * 3600
    friday.start()
    telegram.until(lambda: telegram.counts["deleteMessage"])
    telegram.ask("!echo one", "one\n")
    assert "delete it yourself" not in telegram.everything_sent()
    telegram.fail("deleteMessage", bad("message can't be deleted for everyone"))
    telegram.ask("> hunter2", "delete it yourself")
