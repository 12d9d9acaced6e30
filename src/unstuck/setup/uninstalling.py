"""Planning an uninstall. Our entries are known by their commands, so no record is needed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from unstuck.setup import files
from unstuck.setup.client import Client
from unstuck.setup.discovery import every_client, is_installed, used_paths
from unstuck.setup.own_files import CONFIG_SUMMARY, LAUNCHER_SUMMARY, config_text, launcher_path
from unstuck.setup.parts.rules import RulesFile
from unstuck.setup.parts.targets import SettingsFile, Target
from unstuck.setup.plan import Change, Plan
from unstuck.setup.record import Details, Install, backup_folder, digest

_RELEASED_CONFIGS = ("24b1166dec3f6251",)  # digests of what earlier versions wrote


def plan_uninstall(clients: Sequence[Client]) -> Plan:
    plan = Plan()
    staying = take_out(plan, clients)
    remaining = [*map(Install.of, staying), *plan.record.installs]
    if all(install.project for install in remaining):
        launcher = plan.open(launcher_path())
        launcher.after, launcher.summary = None, LAUNCHER_SUMMARY
    if not remaining:
        for config in map(plan.open, plan.record.created_configs):
            if digest(config.before or b"") in (digest(config_text().encode()), *_RELEASED_CONFIGS):
                config.after, config.summary = None, CONFIG_SUMMARY
    return plan


def take_out(plan: Plan, clients: Sequence[Client]) -> list[Client]:
    """Add the removal of their entries to a plan. Returns the installed clients that stay."""
    leaving = [Install.of(client) for client in clients]
    plan.record.installs = [each for each in plan.record.installs if each not in leaving]
    staying = [
        other
        for project in {None, *(client.project for client in clients)}
        for other in every_client(clients[0].locations, project)
        if Install.of(other) not in leaving and is_installed(other)
    ]
    still_used = {path for other in staying for path in used_paths(other)}
    for client in clients:
        details = plan.record.details.pop(Install.of(client).key, Details())
        targets = client.targets()
        for target in (*targets, *_former(targets, details.paths)):
            if files.real(target.path) not in still_used:
                change = plan.open(target.path)
                with files.naming(target.path):
                    _remove(plan, target, change)
    return staying


def _former(targets: Sequence[Target], paths: Sequence[Path]) -> Iterator[Target]:
    """The files that the client no longer reads, such as GEMINI.md after `context.fileName`."""
    current = {files.real(target.path) for target in targets}
    for path in paths:
        if files.real(path) in current:
            continue
        alike = [
            target
            for target in targets
            if isinstance(target, SettingsFile | RulesFile) and target.path.suffix == path.suffix
        ]
        yield replace(alike[0], path=path) if alike else RulesFile(path, "")


def _remove(plan: Plan, target: Target, change: Change) -> None:
    known = plan.record.originals.pop(files.real(target.path), None)
    original = known.read() if known else None
    text = files.Text.decode(change.after)
    rest = target.remove(text.content, files.Text.decode(original).content)
    if rest == text.content:
        return
    change.after = text.encode(rest)
    if known and known.backup and original is not None:
        if digest(change.after) == known.stripped:
            change.after = original
            plan.open(backup_folder() / known.backup).after = None
    elif not rest:
        change.after = None
