"""What goes inside `Annotated`: `Meta`, `Before`, `After`, `Codec` and `Untagged`."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from decimal import Decimal
    from types import CodeType, FrameType
    from typing import Any, Final, Literal, NoReturn, final

    Bound = int | float | Decimal
    Epoch = Literal["s", "ms", "us", "ns"]
else:

    def final(cls):
        return cls


BOUNDS = ("gt", "ge", "lt", "le", "multiple_of")
LENGTHS = ("min_length", "max_length")
CONSTRAINTS = (*BOUNDS, "pattern", *LENGTHS, "tz", "finite")
EPOCH_UNITS = ("s", "ms", "us", "ns")

_NUMERIC = (*BOUNDS, "finite")
_HASHED = (*CONSTRAINTS, "strict", "epoch", "title", "description")
_SETTINGS = (*_HASHED, "examples", "extra_json_schema", "extra")
_EXACT_TYPES: dict[str, tuple[Any, str]] = {
    "pattern": (str, "a str"),
    "min_length": (int, "an int"),
    "max_length": (int, "an int"),
    "tz": (bool, "a bool"),
    "finite": (bool, "a bool"),
    "strict": (bool, "a bool"),
    "epoch": (str, "a str"),
    "title": (str, "a str"),
    "description": (str, "a str"),
    "examples": (list, "a list"),
    "extra_json_schema": (dict, "a dict"),
    "extra": (dict, "a dict"),
}
_HEAP_TYPE = 1 << 9


def _type_name(value: object) -> str:
    """As CPython's own messages spell it."""
    cls = type(value)
    if cls.__flags__ & _HEAP_TYPE or cls.__module__ == "builtins":
        return cls.__name__
    return f"{cls.__module__}.{cls.__name__}"


def _check_bound(name: str, value: Any) -> None:
    decimal = sys.modules.get("decimal")
    if type(value) is int:
        finite = True
    elif type(value) is float:
        finite = value - value == 0
    elif decimal and type(value) is decimal.Decimal:
        finite = value.is_finite()
    else:
        raise TypeError(f"`{name}` must be an int or float, got {_type_name(value)}")
    if not finite:
        raise ValueError(f"`{name}` must be finite, {value!r} is not supported")
    if name == "multiple_of" and value <= 0:
        raise ValueError("`multiple_of` must be > 0")


def _check(name: str, value: Any) -> None:
    if name in BOUNDS:
        _check_bound(name, value)
        return
    cls, wanted = _EXACT_TYPES[name]
    if type(value) is not cls:
        raise TypeError(f"`{name}` must be {wanted}, got {_type_name(value)}")
    if name in LENGTHS and abs(value) > sys.maxsize:
        raise ValueError(f"`{name}` is out of range, {value} is not a valid length")
    if name in LENGTHS and value < 0:
        raise ValueError(f"`{name}` must be >= 0, got {value}")
    if name == "epoch" and value not in EPOCH_UNITS:
        raise ValueError(f"`epoch` must be 's', 'ms', 'us' or 'ns', got {value!r}")
    if name == "pattern":
        import re

        re.compile(value)


