"""Saved commands. Each is a tool of its own, whose arguments reach it as variables and never as shell text."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from actors.common.runtime.actor import FridayActor
from actors.common.runtime.site import Site
from actors.common.settings import SavedCommand
from actors.common.storage.serialising import from_json, to_json
from actors.common.text import wording
from actors.common.text.formatting import bold, code, lines, one_line, visible
from actors.common.toolkit.refusal import Refusal
from actors.common.toolkit.tool import BY_OWNER, Reach, Tool, tool
from actors.messages import (
    NOTIFIER,
    RUNS_PROGRAMS,
    SHELL,
    Body,
    Button,
    Call,
    Changes,
    Effects,
    Plan,
    Reads,
    Reply,
    Show,
)
from actors.shell.orders import RunCommand
from actors.shell.plans import LONGEST_COMMAND, TOO_LONG, plan_command
from actors.shell.saved_syntax import MOST_SAVED, arguments_of, read_definition, read_values

_STORED = "saved:commands"
_USAGE = lines(
    ("Like this: ", code("/save backup ~/bin/backup.sh"), ", or with arguments, a host and a question first:"),
    code('/save deploy <branch> <target:test|live> --on vps --confirm ./deploy.sh "$branch" "$target"'),
)


def _plan(saved: SavedCommand, site: Site, **_: object) -> Plan:
    plan = plan_command(site, command=saved.run)
    return replace(plan, facts=(wording.command(saved.run), *plan.facts))


def _usage(saved: SavedCommand) -> str:
    return " ".join([saved.name, *(f"<{argument}>" for argument in saved.args)])


class SavedCommands:
    def __init__(self, actor: FridayActor, run: Callable[[RunCommand], None]) -> None:
        self._actor = actor
        self._run = run

    def open(self) -> None:
        """A name may have been taken since, by a newer FRIDAY or in config.yaml."""
        configured = self._actor.settings.commands
        names = {saved.name for saved in configured}
        wanted = [*configured, *(saved for saved in self._stored() if saved.name not in names)]
        taken = [saved for saved in wanted if self._is_built_in(saved.name)]
        for saved in taken:
            news = f"⚠️ Your saved command /{saved.name} is not in use, because I have a command of that name."
            self._actor.send(NOTIFIER, Show(self._actor.settings.home_chat, (news,)))
        if wanted or self._actor.store.get(_STORED):
            self._actor.shared.registry.publish(SHELL, [self._tool(saved) for saved in wanted if saved not in taken])

    def _stored(self) -> list[SavedCommand]:
        return from_json(self._actor.store.get(_STORED) or "[]", list[SavedCommand])

    def _is_built_in(self, name: str) -> bool:
        known = self._actor.shared.catalogue.by_command.get(name)
        return known is not None and known.name != f"saved_{name}"

    def _tool(self, saved: SavedCommand) -> Tool:
        def run(_: object, call: Call, **values: str) -> None:
            self._run(RunCommand(call, saved.run, variables=tuple(values.items())))

        arguments = arguments_of(saved)
        kinds: dict[str, Any] = {name: Literal[choices] if choices else str for name, choices in arguments.items()}
        parameters = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=kind) for name, kind in kinds.items()
        ]
        vars(run)["__signature__"] = inspect.Signature(parameters)
        masked = self._actor.shared.redact.strictly(saved.run)
        return Tool(
            run,
            f"saved_{saved.name}",
            saved.about or one_line(visible(masked), 60),
            RUNS_PROGRAMS,
            reach=Reach.ANY_HOST,
            fixed_host=saved.host or None,
            command=_usage(saved),
            from_slash=partial(read_values, saved),
            hint=f"The owner's saved command /{saved.name}: {saved.about or one_line(masked, 100)}",
            approved_by=frozenset() if saved.confirm else BY_OWNER,
            action=" ".join([f"/{saved.name}", *(f"{name}={{{name}}}" for name in arguments)]),
            prepare=partial(_plan, saved),
            asks={name: f"Which {name}?" for name in arguments},
            keeps_words=True,
            holder=SavedCommands,
            is_owners_own=True,
            group="Shell",
            actor=SHELL,
        )

    @tool(
        Effects(reads=Reads.PRIVATE, stores=("command",), changes=Changes.RECORDS),
        "Make a command of your own; alone, list them",
        command="save <name> <command>",
        from_slash=lambda rest: {"command": rest} if rest else {},
        action=lambda command="", choice="": "/save {command}" if command else "List or delete saved commands",
        origins=BY_OWNER,
        button=True,
    )
    def save(self, call: Call, *, command: str = "", choice: str = "") -> Reply:
        if choice:
            self._keep([saved for saved in self._stored() if saved.name != choice])
            return Reply((f"/{choice} is deleted.",))
        if not command:
            return self._listing()
        saved, stored = read_definition(command), self._stored()
        if len(saved.run.encode(errors="replace")) > LONGEST_COMMAND:
            raise Refusal(TOO_LONG)
        if self._is_built_in(saved.name) or any(saved.name == known.name for known in self._actor.settings.commands):
            raise Refusal(f"/{saved.name} is taken, by me or in config.yaml. Choose another name.")
        if saved.host:
            saved = replace(saved, host=self._actor.shared.hosts.known(saved.host) or "here")
        others = [known for known in stored if known.name != saved.name]
        if len(others) >= MOST_SAVED:
            raise Refusal(f"You have {MOST_SAVED} saved commands, which is my limit.")
        self._keep([*others, saved])
        earlier = [("It was: ", code(visible(known.run))) for known in stored if known.name == saved.name]
        return Reply(lines("👍 Saved.", self._entry(saved), *earlier))

    def _keep(self, commands: list[SavedCommand]) -> None:
        self._actor.store.set(_STORED, to_json(commands), keep=True)
        self.open()

    @staticmethod
    def _entry(saved: SavedCommand) -> Body:
        notes = [f"on {saved.host}" if saved.host else "", "asks first" if saved.confirm else ""]
        heading = (bold(f"/{_usage(saved)}"), "".join(f" · {note}" for note in notes if note))
        return lines(heading, code(one_line(visible(saved.run), 500)))

    def _listing(self) -> Reply:
        stored = self._stored()
        entries = [self._entry(saved) for saved in (*self._actor.settings.commands, *stored)]
        buttons = tuple((Button(f"Delete /{saved.name}", "save", saved.name),) for saved in stored)
        return Reply(lines(*entries, "" if entries else None, _USAGE), buttons=buttons)
