"""The fuzzer of CBOR's tags. Random bytes seldom make a tag with content that fits it, so an input
here is the plan of a well-formed message, and then the bytes of `decoders.Choices`."""

import contextlib
import math
import random

import decoders
from objects import Builder

from support.formats import BY_NAME
from tercel.cbor import Simple, Tag, encode

LONGEST_MESSAGE = 4096
TYPED_ARRAYS = [*range(64, 76), *range(77, 83), 84, 85, 86]


class Tags(Builder):
    def __init__(self, data):
        super().__init__(data)
        self._shareables = 0
        # About as many bytes of the message as repeating may still add.
        self._room = LONGEST_MESSAGE
        self._makers = [lambda: 0, self.number, self.blob, self.list, self.map, self.repeated]
        self._makers += [self.shareable, self.reference, self.reference, self.doubling]
        self._makers += [self.namespace, self.string_reference, self.set, self.scalar_tag]
        self._makers += [self.typed_array, self.shaped, self.nested_shapes, self.other_tag]

    def inner(self):
        return (self._values(1) or [0])[0]

    def list(self):
        return self._values(self.number() % 6)

    def map(self):
        """Its keys are written as they are, hashable or not."""
        items = self.list()
        return {Key(key): item for key, item in zip(items[::2], items[1::2], strict=False)}

    def _times(self, wanted, size):
        count = min(wanted, self._room // size)
        self._room -= count * size
        return count

    def repeated(self):
        count, value = self.number() ** 2 // 64, self.inner()
        return [value] * self._times(count, len(written(value)))

    def shareable(self):
        self._shareables += 1
        return Tag(28, self.inner())

    def reference(self):
        return Tag(29, self.number() % self._shareables) if self._shareables else None

    def doubling(self):
        """Each value holds the last one twice."""
        wrap = self.choice([list, lambda pair: dict(enumerate(pair)), lambda pair: Tag(258, pair)])
        number, count = self._shareables, self._times(self.number() % 24, 10)
        first = self.shareable()
        steps = []
        for _ in range(count):
            steps.append(Tag(28, wrap([Tag(29, number)] * 2)))
            number, self._shareables = self._shareables, self._shareables + 1
        return [first, *steps]

    def namespace(self):
        return Tag(256, [self.choice(["abc", "1e9", "x" * 200, b"\xff" * 200]), self.inner()])

    def string_reference(self):
        return Tag(256, ["abc", Tag(25, 0)]) if self.flag() else Tag(25, self.number() % 2)

    def set(self):
        return Tag(258, self.choice([self.list, self.repeated, self.reference])())

    def big(self):
        size = self._times(self.number() ** 2 // 32, 1)
        return Tag(self.choice([2, 3]), self.take(1) * size)

    def whole_number(self):
        return self.choice([self.number, self.integer, self.big, self.reference])()

    def scalar_tag(self):
        exponent = self.choice([-4096, 4096, -1074, 10**18 - 9, self.number() - 128])
        makers = [
            lambda: Tag(self.choice([4, 5]), [exponent, self.whole_number()]),
            lambda: Tag(self.choice([4, 5, 30]), [self.whole_number(), self.whole_number()]),
            lambda: Tag(self.choice([1, 100]), self.choice([self.integer, self.double])()),
            lambda: Tag(52, self.choice([self.take(4), [self.number() % 33, self.take(1)]])),
            lambda: Tag(54, [self.take(16), self.number() % 129, self.text()]),
            lambda: Tag(0, self.moment().isoformat()),
            lambda: Tag(37, self.take(16)),
            lambda: Simple(self.number() % 20),
            self.big,
        ]
        return self.choice(makers)()

    def typed_array(self):
        content = self.reference() if self.flag() else self.take(self.number() % 8 * 8)
        return Tag(self.choice(TYPED_ARRAYS), content)

    def _shape(self, elements):
        return [elements, *[1] * (self.number() % 64)][:: self.choice([1, -1])]

    def shaped(self):
        shape = [1 + self.number() % 4 for _ in range(self.number() % 4)]
        count = math.prod(shape)
        elements = self.choice([Tag(64, bytes(count)), Tag(41, [0] * count), self.reference()])
        return Tag(self.choice([40, 1040]), [shape, elements])

    def nested_shapes(self):
        count = 1 + self._times(self.number() * 4, 1)
        shape, value = self._shape(count), Tag(64, bytes(count))
        for _ in range(self._times(self.number(), len(shape) + 6)):
            value = Tag(40, [shape, value])
        return value

    def other_tag(self):
        return Tag(self.choice([41, 55799, 6, 4000, self.number()]), self.inner())


class Key(Tag):
    """Any value as a key, behind the tag that means nothing."""

    __slots__ = ()
    __hash__ = object.__hash__

    def __init__(self, value):
        super().__init__(55799, value)


def written(value):
    return encode(value, errors="replace")


class Target(decoders.Target):
    def __init__(self, variants):
        super().__init__(variants, BY_NAME["cbor"])
        self.checks = [self.check_round_trip, self.check_round_trip, self.check_typed]
        self.checks += [self.check_typed, self.check_skipped, self.check_at, self.check_streamed]

    def seeds(self):
        rng = random.Random(0)
        return [b"\3" + rng.randbytes(rng.choice([15, 30, 60])) for _ in range(300)]

    def check_message(self, message, choices):
        message = written(Tags(message).value())
        # Shapes within shapes can nest a result too deeply for the checks to walk it.
        excused = [RecursionError] if message.count(b"\xd8\x28") > 4 else []
        with contextlib.suppress(*excused):
            super().check_message(message, choices)
