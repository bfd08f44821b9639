"""What can be told of a command before it runs."""

import contextlib
import os
import re
import shlex
from dataclasses import replace
from pathlib import Path

from actors.common.machine.link import Fault, Unreachable
from actors.common.machine.portable import checks
from actors.common.machine.portable.credential_stores import store_by_name
from actors.common.runtime.file_plans import facts_of
from actors.common.runtime.site import Site
from actors.common.text.wording import worded
from actors.common.toolkit.refusal import Refusal
from actors.messages import Plan, Reply, Source

LONGEST_COMMAND = 30_000
TOO_LONG = f"A command can be at most {LONGEST_COMMAND:,} bytes. Put it in a script and run that."
MOST_WORDS = 200
_SHOWS_SECRETS = re.compile(
    r"(?m)(?:^|[;&|(])[ \t]*+(?:sudo )?(?:(?:env|set|export(?: -p)?|history)[ \t]*+(?:$|[;&|)])"
    r"|(?:printenv|xclip|xsel|wl-paste|pass|secret-tool|gh auth token)\b)"
)


def _words_in(command: str) -> list[str]:
    """Each word as a path. What the shell would make of variables and wildcards is not known."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words = []
    with contextlib.suppress(ValueError):
        for word in lexer:
            words.append(word)
            if len(words) == MOST_WORDS:
                break
    return [re.sub(r"^\$HOME\b", "~", word) for word in words]


def with_its_sources(reply: Reply, command: str, folder: str, *, is_here: bool) -> Reply:
    """What a command's output may have come from, by its words alone, so that this needs no disk."""
    paths = tuple(str(Path(folder, os.path.expanduser(word))) for word in _words_in(command))
    # Another host's files cannot be looked at later, so their names must tell.
    shows_secrets = _SHOWS_SECRETS.search(command) or (not is_here and any(map(store_by_name, paths)))
    source = Source.SECRET if shows_secrets else Source.OWNER
    return replace(reply, source=source, named_paths=paths if is_here else ())


def plan_command(site: Site, *, command: str, **_: object) -> Plan:
    if len(command.encode(errors="replace")) > LONGEST_COMMAND:
        raise Refusal(TOO_LONG)
    if not command.strip():
        raise Refusal("The command is empty.")
    try:
        found = site.machine.do(checks.check_command, _words_in(command))
    except Unreachable as unreachable:
        if unreachable.down.fault is Fault.PLAIN_ONLY:
            return Plan()
        raise
    folder = dict(found.pinned).get("folder", "")
    facts = (worded("In the folder {folder}", folder=folder), *facts_of(found))
    return Plan(facts, folder=folder, evidence=found.evidence)
