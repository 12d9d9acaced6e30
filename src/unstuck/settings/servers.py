"""The servers that the config names, with `${VARIABLE}` and `~` filled in."""

import os
import re
import tomllib
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from unstuck.calls import Role
from unstuck.settings import ConfigError
from unstuck.settings.locations import Locations
from unstuck.settings.policy import load_policy

VARIABLE = re.compile(r"\$(\$?)\{([A-Za-z_]\w*)\}")


class Server(NamedTuple):
    """Either `command` (with its arguments) or `url` is set."""

    name: str
    command: tuple[str, ...] = ()
    env: Mapping[str, str] = {}
    url: str = ""
    headers: Mapping[str, str] = {}
    roles: Mapping[str, Role] = {}
    cwd: str | None = None
    """None for the proxy's own folder, which is where the agent works."""


def load_servers(
    locations: Locations, check: Callable[[Locations], object] = load_policy
) -> list[Server]:
    """Raises `ConfigError`. The usual `check` skips pydantic for a text that has passed before."""
    check(locations)
    config = tomllib.loads(locations.read_config())
    return [
        _server(name, table, config.get("roles", {}), locations.config)
        for name, table in config.get("servers", {}).items()
    ]


def _server(name: str, table: dict[str, Any], common_roles: dict[str, Role], config: str) -> Server:
    def wrong(keys: tuple[str, ...], cause: str) -> ConfigError:
        from unstuck.settings.schema import dotted

        return ConfigError(f"{config}: {dotted(('servers', name, *keys))}: {cause}")

    def fill(text: str, *keys: str) -> str:
        def value(match: re.Match[str]) -> str:
            escaped, variable = match.groups()
            if escaped:
                return match[0][1:]
            if variable not in os.environ:
                raise wrong(keys, f"the environment variable {variable} is not set")
            return os.environ[variable]

        return VARIABLE.sub(value, _expand_home(text))

    def fill_table(key: str) -> dict[str, str]:
        return {item: fill(text, key, item) for item, text in table.get(key, {}).items()}

    roles = common_roles | table.get("roles", {})
    if "url" not in table:
        words = (fill(word, "args") for word in table.get("args", ()))
        command = (fill(table["command"], "command"), *words)
        cwd = fill(table.get("cwd", ""), "cwd") or None
        return Server(name, command, fill_table("env"), roles=roles, cwd=cwd)
    url = fill(table["url"], "url")
    if not url.lower().startswith(("http://", "https://")):
        raise wrong(("url",), "should start with http:// or https://")
    return Server(name, url=url, headers=fill_table("headers"), roles=roles)


def _expand_home(text: str) -> str:
    return os.path.expanduser(text) if text == "~" or text.startswith(("~/", "~\\")) else text
