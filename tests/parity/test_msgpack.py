"""`tercel.compat.msgpack` against msgpack, on seeded values, options and calls."""

import array
import collections
import enum
import io
import json
import random
from datetime import UTC, datetime, timedelta, timezone

import pytest

from support.shared import import_oracle, shared_files
from support.values import nested
from tercel.compat import msgpack as ours

theirs = import_oracle("msgpack")
if theirs.version < (1, 2) or theirs.Packer.__module__.endswith("fallback"):
    pytest.skip("it takes the C extension of msgpack 1.2", allow_module_level=True)

SUBCLASSES = {
    base: type(f"Own{base.__name__}", (base,), {})
    for base in (str, int, float, bytes, bytearray, list, tuple, dict)
}
Level = enum.IntEnum("Level", {"LOW": 1, "HIGH": 300})
Colour = enum.StrEnum("Colour", ["RED", "GREEN"])
Plain = enum.Enum("Plain", "ONE")
Point = collections.namedtuple("Point", "x y")
SIZES = [0, 1, 2, 3, 4, 8, 15, 16, 17, 31, 32, 33, 48, 49, 64, 65, 255, 256]
KEYS = ["id", "name", "é", "", 'a"b', "k" * 31, "k" * 32, "k" * 49, "日本" * 50, "tags", "x"]
KINDS = ["str", "bin", "array", "map", "ext"]


class Backwards(list):
    def __iter__(self):
        return reversed(self)


class Renamed(dict):
    def items(self):
        return [(str(key)[:3], value) for key, value in super().items()]


class Boxed:
    def __init__(self, value):
        self.value = value


def unbox(value):
    return value.value if isinstance(value, Boxed) else type(value).__name__


def outcome(function, *arguments, **options):
    """The result's repr, which shows types and order, or the name of the error's class."""
    try:
        return repr(function(*arguments, **options))
    except Exception as error:
        extra = repr((error.unpacked, error.extra)) if hasattr(error, "extra") else ""
        return f"raises {type(error).__name__}{extra}"


def assert_same(program, *arguments):
    assert program(ours, *arguments) == program(theirs, *arguments), arguments


def random_scalar(rng, msgpack):
    kind, size = rng.randrange(10), rng.choice(SIZES if rng.random() < 0.3 else SIZES[:6])
    if kind < 2:
        edge = rng.choice([1, -1]) << rng.choice([0, 5, 7, 8, 15, 16, 31, 32, 62])
        return rng.choice([edge + rng.randrange(-1, 2), 2**64 - 1, 2**63, -(2**63)])
    if kind < 5:
        return "".join(rng.choices(rng.choice(["abc", "abc", "aé", "a日", "a😀"]), k=size))
    if kind == 5:
        return rng.choice([rng.random(), -0.0, 1e-50, float("inf"), float("nan"), 3.5])
    if kind == 6:
        return rng.randbytes(size)
    if kind == 7 and size % 2:
        seconds = rng.getrandbits(rng.choice([5, 32, 33, 35, 40, 63])) * rng.choice([1, 1, -1])
        return msgpack.Timestamp(seconds, rng.choice([0, rng.randrange(10**9)]))
    if kind == 7:
        return msgpack.ExtType(rng.randrange(128), rng.randbytes(size))
    return rng.choice([None, True, False])


