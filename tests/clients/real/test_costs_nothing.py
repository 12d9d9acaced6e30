"""The real clients keep their servers and their rules after an install."""

import json
import shutil
import subprocess

import pytest

from tests.clients.real.drivers.claude import Claude
from tests.clients.real.drivers.codex import Codex
from tests.clients.real.drivers.copilot import Copilot
from tests.clients.real.drivers.opencode import OpenCode
from tests.clients.real.model import FINDING
from tests.clients.real.steps import (
    CHECK,
    ERROR,
    REFUSED,
    add_search_server,
    confirm,
    fix,
    for_each,
    says,
)
from tests.support.programs import npm_program


def assert_the_search_server_works(client):
    with client.run() as agent:
        assert FINDING in agent.use(client.server_tool("search", "searxng_web_search", query=ERROR))


@for_each(Codex, Claude, Copilot, OpenCode)
def test_the_users_servers_start_in_a_container_that_has_only_the_clients_settings(client):
    add_search_server(client)
    client.unstuck("install", client.name)
    for folder in (".local/share/unstuck", ".config/unstuck"):
        shutil.rmtree(client.home / folder)

    assert_the_search_server_works(client)


@for_each(Claude)
def test_a_server_on_an_allow_list_still_starts_and_doctors_fix_lets_the_gate_in(client):
    add_search_server(client)
    path = client.home / ".claude/settings.json"

    def allow(*entries):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"allowedMcpServers": entries}))

    search = {"serverCommand": [npm_program("mcp-searxng")]}
    allow(search)
    client.environment["COLUMNS"] = "1000"
    said = client.unstuck("install", "claude")
    assert_the_search_server_works(client)

    allow(search, json.loads(said.partition("Add ")[2].partition(" to that list")[0]))
    with client.run() as agent:
        assert agent.can_use(confirm(client))


@for_each(Codex)
def test_a_search_lifts_a_block_from_a_server_that_has_its_own_folder(client, tmp_path):
    client.add_server("shell", [npm_program("mcp-server-commands")], {})
    with open(client.home / ".codex/config.toml", "a") as config:
        config.write(f'cwd = "{tmp_path}"\n')
    client.unstuck("install", "codex")
    check = client.server_tool("shell", "run_command", command=f"cd {client.project} && {CHECK}")

    with client.run() as agent:
        agent.use(check)
        for number in (1, 2, 3):
            agent.use(fix(client, number))
            agent.use(check)
        assert REFUSED in agent.use(check)
        agent.use(client.search(ERROR))
        assert says(agent.use(confirm(client)), "blocked", "false")
        assert REFUSED not in agent.use(check)


@for_each(Codex, OpenCode)
def test_the_projects_claude_md_still_reaches_the_model(client):
    (client.project / "CLAUDE.md").write_text("Mind the gap.\n")
    if client.name == "codex":
        config = client.home / ".codex/config.toml"
        config.write_text(f'project_doc_fallback_filenames = ["CLAUDE.md"]\n{config.read_text()}')
    client.unstuck("install", "copilot", "--project")
    client.unstuck("install", client.name, "--project")

    with client.run() as agent:
        request = json.dumps(agent.request)

    assert "Mind the gap." in request
    assert "When a fix doesn't work" in request


@for_each(Codex)
def test_doctor_sees_that_codexs_daemon_is_older_than_the_config(client):
    def daemon(verb):
        command = ["unshare", "--map-root-user", "--net", "codex", "app-server", "daemon", verb]
        subprocess.run(command, env=client.environment, check=True, timeout=120)

    def doctor():
        with pytest.raises(AssertionError) as problems:  # the hooks are not trusted
            client.unstuck("doctor")
        return " ".join(str(problems.value).split())

    client.unstuck("install", "codex")
    daemon("start")
    try:
        assert "keeps its old proxy" not in doctor()
        (client.home / ".config/unstuck/config.toml").write_text("[gate]\nmax_attempts = 4\n")
        assert "old proxy Fix: Run `codex app-server daemon restart`" in doctor()
        daemon("restart")
        assert "keeps its old proxy" not in doctor()
    finally:
        daemon("stop")
    assert "daemon" not in doctor().replace(str(client.home), "")
