"""A raw JSON-RPC client for a stdio MCP command. Every wait has a deadline.

with serve("--", *command, cwd=project) as proxy:
    proxy.open()
    result = proxy.call("run_command", {"command": "pytest"})
"""

import contextlib
import itertools
import json
import os
import queue
import subprocess
import tempfile
import threading
import time

from tests.support import faults
from tests.support.programs import UNSTUCK

LEGACY, MODERN = "2025-11-25", "2026-07-28"
META = "io.modelcontextprotocol/"
DEADLINE = 60


class Wire:
    """`answers` maps a method that the peer may ask for to its result, or to a function for it."""

    def __init__(
        self,
        command,
        *,
        version=LEGACY,
        name="test-client",
        capabilities=None,
        answers=None,
        env=None,
        reading=True,
        **options,
    ):
        self.version = version
        self.info = {"name": name, "version": "1"}
        self.capabilities = capabilities or {}
        self.answers = answers or {}
        self.unclaimed = []
        """Messages that have arrived and that no `expect` has taken."""
        self.lines = []
        """Every line read so far, as bytes."""
        self._ids = itertools.count(1)
        self._arrivals = queue.Queue()
        # Not a temporary file, which Windows lets nobody open a second time.
        self._folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._stderr = open(os.path.join(self._folder.name, "stderr"), "ab")  # noqa: SIM115
        self.process = subprocess.Popen(
            [str(word) for word in command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **{key: str(value) for key, value in (env or {}).items()}},
            **{"stderr": self._stderr, **options},
        )
        if reading:
            self.start_reading()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self.close()
        finally:
            self.process.kill()
            faults.look_in(self.stderr())
            print(self.stderr(), end="")  # pytest shows it if the test failed
            self._stderr.close()
            self._folder.cleanup()

    def start_reading(self):
        def read():
            with self.process.stdout as lines:
                for line in lines:
                    self._arrivals.put(line)
            self._arrivals.put(None)

        threading.Thread(target=read, daemon=True).start()

    def close(self):
        """Close stdin, and return the exit code."""
        with contextlib.suppress(OSError):
            self.process.stdin.close()
        return self.process.wait(DEADLINE)

    def stderr(self):
        with open(self._stderr.name, encoding="utf-8", errors="replace") as file:
            return file.read()

    def write(self, data):
        """Send bytes as they are, or anything else as a line of JSON."""
        line = data if isinstance(data, bytes) else json.dumps(data).encode() + b"\n"
        self.process.stdin.write(line)
        self.process.stdin.flush()

    def message(self, method, params=None):
        """A request with a new id and, in the modern era, an envelope."""
        params = dict(params or {})
        if self.version == MODERN:
            params["_meta"] = {
                META + "protocolVersion": MODERN,
                META + "clientInfo": self.info,
                META + "clientCapabilities": self.capabilities,
                **params.get("_meta", {}),
            }
        return {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}

    def send(self, method, params=None):
        """Send a request without waiting, and return its id."""
        message = self.message(method, params)
        self.write(message)
        return message["id"]

    def notify(self, method, params=None):
        self.write({"jsonrpc": "2.0", "method": method, "params": params or {}})

    def expect(self, wanted):
        """Take the first message, old or new, for which `wanted(message)` is true."""
        deadline = time.monotonic() + DEADLINE
        for index in itertools.count():
            while index == len(self.unclaimed):
                self._receive(deadline)
            if wanted(self.unclaimed[index]):
                return self.unclaimed.pop(index)
        return None

    def reply(self, id):
        return self.expect(lambda it: "method" not in it and "id" in it and it["id"] == id)

    def incoming(self, method):
        """The next notification or request with this method."""
        return self.expect(lambda it: "method" in it and it["method"] == method)

    def request(self, method, params=None):
        """The whole reply, be it a result or an error."""
        return self.reply(self.send(method, params))

    def result(self, method, params=None):
        reply = self.request(method, params)
        assert "result" in reply, reply
        return reply["result"]

    def open(self):
        """Open a session in this client's era, and return what the peer says of itself."""
        if self.version == MODERN:
            return self.result("server/discover")
        hello = {"capabilities": self.capabilities, "clientInfo": self.info}
        result = self.result("initialize", {"protocolVersion": self.version, **hello})
        self.notify("notifications/initialized")
        return result

    def tools(self):
        return {tool["name"]: tool for tool in self.result("tools/list")["tools"]}

    def call(self, tool, arguments=None, **params):
        return self.result("tools/call", {"name": tool, "arguments": arguments or {}, **params})

    def _receive(self, deadline):
        try:
            line = self._arrivals.get(timeout=max(0, deadline - time.monotonic()))
        except queue.Empty:
            raise AssertionError(f"Timed out. Unclaimed: {self.unclaimed!r:.2000}") from None
        assert line is not None, f"The peer closed its stdout. Its stderr:\n{self.stderr()}"
        self.lines.append(line)
        message = json.loads(line)
        if "id" in message and message.get("method") in self.answers:
            answer = self.answers[message["method"]]
            result = answer(message.get("params")) if callable(answer) else answer
            self.write({"jsonrpc": "2.0", "id": message["id"], "result": result})
        else:
            self.unclaimed.append(message)


def serve(*arguments, **options):
    """Start `unstuck serve`. Takes the options of `Wire` and of `subprocess.Popen`."""
    return Wire([UNSTUCK, "serve", *arguments], **options)


def text_of(result):
    return "".join(block.get("text", "") for block in result["content"])


def eventually(condition):
    """Poll for what no message announces, such as a process's end. Returns the true value."""
    deadline = time.monotonic() + DEADLINE
    while not (value := condition()):
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(0.05)
    return value
