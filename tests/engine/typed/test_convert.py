"""What only convert has: any mapping, attributes, builtin_types and str_keys."""

import collections
import dataclasses
import datetime as dt
import enum
import inspect
import ipaddress
from types import MappingProxyType, SimpleNamespace
from typing import Any

import pytest

from tercel import Struct, ValidationError, convert, field


class User(Struct, rename="camel"):
    first_name: str
    items: int = 0


def test_objects_are_passed_on_as_they_are():
    class Mode(enum.Enum):
        ON = 1

    user, text, anything = User(5), "x" * 100, object()
    result = convert([user, text, anything, Mode.ON], tuple[User, str, Any, Mode])
    assert [id(item) for item in result] == [id(user), id(text), id(anything), id(Mode.ON)]


@pytest.mark.parametrize(
    "mapping", [MappingProxyType, collections.UserDict, collections.OrderedDict]
)
def test_any_mapping(mapping):
    assert convert(mapping({"firstName": "a"}), User) == User("a", 0)
    assert convert(mapping({"a": "1"}), dict[str, int], strict=False) == {"a": 1}


def test_extra_fields_from_a_mapping():
    class Open(Struct):
        rest: dict[str, int] = field(extra=True, default_factory=dict)

    assert convert(MappingProxyType({"a": 1}), Open) == Open({"a": 1})


def test_an_ordered_dict_keeps_its_own_order():
    source = collections.OrderedDict(a=1, b=2)
    source.move_to_end("a")
    assert list(convert(source, dict)) == ["b", "a"]


def test_attributes():
    @dataclasses.dataclass
    class Team:
        lead: User

    for lead in (SimpleNamespace(first_name="a"), SimpleNamespace(firstName="a")):
        assert convert(SimpleNamespace(lead=lead), Team, from_attributes=True) == Team(User("a"))
    with pytest.raises(ValidationError, match=r"got `types\.SimpleNamespace`"):
        convert(lead, User)
    with pytest.raises(ValidationError) as caught:
        convert(SimpleNamespace(items="x"), User, from_attributes=True, all_errors=True)
    assert [error.path for error in caught.value.errors] == [("items",), ()]


def test_builtin_types():
    assert convert("2024-01-02", dt.date) == dt.date(2024, 1, 2)
    with pytest.raises(ValidationError, match="Expected `date`, got `str`"):
        convert("2024-01-02", dt.date, builtin_types=[dt.date])
    with pytest.raises(TypeError, match="Cannot treat <class 'int'> as a builtin type"):
        convert(1, int, builtin_types=[int])


def test_str_keys():
    assert convert({"1": "1"}, dict[int, str], str_keys=True) == {1: "1"}
    for annotation, options in [(dict[int, str], {}), (dict[int, int], {"str_keys": True})]:
        with pytest.raises(ValidationError, match="Expected `int`, got `str`"):
            convert({"1": "1"}, annotation, **options)


def test_lone_surrogates():
    assert convert({"\ud800": 1, "firstName": "\ud800"}, User) == User("\ud800")
    with pytest.raises(ValidationError, match="Invalid RFC3339"):
        convert("\ud800", dt.date)


def test_arguments():
    assert convert(type=int, obj=1) == 1
    assert list(inspect.signature(convert).parameters)[:3] == ["obj", "type", "strict"]
    for arguments, options in [((1,), {}), ((1, int, True), {}), ((1, int), {"type": int})]:
        with pytest.raises(TypeError, match="argument"):
            convert(*arguments, **options)


def test_what_has_only_positions_is_no_model():
    class Host(Struct):
        name: str

    with pytest.raises(ValidationError, match="`name`"):
        convert(ipaddress.ip_network("10.0.0.0/8"), Host)
