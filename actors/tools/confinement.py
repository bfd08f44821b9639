"""A launcher that gives up all but looking, and then becomes bash. It is run as a script, with no other import of ours.

Usage: confinement.py SCRATCH COMMAND [PRIVATE FOLDER...]

Landlock lets it list every folder, read only the system's own files, and write only in SCRATCH. Landlock does not
cover modes, times, datagrams or sockets with a path, so seccomp permits only a list of system calls.
"""

import ctypes
import os
import resource
import sys

# Its exit status when it could not confine itself, and so ran nothing.
FAILED = 125

_READABLE = (
    "/usr /bin /sbin /lib /lib32 /lib64 /etc /proc /sys /var/log /var/lib/dpkg /var/lib/apt/lists /var/lib/rpm "
    "/var/lib/pacman /run/log /run/udev /run/mount /run/utmp /run/systemd/resolve /nix/store /dev/zero /dev/urandom"
)
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _REMOVE_DIR, _REMOVE_FILE = (1 << bit for bit in range(6))
_MAKE_DIR, _MAKE_FILE, _TRUNCATE = 1 << 7, 1 << 8, 1 << 14
# How many rights over files each version of Landlock knows. From version 6, it also keeps signals inside.
_RIGHTS_KNOWN = {1: 13, 2: 14, 3: 15, 4: 15}
_SCOPES_FROM, _ALL_SCOPES = 6, 0b11
_NO_NEW_PRIVILEGES = 38

_CALLS = (
    "read readv pread64 preadv write writev pwrite64 lseek _llseek close close_range dup dup2 dup3 pipe pipe2 sendfile "
    "splice copy_file_range fadvise64 fadvise64_64 ftruncate fsync fdatasync mkdir mkdirat rmdir unlink "
    "unlinkat rename "
    "renameat renameat2 umask stat stat64 lstat lstat64 fstat fstat64 fstatat64 newfstatat statx statfs "
    "statfs64 fstatfs "
    "fstatfs64 statmount listmount access faccessat faccessat2 readlink readlinkat getdents getdents64 "
    "getcwd chdir fchdir "
    "getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr brk mmap mmap2 munmap mremap mprotect "
    "madvise mincore "
    "execve fork vfork exit exit_group wait4 waitid setpgid getpgid getpgrp getsid getpid getppid gettid "
    "getuid geteuid "
    "getgid getegid getuid32 geteuid32 getgid32 getegid32 getresuid getresgid getgroups capget capset prctl arch_prctl "
    "set_tls set_tid_address set_robust_list rseq futex futex_time64 sched_yield sched_getaffinity sched_getscheduler "
    "sched_getparam getpriority getrlimit ugetrlimit getrusage times sysinfo uname getrandom getcpu get_mempolicy "
    "rt_sigaction rt_sigprocmask rt_sigreturn sigreturn rt_sigsuspend rt_sigtimedwait sigaltstack "
    "restart_syscall pause "
    "alarm setitimer getitimer timer_create timer_settime timer_delete nanosleep clock_nanosleep "
    "clock_nanosleep_time64 "
    "clock_gettime clock_gettime64 clock_getres gettimeofday time poll ppoll select pselect6 epoll_create1 epoll_ctl "
    "epoll_wait epoll_pwait eventfd2 bind getsockname getsockopt setsockopt sendto sendmsg recvfrom recvmsg shutdown"
)
_ALLOW, _ERROR, _MASKED_EQUAL = 0x7FFF0000, 0x00050000, 7
_NOT_PERMITTED, _NO_SUCH_CALL = 1, 38
_INT = 0xFFFFFFFF
_UNIX, _NETLINK, _STREAM, _ROUTES, _SOCKET_LISTS = 1, 16, 1, 0, 4
_NEW_NAMESPACES = 0x7E020080
# Terminal sizes and settings, bytes waiting, close-on-exec, and facts about network interfaces.
_IOCTLS = (0x5401, 0x540F, 0x5413, 0x541B, 0x5421, 0x5451, 0x8910, 0x8913, 0x8921, 0x8933, 0x8942)
# Copies of descriptors and their flags. A lock, even to read, would hold other programs up.
_FCNTLS = (0, 1, 2, 3, 4, 1030, 1032)
_LIMITS = {
    resource.RLIMIT_DATA: 1 << 30,
    resource.RLIMIT_FSIZE: 64 << 20,
    resource.RLIMIT_CPU: 60,
    resource.RLIMIT_CORE: 0,
}
_MOST_NEW_TASKS = 200

_libc = ctypes.CDLL(None, use_errno=True)


class _Comparison(ctypes.Structure):
    _fields_ = (
        ("argument", ctypes.c_uint),
        ("kind", ctypes.c_int),
        ("mask", ctypes.c_uint64),
        ("value", ctypes.c_uint64),
    )


