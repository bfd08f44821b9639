import contextlib
import re
import subprocess
import sys

import anyio
import pytest
import yaml
from mcp import Client, StdioServerParameters

from actors.common.storage.store import open_store
from tests.support import discord, slack
from tests.support.model import call
from tests.support.telegram import TOKEN


def job(friday, *args):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-m", "friday", *args], env=friday.env, **pipes)


def test_telegram_needs_the_service_and_questions_only_gives_no_control(stopped, telegram):
    done = stopped.cli("approve", "Go?")
    assert done.returncode == 4 and "friday run --questions-only" in done.stderr
    stopped.launch("--questions-only")
    telegram.ask("!touch x", "only passes on notifications")
    assert "shell" not in stopped.status() and stopped.cli("notify", "hello").returncode == 0
    with job(stopped, "ask", "Which?", "-o", "a", "-o", "b", "-o", "c", "--multi") as asking:
        prompt = telegram.expect("Which?")
        for label in ("c", "a"):
            telegram.press(prompt, label)
        telegram.press(prompt, "Send these")
        assert asking.stdout.read() == "a\nc\n"


def test_the_owners_requests_and_confirmations_go_on_beside_a_question(friday, telegram):
    with job(friday, "approve", "Deploy?") as approving:
        telegram.expect("Deploy?")
        telegram.ask("2 + 2", "= 4")
        question = telegram.ask("/run touch x", "Shall I")
        telegram.ask("yes", "Several questions are open")
        telegram.expect("Denied", telegram.press(question, "Deny"))
        friday.settle()
        friday.kill()
        assert approving.wait(20) == 4
    friday.start()
    assert not telegram.expect("Closed: FRIDAY restarted").buttons


def test_what_is_meant_for_something_else_answers_no_job(friday, telegram):
    friday.cli("pin", input="4321")
    with job(friday, "ask", "Caf\udce9?") as asking:
        prompt = telegram.expect("Caf")
        telegram.ask("what does this mean?", "did not understand")
        telegram.ask("!read -p 'Overwrite? [y/n] '", "Awaiting")
        telegram.ask("y", "A command is waiting")
        telegram.ask("/lock", "Locked", reply_to_message={"message_id": prompt.id})
        assert asking.poll() is None
        asking.terminate()


def test_a_typed_yes_does_not_get_past_the_auto_lock(stopped, telegram):
    stopped.start(auto_lock_minutes=10)
    with job(stopped, "approve", "Deploy?") as approving:
        telegram.expect("Deploy?")
        with contextlib.closing(open_store(stopped.data)) as store:
            store.set("remote_seen_at", "1")
        telegram.say("yes")
        assert approving.wait(20) == 1


@pytest.mark.parametrize("place", ["telegram"], indirect=True)
def test_a_chat_listed_for_questions_can_do_nothing_else(place, telegram):
    for text in ("!touch x", "/help", "yes", "what time is it?"):
        sent = place.say(text, place.user)
    telegram.press(sent, data="list_triggers:", user=7)
    telegram.ask("!ls", "[exit 0]")
    assert telegram.sent(sent.chat) == [] and not (place.friday.home / "x").exists()


@pytest.mark.parametrize("place", ["discord alone"], indirect=True)
def test_the_doctor_sees_that_discord_withholds_the_history(place):
    place.say("hello", place.user)
    assert "can read its Discord channel" in place.friday.cli("doctor").stdout
    place.server.denied.add("Read Message History")
    assert "lacks a permission in that channel: Read Message History" in place.friday.cli("doctor").stdout


@pytest.mark.parametrize("place", ["slack alone"], indirect=True)
def test_the_agent_and_its_schedules_ask_on_the_channel(place, telegram, model):
    place.friday.start(**model.settings())
    telegram.ask("/trigger every day at 3am => tidy up", "Trigger set")
    model.script += [
        call("ask_user", question="Keep logs?", options=["keep", "drop"]),
        call("run_shell", command="touch x"),
        "Tidied.",
    ]
    place.friday.set_clock(86400)
    place.tap(place.expect("Keep logs?"), 2, place.user)
    place.tap(place.expect("touch x"), 1, place.user)
    telegram.expect("Tidied.")
    assert "The owner answered: drop" in model.last_prompt() and (place.friday.home / "x").exists()
    token = telegram.say("/remote slack xoxb-typed-here")
    telegram.until(lambda: token.deleted)
    telegram.ask("/remote", "go to Slack")
    telegram.ask("/remote disconnect", "go to Telegram")
    assert b"xoxb-typed-here" not in place.friday.stored()


def test_an_agent_left_waiting_is_told_to_be_careful(stopped, telegram, model):
    stopped.start(**model.settings(), remote_questions_timeout_minutes=0.01)
    model.script += [call("ask_user", question="Delete?"), "I kept it."]
    telegram.ask("sort out the old files", "I kept it.")
    assert "most conservative option" in model.last_prompt()


@pytest.mark.parametrize("place", ["discord alone"], indirect=True)
def test_discords_gaps_are_named(place):
    place.server.content_intent = False
    place.fail("lost")
    place.launch("ask", "*_" * 1200)
    place.expect("A question")
    place.say("2", place.user)
    place.expect("Message Content intent")
    assert sum("embeds" in message for message in place.server.messages) == 1
    place.server.denied = {"Add Reactions"}
    done = place.friday.cli("approve", "Go?")
    assert done.returncode == 4 and "Add Reactions" in done.stderr


