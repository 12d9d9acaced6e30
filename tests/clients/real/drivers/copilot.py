"""GitHub Copilot CLI."""

import json

from tests.clients.real.drivers.client import Client
from tests.clients.real.model import ToolUse
from tests.clients.real.offline import URL


class Copilot(Client):
    name = "copilot"
    variables = (
        ("COPILOT_OFFLINE", "true"),
        ("COPILOT_AUTO_UPDATE", "false"),
        ("COPILOT_MODEL", "scripted"),
        ("COPILOT_PROVIDER_API_KEY", "dummy"),
        ("COPILOT_PROVIDER_BASE_URL", f"{URL}/v1"),
    )

    def configure(self):
        self.write(".copilot/config.json", json.dumps({"trustedFolders": [str(self.project)]}))

    def add_server(self, name, command, variables):
        server = {"command": command[0], "args": command[1:], "env": variables}
        self.merge_json(".copilot/mcp-config.json", "mcpServers", {name: server})

    def arguments(self, prompt):
        quiet = ["--disable-builtin-mcps", "--disable-client-telemetry"]
        return ["-p", prompt, "--allow-all-tools", *quiet]

    def shell(self, command, **options):
        return ToolUse("bash", {"command": command, "description": "Run", **options})

    def edit(self, path, old, new):
        return ToolUse("edit", {"path": str(self.project / path), "old_str": old, "new_str": new})

    def read(self, path):
        return ToolUse("view", {"path": str(self.project / path)})

    def subagent(self, prompt):
        task = {"description": "Help", "prompt": prompt, "name": "helper", "mode": "sync"}
        return ToolUse("task", {**task, "agent_type": "general-purpose"})

    def server_tool(self, server, tool, **arguments):
        return ToolUse(f"{server}-{tool}", arguments)


DRIVERS = (Copilot,)
