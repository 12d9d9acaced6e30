"""Finding out where unstuck is installed."""

from pathlib import Path

from unstuck.clients import load_all
from unstuck.settings.locations import Locations
from unstuck.setup import SetupError, files
from unstuck.setup.client import Client
from unstuck.setup.parts.rules import RulesFile
from unstuck.setup.parts.targets import Target
from unstuck.setup.record import Record
from unstuck.store.projects import find_project

CLIENTS: dict[str, type[Client]] = {
    name: install.CLIENT for name, install in load_all("install").items()
}


def project_here() -> Path | None:
    """None in the home folder, where a project's files would be the user's own."""
    root = Path(find_project(str(Path.cwd())).root)
    return None if files.real(root) == files.real(Path.home()) else root


def every_client(locations: Locations, project: Path | None) -> list[Client]:
    return [kind(locations, kind.usual_folder(), project) for kind in CLIENTS.values()]


def recorded_clients(locations: Locations) -> list[Client]:
    return [
        CLIENTS[install.client](locations, install.folder, install.project)
        for install in Record.load().installs
        if install.client in CLIENTS
    ]


def used_paths(client: Client) -> set[Path]:
    return {
        files.real(target.path)
        for target in client.targets()
        if not isinstance(target, RulesFile) or target.in_use
    }


def is_installed(client: Client) -> bool:
    """Judged by the files that are this client's alone: several may share AGENTS.md."""
    others = every_client(client.locations, client.project)
    shared = {path for other in others if other.name != client.name for path in used_paths(other)}
    return any(
        _holds_ours(target)
        for target in client.targets()
        if files.real(target.path) in used_paths(client) - shared
    )


def _holds_ours(target: Target) -> bool:
    try:
        data = files.read(target.path) or b""
    except OSError:
        return False
    # Most files never name us, and needn't parse for an answer.
    if b"unstuck" not in data:
        return False
    try:
        return target.found_in(files.Text.decode(data).content)
    except SetupError:
        return True
