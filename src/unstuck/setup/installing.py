"""Planning an install."""

import time
from collections.abc import Sequence
from pathlib import Path

from unstuck import __version__
from unstuck.settings.locations import Locations
from unstuck.setup import files
from unstuck.setup.client import Client
from unstuck.setup.discovery import as_installed, is_installed
from unstuck.setup.own_files import (
    CONFIG_SUMMARY,
    LAUNCHER_SUMMARY,
    config_text,
    launcher_path,
    launcher_text,
)
from unstuck.setup.parts.targets import Target
from unstuck.setup.plan import Change, Plan
from unstuck.setup.record import Details, Install, Original, backup_folder, backup_name, digest
from unstuck.setup.uninstalling import take_out


def plan_install(clients: Sequence[Client], locations: Locations) -> Plan:
    plan = Plan()
    config = plan.open(Path(locations.config))
    if config.before is None:
        config.after, config.summary = config_text().encode(), CONFIG_SUMMARY
        plan.record.created_configs.add(config.path)
    if any(not client.project for client in clients):
        launcher = plan.open(launcher_path())
        launcher.after = launcher_text().encode(errors="surrogateescape")
        launcher.mode, launcher.summary = 0o700, LAUNCHER_SUMMARY
    if switching := on_the_other_route(clients):
        take_out(plan, switching)
    for client in clients:
        # Only the record tells the settings of --proxy-only from the user's own, so a second
        # install must not take them for the original.
        before = plan.record.details_of(client)
        changed_at, paths = before.changed_at, set(before.paths)
        for target in client.targets():
            change = plan.open(target.path)
            if client.project:
                change.mode = 0o644
            with files.naming(target.path):
                _add(plan, target, change, keep_original=before.proxy_only)
            if change.after != change.before:
                changed_at = time.time()
                paths.add(target.path)
        if (install := Install.of(client)) not in plan.record.installs:
            plan.record.installs.append(install)
        details = Details(
            version=__version__,
            proxy_only=client.proxy_only,
            changed_at=changed_at,
            paths=sorted(paths),
        )
        plan.record.details[install.key] = details
    return plan


def on_the_other_route(clients: Sequence[Client]) -> list[Client]:
    """As they are now: those that go from hooks to `--proxy-only`, or back."""
    return [
        now
        for client in clients
        if (now := as_installed(client)).proxy_only != client.proxy_only
        and (now.proxy_only or is_installed(now))
    ]


def _add(plan: Plan, target: Target, change: Change, keep_original: bool) -> None:
    text = files.Text.decode(change.after)
    installed = target.add(text.content)
    if installed == text.content:
        return
    path = files.real(target.path)
    is_first = not (
        target.found_in(text.content) or (keep_original and path in plan.record.originals)
    )
    saved, backup = change.after if is_first else change.before, None
    if saved is not None:
        backup = backup_name(change.path, saved)
        plan.open(backup_folder() / backup).after = saved
    if is_first:
        stripped = text.encode(target.remove(installed, text.content))
        plan.record.originals[path] = Original(backup=backup, stripped=digest(stripped))
    if installed:
        change.after = text.encode(installed)
    else:  # it held only our rules, and hid the user's
        change.after = None
        plan.record.originals.pop(path, None)