@pytest.mark.parametrize(
    "args",
    [
        [],
        ["?", "-o", "a", "-o", "a"],
        ["?", "-o", "a", "--default", "5"],
        ["?", *(f"-o{number}" for number in range(21))],
        ["?", "--timeout", "0"],
        ["--questions", "-"],
    ],
)
def test_bad_usage_exits_2(local, args):
    assert local.cli("ask", *args, input="- {questoin: x}").returncode == 2


def test_the_mcp_server(friday, telegram):
    async def answered(client, tool, arguments, text, label):
        async with anyio.create_task_group() as beside:
            beside.start_soon(anyio.to_thread.run_sync, lambda: telegram.press(telegram.expect(text), label))
            return (await client.call_tool(tool, arguments)).structured_content

    async def use():
        async with Client(
            StdioServerParameters(command=sys.executable, args=["-m", "friday", "mcp"], env=friday.env)
        ) as client:
            tools = (await client.list_tools()).tools
            assert {tool.name for tool in tools} == {"ask_user", "request_approval", "notify"}
            for tool in tools:
                assert tool.annotations.destructive_hint is False
                assert all(argument["description"] for argument in tool.input_schema["properties"].values())
            assert (
                await answered(client, "ask_user", {"question": "Tabs?", "options": ["yes", "never"]}, "Tabs?", "never")
            )["answer"] == "never"
            assert (await answered(client, "request_approval", {"action": "git push"}, "git push", "Deny"))[
                "approved"
            ] is False
            assert not (await client.call_tool("notify", {"text": "All green"})).is_error
            assert (await client.call_tool("ask_user", {"question": " "})).is_error
            async with anyio.create_task_group() as beside:
                beside.start_soon(client.call_tool, "ask_user", {"question": "Abandoned?"})
                await anyio.to_thread.run_sync(telegram.expect, "Abandoned?")
                beside.cancel_scope.cancel()

    anyio.run(use)
    telegram.expect("All green")
    assert telegram.expect("Tabs?").text.startswith("mcp in /")
    telegram.expect("the job that asked has gone")


def test_the_slack_wizard_pages_learns_the_user_and_saves(local):
    local.data.mkdir()
    (local.data / "config.yaml").write_text(
        "# mine\nunits: imperial  # for now\nremote_questions:\n  poll_interval_seconds: 0.05\n"
    )
    with slack.Slack() as server:
        server.channels[:0] = [{"id": f"C{n}", "name": f"room{n}", "is_member": True} for n in range(20)]
        local.env["FRIDAY_SLACK_API_URL"] = server.url
        server.denied = {"reactions:read"}
        done = local.cli("remote", "slack", input=f"xoxb-wrong\n{slack.TOKEN}\nn\n21\n")
        assert "rejects the bot token" in done.stdout and "lacks a scope: reactions:read" in done.stderr
        server.denied, server.messages = set(), []
        with job(local, "remote") as wizard:
            print(f"1\n{slack.TOKEN}\nops\ny", file=wizard.stdin, flush=True)
            server.react(server.expect("FRIDAY's test"), "one", "U7")
            assert "Saved" in wizard.stdout.read()
    config = (local.data / "config.yaml").read_text()
    assert config.startswith("# mine\nunits: imperial  # for now\n") and slack.TOKEN.encode() not in local.stored()
    assert yaml.safe_load(config)["remote_questions"] == {
        "poll_interval_seconds": 0.05,
        "channel": "slack",
        "channel_id": slack.CHANNEL,
        "user_ids": ["U7"],
    }
    assert "go to Slack" in local.cli("remote", "status").stdout
    local.cli("remote", "disconnect")
    assert "nowhere to go" in local.cli("remote", "status").stdout


def test_the_discord_wizard(local):
    with discord.Discord() as server:
        server.guilds = [{"id": str(n), "name": f"server{n}"} for n in range(1, 251)]
        local.env |= {"FRIDAY_DISCORD_API_URL": server.url, "FRIDAY_REMOTE_QUESTIONS_POLL_INTERVAL_SECONDS": "0.05"}
        with job(local, "remote", "discord") as wizard:
            print(f"{discord.TOKEN}\nserver250\n\ny", file=wizard.stdin, flush=True)
            server.say("me", "7", server.expect("FRIDAY's test"))
            assert "user7 (7) answered" in wizard.stdout.read()
        with job(local, "approve", "Go?") as approving:
            server.say("go ahead", "7", server.expect("Go?"))
            assert approving.wait(20) == 0


def test_the_telegram_wizard(local, telegram):
    local.env["FRIDAY_TELEGRAM_API_URL"] = telegram.url
    with job(local, "remote", "telegram") as wizard:
        print(f"{TOKEN}\n-42", file=wizard.stdin, flush=True)
        code = re.search(r"code: (\d+)", wizard.stdout.readline())[1]
        telegram.say("it is me", chat=-42, user=8)
        telegram.say(code, chat=-42, user=7)
        assert wizard.wait(20) == 0
    assert "channel -42.\nWho may answer: 7" in local.cli("remote", "status").stdout
