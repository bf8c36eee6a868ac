"""What C may take straight from a message into each column.

Columns come from the annotations, and this from the plan that the typed decoder runs. Whatever in
the plan is not known here takes nothing, and so is left to that decoder.
"""

from __future__ import annotations

import math
import struct
import sys
import types
from typing import Any, NamedTuple

import pyarrow as pa

from .._struct import UNSET
from .._types import nodes
from .._types.compiler import compile_plan
from .cells import MILLISECONDS_IN_A_DAY, NANOSECONDS, Misfit, cell_maker, width_of
from .columns import Column

_LEAST, _MOST = -(2**63), 2**63 - 1
_BOUNDS = ("gt", "ge", "lt", "le")
_CHECKED_IN_C = {*_BOUNDS, "multiple_of", "min_length", "max_length", "tz", "finite"}
# The first and the last second of the years 1 to 9999.
_EARLIEST, _LATEST = -62135596800, 253402300799
# Factories whose result is the same every time.
_CONSTANT = (list, dict, set, frozenset, tuple, bytearray, bytes, str, int, float, bool)
# The nodes that leave a null to the `None` beside them in a union.
_INERT = (nodes.Scalar, nodes.Choice, nodes.Array, nodes.Map, nodes.Model, nodes.FixedTuple)


class Intake(NamedTuple):
    """A column as src/engine/columns/table_load.c reads it. table.h explains the fields."""

    layout: str
    width: int
    is_nullable: bool
    children: tuple[Intake, ...]
    takes: str = "nothing"
    takes_null: bool = False
    absent: Any = ...  # for no cell
    keys: tuple[tuple[bytes, int], ...] = ()
    choices: bytes = b""
    skips_unknown: bool = False
    aware: int = -1
    least: int = _LEAST
    most: int = _MOST
    divisor: int = 1
    unit: int = 1
    factor: int = 1
    low: float = math.nan
    high: float = math.nan
    step: float = 0
    step_scale: float = 1
    scale: int = 0


def _layout(storage: Any) -> str:
    if pa.types.is_boolean(storage):
        return "bits"
    if pa.types.is_nested(storage):
        return "struct" if pa.types.is_struct(storage) else "list"
    return "bytes" if storage in (pa.string(), pa.binary()) else "fixed"


def _alternatives(node: Any) -> list[Any]:
    if isinstance(node, nodes.Ref):
        return _alternatives(node.target)
    if isinstance(node, nodes.Union):
        return [each for member in node.members for each in _alternatives(member)]
    return [node]


def _range_of(storage: Any) -> tuple[int, int]:
    bits = storage.bit_width
    if pa.types.is_unsigned_integer(storage):
        return 0, min(2**bits - 1, _MOST)
    return -(2 ** (bits - 1)), 2 ** (bits - 1) - 1


def _length(asked: dict[str, Any]) -> dict[str, Any]:
    most = min(asked.get("max_length", _MOST), _MOST)
    return {"least": min(asked.get("min_length", 0), _MOST), "most": most}


def _int(storage: Any, asked: dict[str, Any]) -> dict[str, Any] | None:
    if pa.types.is_floating(storage) or pa.types.is_decimal(storage):
        return None
    least, most = _range_of(storage)
    return {
        "takes": "int",
        "least": max(least, asked.get("ge", least), asked.get("gt", least - 1) + 1),
        "most": min(most, asked.get("le", most), asked.get("lt", most + 1) - 1),
        "divisor": asked.get("multiple_of", 1),
    }


def _closed(asked: dict[str, Any], excluded: tuple[str, ...]) -> dict[str, Any]:
    """The bounds as doubles that are allowed. Those named in `excluded` move inwards."""
    if asked.keys().isdisjoint(_BOUNDS) and not asked.get("finite"):
        return {}
    high = sys.float_info.max if asked.get("finite") else math.inf
    bounds = {"low": -high, "high": high}
    for name in asked.keys() & set(_BOUNDS):
        side, inwards, tighter = ("low", 1, max) if name[0] == "g" else ("high", -1, min)
        bound = float(asked[name])
        moved = math.nextafter(bound, inwards * math.inf) if name in excluded else bound
        bounds[side] = tighter(bounds[side], moved)
    return bounds


def _float(storage: Any, asked: dict[str, Any]) -> dict[str, Any] | None:
    if storage not in (pa.float32(), pa.float64()):
        return None
    settings = {"takes": "float", **_closed(asked, ("gt", "lt"))}
    if step := asked.get("multiple_of"):
        scales = (10.0**power for power in range(16) if step * 10.0**power < 1e15)
        scale = next((each for each in scales if round(step * each) / each == step), math.inf)
        settings |= {"step": step, "step_scale": scale}
    return settings


