"""A machine behind OpenSSH. All that it answers is checked against the type that its errand declares."""

import base64
import contextlib
import functools
import io
import typing
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, Concatenate, ParamSpec, TypeVar, cast

import msgspec

from actors.common.machine.link import Link
from actors.common.machine.machine import Machine
from actors.common.machine.portable import proc_gauges, reading, saving
from actors.common.machine.portable.readings import Disk, Health, Listener, Process
from actors.common.machine.portable.visit import Visit
from actors.common.text.formatting import clip
from actors.common.toolkit.refusal import Refusal

P = ParamSpec("P")
T = TypeVar("T")

FIRST_PART, LARGEST_PART = 1 << 17, 2 << 20
# Longer than any secret, so that one across two parts is found.
_OVERLAP = 1024
_COST_OF_A_NAME = 500
# Where a FRIDAY on that host would keep its own secrets.
_USUAL_FOLDERS = ("~/.config/friday", "~/.local/share/friday")


@functools.cache
def _result_type(errand: Callable[..., object]) -> Any:
    return typing.get_type_hints(errand)["return"]


class RemoteMachine(Machine):
    def __init__(self, link: Link, cwd: str, own_folders: list[str], check: Callable[[], None]) -> None:
        self.name = link.name
        self._link = link
        self._check = check
        self._expected: dict[str, int] = {}
        self._fetched: dict[str, str | None] = {}
        self._where = {"cwd": cwd, "own_folders": [*own_folders, *_USUAL_FOLDERS]}

    def do(self, errand: Callable[Concatenate[Visit, P], T], *args: P.args, **options: P.kwargs) -> T:
        what = {"module": errand.__module__, "name": errand.__name__, "args": args, "options": options}
        answer = self._link.ask({**what, **self._where}, self._check)
        try:
            if "refusal" in answer:
                raise Refusal(clip(str(answer["refusal"]), 1000))
            if "error" in answer:
                number, cause, path = msgspec.convert(answer["error"], tuple[int, str, str])
                raise OSError(number, clip(cause, 200), clip(path, 1000) or None)
            return cast(T, msgspec.convert(answer.get("value"), _result_type(errand)))
        except msgspec.ValidationError:
            raise Refusal(f"{self.name} gave an answer that I cannot read.") from None

    @property
    def gauges(self) -> "RemoteGauges":
        return RemoteGauges(self)

    def open(self, path: str) -> BinaryIO:
        if path in self._expected:
            self._fetch_expected()
        if (content := self._fetched.pop(path, None)) is not None:
            return io.BytesIO(base64.b64decode(content))
        return io.BufferedReader(_RemoteFile(self, path))

    def expect_reads(self, sizes: dict[str, int]) -> None:
        self._expected = {path: size for path, size in sizes.items() if size <= FIRST_PART}

    def _fetch_expected(self) -> None:
        """Small files come many at a time, since each fetch is a round trip."""
        paths, total = [], 0
        for path, size in self._expected.items():
            total += size + _COST_OF_A_NAME
            if total > LARGEST_PART:
                break
            paths.append(path)
        for path in paths:
            del self._expected[path]
        self._fetched = dict(zip(paths, self.do(reading.read_whole, paths, FIRST_PART), strict=False))

    @contextlib.contextmanager
    def holding(self, local: Path) -> Iterator[str]:
        with local.open("rb") as file:
            carried = b""
            while part := file.read(LARGEST_PART):
                self._link.refuse_secrets(carried + part)
                carried = part[-_OVERLAP:]
        draft = self.do(saving.add_to_draft, "", "")
        try:
            with local.open("rb") as file:
                while part := file.read(LARGEST_PART):
                    self.do(saving.add_to_draft, draft, base64.b64encode(part).decode())
            yield draft
        finally:
            with contextlib.suppress(Refusal, OSError):
                RemoteMachine(self._link, "/", [], lambda: None).do(saving.drop_draft, draft)


class _RemoteFile(io.RawIOBase):
    """It fetches more at a time the further it is read, since each fetch is a round trip."""

    def __init__(self, machine: Machine, path: str) -> None:
        self._machine = machine
        self._path = path
        self._at = self._part_at = 0
        self._part = b""
        self._wanted = FIRST_PART
        self._has_end = False

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence == io.SEEK_END:
            raise io.UnsupportedOperation("seek from the end")
        self._at = offset + self._at if whence == io.SEEK_CUR else offset
        return self._at

    def readinto(self, buffer: Any) -> int:
        start = self._at - self._part_at
        if not 0 <= start < len(self._part) and not (self._has_end and start == len(self._part)):
            fetched = self._machine.do(reading.read_part, self._path, self._at, self._wanted)
            self._part = base64.b64decode(fetched)
            self._part_at = self._at
            self._has_end = len(self._part) < self._wanted
            self._wanted = min(4 * self._wanted, LARGEST_PART)
            start = 0
        given = self._part[start : start + len(buffer)]
        buffer[: len(given)] = given
        self._at += len(given)
        return len(given)


class RemoteGauges:
    def __init__(self, machine: Machine) -> None:
        self._do = machine.do

    def health(self) -> Health:
        return self._do(proc_gauges.health)

    def disk(self, path: str) -> Disk:
        return self._do(proc_gauges.disk, path)

    def disks(self) -> list[Disk]:
        return self._do(proc_gauges.disks)[:100]

    def busiest(self, by_memory: bool, most: int) -> list[Process]:
        return self._do(proc_gauges.busiest, by_memory, most)[:most]

    def running(self, target: str) -> list[Process]:
        return self._do(proc_gauges.running, target)

    def listeners(self) -> list[Listener]:
        return self._do(proc_gauges.listeners)
