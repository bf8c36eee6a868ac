"""Values, exception classes and messages against msgspec's. TERCEL_SEEDS asks for a longer run."""

import datetime as dt
import gc
import json
import os
import random
import uuid
from decimal import Decimal

import pytest

import tercel
from support.child import call_in_child
from support.typed_cases import Cases, dec_hook, outcome, with_attributes

SEEDS = range(int(os.environ.get("TERCEL_SEEDS", "250")))


def as_sent(msgspec, route, value):
    if route in ("json", "msgpack"):
        return getattr(msgspec, route).encode(value)
    return with_attributes(value) if route == "attributes" else value


def decoded(library, route, message, annotation, options):
    if route in ("json", "msgpack"):
        return outcome(getattr(library, route).decode, message, type=annotation, **options)
    return outcome(library.convert, message, annotation, **options)


ROUTES = {
    "json": {},
    "msgpack": {},
    "convert": {},
    "attributes": {"from_attributes": True},
    "text_keys": {"str_keys": True, "builtin_types": (dt.datetime, dt.date, bytes, Decimal)},
}


def is_known(route, got, wanted):
    """Whether this is a difference that the docs list."""
    if route == "json" and "`array` of at most length" in wanted:
        return got.startswith(wanted + " - at ")
    return False


def compare_generated_types():
    """msgspec 0.22 crashes when the collector visits some constrained types, so it never runs."""
    import msgspec

    gc.disable()
    differences, valid, invalid = [], 0, 0
    for seed in SEEDS:
        ours, theirs = (Cases(lib, random.Random(seed)).any(3) for lib in (tercel, msgspec))
        rng = random.Random(seed)
        for route, given in list(ROUTES.items()) * 6:
            options = {"strict": rng.random() < 0.6, "dec_hook": dec_hook, **given}
            message = as_sent(msgspec, route, ours.sample(rng))
            got = decoded(tercel, route, message, ours.annotation, options)
            wanted = decoded(msgspec, route, message, theirs.annotation, options)
            if got != wanted and not is_known(route, got, wanted):
                differences.append((seed, route, options["strict"], got, wanted, message))
            failed = str(wanted).startswith("ValidationError")
            valid, invalid = valid + (not failed), invalid + failed
    print(json.dumps([valid, invalid, [str(d)[:400] for d in differences]]), flush=True)
    os._exit(0)


def test_generated_types(msgspec):
    valid, invalid, differences = json.loads(
        call_in_child(compare_generated_types, memory_mib=2048)
    )
    assert not differences, f"{len(differences)} differ:\n" + "\n".join(differences[:40])
    assert min(valid, invalid) > len(SEEDS) * 5


GRAMMARS = {
    dt.datetime: [
        "2024-02-29T23:59:59.9999995+23:59",
        "1900-02-28 00:00:00z",
        "9999-12-31t23:59:59",
    ],
    dt.date: ["2000-02-29", "0001-01-31"],
    dt.time: ["23:59:59.123456789-0130", "00:00:00Z"],
    dt.timedelta: ["-P12DT3H4M5.678S", "P999999999D", "PT0.5H", "+p1.00000000001d", "P1Y2M3W"],
    uuid.UUID: ["c9eebb2c-f2d4-4649-93CF-0b2a2ed4f6b1", "00" * 16],
    bytes: ["YQ==", "YWI=", "AZaz09+/AAAA"],
    Decimal: ["-1.50e+3", "Infinity"],
    int: ["-12", "1.0e2", "18446744073709551616"],
    float: ["-1.5e-3", "-inf", "NaN"],
    bool: ["true", "0", "False"],
}


def mutated(rng, text):
    alphabet = text + "0123456789:.-+TZPDHMSYW= /@G`gé"
    for _ in range(rng.randint(0, 2)):
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice(["", rng.choice(alphabet)]) + text[at + rng.randint(0, 1) :]
    return text


@pytest.mark.parametrize("annotation", GRAMMARS, ids=lambda cls: cls.__name__)
def test_text_grammars(msgspec, annotation):
    rng = random.Random(1)
    differences = []
    for _ in range(len(SEEDS) * 6):
        text = mutated(rng, rng.choice(GRAMMARS[annotation]))
        strict = annotation not in (int, float, bool) and rng.random() < 0.8
        got, wanted = (
            outcome(m.convert, text, annotation, strict=strict) for m in (tercel, msgspec)
        )
        if got != wanted:
            differences.append((text, strict, got, wanted))
    assert not differences, "\n".join(map(str, differences[:12]))


@pytest.mark.parametrize("annotation", [dt.datetime, dt.timedelta], ids=lambda cls: cls.__name__)
def test_numbers_as_times(msgspec, annotation):
    rng = random.Random(2)
    for _ in range(len(SEEDS) * 4):
        number = rng.choice([-1, 1]) * round(10 ** rng.uniform(-7, 15), rng.choice([None, 7, 12]))
        got, wanted = (
            outcome(m.convert, number, annotation, strict=False) for m in (tercel, msgspec)
        )
        assert got == wanted, number
