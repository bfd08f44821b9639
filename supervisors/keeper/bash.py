"""One bash process. Commands reach it through a private pipe, never through its terminal.

So whatever is typed at the terminal too late can never run as a command.
"""

import contextlib
import os
import re
import shutil
import signal
import termios
import threading
import warnings
from collections.abc import Callable
from pathlib import Path

from ptyprocess import PtyProcess

from supervisors.processes import Ending, signal_group, watch

ROWS, COLUMNS = 24, 80
# Twice this, when every character needs escaping, still fits the pipe, so a frozen shell cannot block the writer.
LONGEST_COMMAND = 30_000
# Likewise, of the folders above one that has gone.
MOST_LEVELS = 20

# Nobody wants a pager in a chat, and Python's newer prompt redraws itself for every key.
_ENVIRONMENT = {
    "TERM": "xterm",
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "MANPAGER": "cat",
    "SYSTEMD_PAGER": "cat",
    "PYTHON_BASIC_REPL": "1",
}

# The end function's name is the whole of a line that Ctrl-C may cut, so no part of it may mean anything.
# SIGURG abandons the rest of a command line, which bash would go on with after a program that survives Ctrl-C.
_PRELUDE = r"""
__friday_start_() {
    __friday_busy=1; \builtin printf '\036%s:S\036' "$1" >|TTY
    \builtin return "${__friday_status:-0}"
}
__friday_end_() {
    __friday_status=$? __friday_busy=; \builtin set +e
    \builtin printf '\036%s:%d:%s\036' "$1" "$__friday_status" "${PWD-}" >|TTY
}
readonly -f __friday_start_ __friday_end_
trap 'if [[ ${__friday_busy-} ]]; then __friday_busy=; trap - INT; kill -INT $$; fi' URG
"""

# /etc/profile may reset PATH; what FRIDAY was started with stays in front.
_SYSTEM_PROFILE = r"""
__friday_path=$PATH
[[ -r /etc/profile ]] && . /etc/profile
IFS=: read -ra __friday_path <<<"$__friday_path"
for ((__friday_i = ${#__friday_path[@]} - 1; __friday_i >= 0; __friday_i--)); do
    [[ :$PATH: == *:"${__friday_path[__friday_i]}":* ]] || PATH=${__friday_path[__friday_i]}:$PATH
done
unset __friday_path __friday_i
"""


def quoted(text: str) -> str:
    """One line of bash that stands for exactly this text."""
    return (
        "$'" + re.sub(r"[\\'\n\r]", lambda found: {"\n": r"\n", "\r": r"\r"}.get(found[0], "\\" + found[0]), text) + "'"
    )


def start_up_script(unset: list[str], *, owners_files: bool) -> str:
    steps = []
    if owners_files:
        home = Path.home()
        profiles = (home / name for name in (".bash_profile", ".bash_login", ".profile"))
        files = [path for path in profiles if os.access(path, os.R_OK)][:1]
        loads_bashrc = any(re.search(rb"(?m)^[^#\n]*\.bashrc", path.read_bytes()) for path in files)
        if not loads_bashrc and os.access(home / ".bashrc", os.R_OK):
            files.append(home / ".bashrc")
        steps = [_SYSTEM_PROFILE, *(f". {quoted(str(path))}" for path in files)]
    exports = " ".join(f"{name}={value}" for name, value in _ENVIRONMENT.items())
    # Prompts are never shown, so their hooks would only cost time.
    unwanted = " ".join(["PROMPT_COMMAND", "PS0", "TMOUT", "HISTFILE", *unset])
    tidy = rf"\builtin unset {unwanted}; PS1='$ '; \builtin export {exports}; \builtin set +H +o history"
    return "\n".join([r"\builtin cd", *steps, tidy])


def entering_script(folder: str, *, or_above: bool) -> str:
    """It is bash that looks at the folder, since a thread that hung on it could not be killed."""
    enter = rf"\builtin cd -- {quoted(folder)}"
    above = [rf"\builtin cd -- {quoted(str(parent))}" for parent in Path(folder).parents] if or_above else []
    return " || ".join([enter, *above[-MOST_LEVELS:]])


