from support.traits import Format


class Traits(Format):
    hooked = "float_hook", 1.5

    def text_message(self, text):
        return b'"' + text + b'"'

    def map_message(self, entries):
        return b"{" + b",".join(b'"%s":%d' % entry for entry in entries) + b"}"

    def deep_message(self, depth, kind):
        opener, innermost = (b"[", b"[]") if kind is list else (b'{"0":', b"{}")
        return opener * (depth - 1) + innermost + innermost[1:] * (depth - 1)
