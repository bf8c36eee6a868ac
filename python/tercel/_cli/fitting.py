"""Fits values to a format, which holds a value if an equal one comes back from it."""

import math
from collections import Counter
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

from .. import bson, cbor, json, msgpack
from .._core import Raw
from .._errors import TercelError, _spell_key
from .._wrapped.common import TOML_TYPES, Numeral
from .formats import FORMATS, Format
from .survey import survey

_REFUSALS = (TercelError, TypeError, ValueError, OverflowError)
_REFUSED, _LEFT_OUT = object(), object()
_SHOWN_STEPS = 24

# Plainer values that keep what is in the types that only one format has.
_PLAINER: dict[type, Callable[[Any], Any]] = {
    set: list,
    frozenset: list,
    msgpack.Ext: lambda ext: {"ext": ext.code, "data": bytes(ext.data)},
    cbor.Tag: lambda tag: {"tag": tag.tag, "value": tag.value},
    cbor.Simple: lambda simple: {"simple": simple.value},
    type(cbor.UNDEFINED): lambda _: None,
    bson.Binary: lambda binary: {"subtype": binary.subtype, "data": binary[:]},
    bson.Code: lambda code: {"code": str.__str__(code), "scope": code.scope},
    bson.DateTimeMS: lambda moment: {"milliseconds": int(moment)},
    bson.MaxKey: lambda _: "MaxKey",
    bson.MinKey: lambda _: "MinKey",
    bson.Regex: lambda regex: {"pattern": regex.pattern, "flags": regex._options},
    bson.Timestamp: lambda stamp: {"time": stamp.time, "inc": stamp.inc},
}
# The classes that some format has a type for.
NATIVE_TYPES = (
    *(*TOML_TYPES, timedelta, bytes, UUID, Decimal),
    *(bson.ObjectId, bson.Decimal128, bson.Int64, cbor.FrozenDict),
    *_PLAINER,
)


def digit_options(source: Format, target: Format) -> dict[str, Any]:
    """The options with which a fraction keeps its digits, from one text format to another."""
    if not (source.is_text and target.is_text):
        return {}
    keep = Raw if source.is_json and target.is_json else Numeral
    # The hook is also given NaN and the infinities, which are words.
    return {"float_hook": lambda text: float(text) if text[-1] > "9" else keep(text)}


class Unfit(Exception):
    """A value that would have to change. `steps` lead to it, the last one first."""

    def __init__(self, what: str) -> None:
        self.what = what
        self.steps: list[object] = []

    @property
    def path(self) -> str:
        steps = self.steps[::-1]
        spelled = "".join(map(_spell_key, steps[:_SHOWN_STEPS]))
        return f"${spelled}{'...' * (len(steps) > _SHOWN_STEPS)}"


def _same(one: object, other: object) -> bool:
    one, other = (v.to_decimal() if isinstance(v, bson.Decimal128) else v for v in (one, other))
    # NaN equals nothing, and comparing a signalling one raises.
    if type(one) is type(other) and repr(one) == repr(other):
        return True
    try:
        return one == other
    except ArithmeticError:
        return False


def _kind(value: object, came_back: object) -> str:
    if value is None:
        return "null"
    if isinstance(value, float):
        return "NaN" if math.isnan(value) else "an infinity"
    if isinstance(value, int):
        return "an integer this large"
    if isinstance(value, datetime) and value.tzinfo is None:
        return "a datetime with no time zone"
    if isinstance(value, datetime) and isinstance(came_back, datetime):
        return "a datetime this precise"
    return f"a value of type {type(value).__name__}"


