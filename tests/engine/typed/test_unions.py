"""Tagged and untagged unions."""

import dataclasses
from typing import Annotated, Any, ClassVar

import pytest

import tercel
from support.values import nested
from tercel import Struct, Untagged


class Leaf(Struct, tag=True):
    load: Any = None


class Branch(Struct, tag=True):
    left: "Leaf | Branch"
    right: "Leaf | Branch | None" = None


class Cat(Struct):
    lives: int


class Dog(Struct):
    name: str


Pet = Annotated[Cat | Dog, Untagged]


class First(Struct):
    inner: "Annotated[First | Second, Untagged] | None"
    first: int


class Second(Struct):
    inner: "Annotated[First | Second, Untagged] | None"
    second: int


def late_tags(depth, load):
    """A full tree in which every tag comes last, and what it stands for."""
    if depth == 0:
        return {"load": load, "type": "Leaf"}, Leaf(load)
    message, tree = late_tags(depth - 1, load)
    return {"left": message, "right": message, "type": "Branch"}, Branch(tree, tree)


@pytest.mark.parametrize("size", [0, 50, 200])
def test_late_tags(route, size):
    message, tree = late_tags(4, [{"k": "x" * size}])
    assert route([message] * 2, list[Leaf | Branch]) == [tree] * 2


def test_nested_late_tags_are_not_searched_again(fmt):
    """The text is spoiled while the inner union looks for its tag, and that goes unnoticed."""

    class Switch:
        pass

    class Inner(Struct, tag=True):
        mend: Switch
        load: list[str]

    class Outer(Struct, tag=True):
        spoil: Switch
        inner: Inner | Leaf

    def hook(cls, byte):
        buffer[at] = byte
        return Switch()

    inner = {"mend": ord("x"), "load": ["x" * 200], "type": "Inner"}
    buffer = bytearray(fmt.encode({"spoil": 0xFF, "inner": inner, "type": "Outer"}))
    at = buffer.index(b"xxx")
    assert fmt.decode(buffer, type=Outer | Leaf, dec_hook=hook).inner.load == ["x" * 200]


def test_tag_errors(route):
    assert route.refusal({}, Leaf | Branch) == "Object missing required field `type`"
    error = route.error({"load": 1, "type": "Twig"}, Leaf | Branch)
    assert route.message(error) == "Invalid value 'Twig' - at `$.type`"
    assert "allowed values: 'Leaf', 'Branch'" in error.__notes__


@pytest.mark.parametrize("array_like", [False, True])
def test_many_tags(route, array_like):
    classes = [tercel.defstruct(f"S{i}", [], tag=i - 5, array_like=array_like) for i in range(40)]
    union = classes[0]
    for cls in classes[1:]:
        union |= cls
    values = [cls() for cls in classes]
    assert route(tercel.to_builtins(values), list[union]) == values


def test_untagged_takes_the_first_that_fits(route):
    both = {"lives": 9, "name": "x"}
    assert route([both, {"name": "y"}, None, 1], list[Pet | int | None]) == [
        Cat(9),
        Dog("y"),
        None,
        1,
    ]
    assert route(both, Annotated[Dog | Cat, Untagged]) == Dog("x")


def test_untagged_errors(route):
    assert route.refusal(1, Pet | None) == "Expected `object | null`, got `int`"
    error = route.error([{"lives": "x"}], list[Pet])
    assert route.message(error) == "Value fits no member of the union - at `$[0]`"
    assert error.__notes__[0].splitlines()[1:] == [
        "  - Expected `int`, got `str` - at `$.lives`",
        "  - Object missing required field `name`",
    ]


def test_untagged_does_not_hide_other_errors(route):
    class Angry(Struct):
        def __post_init__(self):
            raise KeyError("mine")

    with pytest.raises(KeyError):
        route({"name": "x"}, Annotated[Angry | Dog, Untagged])


def test_recursive_untagged_unions_take_no_exponential_time(route):
    good, bad, wanted = None, {"inner": None}, None
    for i in range(100):
        good, bad = {"inner": good, "second": i}, {"inner": bad, "second": i}
        wanted = Second(wanted, i)
    assert route(good, Second) == wanted
    assert route.refusal(bad, Second) == "Value fits no member of the union - at `$.inner`"


class Counted(Struct):
    """Fails late, so that the other member of `Late` has to be tried."""

    inner: "Late | None"
    absent: int


class Counting(Struct):
    inner: "Late | None"
    made: ClassVar[list] = []

    def __post_init__(self):
        self.made.append(None)


Late = Annotated[Counted | Counting, Untagged]


def test_a_value_inside_a_failed_trial_is_not_built_again(route):
    Counting.made.clear()
    value = route(nested(200, lambda inner: {"inner": inner}), Late)
    assert len(Counting.made) == 200
    assert value == nested(200, Counting)


Numbers = Annotated[list[int] | tuple[str, ...], Untagged]


class Appending(Struct):
    numbers: Numbers

    def __post_init__(self):
        self.numbers.append(0)


@dataclasses.dataclass
class AppendingDataclass:
    numbers: Numbers
    __post_init__ = Appending.__post_init__


class AppendsWhenSet:
    def __set__(self, instance, numbers):
        numbers.append(0)
        vars(instance)["numbers"] = numbers


@dataclasses.dataclass
class AppendingDescriptor:
    numbers: Numbers


AppendingDescriptor.numbers = AppendsWhenSet()


@pytest.mark.parametrize("holder", [Appending, AppendingDataclass, AppendingDescriptor])
def test_what_a_failed_trial_changed_is_not_reused(route, holder):
    fails = tercel.defstruct("Fails", [("held", holder), ("absent", int)])
    fits = tercel.defstruct("Fits", [("held", holder)])
    value = route({"held": {"numbers": [1]}}, Annotated[fails | fits, Untagged])
    assert value.held.numbers == [1, 0]


def test_a_reused_value_is_never_shared():
    same = {"inner": None}
    ((first, second),) = tercel.convert(
        [[same, same]], list[Annotated[list[Late] | tuple[int, ...], Untagged]]
    )
    assert first == second and first is not second
