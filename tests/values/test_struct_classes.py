"""Defining Struct classes."""

import abc
import gc
import inspect
import pickle
import sys
import typing
import weakref
from datetime import date
from typing import Any, ClassVar, Generic, TypeVar

import pytest

from tercel import (
    NODEFAULT,
    UNSET,
    Struct,
    StructMeta,
    UnsetType,
    defstruct,
    field,
    structs,
)

T = TypeVar("T")


def test_fields_defaults_and_signature():
    class Base(Struct, kw_only=True):
        flag: bool = False
        needed: int

    class User(Base, rename="camel"):
        user_name: str
        groups: list[str] = []  # noqa: RUF012
        alias: str = field(default="", name="aka")

    assert User.__struct_fields__ == ("user_name", "groups", "alias", "flag", "needed")
    assert User.__struct_encode_fields__ == ("userName", "groups", "aka", "flag", "needed")
    assert User.__match_args__ == ("user_name", "groups", "alias")
    factory, *rest = User.__struct_defaults__
    assert (factory.factory, rest) == (list, ["", False, NODEFAULT])
    assert str(inspect.signature(User)) == (
        "(user_name: str, groups: list[str] = <factory>, alias: str = '', *, "
        "flag: bool = False, needed: int)"
    )
    assert [info.required for info in structs.fields(User)] == [True, False, False, False, True]


def test_class_variables_are_not_fields():
    class Sample(Struct):
        a: ClassVar = 1
        b: ClassVar[int] = 2
        c: "ClassVar[int]" = 3
        d: "typing.ClassVar[int]" = 4
        e: "int" = 5

    assert Sample.__struct_fields__ == ("e",)
    assert (Sample.a, Sample.b, Sample.c, Sample.d) == (1, 2, 3, 4)


def test_field_named_like_its_type():
    class Event(Struct):
        date: date

    assert structs.fields(Event)[0].type is date


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are evaluated at once")
def test_deferred_annotations():
    class Node(Struct):
        count: ClassVar[int] = 0
        child: Node | None = None  # noqa: F821

    assert Node.__struct_fields__ == ("child",)
    assert structs.fields(Node)[0].type == Node | None


def test_generic_fields_are_substituted():
    class Box(Struct, Generic[T]):
        item: T

    assert Box[int](1) == Box(1)
    assert [structs.fields(x)[0].type for x in (Box, Box[int], Box(1))] == [T, int, T]
    assert structs.fields(typing.Annotated[Box[int], 0])[0].type is int


@pytest.mark.parametrize("bases", [(StructMeta, abc.ABCMeta), (abc.ABCMeta, StructMeta)])
def test_abstract_structs(bases):
    class Shape(Struct, metaclass=type("Meta", bases, {})):
        @abc.abstractmethod
        def area(self): ...

    class Square(Shape):
        side: int

        def area(self):
            return self.side**2

    with pytest.raises(TypeError, match=r"abstract class Shape .* abstract method 'area'"):
        Shape()
    assert Square(3).area() == 9
    assert isinstance(Square(3), Shape)
    assert not isinstance(3, Shape)


def test_metaclass_sets_options_for_defstruct_too():
    class KeywordsOnly(StructMeta):
        def __new__(cls, name, bases, body, **options):
            return super().__new__(cls, name, bases, body, **{"kw_only": True, **options})

    class Base(Struct, metaclass=KeywordsOnly):
        pass

    made = defstruct("Made", [("a", int, 1), "b"], bases=(Base,))
    assert (type(made), made.__match_args__, made.__module__) == (KeywordsOnly, (), __name__)
    assert made.__annotations__ == {"a": int, "b": Any}


def test_unfinished_class_cannot_be_used():
    class Base(Struct):
        def __init_subclass__(cls):
            for use in (cls, lambda: StructMeta("Sub", (cls,), {})):
                with pytest.raises(TypeError, match="Child is not a fully defined Struct class"):
                    use()
            seen.append(cls)

    seen = []

    class Child(Base):
        a: int

    assert seen == [Child]
    assert Child(1).a == 1


def test_base_with_a_native_layout_is_refused():
    class Listing(list):
        pass

    with pytest.raises(TypeError, match="cannot inherit from list"):
        defstruct("Sample", ["a"], bases=(Struct, Listing))


@pytest.mark.parametrize(
    ("defaults", "options", "message"),
    [
        ([field(extra=True), field(extra=True)], {}, "Only one field"),
        ([field(extra=True)], {"forbid_unknown_fields": True}, "forbid_unknown_fields"),
        ([field(extra=True)], {"array_like": True}, "array_like"),
        ([field(exclude=True)], {"array_like": True}, "array_like"),
    ],
)
def test_special_fields_that_cannot_work(defaults, options, message):
    with pytest.raises(ValueError, match=message):
        defstruct("Sample", [(f"f{i}", dict, d) for i, d in enumerate(defaults)], **options)


def test_special_fields_are_inherited():
    class Base(Struct):
        secret: str = field(default="", exclude=True)
        rest: dict = field(extra=True)

    class Child(Base):
        secret: str = "x"

    class Opened(Base):
        secret: str = field(default="")

    assert (Child.__struct_excluded__, Child.__struct_extra__) == (("secret",), "rest")
    assert Opened.__struct_excluded__ == ()
    assert Child().rest == {}


def test_class_in_cycles_is_collected():
    def define():
        class Sample(Struct, rename=lambda name: name or Sample, tag=lambda name: name or Sample):
            a: Any = field(default_factory=lambda: Sample)
            b: Any = (holder := type("Holder", (), {})())

            def __post_init__(self):
                return Sample

        Sample.holder.cls = Sample
        Sample._tercel_plan = [Sample, Sample.__struct_config__, Sample()]
        return weakref.ref(Sample)

    reference = define()
    gc.collect()
    assert reference() is None


@pytest.mark.parametrize("marker", [UNSET, NODEFAULT])
def test_markers_are_singletons(marker):
    assert type(marker)() is marker
    assert pickle.loads(pickle.dumps(marker)) is marker
    assert bool(marker) is not isinstance(marker, UnsetType)
