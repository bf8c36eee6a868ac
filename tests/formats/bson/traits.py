import struct

from support.traits import Format


def document(body):
    return struct.pack("<i", len(body) + 5) + body + b"\0"


class Traits(Format):
    has_bytes = needs_document = True
    int_range = -(2**63), 2**63 - 1
    boasts = "ffffff7f00", *(f"0d0000000{kind}00ffffff7f000000" for kind in "235f")

    def text_message(self, text):
        return document(b"\x02v\0" + struct.pack("<i", len(text) + 1) + text + b"\0")

    def map_message(self, entries):
        return document(
            b"".join(b"\x10" + key + b"\0" + struct.pack("<i", value) for key, value in entries)
        )

    def deep_message(self, depth, kind):
        element = b"\x040\0" if kind is list else b"\x030\0"
        heads = (struct.pack("<i", 5 + 8 * left) + element for left in range(depth - 1, 0, -1))
        return b"".join(heads) + document(b"") + b"\0" * (depth - 1)
