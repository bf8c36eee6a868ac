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
from ._decimal128 import Decimal128
from ._values import (
    Binary,
    Code,
    DateTimeMS,
    Int64,
    MaxKey,
    MinKey,
    ObjectId,
    Regex,
    Timestamp,
)

__all__ = [
    "Binary",
    "Code",
    "DateTimeMS",
    "Decimal128",
    "Decoder",
    "Encoder",
    "Int64",
    "MaxKey",
    "MinKey",
    "ObjectId",
    "Regex",
    "Timestamp",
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

class _EncodeOptions(EncodeOptions[NativeDecimalFormat, NativeUuidFormat], total=False): ...
class _DecodeOptions(DecodeOptions, total=False): ...

@final
class Encoder(BaseEncoder[NativeDecimalFormat, NativeUuidFormat]):
    def __new__(cls, **options: Unpack[_EncodeOptions]) -> Self: ...

@final
class Decoder(BaseDecoder[_T]):
    @overload
    def __new__(cls, type: type[_T], **options: Unpack[_DecodeOptions]) -> Decoder[_T]: ...
    @overload
    def __new__(cls, type: Any = ..., **options: Unpack[_DecodeOptions]) -> Decoder[Any]: ...

def encode(obj: Any, /, **options: Unpack[_EncodeOptions]) -> bytes: ...
@overload
def decode(buf: Buffer, /, *, type: type[_T], **options: Unpack[_DecodeOptions]) -> _T: ...
@overload
def decode(buf: Buffer, /, *, type: Any = ..., **options: Unpack[_DecodeOptions]) -> Any: ...
