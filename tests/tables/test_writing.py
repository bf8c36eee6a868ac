"""A table is written as the ordinary encoder would write its rows."""

import datetime as dt
import io
import random
from decimal import Decimal
from typing import Annotated, Any

import pytest

import tercel
from support.tables import ID, TEXTS, UTC, Spot, random_model
from tercel import Codec, Meta, Struct, field

pa = pytest.importorskip("pyarrow")
pytestmark = pytest.mark.usefixtures("small_blocks")

NOON = dt.datetime(2024, 7, 2, 12, 0, 1, 5000)
BYTES = [b"", b"\xff" * 13, b"ab" * 900]
LEAVES = [
    (pa.null(), [None]),
    (pa.bool_(), [True, False]),
    *[(getattr(pa, f"int{bits}")(), [0, -(2 ** (bits - 1)), 5]) for bits in (8, 16, 32, 64)],
    *[(getattr(pa, f"uint{bits}")(), [0, min(2**bits, 2**63) - 1]) for bits in (8, 16, 32, 64)],
    (pa.float32(), [0.5, -3.0]),
    (pa.float64(), [0.1, -0.0, 1e300, float("inf")]),
    *[(type, [*TEXTS, "é\n" * 600]) for type in (pa.string(), pa.large_string(), pa.string_view())],
    *[(type, BYTES) for type in (pa.binary(), pa.large_binary(), pa.binary_view())],
    (pa.binary(3), [b"abc"]),
    (pa.decimal128(20, 9), [Decimal("-1.5"), Decimal(0), Decimal("1e-9")]),
    (pa.decimal256(50, 0), [Decimal(10**30)]),
    (pa.timestamp("s"), [dt.datetime(1, 1, 1), dt.datetime(1969, 12, 31, 23, 59, 59)]),
    (pa.timestamp("ms", "UTC"), [NOON, dt.datetime(1969, 12, 31, 23, 59, 59, 999000)]),
    (pa.timestamp("us", "-03:30"), [NOON]),
    (pa.date32(), [NOON.date(), dt.date(1, 1, 1)]),
    (pa.date64(), [NOON.date(), dt.date(1900, 1, 1)]),
    (pa.time32("ms"), [NOON.time()]),
    (pa.time64("us"), [NOON.time(), dt.time()]),
    (pa.duration("us"), [dt.timedelta(-2, 3, 4), dt.timedelta()]),
    (pa.dictionary(pa.int8(), pa.string()), ["a", "é"]),
    (pa.dictionary(pa.uint32(), pa.int64()), [7, 8]),
]


def written(fmt, items, **options):
    fmt.dump_iter(items, file := io.BytesIO(), **options)
    return file.getvalue()


def random_column(rng, depth):
    """A type, and a function that gives a value of it."""
    choice = rng.randrange(9) if depth else 8
    if choice > 4:
        type, values = rng.choice(LEAVES)
        return type, lambda: rng.choice([*values, None])
    inner, item = random_column(rng, depth - 1)
    if choice == 0:
        other, second = random_column(rng, depth - 1)
        type = pa.struct([("a", inner), ('é"' * 20, other)])
        value = lambda: {"a": item(), 'é"' * 20: second()}  # noqa: E731
    elif choice == 1:
        keys = rng.choice([["", "k", 'é"' * 30], [1, -200, 3]])
        type = pa.map_(pa.array(keys).type, inner)
        value = lambda: [(key, item()) for key in keys[: rng.randrange(4)]]  # noqa: E731
    elif choice == 2:
        type, value = pa.list_(inner, 2), lambda: [item(), item()]
    else:
        type = rng.choice([pa.list_, pa.large_list, pa.list_view, pa.large_list_view])(inner)
        value = lambda: [item() for _ in range(rng.choice([0, 1, 2, 6]))]  # noqa: E731
    return type, lambda: value() if rng.random() < 0.8 else None


def test_random_tables(fmt):
    styles = [{}, {}, {"array": True}, {"type_hooks": {set: list}}, {"decimal_format": "string"}]
    if fmt.name == "json":
        styles += [{"decimal_format": "number", "nan": "literal"}, {"array": True, "indent": 1}]
    for seed in range(150):
        rng = random.Random(seed)
        columns = {name: random_column(rng, 2) for name in "xyz"}
        table = pa.table(
            {
                name: pa.array([value() for _ in range(20)], type)
                for name, (type, value) in columns.items()
            }
        )
        table = pa.concat_tables([table.slice(rng.randrange(12), 9), table.slice(0, 0), table[17:]])
        options = rng.choice(styles)
        if fmt.needs_document:
            options = {**options, "array": False}
        rows = table.to_pylist(maps_as_pydicts="strict")
        assert written(fmt, table, **options) == written(fmt, rows, **options), seed


