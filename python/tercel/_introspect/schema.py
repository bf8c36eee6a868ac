"""JSON Schemas (draft 2020-12, and so OpenAPI 3.1)."""

from __future__ import annotations

import math
import re
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from enum import Flag
from typing import Any, Literal, get_args, get_origin

from .._core import to_builtins
from .._struct import NODEFAULT
from .._types.adapted import adapter_for, is_pydantic_model
from .._types.discriminators import Discriminator
from .._types.enums import encoded
from .._types.kinds import KINDS
from . import descriptions as info
from .describe import Describer, Model, merge_json

Schema = dict[str, Any]
SchemaHook = Callable[[type], Schema]

_BASE_SCHEMAS = {getattr(info, kind.description): kind.schema for kind in KINDS.values()}
JSON_TYPES = {type(None): "null", bool: "boolean", int: "integer", float: "number", str: "string"}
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


def bare(described: info.Type) -> info.Type:
    while isinstance(described, info.Metadata):
        described = described.type
    return described


def documentation(described: info.Type) -> Schema:
    """The keywords that `Meta` adds, to the type itself or to its codec's wire."""
    if not isinstance(described, info.Metadata):
        return {}
    return documentation(described.type) | (described.extra_json_schema or {})


def title_of(named: Any) -> str:
    origin = get_origin(named)
    if origin is None:
        return str(named.__name__)
    arguments = (a.__name__ if isinstance(a, type) else repr(a) for a in get_args(named))
    return f"{origin.__name__}[{', '.join(arguments)}]"


def component_names(components: list[Any]) -> list[str]:
    """Classes that share a title are told apart by their modules, and then by number."""

    def full(named: Any) -> str:
        origin = get_origin(named) or named
        scope = getattr(origin, "__qualname__", "").removesuffix(origin.__name__)
        return f"{origin.__module__}.{scope}{title_of(named)}"

    def clean(name: str) -> str:
        return re.sub(r"[^a-zA-Z0-9.\-_]", "_", name)

    short = [clean(title_of(named)) for named in components]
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


def _is_choice_of_strs(described: info.Type) -> bool:
    if isinstance(described, info.EnumType):
        return all(isinstance(member.value, str) for member in described.cls)
    return isinstance(described, info.LiteralType) and all(
        isinstance(encoded(value), str) for value in described.values
    )


class ObjectParts:
    """What a model's fields add to its schema. `dependent` is `dependentRequired`."""

    def __init__(self, properties: Schema, required: list[str]) -> None:
        self.properties, self.required = properties, required
        self.dependent: dict[str, list[str]] = {}
        self.others: Schema | bool = True


