"""What a format tells the tests about itself, in tests/formats/<name>/traits.py."""

from abc import ABC, abstractmethod

import tercel


class Format(ABC):
    # What the format holds and gives back unchanged, beyond JSON's types.
    has_bytes = False
    has_any_keys = False
    int_range = (-(2**200), 2**200)
    # Whether the top level must be a mapping.
    needs_document = False
    # Whether a container starts with the number of its items.
    counts_come_first = False
    # Whether text has a length or an end of its own. If not, bad UTF-8 may be another value.
    delimits_text = True
    # The name of the hook that untyped decoding calls, and a value that goes to it.
    hooked = None
    # In hexadecimal: messages that declare billions of items or bytes, and the heads of
    # containers that declare 65,536 items.
    boasts = ()
    nested_boasts = ()

    def __init__(self, name):
        self.name = name

    def __repr__(self):
        return f"BY_NAME[{self.name!r}]"

    # These build messages byte by byte, for what no encoder would write.

    @abstractmethod
    def text_message(self, text):
        """A message whose value is a string of these bytes, which must need no escape in JSON."""

    @abstractmethod
    def map_message(self, entries):
        """A map from keys, which are given as bytes and may repeat, to the integers 0 to 23."""

    @abstractmethod
    def deep_message(self, depth, kind):
        """`depth` containers, each inside the last. `kind` is list or dict."""

    @property
    def module(self):
        return getattr(tercel, self.name)

    def __getattr__(self, name):
        """`encode`, `decode`, `Encoder` and `Decoder` are the module's."""
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.module, name)

    def wrap(self, value):
        """The value as a whole message."""
        return {"v": value} if self.needs_document else value

    def unwrap(self, message):
        return message["v"] if self.needs_document else message

    def dumps(self, value, **options):
        return self.encode(self.wrap(value), **options)

    def loads(self, data, **options):
        return self.unwrap(self.decode(data, **options))

    def round_trip(self, value, **options):
        return self.loads(self.dumps(value, **options))


class CountedFormat(Format):
    """A format whose items start with their size, and whose keys may be any value."""

    has_bytes = has_any_keys = counts_come_first = True
    # The first bytes of a string and of a map that have a 32-bit size.
    long_text = long_map = None

    def text_message(self, text):
        return self.long_text + len(text).to_bytes(4) + text

    def map_message(self, entries):
        # A key has its usual header, so that the shape cache may predict it.
        body = b"".join(
            self.encode("k" * len(key))[: -len(key) or None] + key + bytes([value])
            for key, value in entries
        )
        return self.long_map + len(entries).to_bytes(4) + body

    def deep_message(self, depth, kind):
        opener = self.encode([0] if kind is list else {"0": 0})[:-1]
        return opener * (depth - 1) + self.encode(kind())
