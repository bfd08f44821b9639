"""One set of verbs for the three services, so that one suite can run over them all."""

import contextlib
import subprocess
import sys

import pytest

from tests.support import discord, slack
from tests.support.telegram import Refused

GROUP = -100500


class Place:
    user, stranger = "7", "8"

    def __init__(self, friday, server):
        self.friday, self.server, self.jobs = friday, server, []
        self.say, self.expect = server.say, server.expect

    def configure(self, channel, channel_id, **settings):
        self.friday.data.mkdir(exist_ok=True)
        (self.friday.data / "config.yaml").write_text(
            f'remote_questions:\n  channel: {channel}\n  channel_id: "{channel_id}"\n'
            f'  user_ids: ["{self.user}"]\n  poll_interval_seconds: 0.05\n'
        )
        self.friday.env |= {f"FRIDAY_{name.upper()}": value for name, value in settings.items()}

    def launch(self, *args, stdin=None):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": stdin, "text": True}
        self.jobs.append(subprocess.Popen([sys.executable, "-m", "friday", *args], env=self.friday.env, **pipes))
        return self.jobs[-1]

    def file(self):
        return self.server.until(lambda: self.server.files)[0][1].decode()

    def fail(self, *faults):
        self.server.faults += faults


class OnDiscord(Place):
    def set_up(self):
        self.configure("discord", discord.CHANNEL, discord_token=discord.TOKEN, discord_api_url=self.server.url)

    def tap(self, prompt, number, user):
        self.server.until(lambda: f"{number}\ufe0f\u20e3" in prompt["reacted"])
        self.server.react(prompt, f"{number}\ufe0f\u20e3", user)

    def is_ticked(self, message):
        return "✅" in message["reacted"]


class OnSlack(Place):
    user, stranger = "U7", "U8"

    def set_up(self):
        self.configure("slack", slack.CHANNEL, slack_token=slack.TOKEN, slack_api_url=self.server.url)

    def tap(self, prompt, number, user):
        self.server.until(lambda: len(prompt["reactions"]) >= number)
        self.server.react(prompt, ("one", "two", "three")[number - 1], user)

    def is_ticked(self, message):
        return any(reaction["name"] == "white_check_mark" for reaction in message["reactions"])


class OnTelegram(Place):
    def set_up(self):
        self.configure("telegram", GROUP)
        self.expect = lambda text: self.server.expect(text, chat=GROUP)
        self.say = lambda text, user, reply_to=None: self.server.say(
            text, chat=GROUP, user=int(user), **({"reply_to_message": {"message_id": reply_to.id}} if reply_to else {})
        )

    def tap(self, prompt, number, user):
        self.server.press(prompt, data=list(prompt.buttons.values())[number - 1], user=int(user))

    def is_ticked(self, message):
        return self.expect("✅")

    def file(self):
        return self.server.until(lambda: [sent.file for sent in self.server.sent(GROUP) if sent.file])[0][1].decode()

    def fail(self, *faults):
        for fault in faults:
            self.server.fail("*", fault if fault == "reset" else Refused(fault, "Not now", retry_after=0.2))


@pytest.fixture
def place(request, stopped, telegram):
    name, *alone = request.param.split()
    kind, server = {
        "discord": (OnDiscord, discord.Discord),
        "slack": (OnSlack, slack.Slack),
        "telegram": (OnTelegram, None),
    }[name]
    with server() if server else contextlib.nullcontext(telegram) as running:
        found = kind(stopped, running)
        found.set_up()
        if not alone:
            stopped.start()
        yield found
        for job in found.jobs:
            job.kill()
            job.communicate()