def random_oddity(rng, msgpack, inner):
    """`inner` makes a value to put in it."""
    zone = rng.choice([UTC, None, timezone(timedelta(minutes=-330))])
    makers = [
        lambda: SUBCLASSES[type(base := rng.choice(["é", "k" * 40, 7, 2**64, 0.5, b"ab"]))](base),
        lambda: SUBCLASSES[rng.choice([list, tuple])]([inner(), inner()]),
        lambda: SUBCLASSES[dict](a=inner()),
        lambda: rng.choice([bytearray, memoryview, SUBCLASSES[bytearray]])(b"x" * 40),
        lambda: rng.choice([Level.HIGH, Colour.RED, Plain.ONE, {1}, 2**64, -(2**63) - 1, 1e300]),
        lambda: rng.choice(["a\ud800", "\udc80" * 40, memoryview(array.array("i", [1]))]),
        lambda: {rng.choice([Colour.RED, Level.LOW, Plain.ONE, (1, 2), "\udc80"]): inner()},
        lambda: datetime(rng.choice([1, 1969, 2024, 9999]), 2, 3, 4, 5, 6, rng.randrange(2), zone),
        lambda: rng.choice([Point, lambda *items: items])(inner(), inner()),
        lambda: Backwards([inner(), 1]),
        lambda: Renamed({"long name": inner()}),
        lambda: (moved := collections.OrderedDict(a=1, b=inner()), moved.move_to_end("a"))[0],
        lambda: type("OwnExt", (msgpack.ExtType,), {})(1, b"ab"),
        lambda: [rng.random() for _ in range(20)],
        lambda: Boxed(inner()),
    ]
    return rng.choice(makers)()


def random_value(rng, msgpack, odd=0.0, depth=3):
    def inner():
        return random_value(rng, msgpack, odd, depth - 1)

    kind, count = rng.random(), rng.choice([0, 1, 2, 3, 3, 4, 17 if depth == 1 else 2])
    if depth and rng.random() < odd:
        return random_oddity(rng, msgpack, inner)
    if depth == 0 or kind < 0.25:
        return random_scalar(rng, msgpack)
    if kind < 0.55:
        return [inner() for _ in range(count)]
    if kind < 0.6:
        return {rng.choice([random_scalar(rng, msgpack), (1, "a")]): inner() for _ in range(count)}
    return {key: inner() for key in (KEYS[:count] if kind < 0.85 else rng.choices(KEYS, k=count))}


def random_options(rng, choices):
    share = rng.choice([0, 0.1, 0.3])
    return {name: rng.choice(each) for name, each in choices.items() if rng.random() < share}


def pack_options(rng):
    flags = ["use_single_float", "use_bin_type", "strict_types", "datetime"]
    handlers = ["strict", "ignore", "surrogatepass", "surrogateescape", "backslashreplace"]
    options = random_options(
        rng, dict.fromkeys(flags, (True, False)) | {"unicode_errors": handlers}
    )
    return options | {"default": rng.choice([None, unbox, unbox]), "buf_size": rng.choice([0, 99])}


def unpack_options(rng, calls):
    """Each call of a hook is added to `calls`."""

    def hook(*arguments):
        calls.append(repr(arguments))
        if len(calls) == 9:
            raise KeyError
        return rng.choice([arguments, len(calls), "text"])

    choices = dict.fromkeys(["object_hook", "object_pairs_hook", "list_hook", "ext_hook"], (hook,))
    choices |= {f"max_{kind}_len": [0, 3, 16, 300] for kind in KINDS}
    choices |= {"raw": [True], "use_list": [False], "timestamp": [1, 2, 3]}
    choices |= {"unicode_errors": ["replace", "surrogateescape", "strict"]}
    return random_options(rng, choices) | {"strict_map_key": rng.random() < 0.4}


def random_message(rng):
    message = bytearray(
        theirs.packb(random_value(rng, theirs), use_single_float=rng.random() < 0.1)
    )
    while rng.random() < 0.3:
        at = rng.randrange(len(message) + 1)
        byte = rng.choice([rng.randrange(256), rng.randrange(0xC0, 0xE0)])
        message[at : at + rng.choice([0, 1, 1, 999])] = bytes([byte])
    return bytes(message)


