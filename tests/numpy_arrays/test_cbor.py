"""RFC 8746's typed and multi-dimensional arrays."""

import pickle
import random

import pytest

import tercel
from tercel import cbor
from tercel.cbor import Tag

np = pytest.importorskip("numpy")
NDArray = pytest.importorskip("numpy.typing").NDArray

TAGS = {
    64: "u1",
    65: ">u2",
    66: ">u4",
    67: ">u8",
    68: "u1",
    69: "<u2",
    70: "<u4",
    71: "<u8",
    72: "i1",
    73: ">i2",
    74: ">i4",
    75: ">i8",
    77: "<i2",
    78: "<i4",
    79: "<i8",
    80: ">f2",
    81: ">f4",
    82: ">f8",
    84: "<f2",
    85: "<f4",
    86: "<f8",
}
MATRIX = [[2, 4, 8], [4, 16, 256]]


def both_ways(data):
    """The array, having checked that untyped decoding gives the same values."""
    array = cbor.decode(data, type=np.ndarray)
    assert array.tolist() == cbor.decode(data)
    assert array.dtype.isnative and array.flags.c_contiguous and array.flags.owndata
    return array


@pytest.mark.parametrize(("tag", "dtype"), TAGS.items())
def test_every_tag(tag, dtype):
    array = np.arange(-100, 110).astype(dtype)
    got = both_ways(cbor.encode(Tag(tag, array.tobytes())))
    assert got.dtype == array.dtype.newbyteorder("=") and got.tolist() == array.tolist()

    little = array.dtype.newbyteorder("<")
    written = next(number for number, other in TAGS.items() if other == little)
    for flat in array, array[::-2], array[:0]:
        expected = Tag(written, flat.astype(little).tobytes())
        assert cbor.encode(flat, typed_arrays=True) == cbor.encode(expected)
    for shaped in array.reshape(5, 6, 7), array.reshape(5, 6, 7).T:
        data = cbor.encode(shaped, typed_arrays=True)
        elements = Tag(written, shaped.astype(little).tobytes())
        assert data == cbor.encode(Tag(40, [shaped.shape, elements]))
        assert both_ways(data).tolist() == shaped.tolist()


@pytest.mark.parametrize(
    "value",
    [
        Tag(40, [[2, 3], Tag(65, np.array(MATRIX, ">u2").tobytes())]),
        Tag(40, [[2, 3], [2, 4, 8, 4, 16, 256]]),
        Tag(40, [[2, 3], Tag(41, [2, 4, 8, 4, 16, 256])]),
        Tag(1040, [[2, 3], [2, 4, 4, 16, 8, 256]]),
        Tag(1040, [[2, 3], Tag(69, np.array(MATRIX, "<u2").tobytes("F"))]),
        Tag(55799, Tag(41, MATRIX)),
        [Tag(64, bytes(MATRIX[0])), MATRIX[1]],
    ],
)
def test_spellings(value):
    data = cbor.encode(value)
    assert both_ways(data).tolist() == cbor.decode(data, type=list[list[int]]) == MATRIX
    assert cbor.decode(data, type=NDArray[np.float32] | None).dtype == np.float32


def test_column_major_cube_and_chunked_bytes():
    cube = np.arange(24, dtype="u1").reshape(2, 3, 4)
    data = cbor.encode(Tag(1040, [cube.shape, Tag(64, cube.tobytes("F"))]))
    assert both_ways(data).tolist() == cube.tolist()
    assert both_ways(bytes.fromhex("d8415f410043010002ff")).tolist() == [1, 2]


@pytest.mark.parametrize("value", [np.array([True]), np.array(1.5), np.int8(1), np.zeros((2, 0))])
def test_what_has_no_typed_array(value):
    assert cbor.encode(value, typed_arrays=True) == cbor.encode(value.tolist())


def test_the_option():
    encoder = pickle.loads(pickle.dumps(cbor.Encoder(typed_arrays=True)))
    assert encoder.typed_arrays and not cbor.Encoder().typed_arrays
    for array in np.arange(100_000.0), np.arange(100_000.0)[::2]:
        assert np.array_equal(cbor.decode(encoder.encode(array), type=np.ndarray), array)


def test_elements_are_checked_against_the_dtype():
    data = cbor.encode({"a": np.array(MATRIX)}, typed_arrays=True)
    with pytest.raises(tercel.ValidationError, match="out of range for `uint8`") as caught:
        cbor.decode(data, type=dict[str, NDArray[np.uint8]])
    assert caught.value.path == ("a", 1, 2)


@pytest.mark.parametrize(
    "value",
    [
        Tag(86, b"123"),
        Tag(86, "12345678"),
        Tag(41, 1),
        Tag(40, [[2]]),
        Tag(40, [[3], Tag(64, b"12")]),
        Tag(40, [[0, 2**60], Tag(64, b"")]),
        Tag(40, [[-1, -2], Tag(64, b"12")]),
        Tag(40, [[2**32, 2**32], Tag(64, b"")]),
        Tag(40, [[1] * 65, Tag(64, b"1")]),
        Tag(40, [[1000] + [1] * 30, Tag(64, bytes(1000))]),
    ],
)
@pytest.mark.parametrize("annotation", [list, np.ndarray])
def test_bad_content(value, annotation):
    with pytest.raises(tercel.DecodeError, match=f"CBOR tag {value.tag}"):
        cbor.decode(cbor.encode(value), type=annotation)


@pytest.mark.parametrize("value", [Tag(76, b""), Tag(83, b""), Tag(40, [[1], Tag(87, bytes(16))])])
def test_reserved_and_128_bit_tags_stay_tags(value):
    assert cbor.decode(cbor.encode(value)) == value
    with pytest.raises(tercel.ValidationError, match="Expected `array`"):
        cbor.decode(cbor.encode(value), type=np.ndarray)


def test_shared_rows_cannot_spell_a_huge_array():
    def doubled(levels):
        value = Tag(28, [1, 2])
        for number in range(levels, 0, -1):
            value = Tag(28, [value, Tag(29, number)])
        return cbor.encode(value)

    assert both_ways(doubled(3)).shape == (2, 2, 2, 2)
    with pytest.raises(tercel.DecodeError, match="References expand"):
        cbor.decode(doubled(28), type=np.ndarray)


def test_damaged_messages_are_read_alike_or_refused():
    rng = random.Random(0)
    whole = cbor.encode(np.arange(6, dtype="i2").reshape(2, 3), typed_arrays=True)
    for size in range(len(whole)):
        with pytest.raises(tercel.TruncatedError):
            cbor.decode(whole[:size], type=np.ndarray)
    read = 0
    for _ in range(3000):
        data = bytearray(whole)
        data[rng.randrange(10)] = rng.randrange(256)
        try:
            array = cbor.decode(data, type=np.ndarray)
        except tercel.DecodeError:
            continue
        assert array.tolist() == cbor.decode(data)
        read += 1
    assert read > 10
