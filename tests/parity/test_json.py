"""`tercel.compat.json` against the standard library."""

import inspect
import io
import json as theirs
from collections import OrderedDict
from decimal import Decimal

import pytest

from support.values import Values, mutations, nested, strings_with_specials
from support.zoo import Items, Opaque, Recorder, Table, Zoo, outcome, unwrap
from tercel.compat import json as ours

CHOICES = {
    "skipkeys": [True],
    "ensure_ascii": [False],
    "check_circular": [False],
    "allow_nan": [False],
    "sort_keys": [True],
    "indent": [0, 2, 40, -1, "\t", "", "--", True],
    "separators": [(",", ":"), (", ", ": "), (",", ": "), (", ", ":"), [";", "="]],
    "default": [unwrap],
}
HOOKS = {
    "object_hook": lambda mapping: sorted(mapping) or ...,
    "object_pairs_hook": OrderedDict,
    "parse_float": Decimal,
    "parse_int": float,
    "parse_constant": str.lower,
}


def observe(function, argument, options):
    """The outcome, and the calls that each hook got."""
    hooks = {name: Recorder(hook) for name, hook in options.items() if callable(hook)}
    result = outcome(function, argument, **options | hooks)
    return result, {name: hook.calls for name, hook in hooks.items()}


def dumped(library):
    def dump(value, **options):
        library.dump(value, file := io.StringIO(), **options)
        return file.getvalue()

    return dump


def test_the_same_names_and_signatures():
    assert set(ours.__all__) == set(theirs.__all__)
    assert ours.JSONDecodeError is theirs.JSONDecodeError
    assert ours.decoder is theirs.decoder
    assert isinstance(ours.JSONEncoder(), theirs.JSONEncoder)
    for name in "dumps", "dump":
        mine, expected = (inspect.signature(getattr(each, name)) for each in (ours, theirs))
        assert list(mine.parameters) == list(expected.parameters)


@pytest.mark.parametrize("strangeness", [0, 0.05, 0.4])
def test_encoding_with_random_arguments(strangeness):
    written = 0
    for seed in range(3000):
        zoo = Zoo(seed, strangeness)
        value = zoo.choice([zoo.value, zoo.document])(2)
        options = {name: zoo.choice(each) for name, each in CHOICES.items() if zoo.random() < 0.35}
        expected = observe(theirs.dumps, value, options)
        assert observe(ours.dumps, value, options) == expected, (value, options)
        if expected[0][0] == "returned":
            assert observe(dumped(ours), value, options) == expected
            written += 1
    assert written > 1000


@pytest.mark.parametrize("ensure_ascii", [True, False])
@pytest.mark.parametrize("width", ["ascii", "latin1", "ucs2", "ucs4"])
def test_strings(width, ensure_ascii):
    texts = [*strings_with_specials(width), "\ud800", "a\udc00\ud800", "\ud83d\ude00"]
    text = ours.dumps(texts, ensure_ascii=ensure_ascii)
    assert text == theirs.dumps(texts, ensure_ascii=ensure_ascii)
    assert ours.loads(text) == theirs.loads(text)


def test_floats_are_spelled_as_repr_does():
    floats = [float(f"{digits}e{power}") for power in range(-325, 310) for digits in (1, -1.25)]
    assert ours.dumps(floats) == theirs.dumps(floats)


def test_the_common_arguments_stay_on_the_c_path(monkeypatch):
    monkeypatch.setattr(theirs.encoder, "c_make_encoder", None)
    monkeypatch.setattr(theirs.encoder, "_make_iterencode", None)
    monkeypatch.setattr(theirs.JSONDecoder, "decode", None)
    value = {"b": [1, 2.5, (None, True)], "a": "é"}
    for options in {}, {"indent": 2, "sort_keys": True}, {"default": str, "ensure_ascii": False}:
        text = ours.dumps(value, **options)
        assert ours.loads(text) == ours.loads(text, object_hook=dict, parse_float=Decimal)
    with pytest.raises(TypeError, match="not callable"):
        ours.dumps(value, separators=(";", "="))


