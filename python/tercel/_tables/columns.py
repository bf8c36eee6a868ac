"""The columns that a type gets."""

from __future__ import annotations

import enum
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa

from .._struct import NODEFAULT, UNSET
from .._types.adapted import adapter_for, encoder_for
from .._types.compiler import compile_plan
from .._types.fields import ModelField, fields_of
from .._types.kinds import ARRAYS, MAPS, MODELS
from .._types.resolve import Resolved, resolve

_is = pa.types

_USUAL = {
    "bool": pa.bool_(),
    "int": pa.int64(),
    "float": pa.float64(),
    "str": pa.string(),
    "bytes": pa.binary(),
    "datetime": pa.timestamp("us", "UTC"),
    "date": pa.date32(),
    "time": pa.time64("us"),
    "timedelta": pa.duration("us"),
    "uuid": pa.string(),
    "decimal": pa.string(),
    "json": pa.string(),
    "none": pa.null(),
}
_NUMBERS = (_is.is_integer, _is.is_floating, _is.is_decimal)
_BYTES = (_is.is_binary, _is.is_fixed_size_binary)
# What an annotation may ask for in place of the usual type.
_SUITABLE = {
    "bool": (_is.is_boolean,),
    "int": (*_NUMBERS, _is.is_timestamp, _is.is_duration),
    "float": _NUMBERS,
    "decimal": (*_NUMBERS, _is.is_string),
    "str": (_is.is_string, *_BYTES),
    "bytes": _BYTES,
    "datetime": (_is.is_timestamp,),
    "date": (_is.is_date,),
    "time": (_is.is_time,),
    "timedelta": (_is.is_duration,),
    "uuid": (_is.is_string, lambda type: type == pa.binary(16)),
    "json": (_is.is_string,),
    "none": (_is.is_null,),
}
# C fills only the plain layouts of strings, and pyarrow makes the others out of those.
_PLAINER = {
    pa.large_string(): pa.string(),
    pa.string_view(): pa.string(),
    pa.large_binary(): pa.binary(),
    pa.binary_view(): pa.binary(),
}
# By the names of the formats' own classes.
_NATIVE: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "Decimal128": ("str", str),
    "Int64": ("int", int),
}


@dataclass
class Column:
    """`kind` is a key of `_USUAL`, "choice", "list", "map", "model", or "key": a map's key of any
    type, which is JSON text unless it is a str.

    `storage` is what C fills, and is cast to `type` where they differ. `prepare` turns a decoded
    value into one of the kind. A model's tag is a child without a `name`, and is left out of the
    table. A map's one child is a model of its key and its value.
    """

    kind: str
    type: Any
    storage: Any
    found: Resolved | None = None
    nullable: bool = False
    name: str | None = ""
    key: str = ""
    children: list[Column] = field(default_factory=list)
    members: list[Any] = field(default_factory=list)  # a choice's encoded values
    prepare: Callable[[Any], Any] | None = None
    coded: Resolved | None = None  # has the codec that makes its values into those of a message
    declared: ModelField | None = None
    null_is_absence: bool = False

    @property
    def field(self) -> Any:
        return pa.field(self.name, self.type, self.nullable)

    @property
    def most_values(self) -> int | None:
        """How many different ones a batch may have, if a dictionary's small index limits them."""
        type = getattr(self.type, "storage_type", self.type)
        if self.kind == "choice" or not _is.is_dictionary(type) or type.index_type.bit_width > 16:
            return None
        most: int = 2 ** (type.index_type.bit_width - _is.is_signed_integer(type.index_type))
        return most

    @property
    def is_narrow(self) -> bool:
        """Whether it or a column beneath it has such a limit."""
        return self.most_values is not None or any(child.is_narrow for child in self.children)


def is_list(type: Any) -> bool:
    return isinstance(
        type,
        pa.ListType
        | pa.LargeListType
        | pa.FixedSizeListType
        | pa.ListViewType
        | pa.LargeListViewType,
    ) and not _is.is_map(type)


def _unsuitable(found: Resolved, wanted: Any) -> TypeError:
    return TypeError(f"A column of type {wanted} cannot hold `{found.bare!r}`")


