"""With Telegram 300 ms away: the round trips that the owner waits for, in each kind of turn.

The wait runs from Telegram having the owner's message to its having the answer. One round trip is the least possible:
half to hand the update over, and half to send the answer.
"""

import re
import time

from ops.measure.tools import report, running
from tests.support.audio import ogg, spoken
from tests.support.hub import converted_whisper
from tests.support.model import Model

TRIP = 0.3


def kinds(telegram, note):
    """Each gives the owner's last act, and what the answer holds."""

    def approval():
        return telegram.press(quietly(telegram, "/run true", "Shall I"), "Approve"), "[exit 0]"

    def password():
        quietly(telegram, "!read -sp 'Password: '", "Awaiting password")
        return telegram.say("> hunter2"), "[exit 0]"

    def topic():
        return telegram.press(quietly(telegram, "/help", "/status"), "Shell"), "/bg"

    def choice():
        return telegram.press(quietly(telegram, "git --version", "Shall I"), "Run"), "[exit 0]"

    def second_message():
        quietly(telegram, "/help", "/status", pause=0)
        return telegram.say("/time"), "UTC"

    return {
        "a slash command": lambda: (telegram.say("/disk"), "free"),
        "a shell command": lambda: (telegram.say("!true"), "[exit 0]"),
        "a plain request": lambda: (telegram.say("calculate 847 * 23"), "19481"),
        "a message sent as the last is answered": second_message,
        "a button": topic,
        "an approval": approval,
        "a bare command's Run": choice,
        "a password": password,
        "a command of 0.4 s": lambda: (telegram.say("!sleep 0.4"), "[exit 0]"),
        "a command of 1.2 s": lambda: (telegram.say("!sleep 1.2"), "[exit 0]"),
        "a model's answer": lambda: (telegram.say("sing me a song about owls"), "Unscripted."),
        "a file to get": lambda: (telegram.say("/get /etc/passwd"), None),
        "a file with a question": lambda: (
            telegram.upload("a.csv", b"item,price\ntea,2\ncake,3.5\n", "total price"),
            "Looked at",
        ),
        "a voice note": lambda: (telegram.upload(None, note, field="voice"), re.compile(r"\d\d:\d\d")),
    }


def quietly(telegram, text, expected, pause=1.2):
    answer = telegram.ask(text, expected)
    time.sleep(pause)
    return answer


def wait_of(telegram, act):
    time.sleep(1.1)
    sent, expected = act()
    answer = telegram.expect(expected, sent) if expected else telegram.expect_file(sent)
    return answer.at - sent.at


def shortest_wait(telegram, act):
    return min(wait_of(telegram, act) for _ in range(2))


def run():
    note = ogg(spoken("What time is it?"))
    with Model() as model, running(speech_model=converted_whisper(), timezone="UTC", **model.settings()) as started:
        friday, telegram = started
        near = {name: shortest_wait(telegram, act) for name, act in kinds(telegram, note).items()}
        telegram.delay = telegram.delay_before = TRIP / 2
        # It has learned that Telegram is near.
        friday.stop()
        friday.start(entry="friday")
        for name, act in kinds(telegram, note).items():
            far = shortest_wait(telegram, act)
            report(f"{name}: {far:.2f} s", (far - near[name]) / TRIP, "round trips")
        # TCP and TLS take a round trip each.
        telegram.handshake, menu = 2 * TRIP, quietly(telegram, "/help", "/status", pause=65)
        wait = wait_of(telegram, lambda: (telegram.press(menu, "Shell"), "/bg"))
        report(f"a button after a minute of silence: {wait:.2f} s", wait / TRIP, "round trips")
