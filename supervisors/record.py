"""Frozen dataclasses at half the cost.

`dataclass` compiles six methods for each class, and FRIDAY has over a hundred classes. Three of the six can be shared.
"""

import functools
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@functools.cache
def _compared(kind: Any) -> list[str]:
    return [found.name for found in fields(kind) if found.compare]


def _values(instance: Any) -> tuple[object, ...]:
    return tuple(getattr(instance, name) for name in _compared(instance.__class__))


def _equals(instance: Any, other: Any) -> bool:
    return instance is other or (type(instance) is type(other) and _values(instance) == _values(other))


def _hash(instance: Any) -> int:
    return hash(_values(instance))


def _shown(instance: Any) -> str:
    named = (f"{found.name}={getattr(instance, found.name)!r}" for found in fields(instance) if found.repr)
    return f"{type(instance).__name__}({', '.join(named)})"


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def record(kind: type[T]) -> type[T]:
    # Without a docstring, `dataclass` would work one out.
    kind.__doc__ = kind.__doc__ or kind.__name__
    for name, method in (("__eq__", _equals), ("__hash__", _hash), ("__repr__", _shown)):
        setattr(kind, name, method)
    return dataclass(frozen=True, eq=False, repr=False)(kind)
