"""Encoder and Decoder as objects, and the options that every format has."""

import copy
import gc
import inspect
import pickle
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

import tercel
from support.values import Values

ENCODING = {"enc_hook": repr, "order": "sorted", "errors": "replace"}
DECODING = {"max_depth": 7, "duplicate_keys": "error", "errors": "ignore"}
DUPLICATORS = [copy.copy, copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))]


@pytest.mark.parametrize("duplicate", DUPLICATORS, ids=["copy", "deepcopy", "pickle"])
def test_copies_keep_their_options(fmt, duplicate):
    encoder, decoder = duplicate(fmt.Encoder(**ENCODING)), duplicate(fmt.Decoder(**DECODING))
    assert {name: getattr(encoder, name) for name in ENCODING} == ENCODING
    assert {name: getattr(decoder, name) for name in DECODING} == DECODING
    decoded = decoder.decode(encoder.encode({"b": 1j, "a": "\ud800"}))
    assert list(decoded.items()) == [("a", "?"), ("b", "1j")]


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_codecs_and_functions_pickle_under_every_protocol(fmt, protocol):
    things = fmt.Encoder(order="sorted"), fmt.Decoder(), fmt.encode, fmt.decode
    encoder, decoder, encode, decode = pickle.loads(pickle.dumps(things, protocol))
    assert list(decoder.decode(encoder.encode({"b": 1, "a": 2}))) == ["a", "b"]
    assert (encode, decode) == (fmt.encode, fmt.decode)


def test_the_package_exports_each_format(fmt):
    assert fmt.name in tercel.__all__
    assert {"Decoder", "Encoder", "decode", "encode"} <= set(fmt.module.__all__)


def test_they_are_immutable(fmt):
    for codec in fmt.Encoder(), fmt.Decoder():
        for name in "errors", "other":
            with pytest.raises(AttributeError):
                setattr(codec, name, "ignore")
        assert codec.errors == "strict"


def test_functions_and_classes_have_the_same_options(fmt):
    for function, cls in (fmt.encode, fmt.Encoder), (fmt.decode, fmt.Decoder):
        _, *keywords = inspect.signature(function).parameters.values()
        defaults = {p.name: p.default for p in keywords if p.name != "type"}
        assert inspect.signature(cls).parameters.keys() == {p.name for p in keywords}
        assert {name: getattr(cls(), name) for name in defaults} == defaults
        assert {name: getattr(cls(**defaults), name) for name in defaults} == defaults


@pytest.mark.parametrize(
    ("side", "options", "error"),
    [
        ("encode", {"enc_hook": 1}, TypeError),
        ("encode", {"order": "up"}, ValueError),
        ("encode", {"errors": None}, ValueError),
        ("encode", {"unknown": 1}, TypeError),
        ("decode", {"errors": "strict\0"}, ValueError),
        ("decode", {"duplicate_keys": "first"}, ValueError),
        ("decode", {"max_depth": -1}, ValueError),
        ("decode", {"max_depth": 1025}, ValueError),
        ("decode", {"max_depth": 1.0}, TypeError),
        ("decode", {"order": None}, TypeError),
    ],
    ids=str,
)
def test_bad_options(fmt, side, options, error):
    with pytest.raises(error):
        getattr(fmt, side.title() + "r")(**options)
    with pytest.raises(error) as caught:
        getattr(fmt, side)({} if side == "encode" else fmt.encode({}), **options)
    assert not isinstance(caught.value, tercel.TercelError)


def test_a_cycle_through_a_hook_is_collected(fmt):
    class Owner:
        def hook(self, value):
            return None

    owner = Owner()
    owner.encoder = fmt.Encoder(enc_hook=owner.hook)
    reference = weakref.ref(owner)
    del owner
    gc.collect()
    assert reference() is None


def test_threads_share_them(fmt):
    """The hooks run Python code, so threads take turns in the middle of a message."""
    encoder = fmt.Encoder(enc_hook=lambda value: sum(range(50)) and value.real)
    decoder = fmt.Decoder(**{"float_hook": lambda text: float(text)} if fmt.name == "json" else {})

    def work(seed):
        for document in Values(seed, fmt).documents(25):
            message = encoder.encode({"a": document, "hooked": [seed + 1j] * 9, "b": document})
            assert decoder.decode(message) == {"a": document, "hooked": [seed] * 9, "b": document}

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(work, range(8)))
    finally:
        sys.setswitchinterval(interval)
