from collections.abc import Callable, Iterable
from enum import Enum
from types import ModuleType
from typing import (
    Any,
    Literal,
    Self,
    TypeVar,
    final,
    overload,
)

import typing_extensions

from ._coders import DecHook, EncHook, Order, TypeHooks
from ._core_structs import Struct as Struct
from ._core_structs import StructConfig as StructConfig
from ._core_structs import StructMeta as StructMeta
from ._core_structs import asdict as asdict
from ._core_structs import astuple as astuple
from ._core_structs import defstruct as defstruct
from ._core_structs import force_setattr as force_setattr
from ._core_structs import replace as replace

_T = TypeVar("_T")

__version__: str
formats: dict[str, ModuleType]

def build_info() -> dict[str, Any]:
    """Describe this build of tercel, as for a bug report.

    Returns:
        A dict. `version` and `compiler` say how it was built. `simd` is the instruction set in use,
        and `simd_available` lists those that could be. `internals` says whether it uses CPython's
        private layouts for speed.

    Examples:
        >>> tercel.build_info()["version"] == tercel.__version__
        True
    """

def _callbacks() -> tuple[tuple[str, str], ...]: ...
def _kinds() -> dict[str, tuple[str | None, type | None]]: ...
def orjson_dumps(
    obj: Any, /, default: Callable[[Any], Any] | None = None, option: int | None = None
) -> bytes:
    """Encode an object as JSON, with the bytes and the errors of `orjson.dumps`.

    Args:
        obj: The object to encode.
        default: A function that is given each unsupported object, and returns something to encode
            in its place or raises.
        option: Any of the `OPT_` flags, joined with `|`.

    Returns:
        The message.

    Raises:
        JSONEncodeError: The object cannot be encoded. This is another name for `TypeError`.

    Examples:
        >>> from tercel.compat import orjson
        >>> orjson.dumps({"b": 1, "a": 2}, option=orjson.OPT_SORT_KEYS)
        b'{"a":2,"b":1}'
    """

def orjson_loads(obj: bytes | bytearray | memoryview | str, /) -> Any:
    """Decode JSON, with the values and the errors of `orjson.loads`.

    Args:
        obj: The message, as `bytes`, a `bytearray`, a `memoryview` or a `str`.

    Returns:
        The value, as dicts, lists and scalars.

    Raises:
        JSONDecodeError: The input is not JSON, or is of another class.

    Examples:
        >>> from tercel.compat import orjson
        >>> orjson.loads(b"[1, null]")
        [1, None]
    """

orjson_options: dict[str, int]

def fill_msgpack(module: Any, /) -> None: ...
def stdlib_dumps(obj: Any, /, *settings: Any) -> str | None: ...
def stdlib_loads(text: str | bytes | bytearray, /, *hooks: Callable[[Any], Any] | None) -> Any: ...

@final
class Fragment:
    """JSON that `dumps` writes as it is, without checking it.

    Args:
        contents: The JSON, as `bytes` or a `str`.

    Examples:
        >>> from tercel.compat import orjson
        >>> orjson.dumps([orjson.Fragment(b"1.50")])
        b'[1.50]'
    """

    def __new__(cls, contents: bytes | str, /) -> Self: ...

@final
class Raw:
    """A message, or a part of one, that stays encoded.

    An encoder writes it as it is, without checking it. As a type to decode, it gives a view of that
    part of the input, to decode later or pass on. It is a buffer, so `bytes(raw)` gives its
    content.

    Args:
        msg: The encoded value, as a `str`, `bytes` or any other buffer.

    Examples:
        >>> parts = tercel.json.decode(b'[{"a": 1}, 2.50]', type=list[tercel.Raw])
        >>> bytes(parts[0])
        b'{"a": 1}'
        >>> tercel.json.encode({"price": parts[1]})
        b'{"price":2.50}'
    """

    def __new__(cls, msg: typing_extensions.Buffer | str = b"", /) -> Self: ...
    def __len__(self) -> int: ...
    def __buffer__(self, flags: int, /) -> memoryview: ...
    def copy(self) -> Raw:
        """Let go of the message that this is a view of.

        Returns:
            An equal `Raw` that keeps no larger buffer alive.
        """