class Bash:
    def __init__(self, ended: Callable[[Ending], None]) -> None:
        program = shutil.which("bash")
        if program is None:
            raise FileNotFoundError("bash is not installed")
        commands, self._commands = os.pipe()
        name_in, name_out = os.pipe()

        def in_child() -> None:
            os.write(name_out, os.ttyname(0).encode())
            os.close(name_out)
            # Python and nohup ignore these, and children would inherit that.
            for number in (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
                signal.signal(number, signal.SIG_DFL)
            os.dup2(commands, 0)
            null = os.open(os.devnull, os.O_WRONLY)
            os.dup2(null, 1)
            os.dup2(null, 2)

        environment = {"LANG": "C.UTF-8", **os.environ, **_ENVIRONMENT}
        try:
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                self._process = PtyProcess.spawn(
                    [program, "--norc", "--noprofile", "--noediting", "+H", "+o", "history", "-i"],
                    cwd="/",
                    env=environment,
                    preexec_fn=in_child,
                    dimensions=(ROWS, COLUMNS),
                    pass_fds=(commands, name_out),
                )
            self.tty = os.read(name_in, 256).decode()
        except BaseException:
            os.close(self._commands)
            raise
        finally:
            for descriptor in (commands, name_in, name_out):
                os.close(descriptor)
        # `watch` reaps the process and `close` closes its terminal; ptyprocess must not try either.
        self._process.closed = self._process.terminated = True
        self.pid: int = self._process.pid
        self.master: int = self._process.fd
        os.set_inheritable(self.master, False)
        os.set_blocking(self.master, False)
        os.set_blocking(self._commands, False)
        self.slave = os.open(self.tty, os.O_RDWR | os.O_NONBLOCK | os.O_NOCTTY)
        self._modes = termios.tcgetattr(self.slave)
        # Ctrl-C would otherwise throw away output that is on its way, the end marker included.
        self._modes[3] |= termios.NOFLSH
        watch(self.pid, ended)
        self._write(_PRELUDE.replace("TTY", self.tty))

    def run(self, script: str, nonce: str, *, folder: str = "", on_terminal: bool = True) -> None:
        """Output comes between the markers `nonce:S` and `nonce:status:directory`.

        With a `folder` that the shell is not in, the script runs there in a subshell, and the shell stays where it is.
        """
        termios.tcflush(self.slave, termios.TCIFLUSH)
        termios.tcsetattr(self.slave, termios.TCSANOW, self._modes)
        termios.tcflow(self.slave, termios.TCOON)
        streams = f"<>{self.tty} >&0 2>&0" if on_terminal else "</dev/null"
        line = f"\\builtin eval {quoted(script)}"
        if folder:
            there, run = quoted(folder), '\\builtin eval "$__friday_script"'
            elsewhere = f"(\\builtin cd -- {there} && {run})"
            line = f"__friday_script={quoted(script)}; if [[ . -ef {there} ]]; then {run}; else {elsewhere}; fi"
        self._write(f"__friday_start_ {nonce} && :; {line} {streams}\n__friday_end_ {nonce}\n")

    def ask_for_end(self, nonce: str) -> None:
        self._write(f"\n__friday_end_ {nonce}\n")

    def read(self) -> bytes:
        try:
            return os.read(self.master, 1 << 16)
        except OSError:
            return b""

    def type(self, keys: bytes) -> None:
        with contextlib.suppress(OSError):
            os.write(self.master, keys)

    def foreground(self) -> int:
        try:
            return os.tcgetpgrp(self.master)
        except OSError:
            return 0

    def children(self) -> set[int]:
        """None are known on systems other than Linux."""
        try:
            return set(map(int, Path(f"/proc/{self.pid}/task/{self.pid}/children").read_bytes().split()))
        except OSError:
            return set()

    def end_jobs(self, spared: set[int], kill_after: float) -> None:
        """Ctrl-C does not reach what was put in the background."""
        for child in self.children() - spared:
            with contextlib.suppress(ProcessLookupError):
                if (group := os.getpgid(child)) != self.pid:
                    signal_group(group, signal.SIGTERM)
                    threading.Timer(kill_after, signal_group, (group,)).start()

    def abandon_line(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(self.pid, signal.SIGURG)

    def kill(self) -> None:
        signal_group(self.foreground())
        signal_group(self.pid)

    def close(self) -> None:
        """Hang up, as closing a terminal window does."""
        os.close(self._commands)
        os.close(self.slave)
        self._process.fileobj.close()

    def _write(self, line: str) -> None:
        # A shell that is gone is reported by `watch`.
        with contextlib.suppress(BrokenPipeError, BlockingIOError):
            os.write(self._commands, line.encode(errors="replace"))
