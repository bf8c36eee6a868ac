"""The keys of a model's object, among which are those of the Structs flattened into it."""

from __future__ import annotations

from collections.abc import Iterator

from .fields import ModelField, computed_keys, fields_of
from .resolve import Resolved, resolve


def _obstacle(model: Resolved, field: ModelField, whole: Resolved, part: Resolved) -> str | None:
    if part.kind != "struct":
        return f"`{field.annotation!r}` is not a Struct"
    if whole is not part and field.required:
        return "None has no keys of its own, so it must be the field's default"
    if whole.is_wrapped or part.is_wrapped:
        return "it has no value of its own for a `Before`, an `After` or a codec to work on"
    if model.cls.__struct_config__.array_like or part.cls.__struct_config__.array_like:
        return "an `array_like` Struct has no keys"
    if part.cls.__struct_config__.tag is not None:
        return f"`{part.cls.__name__}` has a tag"
    return None


def part_of(model: Resolved, field: ModelField) -> Resolved:
    """The Struct of a flattened field. Raises TypeError if it cannot be flattened."""
    whole = resolve(field.annotation)
    members = [member for member in whole.members if member.kind != "none"]
    part = members[0] if len(members) == 1 else whole
    if reason := _obstacle(model, field, whole, part):
        raise TypeError(f"`{model.cls.__name__}.{field.name}` cannot be flattened: {reason}")
    return part


def _claims(model: Resolved, outer: tuple[type, ...]) -> Iterator[tuple[str | None, str]]:
    """Each key with the field that has it. An extra field has None."""
    name = model.cls.__name__
    if outer.count(model.cls) > (model.bare is not model.cls):
        raise TypeError(f"`{name}` is flattened into itself")
    if model.kind == "struct" and model.cls.__struct_config__.tag_field is not None:
        yield model.cls.__struct_config__.tag_field, f"the tag of `{name}`"
    for field in fields_of(model):
        if field.flatten:
            for key, owner in _claims(part_of(model, field), (*outer, model.cls)):
                yield key, f"{owner} (in `{field.name}`)"
        else:
            for key in [None] if field.extra else [field.key, *field.aliases]:
                yield key, f"`{name}.{field.name}`"
    for attribute, key in computed_keys(model).items():
        yield key, f"the computed `{name}.{attribute}`"


def check_keys(model: Resolved) -> None:
    """Raises TypeError unless every key of the model's object belongs to one field."""
    owners: dict[str | None, str] = {}
    for key, owner in _claims(model, ()):
        if owners.setdefault(key, owner) != owner:
            what = "take the unknown keys" if key is None else f"have the key {key!r}"
            raise TypeError(f"{owners[key]} and {owner} both {what}")
    if None in owners and model.cls.__struct_config__.forbid_unknown_fields:
        raise TypeError(
            f"{owners[None]} takes the unknown keys, which `{model.cls.__name__}` forbids"
        )
