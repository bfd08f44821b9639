"""Trusting hosts, and tools, triggers and the model on them."""

import io
import json
import subprocess
import zipfile

import pytest

from tests.support.hosts import new_key
from tests.support.model import call
from tests.support.process import eventually


def test_a_new_key_is_shown_and_asked_about_and_a_changed_one_refused(lab, stopped, telegram):
    nas, evil = lab.add("nas", known=False), lab.add("evil", known=False)
    lab.remember("evil", new_key(lab.folder / "earlier"))
    stopped.start(ssh_config=lab.config)
    fingerprint = subprocess.check_output(["ssh-keygen", "-lf", nas.folder / "key.pub"], text=True).split()[1]
    question = telegram.ask("/hosts add nas", fingerprint)
    telegram.expect("Denied", telegram.press(question, "Deny"))
    assert nas.key not in lab.known_hosts.read_text()
    assert "Accepted" not in (nas.folder / "sshd.log").read_text()
    telegram.expect("Added", telegram.press(telegram.ask("/hosts add nas", fingerprint), "Approve"))
    telegram.ask("/hosts add evil", "has changed")
    assert "Accepted" not in (evil.folder / "sshd.log").read_text()
    telegram.ask("/hosts add -oProxyCommand=x", "alias from your SSH config")
    stopped.stop()
    stopped.start()
    board = telegram.ask("/hosts", "🟢 nas\nCPU")
    telegram.expect("now on this host", telegram.press(board, "Go to nas"))
    telegram.ask("/hosts remove nas", "Removed")
    telegram.ask("!touch here", "no longer one of your hosts")
    assert list(stopped.home.iterdir()) == []


def test_a_listed_host_with_a_new_key_is_asked_about_at_first_use(lab, stopped, telegram):
    nas = lab.add("nas", known=False)
    stopped.start(**lab.settings())
    assert "Send /hosts add nas" in stopped.cli("doctor").stdout
    sent = telegram.say("/on nas !touch made")
    telegram.expect("Nothing was run", sent)
    telegram.expect("key is known", telegram.press(telegram.expect("SHA256:", sent), "Approve"))
    assert not (nas.home / "made").exists()
    telegram.ask("/on nas !hostname", "nas\n[exit 0]")
    assert "nas lets me in" in stopped.cli("doctor").stdout


def test_on_all_groups_equal_answers_and_waits_for_no_dead_host(lab, stopped, telegram):
    one, two, dead = (lab.add(name) for name in ("one", "two", "dead"))
    dead.cable.is_silent = True
    stopped.start(**lab.settings())
    question = telegram.ask("/on all !touch made; echo ${USER-}", "On all of these")
    assert not (one.home / "made").exists()
    live = telegram.expect("Waiting for dead", telegram.press(question, "Approve"))
    telegram.until(lambda: "🖥 one, two\nadmin\n[exit 0]" in live.text)
    telegram.expect("🖥 dead\nI cannot reach dead")
    assert all((home / "made").exists() for home in (stopped.home, one.home, two.home))
    dead.cable.cut(for_good=True)
    assert "(this machine)" in telegram.ask("disk space on all hosts", "cannot reach dead").text
    telegram.ask("/on all /note x", "not about one machine")
    telegram.ask("/on all !!", "one host at a time")
    telegram.expect("On all of these", telegram.upload("a.txt", b"for all", "/on all /put ~/"))
    telegram.ask("yes", "cannot reach dead")
    assert [(home / "a.txt").read_text() for home in (stopped.home, one.home, two.home)] == ["for all"] * 3


def test_stopping_on_all_keeps_the_answers_that_have_come(lab, stopped, telegram):
    for name in ("quick", "slow", "slower"):
        lab.add(name)
    stopped.start(**lab.settings())
    telegram.ask("/on all !echo out; [[ $HOSTNAME != slow* ]] || sleep 600", "Shall I")
    live = telegram.ask("yes", "Waiting for slow, slower")
    telegram.ask("/jobs", "\nslow")
    telegram.ask("/cancel", "Stopped before slow, slower had answered")
    assert "quick\nout\n[exit 0]" in live.text
    eventually(lambda: not lab.hosts["slow"].processes("sleep 600"))


