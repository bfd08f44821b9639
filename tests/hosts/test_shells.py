"""Shells on other hosts, over a real sshd."""

import re

import pytest

from tests.support.hosts import OLD_PYTHON, PASSWORD, new_key
from tests.support.process import eventually
from tests.support.telegram import TOKEN

BLOCK = "until [ -e ~/go ]; do sleep 0.02; done"


def test_a_chat_moves_and_each_host_keeps_its_own_shell(vps, stopped, telegram):
    assert telegram.ask("/on vps !cd /usr; V=there; hostname", "[exit").text == "🖥 vps\nvps\n[exit 0]"
    assert telegram.ask("!echo $V$PWD", "[exit").text == f"{stopped.home}\n[exit 0]"
    telegram.say("/on vps")
    telegram.ask("!echo $V$PWD $USER", "🖥 vps\nthere/usr admin\n[exit 0]")
    assert "(this machine)" in telegram.ask("/on here !echo local", "local\n").text
    assert "vps" in telegram.ask("/run true", "Shall I").text
    telegram.ask("yes", "[exit 0]")
    telegram.ask("take a screenshot", "only on this machine")
    telegram.ask("/audit", "[on vps] true")
    status = stopped.status()
    assert status["hosts/vps"]["pid"] and status["shell/telegram:1001@vps"]["pid"] is None
    telegram.ask("/on here", "this machine")
    telegram.ask("/on nowhere !touch x", "no host named nowhere")


def test_sudo_asks_there_and_its_password_stays_masked_after_a_restart(vps, stopped, telegram):
    asked = telegram.ask("/on vps !sudo id -u", "Awaiting password")
    assert asked.text.startswith("🖥 vps")
    stopped.kill()
    stopped.start()
    answer = telegram.say(f"> {PASSWORD}")
    telegram.expect("0\n[exit 0]", answer)
    stopped.kill()
    stopped.start()
    vps.write("copy", PASSWORD)
    telegram.ask("/on vps !cat copy", "••••\n[exit 0]")
    assert answer.deleted
    assert PASSWORD not in telegram.everything_sent() and PASSWORD.encode() not in stopped.stored()


def test_a_cut_link_loses_nothing_and_runs_nothing_twice(vps, telegram):
    live = telegram.ask(f"/on vps !V=kept; echo x >> runs; echo one; {BLOCK}; echo two; (exit 3)", "one")
    vps.cable.cut(for_good=True)
    telegram.until(lambda: "may still be running" in live.text)
    vps.write("go", "")
    eventually(lambda: not vps.processes("sleep"))
    vps.cable.is_plugged = True
    telegram.expect("one\ntwo\n[exit 3]")
    telegram.ask("/on vps !echo $V $(wc -l < runs)", "kept 1\n")


def test_a_command_that_a_silent_link_swallowed_is_not_run_later(vps, telegram):
    telegram.ask("/on vps !true", "[exit 0]")
    vps.cable.is_silent = True
    sent = telegram.say("/on vps !touch made")
    telegram.expect("💭", sent)
    vps.cable.cut()
    vps.cable.is_silent = False
    telegram.expect("Nothing was run", sent)
    telegram.ask("/on vps !ls made", "No such file")


def test_a_dead_host_is_named_and_a_command_on_it_can_be_given_up(vps, telegram):
    live = telegram.ask("/on vps !echo started; sleep 600", "started")
    vps.cable.cut(for_good=True)
    telegram.until(lambda: "is lost" in live.text)
    telegram.ask("/cancel", "may still be running there")
    assert "Nothing was run" in telegram.ask("/on vps !true", "I cannot reach vps").text
    telegram.ask("!echo here", "here\n")
    vps.cable.is_plugged = True
    telegram.ask("/on vps !echo back", "back\n")
    eventually(lambda: not vps.processes("sleep 600"))


def test_a_cancel_that_a_silent_link_swallowed_still_ends_the_command_here(vps, telegram):
    telegram.ask("/on vps !echo started; sleep 600", "started")
    vps.cable.is_silent = True
    sent = telegram.say("/cancel")
    telegram.expect("Cancelling", sent)
    vps.cable.cut(for_good=True)
    telegram.expect("I will end its shell when I next can", sent)
    telegram.ask("/jobs", "Nothing is running")


def test_a_command_on_a_host_that_was_renamed_is_reported(vps, stopped, telegram):
    telegram.ask("/on vps !echo started; sleep 600", "started")
    stopped.stop()
    stopped.start(hosts="box=vps")
    telegram.expect("no longer have its shell")


def test_a_killed_keeper_is_reported_and_replaced(vps, telegram):
    sent = telegram.say("/on vps !V=1; echo started; sleep 600")
    telegram.expect("started", sent)
    vps.keepers()[0].kill()
    telegram.expect("will not run it again", sent)
    telegram.ask("/on vps !echo V=$V.", "V=.\n")


