"""If unstuck breaks, the user loses the gate and nothing else."""

import json
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.setup.samples import command_of, load, save, servers_in
from tests.support.programs import UNSTUCK
from unstuck.clients.self_test import is_denial, scratch_loop
from unstuck.settings.locations import locate
from unstuck.setup.own_files import launcher_path

AWKWARD = 'it\'s a "place" $HOME é'
# Tells whether it is the very process that the client started, and echoes its input.
SERVER = ["sh", "-c", 'echo "$$ $1"; exec cat', "server", AWKWARD]
SYSTEM_PATH = "/usr/bin:/bin"


@pytest.fixture
def python(tmp_path, monkeypatch):
    """The interpreter of an environment that a test may break."""
    folder = tmp_path / AWKWARD / "environment"
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    ours = sysconfig.get_path("purelib")
    (packages / "ours.pth").write_text(f"import site; site.addsitedir({ours!r})")
    monkeypatch.setattr(sys, "executable", str(folder / "bin/python"))
    monkeypatch.setenv("XDG_DATA_HOME", str(folder.parent))
    monkeypatch.setenv("PATH", SYSTEM_PATH)
    return folder / "bin/python"


def break_interpreter(python):
    python.unlink()
    python.write_text("#!/bin/sh\necho 'Fatal Python error' >&2; exit 1")
    python.chmod(0o755)


def shadow(name):
    def break_package(python):
        (packages,) = python.parents[1].glob("lib/*/site-packages")
        (packages / f"{name}.py").write_text("raise ImportError('half upgraded')")

    return break_package


BREAKAGES = {
    "environment deleted": lambda python: shutil.rmtree(python.parents[1]),
    "interpreter broken": break_interpreter,
    "package broken": shadow("unstuck"),
    "dependency broken": shadow("click"),
    "config wrong": lambda python: Path(locate().config).write_text("[gate]\nmode = 3"),
    "config deleted": lambda python: os.remove(locate().config),
}


def install(run, folder, name, *options):
    entry = {"command": SERVER[0], "args": SERVER[1:]}
    path = save(folder, {name: json.dumps({"mcpServers": {"echo": entry}})})
    run("install", "copilot", *options)
    (hooks,) = folder.glob(".*/hooks/unstuck.json")
    return command_of(servers_in(path)["echo"]), load(hooks)["hooks"]["preToolUse"][0]["command"]


def run_hook(line, payload):
    options = {"capture_output": True, "text": True, "timeout": 60}
    return subprocess.run(line, shell=True, input=json.dumps(payload), **options)


def assert_runs_ungated(command):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, **pipes) as server:
        print("hello", file=server.stdin, flush=True)
        assert server.stdout.readline() == f"{server.pid} {AWKWARD}\n"
        assert server.stdout.readline() == "hello\n"
        server.terminate()
        assert server.wait(30) == -signal.SIGTERM


@pytest.mark.parametrize("breakage", BREAKAGES)
def test_servers_run_ungated_and_hooks_allow(run, home, project, python, breakage):
    server, hook = install(run, home, ".copilot/mcp-config.json")
    BREAKAGES[breakage](python)
    assert_runs_ungated(server)
    result = run_hook(hook.removesuffix("|| true"), scratch_loop("copilot", str(project), 0)[-1])
    assert result.returncode == 0
    assert not is_denial("copilot", result.stdout)
    if not breakage.startswith("config"):
        assert result.stdout + result.stderr == ""


def test_servers_run_and_hooks_allow_with_the_launcher_itself_gone(run, home):
    server, hook = install(run, home, ".copilot/mcp-config.json")
    launcher_path().unlink()
    assert_runs_ungated(server)
    result = run_hook(hook, {})
    assert (result.returncode, result.stdout) == (0, "")


@pytest.mark.parametrize("reinstalled_elsewhere", [False, True])
def test_the_gate_works_through_awkward_paths(
    run, home, project, python, monkeypatch, reinstalled_elsewhere
):
    hook = install(run, home, ".copilot/mcp-config.json", "--state-dir", AWKWARD)[1]
    (project / "unstuck.py").write_text("raise SystemExit('a file of the project was run')")
    if reinstalled_elsewhere:
        shutil.rmtree(python.parents[1])
        (home / "unstuck").symlink_to(UNSTUCK)
        monkeypatch.setenv("PATH", f"{home}:{SYSTEM_PATH}")
    replies = [run_hook(hook, payload) for payload in scratch_loop("copilot", str(project), 3)]
    assert is_denial("copilot", replies[-1].stdout)
    assert "unstuck unblock" in replies[-2].stderr


@pytest.mark.parametrize("fault", ["no unstuck", "config wrong"])
def test_a_projects_files_do_nothing_without_a_working_unstuck(run, project, monkeypatch, fault):
    server, hook = install(run, project, ".mcp.json", "--project", "--wrap")
    found = "" if fault == "no unstuck" else os.path.dirname(UNSTUCK) + ":"
    monkeypatch.setenv("PATH", found + SYSTEM_PATH)
    BREAKAGES["config wrong"](None)
    assert_runs_ungated(server)
    result = run_hook(hook, scratch_loop("copilot", str(project), 0)[-1])
    assert result.returncode == 0
    assert not is_denial("copilot", result.stdout)
