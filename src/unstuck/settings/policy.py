"""The rules for each project.

Checking the config takes pydantic, which costs more to import than a hook may spend. So the
checked rules are cached in the state folder, under a digest of everything that they came from.
"""

import contextlib
import json
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from unstuck import __version__
from unstuck.calls import Role
from unstuck.gate.rules import Rules
from unstuck.recognize.digests import digest
from unstuck.settings import ConfigError
from unstuck.settings.locations import Locations


class Policy(NamedTuple):
    gate: Mapping[str, Any] = {}
    projects: Mapping[str, Mapping[str, Any]] = {}
    environment: Mapping[str, Any] = {}
    roles: Mapping[str, Role] = {}
    """`[roles]` over every server's own, for hooks and for servers that are wrapped in place."""

    def rules_for(self, *directories: str) -> Rules:
        """The innermost matching `[projects]` table wins, and the environment over that."""
        values = dict(self.gate)
        folders = {os.path.realpath(os.path.expanduser(path)): path for path in self.projects}
        for folder in sorted(folders, key=len):
            inside = os.path.join(folder, "")
            if any(os.path.join(directory, "").startswith(inside) for directory in directories):
                values.update(self.projects[folders[folder]])
        values.update(self.environment)
        values["ignore"] = tuple(values.get("ignore", ()))
        return Rules(**values)


def load_policy(locations: Locations) -> Policy:
    """Raises `ConfigError`."""
    text = locations.read_config()
    variables = sorted(
        item for item in os.environ.items() if item[0].upper().startswith("UNSTUCK_GATE")
    )
    if not text and not variables:
        return Policy()
    key = digest(json.dumps([__version__, text, variables]), 16)
    cache = os.path.join(locations.state_dir, "rules-cache.json")
    with (
        contextlib.suppress(OSError, ValueError, LookupError, TypeError),
        open(cache, "rb") as file,
    ):
        return Policy(*json.load(file)[key])
    policy = check_policy(locations)
    with contextlib.suppress(OSError):
        os.makedirs(locations.state_dir, mode=0o700, exist_ok=True)
        # A reader that meets a half-written cache just checks the config itself.
        with open(os.open(cache, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as out:
            json.dump({key: policy}, out)
    return policy


def check_policy(locations: Locations) -> Policy:
    """Like `load_policy`, without touching the state folder."""
    from unstuck.settings.schema import read_config_file, read_environment

    config = read_config_file(locations)
    return Policy(
        config.gate.model_dump(exclude_unset=True),
        {path: table.model_dump(exclude_unset=True) for path, table in config.projects.items()},
        read_environment().gate.model_dump(exclude_unset=True),
        {tool: role for table in config.servers.values() for tool, role in table.roles.items()}
        | config.roles,
    )


class LivePolicy:
    """Follows the config file, so that an edit reaches a proxy that has run all day."""

    def __init__(self, locations: Locations) -> None:
        self._locations = locations
        self._stamp = self._file_stamp()
        self._policy = load_policy(locations)

    def __call__(self) -> Policy:
        if (stamp := self._file_stamp()) != self._stamp:
            self._stamp = stamp
            # A half-saved or mistyped file leaves the last good rules in force.
            with contextlib.suppress(ConfigError):
                self._policy = load_policy(self._locations)
        return self._policy

    def _file_stamp(self) -> tuple[int, int] | None:
        try:
            status = os.stat(self._locations.config)
        except OSError:
            return None
        return status.st_mtime_ns, status.st_size
