"""Record the installed tercel in tests/released/VERSION, which every later build is held to.

Usage: python tools/record_release.py

Run it on the oldest supported Python, with the `test` and `integrations` groups installed.
"""

import base64
import importlib
import json
import pickle
import sys
from pathlib import Path
from typing import Any

import tercel

TESTS = Path(__file__).resolve().parent.parent / "tests"
sys.path.insert(0, str(TESTS))
interface = importlib.import_module("released.interface")
samples = importlib.import_module("released.samples")


def pickled(value: object, pickler: Any = pickle) -> str:
    return base64.b64encode(pickler.dumps(value)).decode()


def pickles() -> dict[str, Any]:
    return {
        # These come first: importing Dask makes every error's pickle need tblib.
        "errors": {
            name: {"pickle": pickled(error), "facts": samples.error_facts(error)}
            for name, error in samples.errors().items()
        },
        "references": {
            module: {name: pickled(value) for name, value in found.items()}
            for module, found in samples.all_references().items()
        },
        "values": {name: pickled(value) for name, value in samples.values().items()},
        "coders": {name: pickled(pair) for name, pair in samples.coders().items()},
        "by value": pickled(samples.local_instance(), importlib.import_module("cloudpickle")),
    }


def write_json(path: Path, value: object) -> None:
    path.write_text(json.dumps(value, indent=1) + "\n", encoding="utf-8")


def main() -> None:
    folder = TESTS / "released" / tercel.__version__
    if folder.exists():
        sys.exit(f"{folder} exists. A release is recorded once: raise the version first.")
    stored = pickles()
    modules = {name: interface.describe_module(name) for name in interface.public_modules()}
    described = {"modules": modules, "commands": interface.describe_commands()}
    folder.mkdir()
    write_json(folder / "interface.json", described)
    write_json(folder / "pickles.json", stored)
    for name in samples.FORMATS:
        (folder / f"message.{name}").write_bytes(getattr(tercel, name).encode(samples.order()))
    for name in samples.STREAMING_FORMATS:
        for suffix in samples.COMPRESSIONS:
            getattr(tercel, name).dump_iter(samples.log(), folder / f"log.{name}.{suffix}")


if __name__ == "__main__":
    main()