@final
class Meta:
    """Constraints and documentation for a type, as in `Annotated[int, Meta(ge=0)]`.

    Decoders, `convert` and `validate` check the constraints. Encoders do not.

    Args:
        gt: A number must be greater than this.
        ge: A number must be at least this.
        lt: A number must be less than this.
        le: A number must be at most this.
        multiple_of: A number must be a multiple of this.
        pattern: A regular expression that `re.search` must find in a str.
        min_length: The fewest characters, bytes, items or entries.
        max_length: The most characters, bytes, items or entries.
        tz: With `True` a datetime or a time must have a time zone, and with `False` it must not.
        finite: With `True`, NaN and the infinities are refused.
        strict: Takes the place of the decoder's `strict`, for this value and all that is in it.
        epoch: Messages hold a timedelta, or a datetime since 1970 in UTC, as a whole number of
            `"s"`, `"ms"`, `"us"` or `"ns"`.
        title: The title in a JSON Schema.
        description: The description in a JSON Schema.
        examples: The examples in a JSON Schema.
        extra_json_schema: Further keywords for a JSON Schema.
        extra: Your own data, which `tercel.inspect` reports.

    Raises:
        TypeError: An argument is of the wrong type.
        ValueError: An argument is out of range, or two cannot go together, as `gt` and `ge`.

    Examples:
        >>> from typing import Annotated
        >>> Port = Annotated[int, tercel.Meta(ge=1, le=65535)]
        >>> tercel.json.decode(b"[80, 0]", type=list[Port])
        Traceback (most recent call last):
        tercel.ValidationError: Expected `int` >= 1 - at `$[1]`
    """

    __slots__ = _SETTINGS

    if TYPE_CHECKING:
        gt: Final[Bound | None] = None
        ge: Final[Bound | None] = None
        lt: Final[Bound | None] = None
        le: Final[Bound | None] = None
        multiple_of: Final[Bound | None] = None
        pattern: Final[str | None] = None
        min_length: Final[int | None] = None
        max_length: Final[int | None] = None
        tz: Final[bool | None] = None
        finite: Final[bool | None] = None
        strict: Final[bool | None] = None
        epoch: Final[Epoch | None] = None
        title: Final[str | None] = None
        description: Final[str | None] = None
        examples: Final[list[Any] | None] = None
        extra_json_schema: Final[dict[str, Any] | None] = None
        extra: Final[dict[Any, Any] | None] = None

    def __new__(
        cls,
        *,
        gt: Bound | None = None,
        ge: Bound | None = None,
        lt: Bound | None = None,
        le: Bound | None = None,
        multiple_of: Bound | None = None,
        pattern: str | None = None,
        min_length: int | None = None,
        max_length: int | None = None,
        tz: bool | None = None,
        finite: bool | None = None,
        strict: bool | None = None,
        epoch: Epoch | None = None,
        title: str | None = None,
        description: str | None = None,
        examples: list[Any] | None = None,
        extra_json_schema: dict[str, Any] | None = None,
        extra: dict[Any, Any] | None = None,
    ) -> Meta:
        arguments = locals()
        given = {name: arguments[name] for name in _SETTINGS if arguments[name] is not None}
        for name, value in given.items():
            _check(name, value)
        for exclusive, inclusive in ("gt", "ge"), ("lt", "le"):
            if exclusive in given and inclusive in given:
                raise ValueError(f"Cannot specify both `{exclusive}` and `{inclusive}`")
        if len({name in _NUMERIC for name in CONSTRAINTS if name in given}) > 1:
            raise ValueError(
                "Cannot mix numeric constraints (gt, lt, ...) with non-numeric constraints "
                "(pattern, min_length, max_length, tz)"
            )
        self = object.__new__(cls)
        for name in _SETTINGS:
            object.__setattr__(self, name, given.get(name))
        return self

    def __init_subclass__(cls) -> NoReturn:
        raise TypeError("type 'tercel.Meta' is not an acceptable base type")

    def __setattr__(self, name: str, value: object) -> NoReturn:
        self.__delattr__(name)

    def __delattr__(self, name: str) -> NoReturn:
        if name in _SETTINGS:
            raise AttributeError("readonly attribute")
        raise AttributeError(f"'tercel.Meta' object has no attribute {name!r}")

    def __rich_repr__(self) -> list[tuple[str, Any]]:
        return [(name, value) for name in _SETTINGS if (value := getattr(self, name)) is not None]

    def __repr__(self) -> str:
        return f"tercel.Meta({', '.join(f'{k}={v!r}' for k, v in self.__rich_repr__())})"

    def __eq__(self, other: object) -> bool:
        if type(other) is not Meta:
            return NotImplemented
        return self.__rich_repr__() == other.__rich_repr__()

    def __hash__(self) -> int:
        return hash(tuple(getattr(self, name) for name in _HASHED))

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild_meta, (dict(self.__rich_repr__()),)


def _rebuild_meta(settings: dict[str, Any]) -> Meta:
    return Meta(**settings)


