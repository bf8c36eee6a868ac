"""What driver.c calls first: it loads the built-in core, and returns the function to fuzz."""

import gc
import os
import sys
from importlib import import_module
from importlib.machinery import BuiltinImporter

# The fuzzers that have a module of their own. The others are named after a format.
MODULES = {
    "json": "json_text",
    "tags": "cbor_tags",
    "tables": "tables",
    "encoders": "encoders",
    "drop-in": "msgpack_drop_in",
}


class BuiltinCore:
    """CPython 3.11 looks for built-in modules only at the top level."""

    @staticmethod
    def find_spec(name, path, target=None):
        return BuiltinImporter.find_spec(name) if name == "tercel._core" else None


def start(switch, peak_memory):
    sys.meta_path.insert(0, BuiltinCore)
    # The checks walk values that are as deep as tercel allows.
    sys.setrecursionlimit(5000)
    from properties import Variants, budget

    from support.formats import BY_NAME

    budget.peak_memory = peak_memory
    assert budget.would_refuse(bytearray, 2 * budget.FIXED_BYTES), "the heap is not watched"
    name, variants = os.environ["TERCEL_FUZZER"], Variants(switch)
    if name in MODULES:
        target = import_module(MODULES[name]).Target(variants)
    else:
        target = import_module("decoders").Target(variants, BY_NAME[name])
    if folder := os.environ.get("TERCEL_FUZZ_SEEDS"):
        for number, seed in enumerate(target.seeds()):
            with open(os.path.join(folder, str(number)), "wb") as file:
                file.write(seed)
    # A full collection drops the plans, which are slow to compile again.
    gc.set_threshold(700, 10, 2000)
    return target.check
