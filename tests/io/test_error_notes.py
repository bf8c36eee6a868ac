"""The notes of a stream's errors."""

import pytest

import tercel


def test_the_place_is_given_once_with_all_errors(fmt):
    data = fmt.encode({"a": "x", "b": "y"})
    with pytest.raises(tercel.ValidationError) as caught:
        list(fmt.load_iter([data], dict[str, int], all_errors=True))
    others, place = caught.value.__notes__
    assert others.startswith("other errors:")
    assert place.startswith("at `$.a`, record 1, byte ")
