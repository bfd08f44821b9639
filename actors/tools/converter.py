"""Converting units. It is done in a worker, so that pint does not stay in memory."""

import contextlib
import functools
import re
from decimal import Decimal
from typing import Any

import pint

from supervisors.job import Job


@functools.cache
def _registry() -> Any:
    return pint.UnitRegistry()


def _unit(name: str) -> Any:
    # pint would work out any power of a number, however large.
    if re.fullmatch(r"[^\W\d]+(?:\*\*[23])?(?:/[^\W\d]+)?", name):
        with contextlib.suppress(pint.PintError, ValueError):
            return _registry().Unit(name)
    raise ValueError(f"I do not know the unit “{name}”.")


class Converter(Job):
    def convert(self, parts: list[tuple[float, str]], unit: str) -> tuple[str, list[str]]:
        """The result, and the units that it went by."""
        names = [unit, *(name for _, name in parts)]
        # Beside a volume, an ounce is a fluid one.
        if "ounce" in names and any(_unit(name).dimensionality == _unit("liter").dimensionality for name in names):
            names = ["fluid_ounce" if name == "ounce" else name for name in names]
        wanted, *given = map(_unit, names)
        try:
            total = sum(
                _registry().Quantity(part[0], each).m_as(wanted) for part, each in zip(parts, given, strict=True)
            )
        except pint.PintError:
            raise ValueError("Those units do not measure the same kind of thing.") from None
        digits = max(6, len(f"{abs(total):.0f}"))
        return format(Decimal(f"{round(total, 12) + 0:.{min(digits, 15)}g}"), "f"), names
