"""A model at work: questions, steering, edits and pictures."""

import io
import os
import threading

import pytest
from PIL import Image

from tests.support import documents, quirks
from tests.support.model import call, calls, pictures_in
from tests.support.process import eventually

THREE = calls(
    call("write_file", path="a", content="1"),
    call("run_shell", command="touch b"),
    call("run_shell", command="touch c"),
)


def made_in(friday):
    return sorted(path.name for path in friday.home.iterdir() if not path.name.startswith("."))


def test_calls_that_are_asked_for_together_are_one_question(smart, telegram, model):
    model.script = [THREE, call("run_shell", command="touch c"), "Done."]
    question = telegram.ask("set it up", "The model asks")
    assert all(part in question.text for part in ("1.\nWrite this", "2.\ntouch b", "3.\ntouch c"))
    again = telegram.expect("The model asks", telegram.press(question, "Approve all"))
    # The yes was for that step's calls, once each.
    assert made_in(smart) == ["a", "b", "c"] and "touch b" not in again.text
    telegram.expect("Done.", telegram.press(again, "Deny"))
    assert telegram.ask("/audit", "touch").text.count("approved") == 3


def test_one_by_one_and_a_no_to_all(smart, telegram, model):
    model.script = [THREE, "Done.", THREE, "Left."]
    pressed = telegram.press(telegram.ask("set it up", "The model asks"), "One by one")
    first = telegram.until(lambda: next((m for m in telegram.sent() if "✅ Approve" in m.buttons), None))
    assert "touch" not in first.text and first.stamp > pressed.stamp
    second = telegram.expect("The model asks to do this:\ntouch b", telegram.press(first, "Approve"))
    telegram.expect("Done.", telegram.press(second, "Deny"))
    telegram.expect("Left.", telegram.press(telegram.ask("again", "The model asks"), "Deny"))
    assert made_in(smart) == ["a"]


def test_a_call_that_is_no_longer_what_was_shown_asks_again(smart, telegram, model):
    (smart.home / "mine").write_text("kept")
    model.script = [
        calls(call("run_shell", command="ln -s mine a"), call("write_file", path="a", content="x")),
        "Done.",
    ]
    again = telegram.expect("is really", telegram.press(telegram.ask("set it up", "The model asks"), "Approve all"))
    telegram.expect("Done.", telegram.press(again, "Deny"))
    assert (smart.home / "mine").read_text() == "kept"


def test_what_follows_a_failure_is_not_run(smart, telegram, model):
    model.script = [calls(call("run_shell", command="false"), call("run_shell", command="touch b")), "Done."]
    telegram.expect("Done.", telegram.press(telegram.ask("set it up", "The model asks"), "Approve all"))
    assert made_in(smart) == [] and "did not succeed" in model.last_prompt()


def test_a_no_can_say_what_to_do_instead(smart, telegram, model):
    model.script = [THREE, call("run_shell", command="touch d"), "Done."]
    telegram.ask("set it up", "The model asks")
    smart.settle()
    question = telegram.ask("no, make d instead", "touch d")
    assert "The owner says: no, make d instead" in model.last_prompt()
    telegram.expect("Done.", telegram.press(question, "Approve"))
    assert made_in(smart) == ["d"]


def test_a_turn_is_one_message_and_can_be_steered(smart, telegram, model):
    go_on = threading.Event()
    model.script = [
        call("calculate", expression="6*7"),
        lambda _: go_on.wait(60) and call("run_shell", command="touch b"),
        "Right.",
    ]
    live = telegram.ask_live("ponder this", "✓ calculate 6*7 → 6*7 = 42")
    assert list(live.buttons) == ["✋ Stop"] and ("blockquote", "expandable") in [
        (tag, more) for tag, _, more in live.entities
    ]
    sent = telegram.say("wait, leave my things alone")
    eventually(lambda: smart.status()["agent"]["detail"] == "2 running")
    go_on.set()
    telegram.expect("Passed on", sent)
    assert telegram.expect("Right.") is live and "↪ wait, leave" in live.text and not live.buttons
    assert model.requests[-1]["messages"][-1] == {"role": "user", "content": "wait, leave my things alone"}
    assert made_in(smart) == [] and len(model.requests) == 3


@pytest.mark.parametrize("words", ["actually call it z instead", "yes but call it z", "wait, what does that do?"])
def test_words_sent_instead_of_an_answer_withdraw_the_question(smart, telegram, model, words):
    model.script = [THREE, "As you say."]
    question = telegram.ask("set it up", "The model asks")
    answer = telegram.ask(words, "Passed on") and telegram.expect("As you say.")
    telegram.until(lambda: "Withdrawn" in question.text and not question.buttons)
    assert model.requests[-1]["messages"][-1] == {"role": "user", "content": words}
    assert made_in(smart) == [] and "⊘ run shell touch c" in answer.text


