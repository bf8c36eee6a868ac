"""Annotations as plain data, for tools that generate schemas, documentation or test values."""

from collections.abc import Iterable
from typing import Any, TypeGuard

from ._introspect.describe import Describer as _Describer
from ._introspect.descriptions import (
    AnyType,
    BoolType,
    ByteArrayType,
    BytesType,
    CollectionType,
    CustomType,
    DataclassType,
    DateTimeType,
    DateType,
    DecimalType,
    DictType,
    EnumType,
    ExtType,
    Field,
    FloatType,
    FrozenDictType,
    FrozenSetType,
    IntType,
    ListType,
    LiteralType,
    MemoryViewType,
    Metadata,
    NamedTupleType,
    NoneType,
    RawType,
    SetType,
    StrType,
    StructType,
    TimeDeltaType,
    TimeType,
    TupleType,
    Type,
    TypedDictType,
    UnionType,
    UUIDType,
    VarTupleType,
)
from ._public import publish as _publish
from ._struct import Struct, StructMeta

__all__ = [
    "AnyType",
    "BoolType",
    "ByteArrayType",
    "BytesType",
    "CollectionType",
    "CustomType",
    "DataclassType",
    "DateTimeType",
    "DateType",
    "DecimalType",
    "DictType",
    "EnumType",
    "ExtType",
    "Field",
    "FloatType",
    "FrozenDictType",
    "FrozenSetType",
    "IntType",
    "ListType",
    "LiteralType",
    "MemoryViewType",
    "Metadata",
    "NamedTupleType",
    "NoneType",
    "RawType",
    "SetType",
    "StrType",
    "StructType",
    "TimeDeltaType",
    "TimeType",
    "TupleType",
    "Type",
    "TypedDictType",
    "UUIDType",
    "UnionType",
    "VarTupleType",
    "is_struct",
    "is_struct_type",
    "multi_type_info",
    "type_info",
]
_publish(__name__, globals())


def multi_type_info(types: Iterable[Any]) -> tuple[Type, ...]:
    """Describes several annotations. A class that they share has one description."""
    return tuple(map(_Describer().describe, types))


def type_info(type: Any) -> Type:
    """Describes an annotation. Raises what a decoder would if it is not supported."""
    return _Describer().describe(type)


def is_struct(obj: object) -> TypeGuard[Struct]:
    """Whether the class of `obj` was made by `StructMeta`."""
    return isinstance(type(obj), StructMeta)


def is_struct_type(tp: object) -> TypeGuard[type[Struct]]:
    """Whether `tp` is a class made by `StructMeta`."""
    return isinstance(tp, StructMeta)