def test_the_same_names():
    for path in "", "ext", "exceptions":
        our, their = (getattr(each, path, each) for each in (ours, theirs))
        imported = {"os", "datetime", "namedtuple", "struct", "fallback"}
        assert {name for name in dir(their) if name[0] != "_"} - imported <= set(our.__all__)
    for name in ours.__all__:
        if isinstance(their := getattr(theirs, name), type):
            our = getattr(ours, name)
            assert [base.__name__ for base in our.__mro__] == [b.__name__ for b in their.__mro__]
            assert {name for name in dir(their) if name[0] != "_"} <= set(dir(our))


def test_packb():
    def program(msgpack, seed):
        rng = random.Random(seed)
        return outcome(msgpack.packb, random_value(rng, msgpack, 0.15), **pack_options(rng))

    for seed in range(2500):
        assert_same(program, seed)


def test_packer():
    def program(msgpack, seed):
        rng = random.Random(seed)
        packer = msgpack.Packer(autoreset=seed % 3 == 0, **pack_options(rng))
        results = []
        for _ in range(8):
            size = rng.choice([*SIZES, 65535, 65536])
            count = rng.choice([size, size, 2**32 - 1, 2**32, -1])
            method, *arguments = rng.choice(
                [
                    (packer.pack, random_value(rng, msgpack, 0.1, 1)),
                    (packer.pack_array_header, count),
                    (packer.pack_map_header, count),
                    (packer.pack_map_pairs, [(1, "é"), ["k" * 40, 0.1], (1, b"")][: size % 4]),
                    (packer.pack_ext_type, rng.randrange(-130, 130), bytes(size)),
                    (packer.reset,),
                ]
            )
            results += outcome(method, *arguments), packer.bytes(), bytes(packer.getbuffer())
        return results

    for seed in range(200):
        assert_same(program, seed)


def test_unpackb():
    def program(msgpack, seed, message):
        calls = []
        options = unpack_options(random.Random(seed), calls)
        return outcome(msgpack.unpackb, message, **options), calls

    rng = random.Random(0)
    for seed in range(4000):
        assert_same(program, seed, random_message(rng))


class WatchedFile(io.BytesIO):
    def __init__(self, data, calls):
        super().__init__(data)
        self.calls = calls

    def read(self, size):
        self.calls.append(size)
        return super().read(size)


@pytest.mark.parametrize("from_file", [False, True])
def test_unpacker(from_file):
    """Even positions after errors, and the order of reads and hooks, are the same."""

    def program(msgpack, seed, data):
        rng, calls, reads = random.Random(seed), [], []
        options = unpack_options(rng, calls)
        options.pop("object_hook" if seed % 2 else "object_pairs_hook", None)
        options["max_buffer_size"] = rng.choice([64, 600, 600, 5000])
        piece, file = rng.choice([1, 3, 20, 64]), WatchedFile(data, reads)
        unpacker = msgpack.Unpacker(file if from_file else None, read_size=piece, **options)
        methods = [unpacker.unpack, lambda: next(unpacker), unpacker.unpack, unpacker.skip]
        if seed % 3 == 0:
            methods += unpacker.read_array_header, unpacker.read_map_header
            methods.append(lambda: unpacker.read_bytes(rng.randrange(4)))
        results, method = [], rng.choice(methods)
        for _ in range(30 if from_file else 80):
            results += (result := outcome(method)), unpacker.tell(), len(calls), len(reads)
            if not result.endswith(("OutOfData", "StopIteration")) or rng.random() < 0.05:
                method = rng.choice(methods)
            elif not from_file:
                results.append(
                    outcome(unpacker.feed, rng.choice([bytes, bytearray])(file.read(piece)))
                )
        return results, calls, reads

    rng = random.Random(1)
    for seed in range(600):
        assert_same(program, seed, b"".join(random_message(rng) for _ in range(3)))


