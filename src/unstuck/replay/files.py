"""Finding and opening files of recorded runs, and clients' transcripts."""

import gzip
import io
import itertools
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import IO, Any, cast

from unstuck.clients import load_all
from unstuck.replay.recording import Recording, TranscriptReader, files_in
from unstuck.replay.run_format import read_run
from unstuck.replay.runs import RecordingError, Run


def find_transcripts() -> Iterator[Path]:
    """Every transcript that a client has kept for this user."""
    for reader in _readers().values():
        yield from sorted(reader.find_transcripts())


def recordings_in(folder: Path) -> list[Path]:
    """The files at any depth that are named as recordings are."""
    found = files_in(folder, "**/*.jsonl", "**/*.json", "**/*.db")
    return sorted(path for path in found if path.is_file())


def read_runs(file: IO[bytes], name: str, path: Path | None = None) -> Iterator[Run]:
    """Consume each run before taking the next."""
    recording = Recording(_unpacked(file), name, path)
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


def _unpacked(file: IO[bytes]) -> IO[bytes]:
    """Told by its first bytes, since a pipe has no name."""
    buffered = io.BufferedReader(cast("Any", file))
    if buffered.peek().startswith(b"\x1f\x8b"):
        return cast("IO[bytes]", gzip.GzipFile(fileobj=buffered))
    if buffered.peek().startswith(b"\x28\xb5\x2f\xfd"):
        from unstuck.replay.zstd import ZstdFile

        return io.BufferedReader(ZstdFile(buffered))
    return buffered


@cache
def _readers() -> dict[str, TranscriptReader]:
    return load_all("transcripts")
