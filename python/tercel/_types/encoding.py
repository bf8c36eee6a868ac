"""From annotations to forms, which tell the encoder where a value is not written as it is.

A form is a graph with only the parts of an annotation that lead to a codec, an epoch or, under
`type=`, a model. src/engine/encode/forms.h describes each kind. What cannot be evaluated has no
form, so its values are still encoded.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Never, TypeVar, get_args

from .adapted import adapter_for, is_pydantic_model
from .annotations import function_annotations, in_class, type_hints
from .fields import computed_keys, computed_of, fields_of, other_items_of
from .flattening import check_keys, part_of
from .kinds import ARRAYS, MAPS
from .resolve import Memo, Resolved, class_codec, resolve

_T = TypeVar("_T")

_NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


@dataclass(eq=False)
class _Node:
    """A form to be. It is kept if it `acts`, or leads to one that does."""

    kind: str = ""
    acts: bool = False
    cls: Any = None
    detail: Any = None
    parts: list[_Node] = field(default_factory=list)
    named: dict[str, _Node] = field(default_factory=dict)
    computed: list[tuple[str, str, _Node]] = field(default_factory=list)
    members: list[Resolved] = field(default_factory=list)

    def children(self) -> list[_Node]:
        return [*self.parts, *self.named.values(), *(node for _, _, node in self.computed)]


def _attempt(function: Callable[..., _T], *arguments: Any) -> _T | None:
    """None if an annotation cannot be evaluated, which may raise anything."""
    try:
        return function(*arguments)
    except (MemoryError, RecursionError):
        raise
    except (
        ArithmeticError,
        AttributeError,
        ImportError,
        LookupError,
        NameError,
        RuntimeError,
        SyntaxError,
        TypeError,
        ValueError,
    ):
        return None


def _field_names(model: Resolved) -> Iterable[str]:
    cls = model.cls
    if model.kind != "dataclass":
        return getattr(cls, "__struct_fields__" if model.kind == "struct" else "_fields", ())
    if hasattr(cls, "__dataclass_fields__"):
        return list(cls.__dataclass_fields__)
    return [attribute.name for attribute in cls.__attrs_attrs__]


def _hints_one_by_one(model: Resolved) -> dict[str, Any]:
    return {
        name: (_attempt(type_hints, model.bare, [name]) or {}).get(name, Any)
        for name in _field_names(model)
    }


def _computed_hint(model: Resolved, name: str) -> Any:
    owner = next(owner for owner in model.cls.__mro__ if name in vars(owner))
    hint = function_annotations(vars(owner)[name].fget).get("return", Any)
    return in_class(hint, owner, model.bare)


def _computed_hints(model: Resolved) -> dict[str, Any]:
    if (every := _attempt(computed_of, model)) is not None:
        return {each.name: each.annotation for each in every}
    return {name: _attempt(_computed_hint, model, name) or Any for name in computed_keys(model)}


def _literal_keys(member: Resolved) -> dict[str, tuple[Any, ...] | None]:
    """A TypedDict's required keys, with the values of those that are literals."""
    found = {}
    for each in _attempt(fields_of, member) or ():
        if each.required:
            value = _attempt(resolve, each.annotation)
            found[each.name] = value.args if value and value.kind == "literal" else None
    return found


def _fit(member: Resolved, keys: dict[str, tuple[Any, ...] | None], value: Any) -> int:
    """How well a value suits a member of a union: 0 for not at all."""
    best, cls = 1 << 20, type(value)
    if member.kind == "typeddict":
        fits = isinstance(value, Mapping) and all(
            name in value and (allowed is None or value[name] in allowed)
            for name, allowed in keys.items()
        )
        return best + len(keys) + sum(map(bool, keys.values())) if fits else 0
    if member.kind == "literal":
        return 2 * best * any(type(each) is cls and each == value for each in member.args)
    if member.kind == "union":
        return max(_fit(inner, _literal_keys(inner), value) for inner in member.members)
    if member.cls in cls.__mro__:
        return best - cls.__mro__.index(member.cls)
    if member.kind in (*ARRAYS, "fixed_tuple", "namedtuple"):
        return 2 * (isinstance(value, Iterable) and not isinstance(value, (str, bytes, Mapping)))
    if member.kind in MAPS:
        return 2 * isinstance(value, Mapping)
    if member.kind == "float":
        return 2 * isinstance(value, int)
    return int(member.kind == "any" or bool(_attempt(isinstance, value, member.cls)))


def _choose(members: list[tuple[Resolved, Any]], value: Any) -> int | None:
    fits = [_fit(member, keys, value) for member, keys in members]
    return fits.index(max(fits)) if any(fits) else None


