"""The part of `_core` that is about Structs. This exists only for type checkers."""

from collections.abc import Callable, Iterable, Mapping
from inspect import Signature
from typing import (
    Any,
    ClassVar,
    Literal,
    Self,
    TypeAlias,
    TypedDict,
    TypeVar,
    Unpack,
    dataclass_transform,
    final,
)

from typing_extensions import disjoint_base

from ._struct import field

_S = TypeVar("_S", bound=Struct)
_Metaclass = TypeVar("_Metaclass", bound=StructMeta)

_Tag: TypeAlias = bool | str | int | Callable[[str], str | int]
_Rename: TypeAlias = (
    Literal["lower", "upper", "camel", "pascal", "kebab"]
    | Callable[[str], str | None]
    | Mapping[str, str | None]
)

class _StructOptions(TypedDict, total=False):
    tag: _Tag | None
    tag_field: str | None
    rename: _Rename | None
    omit_defaults: bool
    omit_none: bool
    forbid_unknown_fields: bool
    frozen: bool
    eq: bool
    order: bool
    kw_only: bool
    repr_omit_defaults: bool
    array_like: bool
    gc: bool
    weakref: bool
    dict: bool
    cache_hash: bool
    validate: bool

@disjoint_base
@dataclass_transform(field_specifiers=(field,))
class StructMeta(type):
    """The metaclass of `Struct`.

    Subclass it to change how Struct classes are defined, or together with `abc.ABCMeta` to have
    abstract ones. A class statement calls it with these arguments.

    Args:
        name: The name of the class.
        bases: Its base classes.
        namespace: Its body.
        **options: The keywords of the class statement, which `Struct` lists.

    Examples:
        >>> class Frozen(tercel.StructMeta):
        ...     def __new__(cls, name, bases, body, **options):
        ...         return super().__new__(cls, name, bases, body, frozen=True, **options)
        >>> class Point(tercel.Struct, metaclass=Frozen):
        ...     x: int
        >>> Point.__struct_config__.frozen
        True
    """

    def __new__(
        mcs: type[_Metaclass],
        name: str,
        bases: tuple[type, ...],
        namespace: dict[str, Any],
        /,
        **options: Unpack[_StructOptions],
    ) -> _Metaclass: ...
    @property
    def __struct_fields__(cls) -> tuple[str, ...]: ...
    @property
    def __struct_encode_fields__(cls) -> tuple[str, ...]: ...
    @property
    def __struct_defaults__(cls) -> tuple[Any, ...]: ...
    @property
    def __struct_config__(cls) -> StructConfig: ...
    @property
    def __struct_extra__(cls) -> str | None: ...
    @property
    def __struct_excluded__(cls) -> tuple[str, ...]: ...
    @property
    def __struct_field_options__(cls) -> tuple[dict[str, Any], ...]: ...
    @property
    def __struct_rename__(cls) -> _Rename | None: ...
    @property
    def __match_args__(cls) -> tuple[str, ...]: ...
    @property
    def __signature__(cls) -> Signature: ...
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any, /) -> Any: ...

