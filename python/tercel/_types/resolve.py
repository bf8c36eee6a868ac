"""What one annotation means, once its wrappers are off. Plans, `inspect` and schemas start here."""

from __future__ import annotations

import builtins
import collections.abc as abc
import enum
import sys
import types
import typing
from typing import Annotated, Any, Generic, NewType, TypeVar, get_args, get_origin

from .._core import Raw, formats
from .._meta import BOUNDS, CONSTRAINTS, LENGTHS, After, Before, Codec, Meta, Untagged
from .._struct import StructMeta, UnsetType
from .annotations import (
    as_typing_alias,
    bind,
    evaluate,
    in_class,
    is_typeddict,
    is_typing_form,
    substitute,
)

_V = TypeVar("_V")

ARRAYS = ("list", "set", "frozenset", "tuple")
MAPS = ("dict", "frozendict")
BINARY = ("bytes", "bytearray", "memoryview")
MODELS = ("struct", "dataclass", "typeddict", "namedtuple")

_KINDS: dict[Any, str] = {
    types.NoneType: "none",
    Raw: "raw",
    **{cls: cls.__name__ for cls in (bool, int, float, str, bytes, bytearray, memoryview)},
    **dict.fromkeys((list, abc.Collection, abc.Sequence, abc.MutableSequence), "list"),
    **dict.fromkeys((set, abc.Set, abc.MutableSet), "set"),
    **dict.fromkeys((dict, abc.Mapping, abc.MutableMapping), "dict"),
    frozenset: "frozenset",
    tuple: "tuple",
}
if sys.version_info >= (3, 15):
    _KINDS[builtins.frozendict] = "frozendict"

# By name, so that their modules need not be imported.
_NAMED_KINDS = {
    ("datetime", "datetime"): "datetime",
    ("datetime", "date"): "date",
    ("datetime", "time"): "time",
    ("datetime", "timedelta"): "timedelta",
    ("uuid", "UUID"): "uuid",
    ("decimal", "Decimal"): "decimal",
}
_FORMAT_MODULES = tuple(f"tercel.{name}" for name in formats)

# The kinds that take each constraint, and how the refusal describes them.
_CONSTRAINED = {
    **dict.fromkeys(BOUNDS, (("int", "float", "decimal"), "a numeric type")),
    "pattern": (("str",), "a str type"),
    **dict.fromkeys(
        LENGTHS, (("str", *BINARY, *ARRAYS, *MAPS), "a str, bytes, or collection type")
    ),
    "tz": (("datetime", "time"), "a datetime or time type"),
    "finite": (("float", "decimal"), "a float or Decimal type"),
    "epoch": (("datetime", "timedelta"), "a datetime or timedelta type"),
}

_MAX_ARGUMENT_DEPTH = 40
_MAX_ARGUMENTS = 10_000


class Resolved:
    """One level of an annotation.

    - `written` is the annotation as given, and `bare` what is inside its wrappers.
    - `kind` is that of a plan's node, or "enum" or "literal".
    - `cls` is the class, without arguments. `args` are the annotations of a container's items (a
      map's key and value), or a literal's values. `members` are a union's, less `UnsetType`.
    - `metas` go from the outside in, and `constraints` is what they ask for.
    - `epoch` and `strict` are the settings of `Meta` with those names, or None.
    - `before` and `after` are the functions of those markers, in the order written.
    - `codec` is the annotated one, or else the class's `__tercel_codec__`, or None.
    - `alias` is the innermost `type` alias on the way, by which alone a cycle needs no class.
    """

    def __init__(self, written: Any) -> None:
        self.written = self.bare = written
        self.kind = ""
        self.cls: Any = None
        self.args: tuple[Any, ...] = ()
        self.members: list[Resolved] = []
        self.metas: list[Meta] = []
        self.constraints: dict[str, Any] = {}
        self.epoch: str | None = None
        self.strict: bool | None = None
        self.before: list[abc.Callable[[Any], Any]] = []
        self.after: list[abc.Callable[[Any], Any]] = []
        self.codec: Codec | None = None
        self.has_own_codec = False
        self.untagged = False
        self.alias: Any = None


class Memo(Generic[_V]):
    """A table keyed by annotations, which need not be hashable."""

    def __init__(self) -> None:
        self._hashable: dict[Any, _V] = {}
        self._others: list[tuple[Any, _V]] = []

    def get(self, key: Any) -> _V | None:
        try:
            return self._hashable.get(key)
        except TypeError:
            return next((value for other, value in self._others if other == key), None)

    def add(self, key: Any, value: _V) -> None:
        try:
            self._hashable[key] = value
        except TypeError:
            self._others.append((key, value))

    def copy(self) -> Memo[_V]:
        twin: Memo[_V] = Memo()
        twin._hashable, twin._others = self._hashable.copy(), self._others.copy()
        return twin


def unsupported(annotation: Any) -> TypeError:
    return TypeError(f"Type '{annotation!r}' is not supported")


