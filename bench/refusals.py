"""Races raising and catching an error against msgspec, with and without reading it."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

import tercel
from documents import constant
from race import Runner, Table, race, wanted

CALLS = 2000
USER = {"id": 1, "name": "Ada", "role": "admin", "tags": ["a", "b"]}
INVALID = {
    "wrong type": USER | {"id": "one"},
    "missing field": {"id": 1, "name": "Ada"},
    "below a bound": USER | {"id": -1},
    "not a choice": USER | {"role": "king"},
    "inside a list": USER | {"tags": ["a", 2]},
}


def _user_class(package: Any) -> Any:
    fields = [
        ("id", Annotated[int, package.Meta(ge=0)]),
        ("name", str),
        ("role", Literal["admin", "guest"]),
        ("tags", list[str]),
    ]
    return package.defstruct("User", fields)


def _catcher(decode: Callable[[bytes], Any], caught: Any, reads: bool) -> Callable[[bytes], Any]:
    def catch(message: bytes) -> Any:
        try:
            decode(message)
        except caught as error:
            return str(error) if reads else None
        raise SystemExit(f"{message!r} was not refused")

    return catch


def _malformed(name: str) -> dict[str, bytes]:
    whole = getattr(tercel, name).encode(USER)
    stray = b"?" if name == "json" else b"\xc1"
    admin = whole.index(b"admin") - 1
    return {
        "stray byte": whole[:admin] + stray + whole[admin + 1 :],
        "truncated": whole[:-3],
        "trailing bytes": whole + stray,
    }


def race_errors(seconds: float) -> None:
    import msgspec

    for class_name in ("ValidationError", "DecodeError"):
        for reads in (False, True):
            table = Table(f"Raising and catching a {class_name}{', and its str' * reads}")
            for name in ("json", "msgpack"):
                is_typed = class_name == "ValidationError"
                encode = getattr(tercel, name).encode
                invalid = {case: encode(value) for case, value in INVALID.items()}
                for case, message in (invalid if is_typed else _malformed(name)).items():
                    if not wanted(case):
                        continue
                    runners = {}
                    for package in (tercel, msgspec):
                        annotation = _user_class(package) if is_typed else Any
                        decode = getattr(package, name).Decoder(annotation).decode
                        catch = _catcher(decode, getattr(package, class_name), reads)
                        runners[package.__name__] = Runner(catch, constant([message] * CALLS))
                    table.add(f"{name} {case}", race(runners, seconds), CALLS)
            table.summarize()
