"""Columns whose dictionary has an index too small for all the values of a stream."""

from typing import Annotated

import pytest

import tercel
from tercel import Struct, defstruct

pa = pytest.importorskip("pyarrow")
pytest.importorskip("tercel.arrow")

Word = Annotated[str, pa.dictionary(pa.int8(), pa.string())]
Number = Annotated[int, pa.dictionary(pa.uint8(), pa.int64())]


class Inner(Struct, tag=True):
    word: Word
    count: int


def read(fmt, annotation, values, **options):
    row = defstruct("Row", [("id", int), ("v", annotation)])
    data = b"".join(
        fmt.Encoder().encode({"id": i, "v": v}) + b"\n" * (fmt.name == "json")
        for i, v in enumerate(values)
    )
    reader = fmt.load_batches([data], row, **options)
    batches = list(reader)
    for batch in batches:
        batch.validate(full=True)
        assert batch.schema == reader.schema == tercel.arrow.schema(row)
    return batches


@pytest.mark.parametrize(
    ("annotation", "value"),
    [
        (Word, str),
        (Number, int),
        (Word | None, lambda i: str(i) if i % 3 else None),
        (list[Word], lambda i: [str(i), "a", str(-i)][: i % 4]),
        (Inner | None, lambda i: {"word": str(i), "count": i} if i % 5 else None),
        (list[list[Inner]], lambda i: [[], [{"word": str(i), "count": i}]]),
        (Annotated[list[str], pa.large_list(Word.__metadata__[0])], lambda i: [str(i)]),
    ],
    ids=range(7),
)
def test_a_batch_ends_before_it_overflows(fmt, annotation, value):
    values = list(map(value, range(700)))
    batches = read(fmt, annotation, values, rows=500)
    assert [row["v"] for batch in batches for row in batch.to_pylist()] == values
    assert len(batches) < 20


def test_in_a_map(fmt):
    values = [{str(i): str(-i)} for i in range(300)]
    batches = read(fmt, dict[str, Word], values)
    assert [dict(row["v"]) for batch in batches for row in batch.to_pylist()] == values


def test_few_values_cut_nothing(fmt):
    assert list(map(len, read(fmt, Word, [str(i % 128) for i in range(700)]))) == [700]


def test_a_record_that_overflows_it_alone_is_bad(fmt):
    errors, words = [], list(map(str, range(129)))
    values = [words[:128] * 2, words, ["a"]]
    batches = read(fmt, list[Word], values, on_error=errors.append)
    assert [row["id"] for batch in batches for row in batch.to_pylist()] == [0, 2]
    [error] = errors
    assert (type(error), error.record, error.path) == (tercel.ValidationError, 2, ("v",))
    assert "cannot hold this value" in str(error)