def _storage_of(type: Any) -> Any:
    if isinstance(type, pa.BaseExtensionType):
        return _storage_of(type.storage_type)
    return _storage_of(type.value_type) if _is.is_dictionary(type) else _PLAINER.get(type, type)


def _scalar(kind: str, found: Resolved, wanted: Any) -> Column:
    if wanted is None:
        return Column(kind, _USUAL[kind], _USUAL[kind], found)
    if not any(suits(_storage_of(wanted)) for suits in _SUITABLE[kind]):
        raise _unsuitable(found, wanted)
    return Column(kind, wanted, _storage_of(wanted), found)


def _choice(found: Resolved | None, members: list[Any], wanted: Any) -> Column:
    storage = pa.dictionary(pa.int32(), _USUAL[type(members[0]).__name__])
    column = Column("choice", storage if wanted is None else wanted, storage, found)
    column.members = members
    if found and wanted is not None:
        try:
            pa.array(members).dictionary_encode().cast(wanted)
        except pa.ArrowException:
            raise _unsuitable(found, wanted) from None
    return column


def encoded(member: Any) -> Any:
    return member.value if isinstance(member, enum.Enum) else member


def _choices(found: Resolved, values: list[Any], wanted: Any) -> Column:
    members = list(dict.fromkeys((type(value), value) for value in map(encoded, values)))
    if len({cls for cls, _ in members}) != 1 or members[0][0] not in (bool, int, str):
        return _scalar("json", found, wanted)
    return replace(_choice(found, [value for _, value in members], wanted), prepare=encoded)


def _leaves(found: Resolved) -> list[Resolved]:
    if found.kind != "union":
        return [found]
    return [leaf for member in found.members for leaf in _leaves(member)]


def _prepared(column: Column, first: Callable[[Any], Any] | None) -> Column:
    if first and (then := column.prepare):
        return replace(column, prepare=lambda value: then(first(value)))
    return replace(column, prepare=first or column.prepare)


def _model_of(children: list[Column], found: Resolved | None) -> Column:
    type = pa.struct([child.field for child in children if child.name is not None])
    return Column("model", type, type, found, children=children)


