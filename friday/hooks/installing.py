"""Adding the hook to an agent's settings, and taking it out again."""

import difflib
import json
import os
import re
import shlex
import shutil
import stat
import sys
from pathlib import Path
from typing import Any, NamedTuple

from actors.common.storage.files import replacing
from friday.client import Json
from friday.failure import EXIT_USAGE, Failure

WAIT = 8 * 3600
# The agent must not end the hook before that has closed its question.
_MARGIN = 60
_OURS = re.compile(r"(?:[^;&|\n]*[/ ])?friday'? hook(?: --timeout[ =][\d.]+)?")
# By event, the tools or kinds that it is for. The first wait for the owner, and the others settle what was asked.
_ASKING = {
    "claude": {"PermissionRequest": "*", "PreToolUse": "AskUserQuestion", "Stop": None, "Notification": None},
    "codex": {"PermissionRequest": "*", "Stop": None},
}
_SETTLING = {
    "claude": {"PostToolUse": "*", "PostToolUseFailure": "*", "UserPromptSubmit": None, "SessionEnd": None},
    "codex": {"PostToolUse": "*", "UserPromptSubmit": None},
}
AGENTS = {"claude": "Claude Code", "codex": "Codex"}


class Change(NamedTuple):
    path: Path
    before: str
    after: str

    def diff(self) -> str:
        name = str(self.path)
        return "\n".join(
            difflib.unified_diff(self.before.splitlines(), self.after.splitlines(), name, name, lineterm="")
        )

    def apply(self) -> None:
        """A link is written through, and the mode stays."""
        if _read(self.path) != self.before:
            raise Failure(f"{self.path} has changed meanwhile, so I left it. Run this again.")
        real = self.path.resolve()
        real.parent.mkdir(parents=True, exist_ok=True)
        mode = stat.S_IMODE(real.stat().st_mode) if real.exists() else 0o600
        with replacing(real, 0o600) as file:
            os.fchmod(file.fileno(), mode)
            file.write(self.after.encode())


def settings_path(agent: str) -> Path:
    if agent == "claude":
        return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude", "settings.json")
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex", "hooks.json")


def agents_here() -> list[str]:
    return [agent for agent in AGENTS if settings_path(agent).parent.is_dir() or shutil.which(agent)]


def _command() -> str:
    """It must work with any PATH, and from any folder."""
    script = Path(sys.executable).with_name("friday")
    program = [str(script)] if script.exists() else [sys.executable, "-P", "-m", "friday"]
    home = os.environ.get("FRIDAY_HOME")
    setting = ["env", f"FRIDAY_HOME={Path(home).expanduser().absolute()}"] if home else []
    return shlex.join([*setting, *program, "hook"])


def _read(path: Path) -> str:
    return path.read_bytes().decode() if path.exists() else ""


def _object(pairs: list[tuple[str, Any]]) -> Json:
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a name stands twice in one object")
    return dict(pairs)


def _is_ours(handler: Json) -> bool:
    return bool(_OURS.fullmatch(str(handler.get("command", ""))))


def _without_ours(hooks: Json) -> Json:
    """What only the hook filled goes with it."""
    kept: Json = {}
    for event, groups in hooks.items():
        left = []
        for group in groups:
            others = [handler for handler in group.get("hooks", []) if not _is_ours(handler)]
            if len(others) == len(group.get("hooks", [])):
                left.append(group)
            elif others:
                left.append(group | {"hooks": others})
        if left or not groups:
            kept[event] = left
    return kept


def _with_ours(hooks: Json, agent: str) -> Json:
    asking = {"type": "command", "command": f"{_command()} --timeout {WAIT}", "timeout": WAIT + _MARGIN}
    settling = {"type": "command", "command": _command(), "timeout": 15}
    others = _without_ours(hooks)
    added = dict(others)
    for events, handler in ((_ASKING[agent], asking), (_SETTLING[agent], settling)):
        for event, matcher in events.items():
            present = (each for group in hooks.get(event, []) for each in group.get("hooks", []))
            # One that runs this program stays as the owner may have edited it.
            if any(_is_ours(each) and each["command"].startswith(_command()) for each in present):
                added[event] = hooks[event]
                continue
            group = {"matcher": matcher, "hooks": [handler]} if matcher else {"hooks": [handler]}
            added[event] = [*others.get(event, []), group]
    return added


def _written_like(before: str, settings: Json) -> str:
    indent = re.search(r"(?m)^[ \t]+(?=\")", before)
    text = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
    return text.replace("\n", "\r\n") if "\r\n" in before else text


def change_for(agent: str, *, remove: bool) -> Change | None:
    """None if there is nothing to do."""
    path = settings_path(agent)
    try:
        before = _read(path)
        settings = json.loads(before.removeprefix("\ufeff").strip() or "{}", object_pairs_hook=_object)
        hooks = settings.get("hooks") or {}
        wanted = _without_ours(hooks) if remove else _with_ours(hooks, agent)
    except (OSError, ValueError) as error:
        raise Failure(f"{path} cannot be read, so I left it: {error}", EXIT_USAGE) from None
    except (AttributeError, TypeError):
        raise Failure(f"{path} does not have its hooks in the usual shape, so I left it.", EXIT_USAGE) from None
    if wanted == hooks:
        return None
    settings["hooks"] = wanted
    if not wanted:
        del settings["hooks"]
    return Change(path, before, _written_like(before, settings))
