"""The description of a decoding plan: a graph of nodes, which may have cycles.

`compiler.compile_plan` makes it from an annotation and refuses what cannot be decoded;
src/plan loads it into C. Nodes are compared by identity, may be shared, and are not changed once
the graph is whole. To close a cycle, fill in a node's children after making it, or use `Ref`.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re
    from collections.abc import Callable
    from typing import Any, Literal

    from .._numpy.annotations import ArrayType

    ModelKind = Literal["struct", "dataclass", "typeddict", "namedtuple"]

# Stands for a default that is absent.
MISSING: Any = object()


class Constraints:
    """What `Meta` asks of a value; None where it asks nothing.

    Bounds are numbers as the user gave them, and those of an int fit 64 bits. Lengths apply to
    str, the binary kinds, arrays and maps; `pattern` to str; `tz` to datetime and time;
    `finite` to float and decimal.
    """

    def __init__(
        self,
        *,
        gt: Any = None,
        ge: Any = None,
        lt: Any = None,
        le: Any = None,
        multiple_of: Any = None,
        pattern: re.Pattern[str] | None = None,
        min_length: int | None = None,
        max_length: int | None = None,
        tz: bool | None = None,
        finite: bool | None = None,
    ) -> None:
        self.gt, self.ge, self.lt, self.le, self.multiple_of = gt, ge, lt, le, multiple_of
        self.pattern, self.min_length, self.max_length = pattern, min_length, max_length
        self.tz, self.finite = tz, finite


class Node:
    """What one annotation accepts. `kind` tells the loader which attributes to read.

    `strict`, unless it is None, takes the place of the decoder's option for a `Scalar` or a
    `Choice`. Containers do not pass it on: the compiler sets it on their scalars.
    """

    kind: str
    constraints: Constraints | None = None
    strict: bool | None = None


class Scalar(Node):
    """A type without parameters. With `epoch`, a datetime or a timedelta is read from a count."""

    def __init__(
        self,
        kind: str,
        constraints: Constraints | None = None,
        *,
        strict: bool | None = None,
        epoch: Literal["s", "ms", "us", "ns"] | None = None,
    ) -> None:
        self.kind, self.constraints, self.strict, self.epoch = kind, constraints, strict, epoch


class Choice(Node):
    """An enum, or literals. `members` maps each encoded value to its result.

    The keys are all exactly int, all exactly str or all bool: a mixed `Literal` is a `Union` of
    several choices, and its None a `Scalar`. `cls` is the enum, whose `_missing_` is asked about
    other values (which is how flags combine), or None for literals, whose results may be members
    of enums.
    """

    kind = "choice"

    def __init__(
        self, members: dict[Any, Any], cls: type | None = None, *, strict: bool | None = None
    ) -> None:
        self.members, self.cls, self.strict = members, cls, strict


class Array(Node):
    """Any number of items of one type. "tuple" is `tuple[T, ...]`.

    `cls` is the abstract class that was written, such as `Sequence`, if any: `validate` takes any
    instance of it.
    """

    def __init__(
        self, kind: str, item: Node, constraints: Constraints | None = None, cls: type | None = None
    ) -> None:
        self.kind, self.item, self.constraints, self.cls = kind, item, constraints, cls


class FixedTuple(Node):
    """`tuple[A, B]`, or `tuple[()]`."""

    kind = "fixed_tuple"

    def __init__(self, items: list[Node]) -> None:
        self.items = items


class Map(Node):
    """Any number of entries. `cls` is as for an `Array`."""

    def __init__(
        self,
        key: Node,
        value: Node,
        constraints: Constraints | None = None,
        kind: str = "dict",
        cls: type | None = None,
    ) -> None:
        self.kind, self.key, self.value, self.constraints = kind, key, value, constraints
        self.cls = cls


class Field:
    """One field of a model: `name` is its attribute, and `key` what messages call it.

    A field that is not `required` and has neither default is left out when it is absent, as in a
    TypedDict. `UnsetType` is dropped from the annotation before `node` is made, and `takes_unset`
    tells that it was there.

    `aliases` are further keys, and no error shows the value of a `secret`. A flattened field has
    its Struct as `part`, whose keys are read from this model's object; `node` then serves only
    `validate`. If none of those keys comes, a field that is not `required` gets its default. An
    `init_only` field of a dataclass is no attribute, but an argument of `post_init`.
    """

    def __init__(
        self,
        name: str,
        node: Node,
        *,
        key: str | None = None,
        required: bool = True,
        default: Any = MISSING,
        factory: Callable[[], Any] | None = None,
        takes_unset: bool = False,
        aliases: tuple[str, ...] = (),
        secret: bool = False,
        part: Model | None = None,
        init_only: bool = False,
    ) -> None:
        self.name, self.node, self.key = name, node, name if key is None else key
        self.required, self.default, self.factory = required, default, factory
        self.takes_unset, self.aliases, self.secret = takes_unset, aliases, secret
        self.part, self.init_only = part, init_only


class Model(Node):
    """A class with named fields. `cls` is the class itself, without type arguments.

    - "struct": `fields` has every one of `__struct_fields__`, in that order, with its encoded name
      as `key`. Defaults, the tag, `__post_init__` and all configuration are read from the class.
      The node of a `field(extra=True)` is its `Map`.
    - "dataclass", attrs included: the instance is allocated without `__init__`; `pre_init` is
      called with it, the fields are set as `object.__setattr__` would, and `post_init` is called.
    - "typeddict": the result is a dict. Other keys are refused if it is `closed`, and are kept if
      it has `extra_items`, a `Map` from str.
    - "namedtuple": read from an array.

    `ignored` are the keys of the computed fields. No two keys of a model and its parts, aliases
    included, are the same; at most one of them has an extra field; and a part has no tag, is not
    `array_like` and is not a part of itself.
    """

    def __init__(
        self,
        kind: ModelKind,
        cls: type,
        fields: list[Field] | None = None,
        *,
        pre_init: Callable[[Any], object] | None = None,
        post_init: Callable[[Any], object] | None = None,
    ) -> None:
        self.kind, self.cls, self.fields = kind, cls, [] if fields is None else fields
        self.pre_init, self.post_init = pre_init, post_init
        self.ignored: list[str] = []
        self.closed = False
        self.extra_items: Map | None = None


class Discriminated(Node):
    """Models, read from objects, that the value of the field with the key `key` tells apart.

    `cases` has each encoded value (exactly a str, an int, a bool or None) with its model.
    `otherwise` is the model for the values of one class, str or int, that no case has.
    """

    kind = "discriminated"

    def __init__(
        self, key: str, cases: list[tuple[Any, Model]], otherwise: tuple[type, Model] | None = None
    ) -> None:
        self.key, self.cases, self.otherwise = key, cases, otherwise


class Union(Node):
    """One of several, told apart by the kind of the encoded value. Members may be unions too.

    At most one member may claim each of bool, int, float, str, binary, array and map, but for
    Structs with distinct tags under one tag field, which are listed like any other member. A
    member that is "any" takes everything. `Custom` and `Hooked` members take whatever the others
    leave, as does a `Before`, beside what its inner node claims. `Untagged`, `After`, `Check` and
    `Coded` take whatever the nodes in them claim.
    """

    kind = "union"

    def __init__(self, members: list[Node]) -> None:
        self.members = members


class Untagged(Node):
    """The first of `members` that fits."""

    kind = "untagged"

    def __init__(self, members: list[Node]) -> None:
        self.members = members


class Native(Node):
    """A format's own class, such as `Ext` or `ObjectId`. Messages call it `label`."""

    kind = "native"

    def __init__(self, cls: type, label: str) -> None:
        self.cls, self.label = cls, label


