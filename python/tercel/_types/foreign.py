"""Other libraries' markers inside `Annotated`: checked where tercel can, and else warned about.

They are known by their classes' names and their attributes, so none of the libraries is imported.
"""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from .._core import Field
from .._errors import Invalid
from .._meta import BOUNDS, LENGTHS, After, Before, Codec, Meta
from .kinds import KINDS

if TYPE_CHECKING:
    from .resolve import Resolved

_INT64 = range(-(2**63) + 1, 2**63 - 1)
_AFTER = "`tercel.After(function)`"

# For each bound: its test, how messages word it, and its error's code.
_BOUND_CHECKS: dict[str, tuple[Callable[[Any, Any], Any], str, str]] = {
    "gt": (operator.gt, ">", "greater_than"),
    "ge": (operator.ge, ">=", "greater_than_equal"),
    "lt": (operator.lt, "<", "less_than"),
    "le": (operator.le, "<=", "less_than_equal"),
    "multiple_of": (lambda value, step: not value % step, "that's a multiple of", "multiple_of"),
}

# tercel's form of each marker that it does not run, and of each of their settings.
_MARKER_FORMS = {
    "BeforeValidator": "`tercel.Before(function)`",
    "WrapValidator": "`tercel.Before` and `tercel.After`",
    "PlainValidator": "`tercel.Codec(wire, decode, encode)`",
    "PlainSerializer": "`tercel.Codec(wire, decode, encode)`",
    "WrapSerializer": "`tercel.Codec(wire, decode, encode)`",
    "WithJsonSchema": "`tercel.Meta(extra_json_schema=...)`",
}
_SETTING_FORMS = {
    "strip_whitespace": "`tercel.Before(str.strip)`",
    "to_lower": "`tercel.After(str.lower)`",
    "to_upper": "`tercel.After(str.upper)`",
    "coerce_numbers_to_str": "`tercel.Before(str)`",
    "union_mode": "`tercel.Untagged`",
    "alias": "`tercel.field(name=...)` as a Struct's default",
    "validation_alias": "`tercel.field(aliases=[...])` as a Struct's default",
    "serialization_alias": "`tercel.field(name=...)` as a Struct's default",
    "exclude": "`tercel.field(exclude=True)` as a Struct's default",
}


def _origin(marker: Any) -> set[tuple[str, str]]:
    """The package and the name of its class, and of each base."""
    return {(str(cls.__module__).partition(".")[0], cls.__name__) for cls in type(marker).__mro__}


def is_field_info(marker: Any) -> bool:
    """Whether it is what `pydantic.Field` returns."""
    return ("pydantic", "FieldInfo") in _origin(marker)


def has_default(field_info: Any) -> bool:
    return type(field_info.default).__name__ != "PydanticUndefinedType"


class FieldSettings:
    """A marker for all but the default of a `pydantic.Field` that is a dataclass's default."""

    def __init__(self, field_info: Any) -> None:
        self.field_info = field_info


def _refusal(message: str, code: str, **context: Any) -> Invalid:
    error = Invalid(message, code)
    vars(error)["context"] = context
    return error


def _bound_check(name: str, bound: Any, label: str) -> Callable[[Any], Any]:
    holds, words, code = _BOUND_CHECKS[name]

    def check(value: Any) -> Any:
        if label == "decimal":
            from .decimal_constraints import unmet_constraint
            from .nodes import Constraints

            fits = not unmet_constraint(value, Constraints(**{name: bound}))
        elif label == "float" and name == "multiple_of":
            from .decimal_constraints import is_float_multiple

            fits = is_float_multiple(value, bound)
        else:
            fits = holds(value, bound)
        if not fits:
            raise _refusal(f"Expected `{label}` {words} {bound}", code, **{name: bound})
        return value

    return check


def _pattern_check(pattern: re.Pattern[str]) -> Callable[[Any], Any]:
    def check(value: str) -> str:
        if not pattern.search(value):
            message = f"Expected `str` matching regex {pattern.pattern!r}"
            raise _refusal(message, "string_pattern_mismatch", pattern=pattern.pattern)
        return value

    return check


def _predicate_check(function: Callable[[Any], Any], wanted: bool) -> Callable[[Any], Any]:
    name = getattr(function, "__qualname__", None) or repr(function)

    def check(value: Any) -> Any:
        if bool(function(value)) is not wanted:
            code = "predicate_failed" if wanted else "not_operation_failed"
            raise _refusal(f"Expected a value for which `{name}` is {wanted}", code)
        return value

    return check


def _add_bound(found: Resolved, name: str, bound: Any) -> bool:
    if type(bound).__name__ not in ("int", "float", "Decimal") or bound != bound:
        return False
    if name == "multiple_of" and not 0 < bound < float("inf"):
        return False
    constraints = found.constraints
    if found.kind == "int":
        is_native = type(bound) is int and bound in _INT64
    else:
        is_native = abs(bound) < 1e308
    if name == "multiple_of":
        is_native &= constraints.get(name, bound) == bound
    if not is_native:
        found.checks.append(_bound_check(name, bound, found.kind))
        return True
    # Of two bounds on one side, the tighter one implies the other.
    for other in {"g": ("gt", "ge"), "l": ("lt", "le")}.get(name[0], ()):
        if other in constraints:
            if not _BOUND_CHECKS[other][0](bound, constraints[other]):
                return True
            del constraints[other]
    constraints[name] = bound
    return True


def _add_pattern(found: Resolved, pattern: Any) -> bool:
    try:
        compiled = re.compile(pattern)
    except (re.error, TypeError):
        return False
    if not isinstance(compiled.pattern, str):
        return False
    is_plain = compiled.flags == re.compile(compiled.pattern).flags
    if (
        not is_plain
        or found.constraints.setdefault("pattern", compiled.pattern) != compiled.pattern
    ):
        found.checks.append(_pattern_check(compiled))
    return True


