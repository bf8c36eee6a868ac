from typing import Any, Self, TypeVar, Unpack, final, overload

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

__all__ = [
    "Decoder",
    "Encoder",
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

class _EncodeOptions(EncodeOptions[DecimalFormat, TextUuidFormat], total=False):
    canonical: bool

@final
class Encoder(BaseEncoder[DecimalFormat, TextUuidFormat]):
    def __new__(cls, **options: Unpack[_EncodeOptions]) -> Self: ...
    @property
    def canonical(self) -> bool: ...

@final
class Decoder(BaseDecoder[_T]):
    @overload
    def __new__(cls, type: type[_T], **options: Unpack[DecodeOptions]) -> Decoder[_T]: ...
    @overload
    def __new__(cls, type: Any = ..., **options: Unpack[DecodeOptions]) -> Decoder[Any]: ...

def encode(obj: Any, /, **options: Unpack[_EncodeOptions]) -> bytes: ...
@overload
def decode(buf: Buffer, /, *, type: type[_T], **options: Unpack[DecodeOptions]) -> _T: ...
@overload
def decode(buf: Buffer, /, *, type: Any = ..., **options: Unpack[DecodeOptions]) -> Any: ...
