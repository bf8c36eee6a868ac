"""The fuzzer of every encoder. An input gives the format, the options, a sink, and an object."""

import json
import random

from objects import Builder
from properties import Refusal, budget, outcome, picture, refused

import tercel
from support.formats import FORMATS
from support.guarded import GuardedMemory
from support.typed_cases import Opaque

# Output starts in a block of this size, and padding moves the object to that block's end.
FIRST_BLOCK = 128 << 10
ROOM = 4 * FIRST_BLOCK
OPTIONS = {
    "order": [None, None, "deterministic", "sorted"],
    "errors": ["strict", "replace", "ignore"],
    "decimal_format": [None, "string", "number"],
    "uuid_format": [None, "hex", "canonical"],
    "indent": [None, None, 0, 3, "\t"],
    "ensure_ascii": [False, True],
    "nan": ["null", "literal", "error"],
    "canonical": [False, False, True],
    "typed_arrays": [False, True],
    "type_hooks": [None] * 7 + [{float: str, tuple: list}],
}


def unwrap(value):
    if type(value) is not Opaque:
        raise NotImplementedError
    return value.value


def attempt(function, *arguments, **options):
    """The result, or a Refusal. Only the errors that encoding is documented to raise are caught."""
    try:
        return function(*arguments, **options)
    except (tercel.EncodeError, TypeError, NotImplementedError) as error:
        return Refusal.of(error)


class ShortWriter:
    def __init__(self, most):
        self.most, self.content = most, bytearray()

    def write(self, data):
        taken = memoryview(data)[: self.most]
        self.content += taken
        return len(taken)


class Target:
    def __init__(self, variants):
        self.variants, self.memory = variants, GuardedMemory(ROOM)

    def seeds(self):
        rng = random.Random(0)
        return [rng.randbytes(rng.choice([40, 100, 400])) for _ in range(400)]

    def check(self, data):
        source = Builder(data)
        fmt = source.choice(FORMATS)
        options = {name: source.choice(choices) for name, choices in OPTIONS.items()}
        options = {name: v for name, v in options.items() if v and hasattr(fmt.Encoder, name)}
        if options.get("canonical"):
            options = {n: options[n] for n in options.keys() - {"order", "indent", "ensure_ascii"}}
        sink = source.choice([self.into_buffer, self.into_view, self.into_file, self.into_builtins])
        detail, isa, padded = source.number(), source.number(), source.number() > 240
        value = source.value()
        value = {"": " " * (FIRST_BLOCK - detail), "v": value} if padded else fmt.wrap(value)
        options["enc_hook"] = unwrap

        message = self.variants.agree(
            lambda: attempt(fmt.encode, value, **options),
            only=isa if padded else None,
            twins=isa < 128,
        )
        if refused(message):
            assert not source.is_plain or "canonical" in options, message
        else:
            sink(fmt, value, options, message, detail)
            if not source.has_raw:
                self.read_back(fmt, value, options, message, source.is_plain)
        self.encode_while_mutating(fmt, value, options, source)

    def read_back(self, fmt, value, options, message, is_plain):
        budget.size = len(message)
        lenient = {"allow_nan": True} if fmt.name == "json" else {}
        skipped = outcome(fmt.decode, message, type=tercel.Raw, **lenient)
        assert not refused(skipped), skipped
        if not is_plain or "type_hooks" in options:
            return
        decoded = fmt.decode(message)
        if fmt.name == "json":
            assert picture(json.loads(message)) == picture(decoded)
        if options.keys().isdisjoint({"order", "canonical"}):
            assert picture(decoded) == picture(value), (decoded, value)
        else:
            assert decoded == value or fmt.name == "json"  # RFC 8785 writes 1e20 as an integer
            assert attempt(fmt.encode, decoded, **options) == message or "canonical" in options

    def into_buffer(self, fmt, value, options, message, detail):
        buffer = tercel.Buffer(50) if detail & 1 else bytearray(b"x" * 50)
        offset = detail // 2 - 1
        before = bytes(buffer) if offset < 0 else bytes(buffer)[:offset].ljust(offset, b"\0")
        fmt.Encoder(**options).encode_into(value, buffer, offset)
        assert bytes(buffer) == before + message

    def into_view(self, fmt, value, options, message, detail):
        size = max(len(message) - detail % 4 * (detail // 4), 0)
        if size <= ROOM:
            view = self.memory.at_end(bytes(size))
            written = attempt(fmt.Encoder(**options).encode_into_view, value, view)
            assert view == message if size == len(message) else refused(written, tercel.EncodeError)

    def into_file(self, fmt, value, options, message, detail):
        file = ShortWriter(1 + detail + len(message) // 8)
        fmt.dump(value, file, **options)
        assert file.content == message

    def into_builtins(self, fmt, value, options, message, detail):
        shared = {name: options[name] for name in options.keys() & {"order", "enc_hook"}}
        attempt(tercel.to_builtins, value, str_keys=bool(detail & 1), **shared)

    def encode_while_mutating(self, fmt, value, options, source):
        """Whatever a hook does to the containers, the result is an error or a whole message."""

        def hook(unknown):
            container = source.choice(source.containers) if source.containers else []
            if source.flag():
                container.clear()
            elif type(container) is list:
                container += [None] * 9
            else:
                container.update(dict.fromkeys(range(9)))
            return unwrap(unknown)

        if not source.is_plain:
            message = attempt(fmt.encode, value, **options | {"enc_hook": hook})
            if not refused(message) and not source.has_raw:
                self.read_back(fmt, value, options, message, is_plain=False)
