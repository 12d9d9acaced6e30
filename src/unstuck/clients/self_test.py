"""A made-up loop in a client's own payloads, with which `doctor` proves that its hook refuses."""

import json
import uuid
from typing import Any, NamedTuple, Protocol

from unstuck.clients import load

_CHECK = "python3 app.py"
_TRACEBACK = (
    "Traceback (most recent call last):\n"
    '  File "app.py", line 1, in <module>\n'
    "ModuleNotFoundError: No module named 'frobnicate'\n"
)


class ShellCall(NamedTuple):
    directory: str
    conversation: str
    step: int
    command: str

    @property
    def id(self) -> str:
        return f"{self.conversation}-{self.step}"


class SelfTest(Protocol):
    """One client's `self_test` module."""

    def before(self, call: ShellCall) -> dict[str, Any]:
        """The payload that asks whether the command may run."""

    def after(self, call: ShellCall, error: str) -> dict[str, Any]:
        """The command printed `error` and exited with 1; or, without one, succeeded."""

    def denies(self, reply: Any) -> bool:
        """Whether the client takes this JSON as a refusal. It may raise on any other."""


def scratch_loop(client: str, directory: str, fixes: int) -> list[dict[str, Any]]:
    """A failure that survives `fixes` fixes. The last payload asks to run one more."""
    test: SelfTest = load(client, "self_test")
    conversation = f"doctor-{uuid.uuid4()}"
    commands = [command for number in range(fixes + 1) for command in (_CHECK, _fix(number))]
    *done, next_fix = (ShellCall(directory, conversation, *step) for step in enumerate(commands))
    results = [test.after(call, _TRACEBACK if call.command == _CHECK else "") for call in done]
    return [*results, test.before(next_fix)]


def is_denial(client: str, stdout: str) -> bool:
    """Whether the client would take this output of a hook as the gate's refusal."""
    test: SelfTest = load(client, "self_test")
    try:
        return test.denies(json.loads(stdout.splitlines()[-1]))
    except (ValueError, LookupError, TypeError, AttributeError):
        return False


def _fix(number: int) -> str:
    return f"sed -i 's/guess_{number}/guess_{number + 1}/' app.py"
