"""Follow the tutorial as a new user would, with only a wheel: check_tutorial.py WHEEL.

The tutorial's own commands make the environment and install the extras that it names. The wheel
takes the place of the clone. Run this with the Python that the wheel is for.
"""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import run_examples

TUTORIAL = Path(__file__).resolve().parents[1] / "docs" / "tutorial.md"
CLONE = "/path/to/tercel"


def main(wheel: Path) -> int:
    (setup,) = [block.text for block in run_examples.blocks(TUTORIAL) if block.language == "sh"]
    assert CLONE in setup, "the tutorial no longer installs from a clone"
    script = [
        setup.replace(CLONE, "$WHEEL"),
        """python -c 'import os, tercel; assert tercel.__file__.startswith(os.getcwd())'""",
        shlex.join(["python", run_examples.__file__, str(TUTORIAL)]),
    ]
    environment = {key: value for key, value in os.environ.items() if not key.startswith("PYTHON")}
    environment["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment["WHEEL"] = str(wheel.resolve(strict=True))
    with tempfile.TemporaryDirectory() as folder:
        command = ["bash", "-ec", "\n".join(script)]
        return subprocess.run(command, cwd=folder, env=environment).returncode


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1])))