class Custom(Node):
    """A type for `dec_hook`, which is given `annotation`. The result must be an instance of `cls`.

    A type that tercel can decode by itself (a path, a deque, a subclass of str) also has `wire`
    and `build`. Without a hook, or if it raises NotImplementedError, the value is decoded as
    `wire` and handed to `build`, whose TypeError or ValueError becomes a ValidationError.
    For a numpy array, `array` describes the whole, `wire` one element, and `build` may be None.
    """

    kind = "custom"

    def __init__(
        self,
        annotation: Any,
        cls: Any,
        wire: Node | None = None,
        build: Callable[[Any], Any] | None = None,
        array: ArrayType | None = None,
    ) -> None:
        self.annotation, self.cls, self.wire, self.build = annotation, cls, wire, build
        self.array = array


class Hooked(Node):
    """A type in `type_hooks`: the result is whatever `hook` makes of the untyped value.

    In a union, it is given the kinds of value that `replaced` (the node that the type would have
    had, if it is not custom) claims, and those that no other member does.
    """

    kind = "hooked"

    def __init__(self, hook: Callable[[Any], Any], replaced: Node | None = None) -> None:
        self.hook, self.replaced = hook, replaced


class Before(Node):
    """What `function` makes of the untyped value is decoded as `inner`."""

    kind = "before"

    def __init__(self, function: Callable[[Any], Any], inner: Node) -> None:
        self.function, self.inner = function, inner


class After(Node):
    """The result is what `function` makes of a value of `inner`."""

    kind = "after"

    def __init__(self, function: Callable[[Any], Any], inner: Node) -> None:
        self.function, self.inner = function, inner


class Check(After):
    """`function` returns the value as it is, or raises. Unlike an `After`, `validate` runs it."""

    kind = "check"


class Coded(Node):
    """The result is what `function` makes of a value of `wire`. No hook is asked.

    `target` is the node of the annotated type itself, with no codec: `validate` goes by it, and
    `convert` leaves alone an object of its class that `wire` would not take. If `is_constrained`,
    each result is validated against it.
    """

    kind = "coded"

    def __init__(
        self, function: Callable[[Any], Any], wire: Node, target: Node, is_constrained: bool = False
    ) -> None:
        self.function, self.wire = function, wire
        self.target, self.is_constrained = target, is_constrained


class Ref(Node):
    """Stands for `target`, which is set once it is known. A cycle must pass through a container."""

    kind = "ref"

    def __init__(self, target: Node | None = None) -> None:
        self.target = target
