"""Scalars that can be read in two ways, and the choice between them by the type that is wanted.

A parser leaves an `Ambiguous` in place of each such scalar. `Chooser.settle` then walks the value
beside the type's plan and returns plain objects, which `convert` validates as it would any others.
So a choice can only pick one of a scalar's readings: it refuses nothing, and runs no user's code.

A *place* is all the nodes that might be given one value, in the order in which they are tried. It
has no unions or wrappers, and is empty where any value will do.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime, timedelta
from decimal import Context, Decimal, InvalidOperation
from typing import Any, NamedTuple
from uuid import UUID

from .._core import convert
from .._errors import DecodeError
from .._types import nodes
from .._types.compiler import compile_plan
from .common import TOML_TYPES
from .secrets import discreet

Place = tuple[Any, ...]

_ANY, _STR = nodes.Scalar("any"), nodes.Scalar("str")
# The kinds that YAML has no type for, and that are parsed from text.
_PARSED = {"time": TOML_TYPES[-1], "timedelta": timedelta, "uuid": UUID, "decimal": Decimal}
_PARSED |= dict.fromkeys(["bytes", "bytearray", "memoryview"], bytes)
_ARRAY_KINDS = {"list", "set", "frozenset", "tuple"}
_CONTAINERS = (dict, list, set, tuple)


class Ambiguous:
    """`usual` is the library's own reading, or its exception; `other` is that of YAML 1.2.

    `digits` is the text of a number, for whichever of the two is a float.
    """

    __slots__ = ("digits", "other", "usual")

    def __init__(self, usual: object, other: object, digits: str | None = None) -> None:
        self.usual, self.other, self.digits = usual, other, digits


def _leaves(node: Any) -> Iterator[Any]:
    if isinstance(node, nodes.Union):
        # Given a number, `float | Decimal` makes a float in either order.
        leaves = [leaf for member in node.members for leaf in _leaves(member)]
        yield from sorted(leaves, key=lambda leaf: leaf.kind != "float")
    elif isinstance(node, nodes.Untagged):
        for member in node.members:
            yield from _leaves(member)
    elif isinstance(node, nodes.Discriminated):
        yield from (model for _, model in [*node.cases, *filter(None, [node.otherwise])])
    elif isinstance(node, nodes.Ref):
        yield from _leaves(node.target)
    elif isinstance(node, nodes.Before | nodes.After):
        yield from _leaves(node.inner)
    elif isinstance(node, nodes.Custom | nodes.Coded):
        yield from _leaves(node.wire or _ANY)
        if getattr(node, "array", None):
            yield node
    else:
        yield node


class _Children(NamedTuple):
    """What a node wants in a container: by key or index, and else `rest`."""

    named: dict[Any, Any]
    rest: Any = None
    key: Any = _STR


def _tag(model: nodes.Model) -> tuple[str, nodes.Choice] | None:
    config = getattr(model.cls, "__struct_config__", None)
    if config is None or config.tag is None:
        return None
    return config.tag_field, nodes.Choice({config.tag: config.tag})


def _is_array_like(model: nodes.Model) -> bool:
    config = getattr(model.cls, "__struct_config__", None)
    return config.array_like if config else model.kind == "namedtuple"


def _in_array(node: Any) -> _Children | None:
    if node.kind in _ARRAY_KINDS:
        return _Children({}, node.item)
    if isinstance(node, nodes.Custom):
        return _Children({}, node)
    if isinstance(node, nodes.FixedTuple):
        return _Children(dict(enumerate(node.items)))
    if isinstance(node, nodes.Model) and _is_array_like(node):
        items = [tag[1]] if (tag := _tag(node)) else []
        return _Children(dict(enumerate([*items, *(field.node for field in node.fields)])))
    return None


def _in_object(node: Any) -> _Children | None:
    if isinstance(node, nodes.Map):
        return _Children({}, node.value, node.key)
    if not isinstance(node, nodes.Model) or _is_array_like(node):
        return None
    named: dict[Any, Any] = dict(filter(None, [_tag(node)]))
    rest = node.extra_items and node.extra_items.value
    for field in node.fields:
        if field.part and (part := _in_object(field.part)):
            named.update(part.named)
            rest = rest or part.rest
        elif field.name == getattr(node.cls, "__struct_extra__", None):
            rest = getattr(field.node, "value", None)
        else:
            named.update(dict.fromkeys([field.key, *field.aliases], field.node))
    return _Children(named, rest)


def _parses(text: str, cls: type) -> bool:
    try:
        convert(text, cls)
    except DecodeError:
        return False
    return True


def _exact(digits: str) -> object:
    try:
        return Decimal(digits, Context(traps=[InvalidOperation]))
    except InvalidOperation:
        # The exponent is out of range, for which `convert` has the words.
        return digits


class Chooser:
    """Settles values for one type. `float_hook` makes an untyped float from its digits."""

    def __init__(
        self, type: Any, strict: bool, float_hook: Callable[[str], object] | None = None
    ) -> None:
        self._type, self._strict, self._float_hook = type, strict, float_hook
        self._root = _ANY if type is Any else compile_plan(type, None)
        self._places: dict[tuple[Any, ...], Place] = {}
        self._children: dict[tuple[Place, bool], list[_Children]] = {}

    def settle(self, value: object, duplicate_keys: str = "last") -> Any:
        """A copy with no `Ambiguous` in it. What aliases share stays shared within one place."""
        copies: dict[tuple[int, Place], Any] = {}
        unfilled: list[tuple[Any, Any, Place]] = []

        def settled(value: Any, wanted: Iterable[Any]) -> Any:
            kind = type(value)
            if kind is Ambiguous:
                return self._choose(value, self._place(wanted))
            if kind not in _CONTAINERS:
                return value
            place = self._place(wanted)
            # Only the pairs of `!!omap` and `!!pairs` are tuples, so these do not nest.
            if kind is tuple:
                return tuple(items(value, place))
            if (id(value), place) not in copies:
                copies[id(value), place] = copy = kind()
                unfilled.append((value, copy, place))
            return copies[id(value), place]

        def items(array: Any, place: Place) -> Iterator[Any]:
            takers = self._takers(place, False, enumerate(array))
            for index, item in enumerate(array):
                yield settled(item, (each.named.get(index, each.rest) for each in takers))

        root = settled(value, [self._root])
        # A loop, since aliases can nest deeper than the document does, or without end.
        while unfilled:
            source, copy, place = unfilled.pop()
            if type(source) is not dict:
                (copy.update if type(source) is set else copy.extend)(items(source, place))
                continue
            takers = self._takers(place, True, source.items())
            for key, item in source.items():
                key = settled(key, (each.key for each in takers))
                if duplicate_keys == "error" and key in copy:
                    problem = f"Duplicate key {key!r}, in two spellings"
                    raise DecodeError(discreet(problem, self._type))
                copy[key] = settled(item, (each.named.get(key, each.rest) for each in takers))
        return root

    def _place(self, wanted: Iterable[Any]) -> Place:
        key = tuple(filter(None, wanted))
        if key not in self._places:
            leaves = dict.fromkeys(leaf for node in key for leaf in _leaves(node))
            is_open = all(leaf.kind == "any" for leaf in leaves)
            self._places[key] = () if is_open else tuple(leaves)
        return self._places[key]

    def _takers(
        self, place: Place, is_object: bool, entries: Iterable[tuple[Any, Any]]
    ) -> list[_Children]:
        """The nodes that might take a container, less those whose tag or literals rule them out."""
        if (place, is_object) not in self._children:
            found = map(_in_object if is_object else _in_array, place)
            self._children[place, is_object] = [each for each in found if each is not None]
        takers = self._children[place, is_object]
        if len(takers) < 2:
            return takers
        scalars = [entry for entry in entries if type(entry[1]) not in _CONTAINERS]
        likely = [each for each in takers if all(self._allows(each, *entry) for entry in scalars)]
        return likely or takers

    def _allows(self, taker: _Children, key: object, value: Any) -> bool:
        place = self._place([taker.named.get(key)])
        if not place or not all(isinstance(node, nodes.Choice) for node in place):
            return True
        readings = (value.usual, value.other) if type(value) is Ambiguous else (value,)
        return any(self._takes(node, each) for node in place for each in readings)

    def _takes(self, node: Any, value: object) -> bool:
        if isinstance(node, nodes.Choice):
            return _is_alike(node, value) and value in node.members
        kind = node.kind
        if isinstance(value, Exception):
            return False
        if kind in ("any", "hooked") or kind == type(value).__name__:
            return True
        if type(value) is str:
            return kind == "native" or (kind in _PARSED and _parses(value, _PARSED[kind]))
        if type(value) in (int, float):
            is_lax = not (self._strict if node.strict is None else node.strict)
            is_count = kind in ("datetime", "timedelta") and (is_lax or node.epoch is not None)
            return is_count or kind in ("float", "decimal")
        return isinstance(value, date) and kind == (
            "datetime" if isinstance(value, datetime) else "date"
        )

    def _choose(self, scalar: Ambiguous, place: Place) -> object:
        readings = scalar.usual, scalar.other
        pairs = [(value, node) for value in readings for node in place]
        fitting = [pair for pair in pairs if self._takes(pair[1], pair[0])]
        # Failing that, an enum's `_missing_` may know the value, or the error is more to the point.
        fitting = fitting or [pair for pair in pairs if _is_alike(pair[1], pair[0])]
        value, node = fitting[0] if fitting else (scalar.usual, _ANY)
        if isinstance(value, Exception):
            raise value
        if type(value) is not float or scalar.digits is None:
            return value
        # As a Decimal, a number that is too large for a float is refused and not made infinite.
        if node.kind == "decimal" or (node.kind == "float" and math.isinf(value)):
            return _exact(scalar.digits)
        return self._float_hook(scalar.digits) if self._float_hook else value


def _is_alike(node: Any, value: object) -> bool:
    """Whether the node is a choice among values of this one's class."""
    return isinstance(node, nodes.Choice) and type(value) is type(next(iter(node.members)))