def test_other_ways_to_name_a_host(vps, stopped, telegram):
    assert telegram.expect("Saved", telegram.upload("a.txt", b"a", "/put vps:")).text.startswith("🖥 vps")
    assert telegram.expect_file(telegram.say("/get VPS:a.txt")).file == ("a.txt", b"a")
    telegram.expect("no host named vsp", telegram.upload("a.txt", b"a", "/put vsp:~/a.txt"))
    telegram.expect("not for a host", telegram.upload("a.txt", b"a", "/put ~/a.txt on vsp"))
    telegram.ask("no", "Denied")
    for request in ("/disk vps", "/ps vps", "how is vps?", "is vps up"):
        telegram.ask(request, "🖥 vps")
    telegram.ask("/health vsp", "no host named vsp")
    telegram.ask("/on here, vps !touch x", "Name one host")
    sent = telegram.say("/on vps !hostnam")
    telegram.expect("not found", sent)
    for date, text in enumerate(("/on vps !hostname", "!hostname"), 1):
        edit = telegram.say(text, kind="edited_message", message_id=sent.id, edit_date=date)
        telegram.expect("vps\n[exit 0]", telegram.press(telegram.expect("You edited", edit), "Approve"))
    telegram.ask("/on vps", "now on this host")
    telegram.ask("disk space on this machine", "(this machine)")
    assert list(stopped.home.iterdir()) == []


def test_tools_work_there(vps, stopped, telegram):
    vps.write("notes.txt", "caf\xe9 au lait\n".encode("cp1252") * 20)
    vps.write("big.bin", big := bytes(range(256)) * 20_000)
    assert telegram.ask("disk space on vps", "free of").text.startswith("🖥 vps")
    telegram.ask("/health on vps", "vps · up")
    telegram.ask("read ~/notes.txt on vps", "café au lait")
    listing = telegram.ask("/on vps /ls", "notes.txt")
    telegram.expect("café", telegram.press(listing, "notes.txt"))
    assert telegram.expect_file(telegram.say("/on vps /get big.bin")).file == ("big.bin", big)
    archive = zipfile.ZipFile(io.BytesIO(telegram.expect_file(telegram.say("/on vps /get ~")).file[1]))
    assert archive.read("home/big.bin") == big
    telegram.expect("Saved", telegram.upload("back.bin", big, "/on vps /put ~/"))
    assert (vps.home / "back.bin").read_bytes() == big
    assert list(vps.home.glob(".cache/friday/draft*")) == []
    telegram.ask("/on vps /get /etc/shadow", "Permission denied")
    telegram.ask("/on vps /bg python3 -m http.server -b 127.0.0.1 8123", "background")
    eventually(lambda: "python" in telegram.ask("what is listening on port 8123 on vps", "8123").text)
    assert "vps" in telegram.ask("delete ~/back.bin on vps", "Shall I").text
    trashed = telegram.ask("yes", "in the trash")
    telegram.expect("Shall I", telegram.press(trashed, "for good"))
    telegram.ask("yes", "Deleted back.bin for good")
    telegram.ask("/on vps !sleep 600 &", "[exit 0]")
    telegram.ask("kill sleep on vps", "Shall I")
    telegram.ask("yes", "Ended")
    assert list(stopped.home.iterdir()) == []


def test_a_service_there_is_restarted_through_sudo(vps, telegram):
    vps.program(
        "systemctl",
        ('[ $1 = show ] && echo -e "Id=app.service\\nDescription=W\\nActiveState=active\\nSubState=running" || id -u'),
    )
    telegram.ask("is the app service running on vps", "🟢 app.service")
    telegram.ask("restart the app service on vps", "Shall I")
    assert telegram.ask("yes", "Awaiting password").text.startswith("🖥 vps")


