"""The lines of bash that the keeper itself gives a shell."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

# Of the folders above one that has gone.
MOST_LEVELS = 20

# Nobody wants a pager in a chat, Python's newer prompt redraws itself for every key, and nothing here can say where
# the cursor is.
ENVIRONMENT = {
    "TERM": "xterm",
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "MANPAGER": "cat",
    "SYSTEMD_PAGER": "cat",
    "PYTHON_BASIC_REPL": "1",
    "PROMPT_TOOLKIT_NO_CPR": "1",
}

# The end function's name is the whole of a line that Ctrl-C may cut, so no part of it may mean anything.
# It saves the variables after the marker, so that no reply waits for that.
# SIGURG abandons the rest of a command line, which bash would go on with after a program that survives Ctrl-C.
_PRELUDE = r"""
__friday_start_() {
    __friday_busy=1; \builtin printf '\036%s:S\036' "$1" >|TTY
    \builtin return "${__friday_status:-0}"
}
__friday_end_() {
    __friday_status=$? __friday_busy= __friday_folder=${PWD-}; \builtin set +e
    \builtin printf '\036%s:%d:%s\036' "$1" "$__friday_status" "${__friday_folder::4100}" >|TTY
    { \builtin declare -p; \builtin alias -p; } >|SAVED
}
readonly -f __friday_start_ __friday_end_
trap 'if [[ ${__friday_busy-} ]]; then __friday_busy=; trap - INT; kill -INT $$; fi' URG
"""

# /etc/profile may reset PATH; what FRIDAY was started with stays in front.
# Another login shell is asked for what it exports. It gets a session of its own, or it would take the terminal.
_OWNERS_FILES = r"""
__friday_path=$PATH
[[ -r /etc/profile ]] && . /etc/profile
IFS=: read -ra __friday_path <<<"$__friday_path"
for ((__friday_i = ${#__friday_path[@]} - 1; __friday_i >= 0; __friday_i--)); do
    [[ :$PATH: == *:"${__friday_path[__friday_i]}":* ]] || PATH=${__friday_path[__friday_i]}:$PATH
done
for __friday_file in ~/.bash_profile ~/.bash_login ~/.profile /dev/null; do [[ -r $__friday_file ]] && break; done
\command grep -q '^[^#]*\.bashrc' "$__friday_file" && __friday_bashrc=/dev/null || __friday_bashrc=~/.bashrc
. "$__friday_file"
[[ -r $__friday_bashrc ]] && . "$__friday_bashrc"
if [[ ${SHELL-} == */zsh || ${SHELL-} == */fish || ${SHELL-} == */*ksh ]]; then
    \builtin eval "$(\command setsid -w "$SHELL" -l -i -c 'bash -c "export -p" >&3' 3>&1 >/dev/null)"
fi
unset __friday_path __friday_i __friday_file __friday_bashrc
"""


def quoted(text: str) -> str:
    """One line of bash that stands for exactly this text."""
    escapes = {"\n": r"\n", "\r": r"\r"}
    return "$'" + re.sub(r"[\\'\n\r]", lambda found: escapes.get(found[0], "\\" + found[0]), text) + "'"


def variables_needed(command: str, known: Iterable[str]) -> set[str]:
    """Those that a command reads and a new shell would lack. `rm -r $D/x` must not run without its D."""
    read, assigned = re.findall(r"\$\{?([A-Za-z_]\w*)", command), re.findall(r"\b(\w+)=", command)
    return set(read) - {*assigned, *known, "PWD", "PPID", "RANDOM", "UID", "HOSTNAME", "BASHPID"}


def prelude(tty: str, saved_at: str) -> str:
    return _PRELUDE.replace("TTY", tty).replace("SAVED", saved_at)


def start_up(unset: list[str], *, owners_files: bool, inherited_from: str) -> str:
    """`inherited_from` is a file with another shell's variables, or empty."""
    steps = [r"\builtin cd"]
    if owners_files:
        steps.append(_OWNERS_FILES)
    if inherited_from:
        steps.append(f". {inherited_from}")
    exports = " ".join(f"{name}={value}" for name, value in ENVIRONMENT.items())
    # Prompts are never shown, so their hooks would only cost time.
    unwanted = " ".join(["PROMPT_COMMAND", "PS0", "TMOUT", "HISTFILE", *unset])
    steps.append(rf"\builtin unset {unwanted}; PS1='$ '; \builtin export {exports}; \builtin set +H +o history")
    return "\n".join(steps)


def _change_to(folder: str) -> str:
    return rf"\builtin cd -- {quoted(os.path.expanduser(folder))}"


def entering(folder: str, *, or_above: bool) -> str:
    """It is bash that looks at the folder, since the keeper must not hang on it."""
    above, parent = [], folder
    while or_above and parent != os.path.dirname(parent):
        parent = os.path.dirname(parent)
        above.append(parent)
    return " || ".join(map(_change_to, [folder, *above[-MOST_LEVELS:]]))


def running(script: str, folder: str, variables: dict[str, str]) -> str:
    """With a `folder` that the shell is not in, the script runs there in a subshell, and the shell stays put."""
    values = {name: os.path.expanduser(value) if value.startswith("~/") else value for name, value in variables.items()}
    exports = "".join(rf"\builtin export {quoted(f'{name}={value}')}; " for name, value in values.items())
    if not folder:
        return rf"{exports}\builtin eval {quoted(script)}"
    run = r'\builtin eval "$__friday_script"'
    wherever = f"if [[ . -ef {quoted(folder)} ]]; then {run}; else ({_change_to(folder)} && {run}); fi"
    return f"{exports}__friday_script={quoted(script)}; {wherever}"
