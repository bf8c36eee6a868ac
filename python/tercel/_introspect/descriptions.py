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
    """A type with markers other than constraints.

    Attributes:
        type: The type itself, or with a `codec` the type that messages hold.
        extra_json_schema: What `Meta` adds to a JSON Schema, such as a title.
        extra: The `extra` of its `Meta`.
        before: The functions of its `Before` markers.
        after: The functions of its `After` markers.
        codec: Its `Codec`.
        strict: The `strict` of its `Meta`.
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
    """`int`.

    Attributes:
        gt: The value must be greater than this.
        ge: The value must be at least this.
        lt: The value must be less than this.
        le: The value must be at most this.
        multiple_of: The value must be a multiple of this.
    """

    gt: int | None = None
    ge: int | None = None
    lt: int | None = None
    le: int | None = None
    multiple_of: int | None = None


class FloatType(Type):
    """`float`.

    Attributes:
        gt: The value must be greater than this.
        ge: The value must be at least this.
        lt: The value must be less than this.
        le: The value must be at most this.
        multiple_of: The value must be a multiple of this.
        finite: Whether NaN and the infinities are refused.
    """

    gt: float | None = None
    ge: float | None = None
    lt: float | None = None
    le: float | None = None
    multiple_of: float | None = None
    finite: bool | None = None

    __repr__ = _repr_hiding("finite")


class DecimalType(Type, repr_omit_defaults=True):
    """`decimal.Decimal`.

    Attributes:
        gt: The value must be greater than this.
        ge: The value must be at least this.
        lt: The value must be less than this.
        le: The value must be at most this.
        multiple_of: The value must be a multiple of this.
        finite: Whether NaN and the infinities are refused.
    """

    gt: Decimal | float | None = None
    ge: Decimal | float | None = None
    lt: Decimal | float | None = None
    le: Decimal | float | None = None
    multiple_of: Decimal | float | None = None
    finite: bool | None = None


class StrType(Type):
    """`str`.

    Attributes:
        min_length: The fewest characters.
        max_length: The most characters.
        pattern: A regular expression that must be found in it.
    """

    min_length: int | None = None
    max_length: int | None = None
    pattern: str | None = None


class BytesType(Type):
    """`bytes`.

    Attributes:
        min_length: The fewest bytes.
        max_length: The most bytes.
    """

    min_length: int | None = None
    max_length: int | None = None


class ByteArrayType(Type):
    """`bytearray`.

    Attributes:
        min_length: The fewest bytes.
        max_length: The most bytes.
    """

    min_length: int | None = None
    max_length: int | None = None


class MemoryViewType(Type):
    """`memoryview`.

    Attributes:
        min_length: The fewest bytes.
        max_length: The most bytes.
    """

    min_length: int | None = None
    max_length: int | None = None


class DateTimeType(Type):
    """`datetime.datetime`.

    Attributes:
        tz: `True` if it must have a time zone, and `False` if it must not.
        epoch: The unit, if messages hold a count of one.
    """

    tz: bool | None = None
    epoch: str | None = None

    __repr__ = _repr_hiding("epoch")


class TimeType(Type):
    """`datetime.time`.

    Attributes:
        tz: `True` if it must have a time zone, and `False` if it must not.
    """

    tz: bool | None = None


class DateType(Type):
    """`datetime.date`."""


class TimeDeltaType(Type):
    """`datetime.timedelta`.

    Attributes:
        epoch: The unit, if messages hold a count of one.
    """

    epoch: str | None = None

    __repr__ = _repr_hiding("epoch")


class UUIDType(Type):
    """`uuid.UUID`."""


class ExtType(Type):
    """`tercel.msgpack.Ext`."""


class RawType(Type):
    """`tercel.Raw`."""


class EnumType(Type):
    """An enum or a flag.

    Attributes:
        cls: The class.
    """

    cls: type[Enum]


class LiteralType(Type):
    """`typing.Literal`.

    Attributes:
        values: Its values, sorted by what messages hold: `None`, bools, ints and strs.
    """

    values: tuple[bool | str | int | Enum | None, ...]


class CustomType(Type):
    """Any other class.

    Attributes:
        cls: The class.
    """

    cls: type


class UnionType(Type):
    """A union.

    Attributes:
        types: Its members, without `UnsetType`.
    """

    types: tuple[Type, ...]

    @property
    def includes_none(self) -> bool:
        """Whether one of `types` is `NoneType`."""
        return any(isinstance(member, NoneType) for member in self.types)


class CollectionType(Type):
    """The base of the arrays whose items have one type.

    Attributes:
        item_type: The type of the items.
        min_length: The fewest items.
        max_length: The most items.
    """

    item_type: Type
    min_length: int | None = None
    max_length: int | None = None


class ListType(CollectionType):
    """`list`, or an abstract sequence or collection.

    Attributes:
        item_type: The type of the items.
        min_length: The fewest items.
        max_length: The most items.
    """


class SetType(CollectionType):
    """`set`, or an abstract set.

    Attributes:
        item_type: The type of the items.
        min_length: The fewest items.
        max_length: The most items.
    """


class FrozenSetType(CollectionType):
    """`frozenset`.

    Attributes:
        item_type: The type of the items.
        min_length: The fewest items.
        max_length: The most items.
    """


class VarTupleType(CollectionType):
    """`tuple[T, ...]`.

    Attributes:
        item_type: The type of the items.
        min_length: The fewest items.
        max_length: The most items.
    """


class TupleType(Type):
    """A tuple of fixed length.

    Attributes:
        item_types: The type of each item.
    """

    item_types: tuple[Type, ...]


class DictType(Type):
    """`dict`, or an abstract mapping.

    Attributes:
        key_type: The type of the keys.
        value_type: The type of the values.
        min_length: The fewest entries.
        max_length: The most entries.
    """

    key_type: Type
    value_type: Type
    min_length: int | None = None
    max_length: int | None = None


class FrozenDictType(Type):
    """`frozendict`, from Python 3.15.

    Attributes:
        key_type: The type of the keys.
        value_type: The type of the values.
        min_length: The fewest entries.
        max_length: The most entries.
    """

    key_type: Type
    value_type: Type
    min_length: int | None = None
    max_length: int | None = None


class Field(Struct):
    """One field of a class.

    Attributes:
        name: Its name in Python.
        encode_name: Its name in messages.
        type: Its type.
        required: Whether a message must have it. An optional field may still lack a default.
        default: Its default, or `NODEFAULT`.
        default_factory: The function that makes its default, or `NODEFAULT`.
        aliases: Further names that decoding accepts.
        flatten: Whether its own fields stand in the outer object.
        secret: Whether its value is kept out of `repr` and errors.
        init_only: Whether it is an `InitVar`.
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
    """A `TypedDict`.

    Attributes:
        cls: The class.
        fields: Its fields, sorted by name.
        closed: Whether other keys are refused.
        extra_items: The type of the values of other keys, if they are kept.
    """

    cls: type
    fields: tuple[Field, ...]
    closed: bool = False
    extra_items: Type | None = None

    __repr__ = _repr_hiding("closed", "extra_items")


class NamedTupleType(Type):
    """A named tuple.

    Attributes:
        cls: The class.
        fields: Its fields.
    """

    cls: type
    fields: tuple[Field, ...]


class DataclassType(Type):
    """A dataclass or an attrs class.

    Attributes:
        cls: The class.
        fields: Its fields, with the required ones first.
        computed: Its computed fields.
    """

    cls: type
    fields: tuple[Field, ...]
    computed: tuple[Field, ...] = ()

    __repr__ = _repr_hiding("computed")


class StructType(Type):
    """A `Struct`.

    Attributes:
        cls: The class.
        fields: Its fields.
        tag_field: The key of its tag, if it has one.
        tag: Its tag, if it has one.
        array_like: Whether it is encoded as an array.
        forbid_unknown_fields: Whether unknown keys are refused.
        computed: Its computed fields.
    """

    cls: type[Struct]
    fields: tuple[Field, ...]
    tag_field: str | None = None
    tag: str | int | None = None
    array_like: bool = False
    forbid_unknown_fields: bool = False
    computed: tuple[Field, ...] = ()

    __repr__ = _repr_hiding("computed")
