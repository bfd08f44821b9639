"""The hook, driven with events in the shapes that Claude Code and Codex publish. No real agent is run."""

import json
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from actors.common.text.formatting import visible
from actors.common.text.prompt_texts import formatted
from friday.hooks import texts
from tests.remote.conftest import Place
from tests.support.telegram import Refused, reply_to

everywhere = pytest.mark.parametrize("place", ["telegram", "slack", "discord"], indirect=True)
on_telegram = pytest.mark.parametrize("place", ["telegram"], indirect=True)
CLAUDE = {"session_id": "8f3a-11aa", "transcript_path": "/nowhere", "cwd": "/srv/shop", "permission_mode": "default"}
CODEX = {**CLAUDE, "session_id": "0199-22bb", "cwd": "/srv/blog", "transcript_path": None, "turn_id": "7", "model": "m"}


def bash(command, agent=CLAUDE, event="PermissionRequest", **more):
    return {**agent, "hook_event_name": event, "tool_name": "Bash", "tool_input": {"command": command, **more}}


def stop(message, agent=CLAUDE):
    return {**agent, "hook_event_name": "Stop", "stop_hook_active": False, "last_assistant_message": message}


def hook(place, event, *options):
    job = place.launch("hook", *options, stdin=subprocess.PIPE)
    job.stdin.write(event if isinstance(event, str) else json.dumps(event))
    job.stdin.close()
    job.stdin = None
    return job


def decision(job):
    out, _ = job.communicate(timeout=60)
    assert job.returncode == 0
    return json.loads(out) if out else None


def permission(**decided):
    return {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decided}}


@pytest.fixture
def away(place):
    assert "Away is on" in place.friday.cli("away", "on").stdout
    return place


@everywhere
def test_two_agents_get_their_own_answers(place, away):
    claude = hook(place, bash("git push --force", description="Publish"))
    first = place.expect("Claude Code in /srv/shop")
    codex = hook(place, bash("rm -rf build", CODEX))
    second = place.expect("Codex in /srv/blog")
    assert "git push --force" in str(first) and os.uname().nodename in str(first).replace("\\", "")
    place.tap(second, 1, place.user)
    assert decision(codex) == permission(behavior="allow") and claude.poll() is None
    place.say("no, rebase first", place.user, first)
    assert decision(claude) == permission(behavior="deny", message="The owner denied this. no, rebase first")


@everywhere
def test_a_reply_to_its_last_message_is_its_next_instruction(place, away):
    job = hook(place, stop("All **12** tests pass."))
    report = place.expect("tests pass")
    place.say("lunch at one", place.user)
    place.say("now update the docs", place.user, report)
    assert decision(job) == {"decision": "block", "reason": "now update the docs"}


@everywhere
def test_multiple_choice_questions(place, away):
    def question(text, *labels, several=False):
        options = [{"label": label, "description": f"about {label}"} for label in labels]
        return {"question": text, "header": "H", "options": options, "multiSelect": several}

    given = {"questions": [question("Which store?", "Redis", "Disk"), question("Which sizes?", *"SML", several=True)]}
    job = hook(place, {**CLAUDE, "hook_event_name": "PreToolUse", "tool_name": "AskUserQuestion", "tool_input": given})
    place.tap(place.expect("about Redis"), 2, place.user)
    place.say("1,3", place.user, place.expect("Which sizes?"))
    assert decision(job)["hookSpecificOutput"] == {
        "hookEventName": "PreToolUse",
        "permissionDecision": "allow",
        "updatedInput": given | {"answers": {"Which store?": "Disk", "Which sizes?": "S, L"}},
    }


