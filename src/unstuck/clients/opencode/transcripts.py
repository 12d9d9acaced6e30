"""OpenCode's sessions, all in one SQLite database: `~/.local/share/opencode/opencode.db`."""

import contextlib
import json
import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from unstuck.calls import Call
from unstuck.clients.opencode import hooks
from unstuck.replay.recording import Record, Recording, read_each, seconds_of
from unstuck.replay.runs import Exchange, Prompt, RecordingError, Run
from unstuck.setup.client import folder_from

_SESSIONS = "SELECT id, parent_id, directory FROM session ORDER BY time_created, id"
_PARTS = """
    SELECT json_extract(message.data, '$.role'), part.time_created, part.data
    FROM message JOIN part ON part.message_id = message.id
    WHERE message.session_id = ?
    ORDER BY message.time_created, message.id, part.id
"""


def find_transcripts() -> Iterator[Path]:
    folder = folder_from("XDG_DATA_HOME", "~/.local/share") / "opencode"
    named = folder / os.environ.get("OPENCODE_DB", "")
    return filter(Path.is_file, sorted({*folder.glob("opencode*.db"), named}))


def recognises(recording: Recording) -> bool:
    return recording.head.startswith(b"SQLite format 3\0")


def read_runs(recording: Recording) -> Iterator[Run]:
    if recording.path is None:
        raise RecordingError("a database can't be read from a pipe. Give its path.")
    address = f"{recording.path.absolute().as_uri()}?mode=ro"
    with _explained(), contextlib.closing(sqlite3.connect(address, uri=True)) as database:
        for session, parent, directory in database.execute(_SESSIONS).fetchall():
            reader = _Session(directory, is_subagent=bool(parent))
            items = read_each(_parts(database, session), reader.read)
            yield Run(session, items, "", directory, parent or session, bool(parent))


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, json.JSONDecodeError) as error:
        raise RecordingError(f"can't be read as OpenCode's database ({error})") from None


def _parts(database: sqlite3.Connection, session: str) -> Iterator[tuple[int, Record]]:
    with _explained():
        for number, (role, created, part) in enumerate(database.execute(_PARTS, [session]), 1):
            yield number, {"role": role, "timestamp": created, "part": json.loads(part)}


class _Session:
    def __init__(self, directory: str, is_subagent: bool) -> None:
        self._directory = directory
        self._is_subagent = is_subagent

    def read(self, record: Record) -> Iterator[Exchange | Prompt]:
        part = record["part"]
        if part["type"] == "text" and record["role"] == "user":
            if not self._is_subagent and (words := hooks.typed_words([part])):
                yield Prompt(words)
        elif part["type"] == "tool" and part["state"]["status"] in ("completed", "error"):
            name, state = part["tool"], part["state"]
            call = hooks.read_call(name, state["input"], part["callID"], self._directory, {})
            call = call or Call(name, "other", {}, built_in=True, id=part["callID"])
            if state["status"] == "error":
                outcome = hooks.read_failure(call, state["error"])
            else:
                outcome = hooks.read_success(call, state)
            if outcome:
                yield Exchange(call, outcome, seconds_of(state["time"].get("end")))
