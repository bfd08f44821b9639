"""Background jobs, the history, and saved commands."""

import re

import pytest

from tests.support.model import call
from tests.support.process import eventually, is_alive
from tests.support.telegram import TOKEN

BLOCK = "until [ -e ~/go ]; do sleep 0.02; done"


def test_bg_frees_the_chat_and_ends_with_a_new_message(friday, telegram):
    telegram.ask("!mkdir d; cd d; V=inherited; alias hi='echo hi'", "[exit 0]")
    job = telegram.ask(f"/bg hi $V ${{PWD##*/}}; {BLOCK}; (exit 2)", "in the background")
    telegram.ask("!echo free", "free\n[exit 0]")
    eventually(lambda: "hi inherited d" in telegram.ask("/jobs", "here · ").text)
    listing = telegram.ask("/jobs", "background")
    telegram.expect("\nhi inherited d", telegram.press(listing, "Tail 1"))
    assert telegram.expect_file(telegram.press(job, "Log")).file[1] == b"hi inherited d\n"
    telegram.ask("/cancel", "Only background work")
    (friday.home / "go").touch()
    assert telegram.expect("hi inherited d\n[exit 2]").id > listing.id
    telegram.ask("/jobs", "Nothing is running")
    telegram.expect("ended already", telegram.press(listing, "Tail 1"))


def test_the_background_button_keeps_the_chats_variables(friday, telegram):
    telegram.ask("!mkdir d; cd d; V=kept; export W='a\nb'", "[exit 0]")
    slow = telegram.ask("!sleep 600", "💭")
    telegram.expect("in the background", telegram.press(slow, "Background"))
    telegram.ask('!echo $V ${PWD##*/} "$(printenv W)"', "kept d a\nb\n[exit 0]")
    friday.kill()
    friday.start()
    telegram.expect("[exit 130]", telegram.press(telegram.ask("/jobs", "background"), "Stop 1"))
    telegram.ask("!echo $V", "kept\n")


def test_what_was_queued_behind_a_job_does_not_run_in_a_reset_shell(friday, telegram):
    slow = telegram.ask(f"!D=d; {BLOCK}; exit", "💭")
    telegram.ask("!touch ~/$D.txt", "Queued")
    telegram.expect("in the background", telegram.press(slow, "Background"))
    (friday.home / "go").touch()
    telegram.expect("meant for is gone")
    assert not (friday.home / ".txt").exists()


def test_work_of_over_ten_seconds_ends_with_a_new_message(friday, telegram):
    live = telegram.ask("!echo building; sleep 10.2; false", "building")
    assert telegram.expect("❌ Ended after 10 s").id > live.id


def test_what_the_model_leaves_in_the_background_becomes_a_job(smart, telegram, model):
    model.script = [call("run_shell", command="sleep 600 & echo $! > pid"), "Started."]
    telegram.ask("ponder it", "model asks")
    telegram.ask("yes", "Started.")
    assert "1 process running in the background" in model.last_prompt()
    pid = int((smart.home / "pid").read_text())
    listing = telegram.ask("/jobs", "sleep 600 &")
    assert is_alive(pid)
    telegram.expect("Cancelled", telegram.press(listing, "Stop"))
    eventually(lambda: not is_alive(pid))


def test_the_models_command_outlives_a_restart_as_a_job(smart, telegram, model):
    model.script = [call("run_shell", command=f"echo begun; {BLOCK}; echo ended")]
    telegram.ask("ponder it", "model asks")
    telegram.ask("yes", re.compile("^begun"))
    assert "model" in telegram.ask("/jobs", "ponder it").text
    smart.kill()
    smart.start()
    (smart.home / "go").touch()
    telegram.expect("begun\nended\n[exit 0]")


def test_history_and_running_again(friday, telegram):
    telegram.ask("!!", "run nothing")
    first = telegram.ask("!echo x >> ~/runs; wc -l < ~/runs", "1\n")
    telegram.ask("!!", "2\n[exit 0]")
    telegram.expect("3\n[exit 0]", telegram.press(first, "Again"))
    telegram.expect("again already", telegram.press(first, "Again"))
    telegram.ask("no", "Denied")
    last = telegram.ask("!ls runs", "[exit 0]")
    telegram.ask("!cd /usr", "📁 /usr")
    telegram.expect(f"It last ran in {friday.home}", telegram.press(last, "Again"))
    telegram.ask("no", "Denied")
    assert not telegram.ask("!export API_TOKEN=abcd1234efgh5678", "[exit 0]").buttons
    telegram.ask("!!", "held a secret")
    friday.stop()
    friday.start()
    history = telegram.ask("/history", "3. ls runs\n2. cd /usr\n1. export API_TOKEN=••••")
    telegram.expect("Shall I", telegram.press(history, "↻ 2"))
    assert b"abcd1234efgh5678" not in friday.stored()


def test_an_edited_command_is_offered_and_does_not_run(friday, telegram):
    sent = telegram.say("!ecoh hi")
    telegram.expect("not found", sent)
    edit = telegram.say("!touch made", kind="edited_message", message_id=sent.id, edit_date=5)
    question = telegram.expect("You edited", edit)
    assert not (friday.home / "made").exists()
    telegram.expect("[exit 0]", telegram.press(question, "Approve"))
    assert (friday.home / "made").exists()


