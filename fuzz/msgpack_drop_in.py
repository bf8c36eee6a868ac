"""The fuzzer of the drop-in for msgpack. An input is a message, and then three bytes of choices."""

import io
import random

from properties import budget, picture
from samples import sample_messages

from support.formats import BY_NAME
from support.guarded import GuardedMemory
from tercel.compat import msgpack

LONGEST_INPUT = 1 << 16
OPTIONS = [
    ("raw", True),
    ("use_list", False),
    ("strict_map_key", False),
    ("object_pairs_hook", tuple),
    ("list_hook", tuple),
    ("unicode_errors", "surrogateescape"),
    ("timestamp", 3),
    ("max_str_len", 20),
]


def attempt(function):
    """A list of the value, or the class of the error."""
    try:
        return [function()]
    except msgpack.ExtraData as error:
        return [error.unpacked]
    except (ValueError, TypeError, OverflowError, RecursionError, msgpack.OutOfData) as error:
        return type(error)


class Target:
    def __init__(self, variants):
        self.variants, self.memory = variants, GuardedMemory(LONGEST_INPUT)

    def seeds(self):
        rng = random.Random(0)
        return [message + rng.randbytes(3) for message in sample_messages(BY_NAME["msgpack"])]

    def check(self, data):
        if not 3 <= len(data) <= LONGEST_INPUT:
            return
        message, (flags, piece, isa) = data[:-3], data[-3:]
        budget.size = len(message)
        options = dict(option for bit, option in enumerate(OPTIONS) if flags >> bit & 1)
        options |= {"max_array_len": 2**31 - 1, "max_map_len": 2**31 - 1}

        def whole():
            return msgpack.unpackb(self.memory.at_end(message), **options)

        def unpacker():
            return msgpack.Unpacker(io.BytesIO(message), read_size=1 + piece, **options)

        expected = self.variants.agree(lambda: picture(budget.run(attempt, whole)), only=isa)
        streamed = budget.run(attempt, lambda: unpacker().unpack())
        # What ends too soon is a ValueError when it is all there is.
        assert picture(ValueError if streamed is msgpack.OutOfData else streamed) == expected
        if not isinstance(streamed, list):
            return
        reading, skipping = unpacker(), unpacker()
        reading.unpack()
        skipping.skip()
        assert reading.tell() == skipping.tell()
        if "object_pairs_hook" not in options:
            packed = msgpack.packb(streamed[0], datetime=True, unicode_errors="surrogateescape")
            assert picture([msgpack.unpackb(packed, **options)]) == expected
