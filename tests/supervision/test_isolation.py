"""A fault in one chat, folder or disk stays there."""

import contextlib
import ctypes
import os

import psutil
import pytest

from tests.support.process import eventually
from tests.support.telegram import OWNER

MNT_DETACH = 2


@pytest.fixture
def two_chats(stopped, telegram):
    stopped.start(telegram_chat_id=f"{OWNER},77")
    telegram.ask("!D=kept", "[exit 0]", chat=77)
    yield stopped
    telegram.ask("!echo ./$D/", "./kept/", chat=77)
    assert stopped.status()["shell/telegram:77"]["restarts"] == 0


def test_each_shell_is_an_actor_with_its_own_restarts(two_chats, telegram):
    telegram.ask("!cd /usr; D=safe", "[exit 0]")
    two_chats.crash(f"shell/telegram:{OWNER}")
    telegram.ask("!echo $PWD/$D.", "/usr/safe.")
    assert f"shell/telegram:{OWNER}" in telegram.ask("/status all", "shell/telegram:77").text


def test_a_second_shell_is_an_actor_until_its_command_ends(friday, telegram):
    telegram.ask("!echo first; sleep 100", "first")
    offer = telegram.ask("!read -p 'Name: ' a", "Queued")
    telegram.expect("Awaiting", telegram.press(offer, "second shell"))
    assert len([name for name in friday.status() if name.startswith("shell/")]) == 2
    telegram.ask("> x", "[exit 0]")
    eventually(lambda: [name for name in friday.status() if name.startswith("shell/")] == [f"shell/telegram:{OWNER}"])


def test_a_folder_that_cannot_be_entered_fails_one_shell(not_root, two_chats, telegram):
    telegram.ask("!mkdir -p a/b; cd a/b; chmod 000 ..; echo closed", "closed\n[exit 0]")
    try:
        telegram.ask("!echo first; sleep 100", "first")
        offer = telegram.ask("!touch made", "Queued")
        telegram.expect("Nothing was run", telegram.press(offer, "second shell"))
    finally:
        (two_chats.home / "a").chmod(0o700)
    assert list(two_chats.home.rglob("made")) == []


@pytest.mark.parametrize(
    "request_text",
    ["copy a.txt to ~/private/a.txt", "move a.txt to ~/private/", 'write "a" to ~/private/a.txt', "delete ~/private/a"],
)
def test_a_closed_folder_is_a_refusal(not_root, two_chats, telegram, request_text):
    (two_chats.home / "a.txt").write_text("a")
    (two_chats.home / "private").mkdir(0o000)
    question = telegram.ask("/run echo still asked", "Shall I", chat=77)
    assert "bug" not in telegram.ask(request_text, "private").text
    telegram.expect("still asked\n[exit 0]", telegram.press(question, "Approve"))
    assert (two_chats.home / "a.txt").exists()


@contextlib.contextmanager
def never_answering(folder):
    """A FUSE mount whose server reads no request. Closing its device fails all that wait."""
    libc = ctypes.CDLL(None, use_errno=True)
    device = os.open("/dev/fuse", os.O_RDWR)
    options = f"fd={device},rootmode=40000,user_id=0,group_id=0".encode()
    try:
        assert libc.mount(b"hung", bytes(folder), b"fuse.hung", 0, options) == 0, os.strerror(ctypes.get_errno())
        yield
    finally:
        os.close(device)
        libc.umount2(bytes(folder), MNT_DETACH)


needs_fuse = pytest.mark.skipif(not os.path.exists("/dev/fuse"), reason="needs FUSE")