def _check_finite(generic: Any) -> None:
    """Refuses the likes of `class A(Generic[T]): x: A[list[T]]`, which name ever larger types."""
    level, count = [generic], 0
    for _ in range(_MAX_ARGUMENT_DEPTH):
        level = [a for t in level if get_origin(t) is not typing.Literal for a in get_args(t)]
        count += len(level)
        if not level:
            return
        if count > _MAX_ARGUMENTS:
            break
    raise TypeError(f"The type arguments of `{get_origin(generic)!r}` grow without end")


def _alias_value(annotation: Any, alias: Any) -> Any:
    parameters = alias.__type_params__
    local = {parameter.__name__: parameter for parameter in parameters}
    value = alias.__value__
    if not isinstance(value, str):
        # The backport can refer to itself only in quotes.
        value = evaluate({"": value}, alias.__module__, {alias.__name__: alias, **local})[""]
    if annotation is alias:
        return value
    _check_finite(annotation)
    return substitute(value, bind(alias, parameters, get_args(annotation)))


def _set_codec(found: Resolved, codec: Codec) -> None:
    if found.has_own_codec:
        raise TypeError(f"Multiple `Codec` annotations found, type `{found.written!r}` is invalid")
    found.codec, found.has_own_codec = codec, True


def _add_markers(found: Resolved, markers: tuple[Any, ...]) -> None:
    """Those of one `Annotated`, which lies inside any whose markers `found` has already."""
    found.metas += [marker for marker in markers if type(marker) is Meta]
    found.untagged |= any(marker is Untagged for marker in markers)
    found.before[:0] = [marker.function for marker in markers if type(marker) is Before]
    found.after[:0] = [marker.function for marker in markers if type(marker) is After]
    for marker in markers:
        if type(marker) is Codec:
            _set_codec(found, marker)


def class_codec(annotation: Any) -> Codec | None:
    """The `__tercel_codec__` of a class, with the arguments of a generic one put into its wire."""
    cls = get_origin(annotation) or annotation
    for owner in cls.__mro__:
        if "__tercel_codec__" in vars(owner):
            break
    else:
        return None
    codec = vars(owner)["__tercel_codec__"]
    if codec is None:
        return None
    if type(codec) is not Codec:
        raise TypeError(
            f"`{owner.__qualname__}.__tercel_codec__` must be a `tercel.Codec` or None, "
            f"got `{type(codec).__name__}`"
        )
    wire = in_class(codec.wire, owner, annotation)
    return codec if wire is codec.wire else Codec(wire, codec.decode, codec.encode)


def _unwrap(found: Resolved, aliases: list[Any]) -> None:
    """`aliases` are those entered since the last container."""
    while True:
        bare = found.bare
        if type(bare) is type or isinstance(bare, StructMeta):
            return
        origin = get_origin(bare)
        if origin is Annotated:
            _add_markers(found, bare.__metadata__)
            found.bare = bare.__origin__
        elif origin is typing.Final:
            found.bare = get_args(bare)[0]
        elif isinstance(bare, NewType):
            found.bare = bare.__supertype__
        elif is_typing_form(type(origin or bare), "TypeAliasType"):
            if bare in aliases:
                raise TypeError(f"Type alias `{bare!r}` refers to itself outside any container")
            aliases.append(bare)
            found.alias = bare
            found.bare = _alias_value(bare, origin or bare)
        else:
            return


def _collect_constraints(found: Resolved, inherited: dict[str, Any], written: Any) -> None:
    constraints = found.constraints = dict(inherited)
    for meta in found.metas:
        for name in *CONSTRAINTS, "epoch", "strict":
            if (value := getattr(meta, name)) is None:
                continue
            if name in constraints:
                raise TypeError(
                    f"Multiple `Meta` annotations setting `{name}` found, "
                    f"type `{written!r}` is invalid"
                )
            constraints[name] = value
    found.strict = constraints.pop("strict", None)
    for strict, inclusive in ("gt", "ge"), ("lt", "le"):
        if strict in constraints and inclusive in constraints:
            raise TypeError(
                f"Cannot set both `{strict}` and `{inclusive}` on the same annotated type, "
                f"type `{written!r}` is invalid"
            )


def _check_constraints(constraints: dict[str, Any], kind: str, written: Any) -> None:
    for name, (kinds, wanted) in _CONSTRAINED.items():
        if name in constraints and kind not in kinds:
            raise TypeError(f"Can only set `{name}` on {wanted} - type `{written!r}` is invalid")


def _take_epoch(found: Resolved, written: Any) -> None:
    """An epoch passes through a union as the constraints do, but is not one of them."""
    found.epoch = found.constraints.pop("epoch", found.epoch)
    if found.epoch and found.codec:
        raise TypeError(
            "`epoch` and a `Codec` both say what messages hold; put `epoch` inside the codec's "
            f"`wire` - type `{written!r}` is invalid"
        )
    if found.epoch and found.constraints.get("tz") is False:
        raise TypeError(
            f"A datetime with an `epoch` is in UTC, so `tz=False` cannot hold - "
            f"type `{written!r}` is invalid"
        )


