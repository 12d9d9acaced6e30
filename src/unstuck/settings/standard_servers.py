"""The servers that `serve --proxy-only` brings, in place of a client's own tools.

They are not written into the config, where every other client would be offered their shell too.
"""

import shutil
import sys
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from unstuck.calls import Role
from unstuck.settings.servers import Server

PROXY_ONLY_VARIABLE = "UNSTUCK_PROXY_ONLY"
"""Does what the flag does. It still applies when a project's entry replaces the user's command."""
LONGEST_COMMAND_SECONDS = 600
"""For a client that would otherwise give up on a build or a test run after a minute or three."""


class Standard(NamedTuple):
    name: str
    role: Role
    package: str
    own_command: tuple[str, ...]
    """Used if the person has installed the program."""
    downloads: Mapping[str, tuple[str, ...]]
    """Commands that download and run it, each under the program that it needs."""
    needs: str

    def is_available(self) -> bool:
        return any(map(shutil.which, (self.own_command[0], *self.downloads)))

    def command(self) -> tuple[str, ...]:
        """Where none is available, one that fails as any missing server does."""
        ways = {self.own_command[0]: self.own_command, **self.downloads}
        return next((ways[program] for program in ways if shutil.which(program)), self.own_command)


def _from_npm(name: str, role: Role, package: str, version: str, *command: str) -> Standard:
    run = (sys.executable, "-EPm", "unstuck.setup.npm_runner", f"{package}@{version}", *command)
    return Standard(name, role, package, command, {"npm": run}, "Node.js with npm")


STANDARD_SERVERS = (
    _from_npm(
        "files",
        "edit",
        "@modelcontextprotocol/server-filesystem",
        "2026.8.31",
        "mcp-server-filesystem",
        ".",
    ),
    _from_npm("shell", "shell", "mcp-server-commands", "0.5.0", "mcp-server-commands"),
    # Not pinned: it has to keep up with the search engines' pages.
    Standard(
        "search",
        "search",
        "ddgs",
        ("ddgs", "mcp"),
        {
            "uvx": ("uvx", "--from", "ddgs[mcp]", "ddgs", "mcp"),
            "pipx": ("pipx", "run", "--spec", "ddgs[mcp]", "ddgs", "mcp"),
        },
        'uv, pipx or "ddgs[mcp]"',
    ),
)


def not_replaced(configured: Mapping[str, Sequence[str]]) -> list[Standard]:
    """Given the config's commands by name. One with the same name or program takes its place."""
    words = " ".join(word for command in configured.values() for word in command)
    return [
        standard
        for standard in STANDARD_SERVERS
        if standard.name not in configured
        and standard.package not in words
        and standard.own_command[0] not in words
    ]


def standard_servers(configured: Sequence[Server], roles: Mapping[str, Role]) -> list[Server]:
    """Those that the config doesn't replace."""
    return [
        Server(standard.name, standard.command(), roles=roles)
        for standard in not_replaced({server.name: server.command for server in configured})
    ]
