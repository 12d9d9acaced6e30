"""`unstuck status`."""

import json
import time
from typing import Any, NamedTuple

import click
from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from unstuck.advice.person import SHORT_FINGERPRINT
from unstuck.cli.options import with_locations
from unstuck.cli.screen import console, print_row
from unstuck.cli.state import admin_actions, this_project
from unstuck.gate.rules import Rules
from unstuck.gate.state import Problem
from unstuck.guard import overview
from unstuck.guard.admin import AdminActions
from unstuck.recognize.text import one_line
from unstuck.settings.locations import Locations
from unstuck.store.projects import Project

_FAULT_SHOWN_SECONDS = 3600
_BLOCKS_IN_FULL = 3
_ROWS = 15


class _Status(NamedTuple):
    project: Project
    rules: Rules
    paused_until: float | None
    problems: list[Problem]
    fields: dict[str, Any]
    faults: list[str]


@click.command()
@click.option("--all", "everywhere", is_flag=True, help="Every project, not only this one.")
@click.option("--check", is_flag=True, help="Exit with 1 while anything is blocked.")
@click.option("--json", "as_json", is_flag=True, help="Print what loop_status returns.")
@with_locations
def status(locations: Locations, everywhere: bool, check: bool, as_json: bool) -> None:
    """Show what is blocked, why, and how to lift it.

    \b
    Examples:
      unstuck status
      unstuck status --all
      unstuck status --check || echo "the agent is blocked"
    """
    with admin_actions(locations, needs_config=True) as admin:
        here = this_project()
        served = [Project(p.project, p.project) for p in admin.store.proxies.running()]
        others = {
            p.root: p for p in [*served, *admin.projects()] if everywhere and p.root != here.root
        }
        statuses = [_read(admin, project) for project in (here, *others.values())]
    statuses[1:] = [s for s in statuses[1:] if s.problems or s.faults or s.paused_until]
    if as_json:
        click.echo(json.dumps(_merged(statuses), indent=2))
    else:
        screen = console()
        for each in statuses:
            _show(screen, each, first=each is statuses[0])
    if check and any(each.fields["blocked"] for each in statuses):
        raise SystemExit(1)


def _read(admin: AdminActions, project: Project) -> _Status:
    with admin.transaction(project) as transaction:
        conversation_ids = transaction.recent_conversations()
        problems = [problem for _, problem in overview.problems_of(transaction, conversation_ids)]
        fields = overview.status_fields(transaction, conversation_ids)
        fault = admin.store.log.latest_fault(project.root, transaction.now - _FAULT_SHOWN_SECONDS)
    faults = [
        f"server {server}: {problem}"
        for proxy in admin.store.proxies.running(project.root)
        for server, problem in proxy.server_faults.items()
    ]
    if fault:
        faults.append(f"at {_clock(fault.at)}: {fault.detail}")
    faults = list(dict.fromkeys(faults))
    return _Status(project, transaction.rules, transaction.paused_until, problems, fields, faults)


def _merged(statuses: list[_Status]) -> dict[str, Any]:
    problems = [{**p, "project": s.project.root} for s in statuses for p in s.fields["problems"]]
    return {
        **statuses[0].fields,
        "problems": sorted(problems, key=lambda problem: -problem["total"]),
        "blocked": any(each.fields["blocked"] for each in statuses),
        "faults": [fault for each in statuses for fault in each.faults],
    }


def _show(screen: Console, status: _Status, first: bool) -> None:
    blocked = [problem for problem in status.problems if problem.is_blocked(status.rules)]
    if not first:
        screen.print()
    screen.print(Text(one_line(status.project.root, 500), "bold"), soft_wrap=True)
    if status.paused_until:
        until = _clock(status.paused_until)
        screen.print(Text(f"Paused until {until}. To end the pause: unstuck resume", "yellow"))
    elif status.rules.mode == "warn":
        screen.print(Text("Warn mode: nothing is refused.", "yellow"))
    elif not blocked:
        screen.print(Text("Nothing is blocked.", "green"))
    for problem in blocked[:_BLOCKS_IN_FULL]:
        _show_block(screen, problem, status.rules)
    _show_rows(screen, "Also blocked (`unstuck unblock` lifts all):", blocked[_BLOCKS_IN_FULL:])
    _show_rows(screen, "Watching:", [p for p in status.problems if p not in blocked])
    if status.faults:
        screen.print(Text("\nFaults (`unstuck doctor` says more):", "bold red"))
    for fault in status.faults:
        screen.print(Padding.indent(one_line(fault, 600), 2))


def _show_block(screen: Console, problem: Problem, rules: Rules) -> None:
    assert problem.block
    level = problem.level(rules)
    since = f"since {_clock(problem.block.since)} ({_ago(problem.block.since)})"
    head = f" {problem.fingerprint}  {level}, {since}"
    screen.print(Text.assemble("\n", ("BLOCKED", "bold red"), head))
    screen.print(Padding.indent(one_line(problem.error, 240), 2))
    if problem.check:
        print_row(screen, Text(f"  Shown by: {one_line(problem.check)}"))
    screen.print(f"  Failed fixes: {problem.total()}")
    for number, fix in list(enumerate(problem.fixes, start=1))[-7:]:
        print_row(screen, Text(f"    {number}. {one_line(fix.description)}"))
    waiting = "the agent to confirm its search" if problem.block.searched else "the agent to search"
    screen.print(f"  Waiting for: {'you; no search lifts it' if level == 'CRITICAL' else waiting}")
    command = f"unstuck unblock {problem.fingerprint[:SHORT_FINGERPRINT]}"
    screen.print(Text.assemble("  To lift it: ", (command, "bold")))


def _show_rows(screen: Console, title: str, problems: list[Problem]) -> None:
    if problems:
        screen.print(f"\n{title}")
    for problem in problems[:_ROWS]:
        count = f"{problem.total()} failed fix{'es' * (problem.total() != 1)}"
        name = (f"  {problem.fingerprint}  ", "dim")
        print_row(screen, Text.assemble(name, f"{count:<14}  {one_line(problem.error)}"))
    if len(problems) > _ROWS:
        screen.print(f"  and {len(problems) - _ROWS} more: unstuck status --json")


def _clock(moment: float) -> str:
    near = abs(time.time() - moment) < 12 * 3600
    return time.strftime("%H:%M" if near else "%Y-%m-%d %H:%M", time.localtime(moment))


def _ago(moment: float) -> str:
    minutes = int((time.time() - moment) / 60)
    return f"{minutes} min ago" if minutes else "just now"
