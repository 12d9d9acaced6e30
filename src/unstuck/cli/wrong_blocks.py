"""What `unblock --wrong` shows: why a block counted, and what would prevent it."""

import glob
import json

import click

from unstuck.advice.person import SHORT_FINGERPRINT
from unstuck.guard.admin import WrongBlock
from unstuck.recognize.text import one_line
from unstuck.settings.policy import Policy
from unstuck.store.projects import Project, find_project

_BLOCKS_SHOWN = 3
_FIXES_SHOWN = 7


def explain_wrong_blocks(marked: list[WrongBlock], policy: Policy) -> None:
    """The errors that one output blocked after the same fixes are explained once."""
    alike: dict[object, list[WrongBlock]] = {}
    for block in marked:
        fixes = tuple(fix.detail for fix in block.fixes)
        alike.setdefault((block.began.conversation_id, block.began.at, fixes), []).append(block)
    for block, *others in list(alike.values())[:_BLOCKS_SHOWN]:
        more = f" (and {len(others)} more)" if others else ""
        click.echo(f"\nMarked wrong: {one_line(block.began.detail)}{more}")
        _explain(block, policy)


def _explain(block: WrongBlock, policy: Policy) -> None:
    began = block.began
    project = find_project(began.project)
    rules = policy.rules_for(*project)
    click.echo(f"It blocked because {began.reason or 'too many fixes had failed'}:")
    for number, fix in list(enumerate(block.fixes, start=1))[-_FIXES_SHOWN:]:
        click.echo(f"  {number}. {one_line(fix.detail, 100)}")
        if fix.reason:
            click.echo(f"     counted by the rule {fix.rule}: {fix.reason}")
    click.echo("To prevent it, any of these:")
    click.echo(f"  Never count this error:  unstuck ignore {began.fingerprint[:SHORT_FINGERPRINT]}")
    if block.check and not block.check.endswith("…"):
        globs = (*rules.ignore, glob.escape(block.check))
        click.echo(f"  Never count its command: {_setting(policy, project, 'ignore', globs)}")
    limit = "ask_user_after" if "ask_user_after" in began.reason else "max_attempts"
    more = getattr(rules, limit) + 2
    click.echo(f"  Allow more fixes:        {_setting(policy, project, limit, more)}")


def _setting(policy: Policy, project: Project, key: str, value: object) -> str:
    """Where it would take effect: a team's file, `[projects]` and variables override `[gate]`."""
    written = json.dumps(value, ensure_ascii=False)
    if key in policy.environment:
        return f"in the environment, UNSTUCK_GATE__{key.upper()} = {written}"
    with_it = policy._replace(gate={**policy.gate, key: value})
    if getattr(with_it.rules_for(*project), key) == value:
        return f"under [gate], {key} = {written}"
    return f"under [projects.{json.dumps(project.root, ensure_ascii=False)}], {key} = {written}"
