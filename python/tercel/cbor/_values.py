"""The values that CBOR has and Python lacks."""

from __future__ import annotations

from .._value import Value, checked_int

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

UNDEFINED_NUMBER = 23


class Tag(Value):
    """A tagged value that has no Python type."""

    __slots__ = ("_tag", "_value")
    __match_args__ = ("tag", "value")

    def __init__(self, tag: int, value: Any) -> None:
        self._tag = checked_int("tag", tag, 0, 2**64 - 1)
        self._value = value

    @property
    def tag(self) -> int:
        return self._tag

    @property
    def value(self) -> Any:
        return self._value

    def _arguments(self) -> tuple[int, Any]:
        return self._tag, self._value


class Simple(Value):
    """A simple value that has no meaning assigned: 0 to 19, or 32 to 255."""

    __slots__ = ("_value",)
    __match_args__ = ("value",)

    def __init__(self, value: int) -> None:
        self._value = checked_int("value", value, 0, 255)
        if 20 <= value < 32:
            raise ValueError("simple values 20 to 31 are False, True, None, UNDEFINED or reserved")

    @property
    def value(self) -> int:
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


class FrozenDict(dict["Any", "Any"]):
    """A dict that cannot be changed, and so can be a key."""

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
        raise TypeError("a FrozenDict cannot be changed")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse


def frozen_dict_of(keys: dict[Any, Any], values: tuple[Any, ...]) -> FrozenDict:
    return FrozenDict(zip(keys, values, strict=True))


def simple_value(number: int) -> Simple | UndefinedType:
    return UNDEFINED if number == UNDEFINED_NUMBER else Simple(number)