class Generator:
    # Whether a field that must be given is required, even if tercel never writes it.
    requires_unwritten = False

    def __init__(self, schema_hook: SchemaHook | None, ref_template: str) -> None:
        self._hook, self._ref_template = schema_hook, ref_template
        self._describer = Describer()
        # The tables are keyed by the `id` of descriptions, which may have cycles.
        self._components: dict[int, tuple[Any, info.Type]] = {}
        self._names: dict[int, str] = {}
        self._hooked: dict[int, Schema] = {}
        self._foreign: dict[int, type] = {}  # pydantic's models
        self._adapted: dict[int, tuple[info.Type, Mapping[str, Any]]] = {}

    def generate(self, types: Iterable[Any]) -> tuple[tuple[Schema, ...], Schema]:
        roots = [self._describer.describe(annotation) for annotation in types]
        self._find_components(roots)
        names = component_names([named for named, _ in self._components.values()])
        self._names = dict(zip(self._components, names, strict=True))
        foreign = self._foreign_definitions(names)
        return tuple(map(self._schema, roots)), self._definitions() | foreign

    def _foreign_definitions(self, taken: list[str]) -> Schema:
        if not self._foreign:
            return {}
        from .._integrations.pydantic_models import components

        schemas, definitions = components(list(self._foreign.values()), taken, self._ref_template)
        self._hooked.update(zip(self._foreign, schemas, strict=True))
        return definitions

    def _definitions(self) -> Schema:
        return {
            self._names[key]: self._inline(described)
            for key, (_, described) in self._components.items()
        }

    def _find_components(self, roots: list[info.Type]) -> None:
        """In the order of their first use."""
        stack = roots[::-1]
        named: Any
        while stack:
            outer = stack.pop()
            described = bare(outer)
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
                stack += self._settle_custom(described, documentation(outer))
            else:
                stack += reversed(self._children(described))

    def _settle_custom(self, custom: info.CustomType, documented: Schema) -> list[info.Type]:
        """Finds where its schema comes from. Returns the type that stands in for it, if any."""
        if id(custom) in self._hooked or id(custom) in self._adapted:
            return []
        with suppress(NotImplementedError):
            if self._hook is not None and (hooked := self._hook(custom.cls)):
                self._hooked[id(custom)] = hooked
                return []
        if documented.keys() - {"title", "description", "examples"}:
            return []
        if is_pydantic_model(custom.cls):
            self._foreign[id(custom)] = custom.cls
            return []
        adapter = adapter_for(self._describer.customs[id(custom)].bare)
        if adapter is None and documented:
            return []
        if adapter is None:
            raise TypeError(
                "Generating JSON schema for custom types requires either:\n"
                "- specifying a `schema_hook`\n"
                "- annotating the type with `Meta(extra_json_schema=...)`\n"
                f"\ntype {custom.cls!r} is not supported"
            )
        plain = self._describer.describe(adapter.wire)
        if adapter.array is not None:
            plain = self._describer.describe_array(adapter.array, plain)
        self._adapted[id(custom)] = plain, adapter.schema
        return [plain]

    def _ref(self, described: info.Type) -> str | None:
        key = id(described.cls if isinstance(described, info.EnumType) else described)
        return self._ref_template.format(name=self._names[key]) if key in self._names else None

    def _schema(self, outer: info.Type) -> Schema:
        described = bare(outer)
        extra = documentation(outer)
        ref = self._ref(described)
        schema = self._inline(described) if ref is None else {"$ref": ref}
        if not extra:
            return schema
        if isinstance(described, info.CustomType):
            return merge_json(schema, extra)
        return {**extra, **schema}

    def _inline(self, described: info.Type) -> Schema:
        base = dict(_BASE_SCHEMAS[type(described)] or {})
        match described:
            case info.IntType() | info.FloatType():
                bounds = _keywords(described, _NUMBER_KEYWORDS)
                return base | {k: v if type(v) is int else float(v) for k, v in bounds.items()}
            case info.StrType():
                return base | _keywords(described, _STRING_KEYWORDS)
            case info.BytesType() | info.ByteArrayType() | info.MemoryViewType():
                sizes = _keywords(described, {"max_length": "maxLength", "min_length": "minLength"})
                return base | {keyword: (size + 2) // 3 * 4 for keyword, size in sizes.items()}
            case info.DateTimeType(epoch=str()) | info.TimeDeltaType(epoch=str()):
                return {"type": "integer"}
            case info.DateTimeType(tz=True):
                return base | {"format": "date-time"}
            case info.TimeType(tz=bool(aware)):
                return base | {"format": "time" if aware else "partial-time"}
            case info.LiteralType():
                return self._choice([encoded(value) for value in described.values])
            case info.EnumType():
                return self._heading(described.cls) | self._enum(described.cls)
            case info.CollectionType():
                return self._array(described, base)
            case info.TupleType():
                return self._tuple(described)
            case info.DictType() | info.FrozenDictType():
                return self._map(described, base)
            case info.UnionType():
                return self._union(described)
            case info.CustomType():
                return self._custom(described)
            case info.ExtType():
                raise TypeError("json-schema doesn't support msgpack Ext types")
        if isinstance(described, Model):
            return self._heading(described.cls) | self._model(described)
        return base

    def _choice(self, values: list[Any]) -> Schema:
        return {"enum": values}

    def _enum(self, cls: Any) -> Schema:
        # Flags combine, so their values are too many to list.
        if issubclass(cls, Flag):
            return {"type": "integer"}
        values = [to_builtins(member.value, str_keys=True) for member in cls]
        is_sortable = set(map(type, values)) in ({int}, {str})
        return self._choice(sorted(values) if is_sortable else _as_json(values))

    @staticmethod
    def _heading(cls: Any) -> Schema:
        doc = _docstring(cls)
        return {"title": title_of(cls), **({"description": doc} if doc else {})}

    def _custom(self, custom: info.CustomType) -> Schema:
        if id(custom) in self._adapted:
            plain, keywords = self._adapted[id(custom)]
            return {**self._schema(plain), **keywords}
        return dict(self._hooked.get(id(custom), {}))

    def _array(self, array: info.CollectionType, base: Schema) -> Schema:
        schema: Schema = {"type": "array"}
        if not isinstance(array.item_type, info.AnyType):
            schema["items"] = self._schema(array.item_type)
        return schema | _keywords(array, _ARRAY_KEYWORDS) | base

    def _tuple(self, described: info.TupleType) -> Schema:
        items = [self._schema(item) for item in described.item_types]
        schema: Schema = {"type": "array", "minItems": len(items), "maxItems": len(items)}
        return {**schema, "prefixItems": items, "items": False} if items else schema

    def _map(self, described: _Map, schema: Schema) -> Schema:
        if isinstance(bare(described.key_type), info.StrType):
            names = self._schema(described.key_type)
            del names["type"]
            if names:
                schema["propertyNames"] = names
        elif _is_choice_of_strs(bare(described.key_type)):
            schema["propertyNames"] = self._schema(described.key_type)
        if not isinstance(described.value_type, info.AnyType):
            schema["additionalProperties"] = self._schema(described.value_type)
        return schema | _keywords(described, _OBJECT_KEYWORDS)

    def _union(self, union: info.UnionType) -> Schema:
        """The other members come first, then the models that are objects, then null."""
        if id(union) in self._describer.untagged:
            return {"anyOf": [self._schema(member) for member in union.types]}
        discriminator = self._describer.discriminators.get(id(union))
        structs: list[info.StructType] = []
        options, nulls = [], []
        for member in union_members(union, self._describer) if discriminator else union.types:
            inner = bare(member)
            if isinstance(inner, info.StructType) and not inner.array_like:
                structs += [inner] * all(inner is not struct for struct in structs)
            elif isinstance(inner, info.NoneType):
                nulls.append(self._schema(member))
            elif not (discriminator and isinstance(inner, info.DataclassType | info.TypedDictType)):
                options.append(self._schema(member))
        if discriminator:
            options.append(self._discriminated(discriminator))
        elif len(structs) > 1 and all(struct.tag is not None for struct in structs):
            options.append(self._tagged(str(structs[0].tag_field), [(s.tag, s) for s in structs]))
        else:
            options += map(self._schema, structs)
        options += nulls
        return options[0] if len(options) == 1 else {"anyOf": options}

    def _tagged(self, key: str, cases: list[tuple[Any, info.Type]]) -> Schema:
        models = {id(model): model for _, model in cases}
        mapping = {value: self._ref(model) for value, model in cases}
        return {
            "anyOf": [self._schema(model) for model in models.values()],
            "discriminator": {"propertyName": key, "mapping": mapping},
        }

    def _discriminated(self, discriminator: Discriminator) -> Schema:
        key, describe = discriminator.key, self._describer.model_of
        cases = [(value, describe(member)) for value, member in discriminator.cases]
        schema = self._tagged(key, cases)
        # OpenAPI's keyword maps strings only, and has no place for the other values.
        if discriminator.otherwise or any(type(value) is not str for value, _ in cases):
            schema.pop("discriminator", None)
        if discriminator.otherwise:
            unnamed = {key: {"not": {"enum": [value for value, _ in cases]}}}
            fallback = self._schema(describe(discriminator.otherwise[1]))
            schema["anyOf"].append(fallback | {"properties": unnamed})
        if discriminator.has_default:
            schema["required"] = [key]
        return schema

    def _default(self, model: Model, field: info.Field) -> Schema:
        default = field.default
        if isinstance(model, info.StructType) and field.default_factory in _PURE_FACTORIES:
            default = field.default_factory()
        if default is NODEFAULT or field.secret:
            return {}
        if default is not None and _is_recoded(field.type, set()):
            annotation = self._describer.declarations[id(field)].annotation
            default = to_builtins(default, type=annotation, str_keys=True)
        else:
            default = to_builtins(default, str_keys=True)
        return {"default": default} if _is_finite(default) else {}

    def _add_field(self, target: ObjectParts, model: Model, field: info.Field) -> None:
        declared = self._describer.declarations[id(field)]
        is_unwritten = declared.exclude or field.init_only
        if declared.extra:
            target.others = self._schema(field.type).get("additionalProperties", True)
            return
        if field.flatten:
            inner = self._parts(flattened(field))
        else:
            schema = self._schema(field.type) | self._default(model, field)
            inner = ObjectParts({field.encode_name: schema}, [field.encode_name])
        if is_unwritten:
            for schema in inner.properties.values():
                schema["writeOnly"] = True
        target.properties |= inner.properties
        target.dependent |= inner.dependent
        if inner.others is not True:
            target.others = inner.others
        if field.required and (self.requires_unwritten or not is_unwritten):
            target.required += inner.required
        elif field.flatten and inner.required:
            # The part is there as a whole, or not at all.
            for key, schema in inner.properties.items():
                if not schema.get("readOnly"):
                    target.dependent[key] = [*inner.required, *inner.dependent.get(key, ())]

    def _parts(self, model: Model) -> ObjectParts:
        parts = ObjectParts({}, [])
        if isinstance(model, info.StructType) and model.tag_field is not None:
            parts = ObjectParts({model.tag_field: self._choice([model.tag])}, [model.tag_field])
        for field in model.fields:
            self._add_field(parts, model, field)
        for field in self._computed(model):
            parts.properties[field.encode_name] = self._schema(field.type) | {"readOnly": True}
        return parts

    def _model(self, model: Model) -> Schema:
        parts = self._parts(model)
        properties, required, others = parts.properties, parts.required, parts.others
        if isinstance(model, info.TypedDictType):
            others = self._schema(model.extra_items) if model.extra_items else not model.closed
        elif isinstance(model, info.NamedTupleType) or getattr(
            model, "forbid_unknown_fields", False
        ):
            others = False
        if is_array(model):
            least = list(properties).index(required[-1]) + 1 if required else 0
            items = {"prefixItems": list(properties.values())} if properties else {}
            schema = {"type": "array", **items, "minItems": least}
            return schema | {"maxItems": len(properties)} if others is False else schema
        schema = {"type": "object", "properties": properties, "required": required}
        if parts.dependent:
            schema["dependentRequired"] = {
                k: list(dict.fromkeys(v)) for k, v in parts.dependent.items()
            }
        return schema if others is True else schema | {"additionalProperties": others}

    def _computed(self, model: Model) -> tuple[info.Field, ...]:
        return getattr(model, "computed", ())

    def _children(self, described: info.Type) -> list[info.Type]:
        if not isinstance(described, Model):
            return _item_types(described)
        children = []
        for field in *described.fields, *self._computed(described):
            children += self._children(flattened(field)) if field.flatten else [field.type]
        others = getattr(described, "extra_items", None)
        return [*children, others] if others else children


class OpenApiGenerator(Generator):
    """Says what generators of clients go by: the format of any time, and the type of an enum.

    In OpenAPI, a `writeOnly` field is required of requests alone.
    """

    requires_unwritten = True

    def _inline(self, described: info.Type) -> Schema:
        schema = super()._inline(described)
        if isinstance(described, info.DateTimeType | info.TimeType) and schema["type"] == "string":
            schema["format"] = "time" if isinstance(described, info.TimeType) else "date-time"
        return schema

    def _choice(self, values: list[Any]) -> Schema:
        types = {JSON_TYPES.get(type(value)) for value in values}
        is_one = len(types) == 1 and None not in types
        return {"enum": values, "type": types.pop()} if is_one else {"enum": values}


def is_array(model: Model) -> bool:
    return isinstance(model, info.NamedTupleType) or getattr(model, "array_like", False)


def flattened(field: info.Field) -> info.StructType:
    """The Struct of a flattened field, which may be optional."""
    outer = bare(field.type)
    members = outer.types if isinstance(outer, info.UnionType) else [outer]
    return next(inner for inner in map(bare, members) if isinstance(inner, info.StructType))


def union_members(union: info.UnionType, describer: Describer) -> Iterator[info.Type]:
    """Its own, and those of the unions in it."""
    for member in union.types:
        inner = bare(member)
        is_wrapped = isinstance(member, info.Metadata) and (
            member.before or member.after or member.codec
        )
        if (
            isinstance(inner, info.UnionType)
            and not is_wrapped
            and id(inner) not in describer.untagged
        ):
            yield from union_members(inner, describer)
        else:
            yield member


def _item_types(described: info.Type) -> list[info.Type]:
    if isinstance(described, _Map):
        # A custom key needs no schema, since only those of str keys are written.
        custom = isinstance(bare(described.key_type), info.CustomType)
        return [described.value_type] if custom else [described.key_type, described.value_type]
    if isinstance(described, info.CollectionType):
        return [described.item_type]
    if isinstance(described, info.TupleType):
        return list(described.item_types)
    return list(described.types) if isinstance(described, info.UnionType) else []


def _is_recoded(described: info.Type, seen: set[int]) -> bool:
    """Whether its values may be encoded otherwise than their classes alone would be."""
    if getattr(described, "codec", None) or getattr(described, "epoch", None):
        return True
    if id(described) in seen:
        return False
    seen.add(id(described))
    children = _item_types(described)
    if isinstance(described, info.Metadata):
        children = [described.type]
    elif isinstance(described, Model):
        children = [field.type for field in described.fields]
    return any(_is_recoded(child, seen) for child in children)


def _is_finite(value: Any) -> bool:
    """Whether JSON can hold these builtins as they are."""
    if isinstance(value, dict | list | tuple):
        return all(map(_is_finite, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, float) or math.isfinite(value)


def _as_json(value: Any) -> Any:
    """Validators take only a list for an array."""
    return [_as_json(item) for item in value] if isinstance(value, list | tuple) else value


def schema_components(
    types: Iterable[Any],
    *,
    schema_hook: SchemaHook | None = None,
    ref_template: str = "#/$defs/{name}",
) -> tuple[tuple[Schema, ...], Schema]:
    """Describe several types as JSON Schemas that share their definitions.

    Args:
        types: The types to describe.
        schema_hook: A function that is given each custom class, and returns its schema or raises
            `NotImplementedError`.
        ref_template: Makes each `$ref` from the `{name}` of a definition.

    Returns:
        A tuple with a schema for each type, and a dict of the definitions by name.

    Raises:
        TypeError: A type has no schema.

    Examples:
        >>> class User(tercel.Struct):
        ...     id: int
        >>> schemas, definitions = tercel.json.schema_components([User], ref_template="#/{name}")
        >>> schemas, list(definitions)
        (({'$ref': '#/User'},), ['User'])
    """
    return Generator(schema_hook, ref_template).generate(types)


def openapi_components(
    types: Iterable[Any], *, schema_hook: SchemaHook | None = None, ref_template: str
) -> tuple[tuple[Schema, ...], Schema]:
    """`schema_components` for an OpenAPI document."""
    return OpenApiGenerator(schema_hook, ref_template).generate(types)


def schema(
    type: Any,
    *,
    schema_hook: SchemaHook | None = None,
    ref_template: str = "#/$defs/{name}",
    dialect: Literal["llm"] | None = None,
) -> Schema:
    """Describe a type as a JSON Schema, of draft 2020-12, which OpenAPI 3.1 uses.

    Args:
        type: The type to describe.
        schema_hook: A function that is given each custom class, and returns its schema or raises
            `NotImplementedError`.
        ref_template: Makes each `$ref` from the `{name}` of a definition.
        dialect: `"llm"` gives the strict form that language models' structured outputs ask for.

    Returns:
        The schema. Classes and enums are under `$defs`, with their docstrings as descriptions.

    Raises:
        TypeError: A type has no schema, or the dialect cannot express it.

    Examples:
        >>> tercel.json.schema(list[int])
        {'type': 'array', 'items': {'type': 'integer'}}
    """
    if dialect is None:
        (root,), components = Generator(schema_hook, ref_template).generate([type])
    elif dialect == "llm":
        from .llm import StrictGenerator

        root, components = StrictGenerator(schema_hook, ref_template).generate_root(type)
    else:
        raise ValueError(f"`dialect` must be 'llm' or None, got {dialect!r}")
    return {**root, "$defs": components} if components else root
