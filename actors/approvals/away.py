"""/away, and withdrawing what coding agents have asked."""

from typing import Literal

from actors.approvals.questions import Questions
from actors.common.runtime.actor import FridayActor
from actors.common.storage.away import described, is_away, set_away
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import BY_OWNER, tool
from actors.messages import CHANGES_RECORDS, Button, Call, Outcome, Reply


class Away:
    def __init__(self, gate: FridayActor, questions: Questions) -> None:
        self._data_dir = gate.settings.data_dir
        self._questions = questions

    def settle(self, topic: str) -> None:
        """With no topic, all that hooks have asked."""
        reason = "it was settled at the desk" if topic else "away is off, so it is left to its terminal"
        self._questions.close_all(
            Outcome("closed", reason=reason),
            lambda asked: bool(asked.prompt.topic) and asked.prompt.topic.startswith(topic),
        )

    @tool(
        CHANGES_RECORDS,
        "Whether coding agents ask on the phone",
        command="away [on|off]",
        origins=BY_OWNER,
        button=True,
        without_remote_control=True,
    )
    def away(self, call: Call, *, choice: Literal["on", "off", "status"] = "status") -> Reply:
        try:
            if choice != "status":
                set_away(self._data_dir, away=choice == "on")
        except OSError as error:
            raise Refusal(f"I could not switch it: {error.strerror}.") from None
        if choice == "off":
            self.settle("")
        other = "off" if is_away(self._data_dir) else "on"
        switch = ((Button(f"Turn it {other}", "away", other),),)
        return Reply((described(self._data_dir),), buttons=switch, replaces_pressed=True)
