"""The fuzzer of `load_batches`, whose oracle is `load_iter`. An input is a stream, and then the
bytes of `Choices`. The table that it gives is also written, from its buffers and as Python values.
"""

import io
import random
from functools import cache
from typing import NamedTuple

from support.formats import FORMATS
from support.streams import chunked
from support.tables import check_against_load_iter, random_model
from tercel import DecodeError, EncodeError
from tercel._io.compression import SIGNATURES
from tercel._tables import blocks

OPTIONS = [{}, {}, {}, {"strict": False}, {"duplicate_keys": "error"}, {"max_depth": 3}]
OPTIONS += [{"errors": "replace"}, {"at": "$"}]
JSON_OPTIONS = [{}, {}, {"lines": True}, {"allow_nan": True}, {"comments": True}, {"max_size": 99}]


class Choices(NamedTuple):
    format: int = 0
    shape: int = 0
    options: int = 0
    block_size: int = 0


@cache
def shape_of(seed):
    return random_model(random.Random(seed))


def written(fmt, table, **options):
    try:
        fmt.dump_iter(table, file := io.BytesIO(), **options)
    except EncodeError:
        return None
    return file.getvalue()


class Target:
    def __init__(self, _variants):
        """The columns keep the instruction set that was chosen at import."""

    def seeds(self):
        rng = random.Random(0)
        for seed in range(256):
            for index, fmt in enumerate(FORMATS):
                ending = b"\n" * (fmt.name == "json")
                messages = [fmt.encode(shape_of(seed).value(rng)) + ending for _ in range(5)]
                yield b"".join(messages) + bytes(Choices(index, seed, 0, rng.randrange(256)))

    def check(self, data):
        count = len(Choices._fields)
        stream, choices = data[:-count], Choices(*data[-count:])
        # Compressed input is recognised only if the first chunk has all of its signature.
        if stream.startswith(tuple(SIGNATURES)):
            return
        fmt, shape = FORMATS[choices.format % len(FORMATS)], shape_of(choices.shape)
        options = dict(OPTIONS[choices.options % 8])
        if fmt.name == "json":
            options |= JSON_OPTIONS[choices.options // 8 % len(JSON_OPTIONS)]
        blocks.BLOCK_SIZE = 16 + 8 * choices.block_size
        chunks, threads = chunked(stream, blocks.BLOCK_SIZE), 1 + (choices.block_size % 8 == 0)
        try:
            goes_on = choices.options < 224
            check_against_load_iter(fmt.module, chunks, shape, goes_on, 3, threads, **options)
        except OverflowError:
            # A column holds instants just outside the years of a datetime, which `to_pylist` needs.
            return
        if choices.format < 64:
            self.check_writing(fmt, chunks, shape)

    def check_writing(self, fmt, chunks, shape):
        try:
            table = fmt.load_batches(chunks, shape.annotation, threads=1, on_error=id).read_all()
        except DecodeError:
            return
        # A hook sends every row through the ordinary encoder.
        assert written(fmt, table) == written(fmt, table, type_hooks={set: list})
