"""Frozen dataclasses that cost almost nothing to declare.

`dataclass` compiles six methods for each class, and FRIDAY has two hundred classes. Here they all share one set.
"""

import functools
from dataclasses import MISSING, Field, FrozenInstanceError, dataclass, field, fields
from typing import Any, NoReturn, TypeVar, dataclass_transform

T = TypeVar("T")


class _Shape:
    def __init__(self, kind: Any) -> None:
        self.defaults = {each.name: each.default for each in fields(kind)}
        self.positional = [each.name for each in fields(kind) if not each.kw_only]
        self.without_default: list[Field[Any]] = [each for each in fields(kind) if each.default is MISSING]
        self.compared = [each.name for each in fields(kind) if each.compare]
        self.post_init = getattr(kind, "__post_init__", None)


_shape_of = functools.cache(_Shape)


def _initialise(instance: Any, /, *given: object, **named: object) -> None:
    shape, values = _shape_of(instance.__class__), vars(instance)
    values.update(shape.defaults)
    values.update(zip(shape.positional, given, strict=False), **named)
    if len(given) > len(shape.positional) or len(values) > len(shape.defaults):
        raise TypeError(f"{type(instance).__name__} takes only {', '.join(shape.defaults)}")
    for each in shape.without_default:
        if values[each.name] is MISSING:
            if not callable(each.default_factory):
                raise TypeError(f"{type(instance).__name__} needs {each.name}")
            values[each.name] = each.default_factory()
    if shape.post_init:
        shape.post_init(instance)


def _refuse_change(instance: Any, name: str, *value: object) -> NoReturn:
    raise FrozenInstanceError(f"cannot change {name}")


def _values(instance: Any) -> tuple[object, ...]:
    return tuple(getattr(instance, name) for name in _shape_of(instance.__class__).compared)


def _equals(instance: Any, other: Any) -> bool:
    return instance is other or (type(instance) is type(other) and _values(instance) == _values(other))


def _hash(instance: Any) -> int:
    return hash(_values(instance))


def _shown(instance: Any) -> str:
    named = (f"{found.name}={getattr(instance, found.name)!r}" for found in fields(instance) if found.repr)
    return f"{type(instance).__name__}({', '.join(named)})"


_METHODS = {
    "__init__": _initialise,
    "__setattr__": _refuse_change,
    "__delattr__": _refuse_change,
    "__eq__": _equals,
    "__hash__": _hash,
    "__repr__": _shown,
}


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def record(kind: type[T]) -> type[T]:
    # Without a docstring, `dataclass` would work one out.
    kind.__doc__ = kind.__doc__ or kind.__name__
    for name, method in _METHODS.items():
        setattr(kind, name, method)
    return dataclass(init=False, eq=False, repr=False)(kind)
