import os
import shutil
import subprocess
from pathlib import Path

import pytest

PASSWORD = "c0rrect--horse"


def needs(program):
    return pytest.mark.skipif(not shutil.which(program, path="/usr/bin:/bin:/usr/local/bin"), reason=f"needs {program}")


def assert_never_seen(secret, friday, telegram, *sent):
    telegram.until(lambda: all(message.deleted for message in sent))
    assert secret not in telegram.everything_sent()
    assert secret.encode() not in friday.stored()


@pytest.mark.parametrize(
    "command",
    [
        "read -sp 'Key: ' p; echo; echo $p ${#p}",
        "python3 -c 'import getpass; p = getpass.getpass(\"Key: \"); print(p, len(p))'",
    ],
)
def test_a_password_is_relayed_deleted_and_never_shown(friday, telegram, command):
    telegram.ask(f"!{command}", "Key:\n🔑 Awaiting password — reply with > <password>")
    sent = telegram.say(f"> {PASSWORD}")
    telegram.expect("•••• 14\n[exit 0]", sent)
    assert_never_seen(PASSWORD, friday, telegram, sent)
    assert "took it for a password" not in telegram.ask("gibberish words", "").text


@pytest.fixture
def sudoer(root):
    if not shutil.which("sudo"):
        pytest.skip("needs sudo")
    name = f"fridaytest{os.getpid()}"
    rule = Path("/etc/sudoers.d") / name
    subprocess.run(["useradd", "--no-create-home", name], check=True)
    try:
        subprocess.run(["chpasswd"], input=f"{name}:{PASSWORD}", text=True, check=True)
        rule.write_text(f"Defaults:{name} timestamp_timeout=0, !fqdn, use_pty\n{name} ALL=(ALL) ALL\n")
        yield f"setpriv --reuid {name} --regid {name} --clear-groups"
    finally:
        rule.unlink(missing_ok=True)
        subprocess.run(["userdel", "--force", name], check=True, capture_output=True)


def test_real_sudo_with_a_retry_and_a_prompt_behind_it(friday, telegram, sudoer):
    telegram.ask(f"!{sudoer} sudo bash -c 'id -u; read -p \"Go on? [y/N] \" a; echo got $a'", "Awaiting password")
    wrong = telegram.say("> wrong-one")
    assert "Sorry, try again" in telegram.expect("Awaiting password", wrong).text
    right = telegram.say(f"> {PASSWORD}")
    question = telegram.expect("0\nGo on? [y/N]\n⌨️", right)
    telegram.expect("got y\n[exit 0]", telegram.press(question, "Yes"))
    assert_never_seen(PASSWORD, friday, telegram, wrong, right)


def test_a_long_job_under_sudo_is_no_prompt_and_can_be_cancelled(friday, telegram, sudoer):
    telegram.ask(f"!{sudoer} sudo sleep 600", "Awaiting password")
    telegram.ask(f"> {PASSWORD}", "Running. If it asks")
    telegram.ask("/cancel", "[exit 130]")


def test_a_password_without_its_sign_goes_nowhere(friday, telegram):
    telegram.ask("!read -s p; echo got ${#p}", "Awaiting password")
    sent = telegram.say(PASSWORD)
    telegram.expect("took it for a password", sent)
    assert_never_seen(PASSWORD, friday, telegram, sent)
    again = telegram.say(PASSWORD)
    assert_never_seen(PASSWORD, friday, telegram, again)
    telegram.ask("what is 2 + 2", "= 4")
    telegram.ask("> abc", "got 3")


def test_an_altered_password_is_passed_on_as_it_came(friday, telegram):
    telegram.ask("!read -s p; echo got ${#p}", "Awaiting password")
    sent = telegram.say("> ab—cd")
    telegram.expect("got 5", sent)
    telegram.expect("may have altered", sent)


def test_an_answer_with_nothing_waiting_is_refused_and_deleted(friday, telegram):
    first = telegram.say(f"> touch {PASSWORD}")
    telegram.expect("Nothing is waiting", first)
    telegram.ask("!sleep 600", "💭")
    second = telegram.say(f"> {PASSWORD}")
    telegram.expect("Nothing is waiting", second)
    assert_never_seen(PASSWORD, friday, telegram, first, second)


def test_a_password_prompt_that_is_left_is_cancelled(stopped, telegram):
    stopped.start(password_seconds=1)
    assert "No password came" in telegram.ask("!read -s p; touch after", "[exit 130]").text
    assert not (stopped.home / "after").exists()


