"""Menus, screens and keys, with real programs."""

import re
import shutil
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from actors.shell.keys import named_keys
from actors.shell.progress import Progress
from supervisors.keeper.masking import MaskedStream, masked
from supervisors.keeper.probe import Wait
from tests.support.process import eventually
from tests.support.telegram import OWNER, reply_to


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


def test_an_inline_menu_is_shown_as_drawn_and_takes_arrows(friday, telegram):
    script = "import questionary as q; print('got', q.select('Pick', ['Yes', 'No', 'Maybe']).ask())"
    menu = telegram.ask(f'!{sys.executable} -c "{script}"', "» Yes\n   No\n   Maybe\n⌨️ Use the keys")
    telegram.expect("   Yes\n » No\n   Maybe", telegram.press(menu, "↓"))
    telegram.ask("> ↓", "   Yes\n   No\n » Maybe")
    telegram.ask("> Yes", "did not press Enter")
    telegram.ask("> up enter", "got No\n[exit 0]")


@needs("whiptail")
def test_a_dialog_shows_its_selection_and_keeps_its_width(friday, telegram):
    dialog = telegram.ask("!whiptail --yesno 'Sure?' 8 60", "⟦<Yes>⟧")
    telegram.expect("⟦<No>⟧", telegram.press(dialog, "→"))
    assert dialog.text.startswith("┌" + "─" * 58 + "┐") and "⟦<Yes>" not in dialog.text
    telegram.expect("[exit 1]", telegram.press(dialog, "Enter"))


@needs("whiptail")
def test_neither_a_word_nor_a_double_tap_takes_a_dialogs_yes(friday, telegram):
    asking = (
        "whiptail --inputbox Name 8 40 2>name; whiptail --yesno First 8 40; whiptail --yesno Wipe 8 40 && touch wiped"
    )
    telegram.ask(f"!{asking}", "Name")
    telegram.ask("> Ann Lee", "First")
    first = telegram.ask("> no", "did not press Enter")
    enter = first.buttons["Enter"]
    telegram.expect("Wipe", telegram.press(first, data=enter))
    telegram.expect("no longer waiting", telegram.press(first, data=enter))
    telegram.ask("> right enter", "[exit 1]")
    assert {path.name: path.read_text() for path in friday.home.iterdir()} == {"name": "Ann Lee"}


@needs("whiptail")
def test_a_password_for_a_dialog_is_deleted_and_masked(friday, telegram):
    telegram.ask("!whiptail --passwordbox 'Enter DB password' 8 40 2>p; cat p", "Awaiting password")
    answer = telegram.say("> dbpass9876")
    telegram.expect("••••\n[exit 0]", answer)
    telegram.until(lambda: answer.deleted)
    telegram.ask("!whiptail --yesno 'Change the password?' 8 40", "Use the keys")


@needs("vim")
def test_in_vim_only_what_is_echoed_gets_an_enter(friday, telegram):
    (friday.home / "f").write_text("1\n2\n3\n4\n")
    telegram.ask("!vim -u NONE -i NONE f", "▮1")
    telegram.ask("> dd", "▮2")
    telegram.ask("> dd", "▮3")
    telegram.ask("> :wq", "[exit 0]")
    assert (friday.home / "f").read_text() == "3\n4\n"


def test_a_late_reply_to_a_password_prompt_is_deleted(smart, telegram, model):
    asked = telegram.ask("!read -sp 'Password: '", "Awaiting password")
    smart.settle()
    telegram.ask("/cancel", "[exit 130]")
    late = telegram.say("hunter2!", **reply_to(asked))
    telegram.until(lambda: late.deleted)
    assert model.requests == []


@needs("nano")
def test_an_editor_fits_a_phone_shows_its_cursor_and_takes_named_keys(friday, telegram):
    (friday.home / "f").write_text("hello\n")
    screen = telegram.ask("!nano f", "▮hello")
    telegram.until(lambda: "↔ Wide" in screen.buttons and max(map(len, screen.text.split("\n")[:-1])) <= 46)
    telegram.ask("> right right", "he▮llo")
    telegram.ask("> backspace", "h▮llo")
    telegram.ask("> ^X y enter", "[exit 0]")
    assert (friday.home / "f").read_text() == "hllo\n"
    telegram.ask("!tput cols", "80\n")


