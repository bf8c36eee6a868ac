"""The wording of an error's notes and of its excerpt. A note quotes no input but keys."""

from __future__ import annotations

from . import DecodeError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .lazy import Facts, Steps

# The kinds of step in a path, as in src/io/fault.h.
INDEX, VALUE, FIELD, KEY = range(4)

_SHOWN_STEPS = 24
_SHOWN_KEY = 60
_SHOWN_CHOICES = 50
_SHOWN_FIELD = 200  # TC_SHOWN_VALUE in src/io/message.h


def _spell_key(key: object) -> str:
    if isinstance(key, str) and len(key) <= _SHOWN_KEY and key.isidentifier():
        return "." + key
    try:
        text = repr(key[: _SHOWN_KEY + 1] if isinstance(key, str | bytes) else key)
    except MemoryError:
        raise
    except Exception:
        text = f"<{type(key).__name__}>"
    return f"[{text}]" if len(text) <= _SHOWN_KEY else f"[{text[:_SHOWN_KEY]}...]"


def full_path(steps: Steps) -> str:
    """The path with its keys, for notes."""
    shown = steps[::-1][:_SHOWN_STEPS]
    text = ""
    for kind, label in shown:
        text += " (in a key)" if kind == KEY else _spell_key(label)
    hidden = len(steps) - len(shown)
    return f"`${text}`" + (f" and {hidden} more levels down" if hidden else "")


def spelled_path(facts: Facts) -> str:
    return full_path(steps) if (steps := facts.steps) else ""


def message_path(steps: Steps) -> str:
    """The end of a ValidationError's message. Frameworks parse it, and it has no keys of dicts."""
    text, prefix = "", ""
    for kind, label in reversed(steps):
        if kind == KEY:
            prefix = "`key` in "
            break
        if kind == FIELD and isinstance(label, str):
            text += "." + label[:_SHOWN_FIELD] + "..." * (len(label) > _SHOWN_FIELD)
        else:
            text += f"[{label}]" if kind == INDEX else "[...]"
    return f" - at {prefix}`${text}`" if steps else ""


def path(steps: Steps) -> tuple[Any, ...]:
    return tuple([label for kind, label in steps[::-1] if kind != KEY or label is not None])


def _printable(text: bytes) -> str:
    shown = text.decode(errors="replace")
    if shown.isprintable():
        return shown
    return "".join([c if c.isprintable() else "\ufffd" for c in shown])


def _likely_cause(pos: int, rest: bytes) -> str | None:
    """What commonly stands where JSON goes wrong."""
    if pos == 0 and rest.startswith(b"\xef\xbb\xbf"):
        return "The input starts with a byte-order mark."
    if pos <= 1 and (rest.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0" in rest[:2]):
        return "The input looks like UTF-16 or UTF-32; JSON is read as UTF-8."
    if pos == 0 and rest.startswith(b"\x1f\x8b"):
        return "The input is compressed with gzip."
    if rest.startswith((b"//", b"/*")):
        return "JSON has no comments; `comments=True` accepts them."
    if rest.startswith(b"#"):
        return "JSON has no comments."
    if rest.startswith((b"'", "\u201c".encode(), "\u201e".encode())):
        return "JSON strings take plain double quotes."
    if rest.startswith(b"```"):
        return "This is the fence of a Markdown code block."
    if rest.startswith("\xa0".encode()):
        return "A no-break space is not white space in JSON."
    if rest.startswith((b"NaN", b"Infinity")):
        return "NaN and Infinity are not JSON; `allow_nan=True` accepts them."
    return None


def hint(error: DecodeError, facts: Facts) -> str:
    """A sentence on why text is malformed, if there is a likely reason."""
    if not facts.line:
        return ""
    if isinstance(error, UnicodeDecodeError):
        return "The text is not UTF-8; it may be in a legacy encoding."
    if type(error) is not DecodeError:
        return ""
    message, rest = str(error), facts.text[1]
    if "malformed: trailing characters" in message and rest.startswith((b"{", b"[")):
        return "Another value follows; `load_iter` and `decode_lines` read JSON Lines."
    if "malformed: trailing comma" in message:
        return "JSON has no comma there; `trailing_commas=True` accepts it."
    return _likely_cause(facts.position, rest) or ""


def excerpt(facts: Facts) -> str | None:
    """The text around the position, and under it a line that points there."""
    if not facts.line:
        return None
    before, after = facts.text
    left, right = _printable(before), _printable(after.partition(b"\n")[0].rstrip(b"\r"))
    return f"{left}{right}\n{' ' * len(left)}^"


def place_note(error: DecodeError) -> str:
    parts = [
        error._spelled_path,
        f"record {error.record}" if error.record else "",
        f"byte {error.pos}" if error.pos is not None else "",
        f"line {error.lineno}, column {error.colno}" if error.lineno else "",
    ]
    where = ", ".join(filter(None, parts))
    return f"at {where}\n{error._hint}".rstrip("\n") if where else ""


def _choices_note(members: dict[Any, Any]) -> str:
    shown = [repr(value) for _, value in zip(range(_SHOWN_CHOICES), members, strict=False)]
    hidden = len(members) - len(shown)
    return f"allowed values: {', '.join(shown)}" + (f" and {hidden} more" if hidden else "")


def _listing(title: str, items: list[str]) -> str:
    return "\n  - ".join([title, *items]) if items else ""


def notes(error: DecodeError, facts: Facts) -> list[str]:
    # The paths of the members of an untagged union start at the union.
    reasons = [f"{why}{message_path(its.steps if its else [])}" for why, its in facts.reasons or ()]
    worded = [
        "" if facts.choices is None else _choices_note(facts.choices),
        _listing("its members say, in turn:", reasons),
        place_note(error),
        _listing("other errors:", [str(other) for other in error._others]),
    ]
    return [note for note in worded if note]


def locate_in_object(error: BaseException, facts: Facts) -> None:
    """An encoding error gets its note at once, since the keys are the caller's own objects."""
    error.add_note(f"at {full_path(facts.steps)}")
