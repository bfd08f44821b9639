"""`friday route`: where a line would go, if it were typed into a chat with nothing going on and no model."""

from typing import Any

from actors.common.settings import Settings
from actors.common.toolkit.catalogue import Catalogue
from actors.messages import TERMINAL, Incoming, Step, Turn
from actors.router import bare_commands
from actors.router.help import small_talk
from actors.router.meaning.guesser import Guesser
from actors.router.offers import unsure_readings
from actors.router.rules import Rules
from actors.router.several import Reading, readings_of
from supervisors.timers import Timers


class DryRun:
    def __init__(self, catalogue: Catalogue, settings: Settings) -> None:
        self._rules = Rules(catalogue)
        self.guesser = Guesser(settings, Timers(), lambda _: None)

    def close(self) -> None:
        self.guesser.close()

    def route(self, text: str) -> dict[str, Any]:
        sure, offered = self._read(text)
        first = sure[0] if sure else None
        found = {"tool": first and first.tool, "args": dict(first.args) if first else {}}
        following = [{"tool": step.tool, "args": dict(step.args)} for step in sure[1:]]
        choices = list(dict.fromkeys("shell" if step.tool == "run_bare" else step.tool for step in offered))
        return found | {"choices": choices} | ({"then": following} if following else {})

    def _read(self, text: str) -> tuple[Reading, list[Step]]:
        """What would be done, or else the first step of each button."""
        rules, found = self._rules, self._rules.decide(text)
        if text.startswith(("/", "!", ">")) or not text:
            return (found.step,) if found else (), []
        readings = readings_of(rules, text, found)
        if len(readings) == 1 or small_talk(text):
            return readings[0] if readings else (), []
        if not readings and bare_commands.is_command(text):
            return (), [Step("run_bare")]
        if not readings:
            self.guesser.fetch(rules)
            guess = self.guesser.guess(text, rules)
            if guess.sure:
                return guess.sure, []
            readings = unsure_readings(Incoming(TERMINAL, Turn(), text), guess)
        return (), [steps[0] for steps in readings]
