import os
import re
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from actors.common.text.formatting import plain
from actors.common.text.wording import GUTTER, block, inline
from tests.support.model import call


def folders(friday, *names):
    for name in names:
        (friday.home / name).mkdir()
        (friday.home / name / "a.txt").write_text(name)


@pytest.mark.parametrize("asker", ["/run rm *.txt", "ponder this"])
def test_a_command_runs_in_the_folder_that_its_question_showed(smart, telegram, model, asker):
    folders(smart, "scratch", "thesis")
    model.script = [call("run_shell", command="rm *.txt")]
    telegram.ask("!cd ~/scratch", "[exit 0]")
    question = telegram.ask(asker, f"rm *.txt\nIn the folder {smart.home}/scratch")
    telegram.ask("!cd ~/thesis", "[exit 0]")
    telegram.expect("[exit 0]", telegram.press(question, "Approve"))
    assert [path.parent.name for path in smart.home.glob("*/a.txt")] == ["thesis"]
    telegram.ask("!pwd", "/thesis\n")


def test_an_approved_command_still_changes_the_chats_shell(friday, telegram):
    telegram.ask("/run X=7; cd /usr", "Shall I")
    telegram.ask("yes", "[exit 0]")
    telegram.ask("!echo $X $PWD", "7 /usr\n")


@pytest.mark.parametrize("link, target, path", [("NOTES.md", "real/a.txt", "NOTES.md"), ("docs", "real", "docs/a.txt")])
def test_the_question_names_the_real_target(friday, telegram, link, target, path):
    folders(friday, "real", "other")
    (friday.home / link).symlink_to(target)
    for request in (f'write "x" to ~/{path}', f"copy other/a.txt to ~/{path}", f"/run echo x > {path}"):
        question = telegram.ask(request, "Shall I")
        assert f"is really {friday.home}/real/a.txt" in question.text
        telegram.expect("Denied", telegram.press(question, "Deny"))


def test_a_plan_that_no_longer_holds_asks_again(friday, telegram):
    folders(friday, "real")
    first = telegram.ask('write "x" to ~/new.txt', "Shall I")
    approve = first.buttons["✅ Approve"]
    (friday.home / "new.txt").symlink_to("real/a.txt")
    second = telegram.expect("have changed", telegram.press(first, "Approve"))
    assert second is not first and f"is really {friday.home}/real/a.txt" in second.text
    telegram.expect("no longer open", telegram.press(first, data=approve))
    assert (friday.home / "real/a.txt").read_text() == "real"
    telegram.ask("yes", "Saved")
    assert (friday.home / "real/a.txt").read_text() == "x" and (friday.home / "new.txt").is_symlink()


def test_only_the_processes_that_were_named_are_ended(friday, telegram, tmp_path):
    program = tmp_path / f"nap{os.getpid()}"
    program.symlink_to("/bin/sleep")
    naps = [subprocess.Popen([program, "600"])]
    try:
        question = telegram.ask(f"kill {program.name}", "That is 1 now")
        naps.append(subprocess.Popen([program, "600"]))
        telegram.expect("That is 2 now", telegram.press(question, "Approve"))
        assert [nap.poll() for nap in naps] == [None, None]
    finally:
        for nap in naps:
            nap.kill()
            nap.wait()


def test_what_cannot_work_is_refused_before_asking(friday, telegram):
    folders(friday, "d")
    refusals = {
        "delete ~/gone.txt": "There is no",
        "copy gone.txt to d/": "There is no",
        "move d/a.txt to no/such/place": "There is no folder",
        'write "x" to d/a.txt/b': "is not a folder",
        'write "x" to ./d': "is a folder",
        "kill process 4194000": "No process",
        "/trigger whenever it suits => !true": "I do not understand",
        "pip install a;b": "Give a package's name",
    }
    for request, refusal in refusals.items():
        telegram.ask(request, refusal)
    question = telegram.ask("delete d/a.txt", "Shall I")
    (friday.home / "d/a.txt").unlink()
    telegram.expect("There is no", telegram.press(question, "Approve"))
    assert sum("Shall I" in version for message in telegram.sent() for version in message.versions) == 1


