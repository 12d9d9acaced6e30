"""Cline's CLI."""

import json

from tests.clients.real.drivers.client import Client
from tests.clients.real.model import ToolUse
from tests.clients.real.offline import URL


class Cline(Client):
    name = "cline"
    variables = (
        ("CLINE_NO_AUTO_UPDATE", "1"),
        ("CLINE_SESSION_BACKEND_MODE", "local"),  # else it leaves a daemon running
        ("CLINE_PLUGIN_IMPORT_TIMEOUT_MS", "120000"),  # its 4 s are too few on a busy machine
    )

    def configure(self):
        provider = "openai-compatible"
        settings = {"provider": provider, "apiKey": "dummy", "model": "scripted"}
        saved = {
            "settings": settings | {"baseUrl": f"{URL}/v1"},
            "updatedAt": "2026-01-01T00:00:00Z",
        }
        providers = {"version": 1, "lastUsedProvider": provider, "providers": {provider: saved}}
        self.write(".cline/data/settings/providers.json", json.dumps(providers))

    def add_server(self, name, command, variables):
        """In the shape that `cline mcp` writes. Without a `timeout`, a start gets only 3 s."""
        start = {"type": "stdio", "command": command[0], "args": command[1:], "env": variables}
        server = {"transport": start, "timeout": 60}
        self.merge_json(
            ".cline/data/settings/cline_mcp_settings.json", "mcpServers", {name: server}
        )

    def arguments(self, prompt):
        return ["--act", prompt]

    def shell(self, *commands):
        return ToolUse("run_commands", {"commands": commands})

    def edit(self, path, old, new):
        return ToolUse(
            "editor", {"path": str(self.project / path), "old_text": old, "new_text": new}
        )

    def read(self, path):
        return ToolUse("read_files", {"files": [{"path": str(self.project / path)}]})

    def subagent(self, prompt):
        return ToolUse("spawn_agent", {"systemPrompt": "Help.", "task": prompt})

    def server_tool(self, server, tool, **arguments):
        return ToolUse(f"{server}__{tool}", arguments)


DRIVERS = (Cline,)
