from collections.abc import Callable
from typing import Any, Self, TypeVar, Unpack, final, overload

from typing_extensions import Buffer

from .._coders import (
    BaseDecoder,
    BaseEncoder,
    DecodeOptions,
    EncodeOptions,
    NativeDecimalFormat,
    NativeUuidFormat,
    aload_iter,
    dump,
    dump_iter,
    load,
    load_batches,
    load_iter,
)
from ._values import UNDEFINED, FrozenDict, Simple, Tag

__all__ = [
    "UNDEFINED",
    "Decoder",
    "Encoder",
    "FrozenDict",
    "Simple",
    "Tag",
    "aload_iter",
    "decode",
    "dump",
    "dump_iter",
    "encode",
    "load",
    "load_batches",
    "load_iter",
]

_T = TypeVar("_T")

class _EncodeOptions(EncodeOptions[NativeDecimalFormat, NativeUuidFormat], total=False):
    canonical: bool
    typed_arrays: bool

class _DecodeOptions(DecodeOptions, total=False):
    tag_hook: Callable[[int, Any], Any] | None

@final
class Encoder(BaseEncoder[NativeDecimalFormat, NativeUuidFormat]):
    def __new__(cls, **options: Unpack[_EncodeOptions]) -> Self: ...
    @property
    def canonical(self) -> bool: ...
    @property
    def typed_arrays(self) -> bool: ...

@final
class Decoder(BaseDecoder[_T]):
    @overload
    def __new__(cls, type: type[_T], **options: Unpack[_DecodeOptions]) -> Decoder[_T]: ...
    @overload
    def __new__(cls, type: Any = ..., **options: Unpack[_DecodeOptions]) -> Decoder[Any]: ...
    @property
    def tag_hook(self) -> Callable[[int, Any], Any] | None: ...

def encode(obj: Any, /, **options: Unpack[_EncodeOptions]) -> bytes: ...
@overload
def decode(buf: Buffer, /, *, type: type[_T], **options: Unpack[_DecodeOptions]) -> _T: ...
@overload
def decode(buf: Buffer, /, *, type: Any = ..., **options: Unpack[_DecodeOptions]) -> Any: ...
