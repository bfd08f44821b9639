"""Shells outlive FRIDAY."""

import os
import signal

import psutil
import pytest

from tests.support.process import eventually, is_alive

BLOCK = "until [ -e ~/go ]; do sleep 0.02; done"
BREAKS = {
    "kill": lambda friday: (friday.kill(), friday.start()),
    "restart": lambda friday: (friday.stop(), friday.start()),
    "shell actor": lambda friday: friday.crash("shell/telegram:1001"),
    "its supervisor": lambda friday: friday.crash("shell"),
    "gate": lambda friday: friday.crash("approvals"),
}


def keeper_of(friday):
    return psutil.Process(friday.status()["shell"]["pid"]).parent()


@pytest.mark.parametrize("mishap", BREAKS)
def test_a_command_its_prompt_and_its_variables_go_on(friday, telegram, mishap):
    telegram.ask(
        (f"!V=kept; echo x >> runs; read -p 'Name: ' n; echo one; {BLOCK}; read -p 'Go? [y/n] ' a; echo $n$a"), "Name:"
    )
    live = telegram.ask("> ann", "one")
    friday.settle()
    BREAKS[mishap](friday)
    eventually(lambda: "one" in telegram.ask("/jobs", "V=kept").text.rpartition("\n")[2])
    (friday.home / "go").touch()
    telegram.expect("Go? [y/n]\n⌨️")
    friday.settle()
    BREAKS[mishap](friday)
    telegram.ask("> y", "anny\n[exit 0]")
    telegram.ask("!echo $V $(wc -l < runs)", "kept 1\n")
    assert "exit 0" in telegram.ask("/audit", "V=kept").text.partition("V=kept")[2].split("\n")[1]
    texts = [message.text for message in telegram.sent()]
    assert sum("Name: ann\none" in text for text in texts) == 1, live.text
    assert not any("Interrupted" in text for text in texts)


def test_what_ends_while_friday_is_away_is_delivered_whole(friday, telegram):
    telegram.ask(f"!echo begun; {BLOCK}; seq 200000; touch done; (exit 7)", "begun")
    friday.kill()
    (friday.home / "go").touch()
    eventually((friday.home / "done").exists)
    sent = telegram.say("/help")
    friday.start()
    telegram.expect("[exit 7]")
    assert telegram.expect_file(sent).file[1].decode().split() == ["begun", *map(str, range(1, 200001))]


def test_an_adopted_command_can_be_cancelled_and_a_queued_one_is_reported(friday, telegram):
    telegram.ask("!echo begun; sleep 600", "begun")
    telegram.ask("!touch queued", "Queued")
    friday.kill()
    friday.start()
    telegram.expect("Nothing was run")
    telegram.ask("/cancel", "[exit 130]")
    assert list(friday.home.iterdir()) == []


def test_too_much_output_keeps_its_start_and_end(friday, telegram):
    telegram.ask(f"!echo begun; {BLOCK}; seq 3000000; touch done", "begun")
    friday.kill()
    (friday.home / "go").touch()
    eventually((friday.home / "done").exists, 60)
    sent = telegram.say("/help")
    friday.start()
    text = telegram.expect_file(sent).file[1].decode()
    assert text.startswith("begun\n1\n2\n") and text.endswith("2999999\n3000000\n")
    assert text.count("characters left out") == 1


def test_an_unclaimed_keeper_waits_for_work_keeps_its_output_and_ends(stopped, telegram):
    friday = stopped.start(unclaimed_shell_minutes=0.005, telegram_chat_id="1001,77")
    idle = int(telegram.ask("!echo $$", "[exit 0]", chat=77).text.split()[0])
    telegram.ask(f"!D=x; echo begun; {BLOCK}; echo ended", "begun")
    keeper = keeper_of(friday)
    friday.stop()
    eventually(lambda: not is_alive(idle))
    assert is_alive(keeper.pid)
    (friday.home / "go").touch()
    eventually(lambda: not is_alive(keeper.pid))
    friday.start()
    telegram.expect("begun\nended\n[exit 0]")
    telegram.ask("!touch $D.txt", "Nothing was run, because this uses $D")
    telegram.ask("!echo new", "variables were reset", chat=77)
    assert [path.name for path in friday.data.glob("*left*")] == []


def test_friday_stop_ends_shells_even_when_the_service_is_down(friday, telegram):
    telegram.ask("!echo begun; sleep 600", "begun")
    keeper = keeper_of(friday)
    processes = [keeper, *keeper.children(recursive=True)]
    friday.stop()
    assert friday.cli("stop").returncode == 4
    eventually(lambda: not any(is_alive(process.pid) for process in processes))


def test_a_killed_keeper_is_told_and_a_frozen_one_woken(friday, telegram):
    telegram.ask("!V=kept", "[exit 0]")
    keeper_of(friday).send_signal(signal.SIGSTOP)
    telegram.ask("!echo x >> runs; echo $V $(wc -l < runs)", "kept 1\n")
    keeper_of(friday).kill()
    telegram.expect("shell is gone")
    telegram.ask("!echo V=$V.", "V=.\n")


def test_a_password_stays_masked_after_a_restart(friday, telegram):
    telegram.ask("!read -sp 'Password: ' p", "Awaiting password")
    telegram.ask("> hunter2!", "[exit 0]")
    friday.kill()
    friday.start()
    telegram.ask("!echo a $p b", "a •••• b")


def test_a_job_is_killed_before_friday_when_memory_runs_out(friday, telegram):
    score = int(telegram.ask("!cat /proc/self/oom_score_adj", "[exit 0]").text.split()[0])
    with open(f"/proc/{friday.process.pid}/oom_score_adj") as own:
        assert score == 800 > int(own.read())


def test_a_chat_without_a_service_leaves_nothing_behind(local):
    bash, keeper = map(int, local.cli("chat", "!echo $$ $PPID").stdout.split()[:2])
    eventually(lambda: not (is_alive(bash) or is_alive(keeper)))
    assert list(local.data.glob("keeper*")) == []


@pytest.mark.skipif(not os.path.exists("/usr/bin/zsh"), reason="needs zsh")
def test_the_exported_environment_of_zsh_is_taken_over(stopped, telegram):
    (stopped.home / ".zshrc").write_text("echo noise; path=(/from/zsh $path); export NOTE='two\nlines'")
    stopped.env["SHELL"] = "/usr/bin/zsh"
    stopped.start()
    assert telegram.ask('!echo ${PATH%%:*} "$NOTE"', "[exit").text == "/from/zsh two\nlines\n[exit 0]"
    telegram.ask("!read -p 'Name: '", "Awaiting input")
