from collections.abc import Callable, Iterable
from typing import Any, Literal, Self, TypeVar, Unpack, final, overload

from typing_extensions import Buffer

from ._coders import (
    BaseDecoder,
    BaseEncoder,
    DecimalFormat,
    DecodeOptions,
    EncodeOptions,
    TextUuidFormat,
    aload_iter,
    dump,
    dump_iter,
    load,
    load_batches,
    load_iter,
)
from ._introspect.schema import schema, schema_components

__all__ = [
    "Decoder",
    "Encoder",
    "aload_iter",
    "decode",
    "dump",
    "dump_iter",
    "encode",
    "encode_str",
    "format",
    "load",
    "load_batches",
    "load_iter",
    "schema",
    "schema_components",
]

_T = TypeVar("_T")

class _EncodeOptions(EncodeOptions[DecimalFormat, TextUuidFormat], total=False):
    indent: int | str | None
    ensure_ascii: bool
    nan: Literal["null", "literal", "error"]
    canonical: bool

class _DecodeOptions(DecodeOptions, total=False):
    float_hook: Callable[[str], Any] | None
    allow_nan: bool
    comments: bool
    trailing_commas: bool
    partial: bool

@final
class Encoder(BaseEncoder[DecimalFormat, TextUuidFormat]):
    def __new__(cls, **options: Unpack[_EncodeOptions]) -> Self: ...
    @property
    def indent(self) -> int | str | None: ...
    @property
    def ensure_ascii(self) -> bool: ...
    @property
    def nan(self) -> Literal["null", "literal", "error"]: ...
    @property
    def canonical(self) -> bool: ...
    def encode_str(self, obj: Any, /) -> str:
        """Encode an object as a str."""
    def encode_lines(self, items: Iterable[Any], /) -> bytes: ...

@final
class Decoder(BaseDecoder[_T]):
    @overload
    def __new__(cls, type: type[_T], **options: Unpack[_DecodeOptions]) -> Decoder[_T]: ...
    @overload
    def __new__(cls, type: Any = ..., **options: Unpack[_DecodeOptions]) -> Decoder[Any]: ...
    @property
    def float_hook(self) -> Callable[[str], Any] | None: ...
    @property
    def allow_nan(self) -> bool: ...
    @property
    def comments(self) -> bool:
        """Whether `//` and `/* */` comments are allowed."""
    @property
    def trailing_commas(self) -> bool:
        """Whether a comma may come before `]` or `}`."""
    @property
    def partial(self) -> bool:
        """Whether the input may stop anywhere, which gives the value so far."""
    def decode(self, buf: Buffer | str, /) -> _T: ...
    def decode_lines(self, buf: Buffer | str, /) -> list[_T]: ...

@overload
def format(buf: str, /, *, indent: int = 2) -> str: ...
@overload
def format(buf: Buffer, /, *, indent: int = 2) -> bytes: ...
def encode(obj: Any, /, **options: Unpack[_EncodeOptions]) -> bytes: ...
def encode_str(obj: Any, /, **options: Unpack[_EncodeOptions]) -> str:
    """Encode an object as a str."""

@overload
def decode(buf: Buffer | str, /, *, type: type[_T], **options: Unpack[_DecodeOptions]) -> _T: ...
@overload
def decode(buf: Buffer | str, /, *, type: Any = ..., **options: Unpack[_DecodeOptions]) -> Any: ...