@final
class Buffer:
    """A growable buffer for `Encoder.encode_into`, which takes memory only as it is written.

    It has a length, and is writable through a `memoryview`.

    Args:
        size: How many zeros it starts with. However many, they cost neither time nor memory.

    Examples:
        >>> buffer = tercel.Buffer(50_000_000)
        >>> tercel.json.Encoder().encode_into([1, 2], buffer)
        >>> bytes(buffer)
        b'[1,2]'
    """

    def __new__(cls, size: int = 0) -> Self: ...
    def __len__(self) -> int: ...
    def __buffer__(self, flags: int, /) -> memoryview: ...
    def resize(self, size: int, /) -> None:
        """Set the length.

        Args:
            size: The new length. Bytes that are added are zeros.

        Raises:
            BufferError: A view of the buffer exists.
        """
    def clear(self) -> None:
        """Set the length to 0, and keep the capacity.

        Raises:
            BufferError: A view of the buffer exists.
        """

@final
class StreamParser:
    def __iter__(self) -> Self: ...
    def __next__(self) -> Any: ...
    def push(self, chunk: typing_extensions.Buffer, /) -> None: ...
    def finish(self) -> None: ...
    def pass_over(self, count: int, /) -> None: ...
    def start(
        self, keys: bool, lines: bool, single: bool, one_message: bool, checker: object, /
    ) -> None: ...
    def pass_records(self, size: int, records: int, lines: int, /) -> bool: ...
    def steps_taken(self) -> tuple[str | int, ...]: ...
    def divert(self, taker: object, /) -> None: ...
    def spill_rejects(self, spill: Callable[[bytes, bool], object], /) -> None: ...

@final
class ColumnBuilder:
    def __new__(cls, *settings: Any) -> Self: ...
    def __len__(self) -> int: ...
    def fill(self, block: typing_extensions.Buffer, /) -> list[tuple[int, int, int, int]]: ...
    def append(self, cell: Any, /) -> bool: ...
    def find_cut(self, block: typing_extensions.Buffer, /) -> int: ...
    def drain(self, allocate: Callable[[int], Any], /) -> list[list[Any]]: ...

@final
class RowWriter:
    def __new__(cls, *settings: Any) -> Self: ...
    def write(
        self, start: int, end: int, capacity: int, notes_ends: bool, /
    ) -> tuple[int, bytes, bytes]: ...

# Enums here, so that `x is UNSET` narrows a union.
@final
class UnsetType(Enum):
    """The type of `UNSET`, which stands for a field that a message does not have.

    A field of a Struct, a dataclass or an attrs class that holds `UNSET` is not encoded. As a
    default, it tells an absent field from a null one. `UNSET` is false.

    Examples:
        >>> class Patch(tercel.Struct):
        ...     email: str | None | tercel.UnsetType = tercel.UNSET
        >>> tercel.json.decode(b'[{}, {"email": null}]', type=list[Patch])
        [Patch(email=UNSET), Patch(email=None)]
    """

    UNSET = "UNSET"
    def __bool__(self) -> Literal[False]: ...

@final
class NoDefaultType(Enum):
    """The type of `NODEFAULT`, which stands for the default of a field that has none."""

    NODEFAULT = "NODEFAULT"

UNSET: Literal[UnsetType.UNSET]
"""Stands for a field that a message does not have. A field that holds it is not encoded."""
NODEFAULT: Literal[NoDefaultType.NODEFAULT]
"""Stands for the default of a field that has none."""

@final
class Factory:
    def __new__(cls, factory: Callable[[], Any], /) -> Self: ...
    @property
    def factory(self) -> Callable[[], Any]: ...

@final
class Field:
    def __new__(cls, **options: Any) -> Self: ...
    @property
    def default(self) -> Any: ...
    @property
    def default_factory(self) -> Any: ...
    @property
    def name(self) -> str | None: ...