def test_editing_a_queued_command_drops_it_and_a_later_edit_replaces_the_earlier(friday, telegram):
    telegram.say(f"!{BLOCK}")
    queued = telegram.say("!touch wrong")
    telegram.expect("Queued", queued)
    for date, text in enumerate(("!touch worse", "!touch right"), 1):
        telegram.expect(
            text[1:] + "\nIn the", telegram.say(text, kind=("edited_message"), message_id=queued.id, edit_date=date)
        )
    (friday.home / "go").touch()
    telegram.ask("yes", "Approved\ntouch right")
    telegram.ask("!ls", "go  right\n")


def test_jobs_counts_what_was_started_with_an_ampersand(friday, telegram):
    telegram.ask(f"!({BLOCK}) &", "[exit 0]")
    telegram.ask("/jobs", "in the shell: 1 here")
    telegram.ask("/cancel 1", "use its button")
    (friday.home / "go").touch()
    eventually(lambda: "Nothing" in telegram.ask("/jobs", re.compile("Nothing|1 here")).text)


def test_a_job_from_the_terminal_is_told_of_when_that_has_gone(friday, telegram):
    assert friday.cli("chat", f"/bg {BLOCK}; echo over").returncode == 0
    (friday.home / "go").touch()
    telegram.expect("over\n[exit 0]")


def test_a_saved_commands_arguments_are_data(friday, telegram):
    telegram.ask('/save deploy <target:Test|live> <note> printf "%s|" "$target" "$note"', "Saved")
    eventually(lambda: "deploy" in str(telegram.commands))
    hostile = "$(touch made); `touch made`"
    telegram.ask(f"/deploy live {hostile}", f"live|{hostile}|\n[exit 0]")
    telegram.ask("/deploy note=x target=test", "Test|x|")
    telegram.ask("/deploy live ~/a", f"live|{friday.home}/a|")
    telegram.ask("/deploy prod x", "one of: Test, live")
    telegram.expect("Which note?", telegram.press(telegram.ask("/deploy", "Which target?"), "live"))
    telegram.ask("it's fine", "live|it's fine|")
    friday.stop()
    friday.start()
    listing = telegram.ask("/save", "/deploy <target:Test|live> <note>")
    telegram.expect("deleted", telegram.press(listing, "Delete /deploy"))
    telegram.ask("/deploy", "no command /deploy")
    assert list(friday.home.iterdir()) == []


@pytest.mark.parametrize(
    "definition, complaint",
    [
        ("status uptime", "is taken"),
        ("9lives x", "begins with a letter"),
        ("x", "needs a command"),
        ("x <PATH> true", "lower case"),
        ("x <host> true", "name is taken"),
        ("x <name> echo <name>", 'write "$name"'),
        ("x --on mars true", "no host named mars"),
    ],
)
def test_a_bad_definition_is_refused(friday, telegram, definition, complaint):
    telegram.ask(f"/save {definition}", complaint)


def test_commands_from_the_settings_ask_first_and_serve_the_model(stopped, telegram, model):
    stopped.data.mkdir()
    (stopped.data / "config.yaml").write_text(
        "commands:\n  hello: echo hello\n  greet:\n    run: echo hi $who\n    args: [who]\n    confirm: yes\n"
    )
    stopped.start(**model.settings())
    telegram.ask("/hello", "hello\n[exit 0]")
    assert "echo hi $who" in telegram.ask("/greet ann", "Shall I").text
    telegram.ask("yes", "hi ann\n")
    model.script = [call("saved_hello"), "Done."]
    telegram.ask("ponder it", "model asks")
    telegram.ask("yes", "Done.")
    assert "hello\n[exit 0]" in model.last_prompt()


@pytest.mark.parametrize(
    "config, complaint",
    [
        ("commands: [a]", "line 1: commands must be"),
        ("commands:\n  a: !ls", "line 2: YAML reads a leading !"),
        ("commands:\n  a:\n    run: x\n    cofirm: yes", "line 4: a command takes"),
        ("hosts: [all]", "not here or all"),
        ("hosts: [a@x, b@x]", "a name of its own"),
    ],
)
def test_a_fault_in_the_settings_names_its_line(local, config, complaint):
    local.data.mkdir()
    (local.data / "config.yaml").write_text(config)
    assert complaint in local.cli("run").stderr


def test_tail_follows_a_log_but_none_of_fridays_own(friday, telegram):
    (log := friday.home / "a b.log").write_text("".join(f"old {number}\n" for number in range(100)))
    live = telegram.ask("/tail a b.log", "old 99")
    with log.open("a") as file:
        file.write(f"new {TOKEN}\n")
    telegram.until(lambda: "new ••••" in live.text)
    telegram.expect("[exit", telegram.press(live, "Ctrl-C"))
    telegram.ask(f"/tail {friday.data}/friday.db", "own secrets")
    friday.program("systemctl", "echo Id=web.service")
    friday.program("journalctl", 'echo "$@"; sleep 600')
    telegram.ask("/tail web", "-u web.service\n⏳")
