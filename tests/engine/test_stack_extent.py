"""What the core takes for a thread's stack is the stack that the thread has."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from support.shared import ROOT


@pytest.mark.skipif(sys.platform == "win32", reason="the program uses fork and POSIX threads")
def test_each_kind_of_thread_can_use_its_stack_and_no_more(tmp_path):
    program = tmp_path / "stack_extent"
    compiler = [*shlex.split(os.environ.get("CC", "cc")), "-D_GNU_SOURCE", "-pthread"]
    sources = [Path(__file__).with_name("stack_extent.c"), ROOT / "src/base/stack.c"]
    # A sanitizer's runtime is for neither the compiler nor this program.
    env = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    subprocess.run([*compiler, f"-I{ROOT / 'src'}", *sources, "-o", program], env=env, check=True)
    subprocess.run([program], env=env, check=True, timeout=60)
