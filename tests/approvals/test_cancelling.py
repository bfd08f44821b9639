"""/cancel ends the owner's own work in this chat, with all that it started, and nothing else."""

import re

import pytest

from tests.support.process import eventually, is_alive
from tests.support.telegram import OWNER


def pid_in(path):
    return int(eventually(lambda: path.exists() and path.read_text()))


def start_backup(friday, telegram):
    question = telegram.ask("/trigger in 1 second => !echo $$ > ~/backup; exec sleep 100", "Shall I")
    telegram.press(question, "Approve")
    return pid_in(friday.home / "backup")


def stall(model):
    """The next request gets no headers. Returns the list that it will be in."""
    stalled = []

    def never_answer(request):
        stalled.append(request)
        model.until(lambda: model.closed, 100)

    model.script.append(never_answer)
    return stalled


@pytest.mark.parametrize("word", ["stop", "/cancel", "/cancel all"])
def test_a_triggers_run_is_stopped_only_when_it_is_picked(friday, telegram, word):
    backup = start_backup(friday, telegram)
    telegram.ask("!echo following; sleep 100", "following")
    telegram.ask(word, "[exit 130]")
    assert is_alive(backup)
    offer = telegram.ask("/cancel", "Nothing of yours is running, but a trigger is.")
    telegram.press(offer, "Stop the trigger")
    eventually(lambda: not is_alive(backup))


def test_several_candidates_are_offered_and_other_chats_left_alone(stopped, telegram, model):
    stopped.start(telegram_chat_id=f"{OWNER},77", **model.settings())
    telegram.ask("!sh -c 'echo $$ > ~/other; echo up; exec sleep 100'", "up", chat=77)
    telegram.ask("!sh -c 'echo $$ > ~/mine; echo up; exec sleep 100'", "up")
    other, mine = pid_in(stopped.home / "other"), pid_in(stopped.home / "mine")
    stalled = stall(model)
    telegram.say("ponder the universe")
    eventually(lambda: stalled)
    offer = telegram.ask("/cancel", "Which shall I stop?")
    assert len(offer.buttons) == 3
    telegram.expect("Stopped", telegram.press(offer, "ponder the universe"))
    eventually(stalled[0].client_left)
    assert is_alive(mine)
    stalled = stall(model)
    telegram.say("ponder it again")
    eventually(lambda: stalled)
    telegram.ask("/cancel all", "[exit 130]")
    eventually(stalled[0].client_left)
    assert not is_alive(mine) and is_alive(other)


def test_a_request_without_headers_is_hung_up_on_and_holds_up_nothing(smart, telegram, model):
    model.script.append("Warm.")
    telegram.ask("open the connection", "Warm.")
    stalled = stall(model)
    telegram.say("ponder the universe")
    eventually(lambda: stalled)
    telegram.ask("/cancel", "Stopped")
    model.script.append("Next answer.")
    telegram.ask("and something else", "Next answer.")
    eventually(stalled[0].client_left)
    assert len(model.requests) == 3


def test_a_summary_ends_with_the_turn_that_asked_for_it(smart, telegram, model):
    telegram.expect("Ask me", telegram.upload("a.txt", b"The boiler was serviced in May.\n" * 4000))
    stalled = stall(model)
    sent = telegram.say("summarise it")
    eventually(lambda: stalled)
    telegram.say("/cancel")
    telegram.expect("Stopped", sent)
    eventually(stalled[0].client_left)
    eventually(lambda: not smart.status()["agent"]["detail"])
    assert len(model.requests) == 1


def test_a_triggers_nested_call_gets_its_own_result(friday, telegram):
    telegram.ask("/remind in 2 hours water the plants", "I will remind you")
    sent = telegram.say("/trigger in 1 second => /reminders cancel 1")
    report = telegram.expect(re.compile("🔔"), sent)
    assert "water the plants" in report.text
    eventually(lambda: not friday.status()["scheduler"]["detail"])
    telegram.ask("/cancel", "Nothing is running.")


def test_a_cancelled_commands_background_jobs_end_and_earlier_ones_stay(friday, telegram):
    telegram.ask("!sleep 100 & echo $! > earlier", "[exit 0]")
    telegram.ask("!(trap '' TERM; sleep 100) & echo $! > own; echo waiting; wait", "waiting")
    telegram.ask("/cancel", "[exit 130]")
    eventually(lambda: not is_alive(pid_in(friday.home / "own")))
    assert is_alive(pid_in(friday.home / "earlier"))


def test_a_question_can_be_dismissed_without_the_running_command(friday, telegram):
    telegram.ask("!sh -c 'echo $$ > mine; echo up; exec sleep 100'", "up")
    question = telegram.ask("/run touch no", "Shall I")
    telegram.press(telegram.ask("/cancel", "Which shall I stop?"), "touch no")
    telegram.until(lambda: not question.buttons)
    assert is_alive(pid_in(friday.home / "mine"))


def test_after_new_the_old_and_the_new_shell_are_each_one_piece(friday, telegram):
    telegram.ask("!echo old; sleep 100", "old")
    telegram.ask("!touch queued", "Queued")
    telegram.ask("/new", "still running echo old; sleep 100, with 1 queued")
    telegram.ask("!echo new; sleep 100", "new\n")
    offer = telegram.ask("stop", "Which shall I stop?")
    assert list(offer.buttons) == ["Stop: echo old; sleep 100", "Stop: echo new; sleep 100", "Stop all of mine"]
    telegram.expect("Cancelled before it ran", telegram.press(offer, "echo old"))
