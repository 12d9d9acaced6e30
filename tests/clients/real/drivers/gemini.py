"""Gemini CLI."""

import json

from tests.clients.real.drivers.client import Client
from tests.clients.real.model import ToolUse
from tests.clients.real.offline import URL


class Gemini(Client):
    name = "gemini"
    variables = (("GEMINI_API_KEY", "dummy"), ("GOOGLE_GEMINI_BASE_URL", URL))
    has_own_search = True
    approves_everything = True
    settings = ".gemini/settings.json"

    def configure(self):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
            "model": {"disableLoopDetection": True},
        }
        self.write(self.settings, json.dumps(settings))
        self.write(".gemini/trustedFolders.json", json.dumps({str(self.project): "TRUST_FOLDER"}))

    def add_server(self, name, command, variables):
        server = {"command": command[0], "args": command[1:], "env": variables}
        self.merge_json(self.settings, "mcpServers", {name: server})

    def arguments(self, prompt):
        return [
            *["--yolo"] * self.approves_everything,
            "--model",
            "gemini-2.5-flash",
            "--prompt",
            prompt,
        ]

    def resume(self, prompt):
        return self.run("--resume", "latest", prompt=prompt)

    def shell(self, command, **options):
        return ToolUse("run_shell_command", {"command": command, **options})

    def edit(self, path, old, new):
        change = {"old_string": old, "new_string": new, "instruction": "Fix it."}
        return ToolUse("replace", {"file_path": str(self.project / path), **change})

    def read(self, path):
        return ToolUse("read_file", {"file_path": str(self.project / path)})

    def search(self, query):
        return ToolUse("google_web_search", {"query": query})

    def subagent(self, prompt):
        return ToolUse("invoke_agent", {"agent_name": "generalist", "prompt": prompt})

    def end_of_subagent(self):
        return [ToolUse("complete_task", {"result": {"response": "I was refused."}})]

    def server_tool(self, server, tool, **arguments):
        return ToolUse(f"mcp_{server}_{tool}", arguments)


DRIVERS = (Gemini,)
