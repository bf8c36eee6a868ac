from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from inspect import Signature
from types import ModuleType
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
    overload,
)

import typing_extensions
from typing_extensions import disjoint_base

from ._coders import DecHook, EncHook, Order, TypeHooks
from ._struct import field
from .structs import StructConfig as StructConfig
from .structs import asdict as asdict
from .structs import astuple as astuple
from .structs import force_setattr as force_setattr
from .structs import replace as replace

_T = TypeVar("_T")
_Metaclass = TypeVar("_Metaclass", bound=StructMeta)

__version__: str
formats: dict[str, ModuleType]

def build_info() -> dict[str, Any]: ...
def _callbacks() -> tuple[tuple[str, str], ...]: ...
def _kinds() -> dict[str, tuple[str | None, type | None]]: ...
def orjson_dumps(
    obj: Any, /, default: Callable[[Any], Any] | None = None, option: int | None = None
) -> bytes: ...
def orjson_loads(obj: bytes | bytearray | memoryview | str, /) -> Any: ...

orjson_options: dict[str, int]

def fill_msgpack(module: Any, /) -> None: ...
def stdlib_dumps(obj: Any, /, *settings: Any) -> str | None: ...
def stdlib_loads(text: str | bytes | bytearray, /, *hooks: Callable[[Any], Any] | None) -> Any: ...

@final
class Fragment:
    def __new__(cls, contents: bytes | str, /) -> Self: ...

@final
class Raw:
    def __new__(cls, msg: typing_extensions.Buffer | str = b"", /) -> Self: ...
    def __len__(self) -> int: ...
    def __buffer__(self, flags: int, /) -> memoryview: ...
    def copy(self) -> Raw: ...

@final
class Buffer:
    def __new__(cls, size: int = 0) -> Self: ...
    def __len__(self) -> int: ...
    def __buffer__(self, flags: int, /) -> memoryview: ...
    def resize(self, size: int, /) -> None: ...
    def clear(self) -> None: ...

@final
class StreamParser:
    def __iter__(self) -> Self: ...
    def __next__(self) -> Any: ...
    def push(self, chunk: typing_extensions.Buffer, /) -> None: ...
    def finish(self) -> None: ...
    def pass_over(self, count: int, /) -> None: ...
    def start(
        self, keys: bool, lines: bool, single: bool, one_message: bool, checker: object, /
    ) -> None: ...
    def pass_records(self, size: int, records: int, lines: int, /) -> bool: ...
    def steps_taken(self) -> tuple[str | int, ...]: ...
    def divert(self, taker: object, /) -> None: ...
    def spill_rejects(self, spill: Callable[[bytes, bool], object], /) -> None: ...

@final
class ColumnBuilder:
    def __new__(cls, *settings: Any) -> Self: ...
    def __len__(self) -> int: ...
    def fill(self, block: typing_extensions.Buffer, /) -> list[tuple[int, int, int, int]]: ...
    def append(self, cell: Any, /) -> bool: ...
    def find_cut(self, block: typing_extensions.Buffer, /) -> int: ...
    def drain(self, allocate: Callable[[int], Any], /) -> list[list[Any]]: ...

@final
class RowWriter:
    def __new__(cls, *settings: Any) -> Self: ...
    def write(
        self, start: int, end: int, capacity: int, notes_ends: bool, /
    ) -> tuple[int, bytes, bytes]: ...

# Enums here, so that `x is UNSET` narrows a union.
@final
class UnsetType(Enum):
    UNSET = "UNSET"
    def __bool__(self) -> Literal[False]: ...

@final
class NoDefaultType(Enum):
    NODEFAULT = "NODEFAULT"

UNSET: Literal[UnsetType.UNSET]
NODEFAULT: Literal[NoDefaultType.NODEFAULT]

@final
class Factory:
    def __new__(cls, factory: Callable[[], Any], /) -> Self: ...
    @property
    def factory(self) -> Callable[[], Any]: ...

@final
class Field:
    def __new__(cls, **options: Any) -> Self: ...
    @property
    def default(self) -> Any: ...
    @property
    def default_factory(self) -> Any: ...
    @property
    def name(self) -> str | None: ...

_Rename: TypeAlias = (
    Literal["lower", "upper", "camel", "pascal", "kebab"]
    | Callable[[str], str | None]
    | Mapping[str, str | None]
)

class _StructOptions(TypedDict, total=False):
    tag: bool | str | int | Callable[[str], str | int] | None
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
    **options: Unpack[_StructOptions],
) -> type[Struct]: ...
def to_builtins(
    obj: Any,
    *,
    str_keys: bool = False,
    builtin_types: Iterable[type] | None = None,
    enc_hook: EncHook | None = None,
    order: Order = None,
    type_hooks: TypeHooks | None = None,
    type: Any = ...,
) -> Any: ...

class _ConvertOptions(TypedDict, total=False):
    strict: bool
    from_attributes: bool
    dec_hook: DecHook | None
    str_keys: bool
    builtin_types: Iterable[type] | None
    all_errors: bool
    type_hooks: TypeHooks | None

@overload
def convert(obj: Any, type: type[_T], **options: Unpack[_ConvertOptions]) -> _T: ...
@overload
def convert(obj: Any, type: Any, **options: Unpack[_ConvertOptions]) -> Any: ...
def validate(obj: Any, type: Any = ...) -> None: ...