def _system_call(*arguments: int | bytes | None) -> int:
    result = _libc.syscall(*(ctypes.c_long(each) if isinstance(each, int) else each for each in arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return int(result)


def _without(path: str, private: list[str]) -> list[str]:
    """Landlock can only grant. So of a folder that holds a private one, it is given all else."""
    if any(f"{path}/".startswith(f"{folder}/") for folder in private):
        return []
    if not any(folder.startswith(f"{path}/") for folder in private):
        return [path]
    return [found for entry in os.scandir(path) if not entry.is_symlink() for found in _without(entry.path, private)]


def _confine_files(scratch: str, private: list[str]) -> int:
    """Returns Landlock's version."""
    try:
        version = _system_call(_CREATE_RULESET, None, 0, 1)
    except OSError:
        raise OSError("this kernel has no Landlock") from None
    handled = (1 << _RIGHTS_KNOWN.get(version, 16)) - 1
    fields = (handled, 0, _ALL_SCOPES) if version >= _SCOPES_FROM else (handled,)
    ruleset = _system_call(
        _CREATE_RULESET, b"".join(each.to_bytes(8, sys.byteorder) for each in fields), 8 * len(fields), 0
    )
    written = _READ_FILE | _WRITE_FILE | _TRUNCATE
    grants = {
        "/": _READ_DIR,
        "/dev/null": written,
        scratch: written | _REMOVE_DIR | _REMOVE_FILE | _MAKE_DIR | _MAKE_FILE,
    }
    for system_path in filter(os.path.exists, _READABLE.split()):
        grants |= dict.fromkeys(_without(os.path.realpath(system_path), private), _READ_FILE | _EXECUTE)
    for path, rights in grants.items():
        opened = os.open(path, os.O_PATH)
        _system_call(
            _ADD_RULE, ruleset, 1, (rights & handled).to_bytes(8, sys.byteorder) + opened.to_bytes(4, sys.byteorder), 0
        )
    _system_call(_RESTRICT_SELF, ruleset, 0)
    return version


def _conditional_calls(version: int) -> list[tuple[str, list[tuple[int, int, int]]]]:
    """Each with the arguments that it must have: their positions, a mask, and the value under the mask."""
    calls = [("clone", [(0, _NEW_NAMESPACES, 0)]), ("prlimit64", [(0, _INT, 0)])]
    calls += [("socket", [(0, _INT, _NETLINK), (2, _INT, kind)]) for kind in (_ROUTES, _SOCKET_LISTS)]
    # One of a pair of datagram sockets could still send to any path.
    calls.append(("socketpair", [(0, _INT, _UNIX), (1, 0xF, _STREAM)]))
    calls += [("ioctl", [(1, _INT, request)]) for request in _IOCTLS]
    calls += [(name, [(1, _INT, order)]) for name in ("fcntl", "fcntl64") for order in _FCNTLS]
    # Before version 3, opening a file to read it and to empty it counted as reading.
    openings = ((os.O_TRUNC, 0), (os.O_ACCMODE, os.O_WRONLY), (os.O_ACCMODE, os.O_RDWR))
    calls += [(name, [(at, *flags)]) for name, at in (("open", 1), ("openat", 2)) for flags in openings]
    return calls + [(name, []) for name in ("kill", "tgkill") if version >= _SCOPES_FROM]


def _confine_calls(seccomp: ctypes.CDLL, version: int) -> None:
    """libseccomp knows each architecture's numbers, and ends a process that uses another's."""
    seccomp.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(seccomp.seccomp_init(_ERROR | _NOT_PERMITTED))
    wanted = [
        (_ALLOW, name, tests)
        for name, tests in (*((name, []) for name in _CALLS.split()), *_conditional_calls(version))
    ]
    # Their arguments cannot be checked, and this makes programs use the older calls.
    wanted += [(_ERROR | _NO_SUCH_CALL, name, []) for name in ("clone3", "openat2")]
    for action, name, tests in wanted:
        comparisons = (_Comparison * len(tests))(
            *(_Comparison(at, _MASKED_EQUAL, mask, value) for at, mask, value in tests)
        )
        # A call that this architecture lacks cannot be added, and needs no rule.
        seccomp.seccomp_rule_add_array(
            rules, action, seccomp.seccomp_syscall_resolve_name(name.encode()), len(tests), comparisons
        )
    if seccomp.seccomp_load(rules):
        raise OSError("this kernel has no seccomp")


def _limit() -> None:
    with open("/proc/loadavg") as load:
        tasks = int(load.read().split()[3].partition("/")[2])
    for kind, most in {**_LIMITS, resource.RLIMIT_NPROC: tasks + _MOST_NEW_TASKS}.items():
        hard = resource.getrlimit(kind)[1]
        resource.setrlimit(kind, (most, most) if hard < 0 or most < hard else (hard, hard))


def _confine(scratch: str, private: list[str]) -> None:
    with open("/proc/self/status") as status:
        has_capabilities = any(line.startswith("CapPrm:") and int(line.split()[1], 16) for line in status)
    # With them, netlink could change the network.
    if os.geteuid() == 0 or has_capabilities:
        raise OSError("FRIDAY runs as root, or with some of its powers")
    try:
        seccomp = ctypes.CDLL("libseccomp.so.2")
    except OSError:
        raise OSError("libseccomp is not installed") from None
    _limit()
    if _libc.prctl(_NO_NEW_PRIVILEGES, *map(ctypes.c_ulong, (1, 0, 0, 0))):
        raise OSError("privileges cannot be given up")
    _confine_calls(seccomp, _confine_files(scratch, [os.path.realpath(folder) for folder in private]))


def main(scratch: str, command: str, *private: str) -> None:
    try:
        _confine(scratch, list(private))
    except OSError as error:
        print(error)
        sys.exit(FAILED)
    # Not execvp, which would import a module that can no longer be read.
    os.execv("/usr/bin/env", ["env", "bash", "--noprofile", "--norc", "-c", command])


if __name__ == "__main__":
    main(*sys.argv[1:])
