"""Planning an install."""

from collections.abc import Sequence
from pathlib import Path

from unstuck.settings.locations import Locations
from unstuck.setup import files
from unstuck.setup.client import Client
from unstuck.setup.own_files import config_text, launcher_path, launcher_text
from unstuck.setup.parts.targets import Target
from unstuck.setup.plan import Change, Plan
from unstuck.setup.record import Install, Original, backup_folder, backup_name, digest

CONFIG_SUMMARY = "unstuck's config, with the defaults"
LAUNCHER_SUMMARY = "the launcher, through which clients start unstuck"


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
    for client in clients:
        for target in client.targets():
            change = plan.open(target.path)
            if client.project:
                change.mode = 0o644
            with files.naming(target.path):
                _add(plan, target, change)
        if (install := Install.of(client)) not in plan.record.installs:
            plan.record.installs.append(install)
    return plan


def _add(plan: Plan, target: Target, change: Change) -> None:
    text = files.Text.decode(change.after)
    installed = target.add(text.content)
    if installed == text.content:
        return
    backup = None
    if change.before is not None:
        backup = backup_name(change.path, change.before)
        plan.open(backup_folder() / backup).after = change.before
    if not target.found_in(text.content):
        stripped = text.encode(target.remove(installed, text.content))
        original = Original(backup=backup, stripped=digest(stripped))
        plan.record.originals[files.real(target.path)] = original
    change.after = text.encode(installed)
