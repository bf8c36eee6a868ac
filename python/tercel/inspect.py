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
    """Describe several annotations, as `type_info` does.

    Args:
        types: Any types that a decoder takes.

    Returns:
        A description of each. A class that they share has one description.

    Raises:
        TypeError: A type is not supported.
    """
    return tuple(map(_Describer().describe, types))


def type_info(type: Any) -> Type:
    """Describe an annotation, with its aliases, type variables and forward references resolved.

    Args:
        type: Any type that a decoder takes.

    Returns:
        A tree of this module's classes. That of a recursive type has cycles.

    Raises:
        TypeError: The type is not supported.

    Examples:
        >>> tercel.inspect.type_info(list[bool])
        ListType(item_type=BoolType(), min_length=None, max_length=None)
    """
    return _Describer().describe(type)


def is_struct(obj: object) -> TypeGuard[Struct]:
    """Tell whether an object is an instance of a Struct.

    Args:
        obj: Any object.

    Returns:
        Whether `StructMeta` made its class.
    """
    return isinstance(type(obj), StructMeta)


def is_struct_type(tp: object) -> TypeGuard[type[Struct]]:
    """Tell whether an object is a Struct class.

    Args:
        tp: Any object.

    Returns:
        Whether `StructMeta` made it.
    """
    return isinstance(tp, StructMeta)
