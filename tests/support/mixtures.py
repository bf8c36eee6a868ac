"""Random annotations that mix the features of the model layer, and JSON values that fit them."""

import dataclasses
import enum
import random
import types
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Annotated, Any, Literal, NamedTuple, NotRequired, Optional, Union
from uuid import UUID

from typing_extensions import TypedDict

import tercel
from tercel import After, Before, Codec, Meta, Untagged

# Every value of a union's literal field starts with this.
CASE = "case-"

PLAIN = {
    bool: [True, False],
    int: [0, 3, -7, 12, 2**40],
    float: [0.5, -2.25, 8],
    str: ["", "a", "abc", "héllo"],
}
FORMATTED = {
    datetime: ["2024-05-06T07:08:09Z", "2024-05-06T07:08:09.5+01:00"],
    date: ["2024-05-06"],
    time: ["07:08:09"],
    timedelta: ["P1DT2S"],
    UUID: ["c4524ac0-e81e-4aa8-a595-0aec605a659a"],
    Decimal: ["1.50"],
}
CONSTRAINED = [
    *((cls, {"gt": 0}, [3, 12]) for cls in (int, float)),
    *((cls, {"ge": -7, "lt": 12}, [-7, 0]) for cls in (int, float)),
    *((cls, {"le": 0}, [0, -7]) for cls in (int, float)),
    *((cls, {"multiple_of": 3}, [0, 12]) for cls in (int, float)),
    (str, {"min_length": 2}, ["ab", "héllo"]),
    (str, {"max_length": 2}, ["", "éé"]),
    (str, {"pattern": "^h"}, ["h", "héllo"]),
]


class Mixture(NamedTuple):
    annotation: Any
    sample: Callable[[random.Random], Any]


def one_of(annotation, values):
    return Mixture(annotation, lambda rng: rng.choice(values))


def strip(value):
    return value.strip() if isinstance(value, str) else value


def not_negative(value):
    if value < 0:
        raise ValueError("negative")
    return value


def same(value):
    return value


@dataclasses.dataclass(frozen=True)
class Box:
    """Stands for any value, which messages hold bare."""

    content: Any


def unbox(box):
    return box.content


class Celsius(float):
    __tercel_codec__ = Codec(int, lambda tenths: Celsius(tenths / 10), lambda c: round(c * 10))


class Corner(enum.Enum):
    ORIGIN = (0, 0)
    FAR = (1, 2)


class Size(enum.Enum):
    SMALL = "s"
    LARGE = "l"


