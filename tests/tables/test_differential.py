"""`load_batches` against `load_iter`, on random types, records and damage."""

import random

import pytest

import tercel
from support.tables import check_against_load_iter, random_model

pytest.importorskip("pyarrow")
pytestmark = pytest.mark.usefixtures("small_blocks")


def messages_of(fmt, rng, shape, count):
    messages = [fmt.encode(shape.value(rng)) for _ in range(count)]
    if fmt.name != "json":
        return messages
    if rng.random() < 0.3:
        messages = [tercel.json.format(message, indent=0) for message in messages]
    return [message + rng.choice([b"\n"] * 9 + [b"\r\n", b"\n\n", b" \n"]) for message in messages]


def damaged(rng, messages):
    for _ in range(rng.randint(1, 4)):
        index = rng.randrange(len(messages))
        message = messages[index]
        at = rng.randrange(len(message))
        messages[index] = rng.choice(
            [
                message[:at] + bytes([rng.randrange(256)]) + message[at + 1 :],
                message[:at] + message[-1:],
                message[:at] + b"\n" + message[at:],
                message[:-1] or message,
                message[:at] + message,
            ]
        )
    return messages


def check_all(cases, least_rows, least_errors):
    counts = [count for count in cases if count]
    assert sum(rows for rows, _ in counts) > least_rows
    assert sum(errors for _, errors in counts) > least_errors


def test_random_types(fmt):
    def case(seed):
        rng = random.Random(seed)
        shape = random_model(rng)
        options = rng.choice(
            [{}, {}, {"strict": False}, {"duplicate_keys": "error"}, {"max_depth": 2}]
        )
        data = b"".join(messages_of(fmt, rng, shape, 60))
        return check_against_load_iter(fmt.module, [data], shape, threads=1 + seed % 3, **options)

    check_all(map(case, range(60)), 1200, 600)


def test_damaged_streams(fmt):
    def case(seed):
        rng = random.Random(1000 + seed)
        shape = random_model(rng, 1)
        data = b"".join(damaged(rng, messages_of(fmt, rng, shape, 60)))
        size = rng.choice([13, 500, len(data)])
        chunks = [data[start : start + size] for start in range(0, len(data), size)]
        options = rng.choice(
            [{}, {"max_size": 70}, {"errors": "replace"}, {"all_errors": True}]
            + [{"lines": True}] * 2 * (fmt.name == "json")
        )
        return check_against_load_iter(fmt.module, chunks, shape, seed % 5 > 0, 7, **options)

    check_all(map(case, range(60)), 400, 150)


def test_the_items_of_an_array(fmt):
    def case(seed):
        rng = random.Random(2000 + seed)
        shape = random_model(rng)
        data = fmt.encode({"before": 1, "rows": [shape.value(rng) for _ in range(30)]})
        return check_against_load_iter(fmt.module, [data], shape, at="$.rows")

    check_all(map(case, range(20)), 200, 50)


def test_a_line_with_several_matches_is_refused_whole():
    def case(seed):
        rng = random.Random(4000 + seed)
        shape = random_model(rng, 0)
        lines = [tercel.json.encode([shape.value(rng), shape.value(rng)]) for _ in range(30)]
        return check_against_load_iter(
            tercel.json, [b"\n".join(lines)], shape, at="$[*]", lines=True
        )

    check_all(map(case, range(10)), 100, 20)


def test_json_that_is_not_one_record_to_a_line():
    def case(seed):
        rng = random.Random(3000 + seed)
        shape = random_model(rng)
        texts = [tercel.json.encode(shape.value(rng)) for _ in range(40)]
        # A line inside one record may look like another.
        texts[seed] = b'{"?":\n%s\n,"??":[\n%s\n]}' % (texts[0], texts[1])
        texts[-seed] = tercel.json.format(texts[2])
        data = b"".join(text + rng.choice([b"\n", b"\n", b"\n", b" ", b""]) for text in texts)
        return check_against_load_iter(tercel.json, [data], shape, lines=seed % 3 == 0)

    check_all(map(case, range(20)), 200, 50)
