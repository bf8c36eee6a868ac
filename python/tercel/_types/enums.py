"""How messages hold the members of enums, and the values of literals."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum
from reprlib import repr as short_repr
from types import GenericAlias
from typing import Annotated, Any, Union

from .._errors import Invalid
from .._meta import Untagged


def encoded(value: Any) -> Any:
    """A literal's value as messages hold it."""
    return value._value_ if isinstance(value, Enum) else value


def members_by_value(cls: Any) -> dict[Any, Any]:
    return {member._value_: member for member in cls.__members__.values()}


def _type_of(value: Any) -> Any:
    if isinstance(value, tuple):
        return GenericAlias(tuple, tuple(map(_type_of, value)))
    if type(value) in (list, set, frozenset) and value:
        return GenericAlias(type(value), _type_of_any(list(value)))
    return type(value)


def _type_of_any(values: list[Any]) -> Any:
    # A float would take an integer too, and might round it.
    types = sorted(dict.fromkeys(map(_type_of, values)), key=lambda cls: cls is float)
    return types[0] if len(types) == 1 else Annotated[Union[*types], Untagged]


def wire_of(cls: Any, written: Any) -> Any:
    """The type of an enum's values. The core reads those of `int` and `str` by itself."""
    values = [member._value_ for member in cls.__members__.values()]
    if not values:
        raise TypeError("Enum types must have at least one item, {} is invalid")
    types = set(map(type, values))
    if {int, str} <= types or object in types:
        raise TypeError(
            "Enums must contain either all str or all int values - "
            f"type `{written!r}` is not supported"
        )
    return _type_of_any(values)


def member_finder(cls: Any) -> Callable[[Any], Any]:
    def find(value: Any) -> Any:
        try:
            return cls(value)
        except ValueError:
            raise Invalid(f"Invalid enum value {short_repr(value)}", "enum") from None

    return find
