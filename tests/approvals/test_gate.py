import json

import pytest

from tests.support.process import eventually
from tests.support.telegram import OWNER, TOKEN


def made(friday):
    return sorted(path.name for path in friday.home.iterdir())


def test_the_question_shows_the_exact_action_and_approves_once(friday, telegram):
    question = telegram.ask("/run echo '<b>\u202e' >> runs", "Shall I")
    assert ("pre", "echo '<b>⟨U+202E⟩' >> runs", "") in question.entities
    assert list(question.buttons) == ["✅ Approve", "❌ Deny"]
    approve = question.buttons["✅ Approve"]
    telegram.expect("[exit 0]", telegram.press(question, "Approve"))
    telegram.expect("no longer open", telegram.press(question, data=approve))
    telegram.until(lambda: question.text.startswith("✅ Approved") and not question.buttons)
    telegram.until(lambda: telegram.counts["answerCallbackQuery"] == 2)
    assert (friday.home / "runs").read_text().count("\n") == 1


def test_a_long_action_is_shown_whole(friday, telegram):
    sent = telegram.say("/run echo " + "x" * 3900 + "; touch hidden")
    telegram.expect("characters are shown above", sent)
    telegram.expect("; touch hidden", sent)


@pytest.mark.parametrize(
    "answer, outcome", [("No!", "Denied"), ("don't do it", "Denied"), ("STOP", "Cancelled"), ("/cancel", "Cancelled")]
)
def test_refusals(friday, telegram, answer, outcome):
    question = telegram.ask("/run touch x", "Shall I")
    telegram.say(answer)
    telegram.until(lambda: outcome in question.text)
    telegram.ask("yes", "")
    telegram.ask("!true", "[exit 0]")
    assert made(friday) == []


def test_what_is_not_a_plain_yes_from_this_chat_leaves_it_open(stopped, telegram):
    stopped.start(telegram_chat_id=f"{OWNER},77")
    question = telegram.ask("/run touch x", "Shall I")
    telegram.ask("yes, but only tomorrow", "")
    telegram.ask("yes", "", forward_origin={"type": "user"})
    elsewhere = telegram.ask("yes", "", chat=77)
    telegram.expect("no longer open", telegram.press(elsewhere, data=question.buttons["✅ Approve"]))
    stopped.cli("chat", "yes")
    assert made(stopped) == [] and question.buttons
    telegram.ask("Do it.", "[exit 0]")
    assert made(stopped) == ["x"]


def test_with_two_open_an_answer_must_say_which(friday, telegram):
    first, second, third = (telegram.ask(f"/run touch {name}", "Shall I") for name in "abc")
    telegram.ask("yes", "approved none")
    telegram.expect("[exit 0]", telegram.press(second, "Approve"))
    telegram.ask("yes", "[exit 0]", reply_to_message={"message_id": third.id})
    telegram.ask("yes", "not an open question", reply_to_message={"message_id": third.id})
    assert made(friday) == ["b", "c"] and first.buttons


def test_silence_is_no(stopped, telegram):
    stopped.start(approval_seconds=1)
    question = telegram.ask("/run touch x", "Shall I")
    approve = question.buttons["✅ Approve"]
    telegram.until(lambda: "No answer in time" in question.text)
    telegram.expect("no longer open", telegram.press(question, data=approve))
    assert made(stopped) == []


def test_a_question_that_cannot_be_delivered_is_denied_and_never_shown(stopped, telegram):
    stopped.start(approval_seconds=0.5)
    telegram.meddle = lambda method, fields: "reset" if "Shall I" in fields.get("text", "") else None
    assert not telegram.ask("/run touch x", "could not reach you").buttons
    stopped.settle()


@pytest.mark.parametrize("restart", ["service", "actor"])
def test_a_restart_is_no(friday, telegram, restart):
    question = telegram.ask("/run touch x", "Shall I")
    approve = question.buttons["✅ Approve"]
    friday.settle()
    if restart == "actor":
        friday.crash("approvals")
    else:
        friday.kill()
        friday.start()
    telegram.until(lambda: "restarted before you answered" in question.text)
    telegram.expect("no longer open", telegram.press(question, data=approve))
    assert made(friday) == []


