"""The fuzzer of one format's decoder. An input is a message, and then the bytes of `Choices`.

Each input gets one check, which it chooses. Every call is held to `properties.budget`.
"""

import contextlib
import random
from typing import NamedTuple

import typed_targets
from properties import budget, outcome, picture, quick_picture, refused
from samples import sample_messages

import tercel
from support.guarded import GuardedMemory
from support.streams import chunked, cut_at_random, read_until_error
from support.typed_cases import Opaque, dec_hook
from tercel import ValidationError
from tercel._io.compression import SIGNATURES

LONGEST_INPUT = 1 << 16
STEPS = {"$": (), "$.v": ("v",), "/rows/1": ("rows", 1), "$[0]": (0,), "$.a[1]": ("a", 1)}
STREAM_PATHS = [None, None, "$", "$.v", "$.rows", "$[0]", "$.a[1]", '$["é"].a']
WILDCARD_PATHS = ["$[*]", "$[*][*]", "$.rows[*].id", "$[*].a[*]", "$[*][0][*]", "$[*].v"]
WILDCARD_PATHS += ["$.rows[*]", "$.v[*]"]
TYPE_HOOKS = {int: lambda value: type(value).__name__}
# A shared value of CBOR, by which a result may hold itself, or be far larger than its message.
SHARED = b"\x1d"


class Choices(NamedTuple):
    annotation: int = 0
    options: int = 0
    typed_options: int = 0
    stream: int = 0
    cuts: int = 0
    isa: int = 0
    check: int = 0


