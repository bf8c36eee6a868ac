"""JSON Schemas (draft 2020-12, and so OpenAPI 3.1)."""

from __future__ import annotations

import re
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, get_args, get_origin

from .._core import to_builtins
from .._struct import NODEFAULT
from .._types.adapted import adapter_for
from . import descriptions as info
from .describe import Describer, Model, merge_json

Schema = dict[str, Any]
SchemaHook = Callable[[type], Schema]

_FIXED: dict[type, Schema] = {
    info.AnyType: {},
    info.RawType: {},
    info.NoneType: {"type": "null"},
    info.BoolType: {"type": "boolean"},
    info.DateType: {"type": "string", "format": "date"},
    info.TimeDeltaType: {"type": "string", "format": "duration"},
    info.UUIDType: {"type": "string", "format": "uuid"},
    info.DecimalType: {"type": "string", "format": "decimal"},
}
_NUMBER_KEYWORDS = {
    "ge": "minimum",
    "gt": "exclusiveMinimum",
    "le": "maximum",
    "lt": "exclusiveMaximum",
    "multiple_of": "multipleOf",
}
_STRING_KEYWORDS = {"max_length": "maxLength", "min_length": "minLength", "pattern": "pattern"}
_ARRAY_KEYWORDS = {"max_length": "maxItems", "min_length": "minItems"}
_OBJECT_KEYWORDS = {"max_length": "maxProperties", "min_length": "minProperties"}
_PURE_FACTORIES = (list, dict, set, bytearray)

_Map = info.DictType | info.FrozenDictType


def _keywords(described: info.Type, names: dict[str, str]) -> Schema:
    values = {keyword: getattr(described, name) for name, keyword in names.items()}
    return {keyword: value for keyword, value in values.items() if value is not None}


def _bare(described: info.Type) -> info.Type:
    return described.type if isinstance(described, info.Metadata) else described


def _title(named: Any) -> str:
    origin = get_origin(named)
    if origin is None:
        return str(named.__name__)
    arguments = (a.__name__ if isinstance(a, type) else repr(a) for a in get_args(named))
    return f"{origin.__name__}[{', '.join(arguments)}]"


def _component_names(components: list[Any]) -> list[str]:
    """Classes that share a title are told apart by their modules, and then by number."""

    def full(named: Any) -> str:
        origin = get_origin(named) or named
        scope = getattr(origin, "__qualname__", "").removesuffix(origin.__name__)
        return f"{origin.__module__}.{scope}{_title(named)}"

    def clean(name: str) -> str:
        return re.sub(r"[^a-zA-Z0-9.\-_]", "_", name)

    short = [clean(_title(named)) for named in components]
    uses = Counter(short)
    names: dict[str, None] = {}
    for named, name in zip(components, short, strict=True):
        name = stem = name if uses[name] == 1 else clean(full(named))
        number = 1
        while name in names:
            number += 1
            name = f"{stem}_{number}"
        names[name] = None
    return list(names)


def _docstring(cls: Any) -> str:
    """The one that its author wrote, not one that the standard library made up."""
    cls = get_origin(cls) or cls
    doc = textwrap.dedent(cls.__doc__ or "").strip("\r\n")
    generated = issubclass(cls, tuple) or hasattr(cls, "__dataclass_fields__")
    if generated and doc.startswith(f"{cls.__name__}(") and doc.endswith(")"):
        return ""
    return doc