@needs_fuse
def test_a_hung_mount_stops_only_the_work_on_it(root, two_chats, telegram):
    nas, log = two_chats.home / "nas", two_chats.home / "app.log"
    nas.mkdir()
    log.touch()
    telegram.ask("/trigger ~/nas changes", "Trigger set")
    telegram.ask("/trigger ~/app.log contains boom", "Trigger set")
    with never_answering(nas):
        write = telegram.say('write "a" to ~/nas/a.txt')
        telegram.ask("2 + 2", "= 4")
        assert not any("not be answering" in message.text for message in telegram.sent())
        telegram.expect("I cannot watch for trigger 1")
        telegram.expect("not be answering", write)
        log.write_text("boom\n")
        telegram.expect("1 matching line")
        assert "Watching for trigger 1" in telegram.ask("/status", "FRIDAY has trouble").text
        telegram.ask("/ls ~/nas", "not be answering")
        threads = psutil.Process(two_chats.process.pid).num_threads()
        for number in range(20):
            telegram.ask(f"/ls ~/nas/{number}", "Nothing was run")
            telegram.ask(f'write "a" to ~/nas/{number}.txt', "Nothing was run")
        assert psutil.Process(two_chats.process.pid).num_threads() <= threads + 3
        telegram.ask("/ls ~", "app.log")
    eventually(lambda: not any(actor["stuck"] for actor in two_chats.status().values()))


@needs_fuse
def test_a_shells_saved_folder_on_a_hung_mount(root, stopped, telegram):
    (nas := stopped.home / "nas").mkdir()
    stopped.start(telegram_chat_id=f"{OWNER},77")
    telegram.ask("!cd nas", "[exit 0]")
    stopped.cli("stop")
    with never_answering(nas):
        stopped.start()
        stuck = telegram.say("!touch made")
        telegram.ask("!echo fine", "fine\n[exit 0]", chat=77)
        telegram.expect("home folder again", stuck, timeout=40)
        telegram.ask("!pwd", f"{stopped.home}\n")
    assert list(stopped.home.rglob("made")) == []


def test_a_symlink_loop_can_be_deleted(friday, telegram):
    (friday.home / "loop").symlink_to("loop")
    telegram.ask("delete ~/loop", "a link that leads nowhere")
    telegram.expect("Deleted", telegram.press(telegram.ask("delete ~/loop for good", "Shall I"), "Approve"))
    assert not (friday.home / "loop").is_symlink()


def test_a_user_with_no_name_can_talk_to_the_model(stopped, telegram, model):
    nameless = stopped.folder / "nameless"
    nameless.mkdir()
    (nameless / "sitecustomize.py").write_text("import pwd\npwd.getpwuid = lambda uid: {}[uid]\n")
    stopped.env["PYTHONPATH"] = str(nameless)
    stopped.start(**model.settings())
    model.script.append("Hello there.")
    telegram.ask("ponder the universe", "Hello there.")
    assert f"(user {os.getuid()})" in model.requests[0]["messages"][0]["content"].replace("uid ", "")


def test_a_file_is_read_in_a_locale_without_unicode(local):
    (local.home / "café.txt").write_text("The café opens at nine.")
    local.env |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = local.cli("chat", "--file", str(local.home / "café.txt"), "when does the café open?", errors="replace")
    assert (done.returncode, done.stderr) == (0, "")
    assert "The café opens at nine" in done.stdout


def test_a_new_shell_says_when_its_folder_is_gone(friday, telegram):
    telegram.ask("!mkdir d; cd d; rmdir ../d", "[exit 0]")
    telegram.ask("!exit", f"{friday.home}/d is gone, so the new shell is in {friday.home}.")


def test_a_second_shell_that_is_killed_says_so(friday, telegram):
    telegram.ask("!echo first; sleep 100", "first")
    offer = telegram.ask("!kill -9 $$", "Queued")
    telegram.expect("The shell was killed by signal 9.", telegram.press(offer, "second shell"))


def test_a_replaced_router_learns_again_what_is_waiting(friday, telegram):
    telegram.expect("Ask me", telegram.upload("a.txt", b"The boiler was serviced in May."))
    telegram.ask("/run echo approved", "Shall I")
    friday.crash("router")
    telegram.ask("yes", "approved\n[exit 0]")
    telegram.ask("when was the boiler serviced?", "in May")
    telegram.ask("!read -p 'Name: ' n; echo hi $n", "Awaiting")
    friday.crash("router")
    telegram.ask("> you", "hi you")


def test_a_replaced_gate_can_still_cancel_what_runs(friday, telegram):
    telegram.ask("!echo up; sleep 100", "up")
    friday.crash("approvals")
    telegram.ask("/cancel", "[exit 130]")