def test_the_lock(stopped, telegram):
    stopped.program("loginctl", '[ $1 = show-user ] && echo c2 || echo "$@" > "$HOME/../desktop"')
    assert stopped.cli("pin", input="12\n").returncode == 2
    assert stopped.cli("pin", input="my pin 4821\n").returncode == 0
    friday = stopped.start()
    prompt = telegram.ask("!read -p 'Sure? [y/n] ' a; touch answered", "Awaiting input")
    question = telegram.ask("/run touch x", "Shall I")
    telegram.ask("/lock", "Locked, and the screen too")
    assert (friday.folder / "desktop").read_text() == "lock-session c2\n"
    telegram.until(lambda: "Denied by the lock" in question.text)
    telegram.expect("is locked", telegram.press(prompt, "Yes"))
    answer = telegram.say("> y")
    telegram.until(lambda: answer.deleted)
    friday.kill()
    friday.start()
    for refused in ("!touch y", "/run touch z", "/audit", "/new"):
        telegram.ask(refused, "is locked")
    assert "locked" in telegram.ask("/status", "FRIDAY is well").text
    assert friday.cli("chat", "!echo local").stdout == "local\n[exit 0]\n"
    typo, right = telegram.say("/unlok my pin 4821"), telegram.say("/unlock my pin 4821")
    telegram.expect("Unlocked", right)
    telegram.until(lambda: typo.deleted and right.deleted)
    telegram.ask("/cancel", "[exit 130]")
    telegram.ask("!true", "[exit 0]")
    assert made(friday) == []
    assert b"pin 4821" not in friday.stored() + telegram.everything_sent().encode()


def test_after_a_wrong_pin_even_the_right_one_must_wait(stopped, telegram):
    stopped.cli("pin", input="4821")
    (stopped.data / "lock.json").write_text(
        json.dumps({"locked": True, "changed_at": 0, "wrong_guesses": 4, "next_guess_at": 0})
    )
    stopped.start()
    telegram.ask("/unlock 0000", "try again in 21 min")
    stopped.kill()
    stopped.start()
    telegram.ask("/unlock 4821", "Too soon")
    assert stopped.cli("unlock").returncode == 0
    telegram.ask("!true", "[exit 0]")


def test_with_no_pin_lock_asks_and_only_the_machine_opens_it(friday, telegram):
    telegram.ask("/lock", "No PIN is set")
    telegram.ask("yes", "Locked")
    telegram.ask("/unlock 1234", "only friday unlock")
    friday.cli("unlock")
    telegram.ask("!true", "[exit 0]")


def test_auto_lock(stopped, telegram):
    stopped.start(auto_lock_minutes=0.0001)
    telegram.ask("!sleep 0.1", "[exit 0]")
    telegram.ask("!touch x", "is locked")
    eventually(lambda: stopped.status()["approvals"]["detail"] == "locked")


def test_the_audit(friday, telegram):
    telegram.ask(f"!echo {TOKEN} API_KEY=s3cr3t >/dev/null; false", "[exit 1]")
    telegram.ask("/run touch x", "Shall I")
    telegram.ask("no", "Denied")
    text = telegram.ask("/audit", "typed · allowed · exit 1").text
    assert "echo •••• API_KEY=•••• >" in text
    assert "touch x" in text and "typed · denied · not run" in text


def test_a_command_behind_a_stale_cd_asks_too(stopped, telegram):
    telegram.say("!cd /tmp", age=130)
    telegram.say("!touch x", age=100)
    stopped.start()
    telegram.expect("may rely on")
    assert made(stopped) == []


def test_the_lock_drops_the_queue_and_every_way_of_sending_the_pin_is_deleted(stopped, telegram):
    stopped.cli("pin", input="482913")
    stopped.start()
    telegram.say("!sleep 600")
    telegram.ask("!touch x", "Queued")
    telegram.ask("/lock", "Dropped by the lock")
    sent = [telegram.say("/unlock482913")]
    telegram.ask("/unlock", "What is the PIN")
    sent.append(telegram.say("482913"))
    telegram.expect("Unlocked")
    sent.append(telegram.say("unlock 482913"))
    telegram.until(lambda: all(message.deleted for message in sent))
    assert b"482913" not in stopped.stored()
