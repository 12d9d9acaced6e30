"""Codex CLI."""

import json

from tests.clients.real.drivers.client import Client
from tests.clients.real.model import HostedSearch, ToolUse
from tests.clients.real.offline import URL


class Codex(Client):
    """With a model that calls tools directly, and searches inside the API."""

    name = "codex"
    variables = (("SCRIPTED_KEY", "dummy"),)
    has_own_search = True
    model = 'model = "gpt-5.5"'

    def configure(self):
        self.write(
            ".codex/config.toml",
            f"""{self.model}
model_provider = "scripted"
approval_policy = "never"
sandbox_mode = "workspace-write"
check_for_update_on_startup = false

[analytics]
enabled = false

[features]
plugins = false
apps = false

[projects.{json.dumps(str(self.project))}]
trust_level = "trusted"

[model_providers.scripted]
name = "scripted"
base_url = "{URL}/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
request_max_retries = 0
stream_max_retries = 0
supports_standalone_web_search = {json.dumps(not self.model)}
""",
        )

    def add_server(self, name, command, variables):
        with open(self.home / ".codex/config.toml", "a") as config:
            config.write(f"""
[mcp_servers.{name}]
command = {json.dumps(command[0])}
args = {json.dumps(command[1:])}
env = {{ {", ".join(f'{key} = "{value}"' for key, value in variables.items())} }}
required = true
default_tools_approval_mode = "approve"
""")

    def arguments(self, prompt):
        return ["exec", "--dangerously-bypass-hook-trust", prompt]

    def resume(self, prompt):
        return self.run("--last", prompt, prompt="resume")  # a subcommand, in the prompt's place

    def shell(self, command, **options):
        return ToolUse("exec_command", {"cmd": command, "login": False, **options})

    def edit(self, path, old, new):
        patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch\n"
        return ToolUse("apply_patch", patch)

    def read(self, path):
        return self.shell(f"cat {path}")

    def search(self, query):
        return HostedSearch(query)

    def server_tool(self, server, tool, **arguments):
        return ToolUse(tool, arguments, f"mcp__{server}")


class CodexCodeMode(Codex):
    """With its default model, which calls every tool from a script."""

    model = ""

    def shell(self, command, **options):
        return _script(super().shell(command, **options))

    def edit(self, path, old, new):
        return _script(super().edit(path, old, new))

    def search(self, query):
        return _script(ToolUse("web__run", {"search_query": [{"q": query}]}))

    def server_tool(self, server, tool, **arguments):
        return _script(ToolUse(f"mcp__{server}__{tool}", arguments))


def _script(use):
    return ToolUse(
        "exec",
        f"const result = await tools.{use.name}({json.dumps(use.arguments)});\n"
        "for (const part of result.content ?? [result]) text(part.text ?? part.output ?? part);",
    )


DRIVERS = (Codex, CodexCodeMode)
