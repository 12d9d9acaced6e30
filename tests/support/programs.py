"""Where the programs under test are."""

import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from tests.support import faults

ROOT = Path(__file__).parents[2]
UNSTUCK = shutil.which("unstuck", path=sysconfig.get_path("scripts"))


def npm_program(name):
    """The path of a pinned npm program. Skips the test where `make test` couldn't install it."""
    program = shutil.which(name, path=ROOT / "tests/node/node_modules/.bin")
    if not (program and shutil.which("node")):
        pytest.skip(f"{name} needs Node.js and npm; install them and run `make test`")
    return program


def unstuck(*arguments, **options):
    """Run the installed command to its end."""
    options = {"capture_output": True, "encoding": "utf-8", "timeout": 60, **options}
    result = subprocess.run([UNSTUCK, *map(str, arguments)], **options)
    faults.look_in(result.stderr)
    return result
