"""Reads one YAML document with PyYAML's safe loader, within limits and in either version."""

import sys
from collections import Counter
from collections.abc import Callable
from typing import Any, NoReturn

import yaml
from yaml.constructor import ConstructorError

from .._core import convert
from .._errors import DecodeError, DecodeRecursionError, ValidationError
from .._io.paths import parse_path, parse_single_path
from .ambiguity import Ambiguous, Chooser
from .common import MAX_DEPTH, YAML_TYPES, DecHook, checked_int, parsing, utf8_text
from .secrets import discreet
from .selection import make_at
from .yaml_scalars import TAG_PREFIX, core_int, core_kind, digits_of

# With its aliases written out, a document may have this many values, or so many times its own.
_FREE_VALUES, _GROWTH = 1_000_000, 100
# Text counts as a further value for each so many characters.
_CHARACTERS_IN_A_VALUE = 64
# As in the other formats.
_MOST_KEYS_WITH_ONE_HASH = 256

_SAFE_LOADER: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_MERGE = TAG_PREFIX + "merge"
# The tag of a plain scalar on which the versions disagree. No document can spell it.
_DISPUTED = "\0disputed"


def _refuse(node: Any, problem: str) -> NoReturn:
    raise ConstructorError(None, None, problem, node.start_mark)


def _measure(root: Any, refuses_cycles: bool) -> None:
    """Refuses aliases that stand for far more than the document holds."""
    sizes: dict[Any, int | None] = {}  # None while a node is open
    own = 0

    # An anchor precedes its aliases, so this goes no deeper than the document does.
    def size_of(node: Any) -> int:
        nonlocal own
        if node in sizes:
            if sizes[node] is None and refuses_cycles:
                _refuse(node, "this value holds itself")
            return sizes[node] or 1
        sizes[node] = None
        is_text = node.id == "scalar"
        size = 1 + len(node.value) // _CHARACTERS_IN_A_VALUE if is_text else 1
        own += size
        for child in () if is_text else node.value:
            size += size_of(child) if node.id == "sequence" else sum(map(size_of, child))
        sizes[node] = size = min(size, sys.maxsize)
        return size

    total = size_of(root)
    if total > (limit := max(_FREE_VALUES, _GROWTH * own)):
        too_large = {node: size for node, size in sizes.items() if size and size > limit}
        _refuse(
            min(too_large, key=too_large.__getitem__),
            f"aliases make this stand for more than {limit:,} values",
        )


