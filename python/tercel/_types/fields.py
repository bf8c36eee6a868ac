"""The fields of Structs, dataclasses, attrs classes, TypedDicts and named tuples."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, NamedTuple, Never, get_args, get_origin

from .. import structs
from .._struct import NODEFAULT, StructMeta, computed, renamed
from .annotations import (
    function_annotations,
    in_class,
    is_typeddict,
    is_typing_form,
    own_annotations,
    rewrite,
    type_hints,
    written_bases,
)
from .resolve import Resolved

Initializer = Callable[..., object]


class ModelField(NamedTuple):
    """`key` is what messages call it. An `init_only` field is a dataclass's `InitVar`."""

    name: str
    key: str
    annotation: Any
    required: bool
    default: Any = NODEFAULT
    factory: Any = NODEFAULT
    aliases: tuple[str, ...] = ()
    exclude: bool = False
    extra: bool = False
    flatten: bool = False
    secret: bool = False
    init_only: bool = False


class Computed(NamedTuple):
    name: str
    key: str
    annotation: Any


def _field(name: str, annotation: Any, default: Any, factory: Any = NODEFAULT) -> ModelField:
    required = default is NODEFAULT and factory is NODEFAULT
    return ModelField(name, name, annotation, required, default, factory)


def _struct_fields(model: Resolved) -> list[ModelField]:
    return [
        ModelField(
            f.name, f.encode_name, f.type, f.required, f.default, f.default_factory, **options
        )
        for f, options in zip(
            structs.fields(model.bare), model.cls.__struct_field_options__, strict=True
        )
    ]


def _with_field_info(field: ModelField) -> ModelField:
    """Takes the default and the constraints out of a `pydantic.Field` that stands as a default."""
    from copy import deepcopy

    from . import foreign

    info = field.default
    if not foreign.is_field_info(info):
        return field
    if getattr(info, "default_factory_takes_validated_data", False):
        raise TypeError(f"The default factory of `{field.name}` must take no arguments")
    default, factory = NODEFAULT, info.default_factory or NODEFAULT
    if foreign.has_default(info):
        default = info.default
        if type(default).__hash__ is None:
            # pydantic gives each instance its own copy of such a default.
            default, factory = NODEFAULT, partial(deepcopy, default)
    annotation = Annotated[field.annotation, foreign.FieldSettings(info)]  # type: ignore[name-defined]
    is_init_only = field.init_only or bool(getattr(info, "init_var", False))
    return _field(field.name, annotation, default, factory)._replace(init_only=is_init_only)


def _dataclass_fields(model: Resolved) -> list[ModelField]:
    import dataclasses

    def given(value: Any) -> Any:
        return NODEFAULT if value is dataclasses.MISSING else value

    # The public interface does not tell an InitVar from a ClassVar.
    class_variable = vars(dataclasses)["_FIELD_CLASSVAR"]
    declared = [
        f for f in model.cls.__dataclass_fields__.values() if f._field_type is not class_variable
    ]
    hints = type_hints(model.bare, [f.name for f in declared])
    fields = []
    for f in declared:
        hint = hints.get(f.name, f.type)
        field = _field(f.name, hint, given(f.default), given(f.default_factory))
        if hint is dataclasses.InitVar:
            field = field._replace(annotation=Any, init_only=True)
        elif isinstance(hint, dataclasses.InitVar):
            owner = next(cls for cls in model.cls.__mro__ if f.name in own_annotations(cls))
            field = field._replace(
                annotation=in_class(hint.type, owner, model.bare), init_only=True
            )
        is_builtin = field.default is NODEFAULT or type(field.default).__module__ == "builtins"
        fields.append(field if is_builtin else _with_field_info(field))
    return fields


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


def _declared_fields(model: Resolved) -> list[ModelField]:
    if model.kind == "struct":
        return _struct_fields(model)
    if model.kind == "typeddict":
        return _typeddict_fields(model)
    if model.kind == "namedtuple":
        return _namedtuple_fields(model)
    if hasattr(model.cls, "__dataclass_fields__"):
        return _dataclass_fields(model)
    return _attrs_fields(model)


def _with_self(annotation: Any, model: Resolved) -> Any:
    return rewrite(annotation, lambda part: model.bare if is_typing_form(part, "Self") else part)


def fields_of(model: Resolved) -> list[ModelField]:
    """In the order of their declaration."""
    fields = _declared_fields(model)
    for index, field in enumerate(fields):
        if (annotation := _with_self(field.annotation, model)) is not field.annotation:
            fields[index] = field._replace(annotation=annotation)
    return fields


def _computed_properties(model: Resolved) -> dict[str, tuple[type, property]]:
    """By name, with the class that defines each. Those of the bases come first."""
    found: dict[str, tuple[type, property]] = {}
    for owner in model.cls.__mro__[-2::-1] if model.kind in ("struct", "dataclass") else ():
        if not found and computed not in map(type, vars(owner).values()):
            continue
        for name, value in vars(owner).items():
            if type(value) is computed:
                found[name] = owner, value
            else:
                found.pop(name, None)
    return found


def _computed_key(cls: Any, name: str) -> str:
    rename = cls.__struct_rename__ if isinstance(cls, StructMeta) else None
    return name if rename is None else renamed(name, rename)


def computed_keys(model: Resolved) -> dict[str, str]:
    """The key of each computed field, by its name. No annotation is evaluated."""
    return {name: _computed_key(model.cls, name) for name in _computed_properties(model)}


def computed_of(model: Resolved) -> list[Computed]:
    """In the order in which they are encoded. One without a return annotation is `Any`."""
    found = []
    for name, (owner, attribute) in _computed_properties(model).items():
        hint = in_class(function_annotations(attribute.fget).get("return", Any), owner, model.bare)
        found.append(Computed(name, _computed_key(model.cls, name), _with_self(hint, model)))
    return found


def _other_items(cls: Any) -> tuple[type, Any] | None:
    """The TypedDict that says what the undeclared keys hold, and what it says."""
    hint = getattr(cls, "__extra_items__", None)
    if getattr(cls, "__closed__", None):
        return cls, Never
    # Before this marker existed, None stood for it.
    unset = getattr(sys.modules.get(type(cls).__module__), "NoExtraItems", None)
    if hasattr(cls, "__extra_items__") and hint is not unset:
        return cls, hint
    bases = [get_origin(base) or base for base in written_bases(cls)]
    inherited = (_other_items(b) for b in bases if isinstance(b, type) and is_typeddict(b))
    return next(filter(None, inherited), None)


def other_items_of(model: Resolved) -> Any:
    """The annotation of a TypedDict's undeclared keys: `Never` if it is closed, None if open."""
    if model.kind != "typeddict" or not (declared := _other_items(model.cls)):
        return None
    hint, _ = _without_qualifiers(in_class(declared[1], declared[0], model.bare), False)
    if is_typing_form(hint, "Never") or is_typing_form(hint, "NoReturn"):
        return Never
    return _with_self(hint, model)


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
