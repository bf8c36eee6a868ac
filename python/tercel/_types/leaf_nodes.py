"""The nodes and constraints that are made without compiling any other annotation."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, get_args

from .._errors import Invalid
from .._meta import BOUNDS
from . import enums, nodes
from .adapted import adapter_for, encoder_for
from .resolve import Resolved, leaves, resolve

_INT64 = range(-(2**63), 2**63)


def _int_bound(name: str, bound: Any) -> int:
    whole = int(bound)
    if whole != bound:
        raise TypeError(f"{type(bound).__name__!r} object cannot be interpreted as an integer")
    if whole not in _INT64:
        raise ValueError(
            "Integer bounds constraints (`ge`, `le`, ...) that don't fit in an int64 are currently "
            "not supported. If you need this feature, please open an issue on GitHub"
        )
    if name == "gt" and whole == _INT64[-1]:
        raise ValueError("gt >= 2**63 - 1 is not supported")
    if name == "lt" and whole == _INT64[0]:
        raise ValueError("lt <= -2**63 is not supported")
    return whole


def constraints_of(found: Resolved) -> nodes.Constraints | None:
    """With each bound in the annotation's own kind of number."""
    settings = dict(found.constraints)
    if settings.get("finite") is False:
        del settings["finite"]
    if not settings:
        return None
    for name, value in found.constraints.items():
        if name == "pattern":
            settings[name] = re.compile(value)
        elif name in BOUNDS and found.kind == "int":
            settings[name] = _int_bound(name, value)
        elif name in BOUNDS:
            # By way of its digits, the bound 0.1 is one tenth to a Decimal.
            settings[name] = found.cls(repr(value) if type(value) is float else value)
    return nodes.Constraints(**settings)


def choice(members: dict[Any, Any], cls: type | None, strict: bool | None) -> nodes.Choice:
    if any(type(value) is int and value not in _INT64 for value in members):
        raise NotImplementedError(
            "Integer values > (2**63 - 1) are not currently supported for Enum/Literal/integer "
            "tags. If you need this feature, please open an issue on GitHub."
        )
    return nodes.Choice(members, cls, strict=strict)


def literal_nodes(literals: list[Resolved]) -> dict[str, nodes.Node]:
    """One for each form among their values."""
    by_form: dict[str, dict[Any, Any]] = {}
    for value in (value for literal in literals for value in literal.args):
        held = enums.encoded(value)
        results = by_form.setdefault("none" if held is None else type(held).__name__, {})
        if type(results.setdefault(held, value)) is not type(value) or held is None is not value:
            raise TypeError(f"Messages cannot tell the literal {value!r} from {held!r}")
    strict = next((literal.strict for literal in literals if literal.strict is not None), None)
    return {
        form: nodes.Scalar("none", strict=strict)
        if form == "none"
        else choice(results, None, strict)
        for form, results in by_form.items()
    }


def native(found: Resolved) -> nodes.Native:
    return nodes.Native(found.cls, getattr(found.cls, "_label", found.cls.__name__))


def has_text(found: Resolved) -> bool:
    return found.kind == "native" and encoder_for(found.cls) is str


def native_or_text(found: Resolved) -> nodes.Node:
    """A format's own class, and the text that the other formats hold for it, if they do."""
    adapter = adapter_for(found.cls) if has_text(found) else None
    if adapter is None or adapter.decode is None:
        return native(found)
    text = nodes.Coded(adapter.decode, nodes.Scalar("str"), native(found))
    return nodes.Union([native(found), text])


def subclass_check(bases: tuple[type, ...]) -> Callable[[type], type]:
    def check(cls: type) -> type:
        if not issubclass(cls, bases):
            names = " | ".join(base.__qualname__ for base in bases)
            raise Invalid(f"Expected a subclass of `{names}`", "is_subclass_of")
        return cls

    return check


def class_bounds(found: Resolved) -> tuple[type, ...]:
    """The classes in `type[A | B]`."""
    if found.cls is not type or not get_args(found.bare):
        return ()
    bounds = tuple(member.cls for member in leaves(resolve(get_args(found.bare)[0])))
    return bounds if all(bounds) else ()


def either(members: list[nodes.Node]) -> nodes.Node:
    return members[0] if len(members) == 1 else nodes.Union(members)