class _Builder:
    def __init__(self) -> None:
        # The models and aliases around the column in hand. A table cannot nest without end, so one
        # that holds itself goes on as JSON text.
        self._open: list[Any] = []

    def column(self, annotation: Any, wanted: Any = None) -> Column:
        return self._guarded(resolve(annotation), wanted)

    def _guarded(self, found: Resolved, wanted: Any) -> Column:
        identity = found.bare if found.kind in MODELS else found.alias
        if identity is not None and identity in self._open:
            return replace(_scalar("json", found, wanted), nullable=found.kind == "union")
        self._open.append(identity)
        column = self._column(found, wanted)
        self._open.pop()
        if found.codec and found.kind not in ("custom", "native"):
            column.coded = found
        return column

    def _column(self, found: Resolved, wanted: Any) -> Column:
        own = [marker for marker in found.other_markers if isinstance(marker, pa.DataType)]
        wanted = own[-1] if own and wanted is None else wanted
        kind = found.kind
        if kind == "union" or kind == "literal":
            return self._either(found, wanted)
        if kind in MODELS:
            return self._model(found, wanted)
        if kind in ARRAYS or (kind == "fixed_tuple" and len(set(map(repr, found.args))) == 1):
            return self._list(found, wanted)
        if kind in MAPS:
            return self._map(found, wanted)
        if kind == "enum" and issubclass(found.cls, enum.Flag):
            # Its members combine, so no dictionary could list them all.
            return replace(_scalar("int", found, wanted), prepare=encoded)
        if kind == "enum":
            return _choices(found, list(found.cls), wanted)
        if kind in ("custom", "native"):
            return self._custom(found, wanted)
        if kind == "datetime" and wanted is None and found.constraints.get("tz") is False:
            wanted = pa.timestamp("us")
        if kind == "time" and found.constraints.get("tz"):
            # Arrow's times have no zone.
            return replace(_scalar("str", found, wanted), prepare=lambda time: time.isoformat())
        column = _scalar(
            "bytes" if kind in ("bytearray", "memoryview") else kind if kind in _USUAL else "json",
            found,
            wanted,
        )
        column.nullable = kind in ("any", "none")
        return column

    def _either(self, found: Resolved, wanted: Any) -> Column:
        leaves = _leaves(found)
        values = [value for leaf in leaves if leaf.kind == "literal" for value in leaf.args]
        others = [leaf for leaf in leaves if leaf.kind not in ("literal", "none")]
        nullable = None in values or any(leaf.kind in ("none", "any") for leaf in leaves)
        values = [value for value in values if value is not None]
        if values and not others:
            column = _choices(found, values, wanted)
        elif len(others) == 1 and not values:
            column = self._guarded(others[0], wanted)
        else:
            column = _scalar("json" if others else "none", found, wanted)
        return replace(column, nullable=column.nullable or nullable)

    def _custom(self, found: Resolved, wanted: Any) -> Column:
        if found.codec:
            return _prepared(self.column(found.codec.wire, wanted), found.codec.encode)
        if found.kind == "native" and found.cls.__name__ in _NATIVE:
            kind, prepare = _NATIVE[found.cls.__name__]
            return replace(_scalar(kind, found, wanted), prepare=prepare)
        if adapter := adapter_for(found.bare):
            if adapter.array is not None:
                return _scalar("json", found, wanted)
            return _prepared(self.column(adapter.wire, wanted), encoder_for(found.cls))
        for kind, suitable in _SUITABLE.items() if wanted is not None else ():
            if suitable[0](_storage_of(wanted)):
                return _scalar(kind, found, wanted)
        raise TypeError(
            f"No column is known for `{found.bare!r}`. Give it a `Codec`, or a pyarrow type inside "
            "`Annotated`"
        )

    def _list(self, found: Resolved, wanted: Any) -> Column:
        if wanted is not None and not is_list(wanted):
            raise _unsuitable(found, wanted)
        item = self.column(found.args[0], None if wanted is None else wanted.value_type)
        storage = pa.list_(item.type)
        return Column(
            "list", storage if wanted is None else wanted, storage, found, children=[item]
        )

    def _map(self, found: Resolved, wanted: Any) -> Column:
        if wanted is not None and not _is.is_map(wanted):
            raise _unsuitable(found, wanted)
        asked = (None, None) if wanted is None else (wanted.key_type, wanted.item_type)
        key, value = map(self.column, found.args, asked)
        if key.found and key.found.kind == "any":
            key.kind = "key"
        key.name, key.nullable, value.name = "key", False, "value"
        storage = pa.map_(key.type, value.type)
        entries = _model_of([key, value], None)
        entries.type = entries.storage = pa.struct([storage.key_field, storage.item_field])
        return Column(
            "map", storage if wanted is None else wanted, storage, found, children=[entries]
        )

    def _model(self, found: Resolved, wanted: Any) -> Column:
        declared = [each for each in fields_of(found) if not each.init_only]
        names = [each.name for each in declared]
        if wanted is not None and not (_is.is_struct(wanted) and [f.name for f in wanted] == names):
            raise _unsuitable(found, wanted)
        children = []
        config = getattr(found.cls, "__struct_config__", None)
        if config and config.tag is not None:
            tag = _choice(None, [config.tag], None)
            children.append(replace(tag, name=None, key=config.tag_field, nullable=True))
        for index, each in enumerate(declared):
            try:
                child = self.column(each.annotation, None if wanted is None else wanted[index].type)
            except TypeError as error:
                error.add_note(f"in `{found.cls.__qualname__}.{each.name}`")
                raise
            may_lack = not each.required and each.default is each.factory is NODEFAULT
            if not child.nullable and (may_lack or each.default is None or each.default is UNSET):
                child.nullable = child.null_is_absence = True
            child.name, child.key, child.declared = each.name, each.key, each
            children.append(child)
        column = _model_of(children, found)
        column.type = column.type if wanted is None else wanted
        return column


def columns_of(annotation: Any) -> Column:
    """The model whose children are the columns of a table."""
    if resolve(annotation).kind not in MODELS:
        raise TypeError(
            f"A table's `type` must be a Struct, a dataclass or a TypedDict, got `{annotation!r}`"
        )
    # What cannot be decoded is refused in the decoder's words.
    compile_plan(annotation, None)
    return _Builder().column(annotation)


def schema_of(root: Column) -> Any:
    return pa.schema(list(root.type))
