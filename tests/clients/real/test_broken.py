"""When unstuck breaks, the user loses the gate and nothing else."""

import shutil
import site
import venv
from pathlib import Path

from tests.clients.real.drivers.claude import Claude
from tests.clients.real.drivers.cline import Cline
from tests.clients.real.drivers.codex import Codex
from tests.clients.real.drivers.copilot import Copilot
from tests.clients.real.drivers.gemini import Gemini
from tests.clients.real.drivers.opencode import OpenCode
from tests.clients.real.drivers.qwen import Qwen
from tests.clients.real.model import FINDING
from tests.clients.real.steps import (
    ERROR,
    add_search_server,
    fail_three_fixes,
    fix,
    fixes_made,
    for_each,
)

every_client = for_each(Codex, Claude, Copilot, OpenCode, Gemini, Qwen, Cline)


def assert_works_ungated(client):
    with client.run() as agent:
        search = client.server_tool("search", "searxng_web_search", query=ERROR)
        assert FINDING in agent.use(search)
        fail_three_fixes(agent, client)
        agent.use(fix(client, 4))
        assert fixes_made(client) == 4
        assert agent.finish() == 0
        return agent.printed


def environment_with_unstuck(folder):
    """A virtual environment of its own that borrows the packages of the one under test."""
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/*/site-packages")
    borrow = f"import site; site.addsitedir({site.getsitepackages()[0]!r})\n"
    (packages / "borrowed.pth").write_text(borrow)
    program = folder / "bin/unstuck"
    program.write_text(f"#!{folder}/bin/python\nfrom unstuck.__main__ import main\nmain()\n")
    program.chmod(0o755)
    return program


@every_client
def test_the_client_and_its_servers_outlive_unstucks_environment(client, tmp_path):
    add_search_server(client)
    client.unstuck("install", client.name, program=environment_with_unstuck(tmp_path / "venv"))
    shutil.rmtree(tmp_path / "venv")

    assert_works_ungated(client)


@every_client
def test_the_client_and_its_servers_outlive_a_broken_config(client):
    add_search_server(client)
    client.unstuck("install", client.name)
    Path(client.home, ".config/unstuck/config.toml").write_text("[gate]\nmax_atempts = 3\n")

    printed = assert_works_ungated(client)

    if client.name in ("claude", "copilot"):  # the others show hook messages only on a screen
        assert printed.count("unstuck is off") == 1


@every_client
def test_a_project_install_is_harmless_to_a_colleague_without_unstuck(client, tmp_path, cache):
    client.unstuck("install", client.name, "--project")
    colleague = type(client)(tmp_path / "other-home", client.project, cache)
    shutil.rmtree(client.home)
    add_search_server(colleague)

    assert_works_ungated(colleague)
