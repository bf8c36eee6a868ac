"""Which unions can be decoded: those whose members differ in their encoded form."""

from __future__ import annotations

from typing import Any

from .resolve import ARRAYS, BINARY, MAPS, Resolved

_STR_LIKE = {"str", "str enum", "datetime", "date", "time", "timedelta", "uuid", "decimal", *BINARY}

# The forms of which a union may have only one member, and what the refusal calls each.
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

# The different forms that look alike when encoded.
_ALIKE = (
    (
        {"array", "namedtuple", "array struct"},
        "array-like type (`Struct(array_like=True)`, `list`, `set`, `frozenset`, `tuple`, "
        "`NamedTuple`)",
    ),
    (
        {"map", "typeddict", "dataclass", "struct"},
        "dict-like type (`Struct`, `dict`, `TypedDict`, `dataclass`)",
    ),
    ({"int", "int enum"}, "int-like type (`int`, `Enum`, `Literal[int values]`)"),
    (
        _STR_LIKE,
        "str-like type (`str`, `Enum`, `Literal[str values]`, `datetime`, `date`, `time`, "
        "`timedelta`, `uuid`, `decimal`, `bytes`, `bytearray`)",
    ),
)


def enum_members(cls: Any, written: Any) -> dict[Any, Any]:
    """The members by their values, which are all int or all str."""
    members = cls.__members__.values()
    if not members:
        raise TypeError("Enum types must have at least one item, {} is invalid")
    if {type(member._value_) for member in members} not in ({int}, {str}):
        raise TypeError(
            "Enums must contain either all str or all int values - "
            f"type `{written!r}` is not supported"
        )
    return {member._value_: member for member in members}


def _forms(member: Resolved, union: Any) -> set[str]:
    kind = member.kind
    if kind == "literal":
        return {"none" if value is None else type(value).__name__ for value in member.args}
    if kind == "enum":
        return {f"{type(next(iter(enum_members(member.cls, union)))).__name__} enum"}
    if kind == "struct" and member.cls.__struct_config__.array_like:
        return {"array struct"}
    if kind in ARRAYS or kind == "fixed_tuple":
        return {"array"}
    return {"map" if kind in MAPS else kind}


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


def conflict(members: list[Resolved], union: Any) -> str | None:
    """Why these members, none of them a union, cannot be told apart; or None if they can."""
    seen: set[str] = set()
    for member in members:
        if member.kind == "any":
            return None
        forms = _forms(member, union)
        for form in forms & seen & _SINGLE.keys():
            return f"Type unions may not contain more than one {_SINGLE[form]} type"
        seen |= forms
    structs = [member for member in members if member.kind == "struct"]
    if len(structs) > 1 and (reason := _struct_conflict(structs)):
        return reason
    if "custom" in seen and seen - {"custom", "none", "raw"}:
        return (
            "Type unions containing a custom type may not contain any additional types other "
            "than `None`"
        )
    for forms, description in _ALIKE:
        if len(seen & forms) > 1:
            return f"Type unions may not contain more than one {description}"
    return None