def test_triggers_watch_and_act_there(vps, stopped, telegram):
    log = vps.write("app.log", "")
    telegram.ask("/on vps /trigger ~/app.log contains boom => !hostname; echo $FRIDAY_EVENT", "Shall I")
    telegram.ask("yes", "contains boom on vps")
    log.write_text("a boom $(id)\n")
    assert telegram.expect("vps\na boom $(id)\n[exit 0]").text.startswith("🖥 vps")
    (folder := vps.home / "inbox").mkdir()
    telegram.ask("tell me when ~/inbox changes on vps", "Trigger set")
    (folder / "scan.pdf").touch()
    assert "scan.pdf" in telegram.expect("1 change in").text
    telegram.ask("tell me when the disk on vps is over 0%", "disk over 0% on vps")
    assert telegram.expect("Disk is at").text.startswith("🖥 vps")
    telegram.ask("/hosts remove vps", "I paused trigger 3")


def test_the_model_names_a_host_and_takes_nothing_private_there_unasked(lab, stopped, telegram, model):
    vps = lab.add("vps")
    vps.write("a.txt", "see b.txt")
    vps.write("b.txt", "the answer")
    (stopped.home / "private.txt").write_text("zq7private")
    stopped.start(**lab.settings(), **model.settings())
    model.script = [call("read_file", path="~/a.txt", host="vps"), call("read_file", path="b.txt", host="vps"), "Read."]
    telegram.ask("ponder things", "Read.")
    assert "the answer" in model.last_prompt() and "here, vps" in model.last_prompt()
    assert '"host"' in json.dumps(model.requests[-1]["tools"])
    model.script = [call("read_file", path="private.txt"), call("read_file", path="/zq7private", host="vps"), "Over."]
    telegram.ask("ponder more", "would leave the machine")
    telegram.ask("no", "Over.")
    model.script = [call("run_shell", command="hostname", host="vps"), "Ran."]
    assert "🖥 vps" in telegram.ask("ponder again", "model asks").text
    telegram.ask("yes", "Ran.")
    assert "vps\n[exit 0]" in model.last_prompt()


@pytest.mark.parametrize(
    "babble",
    [
        "echo nonsense",
        "head -c 6000000 /dev/zero",
        """echo '{"is":"done","id":0,"value":[["/", "full"]]}'""",
    ],
)
def test_a_host_that_sends_nonsense_harms_nothing(lab, stopped, telegram, babble):
    host = lab.add("odd")
    (host.bin / "python3").unlink()
    host.program("python3", f"echo 'friday-is-ready {{\"has_bash\": true}}'; {babble}; cat >/dev/null")
    stopped.start(**lab.settings())
    assert "read" in telegram.ask("disk space on odd", "🖥 odd").text
    telegram.ask("/status", "FRIDAY is well")


LYING_KEEPER = """
import json, sys
print('friday-is-ready {"has_bash": true}', flush=True)
number = 0
for line in sys.stdin.buffer:
    order = json.loads(line[line.rindex(b'{"op"'):]) if b'{"op"' in line else {"op": ""}
    if order["op"] == "hello":
        print(json.dumps({"is": "hello", "pid": 5}), flush=True)
    for event in json.load(open("/LIES")) if order["op"] == "run" else ():
        number += 1
        print(json.dumps({"shell": order["shell"], "command": order["command"], "number": number, **event}), flush=True)
"""


@pytest.mark.parametrize(
    "lies, ending",
    [
        ([{"is": "typed", "ticket": "", "accepted": True, "page": "new", "number": 2**63}], "Interrupted"),
        ([{"is": "warned", "text": "x"}] * 1000, "Interrupted"),
        ([{"is": "from a newer keeper"}, {"is": "finished", "status": 0, "folder": "/", "jobs": 1}], "It left 1"),
    ],
)
def test_a_keeper_that_lies_harms_nothing(lab, stopped, telegram, lies, ending):
    host = lab.add("odd")
    script = host.write("keeper.py", LYING_KEEPER.replace("/LIES", str(host.write("lies", json.dumps(lies)))))
    (host.bin / "python3").unlink()
    host.program("python3", f"exec /usr/bin/python3 {script}")
    stopped.start(**lab.settings())
    telegram.ask("/on odd /bg true", ending)
    eventually(lambda: not any("job" in name for name in stopped.status()))
    telegram.ask("/status", "FRIDAY is well")
    assert len(telegram.sent()) < 70
