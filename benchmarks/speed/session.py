"""A client that times one process. It reads /proc, so it needs Linux."""

import itertools
import json
import re
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

from benchmarks.speed.server import MODERN

_INFO = {"name": "benchmark", "version": "1"}
_ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": MODERN,
    "io.modelcontextprotocol/clientCapabilities": {},
    "io.modelcontextprotocol/clientInfo": _INFO,
}
_LIFETIME_SECONDS = 900


class Session:
    def __init__(
        self,
        command: Sequence[str],
        version: str,
        folder: Path,
        env: Mapping[str, str],
        quiet: bool = False,
    ) -> None:
        self._version = version
        self._ids = itertools.count()
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            command,
            stdin=pipe,
            stdout=pipe,
            stderr=subprocess.DEVNULL if quiet else None,
            bufsize=1 << 16,
            cwd=folder,
            env=env,
        )
        self._watchdog = threading.Timer(_LIFETIME_SECONDS, self._process.kill)
        self._watchdog.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate()
        self._watchdog.cancel()

    def open(self) -> None:
        if self._version == MODERN:
            self.request("server/discover", {})
        else:
            hello = {"protocolVersion": self._version, "capabilities": {}, "clientInfo": _INFO}
            self.request("initialize", hello)
            self._write({"method": "notifications/initialized"})

    def send(self, method: str, params: dict) -> None:
        envelope = {"_meta": _ENVELOPE} if self._version == MODERN else {}
        self._write({"id": next(self._ids), "method": method, "params": params | envelope})

    def receive(self) -> tuple[dict, float]:
        """The next result, and when its last byte came: parsing it is not the proxy's time."""
        while line := self._process.stdout.readline():
            arrived = time.perf_counter()
            message = json.loads(line)
            if "error" in message:
                raise RuntimeError(f"{self._process.args} answered {message}")
            if "result" in message:
                return message["result"], arrived
        raise RuntimeError(f"{self._process.args} ended early")

    def request(self, method: str, params: dict) -> tuple[dict, float]:
        """The result, and the milliseconds that it took."""
        sent = time.perf_counter()
        self.send(method, params)
        result, arrived = self.receive()
        return result, (arrived - sent) * 1000

    def resident_megabytes(self) -> float:
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return int(re.search(r"VmRSS:\s*(\d+)", status)[1]) / 1024

    def _write(self, message: dict) -> None:
        self._process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._process.stdin.flush()
