"""How particular clients treat an MCP server, as far as the proxy must allow for it."""

from fnmatch import fnmatchcase
from functools import cache
from typing import NamedTuple

from unstuck.clients import load_all


class ClientQuirks(NamedTuple):
    mcp_names: tuple[str, ...] = ()
    """What it calls itself in `clientInfo`, where `*` stands for anything."""
    conversation_variable: str = ""
    """The environment variable that names its conversation."""
    conversation_key: str = ""
    """The key of a call's `_meta` that names its conversation."""
    call_id_key: str = ""
    """The key of a call's `_meta` that holds the id which its hooks see too."""
    shows_only_structured_content: bool = False
    ignores_list_changes: bool = False
    falls_back_to_initialize: bool = False
    starts_servers_elsewhere: bool = False
    """A server's working directory may not be the project, which only the client's hooks know."""


@cache
def _known() -> dict[str, ClientQuirks]:
    every = (module.QUIRKS for module in load_all("quirks").values())
    return {name: quirks for quirks in every for name in quirks.mcp_names}


@cache
def quirks_of(mcp_name: str) -> ClientQuirks:
    matches = (quirks for name, quirks in _known().items() if fnmatchcase(mcp_name, name))
    return next(matches, ClientQuirks())


@cache
def client_named(mcp_name: str) -> str:
    """The name that its hooks go by, if it is a known client."""
    modules, quirks = load_all("quirks").items(), quirks_of(mcp_name)
    return next((name for name, each in modules if each.QUIRKS is quirks), mcp_name[:64])


def conversation_variables(mcp_name: str) -> list[str]:
    """A client started from inside another inherits its variable, so a known one has its own."""
    candidates = [own] if (own := quirks_of(mcp_name)).mcp_names else _known().values()
    return [quirks.conversation_variable for quirks in candidates if quirks.conversation_variable]


@cache
def conversation_keys() -> list[str]:
    return [quirks.conversation_key for quirks in _known().values() if quirks.conversation_key]


@cache
def call_id_keys() -> list[str]:
    return [quirks.call_id_key for quirks in _known().values() if quirks.call_id_key]