@pytest.mark.parametrize("options", [{}, {"use_list": False, "raw": True}, {"object_hook": len}])
def test_the_corpus(options):
    for path in shared_files("corpus", "*.json"):
        if path.stat().st_size > 700_000:
            continue
        value = json.loads(path.read_bytes())
        message = ours.packb(value)
        assert message == theirs.packb(value)
        expected = theirs.unpackb(message, **options)
        assert ours.unpackb(message, **options) == expected
        assert (
            list(ours.Unpacker(io.BytesIO(message * 2), read_size=1021, **options))
            == [expected] * 2
        )


@pytest.mark.parametrize("size", [65535, 65536])
def test_the_longest_headers(size):
    values = ["a" * size, "é" * size, bytes(size), [0] * size, dict.fromkeys(range(size))]
    for value in values:
        for use_bin_type in False, True:
            message = ours.packb(value, use_bin_type=use_bin_type)
            assert message == theirs.packb(value, use_bin_type=use_bin_type)
        assert ours.unpackb(message, strict_map_key=False) == value


@pytest.mark.parametrize("depth", [1023, 1024, 1025])
def test_depth(depth):
    def program(msgpack):
        def read(method, message):
            unpacker = msgpack.Unpacker(io.BytesIO(message), read_size=100)
            return type(getattr(unpacker, method)()), unpacker.tell()

        wraps = [lambda inner: [inner], lambda inner: {"a": inner}]
        results = [outcome(msgpack.packb, nested(depth, wrap)) for wrap in wraps]
        results.append(outcome(msgpack.packb, nested(depth, wraps[1]), use_bin_type=False))
        results.append(outcome(msgpack.packb, nested(depth, Boxed), default=lambda b: [b.value]))
        for level in b"\x91", b"\x81\xa1a":
            for message in level * depth + b"\x01", level * depth + b"\x90":
                results.append(outcome(lambda data: type(msgpack.unpackb(data)), message))
                results += outcome(read, "unpack", message), outcome(read, "skip", message)
        return results

    assert_same(program)


def test_timestamps():
    def program(msgpack, seed):
        rng, cls = random.Random(seed), msgpack.Timestamp
        number = rng.getrandbits(rng.choice([3, 31, 33, 35, 40])) * rng.choice([1, -1])
        value = cls(number, rng.choice([0, rng.randrange(10**9)]))
        zone = rng.choice([None, UTC, timezone(timedelta(hours=5, microseconds=7))])
        moment = datetime(rng.randrange(1971, 2999), 1, 2, 3, 4, 5, rng.randrange(10**6), zone)
        calls = [
            *[(getattr(value, name),) for name in dir(cls) if name.startswith("to_")],
            (cls.from_bytes, value.to_bytes()),
            (cls.from_bytes, rng.randbytes(rng.choice([4, 8, 12, 5]))),
            (cls.from_unix, number),
            (cls.from_unix, number / 1000),
            (cls.from_unix_nano, number * 77),
            (cls.from_datetime, moment),
            (cls.from_datetime, moment.replace(year=1900, tzinfo=UTC)),
        ]
        return [outcome(*call) for call in calls], hash(value), value == cls(number), value != 1

    for seed in range(500):
        assert_same(program, seed)


