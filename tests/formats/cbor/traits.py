from support.traits import CountedFormat
from tercel.cbor import Tag


class Traits(CountedFormat):
    long_text, long_map = b"\x7a", b"\xba"
    hooked = "tag_hook", Tag(4000, 1)
    boasts = tuple(major + size for major in "579b" for size in ("a" + "ff" * 4, "b" + "ff" * 8))
    nested_boasts = "9a00010000", "ba0001000000"