def _decimal(storage: Any, asked: dict[str, Any]) -> dict[str, Any] | None:
    if "multiple_of" in asked or not (storage == pa.string() or pa.types.is_decimal(storage)):
        return None
    # A value that rounds to the same double as a bound could lie on either side of it.
    settings = {"takes": "decimal", **_closed(asked, _BOUNDS)}
    if pa.types.is_decimal(storage):
        most = min(10**storage.precision - 1, _MOST)
        settings |= {"scale": storage.scale, "least": -most, "most": most}
    return settings


def _counted(storage: Any, node: nodes.Scalar, asked: dict[str, Any]) -> dict[str, Any]:
    """A time, which C reads as a count of microseconds, or of its epoch's unit."""
    source = NANOSECONDS["us" if node.epoch is None or node.epoch == "ns" else node.epoch]
    target = NANOSECONDS[storage.unit]
    factor, unit = max(source // target, 1), max(target // source, 1)
    most = _MOST // factor
    least = -most
    if node.epoch and node.kind == "datetime":
        least = max(least, _EARLIEST * 10**9 // source)
        most = min(most, _LATEST * 10**9 // source)
    elif node.epoch:
        most = min(most, _MOST * 1000 // source, _MOST)
        least = -most
    takes = node.kind if not node.epoch else "nanoseconds" if node.epoch == "ns" else "int"
    return {
        "takes": "nothing" if node.kind == "time" and asked.get("tz") else takes,
        "aware": int(asked.get("tz", -1)),
        "least": least,
        "most": most,
        "divisor": unit,
        "unit": unit,
        "factor": factor,
    }


def _choice(members: list[Any]) -> dict[str, Any] | None:
    if type(members[0]) is int:
        pairs = sorted((value, index) for index, value in enumerate(members))
        return {"takes": "int_choice", "choices": b"".join(struct.pack("=qq", *p) for p in pairs)}
    # In lax parsing, this word is None.
    if type(members[0]) is bool or any(member.lower() == "null" for member in members):
        return None
    return {"takes": "str_choice", "keys": tuple((member.encode(), 0) for member in members)}


def _is_passive(model: nodes.Model) -> bool:
    """Whether making an instance runs no code, and each field reads back as it was set."""
    cls = model.cls
    if model.pre_init or model.post_init or any(field.init_only for field in model.fields):
        return False
    if model.kind != "dataclass":
        return model.kind != "struct" or not hasattr(cls, "__post_init__")
    attributes = [vars(base).get(field.name) for base in cls.__mro__ for field in model.fields]
    return not any(
        hasattr(type(each), "__set__") and not isinstance(each, types.MemberDescriptorType)
        for each in attributes
    )


class _Planner:
    def __init__(self, format: str, decoder: Any) -> None:
        self._format = format
        self._skips_unknown = decoder.duplicate_keys != "error"
        self._takes_any = getattr(decoder, "float_hook", None) is None

    def intake(self, column: Column, node: Any) -> Intake:
        """`node` is None beneath a column that takes nothing."""
        options = [] if node is None else _alternatives(node)
        others = [option for option in options if option.kind != "none"]
        takes_null = [option.kind for option in others] == ["any"] or (
            len(others) < len(options) and all(isinstance(other, _INERT) for other in others)
        )
        settings = self._settings(column, others[0]) if len(others) == 1 else None
        settings = settings or {}
        if "children" not in settings:
            settings["children"] = tuple(self.intake(child, None) for child in column.children)
        storage = column.storage
        return Intake(
            _layout(storage), width_of(storage), column.nullable, takes_null=takes_null, **settings
        )

    def _settings(self, column: Column, node: Any) -> dict[str, Any] | None:
        given = vars(node.constraints) if node.constraints else {}
        asked = {name: value for name, value in given.items() if value is not None}
        kind = column.kind
        if asked.keys() - _CHECKED_IN_C or (column.prepare and kind != "choice"):
            return None
        # One record might overflow a dictionary, which C does not count.
        if kind in ("list", "map") and column.is_narrow:
            return None
        if isinstance(node, nodes.Scalar):
            return self._scalar(column, node, asked)
        if isinstance(node, nodes.Choice) and kind == "choice":
            return _choice(column.members) if set(node.members) == set(column.members) else None
        if isinstance(node, nodes.Model) and kind == "model":
            return self._model(column, node) if _is_passive(node) else None
        if isinstance(node, nodes.Map) and kind == "map":
            (entries,) = column.children
            pair = tuple(map(self.intake, entries.children, (node.key, node.value)))
            if pair[0].takes not in ("str", "int", "str_choice", "int_choice"):
                pair = pair[0]._replace(takes="nothing"), pair[1]
            pair = pair[0]._replace(takes_null=False), pair[1]
            children = (Intake("struct", 0, False, pair),)
            return {"takes": "entries", "children": children, **_length(asked)}
        if kind != "list" or node.kind not in ("list", "tuple", "fixed_tuple"):
            return None
        length = _length(asked)
        sizes = [len(node.items)] if node.kind == "fixed_tuple" else []
        sizes += [column.type.list_size] if pa.types.is_fixed_size_list(column.type) else []
        length = {"least": max([length["least"], *sizes]), "most": min([length["most"], *sizes])}
        item = node.items[0] if node.kind == "fixed_tuple" else node.item
        return {"takes": "items", "children": (self.intake(column.children[0], item),), **length}

    def _scalar(
        self, column: Column, node: nodes.Scalar, asked: dict[str, Any]
    ) -> dict[str, Any] | None:
        kind, storage = column.kind, column.storage
        if node.kind == "any":
            if kind == "key":
                return {"takes": "str"}
            return {"takes": "any"} if self._takes_any and kind == "json" else None
        if kind != {"bytearray": "bytes", "memoryview": "bytes"}.get(node.kind, node.kind):
            return None
        if kind in ("datetime", "time", "timedelta"):
            return _counted(storage, node, asked)
        if kind in ("str", "bytes"):
            return {"takes": kind, **_length(asked)} if _layout(storage) == "bytes" else None
        if kind == "date":
            factor = MILLISECONDS_IN_A_DAY if pa.types.is_date64(storage) else 1
            return {"takes": kind, "factor": factor}
        if kind in ("bool", "uuid"):
            return {"takes": kind}
        number = {"int": _int, "float": _float, "decimal": _decimal}.get(kind)
        return number(storage, asked) if number else None

    def _absent(self, column: Column, field: nodes.Field) -> Any:
        if field.factory is not None and field.factory not in _CONSTANT:
            return ...
        default = field.factory() if field.factory else field.default
        try:
            return cell_maker(column, self._format)(UNSET if default is nodes.MISSING else default)
        except Misfit:
            return ...

    def _fields(
        self, column: Column, model: nodes.Model, keys: list[tuple[str, ...]], defaults: bool
    ) -> tuple[Intake, ...] | None:
        """The children. `keys` gains those of each field, or of its fields if it is flattened."""
        children = []
        fields = {field.name: field for field in model.fields}
        for child in column.children:
            if child.name is None:
                intake = self.intake(child, nodes.Choice(dict.fromkeys(child.members)))
                children.append(intake._replace(absent=None))
                keys.append((child.key,))
                continue
            field = fields[child.name]
            if field.part:
                # Whether the default of the whole applies, or its fields' own, is not for C to say.
                fits = child.kind == "model" and not child.nullable and _is_passive(field.part)
                inner = fits and self._fields(child, field.part, keys, defaults and field.required)
                if not inner:
                    return None
                children.append(Intake("struct", 0, False, inner, "flattened"))
                continue
            is_extra = field.name == getattr(model.cls, "__struct_extra__", None)
            intake = self.intake(child, None if is_extra else field.node)
            if defaults and not field.required and not (is_extra and field.node.constraints):
                intake = intake._replace(absent=self._absent(child, field))
            if intake.takes == "nothing" and not intake.takes_null and intake.absent is ...:
                return None
            children.append(intake)
            keys.append(() if is_extra else (field.key, *field.aliases))
        return tuple(children)

    def _model(self, column: Column, model: nodes.Model) -> dict[str, Any] | None:
        keys: list[tuple[str, ...]] = []
        if (children := self._fields(column, model, keys, True)) is None:
            return None
        config = getattr(model.cls, "__struct_config__", None)
        if model.kind == "namedtuple" or (config and config.array_like):
            tags = len(children) - len(model.fields)
            return (
                None if () in keys else {"takes": "positions", "children": children, "least": tags}
            )
        forbids = model.closed or model.extra_items or (config and config.forbid_unknown_fields)
        return {
            "takes": "fields",
            "children": children,
            "keys": tuple(
                (key.encode("utf-8", "surrogatepass"), index)
                for index, names in enumerate(keys)
                for key in names
            ),
            "skips_unknown": self._skips_unknown and not forbids and () not in keys,
        }


def intake_of(root: Column, format: str, decoder: Any) -> Intake:
    return _Planner(format, decoder).intake(root, compile_plan(decoder.type, decoder.type_hooks))
