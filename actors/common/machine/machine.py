"""A machine, as a tool sees it. This one and those behind OpenSSH work alike."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Concatenate, ParamSpec, TypeVar

from actors.common.machine.load import LoadRecord
from actors.common.machine.portable.visit import Refused, Visit
from actors.common.toolkit.refusal import Refusal
from supervisors.side_work import waiting

if TYPE_CHECKING:
    from actors.common.machine.gauges import Gauges

P = ParamSpec("P")
T = TypeVar("T")


class Machine:
    """This one. Its methods block, and raise a Refusal or an OSError."""

    name = ""

    def __init__(self, visit: Visit, load: LoadRecord) -> None:
        self._visit = visit
        self._load = load

    def do(self, errand: Callable[Concatenate[Visit, P], T], *args: P.args, **options: P.kwargs) -> T:
        try:
            return errand(self._visit, *args, **options)
        except Refused as refused:
            raise Refusal(str(refused)) from None

    @property
    def gauges(self) -> "Gauges":
        from actors.common.machine.gauges import LocalGauges

        return LocalGauges(self._load)

    def open(self, path: str) -> BinaryIO:
        """A regular file, to read."""
        from actors.common.machine.portable.paths import regular

        return self.do(lambda visit: regular(visit.path(path))).open("rb")

    def expect_reads(self, sizes: dict[str, int]) -> None:
        """These files, of these sizes, are about to be opened in this order."""

    @contextlib.contextmanager
    def holding(self, local: Path) -> Iterator[str]:
        """The path there of a file with the contents of one that is here."""
        yield str(local)

    def output_of(
        self,
        *command: str,
        seconds: float = 10,
        accept: tuple[int, ...] = (0,),
        added_variables: dict[str, str] | None = None,
        errors: str = "replace",
    ) -> str:
        from actors.common.machine.portable.programs import output

        with waiting():
            return self.do(output, list(command), seconds, list(accept), added_variables or {}, errors)
