"""From an annotation to the classes of `tercel.inspect`."""

from __future__ import annotations

from collections.abc import Callable
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from .._core import to_builtins
from .._meta import Meta
from .._struct import NODEFAULT, UNSET
from .._types.compiler import Compiler
from .._types.fields import fields_of
from .._types.resolve import ARRAYS, MAPS, MODELS, Memo, Resolved, resolve
from . import descriptions as info

if TYPE_CHECKING:
    from .._numpy.annotations import ArrayType

Model = info.StructType | info.DataclassType | info.TypedDictType | info.NamedTupleType

_CLASSES: dict[str, Callable[..., Any]] = {
    "any": info.AnyType,
    "none": info.NoneType,
    "bool": info.BoolType,
    "int": info.IntType,
    "float": info.FloatType,
    "decimal": info.DecimalType,
    "str": info.StrType,
    "bytes": info.BytesType,
    "bytearray": info.ByteArrayType,
    "memoryview": info.MemoryViewType,
    "datetime": info.DateTimeType,
    "time": info.TimeType,
    "date": info.DateType,
    "timedelta": info.TimeDeltaType,
    "uuid": info.UUIDType,
    "raw": info.RawType,
    "list": info.ListType,
    "set": info.SetType,
    "frozenset": info.FrozenSetType,
    "tuple": info.VarTupleType,
    "dict": info.DictType,
    "frozendict": info.FrozenDictType,
    "struct": info.StructType,
    "dataclass": info.DataclassType,
    "typeddict": info.TypedDictType,
    "namedtuple": info.NamedTupleType,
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


def _with_metadata(described: info.Type, metas: list[Meta]) -> info.Type:
    schema: dict[str, Any] = {}
    extra: dict[Any, Any] = {}
    for meta in metas:
        for name in "title", "description", "examples":
            if (value := getattr(meta, name)) is not None:
                schema[name] = value
        if meta.extra_json_schema:
            schema = merge_json(schema, to_builtins(meta.extra_json_schema, str_keys=True))
        extra.update(meta.extra or {})
    return info.Metadata(described, schema or None, extra or None) if schema or extra else described


class Describer:
    """Describes annotations that may share classes.

    What the descriptions leave out and schemas need is kept here, by their `id`.
    """

    def __init__(self) -> None:
        self.recursive_aliases: dict[int, Any] = {}
        self.customs: dict[int, Resolved] = {}
        self.untagged: set[int] = set()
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

    def _fill(self, found: Resolved, model: Model) -> None:
        fields = [
            info.Field(
                field.name,
                field.key,
                self._type(field.annotation),
                field.required,
                NODEFAULT
                if field.default is UNSET and found.kind != "namedtuple"
                else field.default,
                field.factory,
            )
            for field in fields_of(found)
        ]
        if found.kind == "typeddict":
            fields.sort(key=lambda field: field.name)
        elif found.kind == "dataclass":
            fields.sort(key=lambda field: not field.required)
        model.fields = tuple(fields)

    def _type(self, annotation: Any) -> info.Type:
        return self._resolved(resolve(annotation))

    def _resolved(self, found: Resolved) -> info.Type:
        if found.kind in MODELS:
            described = self._model(found)
        elif found.alias is None:
            described = self._shell(found)
            self._add_children(found, described)
        else:
            described = self._alias(found)
        return _with_metadata(described, found.metas)

    def _alias(self, found: Resolved) -> info.Type:
        key = found.alias, found.untagged, *found.constraints.items()
        if (described := self._aliased.get(key)) is None:
            described = self._shell(found)
            self._aliased.add(key, described)
            self._open.add(id(described))
            self._add_children(found, described)
            self._open.remove(id(described))
        elif id(described) in self._open:
            self.recursive_aliases[id(described)] = found.alias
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
            values = sorted(found.args, key=lambda v: (_LITERAL_ORDER.index(type(v)), v))
            return info.LiteralType(tuple(values))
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
