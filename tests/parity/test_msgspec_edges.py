"""Rare cases that the generated tests seldom or never reach, given to tercel and to msgspec."""

import enum
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal
from uuid import UUID

import pytest

import tercel

Word = enum.Enum("Word", {"a": "a"})
Number = enum.IntEnum("Number", {"a": 1})
NAMES = {cls.__name__: cls for cls in (Annotated, Decimal, Literal, Number, UUID, Word, date)}


@pytest.mark.parametrize(
    "call",
    [
        r"json.decode(b'\"\xff\"')",
        r"json.decode(b'{\"\xff\":1}', type=dict[str, int])",
        r"msgpack.decode(b'\xa1\xff', type=str)",
        "json.decode(b'[1,[]]', type=set)",
        "json.decode(b'[{}]', type=frozenset[defstruct('Mutable', [])])",
        r"msgpack.decode(b'\x91\x80', type=set)",
        "convert([([],)], set)",
        "convert({1: 1}, dict[type('Custom', (list,), {}), int], dec_hook=lambda cls, _: cls())",
        "to_builtins({date.min: date.min, b'a': b'a'}, str_keys=True, builtin_types=[date, bytes])",
        "to_builtins({UUID(int=1): 1, Decimal(): 1}, str_keys=True, builtin_types=[UUID, Decimal])",
        "to_builtins({date.min: 1}, builtin_types=[date])",
        "to_builtins({1j: 1}, str_keys=True, builtin_types=[complex], enc_hook=str)",
        "toml.encode({date.min: date.min})",
        "json.schema(dict[Word, int])",
        "json.schema(dict[Annotated[Word, Meta(title='t')], int])",
        "json.schema(dict[Number, int])",
        "json.schema(dict[Literal['a', 'b'], int])",
        "json.schema(dict[Literal['a', 1], int])",
    ],
)
def test_same_outcome(msgspec, call):
    if call.startswith("toml"):
        pytest.importorskip("tomli_w")
    code = compile(call.replace(r"\"", '"'), "case", "eval")

    def outcome(library):
        try:
            return eval(code, {**NAMES, **vars(library), "toml": library.toml})
        except (TypeError, library.DecodeError) as error:
            return isinstance(error, library.ValidationError), str(error)

    assert outcome(tercel) == outcome(msgspec)
