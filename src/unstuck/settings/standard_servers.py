"""The servers that `serve --proxy-only` brings, in place of a client's own tools.

They are not written into the config, where every other client would be offered their shell too.
"""

import shutil
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from unstuck.calls import Role
from unstuck.settings.servers import Server

LONGEST_COMMAND_MILLISECONDS = 600_000
"""For a client that would otherwise give up on a build or a test run after a minute or three."""


class Standard(NamedTuple):
    name: str
    role: Role
    package: str
    commands: Sequence[tuple[str, ...]]
    """The program itself, then ways to download and run it."""
    needs: str

    def command(self) -> tuple[str, ...] | None:
        """The first that this machine has the program for."""
        return next((words for words in self.commands if shutil.which(words[0])), None)


STANDARD_SERVERS = (
    Standard(
        "files",
        "edit",
        "server-filesystem",
        [
            ("mcp-server-filesystem", "."),
            ("npx", "-y", "@modelcontextprotocol/server-filesystem@2026.8.31", "."),
        ],
        "Node.js, for `npx`",
    ),
    Standard(
        "shell",
        "shell",
        "mcp-server-commands",
        [("mcp-server-commands",), ("npx", "-y", "mcp-server-commands@0.5.0")],
        "Node.js, for `npx`",
    ),
    # Not pinned: it has to keep up with the search engines' pages.
    Standard(
        "search",
        "search",
        "ddgs",
        [
            ("ddgs", "mcp"),
            ("uvx", "--from", "ddgs[mcp]", "ddgs", "mcp"),
            ("pipx", "run", "--spec", "ddgs[mcp]", "ddgs", "mcp"),
        ],
        'uv or pipx, or `pip install "ddgs[mcp]"`',
    ),
)


def not_replaced(configured: Mapping[str, Sequence[str]]) -> list[Standard]:
    """Given the config's commands by name. One with the same name or package takes its place."""
    words = [word for command in configured.values() for word in command]
    return [
        standard
        for standard in STANDARD_SERVERS
        if standard.name not in configured and not any(standard.package in word for word in words)
    ]


def standard_servers(configured: Sequence[Server], roles: Mapping[str, Role]) -> list[Server]:
    """Those that the config doesn't replace. One that can't be run fails as any server would."""
    return [
        Server(standard.name, standard.command() or standard.commands[1], roles=roles)
        for standard in not_replaced({server.name: server.command for server in configured})
    ]