class Struct(metaclass=StructMeta):
    """The base of compact classes with typed fields, which every format encodes and decodes.

    Annotations declare the fields, and `field` configures one. The constructor, `repr`, equality,
    copying, pickling and pattern matching come with the class. It may define methods and
    `__post_init__`, but not `__init__` or `__new__`.

    Types are checked when a message is decoded, and by the constructor only with `validate=True`.
    The options are keywords of the class statement, and subclasses inherit them.

    Keyword Args:
        frozen: Refuse assignment to fields, and make instances hashable.
        eq: Compare field by field, which is the default. With `False`, compare by identity.
        order: Order instances of one class as tuples of their values.
        kw_only: Take this class's own fields by keyword only. Subclasses do not inherit this
            option.
        validate: Check the fields in the constructor and in `structs.replace`, as `tercel.validate`
            does.
        rename: The names of the fields in messages: `"lower"`, `"upper"`, `"camel"`, `"pascal"`,
            `"kebab"`, a mapping, or a function. `None` from either keeps a name.
        tag: A value that is written first and tells the members of a union apart: a str, an int,
            `True` for the name of the class, or a function of that name. `False` removes an
            inherited tag.
        tag_field: The key of the tag, by default `"type"`. Giving one implies `tag=True`.
        omit_defaults: Do not encode a field that holds its default.
        omit_none: Do not encode a field that holds `None`.
        forbid_unknown_fields: Raise `ValidationError` for an unknown key, which is otherwise
            skipped.
        array_like: Encode as an array of the values, without names.
        repr_omit_defaults: Leave the fields that hold their default out of `repr`.
        cache_hash: Compute the hash of a frozen instance only once.
        gc: With `False`, the cycle collector never sees instances. That saves 16 bytes each, but a
            cycle through one is never freed.
        weakref: Allow weak references to instances.
        dict: Give instances a `__dict__` for other attributes, which are not encoded, compared or
            copied.

    Examples:
        >>> class User(tercel.Struct, rename="camel"):
        ...     full_name: str
        ...     groups: list[str] = []
        >>> tercel.json.encode(User("Ada"))
        b'{"fullName":"Ada","groups":[]}'
        >>> tercel.json.decode(b'{"fullName": "Bo"}', type=User)
        User(full_name='Bo', groups=[])
    """

    __struct_fields__: ClassVar[tuple[str, ...]]
    __struct_encode_fields__: ClassVar[tuple[str, ...]]
    __struct_defaults__: ClassVar[tuple[Any, ...]]
    __struct_config__: ClassVar[StructConfig]
    # For code that takes any `type[Struct]`. Each subclass gets the signature of its fields.
    def __init__(self, *args: Any, **kwargs: Any) -> None: ...
    def __init_subclass__(cls, **options: Unpack[_StructOptions]) -> None: ...
    def __copy__(self) -> Self: ...
    def __replace__(self, /, **changes: Any) -> Self: ...
    def __rich_repr__(self) -> list[tuple[str, Any]]: ...

def defstruct(
    name: str,
    fields: Iterable[str | tuple[str, Any] | tuple[str, Any, Any]],
    *,
    bases: tuple[type, ...] | None = None,
    module: str | None = None,
    namespace: dict[str, Any] | None = None,
    tag_field: str | None = None,
    tag: _Tag | None = None,
    rename: _Rename | None = None,
    omit_defaults: bool = False,
    forbid_unknown_fields: bool = False,
    frozen: bool = False,
    eq: bool = True,
    order: bool = False,
    kw_only: bool = False,
    repr_omit_defaults: bool = False,
    array_like: bool = False,
    gc: bool = True,
    weakref: bool = False,
    dict: bool = False,
    cache_hash: bool = False,
    omit_none: bool = False,
    validate: bool = False,
) -> type[Struct]:
    """Define a Struct class at run time.

    Args:
        name: The name of the class.
        fields: For each field, its name, `(name, type)` or `(name, type, default)`.
        bases: The base classes, by default `Struct` alone.
        module: The `__module__` of the class, by default the caller's.
        namespace: Other attributes of the class, such as methods.
        frozen: Refuse assignment to fields, and make instances hashable.
        eq: Compare field by field, which is the default. With `False`, compare by identity.
        order: Order instances of one class as tuples of their values.
        kw_only: Take this class's own fields by keyword only. Subclasses do not inherit this
            option.
        validate: Check the fields in the constructor and in `structs.replace`, as `tercel.validate`
            does.
        rename: The names of the fields in messages: `"lower"`, `"upper"`, `"camel"`, `"pascal"`,
            `"kebab"`, a mapping, or a function. `None` from either keeps a name.
        tag: A value that is written first and tells the members of a union apart: a str, an int,
            `True` for the name of the class, or a function of that name. `False` removes an
            inherited tag.
        tag_field: The key of the tag, by default `"type"`. Giving one implies `tag=True`.
        omit_defaults: Do not encode a field that holds its default.
        omit_none: Do not encode a field that holds `None`.
        forbid_unknown_fields: Raise `ValidationError` for an unknown key, which is otherwise
            skipped.
        array_like: Encode as an array of the values, without names.
        repr_omit_defaults: Leave the fields that hold their default out of `repr`.
        cache_hash: Compute the hash of a frozen instance only once.
        gc: With `False`, the cycle collector never sees instances. That saves 16 bytes each, but a
            cycle through one is never freed.
        weakref: Allow weak references to instances.
        dict: Give instances a `__dict__` for other attributes, which are not encoded, compared or
            copied.

    Returns:
        The new class.

    Raises:
        TypeError: The fields are not valid, as when a required one follows an optional one.
        ValueError: An option has a value that is not supported, or conflicts with another.

    Examples:
        >>> Point = tercel.defstruct("Point", [("x", int), ("y", int, 0)], frozen=True)
        >>> Point(1)
        Point(x=1, y=0)
    """

