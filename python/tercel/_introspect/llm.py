"""The strict form of JSON Schema that language models' structured outputs ask for.

Every object is closed and has all of its properties, so whatever has the schema's structure can
be decoded. A type that would need more than this form can say is refused, with its path.
"""

from __future__ import annotations

from collections.abc import Iterator
from enum import Flag
from typing import Any

from .._types.discriminators import Discriminator
from . import descriptions as info
from .describe import Model
from .schema import (
    JSON_TYPES,
    Generator,
    ObjectParts,
    Schema,
    bare,
    component_names,
    documentation,
    flattened,
    is_array,
)

_FORMATS = {"date-time", "date", "time", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}

_CLOCK = r"([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](\.[0-9]+)?"
_NAIVE_DATETIME = rf"^[0-9]{{4}}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])T{_CLOCK}$"
_DECIMAL = r"^-?[0-9]+(\.[0-9]+)?$"
_BASE64 = "^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$"

_NO_NAMES = "an object whose keys are not fixed; use a list of Structs that have a key and a value"
_NO_PLACES = "an array whose items have types by their place; use a Struct that is an object"
_NO_TYPE = "a value of any type"
_UNSAYABLE: dict[type, str] = {
    info.AnyType: _NO_TYPE,
    info.RawType: _NO_TYPE,
    info.DictType: _NO_NAMES,
    info.FrozenDictType: _NO_NAMES,
    info.TupleType: _NO_PLACES,
    info.ExtType: "a MessagePack extension",
}


def _refusal(what: str, path: str) -> TypeError:
    return TypeError(f"A schema with `dialect='llm'` cannot describe {what} - at `{path}`")


def _is_strict(schema: Any) -> bool:
    """For a schema that the user wrote."""
    if not isinstance(schema, dict) or not schema.keys() & {"type", "anyOf", "$ref"}:
        return False
    types = schema.get("type", ())
    properties = schema.get("properties", {})
    if "object" in types and (
        schema.get("additionalProperties") is not False
        or set(schema.get("required", ())) != properties.keys()
    ):
        return False
    items = [schema.get("items")] if "array" in types else []
    return all(map(_is_strict, [*properties.values(), *schema.get("anyOf", ()), *items]))


