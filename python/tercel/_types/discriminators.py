"""Unions of models that a field of literals tells apart."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from .._struct import NODEFAULT, UNSET
from .enums import encoded
from .fields import ModelField, fields_of
from .flattening import check_keys, part_of
from .resolve import Resolved, leaves, resolve


class Discriminator(NamedTuple):
    """`cases` are the encoded values of the field `key`, each with its member.

    `otherwise` is the member that takes the other values of one class, with that class. Messages
    need the field even if it `has_default` in some member.
    """

    key: str
    cases: list[tuple[Any, Resolved]]
    otherwise: tuple[type, Resolved] | None
    has_default: bool


class Indistinct(Exception):
    """No field tells the members apart. The message, if any, says why the likeliest one cannot."""


def _literal_values(found: Resolved) -> list[Any] | None:
    members = list(leaves(found))
    if all(member.kind in ("literal", "none") for member in members):
        return [encoded(value) for member in members for value in member.args or [None]]
    return None


def _obstacle(field: ModelField, found: Resolved) -> str | None:
    if not field.required and (
        field.default is UNSET or field.default is field.factory is NODEFAULT
    ):
        return "is not required, so a value may lack it"
    if field.secret or field.exclude:
        return "is secret or excluded"
    if any(member.before or member.codec for member in (found, *leaves(found))):
        return "has a `Before` or a codec"
    return None


def _check_aliases(key: str, tables: list[dict[str, ModelField]]) -> None:
    """Any member's alias for the field is looked for before the member is known."""
    aliases = {alias for table in tables for alias in table[key].aliases}
    for field in (field for table in tables for field in table.values() if field.key != key):
        if shared := aliases & {field.key, *field.aliases}:
            raise Indistinct(f"{min(shared)!r} names both `{key}` and `{field.name}`")


def _by_key(key: str, fields: list[tuple[Resolved, ModelField]]) -> Discriminator:
    cases: dict[tuple[type, Any], Resolved] = {}
    otherwise = None
    resolved = [(member, field, resolve(field.annotation)) for member, field in fields]
    if not any(_literal_values(found) for _, _, found in resolved):
        raise Indistinct
    for member, field, found in resolved:
        place = f"`{member.cls.__name__}.{field.name}`"
        if reason := _obstacle(field, found) or _omission(member, key):
            raise Indistinct(f"{place} {reason}")
        if values := _literal_values(found):
            for value in values:
                if (rival := cases.setdefault((type(value), value), member)) is not member:
                    raise Indistinct(f"{place} shares {value!r} with `{rival.cls.__name__}`")
        elif found.kind not in ("str", "int"):
            raise Indistinct(f"{place} is neither a `Literal` nor plain `str` or `int`")
        elif otherwise:
            raise Indistinct(f"{place} is the second that is not a `Literal`")
        else:
            otherwise = found.cls, member
    pairs = [(value, member) for (_, value), member in cases.items()]
    return Discriminator(key, pairs, otherwise, not all(field.required for _, field in fields))


def _omission(model: Resolved, key: str) -> str | None:
    """Why the model's own messages may lack the key. The class that declares a field decides."""
    config = getattr(model.cls, "__struct_config__", None)
    for field in fields_of(model) if config else ():
        if field.flatten:
            part = part_of(model, field)
            if any(inner.key == key for inner in _keyed_fields(part)):
                if not field.required or field.secret or field.exclude:
                    return "is in a part that is optional, secret or excluded"
                return _omission(part, key)
        elif config and field.key == key and not field.extra:
            if config.omit_defaults and not field.required:
                return "is left out by `omit_defaults`; remove its default, or use a `tag`"
            if config.omit_none and None in (_literal_values(resolve(field.annotation)) or ()):
                return "is left out by `omit_none` when it is None"
    return None


def _keyed_fields(model: Resolved) -> Iterator[ModelField]:
    """Those that have a key in the model's object, the fields of its flattened parts included."""
    for field in fields_of(model):
        if field.flatten:
            yield from _keyed_fields(part_of(model, field))
        elif not field.extra:
            yield field


def find_discriminator(members: list[Resolved]) -> Discriminator:
    """For models that are read from objects. A required field of literals alone is preferred."""
    for member in members:
        check_keys(member)
    tables = [{field.key: field for field in _keyed_fields(member)} for member in members]
    found, reason = [], ""
    for key in [key for key in tables[0] if all(key in table for table in tables)]:
        try:
            candidate = _by_key(key, [(m, t[key]) for m, t in zip(members, tables, strict=True)])
            _check_aliases(key, tables)
            found.append(candidate)
        except Indistinct as error:
            reason = reason or str(error)
    if not found:
        raise Indistinct(reason)
    return min(found, key=lambda each: (each.has_default, each.otherwise is not None))
