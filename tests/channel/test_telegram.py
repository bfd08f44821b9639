import json
import time
import urllib.request
from email.utils import formatdate

import pytest

from tests.support.process import eventually
from tests.support.telegram import BOT_NAME, OWNER, TOKEN, Refused

GROUP = -1002000000001


def test_boot_greets_and_sets_the_menu(friday, telegram):
    assert [message.text for message in telegram.sent()] == ["FRIDAY is online and ready."]
    telegram.until(lambda: telegram.commands)
    assert {"help", "start", "status", "cancel", "new", "run", "lock", "unlock", "audit"} <= set(telegram.commands)


def test_strangers_get_silence(friday, telegram):
    question = telegram.ask("/run touch approved", "Shall I")
    telegram.say("!touch stranger", chat=666)
    telegram.say("!touch member", chat=GROUP, user=OWNER)
    telegram.press(question, "Approve", user=666)
    telegram.ask("!ls; echo done", "done")
    assert list(friday.home.iterdir()) == []
    assert telegram.sent(666) == telegram.sent(GROUP) == []
    assert telegram.counts["answerCallbackQuery"] == 0
    assert question.buttons


def test_in_a_group_only_the_configured_user_acts(stopped, telegram):
    stopped.start(telegram_chat_id=f"{OWNER}, {GROUP}", telegram_user_id=OWNER)
    telegram.say("!touch member", chat=GROUP, user=666)
    telegram.say("!touch anonymous", chat=GROUP, user=OWNER, sender_chat={"id": GROUP})
    telegram.say("/run@other_bot touch other", chat=GROUP, user=OWNER)
    topic = {"chat": GROUP, "user": OWNER, "is_topic_message": True, "message_thread_id": 7}
    reply = telegram.ask(f"/HELP@{BOT_NAME}", "/status", **topic)
    assert reply.fields["message_thread_id"] == 7
    assert telegram.sent(GROUP) == [reply]
    assert list(stopped.home.iterdir()) == []


def test_a_group_that_becomes_a_supergroup_is_followed(stopped, telegram):
    stopped.start(telegram_chat_id=f"{OWNER},-55", telegram_user_id=OWNER)
    telegram.say(chat=-55, user=666, migrate_to_chat_id=GROUP)
    telegram.ask("!echo moved", "moved", chat=GROUP, user=OWNER)


def test_edited_and_forwarded_messages_never_run(friday, telegram):
    telegram.say("!touch edited", kind="edited_message")
    telegram.say("!touch inline", via_bot={"id": 5})
    telegram.ask("!touch forwarded", "forwarded", forward_origin={"type": "hidden_user"})
    telegram.ask("!true", "[exit 0]")
    assert list(friday.home.iterdir()) == []


def test_a_malformed_update_does_not_block_the_rest(friday, telegram):
    telegram.push({"message": {"text": "no chat"}})
    telegram.push({"poll": {}})
    telegram.ask("/help", "/status")


def test_a_bad_token_stops_the_service_with_the_cause(stopped):
    wrong = "7000000001:" + "x" * 35
    assert stopped.launch(telegram_token=wrong).process.wait(20) == 78
    assert "rejects the bot token" in stopped.log()
    assert wrong not in stopped.log()


def test_a_webhook_is_named_and_polling_resumes(stopped, telegram):
    telegram.webhook = True
    stopped.start()
    telegram.expect("A webhook is set")
    assert "webhook" in stopped.status()["channel.telegram"]["detail"]
    telegram.webhook = False
    telegram.ask("/help", "/status")


def test_a_second_poller_is_named(friday, telegram):
    telegram.until(lambda: telegram.polls_open and telegram.counts["getUpdates"] > 1)
    rival = urllib.request.Request(f"{telegram.url}/bot{TOKEN}/getUpdates", b'{"offset": 1}')
    urllib.request.build_opener(urllib.request.ProxyHandler({})).open(rival).close()
    telegram.expect("Another program is polling")
    telegram.ask("/help", "/status")


def test_a_hung_poll_is_replaced(stopped, telegram):
    stopped.start(telegram_poll_seconds=1)
    telegram.fail("getUpdates", "hang")
    before = telegram.counts["getUpdates"]
    telegram.until(lambda: telegram.counts["getUpdates"] > before)
    telegram.ask("/status", "last poll")
    assert "timed out" in stopped.log()


@pytest.mark.parametrize("fault", ["reset", Refused(502, "Bad Gateway")])
def test_network_faults_back_off_inside_the_actor(stopped, telegram, fault):
    telegram.fail("*", fault, times=5)
    stopped.start(log_level="debug")
    telegram.fail("getUpdates", fault, times=3)
    telegram.ask("!echo one", "one")
    telegram.ask("!echo two", "two")
    assert stopped.status()["channel.telegram"]["restarts"] == 0
    assert TOKEN.partition(":")[2] not in stopped.log()


def test_each_actor_can_crash_while_polling_goes_on(friday, telegram):
    parts = list(friday.status())
    for name in parts:
        friday.crash(name)
        telegram.ask(f"!echo after {name}", f"after {name}\n[exit 0]")
    assert {friday.status()[name]["restarts"] for name in parts} == {1}
    assert telegram.conflicts == 0
    assert "last error: TypeError" in telegram.ask("/status", "FRIDAY is well").text
    assert len([message for message in telegram.sent() if "online" in message.text]) == 1


def test_a_part_that_keeps_failing_leaves_the_chat_up(friday, telegram):
    for _ in range(6):
        friday.inject_crash("shell")
    telegram.expect("shell part keeps failing")
    assert "Nothing was run" in telegram.ask("!true", "keeps failing").text
    assert "🔴 shell" in telegram.ask("/status", "FRIDAY has trouble").text


def test_a_wrong_local_clock_does_not_make_messages_stale(friday, telegram):
    telegram.headers = {"Date": formatdate(time.time() - 3600, usegmt=True)}
    telegram.ask("!echo fresh", "fresh\n[exit 0]", age=3600)


def test_log_lines_are_json_with_the_turn(friday, telegram):
    sent = telegram.say("/help")
    calls = eventually(lambda: [e for e in map(json.loads, friday.log().splitlines()) if e["event"] == "call"])
    assert calls[0]["turn"].startswith(f"{OWNER}.{sent.id}.")
