"""Which unions can be decoded: those whose members differ in their encoded form."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from . import enums
from .discriminators import Discriminator, Indistinct, find_discriminator
from .kinds import ARRAYS, KINDS, MAPS, SCALARS
from .resolve import Resolved, leaves, resolve

_STR_LIKE = {"str enum", *(name for name, kind in SCALARS.items() if kind.form == "str")}

# The shapes of which a union may have only one member, and what the refusal calls each.
_SINGLE = {
    "array": "array-like (list, set, tuple)",
    "map": "dict",
    "typeddict": "TypedDict",
    "dataclass": "dataclass or attrs",
    "namedtuple": "NamedTuple",
    "custom": "custom",
    "int enum": "int enum",
    "str enum": "str enum",
}

# For each form, the different shapes that have it when encoded.
_ALIKE = {
    "array": (
        {"array", "namedtuple", "array struct"},
        "array-like type (`Struct(array_like=True)`, `list`, `set`, `frozenset`, `tuple`, "
        "`NamedTuple`)",
    ),
    "map": (
        {"map", "typeddict", "dataclass", "struct"},
        "dict-like type (`Struct`, `dict`, `TypedDict`, `dataclass`)",
    ),
    "int": ({"int", "int enum"}, "int-like type (`int`, `Enum`, `Literal[int values]`)"),
    "str": (
        _STR_LIKE,
        "str-like type (`str`, `Enum`, `Literal[str values]`, `datetime`, `date`, `time`, "
        "`timedelta`, `uuid`, `decimal`, `bytes`, `bytearray`)",
    ),
}
_FORM_OF_SHAPE = {shape: form for form, (shapes, _) in _ALIKE.items() for shape in shapes}
_MAX_WIRES = 32


def _wire(member: Resolved, union: Any) -> Resolved | None:
    """The type that messages hold in place of the member, if they hold another."""
    if member.codec:
        return resolve(member.codec.wire)
    if member.epoch:
        return resolve(int)
    if member.kind == "enum" and (wire := enums.wire_of(member.cls, union)) not in (int, str):
        return resolve(wire)
    return None


def as_held(member: Resolved, union: Any, depth: int = 0) -> Iterator[Resolved]:
    """The types, none of them a union, that messages hold for an annotation."""
    if depth > _MAX_WIRES:
        raise TypeError(f"The codec of `{member.bare!r}` leads back to it outside any container")
    if wire := _wire(member, union):
        yield from as_held(wire, union, depth + 1)
    elif member.kind == "union":
        for inner in member.members:
            yield from as_held(inner, union, depth)
    else:
        yield member


def _shapes(held: Resolved, union: Any) -> set[str]:
    kind = held.kind
    if kind == "literal":
        return {"none" if v is None else type(enums.encoded(v)).__name__ for v in held.args}
    if kind == "enum":
        return {f"{enums.wire_of(held.cls, union).__name__} enum"}
    if kind == "struct" and held.cls.__struct_config__.array_like:
        return {"array struct"}
    if kind in ARRAYS or kind == "fixed_tuple":
        return {"array"}
    return {"map" if kind in MAPS else kind}


def forms_of(member: Resolved, union: Any) -> set[str]:
    """What its encoded values may be, null aside: "int", "str", "array", "map" and so on."""
    shapes = {shape for held in as_held(member, union) for shape in _shapes(held, union)}
    return {_FORM_OF_SHAPE.get(shape, shape) for shape in shapes} - {"none", "native"}


def _struct_conflict(structs: list[Resolved]) -> str | None:
    several = "If a type union contains multiple Struct types, all Struct types must "
    configs = [struct.cls.__struct_config__ for struct in structs]
    if any(config.tag is None for config in configs):
        return several + "be tagged (via `tag` or `tag_field` kwarg)"
    if len({config.array_like for config in configs}) > 1:
        return (
            "Type unions may not contain Struct types with `array_like=True` and `array_like=False`"
        )
    if len({config.tag_field for config in configs}) > 1:
        return several + "have the same `tag_field`"
    if len({isinstance(config.tag, str) for config in configs}) > 1:
        return "Type unions may not contain Struct types with both `int` and `str` tags"
    tagged: dict[Any, Any] = {}
    for struct, config in zip(structs, configs, strict=True):
        if tagged.setdefault(config.tag, struct.bare) != struct.bare:
            return several + "have unique `tag` values"
    return None


def _held_conflict(members: list[Resolved], union: Any) -> str | None:
    seen: set[str] = set()
    for member in members:
        if member.kind == "any":
            return None
        shapes = _shapes(member, union)
        for shape in shapes & seen & _SINGLE.keys():
            return f"Type unions may not contain more than one {_SINGLE[shape]} type"
        seen |= shapes
    structs = [member for member in members if member.kind == "struct"]
    if len(structs) > 1 and (reason := _struct_conflict(structs)):
        return reason
    if "custom" in seen and seen - {"custom", "none", "raw"}:
        return (
            "Type unions containing a custom type may not contain any additional types other "
            "than `None`"
        )
    for shapes, description in _ALIKE.values():
        if len(seen & shapes) > 1:
            return f"Type unions may not contain more than one {description}"
    return None


def _is_opaque(member: Resolved, union: Any) -> bool:
    """Whether it is decoded on its own, so that no other member may have any of its forms."""
    if _wire(member, union):
        return True
    if member.kind == "union":
        return any(_is_opaque(inner, union) for inner in member.members) or bool(
            forms_of(member, union) & {"array", "map"}
        )
    return bool(member.before) and KINDS[member.kind].form in ("array", "map")


def _opaque_conflict(member: Resolved, others: list[Resolved], union: Any) -> str | None:
    forms = forms_of(member, union)
    for other in others:
        theirs = forms_of(other, union)
        if "custom" in forms | theirs and forms and theirs:
            return "Type unions containing a custom type may not contain any additional types"
        for form in sorted(forms & theirs or (theirs and forms & {"any"})):
            return (
                f"Messages may hold both `{member.written!r}` and `{other.written!r}` as "
                f"`{'object' if form == 'map' else form}`, and nothing tells them apart"
            )
    return None


def conflict(members: list[Resolved], union: Any) -> str | None:
    """Why these members cannot be told apart; or None if they can."""
    opaque = [member for member in members if _is_opaque(member, union)]
    for member in opaque:
        if reason := _opaque_conflict(member, [m for m in members if m is not member], union):
            return reason
    clear = [held for member in members if member not in opaque for held in as_held(member, union)]
    return _held_conflict(clear, union)


def _is_object_model(member: Resolved) -> bool:
    if member.kind == "struct" and member.cls.__struct_config__.array_like:
        return False
    return member.kind in ("struct", "dataclass", "typeddict") and not member.codec


def object_models(union: Resolved) -> list[Resolved]:
    """The members that need a literal field to tell them apart, since they have no tags."""
    models = [member for member in leaves(union) if _is_object_model(member)]
    are_tagged = all(model.kind == "struct" for model in models) and not _struct_conflict(models)
    return models if len(models) > 1 and not are_tagged else []


def discriminator_of(union: Resolved) -> Discriminator | None:
    """Raises Indistinct if the union needs one and has none."""
    models = object_models(union)
    if any(model.before for model in models):
        raise Indistinct("a member has a `Before`; put it on the whole union")
    return find_discriminator(models) if models else None