class SharedMixtures:
    """The features that pydantic has too. `PydanticMixtures` spells the same seed in its terms.

    With `exact`, only types whose schema says all that the decoder checks.
    """

    def __init__(self, seed, *, exact=False):
        self.rng, self.exact, self.count = random.Random(seed), exact, 0

    # How this library spells each feature.

    before, after = Before, After

    def constrain(self, annotation, **settings):
        return Annotated[annotation, Meta(**settings)]

    def discriminate(self, union):
        return union

    def define(self, name, fields, *, forbid, namespace):
        """Each field is a name, an annotation and the options of `field`."""
        return tercel.defstruct(
            name,
            [(name, annotation, tercel.field(**options)) for name, annotation, options in fields],
            module=__name__,
            kw_only=True,
            forbid_unknown_fields=forbid,
            namespace=namespace,
        )

    def computed(self, function):
        return tercel.computed(function)

    # The mixtures.

    def name(self, stem):
        self.count += 1
        return f"{stem}{self.count}"

    def leaves(self):
        return [self.scalar, self.constrained, self.choice] + [self.validated] * (not self.exact)

    def branches(self):
        return [
            self.array,
            self.mapping,
            self.optional,
            self.marked,
            self.discriminated,
            self.model,
        ]

    def any(self, depth=3):
        if depth <= 0 or self.rng.random() < 0.25:
            return self.rng.choice(self.leaves())()
        return self.rng.choice(self.branches())(depth - 1)

    def scalar(self):
        return one_of(*self.rng.choice([*(PLAIN if self.exact else PLAIN | FORMATTED).items()]))

    def constrained(self):
        cls, settings, values = self.rng.choice(CONSTRAINED)
        return one_of(self.constrain(cls, **settings), values)

    def choice(self):
        values = self.rng.choice([[3, 2], ["b", "a"]])
        if self.rng.random() < 0.5:
            return one_of(Literal[*values], values)
        members = {f"m{i}": value for i, value in enumerate(values)}
        return one_of(enum.Enum(self.name("Enum"), members, module=__name__), values)

    def validated(self):
        short = self.constrain(str, max_length=2)
        options = [
            one_of(Annotated[short, self.before(strip), self.after(str.lower)], [" AB  ", "c"]),
            one_of(Annotated[int, self.after(not_negative)], [0, 5]),
            one_of(self.constrain(int, strict=False), ["12", 3]),
        ]
        return self.rng.choice(options)

    def marked(self, depth):
        inner = self.any(depth)
        return Mixture(Annotated[inner.annotation, self.after(same)], inner.sample)

    def array(self, depth):
        item, sample = self.any(depth)
        annotation = self.rng.choice([list[item], tuple[item, ...]])
        if self.rng.random() < 0.3:
            annotation = self.constrain(list[item], min_length=1)
        return Mixture(annotation, lambda rng: [sample(rng) for _ in range(rng.randint(1, 3))])

    def mapping(self, depth):
        value, sample = self.any(depth)
        return Mixture(dict[str, value], lambda rng: {key: sample(rng) for key in "xy"})

    def optional(self, depth):
        inner, sample = self.any(depth)
        return Mixture(Optional[inner], lambda rng: rng.choice([None, sample(rng), sample(rng)]))  # noqa: UP045

    def discriminated(self, depth):
        cases = [[f"{CASE}a"], [f"{CASE}b", f"{CASE}c"], [f"{CASE}d"]][: self.rng.randint(2, 3)]
        members = [self.model(depth, one_of(Literal[*values], values)) for values in cases]
        union = self.discriminate(Union[*(member.annotation for member in members)])
        return Mixture(union, lambda rng: rng.choice(members).sample(rng))

    def model(self, depth, kind=None):
        """With `kind`, that is its field `kind`."""
        entries = [(self.name("f"), self.any(depth), {}) for _ in range(self.rng.randint(1, 3))]
        if self.rng.random() < 0.5:
            inner = self.optional(0)
            entries.append((self.name("f"), inner, {"default": None}))
        if kind:
            entries.insert(self.rng.randint(0, len(entries) - 1), ("kind", kind, {}))
        return self.rng.choice([self.struct] * 3 + [self.dataclass, self.typeddict])(entries, depth)

    def struct_options(self, name):
        options = [{}, {}, {"name": name.upper()}] + [{"aliases": [f"{name}_"]}] * (not self.exact)
        return {} if name == "kind" else self.rng.choice(options)

    def struct(self, entries, depth):
        entries = [
            (name, inner, given | self.struct_options(name)) for name, inner, given in entries
        ]
        return self.finish_struct(entries, forbid=self.rng.random() < 0.3)

    def finish_struct(self, entries, *, forbid):
        def total(self) -> int:
            return 7

        namespace = {self.name("c"): self.computed(total)} if self.rng.random() < 0.3 else {}
        fields = [(name, inner.annotation, options) for name, inner, options in entries]
        cls = self.define(self.name("Struct"), fields, forbid=forbid, namespace=namespace)
        return Mixture(cls, self.sampler(entries))

    def dataclass(self, entries, depth):
        fields = [(name, inner.annotation, dataclasses.field(**o)) for name, inner, o in entries]
        cls = dataclasses.make_dataclass(self.name("Data"), fields, kw_only=True)
        return Mixture(cls, self.sampler(entries))

    def typeddict(self, entries, depth):
        hints = {
            n: NotRequired[inner.annotation] if o else inner.annotation for n, inner, o in entries
        }
        return Mixture(TypedDict(self.name("Dict"), hints), self.sampler(entries))

    @staticmethod
    def sampler(entries):
        def sample(rng):
            message = {}
            for name, inner, options in entries:
                if "default" in options and rng.random() < 0.5:
                    continue
                if options.get("flatten") or options.get("extra"):
                    message |= inner.sample(rng)
                else:
                    keys = [options.get("name", name), *options.get("aliases", ())]
                    message[rng.choice(keys)] = inner.sample(rng)
            return dict(rng.sample(list(message.items()), len(message)))

        return sample


