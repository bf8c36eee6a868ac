"""The nodes of unions. `unions` has the rules for which ones can be decoded."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from . import nodes, unions
from .discriminators import Discriminator, Indistinct
from .leaf_nodes import either, has_text, literal_nodes, native
from .resolve import Resolved, leaves

Hook = Callable[[Any], Any]

# The kinds that a union does more with than to list them beside None.
_MERGING = ("any", "raw", "literal", "none", "union")


def _is_plain(found: Resolved, kind: str) -> bool:
    return found.kind == kind and not found.is_wrapped


def _is_untagged(found: Resolved) -> bool:
    return found.kind == "union" and found.untagged and not found.codec


def _first_of(members: list[nodes.Node]) -> nodes.Node:
    return members[0] if len(members) == 1 else nodes.Untagged(members)


def _widest(alike: list[nodes.Node]) -> nodes.Node | None:
    """The one that takes whatever any of them takes, with the same result."""
    for node in alike:
        if isinstance(node, nodes.Choice):
            if any(value is not result for value, result in node.members.items()):
                return None
        elif not isinstance(node, nodes.Scalar) or node.strict is not alike[0].strict:
            return None
    return next((n for n in alike if isinstance(n, nodes.Scalar) and not n.constraints), None)


def _by_class(functions: dict[type, list[Hook]]) -> Hook:
    """Calls those of the value's class."""

    def call(value: Any) -> Any:
        for function in next((functions[c] for c in type(value).__mro__ if c in functions), ()):
            value = function(value)
        return value

    return call


class UnionCompiler:
    """`build` makes a member's node, `model` a bare model's, and `hook` finds a member's hook."""

    def __init__(
        self,
        build: Callable[..., nodes.Node],
        model: Callable[[Resolved], nodes.Model],
        hook: Callable[[Resolved], Hook | None],
    ) -> None:
        self._build, self._model, self._hook = build, model, hook

    def compile(self, found: Resolved) -> nodes.Node:
        return self._untagged(found) if found.untagged else self._union(found)

    def _untagged(self, found: Resolved) -> nodes.Node:
        members = list(leaves(found, through_untagged=True))
        tried = [self._build(member) for member in members if not _is_plain(member, "none")]
        if len(tried) == len(members):
            return _first_of(tried)
        return nodes.Union([_first_of(tried), nodes.Scalar("none", strict=found.strict)])

    def _check_union(self, found: Resolved, members: list[Resolved], hint: str) -> None:
        # A hook stands in for a custom type, and takes what the other members leave.
        hooked = [m for m in members if m.kind == "custom" and not m.codec and self._hook(m)]
        plain = [m for m in members if m not in hooked and not _is_untagged(m)]
        groups = [list(leaves(m, through_untagged=True)) for m in members if _is_untagged(m)]
        trials = [plain, hooked + [m for m in plain if m.kind == "custom" and not m.codec]]
        for index, group in enumerate(groups):
            rivals = [rival for other in groups[:index] for rival in other]
            trials += [[*plain, member] for member in group]
            trials += [[rival, member] for member in group for rival in rivals]
        for trial in trials:
            if reason := unions.conflict(trial, found.written):
                because = f". A literal field cannot tell them apart: {hint}" if hint else ""
                error = TypeError(f"{reason} - type `{found.written!r}` is not supported{because}")
                error.add_note("`Annotated[A | B, tercel.Untagged]` takes the first that fits.")
                raise error

    def _union(self, found: Resolved) -> nodes.Node:
        members = list(leaves(found))
        if len(members) == 2 and _is_plain(members[1], "none") and members[0].kind not in _MERGING:
            return nodes.Union([self._build(member) for member in members])
        takes_all = any(_is_plain(member, "any") for member in members)
        discriminator, hint = None, ""
        try:
            discriminator = None if takes_all else unions.discriminator_of(found)
        except Indistinct as error:
            hint = str(error)
        models = unions.object_models(found) if discriminator else []
        self._check_union(found, [m for m in members if m not in models[1:]], hint)
        if takes_all:
            return nodes.Scalar("any")
        # As in msgspec, Raw gives way to any other member.
        members = [member for member in members if not _is_plain(member, "raw")] or members
        structs = [m for m in members if m.kind == "struct" and not m.codec and m not in models]
        if len(structs) > 1 and any(struct.is_wrapped for struct in structs):
            models = structs
        others = self._merge([member for member in members if member not in models], found)
        return either([*others, self._one_of(models, discriminator)] if models else others)

    def _one_of(self, models: list[Resolved], discriminator: Discriminator | None) -> nodes.Node:
        """The core chooses among bare models, so their markers go around the choice."""
        if any(map(self._hook, models)):
            raise TypeError("`type_hooks` cannot replace one of these models in a union")
        node: nodes.Node
        if discriminator is None:
            node = nodes.Union([self._model(model) for model in models])
        else:
            key, cases, other, _ = discriminator
            node = nodes.Discriminated(
                key,
                [(value, self._model(model)) for value, model in cases],
                other and (other[0], self._model(other[1])),
            )
        classes = [model.cls for model in models]
        if any(
            m.is_wrapped and (m.kind == "typeddict" or classes.count(m.cls) > 1) for m in models
        ):
            raise TypeError(
                "The class of a value does not tell which member's `After` applies to it. "
                "Put the marker on the whole union"
            )
        if any(model.checks for model in models):
            node = nodes.Check(_by_class({model.cls: model.checks for model in models}), node)
        if any(model.after for model in models):
            node = nodes.After(_by_class({model.cls: model.after for model in models}), node)
        return node

    def _merge(self, members: list[Resolved], union: Resolved) -> list[nodes.Node]:
        """One node for each encoded form. Literals and scalars of one kind may overlap."""
        literals = literal_nodes([member for member in members if _is_plain(member, "literal")])
        groups = [({form}, [node]) for form, node in literals.items()]
        in_union = sum(member.kind != "none" for member in members) > 1
        forms = {member: unions.forms_of(member, union.written) for member in members}
        texts = sum("str" in forms[member] or has_text(member) for member in members)
        for member in members:
            if _is_plain(member, "literal"):
                continue
            if texts > 1 and _is_plain(member, "native") and not self._hook(member):
                node: nodes.Node = native(member)
            else:
                node = self._build(member, in_union=in_union)
            claimed = {"none"} if _is_plain(member, "none") else forms[member] - {"array", "map"}
            if self._hook(member) or _is_untagged(member):
                claimed = set()
            alike = [group for group in groups if group[0] & claimed or node in group[1]]
            groups = [group for group in groups if group not in alike]
            tried = [other for group in alike for other in group[1] if other is not node]
            groups.append((claimed.union(*(group[0] for group in alike)), [*tried, node]))
        return [_widest(alike) or _first_of(alike) for _, alike in groups]
