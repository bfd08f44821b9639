"""Probes that run a command."""

from dataclasses import replace

from actors.common.machine.portable.trial_run import Ran, run_command
from actors.common.text.formatting import one_line
from actors.scheduler.checks.probe import Finding, Probe
from actors.scheduler.triggers.damping import Cooldown
from actors.scheduler.triggers.watchers import News, Readings

LINES_SHOWN = 10
LONGEST_LINE = 300


class CommandProbe(Probe):
    shortest_deadline = 5
    longest_deadline = 300

    @property
    def label(self) -> str:
        return one_line(self.condition.label, 200)

    def look(self, now: float, readings: Readings, *, may_tell: bool) -> Finding:
        ran = readings.machine.do(run_command, self.condition.subject, self.deadline)
        if ran.overran or ran.status:
            return self.failing(self._failure(ran), self._last_lines(ran))
        return Finding(True, f"{self.label} works.", millis=ran.millis)

    def _failure(self, ran: Ran) -> str:
        if ran.overran:
            return f"{self.label} did not finish in {self.deadline:g} s, so I stopped it."
        return f"{self.label} fails with exit {ran.status}."

    def _last_lines(self, ran: Ran) -> str:
        printed = self.shared.redact.strictly(f"{ran.output.rstrip()}\n{ran.errors}").strip()
        return "\n".join(line[:LONGEST_LINE] for line in printed.splitlines()[-LINES_SHOWN:])


class OutputProbe(CommandProbe):
    def look(self, now: float, readings: Readings, *, may_tell: bool) -> Finding:
        ran = readings.machine.do(run_command, self.condition.subject, self.deadline)
        # For grep and diff, 1 is an answer like any other.
        has_no_answer = not ran.output and (ran.status > 1 or (ran.status and ran.errors))
        if ran.overran or has_no_answer:
            return Finding(False, self._failure(ran), self._last_lines(ran))
        passed, known = Finding(True, f"{self.label} works.", millis=ran.millis), dict(self.state)
        if known.get("digest") == ran.digest:
            return passed
        baseline = {"digest": ran.digest, "output": self.shared.redact.strictly(ran.output)}
        if "digest" not in known:
            self.state |= baseline
        elif may_tell and Cooldown(known).allows(now):
            news = News(f"The output of {self.label} has changed:", _diff(known["output"], baseline["output"]), 40)
            return replace(passed, news=news, once_told=known | baseline)
        return passed


def _diff(old: str, new: str) -> str:
    import difflib

    rows = list(difflib.unified_diff(old.splitlines(), new.splitlines(), lineterm="", n=0))[2:]
    changed = [row[:LONGEST_LINE] for row in rows if not row.startswith("@@")]
    return "\n".join(changed) or "(in a masked secret, a line's end, or a part before the last 64 KB)"
