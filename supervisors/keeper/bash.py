"""One bash process. Commands reach it through a private pipe, never through its terminal.

So whatever is typed at the terminal too late can never run as a command.
"""

from __future__ import annotations

import contextlib
import fcntl
import os
import signal
import struct
import termios

from supervisors.keeper import scripts
from supervisors.keeper.endings import signal_group

ROWS, COLUMNS = 24, 80
LARGEST_READ = 1 << 16
# When memory runs out, the kernel kills the process with the highest score. FRIDAY's own is at most 200.
_KILL_FIRST = "800"
_ARGUMENTS = ["bash", "--norc", "--noprofile", "--noediting", "+H", "+o", "history", "-i"]


def find_bash(environment: dict[str, str]) -> str | None:
    candidates = (os.path.join(folder, "bash") for folder in os.get_exec_path(environment))
    return next((path for path in candidates if os.access(path, os.X_OK)), None)


def _become_bash(program: str, slave: int, commands: int, environment: dict[str, str]) -> None:
    os.setsid()
    fcntl.ioctl(slave, termios.TIOCSCTTY, 0)
    # Python and nohup ignore these, and children would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)
    with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
        score.write(_KILL_FIRST)
    os.dup2(commands, 0)
    null = os.open(os.devnull, os.O_WRONLY)
    os.dup2(null, 1)
    os.dup2(null, 2)
    os.execve(program, _ARGUMENTS, {"LANG": "C.UTF-8", **environment, **scripts.ENVIRONMENT})


class Bash:
    def __init__(self, environment: dict[str, str], saved_at: str) -> None:
        """After each command it writes its variables to the file `saved_at`."""
        program = find_bash(environment)
        if program is None:
            raise FileNotFoundError("bash is not installed")
        with contextlib.ExitStack() as unless_started:
            self.master, self.slave = os.openpty()
            unless_started.callback(os.close, self.master)
            unless_started.callback(os.close, self.slave)
            commands, self._commands = os.pipe()
            unless_started.callback(os.close, commands)
            unless_started.callback(os.close, self._commands)
            self.resize(COLUMNS)
            self.pid = os.fork()
            if not self.pid:
                try:
                    _become_bash(program, self.slave, commands, environment)
                finally:
                    os._exit(127)
            unless_started.pop_all()
        os.close(commands)
        self._tty = os.ttyname(self.slave)
        for descriptor in (self.master, self.slave, self._commands):
            os.set_blocking(descriptor, False)
        self._modes = termios.tcgetattr(self.slave)
        # Ctrl-C would otherwise throw away output that is on its way, the end marker included.
        self._modes[3] |= termios.NOFLSH
        self._unwritten = b""
        self._write(scripts.prelude(self._tty, saved_at))

    def run(self, line: str, nonce: str, *, on_terminal: bool) -> None:
        """Output comes between the markers `nonce:S` and `nonce:status:directory`."""
        termios.tcflush(self.slave, termios.TCIFLUSH)
        termios.tcsetattr(self.slave, termios.TCSANOW, self._modes)
        termios.tcflow(self.slave, termios.TCOON)
        self.resize(COLUMNS)
        streams = f"<>{self._tty} >&0 2>&0" if on_terminal else "</dev/null"
        self._write(f"__friday_start_ {nonce} && :; {line} {streams}\n__friday_end_ {nonce}\n")

    def ask_for_end(self, nonce: str) -> None:
        self._write(f"\n__friday_end_ {nonce}\n")

    def read(self) -> bytes:
        output = b""
        with contextlib.suppress(OSError):
            while len(output) < LARGEST_READ and (more := os.read(self.master, LARGEST_READ)):
                output += more
        return output

    def type(self, keys: bytes) -> None:
        with contextlib.suppress(OSError):
            os.write(self.master, keys)

    def resize(self, columns: int) -> None:
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("HHHH", ROWS, columns, 0, 0))

    def foreground(self) -> int:
        try:
            return os.tcgetpgrp(self.master)
        except OSError:
            return 0

    def abandon_line(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(self.pid, signal.SIGURG)

    def kill(self) -> None:
        signal_group(self.foreground())
        signal_group(self.pid)

    def close(self) -> None:
        """Hang up, as closing a terminal window does."""
        for descriptor in (self._commands, self.slave, self.master):
            os.close(descriptor)

    def write_more(self) -> None:
        """A long command may not fit the pipe at once. A shell that is gone is noticed by its exit."""
        with contextlib.suppress(BrokenPipeError, BlockingIOError):
            if self._unwritten:
                self._unwritten = self._unwritten[os.write(self._commands, self._unwritten) :]

    def _write(self, line: str) -> None:
        self._unwritten += line.encode(errors="replace")
        self.write_more()