@everywhere
def test_what_is_settled_at_the_desk_is_withdrawn_and_nothing_else(place, away):
    jobs = {}
    for name, event in {
        "one": bash("make one", description="x"),
        "two": bash("make two"),
        "far": bash("make far", CODEX),
    }.items():
        jobs[name] = hook(place, event)
        place.expect(f"make {name}")
    waiting = {**CLAUDE, "hook_event_name": "Notification", "notification_type": "permission_prompt"}
    assert decision(hook(place, waiting | {"message": "Needs your permission"})) is None
    assert decision(hook(place, bash("make one", event="PostToolUse"))) is None
    assert decision(jobs["one"]) is None and jobs["two"].poll() is None
    place.expect("settled at the desk")
    assert decision(hook(place, {**CLAUDE, "hook_event_name": "UserPromptSubmit", "prompt": "hi"})) is None
    assert decision(jobs["two"]) is None and jobs["far"].poll() is None
    assert "Needs your" not in place.server.describe()
    assert decision(hook(place, waiting | {"message": "Needs your permission"})) is None
    place.expect("Needs your permission")
    place.friday.cli("away", "off")
    assert decision(jobs["far"]) is None


@on_telegram
def test_it_decides_nothing_without_an_answer(place, telegram):
    assert decision(hook(place, bash("make early"))) is None
    telegram.ask("/away on", "Away is on")
    assert "make early" not in telegram.everything_sent()
    for bad in (
        "",
        "{",
        "[]",
        "{}",
        {**bash("x"), "tool_name": 7},
        {**bash("x"), "tool_name": "Edit", "tool_input": {}},
    ):
        assert decision(hook(place, bad)) is None
    assert decision(hook(place, bash("x"), "--nonsense")) is None
    assert decision(hook(place, bash("make late"), "--timeout", "0.3")) is None
    job = hook(place, stop("Done."))
    place.expect("Done.")
    telegram.press(telegram.ask("/away", "Away is on"), "Turn it off")
    assert decision(job) is None
    place.friday.cli("away", "on")
    job = hook(place, bash("make locked"))
    report = hook(place, stop("Held.", CODEX))
    place.expect("make locked")
    place.expect("Held.")
    place.friday.cli("pin", input="4321")
    telegram.ask("/lock", "Locked")
    assert decision(job) is None and decision(hook(place, bash("make more"))) is None
    assert decision(report) is None and decision(hook(place, stop("Told all the same."))) is None
    place.expect("Told all the same.")
    place.friday.cli("unlock")
    job = hook(place, stop("Finished."))
    place.expect("Finished.")
    place.friday.stop()
    assert decision(job) is None and decision(hook(place, bash("make stopped"))) is None


@on_telegram
def test_a_bare_yes_after_a_report_allows_nothing_else(place, away):
    asking = hook(place, bash("make clean"))
    place.expect("make clean")
    hook(place, stop("Shall I push?", CODEX))
    place.expect("Shall I push?")
    place.say("yes", place.user)
    place.expect("Several questions are open")
    assert asking.poll() is None


@on_telegram
def test_a_yes_for_a_withdrawn_request_does_not_allow_the_next(place, away):
    first = hook(place, bash("ls"))
    place.expect("Allow")
    second = hook(place, bash("rm -rf data", CODEX))
    place.expect("rm -rf data")
    place.friday.settle()
    hook(place, bash("ls", event="PostToolUse"))
    assert decision(first) is None
    place.say("yes", place.user)
    place.expect("approves nothing")
    assert second.poll() is None


@on_telegram
def test_an_idle_agent_in_tmux_is_typed_to(place, away, tmux, tmp_path):
    said = {"type": "assistant", "message": {"content": [{"type": "text", "text": "The build is green."}]}}
    (transcript := tmp_path / "log.jsonl").write_text(json.dumps(said) + '\n{"type": "system"}\n')
    idle = {"hook_event_name": "Notification", "notification_type": "idle_prompt", "transcript_path": str(transcript)}
    (event := tmp_path / "event").write_text(json.dumps(CLAUDE | idle))
    pane = tmux.start("agent", f"{sys.executable} -m friday hook < {event} & cat; true")
    place.say("ship it;", place.user, place.expect("The build is green."))
    tmux.expect(pane, "ship it;\nship it;")
    # An agent elsewhere that has only inherited the variable.
    place.friday.env["TMUX_PANE"] = pane
    assert decision(hook(place, CLAUDE | idle)) is None
    place.expect("takes no answer")


