"""FastAPI's `response_model_include`, `response_model_exclude_none` and their kin, for Structs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from .. import structs
from .._core import Struct

_ABSENT: Any = object()
# Either None, for no choice, or what is chosen within each key: True stands for all of it.
_Choice = dict[Any, Any] | None


def _choice(given: Any) -> _Choice:
    if given is None or given is True or given is ...:
        return None
    if not isinstance(given, Mapping):
        return dict.fromkeys(given, True)
    return {key: _choice(inner) or True for key, inner in given.items() if inner is not False}


def _within(choice: _Choice, keys: tuple[Any, ...]) -> Any:
    """What is chosen under any of `keys`, which all name one item, or None."""
    chosen = None
    for key in (*keys, "__all__"):
        if choice and (more := choice.get(key)) is not None:
            chosen = more if chosen is None else True if True in (chosen, more) else more | chosen
    return chosen


def _part(source: Any, *names: Any) -> Any:
    for name in names:
        if isinstance(source, Mapping):
            if name in source:
                return source[name]
        elif isinstance(source, list | tuple):
            if type(name) is int and name < len(source):
                return source[name]
        elif isinstance(name, str) and (value := getattr(source, name, _ABSENT)) is not _ABSENT:
            return value
    return _ABSENT


def _struct_fields(value: Struct, plain: dict[str, Any]) -> Iterator[tuple[structs.FieldInfo, Any]]:
    """Those that were written to `plain`, flattened ones too, with their values."""
    for field in structs.fields(value):
        inner = getattr(value, field.name)
        if field.encode_name in plain:
            yield field, inner
        elif isinstance(inner, Struct):
            yield from _struct_fields(inner, plain)


def _is_default(field: structs.FieldInfo, value: Any) -> bool:
    if field.required:
        return False
    return bool(
        value == (field.default_factory() if callable(field.default_factory) else field.default)
    )


@dataclass(frozen=True)
class Filter:
    include: Any = None
    exclude: Any = None
    by_alias: bool = True
    exclude_unset: bool = False
    exclude_defaults: bool = False
    exclude_none: bool = False

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> Self | None:
        """From a route's arguments, unless they ask for nothing."""
        given = {f.name: arguments.get(f"response_model_{f.name}", f.default) for f in fields(cls)}
        return None if cls(**given) == cls() else cls(**given)

    def apply(self, plain: Any, value: Any, source: Any) -> Any:
        """`plain` is `value` as builtins, and `source` is what `value` was converted from."""
        return self._filter(plain, value, source, _choice(self.include), _choice(self.exclude))

    def _filter(
        self, plain: Any, value: Any, source: Any, include: _Choice, exclude: _Choice
    ) -> Any:
        if not isinstance(plain, dict | list):
            return plain
        kept = {}
        for key, names, item, inner, origin in self._items(plain, value, source):
            included, excluded = _within(include, names), _within(exclude, names)
            if excluded is not True and (include is None or included is not None):
                kept[key] = self._filter(item, inner, origin, _choice(included), excluded)
        return kept if isinstance(plain, dict) else list(kept.values())

    def _items(self, plain: Any, value: Any, source: Any) -> Iterator[tuple[Any, ...]]:
        """For each: its key, the names that choose it, and it as builtins, value and source."""
        if isinstance(plain, dict) and not isinstance(value, Mapping):
            yield from self._model_items(plain, value, source)
            return
        is_parallel = isinstance(value, Mapping | list | tuple | set | frozenset)
        own: Any = value if is_parallel and len(value) == len(plain) else plain
        pairs = own.items() if isinstance(own, Mapping) else enumerate(own)
        keys = plain if isinstance(plain, dict) else range(len(plain))
        for key, (name, inner) in zip(keys, pairs, strict=True):
            names = (name, name - len(plain)) if isinstance(plain, list) else (name,)
            origin = _part(source, name)
            yield key, names, plain[key], inner, inner if origin is _ABSENT else origin

    def _model_items(self, plain: Any, value: Any, source: Any) -> Iterator[tuple[Any, ...]]:
        known = _struct_fields(value, plain) if isinstance(value, Struct) else ()
        declared = {field.encode_name: (field, inner) for field, inner in known}
        for key, item in plain.items():
            field, inner = declared.get(key) or (None, _part(value, key))
            name = field.name if field else key
            origin = _part(source, key, name)
            if self.exclude_none and item is None:
                continue
            # A Struct does not record which fields it was given.
            is_unset = origin is _ABSENT or isinstance(source, Struct)
            drops_default = self.exclude_defaults or (self.exclude_unset and is_unset)
            if not (field and drops_default and _is_default(field, inner)):
                origin = inner if origin is _ABSENT else origin
                yield key if self.by_alias else name, (name,), item, inner, origin