class _Loader(_SAFE_LOADER):  # type: ignore[misc]
    def __init__(self, text: bytes | str, reader: "Reader") -> None:
        super().__init__(text)
        self.options = reader
        self.nesting = 0
        # One for each spelling, so that a key which is repeated, or merged in, is the same key.
        self.ambiguities: dict[tuple[str, str], Ambiguous] = {}
        self.checked_mappings: set[Any] = set()

    # libyaml's binding recurses in C without a limit, but calls these two around every node.
    def descend_resolver(self, parent: Any, index: object) -> None:
        self.nesting += 1
        if self.nesting > MAX_DEPTH:
            error = DecodeRecursionError(
                "maximum recursion depth exceeded while deserializing YAML"
            )
            error.lineno, error.colno = parent.start_mark.line + 1, parent.start_mark.column + 1
            raise error

    def ascend_resolver(self) -> None:
        self.nesting -= 1

    def resolve(self, kind: type, text: Any, implicit: Any) -> str:
        if kind is not yaml.ScalarNode or not implicit[0] or text == "<<":
            return str(super().resolve(kind, text, implicit))
        if self.options.version == "1.2":
            return TAG_PREFIX + core_kind(text)
        tag: str = super().resolve(kind, text, implicit)
        # PyYAML looks for the tag of `=` among keys.
        if self.options.keeps_readings and text != "=" and tag != TAG_PREFIX + core_kind(text):
            return _DISPUTED
        return tag

    def flatten_mapping(self, node: Any) -> None:
        """Is called for every mapping, and first before any other is merged into it."""
        if node not in self.checked_mappings:
            self.checked_mappings.add(node)
            if self.options.duplicate_keys == "error":
                self.refuse_duplicates(self.own_keys(node))
        super().flatten_mapping(node)
        if len(node.value) > _MOST_KEYS_WITH_ONE_HASH:
            self.refuse_collisions(self.own_keys(node))

    def own_keys(self, node: Any) -> list[tuple[Any, Any]]:
        """The nodes of the scalar keys, each with its value."""
        skipped = _MERGE, TAG_PREFIX + "value"
        keys = [key for key, _ in node.value if key.id == "scalar" and key.tag not in skipped]
        return [(key, self.construct_object(key)) for key in keys]

    def refuse_duplicates(self, keys: list[tuple[Any, Any]]) -> None:
        self.refuse_collisions(keys)
        seen: dict[Any, str] = {}
        for node, key in keys:
            if not isinstance(key, list | dict | set):
                if key in seen:
                    alike = f", which means the same as {seen[key]!r}" * (seen[key] != node.value)
                    _refuse(node, f"Duplicate key {node.value!r}{alike}")
                seen[key] = node.value

    def refuse_collisions(self, keys: list[tuple[Any, Any]]) -> None:
        """The hash of a number is no secret, and keys that share one take quadratic time."""
        counts: Counter[int] = Counter()
        for node, key in {node.value: (node, key) for node, key in keys}.values():
            for each in {key.usual, key.other} if type(key) is Ambiguous else (key,):
                if type(each) is int:
                    counts[hash(each)] += 1
                    if counts[hash(each)] > _MOST_KEYS_WITH_ONE_HASH:
                        _refuse(node, f"more than {_MOST_KEYS_WITH_ONE_HASH} keys have one hash")

    def scalar(self, kind: str, node: Any, version: str) -> Any:
        """The node's value under the tag `kind`."""
        try:
            if kind != "int":
                return _SAFE_LOADER.yaml_constructors[TAG_PREFIX + kind](self, node)
            text = self.construct_scalar(node)
            if version == "1.2":
                return core_int(text)
            if 0 < sys.get_int_max_str_digits() < text.count(":"):
                raise ValueError("the integer has too many digits")
            return checked_int(self.construct_yaml_int(node))
        # PyYAML lets these through for the likes of `2020-13-01` and `!!bool x`.
        except (ValueError, OverflowError) as error:
            _refuse(node, f"invalid {kind}: {error}")
        except (LookupError, AttributeError, TypeError):
            _refuse(node, f"invalid {kind}")

    def ambiguous(self, usual: object, other: object, node: Any) -> Ambiguous:
        spelling = node.tag, node.value
        if spelling not in self.ambiguities:
            self.ambiguities[spelling] = Ambiguous(usual, other, digits_of(node.value))
        return self.ambiguities[spelling]

    def construct_tagged(self, node: Any) -> object:
        value = self.scalar(node.tag.removeprefix(TAG_PREFIX), node, self.options.version)
        if type(value) is float and self.options.keeps_digits and node.id == "scalar":
            return self.ambiguous(value, value, node)
        return value

    def construct_disputed(self, node: Any) -> Ambiguous:
        kind = super().resolve(yaml.ScalarNode, node.value, (True, False)).removeprefix(TAG_PREFIX)
        readings: list[object] = []
        for each, version in (kind, "1.1"), (core_kind(node.value), "1.2"):
            try:
                readings.append(self.scalar(each, node, version))
            except ConstructorError as error:
                readings.append(error)
        return self.ambiguous(readings[0], readings[1], node)

    def construct_indicator(self, node: Any) -> object:
        """`<<` and `=`, which mean something in YAML 1.1 only as keys."""
        try:
            return self.construct_undefined(node)
        except ConstructorError as error:
            if node.value not in ("<<", "="):
                raise
            if self.options.version == "1.2":
                return node.value
            if not self.options.keeps_readings:
                raise
            return self.ambiguous(error, node.value, node)


for _kind in "bool", "int", "float", "timestamp":
    _Loader.add_constructor(TAG_PREFIX + _kind, _Loader.construct_tagged)
for _kind in "merge", "value":
    _Loader.add_constructor(TAG_PREFIX + _kind, _Loader.construct_indicator)
_Loader.add_constructor(_DISPUTED, _Loader.construct_disputed)