@needs("tmux")
def test_in_tmux_a_line_after_a_password_is_typed_and_work_is_no_prompt(friday, telegram):
    telegram.ask(f"!SHELL=/bin/bash tmux -S {friday.folder}/t -f /dev/null new 'bash --norc'", "Use the keys")
    telegram.ask("> read -sp 'Password: ' p; echo", "Awaiting password")
    telegram.ask("> hunter2!", "Use the keys")
    telegram.ask("> echo length ${#p}", "length 8")
    telegram.ask("> until [ -e go ]; do sleep 0.02; done; exit", "⏳ Running.")
    (friday.home / "go").touch()
    telegram.expect("[exit 0]")


def test_a_reply_answers_a_prompt(friday, telegram):
    asked = telegram.ask("!read -p 'Path: ' a; read -sp 'Password: ' p; echo $a ${#p}", "Awaiting input")
    asked = telegram.ask("/etc/hosts", "Awaiting password", **reply_to(asked))
    password = telegram.say("!ls -la", **reply_to(asked))
    telegram.expect("/etc/hosts 7\n[exit 0]", password)
    telegram.until(lambda: password.deleted)


def test_attach_gives_plain_messages_to_the_program(friday, telegram):
    telegram.ask("/attach", "No program is waiting")
    telegram.ask(f"!{sys.executable} -q", "Awaiting input")
    telegram.ask("/attach", "Attached")
    telegram.ask("help = 6 * 7", ">>>\n⌨️")
    friday.kill()
    friday.start()
    telegram.ask("help", "42\n>>>")
    asked = telegram.ask("!echo beside", "Where should this go?")
    telegram.expect("beside\n[exit 0]", telegram.press(asked, "second shell"))
    telegram.ask("/detach", "Detached")
    telegram.ask("help", "/status")
    telegram.ask("/attach", "Attached")
    telegram.ask("exit()", "that program has ended")
    telegram.ask("what is 2 + 2", "= 4")


def test_in_a_group_only_what_is_meant_for_this_bot_runs(stopped, telegram):
    stopped.start(telegram_chat_id=f"{OWNER},-5", telegram_user_id=OWNER)
    group = {"chat": -5, "user": OWNER}
    other = {"reply_to_message": {"message_id": 1, "from": {"id": 9, "is_bot": True, "username": "other_bot"}}}
    telegram.say("!touch wrong", **group, **other)
    telegram.say("@other_bot !touch wrong", **group)
    name = telegram.api_getMe(None)["username"]
    telegram.ask(f"@{name} !touch right", "[exit 0]", **group)
    eventually(lambda: [path.name for path in stopped.home.iterdir()] == ["right"])
    assert len(telegram.sent(-5)) == 1


SCREEN, EDITING, LINE = Progress(wait=Wait.KEYS, on_screen=True), Progress(wait=Wait.KEYS), Progress(wait=Wait.LINE)


@pytest.mark.parametrize(
    "text, progress, sent",
    [
        ("down Down enter", SCREEN, "\x1b[B\x1b[B\n"),
        ("⬇️⬇️ ⏎", EDITING, "\x1b[B\x1b[B\n"),
        ("esc :w my file enter", SCREEN, "\x1b:w my file\n"),
        ("ctrl-x f2 <end>", SCREEN, "\x18\x1bOQ\x1b[F"),
        ("^C", LINE, "\x03"),
        ("end", EDITING, None),
        ("up", LINE, None),
        ("enter your name", SCREEN, None),
        ("up", Progress(wait=Wait.PASSWORD), None),
    ],
)
def test_named_keys(text, progress, sent):
    assert named_keys(text, progress) == sent


@given(st.lists(st.sampled_from(["hunter2", "hunt", "er2", "h", " ", "\n"])).map("".join), st.data())
def test_a_stream_is_masked_alike_however_it_is_cut(text, data):
    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)))))
    stream = MaskedStream(["hunter2"])
    pieces = [stream.feed(text[start:end]) for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]
    assert "".join(pieces) + stream.flush() == masked(text, ["hunter2"]) == re.sub("hunter2", "••••", text)


@given(st.data())
def test_a_secret_is_masked_when_each_of_its_characters_is_coloured(data):
    text = "Token: " + "".join(f"\x1b[32m{letter}\x1b[0m" for letter in "hunter2") + "\n"
    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)))))
    stream = MaskedStream(["hunter2"])
    pieces = [stream.feed(text[start:end]) for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]
    assert "".join(pieces) + stream.flush() == "Token: \x1b[32m••••\x1b[0m\n"
