"""CBOR whose few bytes stand for much, for the tests, the fuzzers and bench/costs.py."""

from typing import Any

from tercel import Struct
from tercel.cbor import Tag, encode

from .values import nested


class Tree(Struct, array_like=True):
    leaves: list[list[int]]
    inner: "Tree"


def share(value):
    return Tag(28, value)


def shared(number):
    return Tag(29, number)


def doubled(value, times):
    """Shared values, of which the last holds `value` 2**times times."""
    return [share(value), *(share([shared(n), shared(n)]) for n in range(times))]


def thin(elements):
    return Tag(40, [[1000, *[1] * 11], elements])


def expansions(scale=1):
    """Each message and its type, by name. None may take long, or much memory, to read and write."""
    maps = [share({"a": 0}), *(share({"a": shared(n), "b": shared(n)}) for n in range(11))]
    thin_bytes, bigfloat = thin(Tag(64, bytes(1000))), Tag(5, [-4096, 1])
    bignum, again = Tag(2, b"\xff" * 1780), [shared(0)] * 3000 * scale
    untyped = {
        "nested shapes": [nested(300, thin, Tag(64, bytes(1000)))] * scale,
        "shapes side by side": [thin_bytes] * 50 * scale,
        "a shared shape": [share(thin_bytes), *again],
        "shapes of shared elements": [share([0] * 1000), *[thin(shared(0))] * 300 * scale],
        "arrays of shared bytes": [share(b"\x80" * 5000), *[Tag(72, shared(0))] * 1500 * scale],
        "a set of shared maps": [maps, Tag(258, [[shared(11), n] for n in range(100 * scale)])],
        "shared maps as keys": [maps, [{shared(11): 0}] * 100 * scale],
        "a set of shared fractions": [
            share([Tag(30, [1, n]) for n in range(1, 100)]),
            [Tag(258, shared(0))] * 3000 * scale,
        ],
        "bigfloats": [bigfloat] * 5000 * scale,
        "a shared bigfloat": [doubled(bigfloat, 14), [0] * 1000 * scale],
        "a shared bignum": [share(bignum), *again],
        "decimals of a shared bignum": [share(bignum), *[Tag(4, [0, shared(0)])] * 3000 * scale],
        "shared tags": [share([Tag(6, Tag(7, 0))] * 800), *again],
    }
    messages = {name: (encode(value), Any) for name, value in untyped.items()}
    empty_maps = [share([{}] * 2500), *again]
    messages["shared maps under a type"] = encode(empty_maps), list[list[dict[str, int]]]
    wrapped = Tag(41, empty_maps)
    messages["the same in a tag"] = encode(wrapped), list[list[dict[str, int]]]
    cycle = share([[[0]] * 3000 * scale, shared(0)])
    messages["a cycle under a type"] = encode(cycle), Tree
    return messages