class _Compiler:
    """`exact` is for `type=`, where a model must be of its class, and has only its fields."""

    def __init__(self, exact: bool) -> None:
        self.exact = exact
        self._memo: Memo[_Node] = Memo()
        self._nodes: list[_Node] = []

    def _new(self) -> _Node:
        self._nodes.append(_Node())
        return self._nodes[-1]

    def node(self, annotation: Any) -> _Node:
        if (node := self._memo.get(annotation)) is None:
            self._memo.add(annotation, node := self._new())
            if found := _attempt(resolve, annotation):
                self._describe(node, found)
        return node

    def resolved(self, found: Resolved, whole: bool = False) -> _Node:
        """With `whole`, a class is described even though its own form would serve."""
        self._describe(node := self._new(), found, whole)
        return node

    def _describe(self, node: _Node, found: Resolved, whole: bool = False) -> None:
        # An instance brings its class's form, but not the arguments of a generic class.
        whole = whole or self.exact
        needs_class = whole or bool(get_args(found.bare))
        if found.codec:
            if found.has_own_codec or needs_class:
                node.kind, node.acts = "codec", found.has_own_codec or whole
                node.cls = None if found.has_own_codec else found.cls
                node.detail, node.parts = found.codec.encode, [self.node(found.codec.wire)]
        elif found.epoch and found.kind != "union":
            node.kind, node.acts, node.detail = "epoch", True, _NANOSECONDS[found.epoch]
        elif found.kind == "union":
            others = [member for member in found.members if member.kind != "none"]
            node.kind = "optional" if len(others) == 1 else "union"
            node.members = others if len(others) == 1 else found.members
            node.parts = [self.resolved(member) for member in node.members]
        elif found.kind in (*ARRAYS, *MAPS, "fixed_tuple"):
            node.kind = (
                "items" if found.kind in ARRAYS else "map" if found.kind in MAPS else "tuple"
            )
            node.parts = [self.node(argument) for argument in found.args]
        elif found.kind in ("typeddict", "namedtuple") or (
            needs_class and found.kind in ("struct", "dataclass")
        ):
            self._describe_model(node, found, whole)
        elif found.kind == "custom" and self.exact and is_pydantic_model(found.cls):
            from .._integrations.pydantic_models import encoder

            node.kind, node.acts = "codec", True
            node.detail, node.parts = encoder(found.cls), [self.node(Any)]
        elif found.kind == "custom" and get_args(found.bare):
            adapter = _attempt(adapter_for, found.bare)
            if adapter and not adapter.array and (wire := _attempt(resolve, adapter.wire)):
                self._describe(node, wire)

    def _describe_model(self, node: _Node, model: Resolved, whole: bool) -> None:
        fields = _attempt(fields_of, model)
        if fields is None and model.kind == "typeddict":
            return
        if fields is None:
            named = {name: self.node(hint) for name, hint in _hints_one_by_one(model).items()}
        else:
            named = {f.name: self.node(f.annotation) for f in fields if not f.init_only}
        if model.kind == "namedtuple":
            node.kind, node.parts = "tuple", list(named.values())
            return
        node.named, node.acts = named, self.exact
        if model.kind == "typeddict":
            others = _attempt(other_items_of, model)
            keeps_others = not self.exact or others not in (None, Never)
            node.kind, node.parts = "keyed", [self.node(others or Any)] * keeps_others
            return
        node.kind, node.cls = "model", model.cls
        keys = computed_keys(model)
        for name, hint in _computed_hints(model).items():
            node.computed.append((name, keys[name], self.node(hint)))
        options = getattr(model.cls, "__struct_field_options__", ())
        flattens = any(each.get("flatten") for each in options)
        node.acts |= whole and (flattens or bool(keys))
        if fields is not None and (flattens or keys):
            try:
                check_keys(model)
                for each in (each for each in fields if each.flatten):
                    named[each.name] = self.resolved(part_of(model, each), whole=True)
                    named[each.name].acts = True
            except NameError:
                pass  # A part cannot be evaluated, so the encoder looks for clashes itself.
        if model.kind == "struct":
            node.parts = list(named.values())

    def emit(self, root: _Node, new_form: Any) -> Any:
        kept = {node for node in self._nodes if node.acts}
        while more := [n for n in self._nodes if n not in kept and kept.intersection(n.children())]:
            kept.update(more)
        forms: dict[_Node, Any] = {node: new_form() for node in kept}
        for node, form in forms.items():
            cls, detail = node.cls, node.detail
            if node.kind in ("model", "keyed"):
                detail = {name: forms.get(part) for name, part in node.named.items()}
            elif node.kind == "union":
                by_class = ("typeddict", "literal", "union")
                classes = [None if each.kind in by_class else each.cls for each in node.members]
                # A literal or a TypedDict may claim a value of any class, and so goes first.
                cls = () if None in classes else tuple(classes)
                keys = [_literal_keys(m) if m.kind == "typeddict" else {} for m in node.members]
                detail = partial(_choose, list(zip(node.members, keys, strict=True)))
            parts = tuple(map(forms.get, node.parts))
            computed = tuple((name, key, forms.get(part)) for name, key, part in node.computed)
            is_leaf = not kept.intersection(node.children())
            form.fill(node.kind, cls, detail, parts, computed, self.exact, is_leaf)
        return forms.get(root)


def form_of_type(annotation: Any, new_form: Any) -> Any:
    """The form for `type=annotation`, or None. Raises TypeError for what is no type."""
    compiler = _Compiler(exact=True)
    return compiler.emit(compiler.resolved(resolve(annotation)), new_form)


def own_form(cls: type, new_form: Any) -> Any:
    """The form that instances of `cls` have without an annotation, or None.

    The class keeps it, so that its functions live no longer than the class does. Storing it changes
    the class, so one that still holds is left in place.
    """
    codec = class_codec(cls)
    model = resolve(cls)
    basis = (codec and codec.encode, *computed_keys(model))
    form: Any = vars(cls).get("__tercel_form__")
    if type(form) is not new_form or form.cls is not cls or form.basis != basis:
        compiler = _Compiler(exact=False)
        if (form := compiler.emit(compiler.resolved(model, whole=True), new_form)) is not None:
            form.basis = basis
            type.__setattr__(cls, "__tercel_form__", form)
    return form
