from support.traits import Format


class Traits(Format):
    int_range = -(2**63), 2**63 - 1
    counts_come_first = True
    delimits_text = False

    def text_message(self, text):
        return text + b"\xff"

    def map_message(self, entries):
        body = b"".join((key or b"\xff") + bytes([0x90 + value]) for key, value in entries)
        return b"\x8b" + body + b"\xfe"

    def deep_message(self, depth, kind):
        opener, innermost = (b"\x81", b"\x80") if kind is list else (b"\x870", b"\x86")
        return opener * (depth - 1) + innermost
