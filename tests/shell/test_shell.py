import os
import re
import signal

import pytest

from tests.support.process import eventually, is_alive
from tests.support.telegram import OWNER, TOKEN

BLOCK = "until [ -e ~/go ]; do sleep 0.02; done"


def test_state_persists_and_each_chat_has_its_own(stopped, telegram):
    (stopped.home / ".profile").write_text("export FROM_PROFILE=p; PATH=$PATH:/from/profile")
    (stopped.home / ".bashrc").write_text("[[ $- == *i* ]] || return\nalias hi='echo alias'; set -o vi; echo noise")
    stopped.start(telegram_chat_id=f"{OWNER},77")
    assert telegram.ask("!hi $FROM_PROFILE ${PATH##*:}", "[exit 0]").text == "alias p /from/profile\n[exit 0]"
    telegram.ask("!mkdir d; cd d; V=7; f() { echo f$1; }; (exit 5)", "[exit 5]")
    telegram.ask("!echo $? ${PWD##*/} $(f $V)", "5 d f7\n[exit 0]")
    telegram.ask("!echo ${PWD##*/}:$V", "home:\n", chat=77)
    telegram.ask("/new", "afresh")
    telegram.ask("!echo ${PWD##*/}:$V", "home:\n")


def test_awkward_commands_end_cleanly(friday, telegram):
    for command, expected in [
        ("cat <<E\n\ta 'b' \\\\ !!\nE", "        a 'b' \\ !!\n[exit 0]"),
        ("echo 'unclosed", "[exit 2]"),
        ("PS1=x; PROMPT_COMMAND='echo no'; exec >/dev/null", "[exit 0]"),
        ("yes | head -1", "y\n[exit 0]"),
        ("printf 'no newline'", "no newline\n[exit 0]"),
        ("printf '\\377\\036123\\036'", "�123\n[exit 0]"),
        ("stty -echo raw; set -C", "[exit 0]"),
        ("for i in {1..26}; do mkdir $(printf %0200d 0); cd 0*; done", "[exit 0]"),
        ("cd; set -u; unset PWD", "[exit 0]"),
        ("nonesuch", "command not found\n[exit 127]"),
        ("echo '*a* <b>'", "*a* <b>\n[exit 0]"),
    ]:
        assert telegram.ask(f"!{command}", "[exit").text.endswith(expected)
    assert friday.status()["shell"]["restarts"] == 0


def test_start_up_files_that_replace_the_shell_are_skipped(stopped, telegram):
    (stopped.home / ".bashrc").write_text("exec sh")
    stopped.start()
    telegram.ask("!echo works", "works\n[exit 0]")
    telegram.expect("start-up files did not finish")


def test_slow_output_streams_into_one_message(friday, telegram):
    live = telegram.ask(f"!printf '\\e[32m10%%\\r50%%'; {BLOCK}; printf '\\r100%%\\e[0m\\n'", "50%\n⏳")
    telegram.ask("/help", "/status")
    (friday.home / "go").touch()
    telegram.until(lambda: live.text == "100%\n[exit 0]")
    assert list(live.buttons) == ["↻ Again"]


def test_long_output_is_a_tail_and_a_file(friday, telegram):
    sent = telegram.say("!seq 50000")
    assert "49999\n50000\n📎 The end of 50,000 lines" in telegram.expect("[exit 0]", sent).text
    assert telegram.expect_file(sent).file[1].decode().split() == [str(number) for number in range(1, 50001)]
    eventually(lambda: not list((friday.data / "spool").iterdir()))


def test_secrets_are_absent_and_masked(stopped, telegram):
    (stopped.home / ".bashrc").write_text(f"export FRIDAY_TELEGRAM_TOKEN={TOKEN}")
    stopped.start()
    telegram.ask("!printenv | grep -c TELEGRAM_TOKEN", "0\n[exit 1]")
    telegram.ask("!cat .bashrc", "TOKEN=••••\n")
    sent = telegram.say("!cat .bashrc; seq 9000")
    assert "TOKEN=••••" in telegram.expect_file(sent).file[1].decode()
    assert TOKEN.partition(":")[2] not in telegram.everything_sent()