def test_friday_stop_ends_the_shells_there_and_nothing_is_left_installed(vps, stopped, telegram):
    telegram.ask("/on vps !echo started; sleep 600", "started")
    stopped.cli("stop")
    eventually(lambda: not vps.processes())
    assert [path for path in vps.home.rglob("*") if not path.is_dir()] == []


def test_fridays_secrets_never_go_there(vps, stopped, telegram):
    assert "TELEGRAM_TOKEN" not in telegram.ask("/on vps !env | grep -c TOKEN; env | grep TOKEN", "0\n[exit").text
    for prefix in ("!", "/bg "):
        telegram.ask(f"/on vps {prefix}echo {TOKEN} > leak", "does not go to vps")
    assert not any("job" in name for name in stopped.status())
    telegram.expect("does not go to vps", telegram.upload("a.env", TOKEN.encode(), "/on vps /put ~/"))
    telegram.ask("/on vps !cat > leak", "Awaiting input")
    telegram.ask(f"> {TOKEN}", "does not go to vps")
    assert not any(TOKEN.encode() in path.read_bytes() for path in vps.home.rglob("*") if path.is_file())


@pytest.mark.skipif(not OLD_PYTHON.exists(), reason="needs Python 3.8; see .ci/run")
def test_python_3_8_and_a_talkative_zsh(lab, stopped, telegram):
    host = lab.add("old", python=OLD_PYTHON, shell="/usr/bin/zsh")
    host.write(".zshenv", "echo -n welcome")
    host.write(".zshrc", "export FROM_ZSH=z")
    stopped.start(**lab.settings())
    telegram.ask("/on old", "CPU")
    telegram.ask("!python3 -V; echo $FROM_ZSH; read -sp 'PIN: ' p; echo $p", "Python 3.8")
    telegram.ask("> 123456", "••••\n[exit 0]")
    assert "\nz\n" in telegram.expect("Python 3.8").text
    assert host.keepers()[0].exe() == str(OLD_PYTHON.resolve())
    host.write("a.txt", "one needle\n")
    for request, answer in [
        ("/ls", "a.txt"),
        ("which files contain needle", "one needle"),
        ("/du ~", "a.txt"),
        ("/disk", "free of"),
        ("/ps", "python3"),
        ("/ports", "22/tcp"),
        ("/get *.txt", "📎 a.txt"),
        ("/get ~", "📎 home.zip"),
    ]:
        telegram.ask(request, answer)
    for request, answer in [
        ("copy a.txt to b.txt", "Copied"),
        ('write "two" to b.txt', "old one is in the trash"),
        ("move b.txt to c.txt", "Moved"),
        ("make a folder called d", "Made"),
        ("delete c.txt", "in the trash"),
        ("empty the trash", "is empty"),
    ]:
        telegram.ask(request, "Shall I")
        telegram.ask("yes", answer)


def test_a_host_without_python_takes_plain_commands(lab, stopped, telegram):
    lab.add("router", python=None)
    stopped.start(**lab.settings())
    first = telegram.ask('/on router !hostname; echo "it\'s"; exit 4', "[exit 4]")
    assert re.match(r"🖥 router\nrouter\nit's\nrouter has no Python 3.8", first.text)
    assert telegram.ask("/on router !echo again", "[exit").text == "🖥 router\nagain\n[exit 0]"
    telegram.ask("disk space on router", "only plain ! commands")
    telegram.ask("/on router /run hostname", "Shall I")
    telegram.ask("yes", "router\n[exit 0]")
    inner = "echo No ED25519 host key is known for x; echo Host key verification failed.; exit 255"
    assert "Nothing was run" not in telegram.ask(f"/on router !{inner}", "[exit 255]").text
    telegram.ask("/on router !echo begun; sleep 5", "⏳")
    telegram.ask("/cancel", "may still be running on router")
    lab.known_hosts.write_text(f"router {new_key(lab.folder / 'other')}\n")
    assert "@@@" not in telegram.ask("/on router !hostname", "ssh-keygen -R 'router'").text


def test_ssh_in_front_names_this_machine_and_asks_where_a_command_goes(vps, lab, stopped, telegram):
    telegram.ask(f"!ssh -F {lab.config} vps", "Awaiting input")
    assert "(this machine)" in telegram.ask("uptime", "Up ").text
    asked = telegram.ask("!echo on $(hostname)", "Where should this go?")
    telegram.expect("on vps\n", telegram.press(asked, "Type it into ssh"))
    busy = telegram.ask(f"> echo begun; {BLOCK}; echo ended", "⏳ Running")
    vps.write("go", "")
    assert telegram.expect(re.compile(r"\nended\n.*\n⌨️ Awaiting input")).id > busy.id