class Target:
    def __init__(self, variants, fmt):
        self.fmt, self.variants = fmt, variants
        self.memory = GuardedMemory(LONGEST_INPUT)
        self.cases = typed_targets.cases()
        self.annotations = [
            tercel.defstruct("Document", [("v", case.annotation)])
            if fmt.needs_document
            else case.annotation
            for case in self.cases
        ]
        self.exact = {"nan": "literal"} if fmt.name == "json" else {}
        self.checks = [self.check_typed, self.check_typed, self.check_typed, self.check_untyped]
        self.checks += [self.check_skipped, self.check_round_trip, self.check_converted]
        self.checks += [self.check_at, self.check_streamed, self.check_one_record]

    def seeds(self):
        rng = random.Random(0)
        for message in sample_messages(self.fmt):
            yield message + bytes(Choices(*rng.randbytes(7))._replace(options=0))
        packed = {"typed_arrays": True} if self.fmt.name == "cbor" else {}
        for index, case in enumerate(self.cases):
            with contextlib.suppress(tercel.EncodeError, TypeError):
                message = self.fmt.dumps(case.fitting(rng), **packed)
                yield message + bytes(Choices(index, 0, *rng.randbytes(4)))

    def check(self, data):
        count = len(Choices._fields)
        self.check_message(data[:-count], Choices(*data[-count:]))

    def check_message(self, message, choices):
        message = message[:LONGEST_INPUT]
        budget.size = len(message)
        self.show = picture if self.fmt.name == "cbor" and SHARED in message else quick_picture
        self.variants.use(choices.isa)
        self.checks[choices.check % len(self.checks)](message, self.options(choices), choices)

    def options(self, choices):
        bits = choices.options
        options = {
            "errors": ("strict", "strict", "replace", "ignore")[bits & 3],
            "duplicate_keys": ("last", "error")[bits >> 2 & 1],
            "max_depth": (1024, 1024, 17, 2)[bits >> 3 & 3],
        }
        if bits & 0x20 and self.fmt.hooked:
            options[self.fmt.hooked[0]] = lambda first, *_: str(first)
        if bits & 0x40 and self.fmt.name == "json":
            options["allow_nan"] = True
        if bits & 0x80 and self.fmt.name == "json":
            options["comments"] = options["trailing_commas"] = True
        return options

    def typed_options(self, choices):
        bits = choices.typed_options
        options = {"type": self.annotations[choices.annotation], "strict": not bits & 1}
        if bits & 6:
            options["dec_hook"] = decline_unless_opaque
        if bits & 0x38 == 0x38:
            options["type_hooks"] = TYPE_HOOKS
        return options

    def guarded(self, message, choices):
        return (self.memory.at_start if choices.isa & 0x80 else self.memory.at_end)(message)

    def untyped(self, message, **options):
        return outcome(self.fmt.decode, message, show=self.show, **options)

    def value_of(self, message, **options):
        """The value, or a Refusal."""
        return outcome(self.fmt.decode, message, show=lambda value: value, **options)

    def now_and_then_agreed(self, function, choices):
        return function() if choices.isa & 0x78 else self.variants.agree(function, choices.isa)

    def check_untyped(self, message, options, choices):
        guarded = self.guarded(message, choices)
        untyped = self.variants.agree(
            lambda: self.untyped(guarded, **options), twins=choices.isa % 4 == 0
        )
        assert not refused(untyped) or 0 <= untyped.pos <= len(message), untyped

    def check_skipped(self, message, options, choices):
        """What can be decoded can be skipped, and any start of it is known to be cut off."""
        guarded = self.guarded(message, choices)
        skipped = outcome(self.fmt.decode, guarded, type=tercel.Raw, show=bytes, **options)
        if refused(self.value_of(guarded, **options)):
            return
        # Without the hook, keys that it has told apart may be equal or unhashable.
        if options["duplicate_keys"] == "last" or not choices.options & 0x20:
            assert not refused(skipped), skipped
        prefix = self.memory.at_end(message[: len(message) * choices.cuts // 256])
        cut_off = self.value_of(prefix, **options)
        if self.fmt.delimits_text and self.fmt.name != "json":
            # A shorter message of CBOR also has a smaller allowance.
            assert refused(cut_off, tercel.TruncatedError) or "expand" in cut_off.message, cut_off

    def check_round_trip(self, message, options, choices):
        value = self.value_of(self.guarded(message, choices), **options)
        if refused(value):
            return
        # JSON spells out what the binary formats abbreviate, and refuses some of their keys.
        with contextlib.suppress(TypeError):
            budget.run(tercel.json.encode, value, enc_hook=lambda _: None)
        encoded = budget.run(self.fmt.encode, value, **self.exact)
        if isinstance(encoded, RecursionError):
            assert self.fmt.name == "cbor"  # only its references make cycles
        elif len(encoded) <= LONGEST_INPUT:
            again = self.fmt.decode(encoded, **({"allow_nan": True} if self.exact else {}))
            assert self.show(again) == self.show(value), (again, value)

    def check_converted(self, message, options, choices):
        """`convert` has no allowance, so it is not given what references have expanded."""
        value = self.value_of(message, **options)
        if not refused(value) and self.show is quick_picture:
            outcome(tercel.convert, value, show=type, **self.typed_options(choices))

    def check_typed(self, message, options, choices):
        guarded = self.guarded(message, choices)
        options |= self.typed_options(choices)

        def decode(**more):
            return outcome(self.fmt.decode, guarded, **options, **more)

        first = self.now_and_then_agreed(decode, choices)
        gathered = decode(all_errors=True)
        # What follows an invalid value may turn out to be malformed.
        assert gathered == first or (refused(first, ValidationError) and refused(gathered)), (
            first,
            gathered,
        )

    def check_at(self, message, options, choices):
        """A path gives what is there in the whole value, and passes over nothing malformed."""
        at, steps = list(STEPS.items())[choices.stream % len(STEPS)]
        part = self.untyped(self.guarded(message, choices), at=at, **options)
        value = self.value_of(message, **options | {"duplicate_keys": "error"})
        if refused(value, tercel.TruncatedError):
            assert refused(part), part
        # A path does not lead through what CBOR's tags or BSON's pointers make.
        if refused(value) or self.fmt.name in ("cbor", "bson"):
            return
        for step in steps:
            if type(value) is list and type(step) is int:
                value = dict(enumerate(value))
            elif type(value) is not dict or type(step) is int:
                return
            if step not in value:
                assert refused(part, ValidationError), part
                return
            value = value[step]
        assert part == self.show(value), (part, value)

    def check_one_record(self, message, options, choices):
        untyped = self.untyped(message, **options)
        # A stream takes UTF-16 and UTF-32, and drops a byte-order mark; `decode` accepts neither.
        if not refused(untyped):
            chunks = cut_at_random(message, random.Random(choices.cuts))
            values = list(self.fmt.load_iter(chunks, **options))
            assert list(map(self.show, values)) == [untyped], values

    def check_streamed(self, message, options, choices):
        """How a stream is cut into chunks changes neither its records nor its errors."""
        # Compressed input is recognised only if the first chunk has all of its signature.
        if message.startswith(tuple(SIGNATURES)):
            return
        bits = choices.stream
        max_size = 1 + choices.typed_options if bits & 0x18 == 0x18 else None
        paths = WILDCARD_PATHS if bits & 0x80 else STREAM_PATHS
        options |= {"at": paths[bits & 7], "max_size": max_size}
        if bits & 0x84 == 0x84:
            options["keys"] = True
        if self.fmt.name == "json":
            options["lines"] = choices.cuts & 6 == 6
        if bits & 0x20:
            options["type"] = self.cases[choices.annotation].annotation
            options["dec_hook"] = decline_unless_opaque

        def read_once(chunks):
            errors = []
            on_error = errors.append if bits & 0x40 else None
            values, last = read_until_error(self.fmt, chunks, on_error=on_error, **options)
            return values, [*errors, last]

        def read(chunks):
            values, errors = budget.run(read_once, chunks)
            facts = [(type(e), e.record, e.pos, e.lineno, e.colno) for e in errors if e]
            # A binary record that is too large and malformed is blamed for whichever shows first.
            vague = max_size and self.fmt.name != "json"
            return (picture if bits & 0x20 else self.show)(values), bool(facts) if vague else facts

        whole = self.now_and_then_agreed(lambda: read([message]), choices)
        evenly = choices.cuts < 16 and len(message) < 300
        rng = random.Random(choices.cuts)
        chunks = chunked(message, 1 + choices.cuts // 4) if evenly else cut_at_random(message, rng)
        in_chunks = read(chunks)
        assert in_chunks == whole, (in_chunks, whole)


def decline_unless_opaque(cls, value):
    if cls is not Opaque:
        raise NotImplementedError
    return dec_hook(cls, value)
