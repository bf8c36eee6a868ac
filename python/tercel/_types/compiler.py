"""The type compiler: from an annotation to the plan that the C decoder runs."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, Never, NoReturn, cast

from .._struct import NODEFAULT
from . import enums, nodes, unions
from .adapted import adapter_for
from .fields import ModelField, computed_keys, fields_of, initializers, other_items_of
from .flattening import check_keys, part_of
from .kinds import ARRAYS, MAPS, MODELS, SCALARS
from .leaf_nodes import (
    choice,
    class_bounds,
    constraints_of,
    either,
    literal_nodes,
    native_or_text,
    subclass_check,
)
from .resolve import Memo, Resolved, pass_strict, resolve
from .union_nodes import UnionCompiler

Hook = Callable[[Any], Any]

# What compiling raises for an annotation that cannot be decoded.
_REFUSALS = (TypeError, ValueError, NameError, NotImplementedError)


def _ignored_markers(found: Resolved) -> Iterator[str]:
    yield from found.ignored
    for member in found.members:
        yield from _ignored_markers(member)


def _may_recur(found: Resolved) -> bool:
    """Whether it may contain itself with no model between."""
    return bool(found.alias is not None or found.codec or any(map(_may_recur, found.members)))


def _abstract_class(found: Resolved) -> type | None:
    return None if found.cls.__module__ == "builtins" else cast(type, found.cls)


def _warn(message: str) -> None:
    """Blames the nearest caller outside tercel."""
    import warnings

    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "tercel":
        level, frame = level + 1, frame.f_back
    warnings.warn(message, UserWarning, stacklevel=level)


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

    def _note_ignored(self, messages: Iterable[str]) -> None:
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
        if found.ignored or found.members:
            self._note_ignored(_ignored_markers(found))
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
            return nodes.Scalar(kind, constraints_of(found), strict=strict, epoch=epoch)
        if kind in MODELS:
            return self._model(found)
        if kind in ARRAYS:
            item = self._node(found.args[0], strict)
            return nodes.Array(kind, item, constraints_of(found), _abstract_class(found))
        if kind in MAPS:
            key, value = (self._node(argument, strict) for argument in found.args)
            return nodes.Map(key, value, constraints_of(found), kind, _abstract_class(found))
        if kind == "fixed_tuple":
            return nodes.FixedTuple([self._node(item, strict) for item in found.args])
        if kind == "enum":
            return self._enum(found)
        if kind == "literal":
            return either(list(literal_nodes([found]).values()))
        if kind == "union":
            return UnionCompiler(self._build, self._model, self._hook).compile(found)
        if kind == "native":
            return native_or_text(found)
        if kind == "custom":
            return self._custom(found)
        raise AssertionError(f"no node for the kind {kind!r}")

    def _enum(self, found: Resolved) -> nodes.Node:
        wire = enums.wire_of(found.cls, found.written)
        if wire in (int, str):
            return choice(enums.members_by_value(found.cls), found.cls, found.strict)
        values = Compiler().compile(wire) if self._hooks else self._node(wire, found.strict)
        return nodes.Coded(
            enums.member_finder(found.cls), values, nodes.Custom(found.cls, found.cls)
        )

    def _custom(self, found: Resolved) -> nodes.Node:
        try:
            adapter = adapter_for(found.bare)
            if adapter is None:
                custom = nodes.Custom(found.bare, found.cls)
                bases = class_bounds(found)
                return nodes.Check(subclass_check(bases), custom) if bases else custom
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


def compile_plan(annotation: Any, type_hooks: Mapping[type, Hook] | None) -> nodes.Node:
    """Raises TypeError for an annotation that cannot be decoded. Every format takes the same."""
    return Compiler(type_hooks).compile(annotation)
