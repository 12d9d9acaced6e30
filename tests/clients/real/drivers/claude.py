"""Claude Code."""

from tests.clients.real.drivers.client import Client
from tests.clients.real.model import ToolUse
from tests.clients.real.offline import URL


class Claude(Client):
    name = "claude"
    variables = (
        ("ANTHROPIC_BASE_URL", URL),
        ("ANTHROPIC_API_KEY", "dummy"),
        ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ("DISABLE_AUTOUPDATER", "1"),
    )
    has_own_search = True

    def configure(self):
        allowed = ["Bash", "Edit", "Write", "Read", "WebSearch", "mcp__search", "mcp__shell"]
        self.merge_json(".claude/settings.json", "permissions", {"allow": allowed})

    def add_server(self, name, command, variables):
        server = {"command": command[0], "args": command[1:], "env": variables}
        self.merge_json(".claude.json", "mcpServers", {name: server})

    def arguments(self, prompt):
        shown = ["--output-format", "stream-json", "--verbose"]
        return ["-p", prompt, "--permission-mode", "default", *shown]

    def shell(self, command, **options):
        return ToolUse("Bash", {"command": command, **options})

    def edit(self, path, old, new):
        file = str(self.project / path)
        return ToolUse("Edit", {"file_path": file, "old_string": old, "new_string": new})

    def read(self, path):
        return ToolUse("Read", {"file_path": str(self.project / path)})

    def search(self, query):
        return ToolUse("WebSearch", {"query": query})

    def subagent(self, prompt):
        task = {"description": "Help", "prompt": prompt, "run_in_background": False}
        return ToolUse("Agent", {**task, "subagent_type": "general-purpose"})

    def server_tool(self, server, tool, **arguments):
        return ToolUse(f"mcp__{server}__{tool}", arguments)


DRIVERS = (Claude,)
