"""Reading a Zstandard file, as Codex writes its older transcripts."""

import io
from typing import IO, Any

import zstandard

from unstuck.replay.runs import RecordingError


class ZstdFile(io.RawIOBase):
    def __init__(self, file: IO[bytes]) -> None:
        self._reader = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return self._reader.readinto(buffer)
        except zstandard.ZstdError as error:
            raise RecordingError(f"damaged ({error})") from None
