import time

import pytest

from actors.channel.telegram import botapi
from actors.common.runtime.http import new_client
from actors.common.settings import Settings
from tests.support.telegram import OWNER, TOKEN, Refused, bad


def calls_since(telegram, sent):
    return [method for method, _ in telegram.calls[sent.stamp :] if method != "setMyCommands"]


def test_a_quick_answer_is_one_call(friday, telegram):
    sent = telegram.say("/help")
    telegram.expect("/status", sent)
    friday.settle()
    assert calls_since(telegram, sent) == ["sendMessage"]


def test_a_slow_answer_replaces_its_placeholder(friday, telegram):
    sent = telegram.say("!until [ -e go ]; do sleep 0.02; done; echo done")
    placeholder = telegram.expect("💭", sent)
    telegram.until(lambda: "sendChatAction" in calls_since(telegram, sent))
    (friday.home / "go").touch()
    assert telegram.expect("done\n[exit 0]", sent) is placeholder
    assert calls_since(telegram, sent).count("sendMessage") == 1


def test_a_429_silences_the_chat_then_the_whole_answer_comes_once(friday, telegram):
    live = telegram.ask("!echo 0; until [ -e go ]; do sleep 0.02; done; seq 5; sleep 1; seq 6 9", "Running")
    times = []

    def limit(method, fields):
        if fields.get("chat_id") == OWNER and method != "sendChatAction":
            times.append(time.monotonic())
            return Refused(429, "Too Many Requests", retry_after=2) if len(times) == 1 else None
        return None

    telegram.meddle = limit
    (friday.home / "go").touch()
    assert telegram.expect("8\n9\n[exit 0]") is live
    friday.settle()
    assert len(times) == 2
    assert times[1] - times[0] >= 2


def test_replies_outlast_an_outage_and_a_restart_in_order(friday, telegram):
    telegram.meddle = lambda method, fields: Refused(503, "down") if method.startswith(("send", "edit")) else None
    for number in range(3):
        telegram.say(f"/unknown{number}")
    telegram.until(lambda: not telegram.updates and telegram.counts["sendMessage"] > 3)
    friday.stop()
    telegram.meddle = lambda method, fields: None
    friday.start()
    assert [m.text[20:29] for m in telegram.sent() if "unknown" in m.text] == ["/unknown0", "/unknown1", "/unknown2"]


def test_a_retry_repeats_no_delivered_piece(friday, telegram):
    telegram.ask("!true", "[exit 0]")
    failures = [Refused(500, "oops"), "reset"]
    telegram.meddle = lambda method, f: failures.pop() if failures and "1500" in f.get("text", "") else None
    sent = telegram.say("!seq 1500")
    telegram.expect("[exit 0]", sent)
    assert not failures
    assert " ".join(m.text for m in telegram.sent() if m.id > sent.id).split()[:-2] == [str(n) for n in range(1, 1501)]


def test_refused_markup_goes_as_plain_text(friday, telegram):
    telegram.meddle = lambda method, fields: bad("can't parse entities") if "parse_mode" in fields else None
    assert telegram.ask("!echo '<b>&amp;'", "<b>&amp;\n[exit 0]").entities == []


def test_a_message_refused_for_good_does_not_block_the_rest(friday, telegram):
    telegram.fail("sendMessage", Refused(403, "Forbidden: bot was blocked by the user"))
    telegram.say("/first")
    telegram.ask("/second", "/second")
    assert "/first" not in "".join(message.text for message in telegram.sent())


def test_a_deleted_live_message_is_sent_anew(friday, telegram):
    live = telegram.ask("!echo a; until [ -e go ]; do sleep 0.02; done", "Running")
    live.deleted = True
    (friday.home / "go").touch()
    assert telegram.expect("a\n[exit 0]") is not live


def test_neither_an_upload_nor_a_hung_indicator_delays_an_answer(friday, telegram):
    telegram.fail("sendDocument", "hang")
    telegram.fail("sendChatAction", "hang")
    telegram.ask("!sleep 0.5; seq 9000", "[exit 0]")
    telegram.until(lambda: telegram.counts["sendDocument"])
    telegram.ask("/help", "/status")
    assert friday.status()["notifier"]["detail"]


def test_typing_stops_even_if_the_answer_is_never_confirmed(friday, telegram):
    telegram.ask("!until [ -e go ]; do sleep 0.02; done", "💭")
    telegram.fail("editMessageText", "lost", times=6)
    (friday.home / "go").touch()
    telegram.expect("[exit 0]")
    friday.settle()
    methods = [method for method, _ in telegram.calls]
    assert "sendChatAction" not in methods[methods.index("editMessageText") + 2 :]


def test_what_is_queued_for_a_chat_that_was_removed_is_not_sent(stopped, telegram):
    stopped.start(telegram_chat_id=f"{OWNER},77")
    telegram.meddle = lambda method, fields: "reset" if fields.get("chat_id") == 77 else None
    telegram.say("/help", chat=77)
    telegram.until(lambda: any(fields.get("chat_id") == 77 for _, fields in telegram.calls))
    stopped.stop()
    telegram.meddle = lambda method, fields: None
    stopped.start(telegram_chat_id=OWNER).settle()
    assert telegram.sent(77) == []


def test_far_away_a_file_does_not_wait_for_its_text_to_be_confirmed(stopped, telegram):
    telegram.delay = 0.15
    friday = stopped.start()
    (friday.home / "a.txt").write_text("hello")
    friday.settle()
    telegram.fail("sendMessage", "hang")
    sent = telegram.say("/get ~/a.txt")
    assert telegram.expect_file(sent).file == ("a.txt", b"hello")
    assert calls_since(telegram, sent).count("sendMessage") == 1


@pytest.mark.parametrize("far_from, calls", [(0, 2), (1000, 1)])
def test_only_the_connection_to_a_distant_telegram_is_kept_open(telegram, tmp_path, monkeypatch, far_from, calls):
    monkeypatch.setattr(botapi, "KEEP_CONNECTION_EVERY", 0)
    monkeypatch.setattr(botapi, "FAR_SECONDS", far_from)
    with new_client("") as client:
        api = botapi.BotApi(Settings(tmp_path, tmp_path, TOKEN, telegram_api_url=telegram.url), client)
        api.call("getMe", {})
        api.keep_connection()
    assert telegram.counts["getMe"] == calls