def test_every_plain_type_is_written_from_its_buffers(fmt, monkeypatch):
    monkeypatch.setattr("tercel._tables.outflow.Outflow.value", pytest.fail)
    # A row that is larger than a job is left to Python, and this one is wide.
    monkeypatch.setattr("tercel._tables.writing.JOB_SIZE", 1 << 16)
    table = pa.table({str(type): pa.array(values[:1] * 2, type) for type, values in LEAVES})
    assert written(fmt, table, decimal_format="string") == written(
        fmt, table.to_pylist(), decimal_format="string"
    )


@pytest.mark.parametrize("options", [{}, {"ensure_ascii": True}])
@pytest.mark.parametrize(
    ("array", "text"),
    [
        (pa.array([2**64 - 1], pa.uint64()), "18446744073709551615"),
        (pa.array([0.1], pa.float32()), "0.1"),
        (pa.array([1.5], pa.float32()).cast(pa.float16()), "1.5"),
        (pa.array([-1], pa.timestamp("ns")), '"1969-12-31T23:59:59.999999999"'),
        (
            pa.array([0, NOON], pa.timestamp("us", "+02:00"))[1:],
            '"2024-07-02T14:00:01.005000+02:00"',
        ),
        (pa.array([1500], pa.duration("ns")), '"PT0.0000015S"'),
        (pa.array([ID.bytes], pa.uuid()), f'"{ID}"'),
        (pa.array(['{"a":\n1}'], pa.json_()), '{"a":1}'),
        (pa.RunEndEncodedArray.from_arrays([2, 3], ["a", "b"])[2:], '"b"'),
        (pa.DictionaryArray.from_arrays([1], ["a", None]), "null"),
        (pa.array([[(NOON.date(), 1)]], pa.map_(pa.date32(), pa.int8())), '{"2024-07-02":1}'),
    ],
)
def test_values_that_python_lacks(array, text, options):
    assert written(tercel.json, pa.table({"v": array}), **options) == b'{"v":%s}\n' % text.encode()


def test_errors_name_the_column_or_the_record(tmp_path):
    union = pa.UnionArray.from_sparse(pa.array([0], pa.int8()), [pa.array([1])])
    for array in union, pa.array([(1, 2, 3)], pa.month_day_nano_interval()):
        table = pa.table({"outer": pa.StructArray.from_arrays([array], ["odd"])})
        with pytest.raises(TypeError, match=r"Column `outer\.odd`"):
            tercel.json.dump_iter(table, tmp_path / "out")
    with pytest.raises(ValueError, match="`a`"):
        written(tercel.json, pa.table([[1], [2]], ["a", "a"]))
    with pytest.raises(tercel.EncodeError, match="column `v`"):
        written(tercel.json, pa.table({"v": pa.array([2**62], pa.timestamp("s"))}))
    table = pa.concat_tables([pa.table({"v": [1.0] * 99}), pa.table({"v": [1.0, float("nan")]})])
    with pytest.raises(tercel.EncodeError, match="NaN") as caught:
        tercel.json.dump_iter(table, tmp_path / "out", nan="error")
    assert "in record 101" in caught.value.__notes__ and not list(tmp_path.iterdir())


def test_offsets_beyond_a_buffer_are_not_followed():
    offsets = pa.array([0, 900, 1], pa.int32()).buffers()[1]
    array = pa.Array.from_buffers(pa.string(), 2, [None, offsets, pa.py_buffer(b"a")])
    from tercel._tables.outflow import Planner

    encoder = tercel.json.Encoder()
    view = Planner("json", encoder).outflow(array, None, "v").view()
    assert tercel._core.RowWriter("json", encoder, view).write(0, 2, 10_000, False)[0] == 0


