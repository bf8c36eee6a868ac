"""From an annotation to the classes of `tercel.inspect`."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, ForwardRef, Never

from .._core import to_builtins
from .._struct import NODEFAULT, UNSET
from .._types.compiler import Compiler
from .._types.discriminators import Discriminator, Indistinct
from .._types.enums import encoded
from .._types.fields import ModelField, computed_of, fields_of, other_items_of
from .._types.kinds import ARRAYS, KINDS, MAPS, MODELS
from .._types.resolve import Memo, Resolved, resolve
from .._types.unions import discriminator_of
from . import descriptions as info

if TYPE_CHECKING:
    from .._numpy.annotations import ArrayType

Model = info.StructType | info.DataclassType | info.TypedDictType | info.NamedTupleType

_CLASSES: dict[str, Callable[..., Any]] = {
    name: getattr(info, kind.description) for name, kind in KINDS.items()
}
_LITERAL_ORDER = (type(None), bool, int, str)


def merge_json(base: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    """Objects merge and arrays join; otherwise `overrides` wins."""
    merged = dict(base)
    for key, new in overrides.items():
        old = merged.get(key)
        if isinstance(old, dict) and isinstance(new, dict):
            new = merge_json(old, new)
        elif isinstance(old, list | tuple) and isinstance(new, list | tuple):
            new = [*old, *new]
        merged[key] = new
    return merged


def _literal_order(value: Any) -> tuple[int, Any]:
    return _LITERAL_ORDER.index(type(encoded(value))), encoded(value)


def _named(alias: Any) -> Any:
    if isinstance(alias, ForwardRef):
        return SimpleNamespace(__name__=alias.__forward_arg__, __module__=alias.__forward_module__)
    return alias


def _with_metadata(described: info.Type, found: Resolved) -> info.Type:
    schema: dict[str, Any] = {}
    extra: dict[Any, Any] = {}
    for meta in found.metas:
        for name in "title", "description", "examples":
            if (value := getattr(meta, name)) is not None:
                schema[name] = value
        if meta.extra_json_schema:
            schema = merge_json(schema, to_builtins(meta.extra_json_schema, str_keys=True))
        extra.update(meta.extra or {})
    before, after = tuple(found.before), tuple(found.after)
    if schema or extra or before or after or found.codec or found.strict is not None:
        return info.Metadata(
            described, schema or None, extra or None, before, after, found.codec, found.strict
        )
    return described


class Describer:
    """Describes annotations that may share classes.

    What the descriptions leave out and schemas need is kept here, by their `id`.
    """

    def __init__(self) -> None:
        self.recursive_aliases: dict[int, Any] = {}
        self.customs: dict[int, Resolved] = {}
        self.untagged: set[int] = set()
        self.discriminators: dict[int, Discriminator] = {}
        self.declarations: dict[int, ModelField] = {}
        self._compiler = Compiler()
        self._models: Memo[info.Type] = Memo()
        self._aliased: Memo[info.Type] = Memo()
        self._arrays: dict[type, info.UnionType] = {}
        self._open: set[int] = set()
        self._unfilled: list[tuple[Resolved, Model]] = []

    def describe(self, annotation: Any) -> info.Type:
        self._compiler.compile(annotation)
        root = self._type(annotation)
        while self._unfilled:
            self._fill(*self._unfilled.pop())
        return root

    def model_of(self, member: Resolved) -> info.Type:
        """The description of a model that has been described already."""
        return self._model(member)

    def describe_array(self, array: ArrayType, element: info.Type) -> info.Type:
        """The nested lists of a numpy array. Any number of dimensions takes a recursive type."""
        if bounds := array.bounds:
            element = info.IntType(ge=bounds[0], le=bounds[1])
        if array.shape is not None:
            for length in reversed(array.shape):
                element = info.ListType(element, min_length=length, max_length=length)
            return element
        if array.scalar not in self._arrays:
            nested = self._arrays[array.scalar] = info.UnionType(())
            scalars = element.types if isinstance(element, info.UnionType) else (element,)
            nested.types = (*scalars, info.ListType(nested))
            self.recursive_aliases[id(nested)] = SimpleNamespace(
                __name__=f"NDArray_{array.scalar.__name__}", __module__="numpy"
            )
        return self._arrays[array.scalar]

    def _field(self, model: Resolved, field: ModelField) -> info.Field:
        is_absent = field.default is UNSET and model.kind != "namedtuple"
        described = info.Field(
            field.name,
            field.key,
            self._type(field.annotation),
            field.required,
            NODEFAULT if is_absent else field.default,
            field.factory,
            field.aliases,
            field.flatten,
            field.secret,
            field.init_only,
        )
        self.declarations[id(described)] = field
        return described

    def _computed_type(self, annotation: Any) -> info.Type:
        """A property may return what no decoder takes, since it is only encoded."""
        try:
            found = resolve(annotation)
        except TypeError:
            return info.AnyType()
        return self._resolved(found)

    def _fill(self, found: Resolved, model: Model) -> None:
        fields = [self._field(found, field) for field in fields_of(found)]
        if isinstance(model, info.StructType | info.DataclassType):
            model.computed = tuple(
                info.Field(name, key, self._computed_type(annotation), False)
                for name, key, annotation in computed_of(found)
            )
        elif isinstance(model, info.TypedDictType):
            others = other_items_of(found)
            model.closed = others is Never
            model.extra_items = None if others is None or model.closed else self._type(others)
        if found.kind == "typeddict":
            fields.sort(key=lambda field: field.name)
        elif found.kind == "dataclass":
            fields.sort(key=lambda field: not field.required)
        model.fields = tuple(fields)

    def _type(self, annotation: Any) -> info.Type:
        return self._resolved(resolve(annotation))

    def _resolved(self, found: Resolved) -> info.Type:
        if found.codec:
            described = self._wire(found, found.codec.wire)
        elif found.kind in MODELS:
            described = self._model(found)
        elif found.alias is None:
            described = self._shell(found)
            self._add_children(found, described)
        else:
            described = self._alias(found)
        return _with_metadata(described, found)

    def _wire(self, coded: Resolved, annotation: Any) -> info.Type:
        """A wire may contain the class or the alias whose codec it serves."""
        wire, name = resolve(annotation), coded.alias or coded.bare
        if wire.alias is None and wire.kind not in MODELS and not wire.codec:
            return _with_metadata(self._shared((annotation,), wire, name), wire)
        return self._resolved(wire)

    def _alias(self, found: Resolved) -> info.Type:
        members = [(*m.constraints.items(), m.epoch, m.strict) for m in (found, *found.members)]
        return self._shared((found.alias, found.untagged, *members), found, found.alias)

    def _shared(self, key: Any, found: Resolved, name: Any) -> info.Type:
        """One description for each key. If it turns out to contain itself, it gets the name."""
        if (described := self._aliased.get(key)) is None:
            described = self._shell(found)
            self._aliased.add(key, described)
            self._open.add(id(described))
            self._add_children(found, described)
            self._open.remove(id(described))
        elif id(described) in self._open:
            self.recursive_aliases[id(described)] = _named(name)
        return described

    def _model(self, found: Resolved) -> info.Type:
        if (known := self._models.get(found.bare)) is not None:
            return known
        model: Model = _CLASSES[found.kind](found.bare, ())
        if isinstance(model, info.StructType):
            for name in "tag_field", "tag", "array_like", "forbid_unknown_fields":
                setattr(model, name, getattr(found.cls.__struct_config__, name))
        self._models.add(found.bare, model)
        self._unfilled.append((found, model))
        return model

    def _shell(self, found: Resolved) -> info.Type:
        """The description without its children, which may refer back to it."""
        kind = found.kind
        described: info.Type
        if kind == "enum":
            return info.EnumType(found.cls)
        if kind == "literal":
            return info.LiteralType(tuple(sorted(found.args, key=_literal_order)))
        if kind == "fixed_tuple":
            return info.TupleType(())
        if kind == "native" and found.cls.__name__ == "Ext":
            return info.ExtType()
        if kind in ("custom", "native"):
            described = info.CustomType(found.cls)
            self.customs[id(described)] = found
        elif kind == "union":
            described = info.UnionType(())
            if found.untagged:
                self.untagged.add(id(described))
            else:
                with suppress(Indistinct):
                    if discriminator := discriminator_of(found):
                        self.discriminators[id(described)] = discriminator
        elif found.epoch:
            described = _CLASSES[kind](**found.constraints, epoch=found.epoch)
        else:
            described = _CLASSES[kind](*[None] * len(found.args), **found.constraints)
        return described

    def _add_children(self, found: Resolved, described: Any) -> None:
        if found.kind in ARRAYS:
            described.item_type = self._type(found.args[0])
        elif found.kind in MAPS:
            described.key_type, described.value_type = map(self._type, found.args)
        elif found.kind == "fixed_tuple":
            described.item_types = tuple(map(self._type, found.args))
        elif found.kind == "union":
            described.types = tuple(map(self._resolved, found.members))


def has_secret(annotation: Any) -> bool:
    describer = Describer()
    describer.describe(annotation)
    return any(field.secret for field in describer.declarations.values())
