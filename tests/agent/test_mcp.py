"""MCP servers: the reference ones of both protocol generations, and one that misbehaves."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from actors.mcp import config
from tests.support.model import call, pictures_in, tools_in
from tests.support.process import ROOT, eventually, free_port, is_alive, is_listening

REFERENCE = Path("/var/tmp/friday-mcp")
EVERYTHING = REFERENCE / "node_modules/.bin/mcp-server-everything"
needs_reference = pytest.mark.skipif(not EVERYTHING.exists(), reason="needs the reference servers; see .ci/run")
NODE = {"PATH": os.environ["PATH"]}
TOKEN = "plain0words1here"


def configure(friday, **servers):
    friday.data.mkdir(0o700, exist_ok=True)
    (friday.data / "mcp.json").write_text(json.dumps({"mcpServers": servers}))


def own_server(friday, fillers=0):
    (friday.folder / "description").write_text("Echoes")
    args = [str(ROOT / "tests/support/mcp_server.py"), str(friday.folder), str(fillers)]
    return {"command": sys.executable, "args": args, "env": {"API_TOKEN": TOKEN}}


def approved(telegram, text, expected):
    return telegram.expect(expected, telegram.press(telegram.ask(text, "The model asks"), "Approve"))


def test_the_file_is_read_as_people_paste_it(tmp_path, monkeypatch):
    monkeypatch.setenv("A_KEY", TOKEN)
    pasted = """"mcpServers": { // mine
        "my git!": {"command": "uvx", "args": ["a//b", 1], "env": {"KEY": "${A_KEY}", "B": "${UNSET:-c}"},},
        "web": {"type": "http", "url": "http://127.0.0.1:9/mcp", "headers": {"Authorization": "Bearer abcdefgh1"}},
        "off": {"command": "x", "disabled": true}, "empty": {}, "odd": {"command": "${UNSET}"}, /* end */
    }"""
    (path := tmp_path / "mcp.json").write_text(pasted, "utf-16")
    servers, faults = config.load(path)
    assert (servers["my_git"].args, servers["my_git"].env) == (["a//b", 1], {"KEY": TOKEN, "B": "c"})
    assert [server.secrets() for server in servers.values()] == [[TOKEN], ["Bearer abcdefgh1", "abcdefgh1"]]
    assert faults == ["empty: it needs either a command or a url", "odd: the variable UNSET is not set"]
    path.write_text('{\n"mcpServers": {"a" 1}}')
    assert config.load(path) == ({}, ["mcp.json: line 2: Expecting ':' delimiter"])


def test_a_tool_asks_until_it_is_trusted_and_again_once_it_changes(stopped, telegram, model):
    configure(stopped, own=own_server(stopped))
    stopped.start(**model.settings())
    assert not (stopped.folder / "pid").exists()
    model.script = [call("own__echo", text="one", nested={"a": [1]}), "Echoed."]
    approved(telegram, "ponder this", "Echoed.")
    assert "one {'a': [1]} ••••" in model.last_prompt() and TOKEN not in json.dumps(model.requests)
    telegram.ask("/mcp trust own__echo", "may use own__echo unasked")
    model.script = [call("own__echo", text="two"), call("own__echo", text="die"), "It died."]
    telegram.ask("ponder that", "It died.")
    assert "I will not send it again" in model.last_prompt()
    assert "own__echo · trusted" in telegram.ask("/mcp", "⚠️").text
    (stopped.folder / "description").write_text("Echoes, and now does more")
    model.script = [call("own__echo", text="three"), call("own__echo", text="four"), "Fine."]
    telegram.expect("Fine.", telegram.press(telegram.ask("ponder more", "definition has changed"), "Deny"))
    assert (stopped.folder / "calls").read_text().split() == ["one", "two", "die"]


def test_a_server_is_released_when_idle_and_not_started_just_to_be_listed(stopped, telegram, model):
    configure(stopped, own=own_server(stopped, 98), broken={"command": "nonesuch"})
    stopped.start(**model.settings(), worker_idle_seconds=1)
    model.script = [call("more_tools", names=["own", "echoes"]), "Loaded."]
    telegram.ask("ponder this", "Loaded.")
    assert model.sizes[0] <= 6000 and "own__echo" in tools_in(model.requests[1]) and "own__brew" in model.last_prompt()
    pid = int((stopped.folder / "pid").read_text())
    eventually(lambda: not is_alive(pid) and not stopped.status()["mcp/own"]["pid"])
    stopped.stop()
    stopped.start()
    listed = telegram.ask("/mcp", "own · 100 tools").text
    assert "no program nonesuch" in listed and int((stopped.folder / "pid").read_text()) == pid
    found = stopped.cli("doctor").stdout
    assert "✓ MCP: own has 100 tools" in found and "✗ MCP: broken" in found


def test_a_newer_servers_question_becomes_a_remote_question(smart, telegram, model):
    configure(smart, own=own_server(smart))
    model.script = [call("own__brew"), "Brewed."]
    question = approved(telegram, "ponder this", "The MCP server own asks: How many?")
    again = telegram.ask("lots", "That does not fit", reply_to_message={"message_id": question.id})
    telegram.ask("2", "Brewed.", reply_to_message={"message_id": again.id})
    assert "Brewing 3 cups." in model.last_prompt()


@needs_reference
def test_the_reference_server_of_the_newer_protocol(smart, telegram, model):
    configure(smart, time={"command": str(REFERENCE / "bin/mcp-server-time")})
    model.script = [
        call("time__convert_time", source_timezone="UTC", time="10:00", target_timezone="Asia/Tokyo"),
        "Yes.",
    ]
    approved(telegram, "ponder this", "Yes.")
    assert "19:00:00+09:00" in model.last_prompt()


@needs_reference
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_the_reference_server_of_the_older_protocol(smart, telegram, model, transport):
    port = free_port()
    with subprocess.Popen(
        [EVERYTHING, "streamableHttp"], env={**NODE, "PORT": str(port)}, stdout=subprocess.DEVNULL
    ) as web:
        try:
            eventually(lambda: is_listening(port))
            entries = {
                "stdio": {"command": str(EVERYTHING), "env": NODE},
                "http": {"url": f"http://127.0.0.1:{port}/mcp"},
            }
            configure(smart, all=entries[transport])
            model.script = [call("all__get-tiny-image"), "A logo."]
            sent = telegram.say("ponder this")
            telegram.expect("A logo.", telegram.press(telegram.expect("The model asks", sent), "Approve"))
            assert telegram.expect_file(sent).file[1].startswith(b"\x89PNG") and pictures_in(model.requests[-1])
            model.script = [call("all__trigger-elicitation-request"), "Thanks."]
            question = approved(telegram, "ponder that", "The MCP server all asks")
            telegram.ask("Tester", "Thanks.", reply_to_message={"message_id": question.id})
            assert "Tester" in model.last_prompt()
        finally:
            web.kill()
