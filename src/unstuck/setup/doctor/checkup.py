"""Every check, in the order that a person reads them."""

import contextlib
import os
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from unstuck.calls import Role
from unstuck.guard import open_guard
from unstuck.settings import ConfigError
from unstuck.settings.locations import Locations
from unstuck.settings.policy import check_policy
from unstuck.settings.servers import Server, load_servers
from unstuck.setup import SetupError, files, search
from unstuck.setup.client import Client
from unstuck.setup.configured import Configured, read_configured
from unstuck.setup.discovery import every_client, is_installed, project_here, recorded_clients
from unstuck.setup.doctor import Finding
from unstuck.setup.doctor.clients import check_client
from unstuck.setup.doctor.listing import list_tools
from unstuck.setup.doctor.servers import describe_server, wrapped_servers
from unstuck.store import check_state
from unstuck.store.projects import find_project


class Checkup:
    def __init__(self, locations: Locations, names: Sequence[str]) -> None:
        """`names` picks clients; without any, each one that has unstuck installed is checked."""
        self._locations = locations
        self._names = names
        self._project = find_project(os.getcwd())
        self._configured = Configured()
        self._servers: list[Server] = []
        self._roles: Mapping[str, Role] = {}
        self._search_tools: list[str] = []
        self._last_calls: Mapping[str, float] = {}

    def sections(self) -> Iterator[tuple[str, Iterator[Finding]]]:
        """Read each section to its end before the next, which may use what it found."""
        yield "unstuck", self._own_files()
        if self._servers:
            yield "Servers in the config", self._started(self._servers, self._search_tools)
        clients = self._installed()
        for client in clients:
            yield client.label, self._client(replace(client, variables=self._configured.variables))
        missing = [name for name in self._names if all(each.name != name for each in clients)]
        if missing or not clients:
            yield "Clients", self._not_installed(missing)

    def _own_files(self) -> Iterator[Finding]:
        config_is_good = yield from self._config()
        folder = self._locations.state_dir
        if fault := check_state(folder):
            yield Finding("problem", fault)
            return
        yield Finding("ok", f"State: {files.shorten(folder)}")
        if config_is_good and os.path.isdir(folder):
            with contextlib.closing(open_guard(self._locations)) as guard:
                self._last_calls = guard.last_calls()
                with guard.store.database.transaction(writes=False):
                    paused = guard.store.note("pause", self._project.root, "", time.time())
            if paused:
                yield Finding("note", "The gate is paused in this project", "Run `unstuck resume`.")

    def _config(self) -> Generator[Finding, None, bool]:
        config = self._locations.config
        try:
            policy = check_policy(self._locations)
            self._configured = read_configured(self._locations)
            self._servers = load_servers(self._locations, check_policy)
        except ConfigError as error:
            yield Finding("problem", str(error), "Correct that: the gate needs a valid config.")
            return False
        self._roles = policy.roles
        absent = "" if os.path.exists(config) else " is not there, so the defaults apply"
        yield Finding("ok", f"Config: {files.shorten(config)}{absent}")
        if policy.rules_for(*self._project).mode == "warn":
            text = "The gate only warns here, and never refuses"
            yield Finding("note", text, 'For refusals, set mode = "enforce".')
        return True

    def _started(
        self,
        servers: Sequence[Server],
        search_tools: list[str],
        defined_in: str = "unstuck's config",
    ) -> Iterator[Finding]:
        for server, listing in zip(servers, list_tools(servers), strict=True):
            search_tools += [tool for tool, role in listing.roles.items() if role == "search"]
            named = self._configured.own_roles[server.name] if server in self._servers else ()
            yield from describe_server(server, listing, defined_in, named)

    def _installed(self) -> list[Client]:
        projects = dict.fromkeys([None, project_here()])
        recorded = recorded_clients(self._locations)
        return [
            client
            for project in projects
            for client in every_client(self._locations, project)
            if client.name in (self._names or [client.name])
            and (client in recorded or is_installed(client))
        ]

    def _client(self, client: Client) -> Iterator[Finding]:
        directory = Path(self._project.root)
        search_tools = list(self._search_tools)
        try:
            yield from check_client(client, directory)
            wrapped = list(wrapped_servers(client, directory, self._roles))
            yield from self._started(wrapped, search_tools, f"{client.title}'s settings")
            started = [server.name for server in wrapped]
            yield _search(search_tools, search.likely_source(client, ignored=started))
        except SetupError as error:
            yield Finding("problem", str(error), f"Correct that file: {client.title} reads it too.")
        yield self._last_call(client.name if client.has_hooks else "proxy")

    def _not_installed(self, missing: Sequence[str]) -> Iterator[Finding]:
        for name in missing:
            yield Finding("problem", f"Not installed for {name}", f"Run `unstuck install {name}`.")
        if not missing:
            yield Finding("note", "unstuck is not installed for any", "Run `unstuck install`.")
            yield _search(self._search_tools, "")
            yield self._last_call("proxy")

    def _last_call(self, door: str) -> Finding:
        through = "the proxy" if door == "proxy" else "the hook"
        if door not in self._last_calls:
            return Finding("note", f"No real call has reached the gate through {through} yet")
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(self._last_calls[door]))
        return Finding("ok", f"The last real call reached the gate through {through} at {when}")


def _search(tools: Sequence[str], likely_source: str) -> Finding:
    if tools or likely_source:
        return Finding("ok", f"Web search: {', '.join(tools) or likely_source}")
    return Finding("note", "Found no web search tool", search.HOW_TO_ADD)
