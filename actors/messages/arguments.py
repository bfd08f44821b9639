"""A call's arguments, as plain values that cannot be changed."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

Value = str | int | float | bool | tuple[Any, ...] | None


def _frozen(value: object) -> Value:
    if isinstance(value, Mapping):
        return tuple((str(name), _frozen(item)) for name, item in value.items())
    if isinstance(value, list | tuple):
        return tuple(map(_frozen, value))
    return value if isinstance(value, str | int | float | None) else str(value)


def frozen_arguments(arguments: Mapping[str, object]) -> Mapping[str, Any]:
    """A path becomes its text, and a list a tuple."""
    return MappingProxyType({name: _frozen(value) for name, value in arguments.items()})
