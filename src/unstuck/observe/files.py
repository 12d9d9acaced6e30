"""Looking at a file of the project."""

from pathlib import Path

from msgspec.structs import replace

from unstuck.observe.places import Place
from unstuck.recognize.actions import Step
from unstuck.recognize.file_names import holds_credentials
from unstuck.recognize.nearest_text import Nearest, find_nearest
from unstuck.recognize.secrets import redact

_LARGEST = 500_000
_WRITES_COMPARED = 3


def nearest_text(step: Step, place: Place) -> Nearest | None:
    """For a rejected edit: what its file holds in place of the first text that isn't found."""
    for write in step.writes[:_WRITES_COMPARED]:
        content = project_text(place, write.path) if write.removed.strip() else ""
        if nearest := content and find_nearest(content, write.removed, write.added):
            return replace(nearest, lines=tuple(map(redact, nearest.lines)))
    return None


def project_text(place: Place, path: str) -> str:
    """Empty for a file that is outside the project, too large, unreadable or full of secrets."""
    if not place.on_disk:
        return ""
    try:
        file = Path(place.directory, path).resolve()
        if not (file.is_relative_to(place.root) and file.is_file()):
            return ""
        if holds_credentials(str(file)) or file.stat().st_size > _LARGEST:
            return ""
        return file.read_bytes().decode("utf-8-sig", errors="replace")
    except (OSError, ValueError, RuntimeError):  # the last for links that loop
        return ""
