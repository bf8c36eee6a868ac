"""Errors of a decoder that a validator or a codec has called."""

from . import DecodeError, Invalid, ValidationError, with_others


def as_invalid(error: DecodeError) -> list[Invalid]:
    """Each error in it, with a path that the outer decoder can add to that of its own value."""
    refusals = []
    for each in with_others(error):
        if isinstance(each, ValidationError):
            refusal = Invalid(str(each).partition(" - at `")[0], each.code, each.path)
            vars(refusal)["context"] = each.context
        else:
            refusal = Invalid(str(each))
        refusal.__cause__ = each
        refusals.append(refusal)
    return refusals
