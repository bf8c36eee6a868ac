"""Finds what a format might change in a batch of values, with no Python code for each value.

Records are mostly alike, so their first values tend to have one type, their second values another,
and so on. Each such column is judged as a whole.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import chain, zip_longest
from operator import attrgetter
from typing import Any

from .._core import Raw
from .._wrapped.common import Numeral

# Every format holds these, or its encoder refuses them. A Raw is the digits of a JSON number.
_NEVER_CHANGED = {str, int, bool, type(None), Raw, Numeral}
_SHORTEST_COLUMN = 16


def _columns(mappings: Sequence[dict[Any, Any]]) -> Iterable[Sequence[Any]]:
    """Their values, in any grouping. None fills the gaps, unless those would be most of it."""
    sizes = list(map(len, mappings))
    rows = map(dict.values, mappings)
    if len(sizes) >= _SHORTEST_COLUMN and max(sizes) * len(sizes) <= 2 * sum(sizes):
        return zip_longest(*rows)
    return [list(chain.from_iterable(rows))]


def _kinds(kind: type, values: list[Any]) -> list[list[Any]]:
    """Values of one class, in groups that the formats treat alike."""
    if kind is float:
        return [list(filter(math.isnan, values)), list(filter(math.isinf, values))]
    if kind is datetime and not all(map(attrgetter("tzinfo"), values)):
        return [[v for v in values if (v.tzinfo is None) is naive] for naive in (True, False)]
    return [values]


def survey(batch: list[Any]) -> tuple[set[Any], list[list[Any]]]:
    """The keys at any depth, and the values in doubt, grouped by kind. There must be no cycle."""
    keys: set[Any] = set()
    doubtful: defaultdict[type, list[Any]] = defaultdict(list)
    columns: list[Sequence[Any]] = [batch]
    while columns:
        column = columns.pop()
        classes = set(map(type, column))
        for kind in classes - _NEVER_CHANGED:
            alike: Any = column if len(classes) == 1 else [v for v in column if type(v) is kind]
            if kind is dict:
                keys.update(*alike)
                columns += _columns(alike)
            elif kind is list or kind is tuple:
                columns.append(list(chain.from_iterable(alike)))
            elif kind is not float or not math.isfinite(sum(alike)):
                doubtful[kind] += alike
    return keys, [group for each in doubtful.items() for group in _kinds(*each) if group]
