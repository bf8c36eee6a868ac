"""Workloads of the drop-in for msgpack. See workloads.py."""

import io
from datetime import UTC, datetime
from functools import partial

from support.values import nested
from tercel.compat import msgpack

RECORDS = [{"id": 1000, "é": ["ab", b"cd", 1.5, 2**63], "a\n": {1000: "ef"}}] * 5
SPECIALS = [msgpack.ExtType(1, b"ab"), msgpack.Timestamp(2**35, 1000)]
MESSAGE = msgpack.packb([RECORDS, SPECIALS])


class OwnItems(dict):
    def items(self):
        return [("ab", memoryview(b"cd"))]


def pack_in_parts(last):
    packer = msgpack.Packer(list, autoreset=False)
    packer.pack_array_header(1000)
    packer.pack_ext_type(1, bytes(300))
    packer.pack_map_pairs([("ab", {1000}), last])
    packer.pack(RECORDS)
    return packer.bytes(), bytes(packer.getbuffer())


def read(message, **options):
    return list(
        msgpack.Unpacker(io.BytesIO(message), read_size=23, strict_map_key=False, **options)
    )


def read_in_parts():
    unpacker = msgpack.Unpacker(io.BytesIO(MESSAGE), read_size=23)
    return unpacker.read_array_header(), unpacker.skip(), unpacker.read_bytes(99), unpacker.tell()


def msgpack_drop_in(fmt):
    if fmt.name != "msgpack":
        return
    value = [RECORDS, SPECIALS, OwnItems(ab=1), {1000}, datetime.now(UTC)]
    for options in {}, {"use_bin_type": False, "use_single_float": True}, {"strict_types": True}:
        yield partial(msgpack.packb, value, default=list, datetime=True, **options)
    yield lambda: msgpack.packb({"\ud800": "é"}, unicode_errors="replace")
    yield UnicodeEncodeError, lambda: msgpack.packb([RECORDS, "\ud800"])
    yield OverflowError, lambda: msgpack.packb([2**64], default=lambda number: number + 1)
    yield ValueError, partial(msgpack.packb, nested(1025))
    yield lambda: pack_in_parts(("cd", 1000))
    yield ValueError, lambda: pack_in_parts(("cd",))

    for options in [
        {},
        {"raw": True, "use_list": False, "timestamp": 2},
        {"object_pairs_hook": tuple, "list_hook": tuple, "ext_hook": slice, "timestamp": 3},
        {"object_hook": list, "timestamp": 1},
    ]:
        yield partial(msgpack.unpackb, MESSAGE, strict_map_key=False, **options)
        yield partial(read, MESSAGE + MESSAGE[:70], **options)
    yield read_in_parts
    yield ValueError, lambda: msgpack.unpackb(MESSAGE)
    yield ValueError, lambda: msgpack.unpackb(MESSAGE[:-9], strict_map_key=False)
    yield msgpack.ExtraData, lambda: msgpack.unpackb(b"\x91\xa2abcd")
    yield msgpack.FormatError, lambda: read(MESSAGE[:-15] + b"\xc1")
    yield msgpack.BufferFull, lambda: read(msgpack.packb(["ab", bytes(99)]), max_buffer_size=50)
    yield UnicodeDecodeError, lambda: read(b"\x82\xa2ab\x90\xa2\xff\xff\x01")
    yield TypeError, lambda: read(MESSAGE, list_hook=hash)
