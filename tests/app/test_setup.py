import json
import os
import re
import shutil
import signal
import subprocess
import sys

import pytest

from tests.support import slack
from tests.support.discord import Discord
from tests.support.loopback import Loopback
from tests.support.model import KEY
from tests.support.process import NOWHERE, eventually
from tests.support.telegram import OWNER, TOKEN


@pytest.fixture
def fresh(local, telegram):
    local.env["FRIDAY_TELEGRAM_API_URL"] = telegram.url
    local.telegram = telegram
    return local


def wizard(friday, answers):
    command = [sys.executable, "-m", "friday", "init"]
    process = subprocess.Popen(command, env=friday.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    print(*answers, sep="\n", file=process.stdin, flush=True)
    said = ""
    while not (code := re.search(r"this code: (\d+)", said)):
        line = process.stdout.readline()
        assert line, said
        said += line
    return process, said, code[1]


def test_from_nothing_to_a_working_bot(fresh, telegram, model):
    pasted = f"Done! Use this token to access the HTTP API: {TOKEN} Keep it secure"
    answers = [
        "custom",
        f"{model.url}/v1",
        "sk-wrong-key",
        KEY,
        "large",
        "1:" + "x" * 35,
        pasted,
        "Mars/Base",
        "europe/berlin",
        "12",
        "43218765",
        "n",
    ]
    process, said, code = wizard(fresh, answers)
    with process:
        telegram.say("/start", chat=666)
        telegram.say("12345678", chat=666)
        # The code comes once these are pending, which is when Telegram's brakes on polling bite.
        telegram.delay, polls = 0.05, telegram.counts["getUpdates"]
        telegram.until(lambda: telegram.counts["getUpdates"] > polls)
        telegram.say(f"/start {code}")
        said += process.stdout.read()
    assert process.returncode == 0 and said.count("✗") == 4 and "ollama" not in said
    telegram.expect("FRIDAY is set up")
    for secret in (TOKEN, KEY, "43218765", "sk-wrong-key"):
        assert secret not in said.replace(code, "") and secret.encode() not in fresh.stored()
    assert {path.stat().st_mode & 0o777 for path in fresh.data.iterdir()} == {0o600}

    before = (fresh.data / "config.yaml").read_text()
    assert fresh.cli("init", input="\n" * 8 + "n\n").returncode == 0
    assert sorted((fresh.data / "config.yaml").read_text().splitlines()) == sorted(before.splitlines())
    fresh.start()
    telegram.ask("/timezone", "Europe/Berlin")
    telegram.ask("sing", "Unscripted.")
    assert model.requests[-1]["model"] == "large" and telegram.sent(666) == []
    assert not any("Hello" in message.text for message in telegram.sent())


def test_a_local_ollama_comes_first_and_an_interruption_harms_nothing(fresh, model):
    model.needs_key, fresh.env["OLLAMA_HOST"] = False, model.url.removeprefix("http://")
    process, said, _ = wizard(fresh, ["", "small", TOKEN])
    with process:
        process.send_signal(signal.SIGINT)
    assert "1. ollama (free" in said and process.returncode == 1
    assert fresh.cli("chat", "sing").stdout.strip() == "Unscripted."


def test_unattended(fresh, telegram, model):
    flags = [
        "init",
        "--yes",
        "--base-url",
        f"{model.url}/v1",
        "--api-key",
        KEY,
        "--token",
        TOKEN,
        "--timezone",
        "Asia/Tokyo",
    ]
    assert "lists: large, small" in fresh.cli(*flags).stderr
    assert "--chat-id" in fresh.cli(*flags, "--model", "small").stderr
    assert fresh.cli(*flags, "--chat-id", str(OWNER)).returncode == 0
    assert faults(fresh) == set()
    (fresh.data / "secrets.key").unlink()
    assert "does not open" in fresh.cli("run").stderr


def faults(friday, search=""):
    friday.env["FRIDAY_SEARCH_URL"] = search
    done = friday.cli("doctor", "--json")
    found = {check["check"]: check for check in json.loads(done.stdout)["checks"] if check["state"] == "fault"}
    assert done.returncode == bool(found) and all(check["fix"] for check in found.values()) and TOKEN not in done.stdout
    return set(found)


def test_the_doctor_finds_each_fault(stopped, telegram, model):
    with slack.Slack() as board, Discord() as discord:
        questions = {"channel": "slack", "channel_id": slack.CHANNEL, "user_ids": "U7"}
        settings = {f"remote_questions_{name}": value for name, value in questions.items()}
        settings |= {"slack_token": slack.TOKEN, "slack_api_url": board.url, "discord_webhook_url": discord.webhook}
        stopped.start(**model.settings(), **settings)
        assert faults(stopped) == set()
        stopped.stop()
        telegram.webhook, telegram.headers = True, {"Date": "Mon, 01 Jan 2024 00:00:00 GMT"}
        board.denied, discord.hook_exists = {"channels:history"}, False
        (stopped.data / "friday.db").write_bytes(b"rubbish" * 1000)
        (stopped.data / ".env").write_text("FRIDAY_SPEECH_MODEL=/nowhere\n")
        (stopped.data / ".env").chmod(0o644)
        stopped.env |= {"FRIDAY_TELEGRAM_CHAT_ID": "5", "FRIDAY_LLM_API_KEY": "sk-other"}
        expected = {
            "webhook",
            "clock",
            "chat",
            "provider",
            "remote questions",
            "Discord webhook",
            "database",
            "file modes",
            "speech model",
        }
        assert faults(stopped, search=NOWHERE) == expected | {"search"}
        stopped.env["FRIDAY_TELEGRAM_TOKEN"] = "1:" + "x" * 35
        assert "token" in faults(stopped)
        (stopped.data / "config.yaml").write_text("colour: red\n")
        assert faults(stopped) == {"settings"}


@pytest.mark.skipif(not shutil.which("setpriv"), reason="needs setpriv")
def test_the_doctor_sees_that_sudo_is_barred_and_nohup_works(stopped, telegram):
    command = ["setpriv", "--no-new-privs", "nohup", sys.executable, "-m", "friday", "run"]
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    stopped.process = subprocess.Popen(command, env=stopped.env, **quiet)
    eventually(stopped.status)
    stopped.process.send_signal(signal.SIGHUP)
    telegram.ask("2 + 2", "= 4")
    assert faults(stopped) == {"sudo"}


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_the_unit_is_installed_verifies_and_runs_without_this_shells_variables(stopped, telegram):
    for program in ("systemctl", "loginctl", "journalctl"):
        stopped.program(program, f'echo {program} "$@" | tee -a {stopped.folder}/calls')
    stopped.env["FRIDAY_HOME"] = str(home := stopped.folder / 'odd "100%" name')
    assert stopped.cli("service", "install").returncode == 0
    path = stopped.home / ".config/systemd/user/friday.service"
    verified = subprocess.run(["systemd-analyze", "verify", path], capture_output=True, text=True)
    assert (verified.returncode, verified.stderr) == (0, "") and TOKEN not in path.read_text()
    assert 'odd \\"100%%\\" name"' in path.read_text()
    assert all(
        step in (stopped.folder / "calls").read_text() for step in ("enable friday", "restart friday", "enable-linger")
    )
    stopped.data = home
    stopped.env = {
        name: value for name, value in stopped.env.items() if name == "FRIDAY_HOME" or not name.startswith("FRIDAY_")
    }
    stopped.start()
    telegram.ask("2 + 2", "= 4")
    assert "--user-unit friday.service" in stopped.cli("service", "logs").stdout
    assert stopped.cli("service", "uninstall").returncode == 0 and not os.path.exists(path)


def test_saving_keeps_what_the_owner_wrote_and_yields_to_dotenv(fresh, model):
    fresh.data.mkdir()
    command = f"echo {'x' * 60} && echo a  b   c d e f g"
    written = (
        f"telegram:\n  chat_id: {OWNER} # me\n\n# units: metric\ntimezone: "
        f"Berlin # home\ntriggers:\n  - when: hourly\n    command: {command}\n"
    )
    (fresh.data / "config.yaml").write_text(written)
    assert fresh.cli("init", "--yes", "--token", TOKEN, "--timezone", "UTC").returncode == 0
    assert (fresh.data / "config.yaml").read_text().replace("UTC    #", "Berlin #") == written
    (fresh.data / ".env").write_text("FRIDAY_LLM_API_KEY=another-providers\n")
    done = fresh.cli("init", "--yes", "--base-url", f"{model.url}/v1", "--model", "small", "--api-key", KEY)
    assert ".env, line 1" in done.stderr and "llm" not in (fresh.data / "config.yaml").read_text()


def test_a_check_that_raises_leaves_the_others(stopped, telegram):
    telegram.api_getWebhookInfo = lambda request: ["no", "object"]
    done = stopped.cli("doctor")
    assert "✗ telegram: I could not check this" in done.stdout and "✓ database" in done.stdout
    assert (done.returncode, done.stderr) == (1, "")


def test_a_town_is_looked_up_for_its_zone_and_extras_come_last(local):
    class Places(Loopback):
        def serve(self, request):
            request.answer(
                {"results": [{"name": "Ghent", "latitude": 51, "longitude": 3, "timezone": "Europe/Brussels"}]}
            )

    with Places() as places:
        local.env["FRIDAY_GEOCODING_URL"] = places.url
        said = local.cli("init", "-y", "--timezone", "ghent").stdout
    assert said.index("✓ Europe/Brussels") < said.index("Done.") < said.index("desktop programs")