@pytest.fixture
def in_own_chat(friday):
    friday.cli("away", "on")
    return Place(friday, friday.telegram)


def test_a_late_reply_to_an_agent_is_no_request_to_friday(in_own_chat, telegram):
    assert decision(hook(in_own_chat, stop("Done."), "--timeout", "1")) is None
    telegram.ask("delete the build folder", "went nowhere", **reply_to(telegram.expect("No answer in time")))


def test_a_long_request_whose_file_is_refused_is_not_asked(in_own_chat, telegram):
    telegram.fail("sendDocument", Refused(400, "Bad Request: not allowed"), times=5)
    assert decision(hook(in_own_chat, bash("echo " + "x" * 4000))) is None
    assert not any(message.buttons for message in telegram.sent())


def listings(tool, given, cwd="/"):
    return [span.text for span in formatted(visible(texts.request(tool, given, cwd))) if "pre" in dict(span.tags)]


@given(st.text("`~*_\\\n\t &;#<>[]()x\u202e\r", min_size=1), st.text("`~*\n x"))
def test_a_command_is_shown_exactly_whatever_it_holds(command, description):
    assert listings("Bash", {"command": command, "description": description}) == [visible(command)]


def test_edits_are_diffs_and_nothing_of_the_input_is_left_out(tmp_path):
    edit = {"file_path": "/a.py", "old_string": "x = 1\ny = 2", "new_string": "x = 1\ny = 3", "replace_all": True}
    assert listings("Edit", edit) == ["/a.py (every occurrence)\n x = 1\n-y = 2\n+y = 3"]
    (tmp_path / "b").write_text("one\ntwo\n")
    (tmp_path / "c").write_text("DB_PASSWORD=hunter2hunter2\n")
    assert "hunter2" not in listings("Write", {"file_path": "c", "content": "x\n"}, tmp_path)[0]
    (tmp_path / ".env").write_text("KEY=old\n")
    assert listings("Write", {"file_path": "b", "content": "one\n2\n"}, tmp_path) == ["b\n one\n-two\n+2"]
    assert listings("Write", {"file_path": ".env", "content": "A=1\n"}, tmp_path) == [
        ".env (replaces all that it holds)\n+A=1"
    ]
    assert listings("Bash", {"command": "ls", "noSandbox": True}) == ["ls", '{\n "noSandbox": true\n}']


def test_install_merges_and_uninstall_restores(local):
    theirs = {
        "model": "é",
        "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say hi; friday hook"}]}], "X": []},
    }
    (real := local.home / "dotfile.json").write_text(before := json.dumps(theirs, indent=4, ensure_ascii=False) + "\n")
    real.chmod(0o640)
    (path := local.home / ".claude/settings.json").parent.mkdir()
    path.symlink_to(real)
    assert '+        "PermissionRequest"' in local.cli("hook", "install", input="n\n").stdout
    assert real.read_text() == before
    local.cli("hook", "install", input="y\n")
    real.write_text(real.read_text().replace("--timeout 28800", "--timeout 99"))
    assert "already" in local.cli("hook", "install").stdout and not (local.home / ".codex").exists()
    kept, (ours,) = (group["hooks"] for group in json.loads(real.read_text())["hooks"]["Stop"])
    assert kept == theirs["hooks"]["Stop"][0]["hooks"] and path.is_symlink() and real.stat().st_mode & 0o777 == 0o640
    local.cli("away", "on")
    ran = subprocess.run(
        ours["command"], shell=True, input=json.dumps(stop("x")), capture_output=True, text=True, env={}
    )
    assert (ran.returncode, ran.stdout) == (0, "") and "FRIDAY is not running" in ran.stderr
    local.cli("hook", "uninstall", "--yes")
    assert real.read_text() == before
    for broken in ('{"a": 1,}', '{"a": 1, "a": 2}', '{"hooks": {"Stop": 7}}', "[]"):
        real.write_text(broken)
        assert local.cli("hook", "install", "--yes").returncode == 2 and real.read_text() == broken
