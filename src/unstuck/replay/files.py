"""Finding and opening files of recorded runs, and clients' transcripts."""

import gzip
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

from unstuck.clients import load_all
from unstuck.replay.recording import Recording, TranscriptReader
from unstuck.replay.run_format import read_run
from unstuck.replay.runs import RecordingError, Run


def find_transcripts() -> Iterator[Path]:
    """Every transcript that a client has kept for this user."""
    for reader in _readers().values():
        yield from sorted(reader.find_transcripts())


def read_path(path: Path) -> Iterator[Run]:
    with open(path, "rb") as file:
        opened = cast("IO[bytes]", gzip.GzipFile(fileobj=file)) if path.suffix == ".gz" else file
        yield from read_runs(opened, path.name, path)


def read_runs(file: IO[bytes], name: str, path: Path | None = None) -> Iterator[Run]:
    """Consume each run before taking the next."""
    recording = Recording(file, name, path)
    if "steps" not in recording.first:
        for client, reader in _readers().items():
            if reader.recognises(recording):
                yield from (run._replace(client=client) for run in reader.read_runs(recording))
                return
        for line, _ in recording.records():
            raise RecordingError(
                f"line {line}: neither a run with `steps` nor a client's transcript"
            )
    yield from itertools.starmap(read_run, recording.records())


def _readers() -> dict[str, TranscriptReader]:
    return load_all("transcripts")
