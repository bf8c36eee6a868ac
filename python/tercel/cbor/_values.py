"""The values that CBOR has and Python lacks."""

from __future__ import annotations

from .._value import Value, checked_int

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

UNDEFINED_NUMBER = 23


class Tag(Value):
    """A value with a CBOR tag that has no Python type.

    Args:
        tag: The number of the tag.
        value: Its content.

    Raises:
        ValueError: `tag` is negative, or needs more than 64 bits.

    Examples:
        >>> tercel.cbor.decode(tercel.cbor.encode(tercel.cbor.Tag(999, [1])))
        Tag(999, [1])
    """

    __slots__ = ("_tag", "_value")
    __match_args__ = ("tag", "value")

    def __init__(self, tag: int, value: Any) -> None:
        self._tag = checked_int("tag", tag, 0, 2**64 - 1)
        self._value = value

    @property
    def tag(self) -> int:
        """The number of the tag."""
        return self._tag

    @property
    def value(self) -> Any:
        """Its content."""
        return self._value

    def _arguments(self) -> tuple[int, Any]:
        return self._tag, self._value


class Simple(Value):
    """One of CBOR's simple values that have no meaning assigned.

    Args:
        value: Its number: 0 to 19, or 32 to 255.

    Raises:
        ValueError: `value` is any other number.
    """

    __slots__ = ("_value",)
    __match_args__ = ("value",)

    def __init__(self, value: int) -> None:
        self._value = checked_int("value", value, 0, 255)
        if 20 <= value < 32:
            raise ValueError("simple values 20 to 31 are False, True, None, UNDEFINED or reserved")

    @property
    def value(self) -> int:
        """Its number."""
        return self._value

    def _arguments(self) -> tuple[int]:
        return (self._value,)


class UndefinedType(Value):
    """The type of `UNDEFINED`."""

    __slots__ = ()

    def __bool__(self) -> bool:
        return False

    def __repr__(self) -> str:
        return "UNDEFINED"

    def __reduce__(self) -> str:
        return "UNDEFINED"


UNDEFINED = UndefinedType()
"""CBOR's simple value `undefined`. It is false."""


class FrozenDict(dict["Any", "Any"]):
    """A dict that cannot be changed, and so can be a key. It is made as a `dict` is.

    A map decodes as this class where it is a key, or a member of a set.
    """

    __slots__ = ("_hash",)
    _hash: int

    def __hash__(self) -> int:  # type: ignore[override]
        # Kept, or keys within keys would be hashed again at every level.
        try:
            return self._hash
        except AttributeError:
            pass
        self._hash = hash(frozenset(map(hash, self.items())))
        return self._hash

    def __repr__(self) -> str:
        return f"FrozenDict({dict.__repr__(self)})"

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        """Raise `TypeError`, since a `FrozenDict` cannot be changed."""
        raise TypeError("a FrozenDict cannot be changed")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse


def frozen_dict_of(keys: dict[Any, Any], values: tuple[Any, ...]) -> FrozenDict:
    return FrozenDict(zip(keys, values, strict=True))


def simple_value(number: int) -> Simple | UndefinedType:
    return UNDEFINED if number == UNDEFINED_NUMBER else Simple(number)
