"""The owner's panes, with real tmux."""

import subprocess
import sys

from tests.support.process import eventually


def attached(telegram, tmux):
    pane = tmux.start("work")
    tmux.expect(pane, "desk$")
    return pane, telegram.ask("/attach work", "desk$")


def test_a_pane_is_listed_shown_live_and_typed_into_without_touching_the_desk(friday, telegram, tmux):
    pane, _ = tmux.start("work"), tmux.start("logs", "sleep 600")
    tmux.expect(pane, "desk$")
    tmux.run("set-buffer", "mine")
    listing = telegram.ask("/attach", "Which pane?")
    assert (
        "work:0.0 bash " in listing.text and str(friday.home)[-40:] in listing.text and "logs:0.0 sleep" in listing.text
    )
    telegram.expect("desk$", telegram.press(listing, "work"))
    screen = telegram.ask("echo “é” $((6*7));", "é 42")
    tmux.run("send-keys", "-t", pane, "echo from $((1+1)) desks", "Enter")
    assert telegram.expect("from 2 desks") is screen
    telegram.press(screen, "↑")
    eventually(lambda: tmux.screen(pane).count("echo from") == 2)
    assert tmux.run("display", "-p", "-t", pane, "#{pane_width}x#{pane_height} #{session_attached}") == "120x40 0"
    assert tmux.run("list-buffers", "-F", "#{buffer_sample}") == "mine"
    telegram.ask("!echo own shell", "[exit 0]")
    assert 'work:0.0, bash: echo "é" $((6*7));' in telegram.ask("/audit", "tmux").text
    telegram.ask("/detach", "The pane goes on")
    telegram.until(lambda: not screen.buttons)
    telegram.ask("2 + 2", "= 4")


def test_nothing_is_typed_once_another_program_is_in_front(friday, telegram, tmux):
    pane = tmux.start("work")
    tmux.run("send-keys", "-t", pane, "python3 -q", "Enter")
    tmux.expect(pane, ">>>")
    screen = telegram.ask("/attach work", ">>>")
    old_key = screen.buttons["Ctrl-D"]
    tmux.run("send-keys", "-t", pane, "C-d")
    telegram.expect("work:0.0 · bash")
    telegram.ask("touch wrong", "The program in front has changed")
    telegram.expect("no key was sent", telegram.press(screen, data=old_key))
    telegram.ask("echo $((7*7))", "49")
    assert "wrong" not in tmux.screen(pane)


def test_a_password_is_deleted_and_kept_nowhere(friday, telegram, tmux):
    attached(telegram, tmux)
    telegram.ask("read -sp 'Word: ' w; echo ${#w} long", "Word: ▮")
    sent = telegram.say("!hunter2 two")
    telegram.expect("12 long", sent)
    again = telegram.say("> !hunter2 two")
    telegram.expect("The password prompt is over", again)
    telegram.until(lambda: sent.deleted and again.deleted)
    assert "a password" in telegram.ask("/audit", "tmux").text and b"hunter2" not in friday.stored()


def test_enter_does_not_follow_text_that_a_menu_ignored(friday, telegram, tmux):
    pane, _ = attached(telegram, tmux)
    tmux.run("send-keys", "-t", pane, "TERM=xterm whiptail --yesno Erase? 8 40 && touch erased", "Enter")
    tmux.expect(pane, "<Yes>")
    telegram.ask("/attach work", "⟦<Yes>⟧")
    telegram.ask("whichever", "did not press Enter")
    telegram.ask("wait\ndo not", "one line at a time")
    assert not (friday.home / "erased").exists()


def test_a_yes_is_not_typed_while_an_approval_is_open(friday, telegram, tmux):
    attached(telegram, tmux)
    with subprocess.Popen([sys.executable, "-m", "friday", "approve", "Deploy?"], env=friday.env) as job:
        question = telegram.expect("Deploy?")
        telegram.ask("yes", "nothing was decided")
        telegram.press(question, "Deny")
        assert job.wait(60) == 1


def test_a_pane_on_another_host(vps, telegram):
    telegram.ask("/on vps !tmux new-session -d -s far 'PS1=far: exec bash --norc'", "[exit 0]")
    telegram.expect("far:▮", telegram.press(telegram.ask("/attach on vps", "Which pane?"), "far"))
    assert telegram.ask("echo $(hostname)-$USER", "vps-admin").text.startswith("🖥 far:0.0 on vps · bash")
    telegram.ask("exit", "That pane is gone")


def test_scrolling_the_lock_and_a_closed_pane_stop_typing(friday, telegram, tmux):
    pane, _ = attached(telegram, tmux)
    tmux.run("copy-mode", "-t", pane)
    telegram.ask("echo one", "Someone is scrolling")
    tmux.run("copy-mode", "-q", "-t", pane)
    screen = telegram.ask("echo $((5*5))", "25")
    key = screen.buttons["q"]
    friday.cli("pin", input="4321")
    telegram.ask("/lock", "Locked")
    telegram.expect("FRIDAY is locked", telegram.press(screen, data=key))
    telegram.ask("echo two", "FRIDAY is locked")
    telegram.expect("Detached by the lock")
    assert tmux.screen(pane).endswith("25\ndesk$")
    friday.cli("unlock")
    telegram.ask("/attach work", "desk$")
    tmux.run("kill-pane", "-t", pane)
    telegram.expect("That pane is gone")