def _refusal(error: Any, first_line: int, type: Any) -> DecodeError:
    for name in "context", "problem":
        if sentence := getattr(error, name, None):
            setattr(error, name, discreet(sentence, type))
    for name in "context_mark", "problem_mark":
        if mark := getattr(error, name, None):
            # Made anew without the text, which the pure Python loader would quote.
            moved = yaml.Mark(mark.name, mark.index, mark.line + first_line, mark.column, None, 0)
            setattr(error, name, moved)
    first, newline, rest = str(error).partition("\n")
    if isinstance(error, yaml.reader.ReaderError):
        first = discreet(first, type)
    refusal = DecodeError(first + newline + rest)
    if mark := getattr(error, "problem_mark", None):
        refusal.lineno, refusal.colno = mark.line + 1, mark.column + 1
    if "expected a single document" in str(error):
        refusal.add_note("`load_iter` reads a stream of several documents.")
    return refusal


class Reader:
    """Decodes documents as one type. The last four options are for the command line."""

    def __init__(
        self,
        type: Any = Any,
        *,
        strict: bool = True,
        dec_hook: DecHook = None,
        version: str = "1.1",
        at: str | None = None,
        all_errors: bool = False,
        duplicate_keys: str = "last",
        refuses_cycles: bool = False,
        float_hook: Callable[[str], object] | None = None,
    ) -> None:
        if version not in ("1.1", "1.2"):
            raise ValueError(f"`version` must be '1.1' or '1.2', got {version!r}")
        self.version, self.duplicate_keys = version, duplicate_keys
        self._refuses_cycles = refuses_cycles
        self.at, self.path = at, parse_path(at)
        self._is_typed = type is not Any
        # A step of a path, like a type, may want the text of what YAML 1.1 reads as a bool.
        self.keeps_readings = self._is_typed or bool(self.path)
        self.keeps_digits = self._is_typed or float_hook is not None
        self._type, self._chooser = type, Chooser(type, strict, float_hook)
        self._options: dict[str, Any] = {
            "builtin_types": YAML_TYPES if version == "1.1" else (),
            "strict": strict,
            "dec_hook": dec_hook,
            "all_errors": all_errors,
        }

    def decode(self, text: bytes | str, first_line: int = 0) -> Any:
        """`first_line` counts the lines that precede the text in its file."""
        path = parse_single_path(self.at) or ()
        document, make = self.parse(text, first_line)
        try:
            return make_at(make, document, path)
        except ValidationError as error:
            if not text.strip():
                error.add_note("The input is empty, which YAML reads as null.")
            raise

    def parse(self, text: bytes | str, first_line: int) -> tuple[Any, Callable[[Any], Any]]:
        """The document, and a function that makes the type of it or of any value in it."""
        document, is_ambiguous = self._refusing(first_line, self._parse, text)

        def make(plain: Any) -> Any:
            if is_ambiguous:
                plain = self._refusing(first_line, self._chooser.settle, plain, self.duplicate_keys)
            return convert(plain, self._type, **self._options) if self._is_typed else plain

        return document, make

    def _refusing(self, first_line: int, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            with parsing():
                return function(*arguments)
        except yaml.YAMLError as error:
            refusal = _refusal(error, first_line, self._type)
        except DecodeError as error:
            if error.lineno:
                error.lineno += first_line
            raise
        # Raised out here, so as not to have as its context an exception that holds the text.
        raise refusal

    def _parse(self, text: bytes | str) -> tuple[Any, bool]:
        """The document, and whether it has an `Ambiguous`."""
        if isinstance(text, bytes) and not text.startswith((b"\xff\xfe", b"\xfe\xff")):
            utf8_text(text)
        loader = _Loader(text, self)
        try:
            root = loader.get_single_node()
        except (DecodeError, UnicodeEncodeError):
            raise
        except (ValueError, OverflowError) as error:
            # From the pure Python scanner, for an escape beyond Unicode.
            raise DecodeError(str(error)) from None
        finally:
            loader.dispose()
        if root is None:
            return None, False
        if b"*" in text if isinstance(text, bytes) else "*" in text:
            _measure(root, self._refuses_cycles)
        return loader.construct_document(root), bool(loader.ambiguities)
