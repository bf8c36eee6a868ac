"""The type compiler: from an annotation to the plan that the C decoder runs."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, Never, NoReturn, cast, get_args

from .._errors import Invalid
from .._meta import BOUNDS
from .._struct import NODEFAULT
from . import enums, nodes, unions
from .adapted import adapter_for, encoder_for
from .discriminators import Discriminator, Indistinct
from .fields import ModelField, computed_keys, fields_of, initializers, other_items_of
from .flattening import check_keys, part_of
from .kinds import ARRAYS, MAPS, MODELS, SCALARS
from .resolve import Memo, Resolved, leaves, pass_strict, resolve

Hook = Callable[[Any], Any]

_INT64 = range(-(2**63), 2**63)
# What compiling raises for an annotation that cannot be decoded.
_REFUSALS = (TypeError, ValueError, NameError, NotImplementedError)


def _int_bound(name: str, bound: Any) -> int:
    whole = int(bound)
    if whole != bound:
        raise TypeError(f"{type(bound).__name__!r} object cannot be interpreted as an integer")
    if whole not in _INT64:
        raise ValueError(
            "Integer bounds constraints (`ge`, `le`, ...) that don't fit in an int64 are currently "
            "not supported. If you need this feature, please open an issue on GitHub"
        )
    if name == "gt" and whole == _INT64[-1]:
        raise ValueError("gt >= 2**63 - 1 is not supported")
    if name == "lt" and whole == _INT64[0]:
        raise ValueError("lt <= -2**63 is not supported")
    return whole


def _constraints(found: Resolved) -> nodes.Constraints | None:
    """With each bound in the annotation's own kind of number."""
    settings = dict(found.constraints)
    if settings.get("finite") is False:
        del settings["finite"]
    if not settings:
        return None
    for name, value in found.constraints.items():
        if name == "pattern":
            settings[name] = re.compile(value)
        elif name in BOUNDS and found.kind == "int":
            settings[name] = _int_bound(name, value)
        elif name in BOUNDS:
            # By way of its digits, the bound 0.1 is one tenth to a Decimal.
            settings[name] = found.cls(repr(value) if type(value) is float else value)
    return nodes.Constraints(**settings)


def _choice(members: dict[Any, Any], cls: type | None, strict: bool | None) -> nodes.Choice:
    if any(type(value) is int and value not in _INT64 for value in members):
        raise NotImplementedError(
            "Integer values > (2**63 - 1) are not currently supported for Enum/Literal/integer "
            "tags. If you need this feature, please open an issue on GitHub."
        )
    return nodes.Choice(members, cls, strict=strict)


def _literal_nodes(literals: list[Resolved]) -> dict[str, nodes.Node]:
    """One for each form among their values."""
    by_form: dict[str, dict[Any, Any]] = {}
    for value in (value for literal in literals for value in literal.args):
        held = enums.encoded(value)
        results = by_form.setdefault("none" if held is None else type(held).__name__, {})
        if type(results.setdefault(held, value)) is not type(value) or held is None is not value:
            raise TypeError(f"Messages cannot tell the literal {value!r} from {held!r}")
    strict = next((literal.strict for literal in literals if literal.strict is not None), None)
    return {
        form: nodes.Scalar("none", strict=strict)
        if form == "none"
        else _choice(results, None, strict)
        for form, results in by_form.items()
    }


def _widest(alike: list[nodes.Node]) -> nodes.Node | None:
    """The one that takes whatever any of them takes, with the same result."""
    for node in alike:
        if isinstance(node, nodes.Choice):
            if any(value is not result for value, result in node.members.items()):
                return None
        elif not isinstance(node, nodes.Scalar) or node.strict is not alike[0].strict:
            return None
    return next((n for n in alike if isinstance(n, nodes.Scalar) and not n.constraints), None)


def _is_plain(found: Resolved, kind: str) -> bool:
    return found.kind == kind and not found.is_wrapped


def _ignored_markers(found: Resolved) -> Iterator[str]:
    yield from found.ignored
    for member in found.members:
        yield from _ignored_markers(member)


def _native(found: Resolved) -> nodes.Native:
    return nodes.Native(found.cls, getattr(found.cls, "_label", found.cls.__name__))


def _has_text(found: Resolved) -> bool:
    return found.kind == "native" and encoder_for(found.cls) is str