class Mixtures(SharedMixtures):
    """All of tercel's features."""

    def leaves(self):
        return [*super().leaves(), self.unusual] + [self.epoch] * (not self.exact)

    def branches(self):
        own = [self.coded, self.prepared, self.by_form, self.untagged, self.with_fallback]
        return super().branches() + own + [self.model] * 3 + [self.coded_keys] * (not self.exact)

    def unusual(self):
        options = [
            one_of(Celsius, [215, -3]),
            one_of(Corner, [[0, 0], [1, 2]]),
            one_of(Literal[Size.SMALL, 4], ["s", 4]),
            one_of(Annotated[float, Meta(finite=True)], [1.5]),
        ]
        return self.rng.choice(options)

    def epoch(self):
        cls, unit = self.rng.choice([datetime, timedelta]), self.rng.choice(["s", "ms", "us", "ns"])
        return one_of(Annotated[cls, Meta(epoch=unit)], [0, 1_700_000_000, -5000])

    def coded(self, depth):
        wire, sample = self.any(depth)
        return Mixture(Annotated[Box, Codec(wire, Box, unbox)], sample)

    def coded_keys(self, depth):
        wire, keys = self.rng.choice([(str, "ab"), (int, "12"), (date, ["2024-05-06"])])
        value, sample = self.any(depth)
        annotation = dict[Annotated[Box, Codec(wire, Box, unbox)], value]
        return Mixture(annotation, lambda rng: {key: sample(rng) for key in keys})

    def prepared(self, depth):
        inner, sample = self.any(depth)
        return Mixture(Annotated[inner, Before(same)], sample)

    def by_form(self, depth):
        texts = [one_of(Annotated[str, After(same)], ["a"]), one_of(Literal["a", "b"], ["b"])]
        members = [one_of(Celsius, [215]), self.rng.choice(texts), self.array(depth)]
        members = self.rng.sample([*members, self.model(depth)], self.rng.randint(2, 4))
        union = Union[*(member.annotation for member in members)]
        return Mixture(union, lambda rng: rng.choice(members).sample(rng))

    def untagged(self, depth):
        members = [self.struct(self.entries(depth), depth) for _ in range(2)]
        members.append(self.rng.choice(self.leaves())())
        union = Annotated[Union[*(member.annotation for member in members)], Untagged]
        return Mixture(union, lambda rng: rng.choice(members).sample(rng))

    def with_fallback(self, depth):
        kinds = [one_of(Literal[f"{CASE}a"], [f"{CASE}a"]), one_of(str, ["other", ""])]
        members = [self.model(depth, kind) for kind in kinds]
        union = members[0].annotation | members[1].annotation
        return Mixture(union, lambda rng: rng.choice(members).sample(rng))

    def entries(self, depth):
        return [(self.name("f"), self.any(depth), {}) for _ in range(self.rng.randint(1, 2))]

    def struct_options(self, name):
        secret = {"secret": True} if name != "kind" and self.rng.random() < 0.2 else {}
        return super().struct_options(name) | secret

    def with_parts(self, entries, depth, takes_extra):
        """Adds options, flattened Structs and perhaps, at some level, one extra field."""
        entries = [
            (name, inner, given | self.struct_options(name)) for name, inner, given in entries
        ]
        if depth > 0 and self.rng.random() < 0.5:
            passes_on = takes_extra and self.rng.random() < 0.5
            inner = self.with_parts(self.entries(depth - 1), depth - 1, passes_on)
            part, options = self.finish_struct(inner, forbid=False), {"flatten": True}
            # The schema cannot say that an unknown key alone makes a part.
            if not passes_on and self.rng.random() < 0.3:
                part, options = (
                    part._replace(annotation=part.annotation | None),
                    options | {"default": None},
                )
            entries.insert(self.rng.randint(0, len(entries)), (self.name("f"), part, options))
            takes_extra &= not passes_on
        if takes_extra:
            value, sample = self.any(0)
            rest = Mixture(dict[str, value], lambda rng: {"unknown": sample(rng)})
            entries.append((self.name("f"), rest, {"extra": True}))
        return entries

    def struct(self, entries, depth):
        style = self.rng.choice(["plain", "plain", "forbid", "extra"])
        entries = self.with_parts(entries, depth + 1, style == "extra")
        return self.finish_struct(entries, forbid=style == "forbid")


class PydanticMixtures(SharedMixtures):
    def __init__(self, seed, pydantic):
        super().__init__(seed)
        self.pydantic = pydantic
        self.before, self.after = pydantic.BeforeValidator, pydantic.AfterValidator
        self.has_lax_int = False
        self.config = pydantic.ConfigDict(strict=True)

    def constrain(self, annotation, **settings):
        return Annotated[annotation, self.pydantic.Field(**settings)]

    def validated(self):
        mixture = super().validated()
        self.has_lax_int |= "strict=False" in repr(mixture.annotation)
        return mixture

    def discriminate(self, union):
        return Annotated[union, self.pydantic.Field(discriminator="kind")]

    def computed(self, function):
        return self.pydantic.computed_field(property(function))

    def model(self, depth, kind=None):
        # Otherwise a dataclass or a TypedDict has the settings of the model that it is in.
        mixture = super().model(depth, kind)
        if not issubclass(mixture.annotation, self.pydantic.BaseModel):
            mixture.annotation.__pydantic_config__ = self.config | {"extra": "ignore"}
        return mixture

    def define(self, name, fields, *, forbid, namespace):
        config = self.config | {"extra": "forbid" if forbid else "ignore"}
        body = {"__module__": __name__, "__annotations__": {}, "model_config": config, **namespace}
        for field, annotation, options in fields:
            settings = {"default": None} if "default" in options else {}
            if keys := [options["name"]] if "name" in options else []:
                settings["alias"] = keys[0]
            if "aliases" in options:
                settings["validation_alias"] = self.pydantic.AliasChoices(
                    field, *options["aliases"]
                )
            body["__annotations__"][field], body[field] = (
                annotation,
                self.pydantic.Field(**settings),
            )
        return types.new_class(name, (self.pydantic.BaseModel,), {}, lambda ns: ns.update(body))
