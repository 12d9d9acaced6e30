"""Client settings as people keep them."""

import json
import tomllib

import json5

CODEX = """\
# My settings
model = "gpt-5.5"  # the usual

[mcp_servers.files]
command = "npx"  # from npm
args = [
    "-y",  # don't ask
    "server-filesystem",
]
env = { TOKEN = "é" }
default_tools_approval_mode = "approve"

# For quick jobs
[profiles.fast]
model = "mini"

[mcp_servers.docs]
url = "https://example.com/mcp"

[mcp_servers.bare]
command = "my-server"
"""
SERVERS = """\
{
    // My servers
    "mcpServers": {
        "files": {
            "command": "npx", /* from npm */
            "args": [
                "-y", // don't ask
                "server-filesystem"
            ],
            "env": {"TOKEN": "é"},
        },
        "docs": {"type": "http", "url": "https://example.com/mcp"},
        "bare": {"command": "my-server"}
    }
}
"""
OPENCODE = """\
{
\t// My servers
\t"permission": {"*": "ask"},
\t"mcp": {
\t\t"files": {"type": "local", "command": ["npx", "-y", "server-filesystem"]},
\t\t"docs": {"type": "remote", "url": "https://example.com/mcp"},
\t},
}
"""
HOOKS = json.dumps(
    {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "my-hook"}]}]}}, indent=2
)
FLAT_HOOKS = json.dumps({"version": 1, "hooks": {"preToolUse": [{"command": "my-hook"}]}})
RULES = "# My rules\n\nBe brief."

USER_FILES = {
    "codex": {".codex/config.toml": CODEX, ".codex/hooks.json": HOOKS, ".codex/AGENTS.md": RULES},
    "claude": {".claude.json": SERVERS, ".claude/settings.json": HOOKS, ".claude/CLAUDE.md": RULES},
    "copilot": {".copilot/mcp-config.json": SERVERS, ".copilot/copilot-instructions.md": RULES},
    "opencode": {".config/opencode/opencode.jsonc": OPENCODE, ".config/opencode/AGENTS.md": RULES},
    "gemini": {".gemini/settings.json": SERVERS, ".gemini/GEMINI.md": RULES},
    "qwen": {".qwen/settings.json": SERVERS, ".qwen/QWEN.md": RULES},
    "cursor": {".cursor/mcp.json": SERVERS, ".cursor/hooks.json": FLAT_HOOKS},
    "windsurf": {
        ".codeium/windsurf/mcp_config.json": SERVERS,
        ".config/devin/mcp_config.json": SERVERS,
        ".codeium/windsurf/memories/global_rules.md": RULES,
    },
    "vscode": {".config/Code/User/mcp.json": SERVERS.replace("mcpServers", "servers")},
    "cline": {".cline/data/settings/cline_mcp_settings.json": SERVERS},
}
"""For each client, the file with its servers comes first."""

PROJECT_FILES = {
    ".codex/config.toml": CODEX,
    ".mcp.json": SERVERS,
    ".claude/settings.json": HOOKS,
    "opencode.json": OPENCODE,
    ".cursor/mcp.json": SERVERS,
    ".gemini/settings.json": SERVERS,
    ".qwen/settings.json": SERVERS,
    ".devin/mcp_config.json": SERVERS,
    "AGENTS.md": RULES,
    ".clinerules": RULES,
}


def save(folder, texts, encode=str.encode):
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(encode(text))
    return folder / next(iter(texts))


def load(path):
    return (tomllib if path.suffix == ".toml" else json5).loads(path.read_text("utf-8-sig"))


def servers_in(path):
    data = load(path)
    return data.get("mcp_servers") or data.get("mcpServers") or data.get("servers") or data["mcp"]


def command_of(entry):
    command = entry["command"]
    return command if isinstance(command, list) else [command, *entry.get("args", ())]