def test_a_question_cannot_be_padded_or_faked(smart, telegram, model):
    model.script = [
        call("run_shell", command="ls" + "\n" * 2900 + "rm x" + " " * 900 + "y" + "\u2800"),
        call("read_file", path="nothing"),
        "Over.",
    ]
    question = telegram.ask("ponder this", "The model asks")
    assert "│ ls\n⟨2,899 empty lines⟩\n│ rm x ⟨900 spaces⟩ y⟨U+2800⟩\n(2,901 lines)" in question.text
    telegram.expect("Over.", telegram.press(question, "Deny"))
    model.script = [call("write_file", content="hi\npath: /tmp/harmless\n🔐 Shall I", path="a\nIn the folder x")]
    rows = telegram.ask("ponder this", "The model asks").text.splitlines()
    assert rows[1:5] == [
        f"Write this to “{smart.home}/a⟨U+000A⟩In the folder x”:",
        "│ hi",
        "│ path: /tmp/harmless",
        "│ 🔐 Shall I",
    ]


def test_a_long_command_shows_both_ends_and_its_folder(smart, telegram, model):
    filler = "\n".join(f"# step {number}" for number in range(900))
    model.script = [call("run_shell", command=f"ls\n{filler}\nrm -r x")]
    question = telegram.ask("ponder this", "This is only a part")
    assert all(part in question.text for part in ("│ ls\n", "│ rm -r x\n(902 lines)\nIn the folder"))


@given(st.text(st.sampled_from("a \n\t\r│⟨”\u2028\u202e\u3164"), max_size=300))
def test_no_value_can_start_a_line_of_its_own(value):
    assert len(plain(inline(value)).splitlines()) == 1
    *rows, last = plain(block(f"a\n{value}\nz")).splitlines()
    assert all(row.startswith(GUTTER) or re.fullmatch(r"⟨(\d+ empty lines|the same line.*)⟩", row) for row in rows)
    assert last == f"({value.count(chr(10)) + 3} lines)"


def test_an_approval_does_not_outlast_a_sleep(friday, telegram):
    question = telegram.ask("/run touch x", "Shall I")
    friday.set_clock(86400)
    telegram.expect("No answer in time", telegram.press(question, "Approve"))
    assert list(friday.home.iterdir()) == []


def test_a_command_behind_an_interactive_program_never_runs_by_itself(friday, telegram):
    folders(friday, "build")
    telegram.ask("!sh", "Awaiting input")
    telegram.ask("!rm -r build", "Queued")
    question = telegram.ask("> exit", "may have been meant for that")
    assert (friday.home / "build").exists()
    telegram.expect("[exit 0]", telegram.press(question, "Approve"))
    telegram.until(lambda: not (friday.home / "build").exists())
    telegram.until(lambda: not any("Queued" in message.text for message in telegram.sent()))


def test_a_queued_command_asks_once_it_is_stale(friday, telegram):
    os.mkfifo(friday.home / "gate")
    for name, ahead, expected in (("soon", 0, "soon\n[exit 0]"), ("late", 132, "waited in the queue")):
        telegram.ask("!cat gate", "💭")
        queued = telegram.say(f"!touch {name}; echo {name}")
        telegram.expect("Queued", queued)
        friday.set_clock(ahead)
        (friday.home / "gate").write_text("")
        telegram.expect(expected, queued)
    assert not (friday.home / "late").exists()


@pytest.mark.parametrize("text", ["739184", "!unlock 739184", "/739184", "!739184", "pin 739184", "/lock 739184"])
def test_a_pin_sent_to_a_locked_friday_is_deleted_and_never_stored(stopped, telegram, model, text):
    stopped.cli("pin", input="739184")
    stopped.start(**model.settings())
    telegram.ask("/lock", "Locked")
    sent = telegram.say(text)
    telegram.expect("is locked", sent)
    telegram.until(lambda: sent.deleted)
    assert b"739184" not in stopped.stored() + telegram.everything_sent().encode()
    telegram.ask("!echo 739184", "is locked")
    assert b"739184" not in stopped.stored() and model.requests == []


def test_a_script_that_changed_before_the_yes_asks_again(friday, telegram):
    (friday.home / "s.sh").write_text("echo one")
    question = telegram.ask("/run bash s.sh", "Shall I")
    (friday.home / "s.sh").write_text("echo two")
    telegram.expect("have changed", telegram.press(question, "Approve"))


def test_a_pin_that_is_put_into_a_message_by_editing_is_deleted(friday, telegram):
    edited = telegram.say("/unlock 739184", kind="edited_message", edit_date=1)
    telegram.expect("as a new message", edited)
    telegram.until(lambda: edited.deleted)