def _add_constraint(found: Resolved, name: str, value: Any) -> bool:
    """Adds it to those of any `Meta`. Returns whether it is checked on every value but None."""
    if found.kind == "union":
        members = [member for member in found.members if member.kind != "none"]
        return all([_add_constraint(member, name, value) for member in members])  # noqa: C419
    if name not in KINDS[found.kind].settings:
        return False
    if name in BOUNDS:
        return _add_bound(found, name, value)
    if name == "pattern":
        return _add_pattern(found, value)
    if name in LENGTHS:
        if type(value) is not int or value not in range(_INT64.stop):
            return False
        tighter = max if name == "min_length" else min
        found.constraints[name] = tighter(value, found.constraints.get(name, value))
        return True
    if name == "finite":
        found.constraints[name] = True
        return True
    return not (found.epoch and not value) and found.constraints.setdefault(name, value) == value


def _settings(marker: Any) -> Iterator[tuple[str, Any]]:
    """What a marker of annotated-types or pydantic sets, under the names that `Meta` has."""
    if ("annotated_types", "Timezone") in _origin(marker):
        is_any_zone = marker.tz is None or marker.tz is ...
        yield ("tz", marker.tz is ...) if is_any_zone else ("timezone", marker.tz)
        return
    for name in getattr(marker, "__dict__", None) or getattr(marker, "__dataclass_fields__", ()):
        value = getattr(marker, name)
        if name == "allow_inf_nan":
            yield from [("finite", True)] * (value is False)
        elif value is not None and (value is not False or name == "strict"):
            yield name, value


class _Reader:
    """Adds markers to an annotation, and notes those that have no effect."""

    def __init__(self, found: Resolved) -> None:
        self._found = found

    def _ignore(self, what: str, form: str) -> None:
        self._found.ignored.append(f"tercel ignores {what}. Use {form}.")

    def _read_field_info(self, info: Any) -> None:
        self.read(info.metadata)
        texts = {"title": str, "description": str, "examples": list}
        documented = {n: v for n, cls in texts.items() if type(v := getattr(info, n)) is cls}
        if type(info.json_schema_extra) is dict:
            documented["extra_json_schema"] = info.json_schema_extra
        self._found.metas.insert(0, Meta(**documented))
        for name in "alias", "validation_alias", "serialization_alias", "exclude":
            if (value := getattr(info, name)) and (name == "alias" or value != info.alias):
                self._ignore(f"`pydantic.Field({name}=...)`", _SETTING_FORMS[name])

    def _read_settings(self, marker: Any) -> None:
        found = self._found
        for name, value in _settings(marker):
            if name == "strict":
                found.strict = bool(value) if found.strict is None else found.strict
            elif name != "fail_fast" and not _add_constraint(found, name, value):
                what = f"`{name}={value!r}` on `{found.bare!r}`"
                self._ignore(what, _SETTING_FORMS.get(name, _AFTER))

    def _read_one(self, marker: Any) -> None:
        origin, name = _origin(marker), type(marker).__name__
        if type(marker) is FieldSettings:
            self._read_field_info(marker.field_info)
        elif is_field_info(marker):
            self._read_field_info(marker)
            if has_default(marker) or marker.default_factory:
                self._ignore("a default inside `Annotated`", "`= value` after the annotation")
        elif isinstance(marker, type):
            if marker in (Meta, Before, After, Codec):
                self._ignore(f"the class `{marker.__name__}`", f"`tercel.{marker.__name__}(...)`")
        elif type(marker) is Field or ("dataclasses", "Field") in origin:
            self._ignore(
                "`field(...)` inside `Annotated`", "it as the default: `x: T = field(...)`"
            )
        elif ("msgspec", "Meta") in origin:
            self._ignore("`msgspec.Meta`", "`tercel.Meta`")
        elif hasattr(type(marker), "__is_annotated_types_grouped_metadata__"):
            self.read(marker)
        elif origin & {("annotated_types", "Predicate"), ("annotated_types", "Not")}:
            self._found.checks.append(_predicate_check(marker.func, name != "Not"))
        elif hasattr(type(marker), "__get_pydantic_core_schema__") or name in _MARKER_FORMS:
            if ("pydantic", "Discriminator") not in origin:
                self._ignore(f"pydantic's `{name}`", _MARKER_FORMS.get(name, _AFTER))
        elif ("annotated_types", "Unit") not in origin and origin & {
            ("annotated_types", "BaseMetadata"),
            ("pydantic", "PydanticMetadata"),
        }:
            self._read_settings(marker)

    def read(self, markers: Iterable[Any]) -> None:
        for marker in markers:
            self._read_one(marker)


def add_markers(found: Resolved, markers: Iterable[Any]) -> None:
    """For an annotation that is resolved but for these. It never raises."""
    _Reader(found).read(markers)


def ignored_validators(cls: type) -> list[str]:
    """A warning for each of pydantic's decorated methods in a model."""
    names = [
        name
        for owner in cls.__mro__[:-1]
        for name, value in vars(owner).items()
        if type(value).__name__ == "PydanticDescriptorProxy"
    ]
    collected = getattr(cls, "__pydantic_decorators__", None)
    for group in "field_validators", "model_validators", "validators", "root_validators":
        names += getattr(collected, group, ())
    forms = "`tercel.Before`, `tercel.After`, `tercel.Codec`, `tercel.computed` or `__post_init__`"
    return [f"tercel ignores pydantic's decorator on `{name}`. Use {forms}." for name in names]