def test_yes_and_no_buttons_answer_only_their_own_prompt(friday, telegram):
    first = telegram.ask("!touch a b; rm -i a b; ls", "remove regular empty file 'a'?")
    yes = first.buttons["Yes"]
    second = telegram.expect("file 'b'?", telegram.press(first, "Yes"))
    telegram.expect("no longer waiting", telegram.press(first, data=yes))
    telegram.expect("\nb\n[exit 0]", telegram.press(second, "No"))
    telegram.until(lambda: not first.buttons and not second.buttons)


def test_what_only_looks_like_a_prompt_is_none(friday, telegram):
    reply = telegram.ask("!printf 'Password: '; stty -echo; sleep 1 | cat; printf '[y/n]? '; sleep 0.5", "[exit 0]")
    assert not any("Awaiting" in version for message in telegram.sent() for version in message.versions)
    assert reply.text.startswith("Password: [y/n]?")


def test_a_repl(friday, telegram):
    telegram.ask("!python3 -q", ">>>\n⌨️ Awaiting input")
    sent = telegram.say("> print(“a”, 6 * 7)")
    prompt = telegram.expect("a 42\n>>>\n⌨️", sent)
    assert prompt.id > sent.id and not sent.deleted
    telegram.expect("[exit 0]", telegram.press(prompt, "Ctrl-D"))


@needs("less")
def test_a_pager_shows_its_screen(friday, telegram):
    screen = telegram.ask("!seq 100 > f; less f", "22\n23\nf▮\n⌨️")
    assert telegram.expect("23\n24\n:", telegram.press(screen, "↓")) is screen
    telegram.expect("[exit 0]", telegram.press(screen, "q"))


@needs("top")
def test_top_shows_its_screen(friday, telegram):
    screen = telegram.ask("!top", "Use the keys")
    telegram.until(lambda: "load average" in screen.text)
    telegram.expect("[exit 0]", telegram.press(screen, "q"))


@needs("vim")
def test_an_editor(friday, telegram):
    telegram.ask("!vim -u NONE -n note", "Use the keys")
    screen = telegram.ask("> ihello there", "hello there")
    telegram.press(screen, "Esc")
    telegram.ask("> :wq", "[exit 0]")
    assert (friday.home / "note").read_text() == "hello there\n\n"


def test_with_two_prompts_an_answer_must_reply_to_one(friday, telegram):
    first = telegram.ask("!read -p 'One: ' a; echo one=$a", "One:\n⌨️")
    offer = telegram.ask("!read -p 'Two: ' a; echo two=$a", "Queued")
    second = telegram.expect("Two:\n⌨️", telegram.press(offer, "second shell"))
    telegram.ask("> lost", "Several prompts")
    telegram.ask("> b", "two=b", reply_to_message={"message_id": second.id})
    telegram.ask("> late", "Nothing is waiting", reply_to_message={"message_id": second.id})
    telegram.ask("> a", "one=a", reply_to_message={"message_id": first.id})


def test_a_late_password_does_not_reach_the_next_prompt(friday, telegram):
    telegram.ask("!read -s -t 1 p", "Awaiting password")
    telegram.ask("!read -p 'Name: ' n; echo hi $n", "Name:\n⌨️")
    late = telegram.say(f"> {PASSWORD}")
    telegram.expect("password prompt is over", late)
    assert_never_seen(PASSWORD, friday, telegram, late)
    telegram.ask("y", "A command is waiting")
    telegram.ask("> Ada", "hi Ada")


def test_a_raw_prompt_that_names_a_secret_is_one(friday, telegram):
    telegram.ask("!read -n 99 -sp '? Paste your API key ' p; echo $p", "Awaiting password")
    sent = telegram.say(f"> {PASSWORD}")
    telegram.expect("[exit 0]", sent)
    assert_never_seen(PASSWORD, friday, telegram, sent)


def test_a_caret_presses_a_control_key(friday, telegram):
    telegram.ask("!stty raw; head -c1 | od -An -tx1", "Awaiting input")
    telegram.ask("> ^X", "18\n[exit 0]")


def test_a_yes_under_a_prompt_does_not_approve_an_earlier_question(friday, telegram):
    question = telegram.ask("/run touch approved", "Shall I")
    telegram.ask('!read -p "Sure? [y/n] " x; echo got=$x', "Sure?")
    telegram.ask("yes", "nothing was decided")
    telegram.ask("> y", "got=y")
    assert question.buttons
    telegram.ask("yes", "[exit 0]")
    assert (friday.home / "approved").exists()
