"""`all_errors` on an array that is too long, and has bad items too."""

from typing import Annotated

import pytest

import tercel
from tercel import Meta, ValidationError, defstruct


def faults(read, source, annotation):
    model = defstruct("Model", [("before", int), ("items", annotation), ("after", int)])
    with pytest.raises(ValidationError) as caught:
        read(source, type=model, all_errors=True)
    return [(each.code, *each.path) for each in caught.value.errors]


@pytest.mark.parametrize("container", [list[int], tuple[int, ...]])
@pytest.mark.parametrize("items", [["a", 1, 2], [1, 2, "a"], ["a"] * 300, ["a", *range(300)]])
@pytest.mark.parametrize("before", [0, "a"])
def test_its_length_is_the_one_error(fmt, container, items, before):
    message = {"before": before, "items": items, "after": "a"}
    annotation = Annotated[container, Meta(max_length=2)]
    expected = [("int_type", "before")] * bool(before)
    expected += [("too_long", "items"), ("int_type", "after")]
    assert faults(fmt.decode, fmt.encode(message), annotation) == expected
    assert faults(tercel.convert, message, annotation) == expected


def test_an_array_that_is_short_enough_reports_its_items(fmt):
    message = fmt.encode({"before": 0, "items": [["a", "b"], ["a", 1, 2], ["a"]], "after": 0})
    assert faults(fmt.decode, message, list[Annotated[list[int], Meta(max_length=2)]]) == [
        ("int_type", "items", 0, 0),
        ("int_type", "items", 0, 1),
        ("too_long", "items", 1),
        ("int_type", "items", 2, 0),
    ]