class _Marker:
    """An immutable value whose slots are its constructor's arguments."""

    __slots__: tuple[str, ...] = ()

    def _set(self, **arguments: Any) -> None:
        for name, value in arguments.items():
            if name != "wire" and not callable(value):
                raise TypeError(f"`{name}` must be callable, got {_type_name(value)}")
            object.__setattr__(self, name, value)

    def _arguments(self) -> tuple[Any, ...]:
        return tuple(getattr(self, name) for name in self.__slots__)

    def __init_subclass__(cls) -> None:
        if cls.__bases__ != (_Marker,):
            raise TypeError(f"type '{cls.__bases__[0].__name__}' is not an acceptable base type")

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("readonly attribute")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("readonly attribute")

    def __repr__(self) -> str:
        return f"tercel.{type(self).__name__}({', '.join(map(repr, self._arguments()))})"

    def __eq__(self, other: object) -> bool:
        if isinstance(other, _Marker) and type(other) is type(self):
            return self._arguments() == other._arguments()
        return NotImplemented

    def __hash__(self) -> int:
        # Unions need hashable members, whatever the function is.
        function = self._arguments()[-1]
        try:
            return hash(function)
        except TypeError:
            return hash(type(function))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments()


@final
class Before(_Marker):
    """Prepares a value before its type is checked, as in `Annotated[str, Before(str.strip)]`.

    Args:
        function: Is given the plain value, whatever it is. Its result is checked as if the message
            had held it. A `TypeError` or a `ValueError` from it becomes a `ValidationError`.

    Examples:
        >>> from typing import Annotated
        >>> Words = Annotated[list[str], tercel.Before(str.split)]
        >>> tercel.json.decode(b'"red green"', type=Words)
        ['red', 'green']
    """

    __slots__ = ("function",)
    function: Callable[[Any], Any]

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._set(function=function)


@final
class After(_Marker):
    """Checks or changes a decoded value, as in `Annotated[str, After(str.lower)]`.

    Args:
        function: Is given the valid value, and returns the one to keep. A `TypeError` or a
            `ValueError` from it becomes a `ValidationError`.

    Examples:
        >>> from typing import Annotated
        >>> tercel.json.decode(b"[2, 1]", type=Annotated[list[int], tercel.After(sorted)])
        [1, 2]
    """

    __slots__ = ("function",)
    function: Callable[[Any], Any]

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._set(function=function)


@final
class Codec(_Marker):
    """Makes messages hold a value as another type: `Annotated[Money, Codec(str, Money, str)]`.

    As a class's `__tercel_codec__`, it serves every use of the class and of its subclasses.

    Args:
        wire: The type that messages hold. It is validated, and gives the schema.
        decode: A function that makes the value from a `wire`.
        encode: A function that makes a `wire` from the value.

    Examples:
        >>> from typing import Annotated
        >>> Hex = Annotated[bytes, tercel.Codec(str, decode=bytes.fromhex, encode=bytes.hex)]
        >>> tercel.json.encode(b"hi", type=Hex)
        b'"6869"'
        >>> tercel.json.decode(b'"6869"', type=Hex)
        b'hi'
    """

    __slots__ = ("wire", "decode", "encode")  # noqa: RUF023
    wire: Any
    decode: Callable[[Any], Any]
    encode: Callable[[Any], Any]

    def __init__(
        self, wire: Any, decode: Callable[[Any], Any], encode: Callable[[Any], Any]
    ) -> None:
        self._set(wire=wire, decode=decode, encode=encode)


def _hasher() -> CodeType | None:
    """The code that asked for the hash being computed, past the `__hash__` of any containers."""
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_code.co_name == "__hash__":
        frame = frame.f_back
    return frame.f_code if frame else None


_typing_cache: list[CodeType | None] = []


def _is_typing_cache(code: CodeType | None) -> bool:
    """Whether `code` looks up subscriptions in typing's cache. One subscription shows what does."""
    if not _typing_cache and (typing := sys.modules.get("typing")):
        hashers = []

        class Probe:
            def __hash__(self) -> int:
                hashers.append(_hasher())
                return 0

        typing.Annotated[int, Probe()]
        _typing_cache.append(hashers[0] if hashers else None)
    return code is not None and code in _typing_cache


@final
class _UntaggedType:
    """The type of `Untagged`, which marks a union whose members are tried in order."""

    __slots__ = ()

    def __repr__(self) -> str:
        return "tercel.Untagged"

    def __reduce__(self) -> str:
        return "Untagged"

    def __hash__(self) -> int:
        # `A | B == B | A`, so typing's cache of subscriptions would answer one order with the
        # other. It passes over whatever it cannot hash; for everyone else this is hashable.
        if _is_typing_cache(_hasher()):
            raise TypeError("the order of an untagged union must not be cached")
        return object.__hash__(self)


Untagged: Final = _UntaggedType()
"""Marks a union whose members are tried in order: `Annotated[A | B, Untagged]`."""