@pytest.mark.parametrize("options", [{}, {"default": unwrap}, {"indent": 1, "default": unwrap}])
def test_cycles_and_subclasses_with_their_own_views(options):
    class Backwards(Items):
        def __iter__(self):
            return reversed(self)

    class Masked(Table):
        def items(self):
            return [("masked", 1)]

    in_list, in_hook = [Opaque(0)], Opaque(None)
    in_list.append({"a": in_list})
    in_hook.inner = [in_hook]
    reordered = OrderedDict(a=1, b=2)
    reordered.move_to_end("a")
    for value in in_list, in_hook, Backwards([1, 2]), Masked(a=1), Masked(), reordered, 10**5000:
        assert observe(ours.dumps, value, options) == observe(theirs.dumps, value, options)


def test_too_deep_is_a_recursion_error():
    for call, argument in (ours.dumps, nested(200_000)), (ours.loads, "[" * 200_000):
        with pytest.raises(RecursionError):
            call(argument)


@pytest.mark.parametrize("base", [ours.JSONEncoder, theirs.JSONEncoder])
def test_encoder_subclasses(base):
    class WithDefault(base):
        def default(self, o):
            return sorted(o) if isinstance(o, set) else super().default(o)

    class WithEncode(base):
        def encode(self, o):
            return super().encode([o])

    class WithIterencode(base):
        def iterencode(self, o, _one_shot=False):
            yield "0"

    assert ours.dumps({"a": {2, 1}}, cls=WithDefault) == '{"a": [1, 2]}'
    assert ours.dumps(1, cls=WithEncode) == "[1]"
    assert ours.dumps([], cls=WithIterencode) == dumped(ours)([], cls=WithIterencode) == "0"
    with pytest.raises(TypeError, match="Object of type bytes is not JSON serializable"):
        ours.dumps([b""], cls=WithDefault)


@pytest.mark.parametrize("seed", range(4))
def test_decoding_damaged_documents_with_random_hooks(seed):
    zoo = Zoo(seed, 0)
    for _ in range(150):
        text = theirs.dumps(zoo.value(2), ensure_ascii=zoo.random() < 0.5).encode()
        alphabet = b'{}[]",:\\u0123456789.eE+- \nNId\x00\xff\xc3\xed'
        for data in [text] * 5 + list(mutations(text, seed, 25, alphabet)):
            options = {name: hook for name, hook in HOOKS.items() if zoo.random() < 0.2}
            source = zoo.choice([data, bytearray(data), data.decode(errors="surrogateescape")])
            expected = observe(theirs.loads, source, options)
            assert observe(ours.loads, source, options) == expected, (source, options)


@pytest.mark.parametrize("options", [{}, {"strict": False}, *({k: v} for k, v in HOOKS.items())])
def test_decoding_unusual_input(options):
    document = theirs.dumps(Values(0).document())
    sources = [document.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32-le")]
    sources += ["\ufeff1", '"a\tb"', "[NaN, -Infinity, Infinity, 1e999, -0, -0.0]", "-NaN", "nan"]
    sources += [
        '{"a": {"x": 1.5}, "a": 2}',
        '"\\ud800\\u0041\\udc00"',
        '"\\ud83d\ude00"',
        "9" * 5000,
    ]
    sources += [b'"\xed\xa0\x80"', b"1\x00", b"", "", None, memoryview(b"1"), "\x0c1"]
    for source in sources:
        assert observe(ours.loads, source, options) == observe(theirs.loads, source, options), (
            source
        )


def test_files_and_decoder_objects():
    assert ours.load(io.StringIO("[1.5]"), parse_float=str) == ["1.5"]
    assert ours.load(io.BytesIO(b'{"a": 1}')) == {"a": 1}
    assert ours.JSONDecoder().raw_decode("[1] rest") == ([1], 3)

    class Counting(ours.JSONDecoder):
        def __init__(self):
            super().__init__(object_hook=len)

    assert ours.loads('[{"a": 1, "b": 2}]', cls=Counting) == [2]
