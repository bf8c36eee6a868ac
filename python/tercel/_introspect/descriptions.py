"""The classes of `tercel.inspect`."""

from collections.abc import Callable
from decimal import Decimal
from enum import Enum
from reprlib import recursive_repr
from typing import Any

from .._meta import Codec
from .._struct import NODEFAULT, Struct, field


def _repr_hiding(*names: str) -> Callable[[Any], str]:
    """A repr without these attributes while they have their defaults, as msgspec lacks them."""

    @recursive_repr()
    def show(self: Any) -> str:
        cls = type(self)
        defaults = dict(
            zip(cls.__struct_fields__[::-1], cls.__struct_defaults__[::-1], strict=False)
        )
        values = {name: getattr(self, name) for name in cls.__struct_fields__}
        shown = [f"{n}={v!r}" for n, v in values.items() if n not in names or v != defaults[n]]
        return f"{cls.__name__}({', '.join(shown)})"

    return show


class Type(Struct):
    """The base of every description."""


class Metadata(Type):
    """`type`, with what its markers say of it besides constraints.

    With a `codec`, `type` describes the codec's wire, which is what messages hold.
    """

    type: Type
    extra_json_schema: dict[str, Any] | None = None
    extra: dict[Any, Any] | None = None
    before: tuple[Callable[[Any], Any], ...] = ()
    after: tuple[Callable[[Any], Any], ...] = ()
    codec: Codec | None = None
    strict: bool | None = None

    __repr__ = _repr_hiding("before", "after", "codec", "strict")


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
    finite: bool | None = None

    __repr__ = _repr_hiding("finite")


class DecimalType(Type, repr_omit_defaults=True):
    """`decimal.Decimal`."""

    gt: Decimal | float | None = None
    ge: Decimal | float | None = None
    lt: Decimal | float | None = None
    le: Decimal | float | None = None
    multiple_of: Decimal | float | None = None
    finite: bool | None = None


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
    """`datetime.datetime`: aware if `tz` is True, naive if it is False.

    With `epoch`, messages hold a count of that unit.
    """

    tz: bool | None = None
    epoch: str | None = None

    __repr__ = _repr_hiding("epoch")


class TimeType(Type):
    """`datetime.time`: aware if `tz` is True, naive if it is False."""

    tz: bool | None = None


class DateType(Type):
    """`datetime.date`."""


class TimeDeltaType(Type):
    """`datetime.timedelta`. With `epoch`, messages hold a count of that unit."""

    epoch: str | None = None

    __repr__ = _repr_hiding("epoch")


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
    """`typing.Literal`. `values` are sorted by what messages hold: None, bools, ints and strs."""

    values: tuple[bool | str | int | Enum | None, ...]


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
    `aliases`, `flatten` and `secret` are options of `field`, and `init_only` marks an `InitVar`.
    """

    name: str
    encode_name: str
    type: Type
    required: bool = True
    default: Any = field(default_factory=lambda: NODEFAULT)
    default_factory: Any = field(default_factory=lambda: NODEFAULT)
    aliases: tuple[str, ...] = ()
    flatten: bool = False
    secret: bool = False
    init_only: bool = False

    __repr__ = _repr_hiding("aliases", "flatten", "secret", "init_only")


class TypedDictType(Type):
    """A `TypedDict`, with its fields sorted by name.

    Other keys are refused if it is `closed`, and kept if it has `extra_items`.
    """

    cls: type
    fields: tuple[Field, ...]
    closed: bool = False
    extra_items: Type | None = None

    __repr__ = _repr_hiding("closed", "extra_items")


class NamedTupleType(Type):
    """A named tuple."""

    cls: type
    fields: tuple[Field, ...]


class DataclassType(Type):
    """A dataclass or an attrs class, with its required fields first."""

    cls: type
    fields: tuple[Field, ...]
    computed: tuple[Field, ...] = ()

    __repr__ = _repr_hiding("computed")


class StructType(Type):
    """A `Struct`."""

    cls: type[Struct]
    fields: tuple[Field, ...]
    tag_field: str | None = None
    tag: str | int | None = None
    array_like: bool = False
    forbid_unknown_fields: bool = False
    computed: tuple[Field, ...] = ()

    __repr__ = _repr_hiding("computed")