class Fitter:
    """`changes` counts what was changed, by kind. Unless `lossy`, the first raises `Unfit`.

    If `is_typed`, a value or a key that the format writes as text is held: the type reads it back.
    """

    def __init__(
        self,
        source: Format,
        target: Format,
        lossy: bool,
        is_typed: bool = False,
        indent: int | None = None,
    ) -> None:
        self.changes: Counter[str] = Counter()
        self._lossy, self._is_typed, self._streams = lossy, is_typed, target.streams
        module = target.module
        options: dict[str, Any] = {"indent": indent} if indent else {}
        if target.is_json and not source.streams:
            options["type_hooks"] = {Numeral: lambda number: Raw(str(number))}
        self._encode = module.Encoder(**options).encode if target.streams else module.encode
        self._decode = module.Decoder().decode if target.streams else module.decode

    def encode(self, value: object) -> bytes:
        try:
            data: bytes = self._encode(value)
            if self._decode(data) == value:
                return data
        except RecursionError:
            raise
        except _REFUSALS:
            pass
        fitted: bytes = self._encode(self._fit(value))
        return fitted

    def encode_batch(self, values: list[Any]) -> list[bytes] | None:
        """What `encode` gives for each, with one trial for each kind of value and not for each one.

        None unless the encoder's own spellings are all the changes that are needed, and allowed.
        """
        if not self._streams:
            return None
        try:
            # First, since it refuses the cycles that `survey` would follow for ever.
            pieces = list(map(self._encode, values))
        except _REFUSALS:
            return None
        keys, kinds = survey(values)
        if not all(map(self._holds_key, keys)):
            return None
        changes: Counter[str] = Counter()
        for alike in kinds:
            first, came_back = alike[0], self._through("v", alike[0])[1]
            is_respelled = came_back is None or type(came_back) is str
            if not is_respelled or isinstance(first, (str, bson.Decimal128, *_PLAINER)):
                came_back = self._through("v", alike)[1]
                if came_back is _REFUSED:
                    return None
                if came_back != alike and not all(map(_same, alike, came_back)):
                    return None
            elif not self._is_restored(came_back):
                changes[_kind(first, came_back)] += len(alike)
        if changes and not self._lossy:
            return None
        self.changes += changes
        return pieces

    def _is_restored(self, came_back: object) -> bool:
        return self._is_typed and type(came_back) is str

    def _through(self, key: object, value: object) -> tuple[Any, Any]:
        """What comes back of one entry of a mapping."""
        try:
            [entry] = self._decode(self._encode({key: value})).items()
        except _REFUSALS:
            return _REFUSED, _REFUSED
        return entry[0], entry[1]

    def _change(self, what: str) -> None:
        if not self._lossy:
            raise Unfit(what)
        self.changes[what] += 1

    def _fit(self, value: Any) -> Any:
        kind = type(value)
        if kind is str or kind is bool or (kind is int and abs(value) < 2**63):
            return value
        if kind is Raw or kind is Numeral or (kind is float and math.isfinite(value)):
            return value
        if isinstance(value, dict):
            return self._fit_mapping(value)
        if isinstance(value, list | tuple):
            items = [self._fit_at(index, item) for index, item in enumerate(value)]
            return [item for item in items if item is not _LEFT_OUT]
        return self._fit_leaf(value)

    def _fit_at(self, step: object, value: object) -> Any:
        try:
            return self._fit(value)
        except Unfit as unfit:
            unfit.steps.append(step)
            raise

    def _fit_leaf(self, value: Any) -> Any:
        if isinstance(value, bson.Decimal128):
            exact = value.to_decimal()
            if _same(exact, self._through("v", exact)[1]):
                return exact
        came_back = self._through("v", value)[1]
        if came_back is not _REFUSED and _same(value, came_back):
            return value
        if self._is_restored(came_back) and type(value) not in _PLAINER:
            return value
        self._change(_kind(value, came_back))
        if plainer := _PLAINER.get(type(value)):
            return self._fit(plainer(value))
        if value is None:
            return _LEFT_OUT
        return self._substitute(value, came_back)

    def _substitute(self, value: object, came_back: object) -> object:
        """The format's own spelling of the value, or else its text."""
        return str(value) if came_back is _REFUSED else came_back

    def _fit_mapping(self, mapping: dict[Any, Any]) -> dict[Any, Any]:
        fitted = {}
        for key, value in mapping.items():
            new_key = key
            if not self._holds_key(key):
                self._change(_key_kind(key))
                new_key = _key_text(key)
                while new_key in mapping or new_key in fitted:
                    new_key += "_"
            if (new_value := self._fit_at(key, value)) is not _LEFT_OUT:
                fitted[new_key] = new_value
        return fitted

    def _holds_key(self, key: object) -> bool:
        if type(key) is str and "\0" not in key:
            return True
        came_back = self._through(key, 0)[0]
        return self._is_restored(came_back) or (came_back is not _REFUSED and _same(key, came_back))


class Displayer(Fitter):
    """Shows NaN and the infinities by name, since null would hide them."""

    def _substitute(self, value: object, came_back: object) -> object:
        if isinstance(value, float):
            return json.encode(value, nan="literal").decode()
        return super()._substitute(value, came_back)


# Set up as for YAML, whose keys may be numerals.
_KEY_WRITER = Displayer(FORMATS["yaml"], FORMATS["json"], lossy=True)


def _key_kind(key: object) -> str:
    if isinstance(key, str):
        return "a key with a NUL character"
    return "a key of type " + ("null" if key is None else type(key).__name__)


def _key_text(key: object) -> str:
    if isinstance(key, str):
        return key.replace("\0", "\ufffd")
    data = _KEY_WRITER.encode(key)
    text: str = json.decode(data) if data.startswith(b'"') else data.decode()
    return text.replace("\0", "\ufffd")