class _Generator:
    def __init__(self, schema_hook: SchemaHook | None, ref_template: str) -> None:
        self._hook, self._ref_template = schema_hook, ref_template
        self._describer = Describer()
        # The tables are keyed by the `id` of descriptions, which may have cycles.
        self._components: dict[int, tuple[Any, info.Type]] = {}
        self._names: dict[int, str] = {}
        self._hooked: dict[int, Schema] = {}
        self._adapted: dict[int, tuple[info.Type, str | None]] = {}

    def generate(self, types: Iterable[Any]) -> tuple[tuple[Schema, ...], Schema]:
        roots = [self._describer.describe(annotation) for annotation in types]
        self._find_components(roots)
        names = _component_names([named for named, _ in self._components.values()])
        self._names = dict(zip(self._components, names, strict=True))
        schemas = tuple(map(self._schema, roots))
        return schemas, {
            self._names[key]: self._inline(described)
            for key, (_, described) in self._components.items()
        }

    def _find_components(self, roots: list[info.Type]) -> None:
        """In the order of their first use."""
        stack = roots[::-1]
        named: Any
        while stack:
            outer = stack.pop()
            described = _bare(outer)
            if isinstance(described, info.EnumType):
                key, named = id(described.cls), described.cls
            elif isinstance(described, Model):
                key, named = id(described), described.cls
            else:
                key = id(described)
                named = self._describer.recursive_aliases.get(key)
            if key in self._components:
                continue
            if named is not None:
                self._components[key] = named, described
            if isinstance(described, info.CustomType):
                documented = isinstance(outer, info.Metadata) and outer.extra_json_schema
                stack += self._settle_custom(described, bool(documented))
            else:
                stack += reversed(_children(described))

    def _settle_custom(self, custom: info.CustomType, documented: bool) -> list[info.Type]:
        """Finds where its schema comes from. Returns the type that stands in for it, if any."""
        if id(custom) in self._hooked or id(custom) in self._adapted:
            return []
        with suppress(NotImplementedError):
            if self._hook is not None and (hooked := self._hook(custom.cls)):
                self._hooked[id(custom)] = hooked
                return []
        if documented:
            return []
        adapter = adapter_for(self._describer.customs[id(custom)])
        if adapter is None:
            raise TypeError(
                "Generating JSON schema for custom types requires either:\n"
                "- specifying a `schema_hook`\n"
                "- annotating the type with `Meta(extra_json_schema=...)`\n"
                f"\ntype {custom.cls!r} is not supported"
            )
        plain = self._describer.describe(adapter.annotation)
        if adapter.array is not None:
            plain = self._describer.describe_array(adapter.array, plain)
        self._adapted[id(custom)] = plain, adapter.format
        return [plain]

    def _ref(self, described: info.Type) -> str | None:
        key = id(described.cls if isinstance(described, info.EnumType) else described)
        return self._ref_template.format(name=self._names[key]) if key in self._names else None

    def _schema(self, outer: info.Type) -> Schema:
        described = _bare(outer)
        extra = isinstance(outer, info.Metadata) and outer.extra_json_schema
        ref = self._ref(described)
        schema = self._inline(described) if ref is None else {"$ref": ref}
        if not extra:
            return schema
        if isinstance(described, info.CustomType):
            return merge_json(schema, extra)
        return {**extra, **schema}

    def _inline(self, described: info.Type) -> Schema:
        match described:
            case info.IntType() | info.FloatType():
                kind = "integer" if isinstance(described, info.IntType) else "number"
                bounds = _keywords(described, _NUMBER_KEYWORDS)
                plain = {k: v if type(v) is int else float(v) for k, v in bounds.items()}
                return {"type": kind, **plain}
            case info.StrType():
                return {"type": "string", **_keywords(described, _STRING_KEYWORDS)}
            case info.BytesType() | info.ByteArrayType() | info.MemoryViewType():
                sizes = _keywords(described, {"max_length": "maxLength", "min_length": "minLength"})
                lengths = {keyword: (size + 2) // 3 * 4 for keyword, size in sizes.items()}
                return {"type": "string", "contentEncoding": "base64", **lengths}
            case info.DateTimeType(tz=True):
                return {"type": "string", "format": "date-time"}
            case info.TimeType(tz=bool(aware)):
                return {"type": "string", "format": "time" if aware else "partial-time"}
            case info.DateTimeType() | info.TimeType():
                return {"type": "string"}
            case info.LiteralType():
                return {"enum": list(described.values)}
            case info.EnumType():
                values = sorted(member.value for member in described.cls)
                return {**self._heading(described.cls), "enum": values}
            case info.CollectionType():
                return self._array(described)
            case info.TupleType():
                return self._tuple(described)
            case info.DictType() | info.FrozenDictType():
                return self._map(described)
            case info.UnionType():
                return self._union(described)
            case info.CustomType():
                return self._custom(described)
            case info.ExtType():
                raise TypeError("json-schema doesn't support msgpack Ext types")
        if isinstance(described, Model):
            return {**self._heading(described.cls), **self._model(described)}
        return dict(_FIXED[type(described)])

    @staticmethod
    def _heading(cls: Any) -> Schema:
        doc = _docstring(cls)
        return {"title": _title(cls), **({"description": doc} if doc else {})}

    def _custom(self, custom: info.CustomType) -> Schema:
        if id(custom) in self._adapted:
            plain, format = self._adapted[id(custom)]
            return {**self._schema(plain), **({"format": format} if format else {})}
        return dict(self._hooked.get(id(custom), {}))

    def _array(self, array: info.CollectionType) -> Schema:
        schema: Schema = {"type": "array"}
        if not isinstance(array.item_type, info.AnyType):
            schema["items"] = self._schema(array.item_type)
        schema.update(_keywords(array, _ARRAY_KEYWORDS))
        if isinstance(array, info.SetType | info.FrozenSetType):
            schema["uniqueItems"] = True
        return schema

    def _tuple(self, described: info.TupleType) -> Schema:
        items = [self._schema(item) for item in described.item_types]
        schema: Schema = {"type": "array", "minItems": len(items), "maxItems": len(items)}
        return {**schema, "prefixItems": items, "items": False} if items else schema

    def _map(self, described: _Map) -> Schema:
        schema: Schema = {"type": "object"}
        if isinstance(_bare(described.key_type), info.StrType):
            names = self._schema(described.key_type)
            del names["type"]
            if names:
                schema["propertyNames"] = names
        if not isinstance(described.value_type, info.AnyType):
            schema["additionalProperties"] = self._schema(described.value_type)
        return schema | _keywords(described, _OBJECT_KEYWORDS)

    def _union(self, union: info.UnionType) -> Schema:
        """The other members come first, then the Structs that are objects, then null."""
        if id(union) in self._describer.untagged:
            return {"anyOf": [self._schema(member) for member in union.types]}
        options, structs, nulls = [], {}, []
        for member in union.types:
            bare = _bare(member)
            if isinstance(bare, info.StructType) and not bare.array_like:
                structs[bare.tag] = bare
            elif isinstance(bare, info.NoneType):
                nulls.append(self._schema(member))
            else:
                options.append(self._schema(member))
        refs = [self._schema(struct) for struct in structs.values()]
        if len(refs) > 1:
            discriminator = {
                "propertyName": next(iter(structs.values())).tag_field,
                "mapping": {tag: self._ref(struct) for tag, struct in structs.items()},
            }
            refs = [{"anyOf": refs, "discriminator": discriminator}]
        options += refs + nulls
        return options[0] if len(options) == 1 else {"anyOf": options}

    def _field(self, model: Model, field: info.Field) -> Schema:
        schema = self._schema(field.type)
        if field.default is not NODEFAULT:
            schema["default"] = to_builtins(field.default, str_keys=True)
        elif isinstance(model, info.StructType) and field.default_factory in _PURE_FACTORIES:
            schema["default"] = to_builtins(field.default_factory())
        if field.name in getattr(_class_of(model), "__struct_excluded__", ()):
            schema["writeOnly"] = True
        return schema

    def _model(self, model: Model) -> Schema:
        struct = model if isinstance(model, info.StructType) else None
        closed = struct.forbid_unknown_fields if struct else isinstance(model, info.NamedTupleType)
        properties: Schema = {}
        required = []
        others: Schema | bool = not closed
        if struct and struct.tag_field is not None:
            properties[struct.tag_field] = {"enum": [struct.tag]}
            required.append(struct.tag_field)
        for field in model.fields:
            if field.name == getattr(_class_of(model), "__struct_extra__", None):
                others = self._schema(field.type).get("additionalProperties", True)
                continue
            properties[field.encode_name] = self._field(model, field)
            if field.required:
                required.append(field.encode_name)
        if struct.array_like if struct else closed:
            least = list(properties).index(required[-1]) + 1 if required else 0
            schema = {"type": "array", "prefixItems": list(properties.values()), "minItems": least}
            return {**schema, "maxItems": len(properties)} if closed else schema
        schema = {"type": "object", "properties": properties, "required": required}
        return schema if others is True else {**schema, "additionalProperties": others}


def _class_of(model: Model) -> Any:
    return get_origin(model.cls) or model.cls


def _children(described: info.Type) -> list[info.Type]:
    if isinstance(described, Model):
        return [field.type for field in described.fields]
    if isinstance(described, _Map):
        # A custom key needs no schema, since only those of str keys are written.
        custom = isinstance(_bare(described.key_type), info.CustomType)
        return [described.value_type] if custom else [described.key_type, described.value_type]
    if isinstance(described, info.CollectionType):
        return [described.item_type]
    if isinstance(described, info.TupleType):
        return list(described.item_types)
    return list(described.types) if isinstance(described, info.UnionType) else []


def schema_components(
    types: Iterable[Any],
    *,
    schema_hook: SchemaHook | None = None,
    ref_template: str = "#/$defs/{name}",
) -> tuple[tuple[Schema, ...], Schema]:
    """A JSON Schema for each of `types`, and by name the schemas of the classes they refer to.

    `schema_hook` gives the schema of a custom class, or raises NotImplementedError. `ref_template`
    makes a `$ref` from a component's name.
    """
    return _Generator(schema_hook, ref_template).generate(types)


def schema(
    type: Any, *, schema_hook: SchemaHook | None = None, ref_template: str = "#/$defs/{name}"
) -> Schema:
    """The JSON Schema of `type`, with its classes under `$defs`. See `schema_components`."""
    (root,), components = _Generator(schema_hook, ref_template).generate([type])
    return {**root, "$defs": components} if components else root
