"""What can be told of a command before it runs."""

import contextlib
import os
import re
import shlex
from dataclasses import replace
from pathlib import Path

from actors.common.runtime.file_plans import detours, identity, real
from actors.common.runtime.site import Site
from actors.common.text.wording import worded
from actors.common.toolkit.refusal import Refusal
from actors.messages import Plan, Reply, Source
from supervisors.keeper.bash import LONGEST_COMMAND

TOO_LONG = f"A command can be at most {LONGEST_COMMAND:,} bytes. Put it in a script and run that."
MOST_WORDS = 200
MOST_LINKS = 10
_SCRIPT_SUFFIXES = (".sh", ".bash", ".py", ".pl", ".rb", ".js", ".php")
_SHOWS_SECRETS = re.compile(
    r"(?m)(?:^|[;&|(])[ \t]*+(?:sudo )?(?:(?:env|set|export(?: -p)?|history)[ \t]*+(?:$|[;&|)])"
    r"|(?:printenv|xclip|xsel|wl-paste|pass|secret-tool|gh auth token)\b)"
)


def _paths_in(command: str, folder: Path) -> list[Path]:
    """Each word as a path. What the shell would make of variables and wildcards is not known."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words = []
    with contextlib.suppress(ValueError):
        for word in lexer:
            words.append(word)
            if len(words) == MOST_WORDS:
                break
    return [folder / os.path.expanduser(re.sub(r"^\$HOME\b", "~", word)) for word in words]


def with_its_sources(reply: Reply, command: str, folder: str) -> Reply:
    """What a command's output may have come from, by its words alone, so that this needs no disk."""
    source = Source.SECRET if _SHOWS_SECRETS.search(command) else Source.OWNER
    return replace(reply, source=source, named_paths=tuple(map(str, _paths_in(command, Path(folder)))))


def _scripts(paths: list[Path]) -> tuple[str, ...]:
    """A script that the command names is part of what is approved."""
    files = (path for path in paths if os.path.isfile(path))
    scripts = (path for path in files if path.suffix in _SCRIPT_SUFFIXES or os.access(path, os.X_OK))
    return tuple(f"{path}:{path.stat().st_mtime_ns}" for path in scripts)


def plan_command(site: Site, *, command: str, **_: object) -> Plan:
    if len(command.encode(errors="replace")) > LONGEST_COMMAND:
        raise Refusal(TOO_LONG)
    if not command.strip():
        raise Refusal("The command is empty.")
    folder = real(site.cwd)
    if not folder.is_dir():
        raise Refusal(f"{site.cwd} is gone, so nothing was run. !cd takes you somewhere else.")
    present = [path for path in _paths_in(command, folder) if os.path.lexists(path.parent)]
    links = detours(*((Path(os.path.normpath(path)), real(path)) for path in present))
    return Plan(
        facts=(worded("In the folder {folder}", folder=folder), *links[:MOST_LINKS]),
        folder=str(folder),
        evidence=(identity(folder), repr(links), *_scripts(present)),
        remark=f"… and {len(links) - MOST_LINKS} more links" if links[MOST_LINKS:] else "",
    )