class StrictGenerator(Generator):
    def generate_root(self, annotation: Any) -> tuple[Schema, Schema]:
        """The schema of an object, and the components besides it."""
        outer = self._describer.describe(annotation)
        root = bare(outer)
        if not isinstance(root, Model) or is_array(root):
            raise _refusal("a root that is not an object; make it a field of a Struct", "$")
        self._check(outer)
        self._find_components([root])
        del self._components[id(root)]
        self._root = root
        names = component_names([named for named, _ in self._components.values()])
        self._names = dict(zip(self._components, names, strict=True))
        return self._inline(root) | documentation(outer), self._definitions()

    def _check(self, root: info.Type) -> None:
        queue, seen = [(root, "$")], set()
        for outer, path in queue:
            if id(bare(outer)) not in seen:
                seen.add(id(bare(outer)))
                if what := self._obstacle(outer, path):
                    raise _refusal(what, path)
                queue += [(child, path + step) for child, step in self._steps(bare(outer))]

    def _obstacle(self, outer: info.Type, path: str) -> str | None:
        described = bare(outer)
        if isinstance(described, Model) and is_array(described):
            return _NO_PLACES
        if isinstance(described, info.EnumType) and any(
            isinstance(member.value, tuple | list | dict) for member in described.cls
        ):
            return "an enum whose values are not scalars"
        if isinstance(described, info.UnionType):
            discriminator = self._describer.discriminators.get(id(described))
            if discriminator and discriminator.otherwise:
                return f"a member that takes every other value of `{discriminator.key}`"
        if isinstance(described, info.CustomType):
            try:
                self._settle_custom(described, documentation(outer))
            except TypeError as error:
                raise _refusal(f"`{described.cls!r}` without a `schema_hook`", path) from error
            if id(described) in self._foreign:
                return "a pydantic model; use a Struct"
            if id(described) not in self._adapted and not _is_strict(self._schema(outer)):
                return f"`{described.cls!r}` by the schema given for it, which is not strict"
        return _UNSAYABLE.get(type(described))

    def _steps(self, described: info.Type) -> Iterator[tuple[info.Type, str]]:
        """Each type directly in this one, with what it adds to a path."""
        if isinstance(described, Model):
            for field in self._fields(described):
                if field.flatten:
                    yield from self._steps(flattened(field))
                else:
                    yield field.type, f".{field.encode_name}"
        elif isinstance(described, info.CollectionType):
            yield described.item_type, "[*]"
        elif isinstance(described, info.UnionType):
            yield from ((member, "") for member in described.types)
        elif id(described) in self._adapted:
            yield self._adapted[id(described)][0], ""

    def _fields(self, model: Model) -> list[info.Field]:
        return [f for f in model.fields if not self._describer.declarations[id(f)].extra]

    def _children(self, described: info.Type) -> list[info.Type]:
        return [child for child, _ in self._steps(described)]

    def _ref(self, described: info.Type) -> str | None:
        return "#" if described is getattr(self, "_root", None) else super()._ref(described)

    def _schema(self, outer: info.Type) -> Schema:
        schema = super()._schema(outer)
        if "$ref" in schema and len(schema) > 1:
            # A reference may have no keywords beside it.
            schema["anyOf"] = [{"$ref": schema.pop("$ref")}]
        return schema

    def _inline(self, described: info.Type) -> Schema:
        schema = super()._inline(described)
        schema.pop("uniqueItems", None)
        if schema.get("format") not in _FORMATS:
            schema.pop("format", None)
        match described:
            case info.DateTimeType(epoch=None, tz=False):
                schema["pattern"] = _NAIVE_DATETIME
            case info.DateTimeType(epoch=None):
                schema["format"] = "date-time"
            case info.TimeType() if not described.tz:
                schema["pattern"] = f"^{_CLOCK}$"
            case info.DecimalType():
                schema["pattern"] = _DECIMAL
            case info.BytesType() | info.ByteArrayType() | info.MemoryViewType():
                del schema["contentEncoding"]
                schema["pattern"] = _BASE64
        return schema

    def _choice(self, values: list[Any]) -> Schema:
        by_type: dict[str, list[Any]] = {}
        for value in values:
            by_type.setdefault(JSON_TYPES[type(value)], []).append(value)
        options = [
            {"type": name} if name == "null" else {"type": name, "enum": alike}
            for name, alike in by_type.items()
        ]
        return options[0] if len(options) == 1 else {"anyOf": options}

    def _enum(self, cls: Any) -> Schema:
        if issubclass(cls, Flag):
            return self._choice(sorted({member.value for member in cls.__members__.values()}))
        return super()._enum(cls)

    def _tagged(self, key: str, cases: list[tuple[Any, info.Type]]) -> Schema:
        return {"anyOf": super()._tagged(key, cases)["anyOf"]}

    def _discriminated(self, discriminator: Discriminator) -> Schema:
        """Each member requires the field already."""
        return super()._discriminated(discriminator._replace(has_default=False))

    def _union(self, union: info.UnionType) -> Schema:
        schema = super()._union(union)
        if "anyOf" in schema:
            nested = [o["anyOf"] if o.keys() == {"anyOf"} else [o] for o in schema["anyOf"]]
            schema["anyOf"] = [option for options in nested for option in options]
        return schema

    def _parts(self, model: Model) -> ObjectParts:
        properties = {}
        if isinstance(model, info.StructType) and model.tag_field is not None:
            properties[model.tag_field] = self._choice([model.tag])
        for field in self._fields(model):
            if field.flatten:
                properties |= self._parts(flattened(field)).properties
            else:
                properties[field.encode_name] = self._schema(field.type)
        return ObjectParts(properties, list(properties))

    def _model(self, model: Model) -> Schema:
        parts = self._parts(model)
        return {
            "type": "object",
            "properties": parts.properties,
            "required": parts.required,
            "additionalProperties": False,
        }
