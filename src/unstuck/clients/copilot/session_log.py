"""The end of Copilot CLI's transcript, which alone holds what a background command printed."""

import os
from collections.abc import Iterator

from unstuck.clients.reading import json_object, saved_output


def recent_results(session: str) -> Iterator[str]:
    """The text of the latest tool results, newest first."""
    folder = os.path.expanduser(os.environ.get("COPILOT_HOME") or "~/.copilot")
    path = os.path.join(folder, "session-state", os.path.basename(session), "events.jsonl")
    for line in reversed(saved_output(path).split("\n")):
        if '"tool.execution_complete"' in line[:80]:
            match json_object(line):
                case {"data": {"result": {"content": str(text)}}}:
                    yield text
