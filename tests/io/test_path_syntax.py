"""How `at` is spelled."""

import pytest

from tercel._io.paths import describe_missing_step, parse_path, parse_single_path


@pytest.mark.parametrize(
    ("at", "steps"),
    [
        ("$", ()),
        ('$.a[007]["b.\\u00e9"][*].*', ("a", 7, "b.é", ..., "*")),
        ('$["*"][""]', ("*", "")),
        ("/", ("",)),
        ("/a~1b/m~0n/~01// /*", ("a/b", "m~n", "~1", "", " ", "*")),
        ("/0/12/01/-/-1/\u0663", (("0", 0), ("12", 12), "01", "-", "-1", "\u0663")),
    ],
)
def test_steps(at, steps):
    assert parse_path(at) == steps


@pytest.mark.parametrize(
    ("at", "position"),
    [
        *[("", 0), ("a", 0), (".a", 0), ("$a", 1), ("$.", 1), ("$.a..b", 3), ("$.a[-1]", 3)],
        *[("$[**]", 1), ("$['a']", 1), ('$.ab["\\x"]', 4), ("$.a b", 3), ("$[1", 1)],
        *[("/a/~2", 3), ("/a~", 2), ("/a\ud800", 2), ('$["\\ud800"]', 1)],
    ],
    ids=ascii,
)
def test_an_error_points_into_the_path(at, position):
    with pytest.raises(ValueError, match=f"`at` must be .* position {position}:") as caught:
        parse_path(at)
    assert str(caught.value).endswith("\n    " + " " * position + "^")


def test_one_value_has_no_wildcard():
    assert parse_single_path("$.*") == ("*",)
    with pytest.raises(ValueError, match="load_iter"):
        parse_single_path("$.a[*].b")


def test_only_the_first_keys_are_listed():
    message = describe_missing_step("z", [1, "a\n", "k" * 999, *"bcdefg"])
    assert message.startswith("Object missing required field `z`; it has `1`, `'a\\n'`, `kkk")
    assert message.endswith("`f`, ...") and len(message) < 200
