"""OpenCode."""

import json

from tests.clients.real.drivers.client import Client
from tests.clients.real.model import ToolUse
from tests.clients.real.offline import URL


class OpenCode(Client):
    name = "opencode"
    variables = (
        ("OPENCODE_DISABLE_AUTOUPDATE", "1"),
        ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
        ("OPENCODE_DISABLE_LSP_DOWNLOAD", "1"),
        ("OPENCODE_DISABLE_DEFAULT_PLUGINS", "1"),
        ("npm_config_offline", "true"),
    )
    config = ".config/opencode/opencode.json"

    def configure(self):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "models": {"model": {}},
            "options": {"baseURL": f"{URL}/v1", "apiKey": "dummy"},
        }
        settings = {"model": "scripted/model", "provider": {"scripted": provider}}
        self.write(self.config, json.dumps({**settings, "enabled_providers": ["scripted"]}))

    def add_server(self, name, command, variables):
        server = {"type": "local", "command": command, "environment": variables}
        self.merge_json(self.config, "mcp", {name: server})

    def arguments(self, prompt):
        return ["run", "--title", "Test", prompt]

    def shell(self, command, **options):
        return ToolUse("bash", {"command": command, **options})

    def edit(self, path, old, new):
        file = str(self.project / path)
        return ToolUse("edit", {"filePath": file, "oldString": old, "newString": new})

    def read(self, path):
        return ToolUse("read", {"filePath": str(self.project / path)})

    def subagent(self, prompt):
        return ToolUse(
            "task", {"description": "Help", "prompt": prompt, "subagent_type": "general"}
        )

    def server_tool(self, server, tool, **arguments):
        return ToolUse(f"{server}_{tool}", arguments)


DRIVERS = (OpenCode,)
