"""What one annotation means, once its wrappers are off. Plans, `inspect` and schemas start here."""

from __future__ import annotations

import collections.abc as abc
import enum
import types
import typing
from typing import Annotated, Any, Generic, NewType, TypeVar, get_args, get_origin

from .._core import formats
from .._meta import CONSTRAINTS, After, Before, Codec, Meta, Untagged
from .._struct import StructMeta, UnsetType
from .annotations import (
    as_typing_alias,
    bind,
    default_of,
    evaluate,
    in_class,
    is_typeddict,
    is_typing_form,
    rewrite,
    substitute,
)
from .kinds import ARRAYS, KINDS, MAPS, MODELS, SETTING_TARGETS, impersonated, kind_of_class

_V = TypeVar("_V")

_FORMAT_MODULES = tuple(f"tercel.{name}" for name in formats)
_OWN_MARKERS = (Meta, Before, After, Codec, type(Untagged), str, types.NoneType)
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
    - `checks` are the functions for those of other libraries' constraints that are not among
      `constraints`, and `ignored` has a warning for each marker that has no effect.
    - `alias` is the innermost alias on the way, by which alone a cycle needs no class.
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
        self.other_markers: list[Any] = []
        self.checks: list[abc.Callable[[Any], Any]] = []
        self.ignored: list[str] = []
        self.untagged = False
        self.takes_unset = False
        self.alias: Any = None

    @property
    def is_wrapped(self) -> bool:
        """Whether decoding it calls functions on the way in or out."""
        return bool(self.before or self.after or self.checks or self.codec)


def _untagged_orders(annotation: Any) -> abc.Iterator[Any]:
    """What equality overlooks, since to typing `A | B` is `B | A`."""
    arguments = annotation if type(annotation) is tuple else get_args(annotation)
    if any(argument is Untagged for argument in arguments):
        yield get_args(arguments[0])
    for argument in arguments:
        if argument is not None and not isinstance(argument, type):
            yield from _untagged_orders(argument)


class Memo(Generic[_V]):
    """A table keyed by annotations, which need not be hashable."""

    def __init__(self) -> None:
        self._hashable: dict[Any, _V] = {}
        self._others: list[tuple[Any, _V]] = []

    def get(self, key: Any) -> _V | None:
        key = key, *_untagged_orders(key)
        try:
            return self._hashable.get(key)
        except TypeError:
            return next((value for other, value in self._others if other == key), None)

    def add(self, key: Any, value: _V) -> None:
        key = key, *_untagged_orders(key)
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


def _implicit_alias_value(reference: Any) -> Any:
    """What the name inside an alias such as `Tree = int | list["Tree"]` stands for."""
    value = evaluate({"": reference.__forward_arg__}, reference.__forward_module__, {})[""]
    if getattr(value, "__parameters__", None):
        raise TypeError(
            f"The generic alias `{reference.__forward_arg__}` refers to itself in quotes, where "
            "its arguments are lost. Declare it with `type`, or with `TypeAliasType`"
        )
    return value


def _check_reference(part: Any) -> Any:
    if isinstance(part, typing.ForwardRef) and part.__forward_module__:
        _implicit_alias_value(part)
    return part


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
    found.other_markers[:0] = [marker for marker in markers if type(marker) not in _OWN_MARKERS]
    for marker in markers:
        if type(marker) is Codec:
            _set_codec(found, marker)


def class_codec(annotation: Any) -> Codec | None:
    """The `__tercel_codec__` of a class, with the arguments of a generic one put into its wire."""
    cls = annotation if isinstance(annotation, type) else get_origin(annotation)
    if not hasattr(cls, "__tercel_codec__"):
        return None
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


def _enter_alias(found: Resolved, aliases: list[Any]) -> None:
    if found.bare in aliases:
        raise TypeError(f"Type alias `{found.bare!r}` refers to itself outside any container")
    aliases.append(found.bare)
    found.alias = found.bare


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
            _enter_alias(found, aliases)
            found.bare = _alias_value(bare, origin or bare)
        elif isinstance(bare, typing.ForwardRef) and bare.__forward_module__:
            _enter_alias(found, aliases)
            found.bare = _implicit_alias_value(bare)
        elif isinstance(bare, TypeVar) and (default := default_of(bare)):
            found.bare = default[0]
        elif is_typing_form(bare, "LiteralString"):
            found.bare = str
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
    for name, wanted in SETTING_TARGETS.items():
        if name in constraints and name not in KINDS[kind].settings:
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
    if isinstance(cls, StructMeta):
        return "struct"
    if kind := kind_of_class(cls):
        return kind
    module = getattr(cls, "__module__", "")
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
    for value in values:
        if isinstance(value, enum.Enum) and class_codec(type(value)):
            raise TypeError(f"`{type(value).__name__}` has a codec - {literal!r} is not supported")
    held = [value._value_ if isinstance(value, enum.Enum) else value for value in values]
    if any(type(value) not in (types.NoneType, bool, int, str) for value in held):
        raise TypeError(
            "Literal may only contain None/booleans/integers/strings - "
            f"{literal!r} is not supported"
        )
    return values


