"""Checks of one installed client."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from unstuck.setup import files
from unstuck.setup.client import Client
from unstuck.setup.commands import installed_locations, is_project_hook
from unstuck.setup.doctor import Finding
from unstuck.setup.doctor.self_tests import gate_server_fault, hook_fault
from unstuck.setup.parts.rules import RulesFile
from unstuck.setup.parts.servers import SERVER_NAME


def check_client(client: Client, directory: Path) -> Iterator[Finding]:
    """Raises `SetupError` for a file of the client's that can't be read."""
    again = f"Run `unstuck install {client.name}{' --project' * bool(client.project)}`."
    entries = client.servers()
    used = next(filter(None, (installed_locations(entry.command) for entry in entries)), None)
    here = client.locations
    if used and (used.config, used.state_dir) != (here.config, here.state_dir):
        yield Finding(
            "problem",
            f"It uses {files.shorten(used.config)} and {files.shorten(used.state_dir)}, so "
            "`unstuck status` and `unblock` look at another gate here",
            f"{again} Or set UNSTUCK_CONFIG and UNSTUCK_STATE_DIR to those.",
        )
        client = replace(client, locations=used)
    if used and not os.path.exists(used.config):
        yield Finding("problem", f"The gate is off: {files.shorten(used.config)} is gone", again)
    if any(entry.name == SERVER_NAME and entry.disabled for entry in entries):
        fix = f"Turn it on in {client.title}'s settings."
        yield Finding("problem", "The unstuck server is turned off", fix)
    yield from _check_files(client, again)
    unwrapped = [entry.name for entry in entries if entry.wrappable and not entry.wrapped]
    if unwrapped and not client.project:
        yield Finding("note", f"Not wrapped: {', '.join(unwrapped)}", again)
    if client.project and (entries or client.has_hooks) and not shutil.which("unstuck"):
        text = "`unstuck` is not on PATH, so the project's files do nothing"
        yield Finding("problem", text, "Add its folder to PATH: `pipx ensurepath` does that.")
        return
    if entries:
        fault = gate_server_fault(client)
        text = f"The unstuck server doesn't start: {fault}"
        yield (
            Finding("problem", text, again) if fault else Finding("ok", "The unstuck server starts")
        )
    if client.has_hooks:
        yield _check_hook(client, again)
        for obstacle in client.obstacles(directory):
            text = f"{client.title} won't run the hook: {obstacle.cause}"
            yield Finding("problem", text, obstacle.fix)


def _check_files(client: Client, again: str) -> Iterator[Finding]:
    for target in client.targets():
        with files.naming(target.path):
            text = files.read_text(target.path)
            if target.add(text) != text:
                stale = f"unstuck's part of {files.shorten(target.path)} is missing or out of date"
                yield Finding("note" if isinstance(target, RulesFile) else "problem", stale, again)


def _check_hook(client: Client, again: str) -> Finding:
    line = client.installed_hook()
    if not line:
        return Finding("problem", "The hook is not installed", again)
    # A project's files came with the repository, which must not choose what is run here.
    if client.project and not is_project_hook(line, client.name):
        return Finding("problem", "The hook's command was changed, so it was not tried", again)
    if fault := hook_fault(client, line):
        return Finding("problem", f"The hook {fault}", f"Fix any problem above. Else: {again}")
    return Finding("ok", "The hook refuses a scratch loop")
