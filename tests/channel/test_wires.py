"""One contract for the Bot API and MTProto, and then what is MTProto's alone."""

import contextlib
import random

import pytest

from tests.support.mtproto import Mtproto
from tests.support.process import NOWHERE, eventually
from tests.support.telegram import OWNER, Refused

SUPERGROUP = -1002500000001


@pytest.fixture
def mtproto(telegram):
    with contextlib.closing(Mtproto(telegram)) as server:
        yield server


@pytest.fixture
def over_mtproto(stopped, mtproto):
    return stopped.start(telegram_api_url=NOWHERE, **mtproto.settings)


@pytest.fixture(params=["friday", "over_mtproto"])
def either(request):
    return request.getfixturevalue(request.param)


def test_text_formatting_and_edits(either, telegram):
    reply = telegram.ask("!printf '  😀 <a> --b __c__ ||d||\\n'; sleep 0.6", "[exit 0]")
    assert reply.entities == [("pre", "  😀 <a> --b __c__ ||d||", "")] and len(reply.versions) > 1
    telegram.ask("!echo 😀 init.py", "__init__.py\n[exit", entities=[{"type": "italic", "offset": 9, "length": 4}])
    telegram.ask("!seq 1500", "1500\n[exit 0]")
    telegram.until(lambda: "status" in telegram.commands)


def test_only_what_the_owner_typed_runs(either, telegram):
    telegram.say("!touch a", chat=666)
    telegram.say("!touch b", kind="edited_message")
    telegram.ask("!touch c", "forwarded", forward_origin={"type": "user"})
    question = telegram.ask("/run touch d", "Shall I")
    telegram.press(question, "Approve", user=666)
    telegram.expect("Denied", telegram.press(question, "Deny"))
    assert list(either.home.iterdir()) == [] and telegram.sent(666) == []


def test_replies_and_deleting_a_password(either, telegram):
    prompt = telegram.ask("!read -sp 'Password: ' p; echo ${#p}", "Awaiting password")
    either.settle()
    answer = telegram.say("> hunter22", reply_to_message={"message_id": prompt.id})
    telegram.expect("8\n[exit 0]")
    telegram.until(lambda: answer.deleted)


def test_files_both_ways_and_albums(either, telegram):
    content = random.Random(1).randbytes(2_500_000)
    telegram.expect("Saved", telegram.upload("../a.bin", content, "/put ~/a.bin"))
    assert telegram.expect_file(telegram.say("/get a.bin")).file == ("a.bin", content)
    sent = [telegram.upload(f"{name}.txt", b"Some words.", media_group_id=5) for name in "xy"]
    answer = telegram.expect("Ask me about it", sent[0])
    assert "x.txt" in answer.text and "y.txt" in answer.text


def test_a_flood_wait_loses_nothing(either, telegram):
    telegram.fail("sendMessage", Refused(429, "Too Many Requests", retry_after=1))
    telegram.ask("2 + 2", "= 4")


def test_what_came_while_it_was_off_runs_once_and_in_order(either, telegram):
    telegram.ask("!echo 0 >> runs", "[exit 0]")
    either.settle()
    either.kill()
    for number in range(1, 6):
        sent = telegram.say(f"!echo {number} >> runs; echo did {number}")
    either.start()
    telegram.expect("did 5\n", sent)
    either.crash("channel.telegram")
    telegram.ask("!echo 6 >> runs; echo did 6", "did 6\n")
    assert (either.home / "runs").read_text().split() == list("0123456")


def test_a_reconnect_catches_up_with_no_replay(stopped, telegram, mtproto):
    stopped.start(
        telegram_api_url=NOWHERE, telegram_chat_id=f"{OWNER},{SUPERGROUP}", telegram_user_id=OWNER, **mtproto.settings
    )
    chats = ({}, {"chat": SUPERGROUP, "user": OWNER})
    for chat in chats:
        telegram.ask("!echo seen >> runs", "[exit 0]", **chat)
    mtproto.muted = True
    missed = [telegram.say("!echo missed >> runs; echo late", **chat) for chat in chats]
    mtproto.drop()
    mtproto.muted = False
    for sent in missed:
        telegram.expect("late\n", sent)
    assert (stopped.home / "runs").read_text().split() == ["seen", "seen", "missed", "missed"]


def test_the_login_is_private_kept_and_tied_to_the_token(over_mtproto, telegram, mtproto):
    (session,) = over_mtproto.data.glob("mtproto/*.session")
    assert (session.stat().st_mode & 0o777, session.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    over_mtproto.crash("channel.telegram")
    telegram.ask("2 + 2", "= 4")
    over_mtproto.stop()
    over_mtproto.start()
    assert mtproto.logins == 1
    over_mtproto.stop()
    assert over_mtproto.launch(telegram_token="7000000001:" + "x" * 35).process.wait(30) == 78
    assert "rejects the bot token" in over_mtproto.log()


def test_large_files_and_a_download_cut_short(over_mtproto, telegram, mtproto):
    content = random.Random(2).randbytes(1 << 20) * 55
    telegram.expect("Saved", telegram.upload("big", content, "/put ~/big"), timeout=90)
    assert telegram.expect_file(telegram.say("/get big")).file[1] == content
    mtproto.cut_downloads_at = 1_500_000
    telegram.expect("cut short", telegram.upload("cut", content, "/put ~/cut"))
    assert not (over_mtproto.home / "cut").exists()


def test_switching_wires_loses_and_repeats_nothing(friday, telegram, mtproto):
    assert "MTProto" in telegram.expect("20 MB", telegram.upload("big", bytes(21 << 20), "/put ~/big")).text
    for number, settings in enumerate([mtproto.settings, {"telegram_api_id": "", "telegram_api_hash": ""}] * 2):
        friday.settle()
        friday.stop()
        sent = telegram.say(f"!echo off{number} >> runs; echo back")
        friday.start(**settings)
        telegram.expect("back\n", sent)
        eventually(lambda: "last poll" in friday.status()["channel.telegram"]["detail"])
        telegram.ask(f"!echo on{number} >> runs; echo live", "live\n")
    assert (friday.home / "runs").read_text().split() == [f"{when}{n}" for n in range(4) for when in ("off", "on")]


def test_an_edited_command_is_offered_and_put_takes_the_file_that_it_answers(either, telegram):
    sent = telegram.say("!ecoh hi")
    telegram.expect("not found", sent)
    edit = telegram.say("!echo hi", kind="edited_message", message_id=sent.id, edit_date=5)
    telegram.expect("hi\n[exit 0]", telegram.press(telegram.expect("You edited", edit), "Approve"))
    telegram.files["file9"] = b"contents"
    quoted = {"message_id": 1, "document": {"file_id": "file9", "file_name": "a.bin", "file_size": 8}}
    telegram.ask("/put ~/", "Saved", reply_to_message=quoted)
    assert (either.home / "a.bin").read_bytes() == b"contents"


def test_over_mtproto_a_reply_to_another_bot_is_ignored(stopped, telegram, mtproto):
    group = {"chat": SUPERGROUP, "user": OWNER}
    chats = {"telegram_chat_id": f"{OWNER},{group['chat']}", "telegram_user_id": OWNER}
    stopped.start(telegram_api_url=NOWHERE, **mtproto.settings, **chats)
    telegram.ask("/help", "/status")
    other = {"message_id": 1, "from": {"id": 9, "is_bot": True, "username": "other_bot"}}
    telegram.say("!touch wrong", reply_to_message=other, **group)
    telegram.ask("!ls; echo listed", "listed", **group)
    assert list(stopped.home.iterdir()) == []
