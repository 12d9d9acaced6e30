"""The download of a standard server, by the real npm from a package on disk."""

import json
import os
import shutil
import subprocess
import sys
import tarfile

import pytest

from tests.setup.samples import save

pytestmark = pytest.mark.skipif(not shutil.which("npm"), reason="needs Node.js and npm")
SCRIPT = """#!/usr/bin/env node
console.log(JSON.stringify([process.cwd(), process.argv.slice(2), Object.keys(process.env)]));
"""


@pytest.fixture
def package(tmp_path):
    manifest = {"name": "probe", "version": "1.0.0", "bin": {"probe": "probe.js"}}
    save(tmp_path / "package", {"package.json": json.dumps(manifest), "probe.js": SCRIPT})
    with tarfile.open(tmp_path / "probe.tgz", "w:gz") as archive:
        archive.add(tmp_path / "package", "package")
    return tmp_path / "probe.tgz"


def start(package, project):
    command = [sys.executable, "-m", "unstuck.setup.npm_runner", package, "probe", "a b"]
    variables = {name: os.environ[name] for name in ("HOME", "PATH")}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, cwd=project, env=variables, **pipes)


def test_it_runs_in_a_project_that_forbids_npm_and_downloads_once(package, project):
    manifest = {"devEngines": {"packageManager": {"name": "pnpm"}}}
    save(project, {"package.json": json.dumps(manifest), ".npmrc": "dry-run=true"})
    at_once = [start(package, project) for _ in range(2)]
    outputs = [process.communicate(timeout=120)[0] for process in at_once]
    package.unlink()
    outputs.append(start(package, project).communicate(timeout=60)[0])

    for folder, arguments, variables in map(json.loads, outputs):
        assert (folder, arguments) == (str(project), ["a b"])
        assert [name for name in variables if name.startswith("npm_")] == []


def test_a_failed_download_says_so_and_is_tried_again(package, project):
    hidden = package.rename(package.with_name("hidden"))
    output, errors = start(package, project).communicate(timeout=120)
    assert (output, errors.splitlines()[-1]) == ("", f"`npm install {package}` failed")
    hidden.rename(package)
    assert "a b" in start(package, project).communicate(timeout=120)[0]
