"""The fields of Structs, dataclasses, attrs classes, TypedDicts and named tuples."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, get_args, get_origin

from .. import structs
from .._struct import NODEFAULT
from .annotations import is_typing_form, type_hints
from .resolve import Resolved

Initializer = Callable[[Any], object]


class ModelField(NamedTuple):
    name: str
    key: str
    annotation: Any
    required: bool
    default: Any = NODEFAULT
    factory: Any = NODEFAULT


def _field(
    name: str, annotation: Any, default: Any, factory: Any = NODEFAULT, key: str | None = None
) -> ModelField:
    required = default is NODEFAULT and factory is NODEFAULT
    return ModelField(name, name if key is None else key, annotation, required, default, factory)


def _struct_fields(model: Resolved) -> list[ModelField]:
    return [
        _field(field.name, field.type, field.default, field.default_factory, field.encode_name)
        for field in structs.fields(model.bare)
    ]


def _dataclass_fields(model: Resolved) -> list[ModelField]:
    import dataclasses

    def given(value: Any) -> Any:
        return NODEFAULT if value is dataclasses.MISSING else value

    # The public interface does not tell an InitVar from a ClassVar.
    declared = model.cls.__dataclass_fields__.values()
    if any(field._field_type is vars(dataclasses)["_FIELD_INITVAR"] for field in declared):
        raise TypeError("dataclasses with `InitVar` fields are not supported")
    fields = dataclasses.fields(model.cls)
    hints = type_hints(model.bare, [field.name for field in fields])
    return [
        _field(f.name, hints.get(f.name, f.type), given(f.default), given(f.default_factory))
        for f in fields
    ]


def _attrs_fields(model: Resolved) -> list[ModelField]:
    import attr

    attributes = model.cls.__attrs_attrs__
    hints = type_hints(model.bare, [attribute.name for attribute in attributes])
    fields = []
    for attribute in attributes:
        default: Any = attribute.default
        factory = NODEFAULT
        if isinstance(default, vars(attr)["Factory"]):
            if default.takes_self:
                raise NotImplementedError(
                    "Support for default factories with `takes_self=True` is not implemented. "
                    "File a GitHub issue if you need this feature!"
                )
            default, factory = NODEFAULT, default.factory
        elif default is attr.NOTHING:
            default = NODEFAULT
        annotation = hints.get(attribute.name, attribute.type or Any)
        fields.append(_field(attribute.name, annotation, default, factory))
    return fields


def _without_qualifiers(hint: Any, required: bool) -> tuple[Any, bool]:
    """A TypedDict's own `__required_keys__` misses the qualifiers that were written in quotes."""
    origin = get_origin(hint)
    if origin is Annotated:
        inner, required = _without_qualifiers(hint.__origin__, required)
        if inner is not hint.__origin__:
            hint = Annotated[inner, *hint.__metadata__]
        return hint, required
    for name, then in ("Required", True), ("NotRequired", False), ("ReadOnly", required):
        if is_typing_form(origin, name):
            return _without_qualifiers(get_args(hint)[0], then)
    return hint, required


def _typeddict_fields(model: Resolved) -> list[ModelField]:
    hints = type_hints(model.bare)
    required = getattr(model.cls, "__required_keys__", hints if model.cls.__total__ else ())
    fields = [
        ModelField(name, name, *_without_qualifiers(hint, name in required))
        for name, hint in hints.items()
    ]
    if not hints.keys() >= set(required):
        raise RuntimeError(
            f"Required set {set(required)} contains keys that are no in hints: {hints.keys()}"
        )
    return fields


def _namedtuple_fields(model: Resolved) -> list[ModelField]:
    names, defaults = model.cls._fields, getattr(model.cls, "_field_defaults", {})
    hints = type_hints(model.bare, names)
    return [_field(name, hints.get(name, Any), defaults.get(name, NODEFAULT)) for name in names]


def fields_of(model: Resolved) -> list[ModelField]:
    """In the order of their declaration."""
    if model.kind == "struct":
        return _struct_fields(model)
    if model.kind == "typeddict":
        return _typeddict_fields(model)
    if model.kind == "namedtuple":
        return _namedtuple_fields(model)
    if hasattr(model.cls, "__dataclass_fields__"):
        return _dataclass_fields(model)
    return _attrs_fields(model)


def initializers(cls: Any) -> tuple[Initializer | None, Initializer | None]:
    """What to call on a dataclass or attrs instance before and after its fields are set."""
    if hasattr(cls, "__dataclass_fields__"):
        return None, getattr(cls, "__post_init__", None)
    before = getattr(cls, "__attrs_pre_init__", None)
    after = getattr(cls, "__attrs_post_init__", None)
    validated = [attribute for attribute in cls.__attrs_attrs__ if attribute.validator is not None]

    def validate(instance: Any) -> None:
        for attribute in validated:
            attribute.validator(instance, attribute, getattr(instance, attribute.name))
        if after is not None:
            after(instance)

    return before, validate if validated else after
