"""An open file of recorded runs, and what a client provides to read its own."""

import itertools
import json
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import IO, Any, Protocol

from unstuck.replay.runs import Exchange, Prompt, RecordingError, Run

LONGEST_LINE = 128 * 1024 * 1024
_HEAD = 64 * 1024  # bytes
_OPENING_RECORDS = 50

Record = dict[str, Any]


class Recording:
    """Can be read once, as JSON lines or as one document. It may be a pipe."""

    def __init__(self, file: IO[bytes], name: str, path: Path | None = None) -> None:
        self.name = name
        self.path = path
        """For a reader that needs a database or the files beside it. None for a pipe."""
        self.head = file.read(_HEAD)
        """The first bytes, by which to know a file that is not JSON lines."""
        self._file = file
        self._read = [self.head]
        self._records = _records(self._lines())
        self._opening: list[tuple[int, Record]] = []
        self._fault: RecordingError | None = None

    def opening(self) -> Iterator[Record]:
        """The first few records, which `records` will still give."""
        for index in range(_OPENING_RECORDS):
            if index == len(self._opening):
                try:
                    self._opening += itertools.islice(self._records, 1)
                except RecordingError as fault:
                    self._fault = fault
            if index == len(self._opening):
                return
            yield self._opening[index][1]

    @property
    def first(self) -> Record:
        """The first record. Empty if the file is, or is not JSON lines."""
        return next(self.opening(), {})

    def records(self) -> Iterator[tuple[int, Record]]:
        """Each with its line number."""
        yield from self._opening
        if self._fault:
            raise self._fault
        yield from self._records

    def document(self) -> Any:
        """The whole file as one JSON value."""
        content = b"".join([*self._read, self._file.read(LONGEST_LINE)])
        if len(content) > LONGEST_LINE:
            raise RecordingError(f"larger than {LONGEST_LINE >> 20} MB")
        try:
            return json.loads(content)
        except (ValueError, RecursionError) as error:
            raise RecordingError(f"not JSON ({error})") from None

    def _lines(self) -> Iterator[bytes]:
        *whole, begun = self.head.split(b"\n")
        yield from whole
        self._read.append(self._file.readline(LONGEST_LINE + 1))
        yield begun + self._read[-1]
        yield from iter(lambda: self._file.readline(LONGEST_LINE + 1), b"")


class TranscriptReader(Protocol):
    """One client's `transcripts` module. It reads calls as the client's hooks would have."""

    def find_transcripts(self) -> Iterable[Path]:
        """This user's files, subagents' included, where HOME and the client's variables say."""

    def recognises(self, recording: Recording) -> bool:
        """By its `first` record, or by its `head` if it is not JSON lines."""

    def read_runs(self, recording: Recording) -> Iterator[Run]:
        """One for each conversation in the file."""


def files_in(folder: Path, *patterns: str) -> Iterator[Path]:
    """The files that match, compressed or not. One that is there both ways is given once."""
    for pattern in patterns:
        found = {str(path) for path in folder.glob(f"{pattern}*")}
        for name in sorted(found):
            plain = name.removesuffix(".gz").removesuffix(".zst")
            if plain.endswith(Path(pattern).suffix) and (name == plain or plain not in found):
                yield Path(name)


def read_each(
    records: Iterable[tuple[int, Record]], read: Callable[[Record], Iterable[Exchange | Prompt]]
) -> Iterator[Exchange | Prompt]:
    """What `read` makes of each record, at the record's `timestamp`."""
    for line, record in records:
        try:
            items = list(read(record))
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise RecordingError(f"line {line}: not a record of this client ({error!r})") from None
        for item in items:
            yield item._replace(at=item.at or seconds_of(record.get("timestamp")))


def seconds_of(moment: object) -> float | None:
    """Clients write a time in ISO 8601, or in milliseconds since the epoch."""
    if isinstance(moment, int | float):
        return moment / 1000
    try:
        return datetime.fromisoformat(str(moment)).timestamp()
    except ValueError:
        return None


def _records(lines: Iterable[bytes]) -> Iterator[tuple[int, Record]]:
    for number, line in enumerate(lines, start=1):
        if len(line) > LONGEST_LINE:
            raise RecordingError(f"line {number}: longer than {LONGEST_LINE >> 20} MB")
        try:
            text = line.decode("utf-8-sig")
            if not text.strip():
                continue
            record = json.loads(text)
        except UnicodeDecodeError:
            raise RecordingError(f"line {number}: not UTF-8 text. Save it as UTF-8.") from None
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "too large or too deeply nested")
            raise RecordingError(f"line {number}: not one JSON object ({cause})") from None
        if not isinstance(record, dict):
            raise RecordingError(f"line {number}: not a JSON object")
        yield number, record
