"""`friday ask` and `friday approve`, and the one way that scripts and agents reach the owner."""

import contextlib
import json
import os
import signal
import sys
import threading
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from friday.askers import asker_in, parent_program
from friday.client import Connection, NotRunning
from friday.config.for_commands import load_settings
from friday.failure import EXIT_NO, EXIT_TIMED_OUT, EXIT_UNREACHABLE, EXIT_USAGE, Failure

if TYPE_CHECKING:
    from actors.messages import Outcome, Prompt

_EXITS = {"answered": 0, "default": 0, "timeout": EXIT_TIMED_OUT, "unreachable": EXIT_UNREACHABLE}
_TIMEOUT = click.option(
    "--timeout", type=click.FloatRange(0, min_open=True), metavar="SECONDS", help="How long to wait."
)
_FROM = click.option("--from", "name", metavar="NAME", help="Who asks, if not the program that runs this.")
_JSON = click.option("--json", "as_json", is_flag=True, help="Print the whole result.")


class Asker:
    """Through the service if it runs, and otherwise straight to Slack or Discord."""

    def __init__(self, prompt: "Prompt") -> None:
        self._prompt = prompt
        self._withdrawn = False
        self._withdraw: Callable[[], object] = lambda: None

    def withdraw(self) -> None:
        """From any thread."""
        self._withdrawn = True
        self._withdraw()

    def _on_withdrawal(self, action: Callable[[], object]) -> None:
        self._withdraw = action
        if self._withdrawn:
            action()

    def ask(self) -> "Outcome":
        from actors.messages import Outcome

        try:
            connection = Connection()
        except NotRunning:
            return self._ask_directly()
        with connection, contextlib.suppress(NotRunning):
            self._on_withdrawal(connection.hang_up)
            connection.send(op="ask", prompt=asdict(self._prompt))
            # Only now, so that it loads while the owner reads.
            import msgspec

            answer = connection.answer(seconds=None)
            if "error" in answer:
                raise Failure(answer["error"], EXIT_USAGE)
            return msgspec.convert(answer, Outcome)
        return Outcome("unreachable", reason="FRIDAY stopped before there was an answer.")

    def _ask_directly(self) -> "Outcome":
        from actors.common.runtime import prompts
        from actors.common.storage.lock import Lock
        from actors.common.storage.store import open_store
        from actors.common.toolkit.refusal import Refusal
        from actors.messages import Outcome

        settings = load_settings(EXIT_UNREACHABLE)
        try:
            prompt, store = prompts.checked(self._prompt, settings), open_store(settings.data_dir)
        except Refusal as refusal:
            raise Failure(str(refusal), EXIT_USAGE) from None
        place = prompts.channel_of(settings, store)
        if not place or place.startswith("telegram:"):
            return Outcome(
                "unreachable", reason=prompts.NEEDS_SERVICE if place else f"{prompts.NOWHERE} {prompts.NEEDS_SERVICE}"
            )
        if prompt.approval and Lock(settings.data_dir).state().locked:
            return Outcome("locked")
        from actors.channel.boards import asking
        from actors.common.runtime.http import new_client

        with contextlib.closing(store), new_client(settings.proxy) as client:
            ongoing = asking(prompt, settings, store, client)
            self._on_withdrawal(lambda: ongoing.withdraw(prompts.ASKER_GONE))
            return ongoing.run()


def result_of(prompt: "Prompt", outcome: "Outcome") -> dict[str, Any]:
    from actors.common.runtime.prompts import is_approved
    from actors.common.text.prompt_texts import ending

    answers = [
        {
            "question": query.text,
            "answer": list(choice.picked) if query.multi and choice.picked else choice.said or None,
            "free_text": bool(choice.text),
            "default": choice.default,
        }
        for query, choice in zip(prompt.queries, outcome.choices, strict=False)
    ]
    who = {"id": outcome.user, "name": outcome.name} if outcome.user else None
    said = (
        {"approved": is_approved(outcome), "reason": (answers and outcome.choices[0].text) or None}
        if prompt.approval
        else {"answer": answers[0]["answer"] if len(answers) == 1 else None, "answers": answers}
    )
    return {"status": outcome.status, **said, "answered_by": who, "detail": ending(outcome)[2:].strip()}


def _run(prompt: "Prompt", as_json: bool, name: str | None) -> None:
    prompt = replace(prompt, asker=asker_in(name or parent_program(), os.path.realpath(".")))
    asker, signals = Asker(prompt), []

    def leave(number: int, _: object) -> None:
        signals.append(number)
        threading.Thread(target=asker.withdraw).start()

    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, leave)
    outcome = asker.ask()
    if signals:
        sys.exit(128 + signals[0])
    result = result_of(prompt, outcome)
    if as_json:
        click.echo(json.dumps(result))
    elif prompt.approval and outcome.choices:
        click.echo("approved" if result["approved"] else "denied")
        if result["reason"]:
            click.echo(f"The owner says: {result['reason']}", err=True)
    elif outcome.choices:
        only, *others = outcome.choices
        click.echo("\n".join([choice.said for choice in outcome.choices] if others else only.picked or [only.said]))
    if outcome.status != "answered":
        click.echo(result["detail"], err=True)
    if code := _EXITS.get(outcome.status, EXIT_NO):
        sys.exit(code)
    sys.exit(EXIT_NO if prompt.approval and not result["approved"] else 0)


@click.command()
@click.argument("question")
@_FROM
@_TIMEOUT
@_JSON
def approve(question: str, name: str | None, timeout: float | None, as_json: bool) -> None:
    """Ask the owner for a yes or no. Exit 0 only for yes. With -, the question is standard input."""
    from actors.messages import approval

    text = sys.stdin.buffer.read().decode("utf-8-sig", "replace").rstrip() if question == "-" else question
    _run(approval(text, timeout or 0), as_json, name)


@click.command()
@click.argument("question", required=False)
@click.option("-o", "--option", "options", multiple=True, help="An answer to offer. Repeat it for each.")
@click.option("--multi", is_flag=True, help="Several options may be picked.")
@click.option("--default", help="The answer to take if none comes in time.")
@click.option(
    "--questions",
    "file",
    type=click.Path(exists=True, dir_okay=False, allow_dash=True),
    help="A JSON or YAML list of questions.",
)
@_FROM
@_TIMEOUT
@_JSON
def ask(
    question: str | None,
    options: tuple[str, ...],
    multi: bool,
    default: str | None,
    file: str | None,
    name: str | None,
    timeout: float | None,
    as_json: bool,
) -> None:
    """Ask the owner, wait, and print the answer."""
    from actors.messages import Prompt, Query

    if bool(file) == bool(question) or (file and (options or multi or default)):
        raise click.UsageError("Give either a question with its options, or --questions FILE.")
    if file:
        from friday.commands.question_file import read_questions

        queries = read_questions(sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes())
    else:
        queries = (Query(question or "", options, multi, default),)
    _run(Prompt(queries, timeout or 0), as_json, name)
