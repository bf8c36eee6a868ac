"""The type compiler: from an annotation to the plan that the C decoder runs."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NoReturn, cast

from .._meta import BOUNDS
from .._struct import NODEFAULT
from . import nodes
from .adapted import adapter_for
from .fields import fields_of, initializers
from .resolve import ARRAYS, MAPS, MODELS, Memo, Resolved, resolve
from .unions import conflict, enum_members

Hook = Callable[[Any], Any]

_INT64 = range(-(2**63), 2**63)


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
    if not found.constraints:
        return None
    settings = dict(found.constraints)
    for name, value in found.constraints.items():
        if name == "pattern":
            settings[name] = re.compile(value)
        elif name in BOUNDS and found.kind == "int":
            settings[name] = _int_bound(name, value)
        elif name in BOUNDS:
            # By way of its digits, the bound 0.1 is one tenth to a Decimal.
            settings[name] = found.cls(repr(value) if type(value) is float else value)
    return nodes.Constraints(**settings)


def _choice(members: dict[Any, Any], cls: type | None = None) -> nodes.Choice:
    if any(type(value) is int and value not in _INT64 for value in members):
        raise NotImplementedError(
            "Integer values > (2**63 - 1) are not currently supported for Enum/Literal/integer "
            "tags. If you need this feature, please open an issue on GitHub."
        )
    return nodes.Choice(members, cls)


def _leaves(found: Resolved, *, keep_untagged: bool = False) -> Iterator[Resolved]:
    """The members of a union and of the unions in it."""
    for member in found.members:
        if member.kind == "union" and not (keep_untagged and member.untagged):
            yield from _leaves(member, keep_untagged=keep_untagged)
        else:
            yield member


def _has_alias(found: Resolved) -> bool:
    return found.alias is not None or any(map(_has_alias, found.members))


def _is_untagged(found: Resolved) -> bool:
    return found.kind == "union" and found.untagged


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
    """Compiles annotations that may share classes."""

    def __init__(self, type_hooks: Mapping[type, Hook] | None = None) -> None:
        self._hooks = type_hooks or {}
        self._models: Memo[nodes.Model] = Memo()
        self._aliased: Memo[nodes.Ref] = Memo()
        # Fields are filled in by a loop, so that a long chain of classes needs no deep recursion.
        self._unfilled: list[tuple[Resolved, nodes.Model]] = []
        self._to_keep: list[nodes.Model] = []

    def compile(self, annotation: Any) -> nodes.Node:
        root = self._whole(annotation)
        # Only now is every node that they lead to finished.
        while self._to_keep:
            _keep_model(self._to_keep.pop())
        return root

    def _whole(self, annotation: Any) -> nodes.Node:
        waiting = len(self._unfilled)
        root = self._node(annotation)
        while len(self._unfilled) > waiting:
            self._fill(*self._unfilled.pop())
        return root

    def _fill(self, found: Resolved, model: nodes.Model) -> None:
        place = found.cls.__qualname__
        try:
            for field in fields_of(found):
                place = f"{found.cls.__qualname__}.{field.name}"
                model.fields.append(
                    nodes.Field(
                        field.name,
                        self._node(field.annotation),
                        key=field.key,
                        required=field.required,
                        default=nodes.MISSING if field.default is NODEFAULT else field.default,
                        factory=None if field.factory is NODEFAULT else field.factory,
                    )
                )
                extra = field.name == getattr(found.cls, "__struct_extra__", None)
                if extra and model.fields[-1].node.kind != "dict":
                    raise TypeError(f"An `extra` field must be a dict, not `{field.annotation!r}`")
        except (TypeError, ValueError, NameError, NotImplementedError) as error:
            error.add_note(f"in `{place}`")
            raise

    def _node(self, annotation: Any) -> nodes.Node:
        found = resolve(annotation)
        if not _has_alias(found):
            return self._build(found)
        if ref := self._aliased.get(annotation):
            return ref.target or ref
        ref = nodes.Ref()
        self._aliased.add(annotation, ref)
        ref.target = self._build(found)
        return ref.target

    def _hook(self, found: Resolved) -> Hook | None:
        if not self._hooks or found.cls is None:
            return None
        return next((self._hooks[cls] for cls in found.cls.__mro__ if cls in self._hooks), None)

    def _build(self, found: Resolved) -> nodes.Node:
        hook = self._hook(found)
        return self._build_unhooked(found) if hook is None else nodes.Hooked(hook)

    def _build_unhooked(self, found: Resolved) -> nodes.Node:
        kind = cast(Any, found.kind)
        if kind in MODELS:
            return self._model(found)
        if kind in ARRAYS:
            return nodes.Array(kind, self._node(found.args[0]), _constraints(found))
        if kind in MAPS:
            key, value = map(self._node, found.args)
            return nodes.Map(key, value, _constraints(found), kind)
        if kind == "fixed_tuple":
            return nodes.FixedTuple([self._node(item) for item in found.args])
        if kind == "enum":
            return _choice(enum_members(found.cls, found.written), found.cls)
        if kind == "literal":
            return _either(self._merge([found]))
        if kind == "union":
            return self._untagged(found) if found.untagged else self._union(found)
        if kind == "native":
            return nodes.Native(found.cls, getattr(found.cls, "_label", found.cls.__name__))
        if kind == "custom":
            return self._custom(found)
        return nodes.Scalar(kind, _constraints(found))

    def _model(self, found: Resolved) -> nodes.Model:
        keeps = found.bare is found.cls and not self._hooks
        if model := self._models.get(found.bare) or (keeps and _kept_model(found.cls)):
            return model
        model = nodes.Model(cast(Any, found.kind), found.cls)
        if found.kind == "dataclass":
            model.pre_init, model.post_init = initializers(found.cls)
        self._models.add(found.bare, model)
        self._unfilled.append((found, model))
        if keeps:
            self._to_keep.append(model)
        return model

    def _custom(self, found: Resolved) -> nodes.Custom:
        saved = self._models.copy(), self._aliased.copy(), self._unfilled[:], self._to_keep[:]
        try:
            adapter = adapter_for(found)
            if adapter is None:
                return nodes.Custom(found.bare, found.cls)
            # An array's numbers are no objects, so `type_hooks` do not see them.
            wire = (self if adapter.array is None else Compiler())._whole(adapter.annotation)
        except (TypeError, ValueError, NameError, NotImplementedError) as error:
            # A `dec_hook` may yet know what to do with a deque of what tercel cannot decode.
            self._models, self._aliased, self._unfilled, self._to_keep = saved
            reason = str(error)

            def refuse(value: object) -> NoReturn:
                raise TypeError(reason)

            return nodes.Custom(found.bare, found.cls, nodes.Scalar("any"), refuse)
        return nodes.Custom(found.bare, found.cls, wire, adapter.build, adapter.array)

    def _untagged(self, found: Resolved) -> nodes.Node:
        members = list(_leaves(found))
        tried = [self._build(member) for member in members if member.kind != "none"]
        if len(tried) == len(members):
            return _first_of(tried)
        return nodes.Union([_first_of(tried), nodes.Scalar("none")])

    def _check_union(self, found: Resolved, members: list[Resolved]) -> None:
        # A hook stands in for a custom type, and takes what the other members leave.
        hooked = [m for m in members if m.kind == "custom" and self._hook(m)]
        plain = [m for m in members if m not in hooked and not _is_untagged(m)]
        groups = [list(_leaves(member)) for member in members if _is_untagged(member)]
        trials = [plain, hooked + [member for member in plain if member.kind == "custom"]]
        for index, group in enumerate(groups):
            rivals = [rival for other in groups[:index] for rival in other]
            trials += [[*plain, member] for member in group]
            trials += [[rival, member] for member in group for rival in rivals]
        for trial in trials:
            if reason := conflict(trial, found.written):
                error = TypeError(f"{reason} - type `{found.written!r}` is not supported")
                error.add_note("`Annotated[A | B, tercel.Untagged]` takes the first that fits.")
                raise error

    def _union(self, found: Resolved) -> nodes.Node:
        members = list(_leaves(found, keep_untagged=True))
        self._check_union(found, members)
        if any(member.kind == "any" for member in members):
            return nodes.Scalar("any")
        # As in msgspec, Raw gives way to any other member.
        return _either(self._merge([m for m in members if m.kind != "raw"] or members))

    def _merge(self, members: list[Resolved]) -> list[nodes.Node]:
        """One node for each encoded form. Literals and scalars of one kind may overlap."""
        merged: list[nodes.Node] = []
        scalars: dict[str, list[nodes.Node]] = {}
        literals: dict[str, dict[Any, Any]] = {}
        alone = sum(member.kind != "none" for member in members) == 1
        for member in members:
            if member.kind == "literal":
                for value in member.args:
                    if value is None:
                        scalars["none"] = [nodes.Scalar("none")]
                    else:
                        literals.setdefault(type(value).__name__, {})[value] = value
            elif hook := self._hook(member):
                needless = alone or member.kind == "custom"
                merged.append(
                    nodes.Hooked(hook, None if needless else self._build_unhooked(member))
                )
            elif isinstance(node := self._build_unhooked(member), nodes.Scalar):
                scalars.setdefault(node.kind, []).append(node)
            elif node not in merged:
                merged.append(node)
        for kind, values in literals.items():
            scalars.setdefault(kind, []).insert(0, _choice(values))
        for alike in scalars.values():
            widest = [n for n in alike if isinstance(n, nodes.Scalar) and n.constraints is None]
            merged.append(widest[0] if widest else _first_of(alike))
        return merged


def compile_plan(annotation: Any, type_hooks: Mapping[type, Hook] | None) -> nodes.Node:
    """Raises TypeError for an annotation that cannot be decoded. Every format takes the same."""
    return Compiler(type_hooks).compile(annotation)