def _class_kind(cls: type) -> str:
    if type(cls).__hash__ is not None and cls in _KINDS:
        return _KINDS[cls]
    if isinstance(cls, StructMeta):
        return "struct"
    module, name = getattr(cls, "__module__", ""), cls.__name__
    if (module, name) in _NAMED_KINDS and getattr(sys.modules.get(module), name, None) is cls:
        return _NAMED_KINDS[module, name]
    if module in _FORMAT_MODULES and not issubclass(cls, dict):
        return "native"
    if isinstance(cls, enum.EnumMeta):
        return "enum"
    if is_typeddict(cls):
        return "typeddict"
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        return "namedtuple"
    if hasattr(cls, "__dataclass_fields__") or hasattr(cls, "__attrs_attrs__"):
        return "dataclass"
    return "custom"


def _literal_values(literal: Any) -> tuple[Any, ...]:
    values = get_args(literal)
    if not values:
        raise TypeError(f"Literal types must have at least one item, {literal!r} is invalid")
    if any(type(value) not in (types.NoneType, bool, int, str) for value in values):
        raise TypeError(
            "Literal may only contain None/booleans/integers/strings - "
            f"{literal!r} is not supported"
        )
    return values


def _classify(found: Resolved) -> None:
    bare = types.NoneType if found.bare is None else found.bare
    origin = get_origin(bare)
    cls = origin or bare
    if is_typing_form(bare, "Any"):
        found.kind = "any"
        return
    if is_typing_form(origin, "Literal"):
        found.kind, found.args = "literal", _literal_values(bare)
        return
    if not isinstance(cls, type):
        raise unsupported(bare)
    found.cls, found.kind = cls, _class_kind(cls)
    found.codec = found.codec or class_codec(bare)
    # `typing.Tuple` has an origin but no `__args__`, unlike `tuple[()]`.
    args = getattr(bare, "__args__", None) if origin else None
    if found.kind == "tuple" and args is not None:
        if len(args) == 2 and args[1] is ...:
            found.args = args[:1]
        else:
            found.kind, found.args = "fixed_tuple", args
    elif found.kind in ARRAYS or found.kind in MAPS:
        count = 2 if found.kind in MAPS else 1
        found.args = (Any,) * count if args is None else args
        if len(found.args) != count:
            raise unsupported(bare)
    elif found.kind in MODELS and origin:
        _check_finite(bare)
        found.bare = as_typing_alias(bare)


def _type_variable_bound(variable: TypeVar) -> Any:
    if variable.__constraints__:
        raise TypeError(
            f"Unbound TypeVar `{variable!r}` has constraints `{variable.__constraints__!r}` - "
            "constraints are currently unsupported. If possible, either explicitly bind the "
            "parameter, or use `bound` instead of constraints."
        )
    if variable.__bound__ is None:
        return Any
    return evaluate({"": variable.__bound__}, variable.__module__, {})[""]


def _resolve(
    annotation: Any, aliases: list[Any], inherited: dict[str, Any], written: Any
) -> Resolved:
    """`inherited` are the constraints on a union around this, and `written` is what to blame."""
    found = Resolved(annotation)
    _unwrap(found, aliases)
    if found.metas or inherited:
        _collect_constraints(found, inherited, written)
    if isinstance(found.bare, TypeVar):
        _check_constraints(found.constraints, "any", written)
        inner = resolve(_type_variable_bound(found.bare))
    elif get_origin(found.bare) in (typing.Union, types.UnionType):
        members = [member for member in get_args(found.bare) if member is not UnsetType]
        if sum(member is not types.NoneType for member in members) != 1:
            _check_constraints(found.constraints, "union", written)
        for member in members:
            passed = {} if member is types.NoneType else found.constraints
            found.members.append(
                _resolve(member, aliases.copy(), passed, written if passed else member)
            )
        if len(members) > 1:
            found.kind = "union"
            found.constraints.pop("epoch", None)
            return found
        inner = found.members[0]
    else:
        _classify(found)
        if found.constraints:
            _check_constraints(found.constraints, found.kind, written)
            _take_epoch(found, written)
        return found
    if found.codec:
        _set_codec(inner, found.codec)
        _take_epoch(inner, written)
    inner.before += found.before
    inner.after += found.after
    inner.strict = inner.strict if found.strict is None else found.strict
    inner.metas = found.metas + inner.metas
    inner.untagged |= found.untagged
    inner.alias = inner.alias or found.alias
    return inner


def resolve(annotation: Any) -> Resolved:
    """Raises TypeError for what is no type, and for constraints that do not suit it."""
    return _resolve(annotation, [], {}, annotation)
