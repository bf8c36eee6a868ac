"""Keeps secrets out of the parsers' own messages, which quote the text that they refuse."""

import re
from typing import Any

# The parsers quote input only after a colon, or within quotes or brackets. The punctuation that
# they say they expected is their own.
_PUNCTUATION = r"""(?:'[^\w']{1,3}'|"'"|'<[a-z ]+>')"""
_OWN_WORDS = re.compile(rf"(?:[Ee]xpected {_PUNCTUATION}(?: or {_PUNCTUATION})?|[A-Za-z0-9 ,/-])*+")


def discreet(problem: str, type: Any) -> str:
    """A parser's sentence, cut where it may start to quote input, if the type has a secret."""
    own = _OWN_WORDS.match(problem)
    if type is Any or not own or own[0] == problem:
        return problem
    from .._introspect.describe import has_secret

    return f"{own[0].rstrip()} '***'".lstrip() if has_secret(type) else problem
