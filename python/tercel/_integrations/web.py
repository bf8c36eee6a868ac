"""What the web frameworks' modules share."""

import sys
from collections.abc import Callable
from typing import Any

from .. import json

Hook = Callable[[Any], Any]

_decode = json.Decoder(allow_nan=True).decode


class Unsupported(TypeError, NotImplementedError):
    """A hook's refusal to tercel, which may yet take the object, and a TypeError to its caller."""


def plain_type_error(refusal: Unsupported) -> TypeError:
    """What a caller gets for an object that nothing could encode."""
    error = TypeError(*refusal.args)
    for note in getattr(refusal, "__notes__", ()):
        error.add_note(note)
    return error


def dump_model(obj: Any) -> Any:
    """An `enc_hook` that takes a pydantic model as FastAPI does."""
    pydantic = sys.modules.get("pydantic")
    if pydantic and isinstance(obj, pydantic.BaseModel) and hasattr(obj, "model_dump"):
        return obj.model_dump(mode="json", by_alias=True)
    raise Unsupported(f"Object of type {type(obj).__name__} is not JSON serializable")


def default_or_ours(default: Hook, obj: Any) -> Any:
    """Calls a `default` of `json.dumps`. What that refuses becomes what `tercel.json` would write,
    and if tercel refuses too, the error is still the framework's."""
    try:
        return default(obj)
    except TypeError as error:
        refusals = [error]

    def hook(part: Any) -> Any:
        if part is not obj:
            try:
                return default(part)
            except TypeError as error:
                refusals.append(error)
        return dump_model(part)

    try:
        return _decode(json.encode(obj, enc_hook=hook, nan="literal"))
    except Unsupported:
        raise refusals[-1] from None