def _tuple_items(bare: Any) -> tuple[Any, ...]:
    """The arguments of a tuple, with those of the tuples that are unpacked in it."""
    items: list[Any] = []
    for item in bare.__args__:
        if is_typing_form(get_origin(item), "Unpack"):
            (inner,) = get_args(item)
        elif getattr(item, "__unpacked__", False) is True:
            inner = item
        else:
            items.append(item)
            continue
        if isinstance(inner, typing.TypeVarTuple):
            default = default_of(inner)
            inner = tuple[default[0]] if default else tuple[Any, ...]  # type: ignore[valid-type]
        if get_origin(inner) is not tuple:
            raise unsupported(bare)
        items += _tuple_items(inner)
    if any(item is ... for item in items) and (len(items) != 2 or items[0] is ...):
        raise TypeError(
            "A tuple may have fixed items or any number of one type, but not both - "
            f"type `{bare!r}` is not supported"
        )
    return tuple(items)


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
    cls = impersonated(cls) or cls
    found.cls, found.kind = cls, _class_kind(cls)
    found.codec = found.codec or class_codec(bare)
    # `typing.Tuple` has an origin but no `__args__`, unlike `tuple[()]`.
    args = getattr(bare, "__args__", None) if origin else None
    if found.kind == "tuple" and args is not None:
        args = _tuple_items(bare)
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


def pass_strict(found: Resolved, strict: bool | None) -> None:
    """Sets it on an annotation and its members, but for those that have their own."""
    if found.strict is None:
        found.strict = strict
    if found.strict is not None:
        for member in found.members:
            pass_strict(member, found.strict)


def _wrap(inner: Resolved, outer: Resolved, written: Any) -> Resolved:
    """Gives `inner` the markers of an annotation that stands for nothing else."""
    if outer.codec:
        _set_codec(inner, outer.codec)
        _take_epoch(inner, written)
    inner.before += outer.before
    inner.after += outer.after
    inner.strict = inner.strict if outer.strict is None else outer.strict
    inner.metas = outer.metas + inner.metas
    inner.untagged |= outer.untagged
    inner.takes_unset |= outer.takes_unset
    inner.alias = inner.alias or outer.alias
    return inner


def _resolve_union(found: Resolved, aliases: list[Any], written: Any) -> Resolved:
    members = [member for member in get_args(found.bare) if member is not UnsetType]
    found.takes_unset = UnsetType in get_args(found.bare)
    if any(isinstance(member, TypeVar) for member in members):
        # The variable may take everything, and then nothing else looks at the other members.
        rewrite(found.bare, _check_reference)
    if sum(member is not types.NoneType for member in members) != 1:
        _check_constraints(found.constraints, "union", written)
    for member in members:
        passed = {} if member is types.NoneType else found.constraints
        found.members.append(
            _resolve(member, aliases.copy(), passed, written if passed else member)
        )
    if len(members) == 1:
        return _wrap(found.members[0], found, written)
    found.kind = "union"
    found.takes_unset |= any(member.takes_unset for member in found.members)
    _take_epoch(found, written)
    found.epoch = None
    return found


def _resolve(
    annotation: Any, aliases: list[Any], inherited: dict[str, Any], written: Any
) -> Resolved:
    """`inherited` are the constraints on a union around this, and `written` is what to blame."""
    found = Resolved(annotation)
    _unwrap(found, aliases)
    others = found.other_markers
    if found.metas or inherited:
        _collect_constraints(found, inherited, written)
    if isinstance(found.bare, TypeVar):
        _check_constraints(found.constraints, "any", written)
        found = _wrap(resolve(_type_variable_bound(found.bare)), found, written)
    elif get_origin(found.bare) in (typing.Union, types.UnionType):
        found = _resolve_union(found, aliases, written)
    else:
        _classify(found)
        if found.constraints:
            _check_constraints(found.constraints, found.kind, written)
            _take_epoch(found, written)
    if others:
        from .foreign import add_markers

        add_markers(found, others)
    if found.members:
        pass_strict(found, None)
    return found


def resolve(annotation: Any) -> Resolved:
    """Raises TypeError for what is no type, and for constraints that do not suit it."""
    return _resolve(annotation, [], {}, annotation)


def leaves(found: Resolved, *, through_untagged: bool = False) -> abc.Iterator[Resolved]:
    """The members of a union and of the plain unions in it, or else the annotation itself."""
    for member in found.members if found.kind == "union" else [found]:
        is_plain = not member.is_wrapped and (through_untagged or not member.untagged)
        if member.kind == "union" and is_plain:
            yield from leaves(member, through_untagged=through_untagged)
        else:
            yield member
