from support.traits import CountedFormat
from tercel.msgpack import Ext


class Traits(CountedFormat):
    int_range = -(2**63), 2**64 - 1
    long_text, long_map = b"\xdb", b"\xdf"
    hooked = "ext_hook", Ext(1, b"x")
    boasts = tuple(f"{marker}ffffffff" for marker in ("c6", "c9", "db", "dd", "df"))
    nested_boasts = "dd00010000", "df0001000000"