def _class_bounds(found: Resolved) -> tuple[type, ...]:
    """The classes in `type[A | B]`."""
    if found.cls is not type or not get_args(found.bare):
        return ()
    bounds = tuple(member.cls for member in leaves(resolve(get_args(found.bare)[0])))
    return bounds if all(bounds) else ()


def _may_recur(found: Resolved) -> bool:
    """Whether it may contain itself with no model between."""
    return bool(found.alias is not None or found.codec or any(map(_may_recur, found.members)))


def _is_untagged(found: Resolved) -> bool:
    return found.kind == "union" and found.untagged and not found.codec


def _abstract_class(found: Resolved) -> type | None:
    return None if found.cls.__module__ == "builtins" else cast(type, found.cls)


def _subclass_check(bases: tuple[type, ...]) -> Hook:
    def check(cls: type) -> type:
        if not issubclass(cls, bases):
            names = " | ".join(base.__qualname__ for base in bases)
            raise Invalid(f"Expected a subclass of `{names}`", "is_subclass_of")
        return cls

    return check


def _by_class(functions: dict[type, list[Hook]]) -> Hook:
    """Calls those of the value's class."""

    def call(value: Any) -> Any:
        for function in next((functions[c] for c in type(value).__mro__ if c in functions), ()):
            value = function(value)
        return value

    return call


def _warn(message: str) -> None:
    """Blames the nearest caller outside tercel."""
    import warnings

    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "tercel":
        level, frame = level + 1, frame.f_back
    warnings.warn(message, UserWarning, stacklevel=level)


def _either(members: list[nodes.Node]) -> nodes.Node:
    return members[0] if len(members) == 1 else nodes.Union(members)


def _first_of(members: list[nodes.Node]) -> nodes.Node:
    return members[0] if len(members) == 1 else nodes.Untagged(members)


class _Kept:
    """A class's finished node, which the class itself holds so that the two die together."""

    def __init__(self, model: nodes.Model) -> None:
        self.model = model

    def __reduce__(self) -> tuple[Any, ...]:
        # A class that is pickled by value leaves it behind.
        return type(None), ()


def _kept_model(cls: Any) -> nodes.Model | None:
    kept = getattr(cls, "_tercel_plan", None)
    return kept.model if isinstance(kept, _Kept) and kept.model.cls is cls else None


def _keep_model(model: nodes.Model) -> None:
    with suppress(TypeError):
        type.__setattr__(model.cls, "_tercel_plan", _Kept(model))


