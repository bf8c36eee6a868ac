"""What YAML and TOML have in common: their types, their errors and their text."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, date, datetime, time, timedelta
from functools import wraps
from typing import TYPE_CHECKING, Any, Literal, ParamSpec, Protocol, Self, TypeVar

from .._errors import (
    DecodeError,
    DecodeRecursionError,
    DecodeSurrogateError,
    DecodeUnicodeError,
    EncodeRecursionError,
    EncodeValueError,
    withhold_input,
)
from .._errors.places import narrow
from .._io.inlet import plain_chunks
from .._io.reading import checked_size

if sys.version_info >= (3, 12):
    from collections.abc import Buffer as Buffer
elif TYPE_CHECKING:
    from typing_extensions import Buffer as Buffer
else:
    Buffer = bytes | bytearray | memoryview

_P = ParamSpec("_P")
_R = TypeVar("_R")


class _Readable(Protocol):
    def read(self, size: int, /) -> Buffer | str | None: ...


class _Writable(Protocol):
    def write(self, data: Any, /) -> object: ...


Source = str | os.PathLike[str] | _Readable | Iterable[Buffer]
Target = str | os.PathLike[str] | _Writable
Compression = Literal["infer", "gzip", "bz2", "xz", "zstd"] | None
EncHook = Callable[[Any], Any] | None
DecHook = Callable[[Any, Any], Any] | None
Order = Literal["deterministic", "sorted"] | None

# Of YAML's nesting, and of the parts of a TOML key.
MAX_DEPTH = 256


def _c_type(cls: type, name: str) -> Any:
    """While freezegun is active, `datetime`'s attributes are subclasses of the real classes."""
    return next(base for base in reversed(cls.__mro__) if base.__name__ == name)


# Each format's own types. freezegun replaces these classes in any module, but not in a tuple.
YAML_TYPES = _c_type(datetime, "datetime"), _c_type(date, "date")
TOML_TYPES = *YAML_TYPES, _c_type(time, "time")


class Numeral(float):
    """A float that is written with the digits that it was read with, for the command line.

    Its `str` is a float in JSON, TOML, and both versions of YAML.
    """

    __slots__ = ("_text",)
    _text: str

    def __new__(cls, text: str) -> Self:
        self = super().__new__(cls, text)
        mantissa, _, exponent = text.lower().partition("e")
        whole, _, fraction = mantissa.lstrip("+-").partition(".")
        self._text = f"{'-' * (text[0] == '-')}{whole.lstrip('0') or 0}.{fraction or 0}"
        if exponent:
            self._text += f"e{'+' * exponent[0].isdigit()}{exponent}"
        return self

    def __str__(self) -> str:
        return self._text


def with_whole_minutes(moment: datetime) -> datetime:
    """The same instant, in UTC if its offset has seconds, which neither format can write."""
    offset = moment.utcoffset()
    if offset is None or not offset % timedelta(minutes=1):
        return moment
    try:
        return moment.astimezone(UTC)
    except OverflowError:
        message = f"{moment} has seconds in its offset, and is out of range in UTC"
        raise EncodeValueError(message) from None


def checked_int(value: int) -> int:
    """Python limits the digits that it parses only in base 10, and then cannot print the others."""
    limit = sys.get_int_max_str_digits()
    if limit and value.bit_length() > 3 * limit and abs(value) >= 10**limit:
        raise ValueError(f"the integer has more than {limit} digits in base 10")
    return value


def text_or_bytes(buf: Buffer | str) -> bytes | str:
    return buf if isinstance(buf, bytes | str) else bytes(memoryview(buf))


def too_large(max_size: int) -> DecodeError:
    return DecodeError(f"A value is larger than max_size ({max_size} bytes)")


def read_whole(source: Source, max_size: int | None, compression: Compression) -> bytes:
    """The text as UTF-8, without a byte-order mark."""
    limit, data = checked_size(max_size), bytearray()
    with closing(plain_chunks(source, True, compression=compression)) as chunks:
        for chunk in chunks:
            data += chunk
            if len(data) > limit:
                raise too_large(limit)
    return bytes(data)


def line_and_column(before: str) -> tuple[int, int]:
    """The place that follows this text, counted from 1."""
    return before.count("\n") + 1, len(before) - before.rfind("\n")


def utf8_text(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as cause:
        error = DecodeUnicodeError(*cause.args)
    error.pos = error.start
    error.lineno, error.colno = line_and_column(data[: error.start].decode())
    error.add_note("The text is not UTF-8; it may be in a legacy encoding.")
    raise withhold_input(error)


@contextmanager
def parsing() -> Iterator[None]:
    """Raises a DecodeError for the ways of refusing input that the parsers share."""
    try:
        yield
    except DecodeError:
        raise
    except UnicodeEncodeError as error:
        refusal = withhold_input(DecodeSurrogateError(*error.args))
        narrow(error, 0)
        raise refusal from None
    except RecursionError as error:
        raise DecodeRecursionError(*error.args) from None


@contextmanager
def writing() -> Iterator[None]:
    try:
        yield
    except RecursionError as error:
        raise EncodeRecursionError(*error.args) from None


def hinting_at_type(decode: Callable[_P, _R]) -> Callable[_P, _R]:
    """Has `decode(data, T)` raise the error of the other formats, which shows the right call."""

    @wraps(decode)
    def checked(*args: _P.args, **options: _P.kwargs) -> _R:
        if len(args) == 2:
            raise TypeError(
                "Extra positional arguments provided: the type is a keyword, as in "
                f"`decode(data, type={args[1].__name__ if isinstance(args[1], type) else '...'})`"
            )
        return decode(*args, **options)

    return checked
