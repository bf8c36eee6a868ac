"""Races tercel against its peers. Ratios are the fastest peer's time over tercel's."""

import argparse
import platform
from collections.abc import Callable
from pathlib import Path

import allocating
import arrays
import blobs
import chart
import cluster
import command
import costs
import documents
import everyday
import everyday_decoding
import generated
import limits
import models
import msgpack_drop_in
import peaks
import refusals
import routes
import selecting
import startup
import streams
import structs
import tables
import tercel
import tiny
import typed
from race import describe_setup, parse_choices, results

PEERS = ["orjson", "ssrjson", "msgspec", "ormsgpack", "msgpack", "cbor2", "pymongo", "ijson"]
WIDE = ["wide-json", "wide-compact", "indented", "tiny"]
EVERYDAY = ["everyday", "everyday-decode", "few-fields", "errors"]
GROUPS = {"wide": WIDE, "main": ["json", "compact", *WIDE, "typed", *EVERYDAY]}


def main() -> None:
    suites: dict[str, Callable[[], None]] = {
        "json": lambda: documents.race_json(read(), args.seconds),
        "compact": lambda: documents.race_compact(read(), args.seconds),
        "wide-json": lambda: documents.race_json(wide(), args.seconds, "Generated JSON"),
        "wide-compact": lambda: documents.race_compact(
            wide(), args.seconds, "Generated MessagePack and CBOR"
        ),
        "indented": lambda: documents.race_indented(generated.indented_documents(), args.seconds),
        "tiny": lambda: tiny.race_tiny(args.seconds),
        "allocating": lambda: allocating.race_allocating(read(), args.seconds),
        "few-fields": lambda: selecting.race_few_fields(read(), args.seconds),
        "one-value": lambda: selecting.race_one_value(read(), args.seconds),
        "partial": lambda: selecting.race_partial(read(), args.seconds),
        "drop-ins": lambda: documents.race_drop_ins(read(), args.seconds),
        "msgpack-drop-in": lambda: msgpack_drop_in.race_msgpack_drop_in(read(), args.seconds),
        "import": lambda: startup.race_imports(args.seconds),
        "dask": lambda: cluster.race_dask(args.seconds),
        "bson": lambda: documents.race_bson(read(), args.seconds),
        "typed": lambda: typed.race_typed(args.folder, args.seconds),
        "everyday": lambda: everyday.race_everyday(args.seconds),
        "everyday-decode": lambda: everyday_decoding.race_everyday_decoding(args.seconds),
        "models": lambda: models.race_models(args.seconds),
        "models-encode": lambda: everyday.race_models(args.seconds),
        "errors": lambda: refusals.race_errors(args.seconds),
        "fastapi": lambda: routes.race_routes(args.seconds),
        "structs": lambda: structs.race_operations(args.seconds),
        "arrays": lambda: arrays.race_arrays(args.seconds),
        "bon8": lambda: documents.race_bon8(read(), args.seconds),
        "blobs": lambda: blobs.race_blobs(args.seconds),
        "buffers": lambda: blobs.race_buffers(args.seconds),
        "streams": lambda: streams.race_streams(read(), args.seconds),
        "convert": lambda: command.race_convert(args.seconds),
        "tables": lambda: tables.race_tables(args.seconds),
        "table-memory": tables.measure_table_memory,
        "stream-paths": lambda: streams.measure_paths(args.megabytes),
        "stream-memory": lambda: streams.measure_streams(args.megabytes),
        "peak-memory": lambda: peaks.measure_peaks(wide() | (read() if args.case else {})),
        "refusals": limits.measure_refusals,
        "costs": costs.measure_costs,
        "signals": costs.measure_signal_waits,
        "growth": lambda: limits.measure_growth(args.seconds),
        "threads": lambda: limits.measure_threads(args.seconds),
        "memory": blobs.measure_kept_results,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", nargs="?", type=Path, default=documents.CORPUS, help="of JSON files"
    )
    parser.add_argument(
        "--only", action="append", choices=[*suites, *GROUPS], help="run just this suite"
    )
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="draw the figures there")
    parser.add_argument(
        "--megabytes", type=int, nargs="+", default=[40], help="the sizes for stream-*"
    )
    args = parse_choices(parser, ["encode", "fresh", "again", "decode"])
    wide = generated.documents

    def read() -> dict[str, list[bytes]]:
        if not args.folder.is_dir():
            parser.error(f"{args.folder} is not a folder; give one that has JSON files")
        return documents.read_documents(args.folder)

    describe_setup(PEERS)
    for name in args.only or suites:
        for suite in GROUPS.get(name, [name]):
            suites[suite]()
    if args.chart:
        setup = f"CPython {platform.python_version()}, {tercel.build_info()['simd']}"
        args.chart.write_text(chart.draw(results, f"{setup}; encoding fresh objects"), "utf-8")


if __name__ == "__main__":
    main()
