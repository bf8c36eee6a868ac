from collections.abc import Callable
from typing import Any, Self, TypeVar, Unpack, final, overload

from typing_extensions import Buffer

from ._coders import (
    BaseDecoder,
    BaseEncoder,
    BinaryUuidFormat,
    DecimalFormat,
    DecodeOptions,
    EncodeOptions,
    aload_iter,
    dump,
    dump_iter,
    load,
    load_batches,
    load_iter,
)

__all__ = [
    "Decoder",
    "Encoder",
    "Ext",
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

class _EncodeOptions(EncodeOptions[DecimalFormat, BinaryUuidFormat], total=False): ...

class _DecodeOptions(DecodeOptions, total=False):
    ext_hook: Callable[[int, memoryview], Any] | None

@final
class Encoder(BaseEncoder[DecimalFormat, BinaryUuidFormat]):
    def __new__(cls, **options: Unpack[_EncodeOptions]) -> Self: ...

@final
class Decoder(BaseDecoder[_T]):
    @overload
    def __new__(cls, type: type[_T], **options: Unpack[_DecodeOptions]) -> Decoder[_T]: ...
    @overload
    def __new__(cls, type: Any = ..., **options: Unpack[_DecodeOptions]) -> Decoder[Any]: ...
    @property
    def ext_hook(self) -> Callable[[int, memoryview], Any] | None: ...

@final
class Ext:
    def __new__(cls, code: int, data: Buffer, /) -> Self: ...
    @property
    def code(self) -> int: ...
    @property
    def data(self) -> bytes | bytearray | memoryview: ...

def encode(obj: Any, /, **options: Unpack[_EncodeOptions]) -> bytes: ...
@overload
def decode(buf: Buffer, /, *, type: type[_T], **options: Unpack[_DecodeOptions]) -> _T: ...
@overload
def decode(buf: Buffer, /, *, type: Any = ..., **options: Unpack[_DecodeOptions]) -> Any: ...
