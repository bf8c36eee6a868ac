"""The fuzzer of JSON's decoder: the checks of every format, and those that only text has."""

import json
import math

import decoders
from properties import Refusal, outcome, quick_picture, refused

import tercel
from support.formats import BY_NAME
from support.streams import joined, read_past_errors
from tercel import TruncatedError, ValidationError
from tercel.json import decode

LENIENT = {"comments": True, "trailing_commas": True}


def finite_float(text):
    if math.isinf(value := float(text)):
        raise ValueError("overflow")
    return value


def no_constant(text):
    raise ValueError(text)


def encodable(pairs):
    """Raises for a lone surrogate, even in a value that a duplicate key replaces."""
    json.dumps(pairs, ensure_ascii=False).encode()
    return dict(pairs)


def by_the_standard(message):
    """What RFC 8259 makes of the message, by way of the standard library."""
    value = json.loads(
        message.decode(),
        parse_float=finite_float,
        parse_constant=no_constant,
        object_pairs_hook=encodable,
    )
    json.dumps(value, ensure_ascii=False).encode()
    return value


def as_json_does(loads, document):
    try:
        return quick_picture(loads(document))
    except ValueError as error:
        return Refusal(ValueError, str(error), getattr(error, "pos", None))


class Target(decoders.Target):
    def __init__(self, variants):
        super().__init__(variants, BY_NAME["json"])
        self.checks += [self.check_standard, self.check_standard, self.check_layout]
        self.checks += [self.check_partial, self.check_lines]

    def seeds(self):
        yield from super().seeds()
        for check in range(len(self.checks)):
            choices = bytes(decoders.Choices(options=0x80, check=check))
            yield b'/* a */ {"a": [1, // "b"\n 2,], /**/ "v": "/*",}\n' + choices

    def check_standard(self, message, options, choices):
        ours = self.untyped(message)
        if refused(ours, RecursionError):
            return
        theirs = as_json_does(by_the_standard, message)
        assert ours == theirs or (refused(ours) and refused(theirs)), (ours, theirs)
        as_text = outcome(decode, message.decode(errors="surrogateescape"), show=quick_picture)
        assert as_text == ours or (refused(ours) and refused(as_text)), (as_text, ours)

    def check_layout(self, message, options, choices):
        """White space, comments and trailing commas change nothing."""
        ours = self.untyped(message)
        laid_out = outcome(tercel.json.format, message, indent=choices.cuts % 4 - 1)
        # `format` reads token by token, which makes it the twin of the scanner that skips.
        skipped = outcome(decode, self.memory.at_end(message), type=tercel.Raw, show=bytes)
        assert skipped == laid_out or not (refused(skipped) or refused(laid_out)), skipped
        if refused(ours):
            return
        assert self.untyped(laid_out) == ours
        commented = laid_out.replace(b"\n]", b",\n]").replace(b"\n", b'/*"*/ // ]\n')
        assert self.untyped(commented if choices.cuts % 4 > 1 else message, **LENIENT) == ours

    def check_partial(self, message, options, choices):
        """A whole message is read as ever, and any start of it has a value or is cut off."""
        if choices.stream & 1:
            options |= self.typed_options(choices)
        whole = outcome(decode, message, **options)
        as_partial = outcome(decode, self.memory.at_end(message), partial=True, **options)
        if refused(whole):
            return
        # A number that ends the input could go on.
        assert as_partial == whole or message[-1:].isdigit(), (as_partial, whole)
        prefix = self.memory.at_end(message[: len(message) * choices.cuts // 256])
        start = outcome(decode, prefix, partial=True, **options)
        may_refuse = (TruncatedError, ValidationError) if "type" in options else TruncatedError
        assert not refused(start) or refused(start, may_refuse), start

    def check_lines(self, message, options, choices):
        outcome(tercel.json.Decoder(**options).decode_lines, message, show=bool)
        ours = self.untyped(message)
        if not refused(ours):
            twice = tercel.json.Decoder().decode_lines(joined(self.fmt, [message] * 2))
            assert list(map(quick_picture, twice)) == [ours] * 2
        # A stream looks for other encodings, and for compression, at its start.
        lines = [b"[0]  ", *message.split(b"\n")]
        events = read_past_errors(self.fmt, [b"\n".join(lines)], lines=True)
        alone = [self.untyped(line) for line in lines if line.strip(b" \t\r")]
        streamed = [None if isinstance(each, Exception) else quick_picture(each) for each in events]
        assert streamed == [None if refused(each) else each for each in alone], (events, alone)