@pytest.mark.parametrize(
    "command, restarts",
    [
        ("sleep 600", 0),
        ("(trap '' INT; sleep 600)", 0),
        ("python3 -c 'import time\ntry: time.sleep(600)\nexcept BaseException: pass'", 0),
        ("while :; do :; done", 0),
        ("trap '' INT URG; while :; do :; done", 1),
    ],
)
def test_cancel_ends_the_whole_line_and_the_queue(friday, telegram, command, restarts):
    sent = telegram.say(f"!V=kept; echo started; {command}; touch after")
    telegram.expect("started", sent)
    telegram.ask("!touch queued", "Queued behind")
    telegram.ask("/cancel", "Cancelled before it ran")
    telegram.expect(re.compile(r"Cancelled\.\n(.*\n)?\[exit 13[07]\]"), sent)
    telegram.ask("!ls; echo V=$V", "V=\n" if restarts else "V=kept\n")
    assert list(friday.home.iterdir()) == []
    assert friday.status()["shell"]["restarts"] == restarts
    telegram.ask("/cancel", "Nothing is running")


def test_cancel_racing_short_commands_breaks_nothing(friday, telegram):
    for number in range(40):
        sent = telegram.say(f"!sleep 0.00{number % 10}")
        telegram.say("/cancel")
        telegram.expect(re.compile(r"\[exit|Cancelled before it ran"), sent)
        telegram.ask(f"!echo next{number}", f"next{number}\n[exit 0]")


def test_a_second_command_queues_or_runs_beside(friday, telegram):
    telegram.ask("!mkdir d; cd d", "[exit 0]")
    telegram.say(f"!{BLOCK}; echo first >> log")
    telegram.ask("!echo second >> log; cat log", "Queued behind")
    offer = telegram.ask("!echo beside ${PWD##*/}", "Queued behind")
    telegram.expect("beside d\n[exit 0]", telegram.press(offer, "second shell"))
    (friday.home / "go").touch()
    telegram.expect("first\nsecond\n[exit 0]")


@pytest.mark.parametrize("number, cause", [(signal.SIGKILL, "was killed"), (signal.SIGSTOP, "was frozen")])
def test_a_killed_or_frozen_shell_is_replaced_in_its_directory(friday, telegram, number, cause):
    telegram.ask("!mkdir d; cd d", "[exit 0]")
    pid = friday.status()["shell"]["pid"]
    os.kill(pid, number)
    telegram.ask("!echo x >> runs; echo ${PWD##*/} $(wc -l < runs)", "d 1\n")
    telegram.expect(f"The shell {cause}")
    assert not is_alive(pid)
    assert friday.status()["shell"]["restarts"] == 1
    assert (telegram.conflicts, friday.status()["channel.telegram"]["restarts"]) == (0, 0)


def test_a_shell_killed_during_a_command_takes_it_along(friday, telegram):
    live = telegram.ask("!sh -c 'trap \"\" HUP; echo pid $$; exec sleep 600'", "pid ")
    os.kill(friday.status()["shell"]["pid"], signal.SIGKILL)
    telegram.until(lambda: "was killed" in live.text and live.text.endswith("[exit 137]"))
    eventually(lambda: not is_alive(int(live.text.split()[1])))


def test_exit_is_reported_and_a_removed_directory_is_survived(friday, telegram):
    telegram.ask("!mkdir d; cd d; rmdir ../d", "[exit 0]")
    assert "exited with status 3" in telegram.ask("!exit 3", "[exit 3]").text
    telegram.expect("is gone, so the new shell is in")
    telegram.ask("!echo ${PWD##*/}", "home\n")


def test_background_output_is_set_apart(friday, telegram):
    telegram.ask(f"!({BLOCK}; echo late; touch done) &", "[exit 0]")
    (friday.home / "go").touch()
    eventually((friday.home / "done").exists)
    telegram.ask("!echo now", "[from background jobs]\nlate\n[end]\nnow")


def test_what_was_queued_for_a_shell_that_died_is_not_run(friday, telegram):
    telegram.say(f"!D=d; {BLOCK}; exit")
    telegram.ask("!touch ~/$D.txt", "Queued")
    (friday.home / "go").touch()
    telegram.expect("shell that it was meant for is gone")
    assert not (friday.home / ".txt").exists()


def test_a_directory_that_vanished_while_stopped_is_not_swapped_in_silence(friday, telegram):
    telegram.ask("!mkdir d; cd d", "[exit 0]")
    friday.cli("stop")
    (friday.home / "d").rmdir()
    friday.start()
    telegram.ask("!touch here", "is gone")
    assert list(friday.home.iterdir()) == []


def test_new_leaves_a_running_command_and_still_starts_afresh(friday, telegram):
    telegram.ask(f"!V=old; {BLOCK}; echo still $V", "💭")
    telegram.ask("/new", "afresh")
    telegram.ask("!echo V=$V; touch ~/go", "V=\n")
    telegram.expect("still old")
