"""One run of a real client, in which the test plays the model."""

import contextlib
import os
import signal
import subprocess
import tempfile
import threading

from tests.clients.real.model import HostedSearch, Model, news
from tests.clients.real.offered import lookups, needed, offered
from tests.clients.real.offline import start_offline

DEADLINE = 150  # seconds for one step; a client can take a minute to start on a busy machine


class ClientEnded(Exception):
    """The client exited instead of asking the model for its next turn."""


class Agent:
    def __init__(self, process, model, output):
        self._process, self._model, self._output = process, model, output
        self._unsent = ()
        self.request = None
        """The latest that the model received."""
        threading.Thread(target=self._watch_for_exit, daemon=True).start()
        self._await_request()

    def use(self, *tools):
        """Take a turn, and return what the model gets to read next."""
        read = "".join(self._turn(lookup) for lookup in self._lookups(tools))
        for tool in tools:
            missing = needed(tool) - offered(self.request)
            assert not missing, f"{missing} was not offered: {sorted(offered(self.request))}"
        return read + self._turn(*tools)

    def can_use(self, tool):
        """Whether the client offers this tool, at once or after a lookup."""
        for lookup in self._lookups([tool]):
            self._turn(lookup)
        return needed(tool) <= offered(self.request)

    def finish(self):
        """Say that the work is done, and return the client's exit code."""
        with contextlib.suppress(ClientEnded):
            while True:
                self.use()
        return self._process.returncode

    @property
    def printed(self):
        """What the client has shown its user."""
        with open(self._output.name, encoding="utf-8", errors="replace") as output:
            return output.read()

    def _lookups(self, tools):
        return (lookup for tool in tools for lookup in lookups(tool, self.request))

    def _turn(self, *tools):
        # A hosted search doesn't end the model's turn, so it is sent with the next tool use.
        if tools and isinstance(tools[-1], HostedSearch):
            self._unsent += tools
            return ""
        self._model.turns.put(self._unsent + tools)
        self._unsent = ()
        self._await_request()
        return news(self.request)

    def _await_request(self):
        request = self._model.requests.get(timeout=DEADLINE)
        if request is None:
            raise ClientEnded(f"exit code {self._process.returncode}\n{self.printed}")
        self.request = request

    def _watch_for_exit(self):
        self._process.wait()
        self._model.requests.put(None)


@contextlib.contextmanager
def run_agent(command, directory, environment):
    with tempfile.NamedTemporaryFile() as output:
        process, listener = start_offline(
            command,
            cwd=directory,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        model = Model(listener)
        try:
            yield Agent(process, model, output)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            model.close()
