"""The standard library's compressors, as oracles for tercel's use of them."""

import sys

import pytest

EXTENSIONS = {"gzip": "gz", "bz2": "bz2", "xz": "xz", "zstd": "zst"}


def module_of(compression):
    """The module with `compress` and `decompress`. Skips the test if it is missing."""
    zstd = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
    return pytest.importorskip({"xz": "lzma", "zstd": zstd}.get(compression, compression))
