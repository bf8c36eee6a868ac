"""The classes of `tercel.inspect`."""

from decimal import Decimal
from enum import Enum
from typing import Any

from .._struct import NODEFAULT, Struct, field


class Type(Struct):
    """The base of every description."""


class Metadata(Type):
    """`type`, with what `Meta` says of it besides constraints."""

    type: Type
    extra_json_schema: dict[str, Any] | None = None
    extra: dict[Any, Any] | None = None


class AnyType(Type):
    """`typing.Any`."""


class NoneType(Type):
    """`None`."""


class BoolType(Type):
    """`bool`."""


class IntType(Type):
    """`int`."""

    gt: int | None = None
    ge: int | None = None
    lt: int | None = None
    le: int | None = None
    multiple_of: int | None = None


class FloatType(Type):
    """`float`."""

    gt: float | None = None
    ge: float | None = None
    lt: float | None = None
    le: float | None = None
    multiple_of: float | None = None


class DecimalType(Type, repr_omit_defaults=True):
    """`decimal.Decimal`."""

    gt: Decimal | float | None = None
    ge: Decimal | float | None = None
    lt: Decimal | float | None = None
    le: Decimal | float | None = None
    multiple_of: Decimal | float | None = None


class StrType(Type):
    """`str`."""

    min_length: int | None = None
    max_length: int | None = None
    pattern: str | None = None


class BytesType(Type):
    """`bytes`."""

    min_length: int | None = None
    max_length: int | None = None


class ByteArrayType(Type):
    """`bytearray`."""

    min_length: int | None = None
    max_length: int | None = None


class MemoryViewType(Type):
    """`memoryview`."""

    min_length: int | None = None
    max_length: int | None = None


class DateTimeType(Type):
    """`datetime.datetime`: aware if `tz` is True, naive if it is False."""

    tz: bool | None = None


class TimeType(Type):
    """`datetime.time`: aware if `tz` is True, naive if it is False."""

    tz: bool | None = None


class DateType(Type):
    """`datetime.date`."""


class TimeDeltaType(Type):
    """`datetime.timedelta`."""


class UUIDType(Type):
    """`uuid.UUID`."""


class ExtType(Type):
    """`tercel.msgpack.Ext`."""


class RawType(Type):
    """`tercel.Raw`."""


class EnumType(Type):
    """An enum or a flag."""

    cls: type[Enum]


class LiteralType(Type):
    """`typing.Literal`. `values` are sorted: None, then bools, ints and strs."""

    values: tuple[bool | str | int | None, ...]


class CustomType(Type):
    """Any other class."""

    cls: type


class UnionType(Type):
    """A union, without its `UnsetType`."""

    types: tuple[Type, ...]

    @property
    def includes_none(self) -> bool:
        """Whether one of `types` is `NoneType`."""
        return any(isinstance(member, NoneType) for member in self.types)


class CollectionType(Type):
    """The base of the arrays whose items have one type."""

    item_type: Type
    min_length: int | None = None
    max_length: int | None = None


class ListType(CollectionType):
    """`list`, or an abstract sequence or collection."""


class SetType(CollectionType):
    """`set`, or an abstract set."""


class FrozenSetType(CollectionType):
    """`frozenset`."""


class VarTupleType(CollectionType):
    """`tuple[T, ...]`."""


class TupleType(Type):
    """A tuple of fixed length."""

    item_types: tuple[Type, ...]


class DictType(Type):
    """`dict`, or an abstract mapping."""

    key_type: Type
    value_type: Type
    min_length: int | None = None
    max_length: int | None = None


class FrozenDictType(Type):
    """`frozendict`, from Python 3.15."""

    key_type: Type
    value_type: Type
    min_length: int | None = None
    max_length: int | None = None


class Field(Struct):
    """One field of a class. `encode_name` is what messages call it.

    A `default` or `default_factory` that it lacks is `NODEFAULT`; an optional field may lack both.
    """

    name: str
    encode_name: str
    type: Type
    required: bool = True
    default: Any = field(default_factory=lambda: NODEFAULT)
    default_factory: Any = field(default_factory=lambda: NODEFAULT)


class TypedDictType(Type):
    """A `TypedDict`, with its fields sorted by name."""

    cls: type
    fields: tuple[Field, ...]


class NamedTupleType(Type):
    """A named tuple."""

    cls: type
    fields: tuple[Field, ...]


class DataclassType(Type):
    """A dataclass or an attrs class, with its required fields first."""

    cls: type
    fields: tuple[Field, ...]


class StructType(Type):
    """A `Struct`."""

    cls: type[Struct]
    fields: tuple[Field, ...]
    tag_field: str | None = None
    tag: str | int | None = None
    array_like: bool = False
    forbid_unknown_fields: bool = False
