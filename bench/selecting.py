"""Races on reading only part of a message: a few fields, one value, and input that is cut off."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from types import ModuleType
from typing import Any

import tercel
from documents import Documents, constant
from generated import compact
from race import Runner, Table, race, wanted
from typed import make_orders

Steps = list[str | int]


def wide_rows() -> list[dict[str, Any]]:
    """Flat records of 40 columns, as an export of a table has them."""
    kinds: list[Callable[[int], Any]] = [
        lambda n: n * 7919 % 100_000,
        lambda n: f"value {n * 31 % 977}",
        lambda n: n % 3 == 0,
        lambda n: n * 37 % 10_000 / 100,
        lambda n: None if n % 4 else f"https://example.com/items/{n}/description",
    ]
    return [{f"column_{i}": kinds[i % 5](row + i) for i in range(40)} for row in range(500)]


def records_in(value: Any) -> list[dict[str, Any]]:
    """The largest run of objects with several keys that is the value or lies directly in it."""
    inner = list(value.values()) if isinstance(value, dict) else []
    runs = [
        list(run.values()) if isinstance(run, dict) else run
        for run in [value, *inner]
        if isinstance(run, dict | list) and len(run) > 9
    ]
    runs = [run for run in runs if all(isinstance(row, dict) and len(row) > 5 for row in run)]
    return max(runs, key=lambda run: len(compact(run)), default=[])


def record_sets(documents: Documents) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    for case, messages in documents.items():
        if records := records_in(json.loads(messages[0])):
            yield case, records
    if wanted("orders"):
        yield "orders", make_orders(500)
    if wanted("wide rows"):
        yield "wide rows", wide_rows()


def three_fields(library: ModuleType, records: Sequence[dict[str, Any]]) -> Any:
    """A list of the first, the middle and the last of the fields that always hold a scalar."""
    keys = [
        key
        for key in records[0]
        if not any(isinstance(row.get(key, []), dict | list) for row in records)
    ]
    chosen = dict.fromkeys([keys[0], keys[len(keys) // 2], keys[-1]])
    names = {f"field{i}": key for i, key in enumerate(chosen)}
    return list[library.defstruct("Few", list(names), rename=names)]  # type: ignore[misc]


def race_few_fields(documents: Documents, seconds: float) -> None:
    import msgspec

    sets = list(record_sets(documents))
    for name, rival in {"json": "json", "msgpack": "msgpack", "cbor": "msgpack"}.items():
        table = Table(f"A few fields of large records, {name}")
        for case, records in sets:
            runners, results = {}, []
            for library, module in (
                (tercel, getattr(tercel, name)),
                (msgspec, getattr(msgspec, rival)),
            ):
                decode = module.Decoder(three_fields(library, records)).decode
                message = module.encode(records)
                results.append(library.to_builtins(decode(message)))
                runners[library.__name__] = Runner(decode, constant([message]))
            if results[0] != results[1]:
                raise SystemExit(f"tercel and msgspec disagree about {case}")
            table.add(case, race(runners, seconds))
        table.summarize()


def middle_of(value: Any) -> tuple[Steps, Any]:
    """The scalar or empty container that holds the middle byte of the compact message."""
    steps: Steps = []
    offset = len(compact(value)) // 2
    while isinstance(value, dict | list) and value:
        entries = value.items() if isinstance(value, dict) else enumerate(value)
        for step, inner in entries:
            size = len(compact(inner)) + 1 + (len(step) + 3 if isinstance(step, str) else 0)
            if offset < size:
                break
            offset -= size
        steps.append(step)
        value = inner
    return steps, value


def race_one_value(documents: Documents, seconds: float) -> None:
    import simdjson  # type: ignore[import-not-found, unused-ignore]

    table = Table("One value from the middle")
    parser = simdjson.Parser()
    for case, messages in documents.items():
        # Lines are joined, so that every case is one document.
        message = messages[0] if len(messages) == 1 else b"[" + b",\n".join(messages) + b"]"
        steps, expected = middle_of(json.loads(message))
        pointer = "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in steps)

        def with_simdjson(data: bytes, pointer: str = pointer) -> Any:
            document: Any = parser.parse(data)
            value = document.at_pointer(pointer)
            if isinstance(value, simdjson.Array):
                return value.as_list()
            return value.as_dict() if isinstance(value, simdjson.Object) else value

        calls: dict[str, Callable[[bytes], Any]] = {
            "tercel": tercel.json.Decoder(at=pointer).decode,
            "pysimdjson": with_simdjson,
        }
        if any(call(message) != expected for call in calls.values()):
            raise SystemExit(f"a wrong result for {case}")
        inputs = constant([message])
        table.add(case, race({name: Runner(call, inputs) for name, call in calls.items()}, seconds))
    table.summarize()


def race_partial(documents: Documents, seconds: float) -> None:
    import jiter  # type: ignore[import-not-found, unused-ignore]

    table = Table("Partial JSON")
    calls: dict[str, Callable[[bytes], Any]] = {
        "tercel": partial(tercel.json.decode, partial=True),
        "jiter": partial(jiter.from_json, partial_mode="trailing-strings"),
    }
    cases = {case: messages[0] for case, messages in documents.items() if len(messages) == 1}
    if wanted("an answer"):
        cases["an answer"] = compact({"orders": make_orders(3)})
    for case, message in cases.items():
        # A short message is read as it grows. A cut just after a quote gives both the same result.
        ends = range(20, len(message), 20) if len(message) < 10_000 else [len(message) * 2 // 3]
        cuts = [message[: message.rindex(b'"', 0, end) + 1] for end in ends]
        cuts = [
            cut if len(cut) > end // 2 else message[:end]
            for cut, end in zip(cuts, ends, strict=True)
        ]
        for cut in cuts:
            if cut.endswith(b'"') and calls["tercel"](cut) != calls["jiter"](cut):
                raise SystemExit(f"tercel and jiter disagree about {case}")
        runners = {name: Runner(call, constant(cuts)) for name, call in calls.items()}
        table.add(case, race(runners, seconds), len(cuts))
    table.summarize()