@final
class StructConfig:
    """The options of a Struct class, as its `__struct_config__` gives them.

    It has a read-only attribute for each option of `Struct` but `kw_only` and `rename`. `tag` is
    the value that messages hold.

    Examples:
        >>> class Quit(tercel.Struct, tag=str.lower):
        ...     pass
        >>> Quit.__struct_config__.tag, Quit.__struct_config__.frozen
        ('quit', False)
    """

    @property
    def frozen(self) -> bool: ...
    @property
    def eq(self) -> bool: ...
    @property
    def order(self) -> bool: ...
    @property
    def array_like(self) -> bool: ...
    @property
    def gc(self) -> bool: ...
    @property
    def dict(self) -> bool: ...
    @property
    def weakref(self) -> bool: ...
    @property
    def cache_hash(self) -> bool: ...
    @property
    def validate(self) -> bool: ...
    @property
    def forbid_unknown_fields(self) -> bool: ...
    @property
    def omit_defaults(self) -> bool: ...
    @property
    def omit_none(self) -> bool: ...
    @property
    def repr_omit_defaults(self) -> bool: ...
    @property
    def tag(self) -> str | int | None: ...
    @property
    def tag_field(self) -> str | None: ...

def replace(struct: _S, /, **changes: Any) -> _S:
    """Copy a Struct with some fields changed, and run the copy's `__post_init__`.

    Args:
        struct: The instance to copy, which may be frozen.
        **changes: The new values, by the names of their fields.

    Returns:
        The copy.

    Raises:
        TypeError: A name is not that of a field.
        ValidationError: The class has `validate=True`, and a value does not fit its type.

    Examples:
        >>> class Point(tercel.Struct):
        ...     x: int
        ...     y: int
        >>> tercel.structs.replace(Point(1, 2), y=5)
        Point(x=1, y=5)
    """

def asdict(struct: Struct, /) -> dict[str, Any]:
    """Return the fields of a Struct as a dict.

    Args:
        struct: An instance of a Struct.

    Returns:
        The values by their names in Python. They are not converted: `to_builtins` does that.

    Examples:
        >>> Point = tercel.defstruct("Point", ["x", "y"])
        >>> tercel.structs.asdict(Point(1, 2))
        {'x': 1, 'y': 2}
    """

def astuple(struct: Struct, /) -> tuple[Any, ...]:
    """Return the fields of a Struct as a tuple.

    Args:
        struct: An instance of a Struct.

    Returns:
        The values in the order of the fields. They are not converted.

    Examples:
        >>> Point = tercel.defstruct("Point", ["x", "y"])
        >>> tercel.structs.astuple(Point(1, 2))
        (1, 2)
    """

def force_setattr(struct: Struct, name: str, value: Any, /) -> None:
    """Assign to a field even if the Struct is frozen, as a `__post_init__` may need to.

    A hash that `cache_hash` has already stored does not change.

    Args:
        struct: An instance of a Struct.
        name: The name of the field.
        value: Its new value.

    Raises:
        AttributeError: There is no such field.

    Examples:
        >>> class Tag(tercel.Struct, frozen=True):
        ...     text: str
        ...     def __post_init__(self):
        ...         tercel.structs.force_setattr(self, "text", self.text.lower())
        >>> Tag("New")
        Tag(text='new')
    """
