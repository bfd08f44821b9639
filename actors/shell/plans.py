"""What can be told of a command before it runs."""

import contextlib
import os
import re
import shlex
from pathlib import Path

from actors.common.credential_stores import store_by_name
from actors.common.file_plans import detours, identity, real
from actors.common.site import Site
from actors.common.tool import Refusal
from actors.common.wording import worded
from actors.messages import Plan
from actors.shell.bash import LONGEST_COMMAND

MOST_WORDS = 200
MOST_LINKS = 10
_SHOWS_SECRETS = re.compile(
    r"(?m)(?:^|[;&|(])[ \t]*+(?:sudo )?(?:(?:env|set|export(?: -p)?|history)[ \t]*+(?:$|[;&|)])"
    r"|(?:printenv|xclip|xsel|wl-paste|pass|secret-tool|gh auth token)\b)"
)


def check_length(command: str) -> None:
    if len(command.encode(errors="replace")) > LONGEST_COMMAND:
        raise Refusal(f"A command can be at most {LONGEST_COMMAND:,} bytes. Put it in a script and run that.")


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


def may_show_secrets(command: str, folder: str) -> bool:
    """By its words alone, so that it needs no disk."""
    paths = _paths_in(command, Path(folder))
    return bool(_SHOWS_SECRETS.search(command)) or any(store_by_name(str(path)) for path in paths)


def _plan_in(named: Path, command: str) -> Plan:
    check_length(command)
    folder = real(named)
    if not folder.is_dir():
        raise Refusal(f"{named} is gone, so nothing was run. !cd takes you somewhere else.")
    present = (path for path in _paths_in(command, folder) if os.path.lexists(path) or os.path.lexists(path.parent))
    links = detours(*((Path(os.path.normpath(path)), real(path)) for path in present))
    return Plan(
        facts=(worded("In the folder {folder}", folder=folder), *links[:MOST_LINKS]),
        folder=str(folder),
        evidence=(identity(folder), repr(links)),
        remark=f"… and {len(links) - MOST_LINKS} more links" if links[MOST_LINKS:] else "",
    )


def plan_command(site: Site, *, command: str) -> Plan:
    """It runs where the shell was when it was asked for, wherever the shell has gone since."""
    return _plan_in(site.cwd, command)


def plan_typed_command(site: Site, *, command: str, **_: object) -> Plan:
    """A ! line is meant for wherever the shell is, so if that moves before the yes, it is asked about again."""
    return _plan_in(Path(site.shared.cwd(site.call.chat)), command)
