"""Qwen Code."""

import json

from tests.clients.real.drivers.client import Client
from tests.clients.real.model import ToolUse
from tests.clients.real.offline import URL


class Qwen(Client):
    name = "qwen"
    variables = (
        ("OPENAI_API_KEY", "dummy"),
        ("OPENAI_BASE_URL", f"{URL}/v1"),
        ("OPENAI_MODEL", "scripted"),
    )
    edits_only_what_was_read = True
    approves_everything = True
    settings = ".qwen/settings.json"

    def configure(self):
        settings = {
            "security": {"auth": {"selectedType": "openai"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
            "memory": {"enableManagedAutoMemory": False},  # an agent of its own would take turns
        }
        self.write(self.settings, json.dumps(settings))

    def add_server(self, name, command, variables):
        server = {"command": command[0], "args": command[1:], "env": variables}
        self.merge_json(self.settings, "mcpServers", {name: server | {"alwaysLoadTools": True}})

    def arguments(self, prompt):
        return [
            "--approval-mode",
            "yolo" if self.approves_everything else "default",
            "--prompt",
            prompt,
        ]

    def shell(self, command, **options):
        return ToolUse("run_shell_command", {"command": command, **options})

    def edit(self, path, old, new):
        file = str(self.project / path)
        return ToolUse("edit", {"file_path": file, "old_string": old, "new_string": new})

    def read(self, path):
        return ToolUse("read_file", {"file_path": str(self.project / path)})

    def subagent(self, prompt):
        task = {"description": "Help", "prompt": prompt, "run_in_background": False}
        return ToolUse("agent", {**task, "subagent_type": "general-purpose"})

    def server_tool(self, server, tool, **arguments):
        return ToolUse(f"mcp__{server}__{tool}", arguments)


DRIVERS = (Qwen,)