class Compiler:
    """Compiles annotations that may share classes.

    An annotation's node has up to three layers. From the outside in, they are its markers
    (`_build`), a hook or a codec in place of its type (`_unmarked`), and its type (`_plain`).
    """

    def __init__(self, type_hooks: Mapping[type, Hook] | None = None) -> None:
        self._hooks = type_hooks or {}
        self._models: Memo[nodes.Model] = Memo()
        self._recurring: Memo[nodes.Ref] = Memo()
        # Fields are filled in by a loop, so that a long chain of classes needs no deep recursion.
        self._unfilled: list[tuple[Resolved, nodes.Model]] = []
        self._to_keep: list[nodes.Model] = []
        self._place = ""
        self._warnings: dict[str, None] = {}

    def compile(self, annotation: Any) -> nodes.Node:
        root = self._whole(lambda: self._node(annotation))
        messages, self._warnings = self._warnings, {}
        for message in messages:
            _warn(message)
        # Only now is every node that they lead to finished.
        while self._to_keep:
            _keep_model(self._to_keep.pop())
        return root

    def _whole(self, make: Callable[[], nodes.Node]) -> nodes.Node:
        waiting = len(self._unfilled)
        root = make()
        while len(self._unfilled) > waiting:
            self._fill(*self._unfilled.pop())
        return root

    def _attempt(self, make: Callable[[], nodes.Node]) -> nodes.Node:
        """Like `_whole`, but a failure leaves nothing behind."""
        saved = self._models.copy(), self._recurring.copy(), self._unfilled[:], self._to_keep[:]
        try:
            return self._whole(make)
        except _REFUSALS:
            self._models, self._recurring, self._unfilled, self._to_keep = saved
            raise

    def _note_ignored(self, messages: list[str]) -> None:
        for message in messages:
            self._warnings[f"In `{self._place}`: {message}" if self._place else message] = None

    # Models

    def _model(self, found: Resolved) -> nodes.Model:
        key = found.bare, found.strict
        keeps = found.bare is found.cls and not self._hooks and found.strict is None
        if model := self._models.get(key) or (keeps and _kept_model(found.cls)):
            return model
        model = nodes.Model(cast(Any, found.kind), found.cls)
        if found.kind == "dataclass":
            model.pre_init, model.post_init = initializers(found.cls)
        self._models.add(key, model)
        self._unfilled.append((found, model))
        if keeps:
            self._to_keep.append(model)
        return model

    def _fill(self, found: Resolved, model: nodes.Model) -> None:
        outer, self._place = self._place, found.cls.__qualname__
        try:
            if "pydantic" in sys.modules:
                from .foreign import ignored_validators

                self._note_ignored(ignored_validators(found.cls))
            fields = fields_of(found)
            model.ignored = list(computed_keys(found).values())
            if model.ignored or any(field.aliases or field.flatten for field in fields):
                check_keys(found)
            if (others := other_items_of(found)) is Never:
                model.closed = True
            elif others is not None:
                model.extra_items = nodes.Map(nodes.Scalar("str"), self._node(others, found.strict))
            for field in fields:
                self._place = f"{found.cls.__qualname__}.{field.name}"
                model.fields.append(self._field(found, field))
        except _REFUSALS as error:
            error.add_note(f"in `{self._place}`")
            raise
        finally:
            self._place = outer

    def _field(self, model: Resolved, field: ModelField) -> nodes.Field:
        found = resolve(field.annotation)
        node, part = self._resolved(field.annotation, found, model.strict), None
        if field.extra and found.is_wrapped:
            raise TypeError(
                "An `extra` field has no value of its own for a `Before`, an `After` or a codec to "
                "work on. Annotate its values, or use `__post_init__`"
            )
        if field.extra and node.kind != "dict":
            raise TypeError(f"An `extra` field must be a dict, not `{field.annotation!r}`")
        if field.flatten:
            part = part_of(model, field)
            pass_strict(part, model.strict)
            if self._hook(part):
                raise TypeError("A flattened Struct has no value of its own for `type_hooks`")
        return nodes.Field(
            field.name,
            node,
            key=field.key,
            required=field.required,
            default=nodes.MISSING if field.default is NODEFAULT else field.default,
            factory=None if field.factory is NODEFAULT else field.factory,
            takes_unset=found.takes_unset,
            aliases=field.aliases,
            secret=field.secret,
            part=self._model(part) if part else None,
            init_only=field.init_only,
        )

    # The layers

    def _node(self, annotation: Any, strict: bool | None = None) -> nodes.Node:
        """`strict` is that of the value around this one."""
        return self._resolved(annotation, resolve(annotation), strict)

    def _resolved(self, annotation: Any, found: Resolved, strict: bool | None) -> nodes.Node:
        pass_strict(found, strict)
        if not _may_recur(found):
            return self._build(found)
        if ref := self._recurring.get((annotation, strict)):
            return ref.target or ref
        ref = nodes.Ref()
        self._recurring.add((annotation, strict), ref)
        ref.target = self._build(found)
        return ref.target

    def _build(self, found: Resolved, *, in_union: bool = False) -> nodes.Node:
        self._note_ignored(list(_ignored_markers(found)))
        node = self._unmarked(found, in_union)
        for function in reversed(found.before):
            node = nodes.Before(function, node)
        for function in found.checks:
            node = nodes.Check(function, node)
        for function in found.after:
            node = nodes.After(function, node)
        return node

    def _hooked_class(self, found: Resolved) -> type | None:
        if not self._hooks or found.cls is None:
            return None
        return next((cls for cls in found.cls.__mro__ if cls in self._hooks), None)

    def _hook(self, found: Resolved) -> Hook | None:
        cls = self._hooked_class(found)
        return None if cls is None else self._hooks[cls]

    def _unmarked(self, found: Resolved, in_union: bool) -> nodes.Node:
        cls = self._hooked_class(found)
        if cls is None:
            return self._unhooked(found)
        if cls in (str, int, float) and found.kind in ("enum", "custom"):
            # The hook makes a plain value, which is not yet one of this class.
            return nodes.Before(self._hooks[cls], self._unhooked(found))
        claims_forms = in_union and (found.kind != "custom" or found.codec)
        return nodes.Hooked(self._hooks[cls], self._unhooked(found) if claims_forms else None)

    def _unhooked(self, found: Resolved) -> nodes.Node:
        if not found.codec:
            return self._plain(found)
        # This refuses a codec whose wire is its own class.
        list(unions.as_held(found, found.written))
        wire = self._node(found.codec.wire, found.strict)
        is_constrained = any(m.constraints or m.checks for m in found.members) or bool(
            found.constraints
        )
        return nodes.Coded(found.codec.decode, wire, self._target(found), is_constrained)

    def _target(self, found: Resolved) -> nodes.Node:
        """What a codec's results are. It may be a type that could not be decoded without one."""
        if found.kind in SCALARS:
            return self._plain(found)
        try:
            return self._attempt(lambda: self._plain(found))
        except _REFUSALS:
            if found.constraints:
                raise
            return nodes.Custom(found.bare, found.cls) if found.cls else nodes.Scalar("any")

    def _plain(self, found: Resolved) -> nodes.Node:
        kind, strict = found.kind, found.strict
        if kind in SCALARS:
            epoch = cast(Any, found.epoch)
            return nodes.Scalar(kind, _constraints(found), strict=strict, epoch=epoch)
        if kind in MODELS:
            return self._model(found)
        if kind in ARRAYS:
            item = self._node(found.args[0], strict)
            return nodes.Array(kind, item, _constraints(found), _abstract_class(found))
        if kind in MAPS:
            key, value = (self._node(argument, strict) for argument in found.args)
            return nodes.Map(key, value, _constraints(found), kind, _abstract_class(found))
        if kind == "fixed_tuple":
            return nodes.FixedTuple([self._node(item, strict) for item in found.args])
        if kind == "enum":
            return self._enum(found)
        if kind == "literal":
            return _either(list(_literal_nodes([found]).values()))
        if kind == "union":
            return self._untagged(found) if found.untagged else self._union(found)
        if kind == "native":
            native = _native(found)
            return nodes.Union([native, self._as_text(found)]) if _has_text(found) else native
        if kind == "custom":
            return self._custom(found)
        raise AssertionError(f"no node for the kind {kind!r}")

    def _enum(self, found: Resolved) -> nodes.Node:
        wire = enums.wire_of(found.cls, found.written)
        if wire in (int, str):
            return _choice(enums.members_by_value(found.cls), found.cls, found.strict)
        values = Compiler().compile(wire) if self._hooks else self._node(wire, found.strict)
        return nodes.Coded(
            enums.member_finder(found.cls), values, nodes.Custom(found.cls, found.cls)
        )

    def _as_text(self, native: Resolved) -> nodes.Node:
        """A format's own class, as the other formats hold it."""
        adapter = adapter_for(native.cls)
        assert adapter and adapter.decode
        return nodes.Coded(adapter.decode, nodes.Scalar("str"), _native(native))

    def _custom(self, found: Resolved) -> nodes.Node:
        try:
            adapter = adapter_for(found.bare)
            if adapter is None:
                custom = nodes.Custom(found.bare, found.cls)
                bases = _class_bounds(found)
                return nodes.Check(_subclass_check(bases), custom) if bases else custom
            # An array's numbers are no objects, so `type_hooks` do not see them; nor is the hook
            # for a scalar called again on behalf of its subclass.
            sees_hooks = adapter.array is None and not self._hook(found)
            compiler = self if sees_hooks else Compiler()
            wire = compiler._attempt(lambda: compiler._node(adapter.wire, found.strict))
        except _REFUSALS as error:
            # A `dec_hook` may yet know what to do with a deque of what tercel cannot decode.
            reason = str(error)

            def refuse(value: object) -> NoReturn:
                raise TypeError(reason)

            return nodes.Custom(found.bare, found.cls, nodes.Scalar("any"), refuse)
        return nodes.Custom(found.bare, found.cls, wire, adapter.decode, adapter.array)

    # Unions

    def _untagged(self, found: Resolved) -> nodes.Node:
        members = list(leaves(found, through_untagged=True))
        tried = [self._build(member) for member in members if not _is_plain(member, "none")]
        if len(tried) == len(members):
            return _first_of(tried)
        return nodes.Union([_first_of(tried), nodes.Scalar("none", strict=found.strict)])

    def _check_union(self, found: Resolved, members: list[Resolved], hint: str) -> None:
        # A hook stands in for a custom type, and takes what the other members leave.
        hooked = [m for m in members if m.kind == "custom" and not m.codec and self._hook(m)]
        plain = [m for m in members if m not in hooked and not _is_untagged(m)]
        groups = [list(leaves(m, through_untagged=True)) for m in members if _is_untagged(m)]
        trials = [plain, hooked + [m for m in plain if m.kind == "custom" and not m.codec]]
        for index, group in enumerate(groups):
            rivals = [rival for other in groups[:index] for rival in other]
            trials += [[*plain, member] for member in group]
            trials += [[rival, member] for member in group for rival in rivals]
        for trial in trials:
            if reason := unions.conflict(trial, found.written):
                because = f". A literal field cannot tell them apart: {hint}" if hint else ""
                error = TypeError(f"{reason} - type `{found.written!r}` is not supported{because}")
                error.add_note("`Annotated[A | B, tercel.Untagged]` takes the first that fits.")
                raise error

    def _union(self, found: Resolved) -> nodes.Node:
        members = list(leaves(found))
        takes_all = any(_is_plain(member, "any") for member in members)
        discriminator, hint = None, ""
        try:
            discriminator = None if takes_all else unions.discriminator_of(found)
        except Indistinct as error:
            hint = str(error)
        models = unions.object_models(found) if discriminator else []
        self._check_union(found, [m for m in members if m not in models[1:]], hint)
        if takes_all:
            return nodes.Scalar("any")
        # As in msgspec, Raw gives way to any other member.
        members = [member for member in members if not _is_plain(member, "raw")] or members
        structs = [m for m in members if m.kind == "struct" and not m.codec and m not in models]
        if len(structs) > 1 and any(struct.is_wrapped for struct in structs):
            models = structs
        others = self._merge([member for member in members if member not in models], found)
        return _either([*others, self._one_of(models, discriminator)] if models else others)

    def _one_of(self, models: list[Resolved], discriminator: Discriminator | None) -> nodes.Node:
        """The core chooses among bare models, so their markers go around the choice."""
        if any(map(self._hook, models)):
            raise TypeError("`type_hooks` cannot replace one of these models in a union")
        node: nodes.Node
        if discriminator is None:
            node = nodes.Union([self._model(model) for model in models])
        else:
            key, cases, other = discriminator
            node = nodes.Discriminated(
                key,
                [(value, self._model(model)) for value, model in cases],
                other and (other[0], self._model(other[1])),
            )
        classes = [model.cls for model in models]
        if any(
            m.is_wrapped and (m.kind == "typeddict" or classes.count(m.cls) > 1) for m in models
        ):
            raise TypeError(
                "The class of a value does not tell which member's `After` applies to it. "
                "Put the marker on the whole union"
            )
        if any(model.checks for model in models):
            node = nodes.Check(_by_class({model.cls: model.checks for model in models}), node)
        if any(model.after for model in models):
            node = nodes.After(_by_class({model.cls: model.after for model in models}), node)
        return node

    def _merge(self, members: list[Resolved], union: Resolved) -> list[nodes.Node]:
        """One node for each encoded form. Literals and scalars of one kind may overlap."""
        literals = _literal_nodes([member for member in members if _is_plain(member, "literal")])
        groups = [({form}, [node]) for form, node in literals.items()]
        in_union = sum(member.kind != "none" for member in members) > 1
        forms = {member: unions.forms_of(member, union.written) for member in members}
        texts = sum("str" in forms[member] or _has_text(member) for member in members)
        for member in members:
            if _is_plain(member, "literal"):
                continue
            if texts > 1 and _is_plain(member, "native") and not self._hook(member):
                node: nodes.Node = _native(member)
            else:
                node = self._build(member, in_union=in_union)
            claimed = {"none"} if _is_plain(member, "none") else forms[member] - {"array", "map"}
            if self._hook(member) or _is_untagged(member):
                claimed = set()
            alike = [group for group in groups if group[0] & claimed or node in group[1]]
            groups = [group for group in groups if group not in alike]
            tried = [other for group in alike for other in group[1] if other is not node]
            groups.append((claimed.union(*(group[0] for group in alike)), [*tried, node]))
        return [_widest(alike) or _first_of(alike) for _, alike in groups]


def compile_plan(annotation: Any, type_hooks: Mapping[type, Hook] | None) -> nodes.Node:
    """Raises TypeError for an annotation that cannot be decoded. Every format takes the same."""
    return Compiler(type_hooks).compile(annotation)
