"""Fractions of a second and the numbers of durations, which are read eight digits at a time."""

import random
from datetime import datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal

import pytest

import tercel


def micros(seconds):
    return int((Decimal(seconds) * 10**6).quantize(1, ROUND_HALF_UP))


@pytest.mark.parametrize("places", range(1, 19))
def test_a_fraction_of_any_length_is_rounded(places):
    rng = random.Random(places)
    for _ in range(200):
        digits = "".join(rng.choices("0123456789" if rng.random() < 0.5 else "0459", k=places))
        whole = "".join(rng.choices("0123456789", k=rng.randint(1, 12)))
        zone = rng.choice(["", "Z", "+05:30"])
        start = datetime.fromisoformat(f"2024-01-01T01:02:03{zone}")
        expected = start + timedelta(microseconds=micros(f"0.{digits}"))
        assert tercel.convert(f"2024-01-01T01:02:03.{digits}{zone}", datetime) == expected
        assert tercel.convert(f"01:02:03.{digits}{zone}", time) == expected.timetz()
        length = timedelta(microseconds=micros(f"{whole}.{digits}"))
        assert tercel.convert(f"PT{whole}.{digits}S", timedelta) == length
        assert tercel.convert(f"-PT{whole}.{digits}S", timedelta) == -length
        days = f"{whole[:5]}.{digits[:11]}"
        assert tercel.convert(f"P{days}D", timedelta) == timedelta(
            microseconds=micros(Decimal(days) * 86400)
        )


@pytest.mark.parametrize("stray", "/:éÿ\x00 ")
@pytest.mark.parametrize("before", range(10))
def test_no_other_character_counts_as_a_digit(stray, before):
    digits = "1" * before + stray + "1"
    for text, cls in (f"01:02:03.{digits}", time), (f"PT{digits}S", timedelta):
        with pytest.raises(tercel.ValidationError):
            tercel.convert(text, cls)
