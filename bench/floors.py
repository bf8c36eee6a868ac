"""How long the objects alone take, whatever the format.

To walk them is to load each value, and each cache line of each text. To build them is to make them
from a list of finished numbers and characters: keys that repeat are shared, a dict whose keys came
before is a copy of a finished table, and every other string is new. Neither is a proven bound.
"""

import importlib.util
import struct
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

from native import ROOT, shared_library
from race import FLOOR, Runner

# As in floors.c.
SHARED, INT, FLOAT, ASCII, TEXT, LIST, MAP, RECORD, NESTED_RECORD = range(9)
# A decoder may remember from one call to the next the keys of a dict that is no larger.
LARGEST_LONE_RECORD = 64


def load() -> Any:
    names = "callbacks", "collector", "containers", "internals", "numbers", "str"
    layouts = [ROOT / f"src/cpy/{name}.c" for name in names]
    library = shared_library([ROOT / "bench/floors.c", *layouts])
    spec = importlib.util.spec_from_file_location("_floors", library)
    assert spec
    return importlib.util.module_from_spec(spec)


@cache
def _extension() -> Any:
    try:
        return load()
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"No floors, since they could not be compiled: {error}", file=sys.stderr)
        return None


def _dicts(value: object) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            if isinstance(item, dict | list):
                yield from _dicts(item)


class _Recorder:
    """Turns JSON values into tapes."""

    def __init__(self, values: Sequence[Any]) -> None:
        shapes = Counter(map(tuple, _dicts(list(values))))
        uses = Counter(key for shape in shapes.elements() for key in shape)
        self._repeated = {key: key for key, count in uses.items() if count > 1}
        self._templates = {
            shape: _extension().make_template(
                dict.fromkeys(self._repeated.get(key, key) for key in shape)
            )
            for shape, count in shapes.items()
            if count > 1 or len(shapes) <= LARGEST_LONE_RECORD >= len(shape)
        }
        self._steps: list[tuple[int, int, object]] = []
        self._characters: list[bytes] = []

    def tape(self, value: object) -> object:
        self._steps, self._characters = [], []
        self._add(value)
        return _extension().make_tape(tuple(self._steps), b"".join(self._characters))

    def _add(self, value: object) -> None:
        if isinstance(value, dict):
            self._add_dict(value)
        elif isinstance(value, list):
            for item in value:
                self._add(item)
            self._steps.append((LIST, len(value), None))
        elif isinstance(value, str):
            self._add_text(value)
        elif isinstance(value, float):
            self._steps.append((FLOAT, 0, value))
        else:
            is_word = type(value) is int and value.bit_length() < 64
            self._steps.append((INT if is_word else SHARED, 0, value))

    def _add_text(self, text: str) -> None:
        if text.isascii():
            self._characters.append(text.encode())
            self._steps.append((ASCII, len(text), None))
        else:
            ceiling = ord(max(text))
            unit = "BHI"[(ceiling > 0xFF) + (ceiling > 0xFFFF)]
            self._characters.append(struct.pack(f"{len(text)}{unit}", *map(ord, text)))
            self._steps.append((TEXT, len(text), ceiling))

    def _add_dict(self, value: dict[str, Any]) -> None:
        template = self._templates.get(tuple(value))
        for key, item in value.items():
            if template is None and key in self._repeated:
                self._steps.append((SHARED, 0, self._repeated[key]))
            elif template is None:
                self._add_text(key)
            self._add(item)
        if template is None:
            self._steps.append((MAP, 2 * len(value), None))
        else:
            nested = any(isinstance(item, dict | list) for item in value.values())
            self._steps.append((NESTED_RECORD if nested else RECORD, len(value), template))


def walker(inputs: Callable[[], Sequence[Any]]) -> dict[str, Runner]:
    """The floor's entry in a race to encode JSON values, or none without a compiler."""
    return {FLOOR: Runner(_extension().walk, inputs)} if _extension() else {}


def builder(values: Sequence[Any]) -> dict[str, Runner]:
    """The same for a race to decode them."""
    if not _extension():
        return {}
    tapes = list(map(_Recorder(values).tape, values))
    if list(map(_extension().build, tapes)) != list(values):
        raise SystemExit("the floor gives a wrong result")
    return {FLOOR: Runner(_extension().build, lambda: tapes)}