UNUSUAL_CALLS = """
packb(); packb(o=1); packb(1, 2); packb(1, default=3); packb(1, encoding="a")
packb(1, autoreset=False); packb(1, buf_size=-1); packb(1, buf_size="a")
packb("a", unicode_errors=3); packb("\\ud800", unicode_errors=b"ignore")
packb("\\ud800", unicode_errors="absent"); packb(memoryview(b"abc")[::2])
packb({1}, default=lambda value: value); packb(2**64, default=lambda value: value)
packb(Timestamp(2**63)); packb(type("Own", (Timestamp,), {})(1))
packb(ExtType._make((-5, b"a"))); packb(type("Own", (datetime,), {})(1, 1, 1), datetime=True)
Packer(None, 1); Packer(None, default=None); Packer().pack(obj=1); Packer().pack_map_header(2**64)
Packer().pack_ext_type(typecode=1, data=bytearray(2)); Packer().pack_ext_type(1, "ab")
Packer().pack_ext_type("1", b""); Packer().pack_ext_type(1, None)
Packer().pack_map_pairs([(1,)]); Packer().pack_map_pairs([1]); Packer().pack_map_pairs(iter([]))
Packer().pack_map_pairs(pairs={1: 2}.items()); Packer().pack_map_pairs([(1, {2})])
[(p := Packer()).getbuffer(), p.pack(1)]; [(p := Packer()).getbuffer(), p.reset()]
ExtType(128, b""); ExtType(-1, b""); ExtType("1", b""); ExtType(1, ""); ExtType(code=1, data=b"")
Timestamp(1.0); Timestamp(1, 1.0); Timestamp(1, 10**9); Timestamp(1, -1)
Timestamp(2**63).to_bytes()
unpackb(); unpackb("a"); unpackb(b""); unpackb(packed=b"a"); unpackb(b"a", 1)
unpackb(array.array("i", [1])); unpackb(memoryview(b"\\x91a\\x01")[::2])
unpackb(b"a", object_hook=1); unpackb(b"a", ext_hook=1)
unpackb(b"a", timestamp=4); unpackb(b"a", timestamp=-1); unpackb(b"a", max_map_len=None)
unpackb(b"a", max_buffer_size=1); unpackb(b"\\x90", max_array_len=-2)
unpackb(b"\\xa1\\xff", unicode_errors="absent"); unpackb(b"\\xdd\\xff\\xff\\xff\\xff")
unpackb(b"\\x82\\xa1a\\x01\\xa1a\\x02"); unpackb(b"\\x81\\xd9\\x01a\\x01")
unpack(io.BytesIO(b"\\x01\\x02")); [pack([1], file := io.BytesIO()), file.getvalue()]
Unpacker(1); Unpacker(type("File", (), {"read": 1})); Unpacker(read_size=5, max_buffer_size=3)
Unpacker(max_buffer_size=-1); Unpacker(io.BytesIO()).feed(b""); Unpacker().feed("a")
Unpacker().feed(array.array("i", [1])); Unpacker().feed(next_bytes=b"a")
[list(u := Unpacker(io.BytesIO(b"\\x91"))), u.feed(b"\\x01"), list(u)]
unpackb(b"\\xd5\\x01ab", max_ext_len=2); unpackb(b"\\xd5\\x01ab", max_ext_len=1)
list(Unpacker(io.StringIO("a"))); list(Unpacker(type("File", (), {"read": lambda size: None})))
next(Unpacker(type("File", (), {"read": lambda size: bytes(9)}), max_buffer_size=4))
next(Unpacker(io.BytesIO(b"\\xdd\\xff\\xff\\xff\\xff"), max_buffer_size=0))
[(u := Unpacker()).feed(b"\\x01\\x92\\x01"), list(u), u.__init__(), u.tell(), list(u)]
(u := Unpacker(io.BytesIO(b"\\x90"), list_hook=lambda _: u.feed(b""))).unpack()
(u := Unpacker(io.BytesIO(b"\\x90"), list_hook=lambda _: u.skip())).unpack()
(u := Unpacker(io.BytesIO(b"\\x90"), list_hook=lambda _: u.read_bytes(1))).unpack()
(u := Unpacker(io.BytesIO(b"\\x90"), list_hook=lambda _: u.__init__())).unpack()
"""


@pytest.mark.parametrize("call", UNUSUAL_CALLS.strip().replace("\n", "; ").split("; "))
def test_unusual_calls(call):
    code = compile(call, "<call>", "eval")
    assert_same(lambda msgpack: outcome(eval, code, globals() | vars(msgpack)))


def test_no_ext_hook_is_the_default_one():
    """msgpack is not asked: given None, its extension fails an assertion or crashes."""
    assert ours.unpackb(b"\xd4\x01a", ext_hook=None) == ours.ExtType(1, b"a")
