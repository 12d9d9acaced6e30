"""The files in `examples/`: built-in tools off, and real servers behind the proxy."""

import json
import tomllib

import tomlkit

from tests.clients.real.drivers.claude import Claude
from tests.clients.real.drivers.codex import Codex, CodexCodeMode
from tests.clients.real.drivers.copilot import Copilot
from tests.clients.real.drivers.opencode import OpenCode
from tests.clients.real.model import FINDING
from tests.clients.real.offline import URL
from tests.clients.real.steps import (
    ERROR,
    REFUSED,
    confirm,
    fail_three_fixes,
    fix,
    fixes_made,
    for_each,
    says,
)
from tests.support.programs import ROOT, UNSTUCK, npm_program

EXAMPLES = ROOT / "examples"


class ProxiedTools:
    def __init__(self, client):
        self._client = client
        servers = {
            "files": {"command": npm_program("mcp-server-filesystem"), "args": ["."]},
            "shell": {"command": npm_program("mcp-server-commands")},
            "search": {"command": npm_program("mcp-searxng"), "env": {"SEARXNG_URL": URL}},
        }
        client.write(".config/unstuck/config.toml", tomlkit.dumps({"servers": servers}))
        client.put_on_path(UNSTUCK)

    def shell(self, command):
        return self._use("run_command", command=command)

    def edit(self, path, old, new):
        edits = [{"oldText": old, "newText": new}]
        return self._use("edit_file", path=str(self._client.project / path), edits=edits)

    def read(self, path):
        return self._use("read_text_file", path=str(self._client.project / path))

    def search(self, query):
        return self._use("searxng_web_search", query=query)

    def _use(self, tool, **arguments):
        return self._client.server_tool("unstuck", tool, **arguments)


def follow_example(client):
    """Returns the options that the client's page says to start it with."""
    example = EXAMPLES / client.name
    if client.name == "codex":
        settings = tomllib.loads((client.home / ".codex/config.toml").read_text())
        for key, value in tomllib.loads((example / "config.toml").read_text()).items():
            settings[key] = settings.get(key, {}) | value if isinstance(value, dict) else value
        client.write(".codex/config.toml", tomlkit.dumps(settings))
        return []
    if client.name == "copilot":
        client.write(".copilot/mcp-config.json", (example / "mcp-config.json").read_text())
        client.write(".copilot/agents/gated.agent.md", (example / "gated.agent.md").read_text())
        return ["--agent=gated"]
    if client.name == "opencode":
        settings = json.loads((example / "opencode.json").read_text())
        for key in ("permission", "mcp"):
            client.merge_json(client.config, key, settings[key])
        return []
    files = ["--mcp-config", example / "mcp.json", "--settings", example / "settings.json"]
    return [*files, "--allowedTools", "mcp__unstuck"]


@for_each(Codex, CodexCodeMode, Claude, Copilot, OpenCode)
def test_the_proxy_alone_stops_the_loop_and_the_built_in_tools_are_no_way_round(client):
    tools = ProxiedTools(client)

    with client.run(*follow_example(client)) as agent:
        results = fail_three_fixes(agent, tools)
        assert ["[unstuck]" in result for result in results] == [False, False, True, True]

        assert REFUSED in agent.use(fix(tools, 4))
        agent.use(fix(client, 4))
        agent.use(client.shell("sed -i s/3/4/ app.py"))
        assert fixes_made(client) == 3

        assert "guess = 3" in agent.use(tools.read("app.py"))
        assert says(agent.use(confirm(client)), "blocked", "true")
        assert FINDING in agent.use(tools.search(ERROR))
        assert says(agent.use(confirm(client)), "verified", "true")

        agent.use(fix(tools, 4))
        assert fixes_made(client) == 4
