"""Captured payloads, and two ways to hand one to a hook."""

import json

from tests.support.programs import ROOT
from unstuck.clients import hook
from unstuck.clients.self_test import scratch_loop

DATA = ROOT / "tests/data/clients"


def captured(client, name, **changes):
    return json.loads((DATA / client / f"{name}.json").read_text()) | changes


class Notes(dict):
    """What an adapter may ask of the gate."""

    def __init__(self, **role_overrides):
        self.role_overrides = role_overrides

    def recall(self, key):
        return self.get(key, "")

    def remember(self, key, value):
        self[key] = value


def events(adapter, payload, notes=None):
    return list(adapter.read_events(payload, Notes() if notes is None else notes))


def send(client, payload, *options):
    """What the hook prints."""
    return hook.answer([client, *map(str, options)], json.dumps(payload).encode())


def block(client, project, *options, **changes):
    """Play a loop until it is blocked. Returns the payload that asks to run the next fix."""
    *loop, next_fix = (payload | changes for payload in scratch_loop(client, str(project), 3))
    for payload in loop:
        send(client, payload, *options)
    return next_fix