def test_streams_of_batches_and_appending(tmp_path):
    table, lines = pa.table({"a": [1, 2, 3]}), b'{"a":1}\n{"a":2}\n{"a":3}\n'
    batches = table.to_batches(2)
    for source in table.to_reader(), batches, iter(batches), table.combine_chunks().to_batches()[0]:
        assert written(tercel.json, source) == lines
    assert written(tercel.json, table[:0], array=True) == b"[]"
    (path := tmp_path / "log.jsonl").write_bytes(b"0")
    tercel.json.dump_iter(table, path, append=True)
    assert path.read_bytes() == b"0\n" + lines
    assert written(tercel.json, batches, enc_hook=len) == b"2\n1\n"
    with pytest.raises(TypeError, match="cannot also hold `int`"):
        written(tercel.json, [table, 1])


def test_pandas():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"a": [1.5, None], 2: pd.Categorical(["x", "y"])}, index=[7, 9])
    assert written(tercel.json, frame) == b'{"a":1.5,"2":"x"}\n{"a":null,"2":"y"}\n'
    assert written(tercel.json, frame.rename_axis("id")[:1]) == b'{"id":7,"a":1.5,"2":"x"}\n'
    assert written(tercel.json, frame.set_index(2, append=True)[:1]) == b'{"2":"x","a":1.5}\n'
    assert written(tercel.json, frame[2]) == b'"x"\n"y"\n'
    for odd in [1, "a"], pd.period_range("2024", periods=2):
        with pytest.raises(TypeError, match="Column `odd`"):
            written(tercel.json, frame.assign(odd=odd))


def test_polars():
    pl = pytest.importorskip("polars")
    frame = pl.DataFrame({"a": ["x" * 20, None], "b": [[{"c": 1}], []]})
    frame = frame.with_columns(d=pl.col("a").cast(pl.Categorical))
    for source in frame, frame.lazy():
        assert written(tercel.json, source) == frame.write_ndjson().encode()
    assert written(tercel.json, frame["a"][1:]) == b"null\n"
    for odd in pl.Series([object()], dtype=pl.Object), pl.Series([[1]], dtype=pl.List(pl.Int128)):
        with pytest.raises(TypeError, match="Column `odd`"):
            written(tercel.json, pl.DataFrame({"odd": odd}))


def test_duckdb():
    duckdb = pytest.importorskip("duckdb")
    with duckdb.connect() as connection:
        query = "select 1.5 as a, map {'k': [1]} as b, 'x'::enum('x') as c, date '2024-01-02' as d"
        assert (
            written(tercel.json, connection.sql(query))
            == b'{"a":"1.5","b":{"k":[1]},"c":"x","d":"2024-01-02"}\n'
        )


class Inner(Struct, rename="upper"):
    city: str


class Order(Struct, rename="camel", tag=True, kw_only=True):
    order_id: int
    placed: Annotated[dt.datetime, Meta(epoch="ms")]
    address: Inner = field(flatten=True)
    by_name: dict[str, list[Inner]]
    spot: Spot
    coupon: str | tercel.UnsetType = tercel.UNSET
    internal: int = field(default=0, exclude=True)


class Rich(Order):
    price: Annotated[Decimal, Codec(int, lambda n: Decimal(n) / 100, lambda d: int(d * 100))]
    key: type(ID)
    details: Any
    rest: dict[str, int] = field(extra=True)


def test_with_a_type_the_messages_are_those_of_its_records(fmt):
    shared = {"order_id": 1, "placed": NOON.replace(tzinfo=UTC), "address": Inner("a")}
    shared |= {"by_name": {"n": [Inner("b")]}, "spot": Spot(1.0)}
    rich = Rich(**shared, price=Decimal("1.25"), key=ID, details={"a": [1]}, rest={"more": 2})
    for records in [Order(**shared), Order(**shared, coupon="c")], [rich]:
        messages = written(fmt, records)
        reader = fmt.load_batches([messages], type(records[0]))
        assert written(fmt, reader, type=type(records[0])) == messages


def test_random_types_come_back():
    for seed in range(60):
        rng = random.Random(seed)
        shape = random_model(rng)
        source = [written(tercel.json, [shape.value(rng) for _ in range(20)])]
        table = tercel.json.load_batches(source, shape.annotation, on_error=id).read_all()
        again = [written(tercel.json, table, type=shape.annotation)]
        assert tercel.json.load_batches(again, shape.annotation).read_all().equals(table), seed


def test_yaml_writes_rows_too():
    pytest.importorskip("yaml")
    table = pa.table({"city": ["a", "b"]})
    documents = written(tercel.yaml, table, type=Inner)
    assert list(tercel.yaml.load_iter([documents])) == [{"CITY": "a"}, {"CITY": "b"}]
