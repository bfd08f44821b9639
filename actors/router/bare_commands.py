"""Telling a shell command that lacks its "!" from a sentence."""

import re

from actors.common.machine.programs import is_program
from actors.common.toolkit.said import COMMON_WORDS

LONGEST = 1000
# No sentence begins with one of these, and another host may have what this one lacks.
_WELL_KNOWN = (
    "apt apt-get awk brew btop cargo cd chmod chown crontab curl df dmesg dnf docker docker-compose du git grep htop "
    "ifconfig journalctl kubectl ls lsblk lsof netstat nmap npm nvidia-smi pacman pip podman ps pwd rsync scp sed "
    "smartctl ss ssh sudo systemctl tailscale tar tmux ufw uname wg wget whoami yum zfs zpool"
)
_SHELL_SYNTAX = re.compile(r" --?[A-Za-z]| [|>&]{1,2} |\$[({A-Za-z]")
_SUBCOMMANDS = ("up", "down", "show", "get", "list", "a", "all", "out", "on", "off", "help", "check", "now", "i")


def _words(text: str) -> list[str]:
    program, *rest = text.split() or [""]
    return [program.lower(), *rest] if len(text) <= LONGEST else [""]


def _reads_as_english(words: list[str]) -> bool:
    return words[-1].endswith("?") or any(word in COMMON_WORDS and word not in _SUBCOMMANDS for word in words[1:])


def is_command(text: str) -> bool:
    """Beyond doubt."""
    words = _words(text)
    if words[0].startswith("./") or words[0] in _WELL_KNOWN.split():
        return bool(_SHELL_SYNTAX.search(text)) or not _reads_as_english(words)
    return bool(_SHELL_SYNTAX.search(text) and re.fullmatch(r"[\w.+-]+", words[0])) and is_program(words[0])


def may_be_command(text: str) -> bool:
    """For what was understood as nothing else. Many a program has an English word for a name."""
    words = _words(text)
    if len(words) > 4 or not re.fullmatch(r"[\w.+-]{2,}", words[0]) or _reads_as_english(words):
        return False
    return words[0] not in ("yes", "true", "false", "test", "nice", "who", "which", "look", "see") and is_program(
        words[0]
    )