def test_a_silent_model_can_be_stopped(smart, telegram, model):
    go_on = threading.Event()
    model.script = [lambda _: go_on.wait(60) and "Late."]
    live = telegram.ask_live("ponder this", "💭")
    telegram.press(live, "Stop")
    telegram.until(lambda: "Stopped" in live.text)
    go_on.set()


def test_a_log_with_the_nuls_of_a_crash_reaches_the_model(smart, telegram, model):
    lines = "".join(f"12:00:{second:02} worker {second} started\n" for second in range(40)).encode()
    telegram.expect("app.log", telegram.upload("app.log", lines + bytes(8) + b"12:01:00 kernel panic\n"))
    model.script = ["It panicked."]
    telegram.ask("what happened to the kernel?", "It panicked.")
    assert "12:01:00 kernel panic" in model.last_prompt()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_edit_shows_its_diff_keeps_the_rest_and_can_be_undone(smart, telegram, model, encoding):
    lines = [f"setting{number} = é" for number in range(200)]
    (path := smart.home / "app.conf").write_bytes(before := "\r\n".join([*lines, "port = 80", "end"]).encode(encoding))
    path.chmod(0o640)
    model.script = [call("edit_file", path="app.conf", old="port = 80\nend", new="port = 81\nmore\nend"), "Changed."]
    question = telegram.ask("move it to 81", "-port = 80\n+port = 81\n+more")
    assert "setting0" not in question.text
    answer = telegram.expect("Changed.", telegram.press(question, "Apply"))
    assert path.read_bytes() == "\r\n".join([*lines, "port = 81", "more", "end"]).encode(encoding)
    assert os.stat(path).st_mode & 0o777 == 0o640
    telegram.expect("as it was", telegram.press(answer, "Undo"))
    assert path.read_bytes() == before


def test_an_edit_needs_one_place_and_cannot_probe_for_a_secret(smart, telegram, model):
    (smart.home / "app.conf").write_text("a\na\npassword = hunter2hunter2\n")
    olds = ("a\n", "password = hun", "password = xyz")
    model.script = [*(call("edit_file", path="app.conf", old=old, new="b") for old in olds), "No luck."]
    telegram.ask("change it", "No luck.")
    twice, right_guess, wrong_guess = (
        each["content"] for each in model.requests[-1]["messages"] if each["role"] == "tool"
    )
    assert "2 times" in twice and right_guess == wrong_guess


def test_a_diff_shows_a_character_that_only_looks_like_a_line_end(smart, telegram, model):
    (smart.home / "a.py").write_text("# guard\ncheck()\n")
    model.script = [call("edit_file", path="a.py", old="guard\ncheck", new="guard\x0ccheck")]
    assert "+# guard⟨U+000C⟩check()" in telegram.ask("tidy it", "The model asks").text


def photo():
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "SecretCam"
    Image.new("RGB", (4000, 2000), "red").save(file := io.BytesIO(), "JPEG", exif=exif, comment="SecretCam")
    return file.getvalue()


def test_a_photo_goes_to_the_model_small_upright_and_bare(smart, telegram, model):
    model.script = ["It is red."]
    telegram.expect("It is red.", telegram.upload(None, photo(), "what is this?", field="photo"))
    (picture,) = pictures_in(model.requests[-1])
    assert Image.open(io.BytesIO(picture)).size == (784, 1568) and b"SecretCam" not in picture
    telegram.ask("ponder its shade", "Unscripted")
    assert pictures_in(model.requests[-1]) == [picture]
    telegram.ask("/clear", "forgotten")
    (smart.home / "a.jpg").write_bytes(photo())
    model.script = [call("read_file", path="a.jpg"), "Red again."]
    telegram.ask("ponder my picture", "Red again.")
    assert [pictures_in(each) for each in model.requests[-2:]] == [[], [picture]]
    assert list((smart.data / "spool").iterdir()) == []
    telegram.expect("is not a picture", telegram.upload("b.png", b"junk", "and this?"))


def test_a_model_that_cannot_see_gets_the_text(smart, telegram, model):
    model.rules = [quirks.blind]
    sent = telegram.upload("a.png", documents.picture("Locker number 4821"), "which locker?")
    telegram.expect("small cannot see pictures, so it got only the text in a.png", sent)
    assert "4821" in model.last_prompt()
    telegram.expect("Unscripted", telegram.upload("b.png", documents.picture("Shelf 7")))
    telegram.ask("ponder both", "Unscripted")
