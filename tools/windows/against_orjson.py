"""Runs the JSON race of bench/run.py, and then gives the ratios to orjson alone."""

import statistics
import sys
from importlib import import_module
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "bench"))
sys.argv += ["--only", "json"]
import_module("run").main()

print("\norjson's time over tercel's")
for title, cases in import_module("race").results.items():
    ratios = [times["orjson"] / times["tercel"] for times in cases.values()]
    mean = statistics.geometric_mean(ratios)
    print(f"{title}: {mean:.2f}x (geometric mean), lowest {min(ratios):.2f}x")