def to_builtins(
    obj: Any,
    *,
    str_keys: bool = False,
    builtin_types: Iterable[type] | None = None,
    enc_hook: EncHook | None = None,
    order: Order = None,
    type_hooks: TypeHooks | None = None,
    type: Any = ...,
) -> Any:
    """Turn an object into dicts, lists, tuples and scalars, for another library to write.

    Bytes, dates, UUIDs and decimals become the text that JSON has for them. Renaming, tags, codecs
    and computed fields apply as in any format. `convert` does the reverse.

    Args:
        obj: Anything that tercel can encode.
        str_keys: Turn every key into the text that JSON has for it.
        builtin_types: Classes to leave as they are, such as `bytes`, `datetime` or your own.
        enc_hook: A function that is given each object of an unsupported class, and returns
            something to encode in its place. It raises `NotImplementedError` for a class that it
            does not know.
        order: `None` keeps the order that things have. `"deterministic"` sorts dicts and sets, and
            `"sorted"` also sorts the fields of Structs, dataclasses and attrs classes.
        type_hooks: A dict from classes to functions. An instance of such a class, or of a subclass,
            is encoded as what its function returns, even if tercel supports the class.
        type: An annotation to write the object as. Its codecs apply, and an instance of a subclass
            gets only the fields that the annotation declares. Constraints are not checked.

    Returns:
        The plain value.

    Raises:
        TypeError: An object is of a class that neither tercel nor a hook supports.
        EncodeError: The object holds itself, or does not fit `type`.

    Examples:
        >>> from datetime import date
        >>> class Task(tercel.Struct):
        ...     due: date
        >>> tercel.to_builtins(Task(date(2030, 1, 2)))
        {'due': '2030-01-02'}
    """

@overload
def convert(
    obj: Any,
    type: type[_T],
    *,
    strict: bool = True,
    from_attributes: bool = False,
    dec_hook: DecHook | None = None,
    builtin_types: Iterable[type] | None = None,
    str_keys: bool = False,
    all_errors: bool = False,
    type_hooks: TypeHooks | None = None,
) -> _T: ...
@overload
def convert(
    obj: Any,
    type: Any,
    *,
    strict: bool = True,
    from_attributes: bool = False,
    dec_hook: DecHook | None = None,
    builtin_types: Iterable[type] | None = None,
    str_keys: bool = False,
    all_errors: bool = False,
    type_hooks: TypeHooks | None = None,
) -> Any:
    """Check a plain Python value against a type, and build it as that type.

    It does for objects what `decode` does for messages. Any mapping serves as an object, and a set
    or any sequence but text as an array. A value that already has its type is accepted.

    Args:
        obj: The value, such as a dict from another library.
        type: The type to build, such as a Struct or `list[int]`.
        strict: With `False`, a value of another type is converted where the meaning is clear, such
            as `"1"` or `1.0` for an `int`.
        from_attributes: Also read the fields of a model from the attributes of any object, such as
            a row of an ORM.
        dec_hook: A function `dec_hook(cls, value)` that builds an instance of an unsupported class
            in `type` from the plain value. It raises `NotImplementedError` for a class that it does
            not know.
        builtin_types: Classes, such as `bytes` or `datetime`, that must come as themselves and are
            not parsed from text. `strict=False` overrides it.
        str_keys: Parse keys that are text as the key type. `strict=False` implies it.
        all_errors: Go on after an invalid value, so that the `errors` of the `ValidationError` list
            up to 100 of them.
        type_hooks: A dict from classes to functions. Wherever `type` has such a class, its function
            builds the result from the plain value, even if tercel supports the class.

    Returns:
        An instance of `type`.

    Raises:
        ValidationError: A value does not fit its type.
        TypeError: `type` is not supported.

    Examples:
        >>> class User(tercel.Struct):
        ...     id: int
        >>> tercel.convert({"id": "7"}, User, strict=False)
        User(id=7)
    """

def validate(obj: Any, type: Any = ...) -> None:
    """Check the classes and the constraints of an object, and of all that is in it.

    It converts and changes nothing, so a dict does not pass for a Struct. It runs no `Before`,
    `After`, codec or `__post_init__`.

    Args:
        obj: The object to check.
        type: The type that it must have, by default its own class.

    Raises:
        ValidationError: A value does not fit its type. Its `errors` list up to 100 of them.

    Examples:
        >>> class User(tercel.Struct):
        ...     id: int
        >>> tercel.validate(User("7"))
        Traceback (most recent call last):
        tercel.ValidationError: Expected `int`, got `str` - at `$.id`
    """
