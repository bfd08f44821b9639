"""/jobs: all that is running."""

import time

from actors.approvals.live_calls import LiveCall, LiveCalls
from actors.common.runtime.actor import Shared
from actors.common.text.formatting import bold, code, italic, lines, one_line, paragraphs, visible
from actors.common.text.quantities import count, duration
from actors.common.toolkit.phrases import MY, SHOW, phrase
from actors.common.toolkit.tool import BY_OWNERS_WORD, tool
from actors.messages import READS_FILES, SHELL, Body, Button, Call, Origin, Reply

MOST_LISTED = 20


class Jobs:
    def __init__(self, shared: Shared, live: LiveCalls) -> None:
        self._shared = shared
        self._live = live

    @tool(
        READS_FILES,
        "All that is running, to look at or stop",
        command="jobs",
        origins=BY_OWNERS_WORD,
        audited=False,
        example="show my jobs",
        phrases=(phrase(rf"{SHOW}(?:all )?{MY}(?:running |background )*jobs|what (?:background )?jobs are running"),),
    )
    def jobs(self, call: Call) -> Reply:
        running = [live for live in self._live.roots() if live.running and live.call.id != call.id]
        own = [live for live in running if live.call.chat == call.chat]
        # Others may be reading a group, so what runs in another chat is only counted.
        elsewhere = f"{count(len(running) - len(own), 'job')} in other chats." if len(running) > len(own) else ""
        firsts = self._live.first_of_each_line(own)
        in_shell = self._live.own_jobs_in(call.chat)
        if not firsts:
            return Reply(paragraphs(in_shell or f"Nothing is running{' here' if elsewhere else ''}.", elsewhere))
        numbered = list(enumerate(firsts[:MOST_LISTED], 1))
        more = f"… and {len(firsts) - MOST_LISTED} more." if firsts[MOST_LISTED:] else ""
        body = paragraphs(*(self._entry(number, live) for number, live in numbered), more, in_shell, elsewhere)
        return Reply(body, buttons=tuple(self._buttons(number, live) for number, live in numbered))

    def _command_of(self, live: LiveCall) -> LiveCall | None:
        """Itself, or the one that it is waiting for."""
        if live.tool.actor == SHELL and live.running:
            return live
        return next(filter(None, map(self._command_of, self._live.children_of(live.call.id))), None)

    def _hosts_of(self, live: LiveCall) -> list[str]:
        """Where it is at work just now."""
        below = [host for child in self._live.children_of(live.call.id) for host in self._hosts_of(child)]
        return below or [live.call.host or "here"]

    def _entry(self, number: int, live: LiveCall) -> Body:
        call, command = live.call, self._command_of(live)
        action = one_line(visible(self._shared.redact.strictly(live.tool.recorded(call.args))), 80)
        queued = len(self._live.with_its_line(live)) - 1
        facts = (
            ", ".join(dict.fromkeys(self._hosts_of(live))),
            duration(max(time.time() - live.started_at, 0)),
            "trigger" if call.origin is Origin.SCHEDULE else "",
            "model" if live.tool.effects.converses else "",
            "background" if live.in_background else "",
            f"{queued} queued" if queued else "",
        )
        last = italic(visible(command.last_line)) if command else None
        return lines((bold(f"{number}. "), code(action)), " · ".join(filter(None, facts)), last)

    def _buttons(self, number: int, live: LiveCall) -> tuple[Button, ...]:
        stop = Button(f"Stop {number}", "cancel", live.call.id)
        if command := self._command_of(live):
            return (
                Button(f"Tail {number}", "job_tail", command.call.id),
                Button(f"Log {number}", "job_log", command.call.id),
                stop,
            )
        return (stop,)
