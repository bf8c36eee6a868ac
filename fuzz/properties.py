"""What the fuzzers of decoders and encoders both check with."""

import marshal
import time
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, is_dataclass

import tercel
from support.typed_cases import Opaque


class Variants:
    """Runs a function on several instruction sets, and on the public API's twins."""

    def __init__(self, switch):
        self._switch = switch
        info = tercel.build_info()
        self._sets, self._internals = info["simd_available"], info["internals"]

    def use(self, isa):
        self._switch(tercel._core.formats, isa % len(self._sets), self._internals)

    def agree(self, function, only=None, twins=True):
        """Its result, which must be the same for all. `only` narrows the sets down to one.

        With `twins`, the first two runs find the caches empty, which is slow to bring about.
        """
        count = len(self._sets)
        # A dict is made from a template only when its keys come for the fourth time.
        sets = [n % count for n in range(max(count, 4))] if only is None else [only % count]
        self._switch(tercel._core.formats, 0, self._internals and not twins)
        expected = function()
        for isa in sets:
            self.use(isa)
            actual = function()
            assert actual == expected, (self._sets[isa], actual, expected)
        return expected


class Budget:
    """The time and the memory that one call may take, under the sanitizers, for `size` bytes."""

    FIXED_SECONDS, SECONDS_PER_BYTE = 0.1, 100e-6
    FIXED_BYTES, BYTES_PER_BYTE = 4 << 20, 4000

    def __init__(self):
        self.size = 0
        self.peak_memory = None  # driver.c's

    def run(self, function, *arguments, **options):
        """The result, or the TercelError. A call that seems too dear is tried again, since the
        first may have paid for an import, a plan or a collection."""
        most_seconds = self.FIXED_SECONDS + self.SECONDS_PER_BYTE * self.size
        most_bytes = self.FIXED_BYTES + self.BYTES_PER_BYTE * self.size
        for is_exact in False, True, True:
            self.peak_memory(is_exact)
            start = time.process_time()
            try:
                result = function(*arguments, **options)
            except tercel.TercelError as error:
                result = error.with_traceback(None)
            seconds, memory = time.process_time() - start, self.peak_memory(False)
            if seconds <= most_seconds and memory <= most_bytes:
                return result
        raise AssertionError(f"{self.size} bytes took {seconds:.2f} s and {memory:,} bytes")

    def would_refuse(self, function, *arguments):
        try:
            self.run(function, *arguments)
        except AssertionError:
            return True
        return False


budget = Budget()


@dataclass
class Refusal:
    kind: type
    message: str
    pos: int | None = None

    @classmethod
    def of(cls, error):
        return cls(type(error), str(error), getattr(error, "pos", None))


def picture(value, around=()):
    """Something to compare. It shows types and order, and copes with NaN and with cycles."""
    kind = type(value)
    if kind is str or kind is int or kind is bytes:
        return value
    if value is None or kind is float or kind is bool:
        return kind, repr(value)
    if kind is tercel.Raw or kind is memoryview:
        return kind, bytes(value)
    if id(value) in around:
        return "cycle", around.index(id(value))
    around = (*around, id(value))
    if isinstance(value, list | tuple | deque):
        return kind, [picture(item, around) for item in value]
    if isinstance(value, set | frozenset):
        return kind, sorted([repr(picture(item, around)) for item in value])
    if isinstance(value, Mapping):
        return kind, [(picture(key, around), picture(item, around)) for key, item in value.items()]
    if kind is tercel.cbor.Tag:
        return kind, value.tag, picture(value.value, around)
    if kind is tercel.bson.Code:
        return kind, str(value), picture(value.scope, around)
    if kind is Opaque:
        return kind, picture(value.value, around)
    if isinstance(value, tercel.Struct) or is_dataclass(value):
        return kind, [picture(getattr(value, name, None), around) for name in kind.__match_args__]
    if kind.__name__ == "ndarray":
        return value.dtype.str, value.shape, value.tobytes()
    return kind, repr(value)


def quick_picture(value):
    """The same for an untyped value that has no cycle. Version 2 does not show what is shared."""
    try:
        return marshal.dumps(value, 2)
    except ValueError:
        return picture(value)


def outcome(function, *arguments, show=picture, **options):
    """The picture of the result, or a Refusal. Any error but DecodeError escapes."""
    result = budget.run(function, *arguments, **options)
    if isinstance(result, tercel.DecodeError):
        return Refusal.of(result)
    if isinstance(result, tercel.TercelError):
        raise result
    return show(result)


def refused(result, kind=Exception):
    return isinstance(result, Refusal) and issubclass(result.kind, kind)
