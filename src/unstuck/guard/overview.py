"""What the gate holds, as `loop_status` and `status --json` give it."""

import time
from collections.abc import Iterable
from typing import Any

from unstuck.gate.rules import Rules
from unstuck.gate.state import Problem
from unstuck.guard.transaction import ProjectTransaction


def problem_fields(problem: Problem, rules: Rules) -> dict[str, Any]:
    fields = {
        "fingerprint": problem.fingerprint,
        "error": problem.error,
        "category": problem.category,
        "attempts": problem.attempts(),
        "total": problem.total(),
        "level": problem.level(rules),
        "blocked": problem.is_blocked(rules),
    }
    if problem.block and problem.is_blocked(rules):
        fields["blocked_since"] = timestamp(problem.block.since)
        fields["suggested_query"] = problem.block.query
    return fields


def problems_of(
    transaction: ProjectTransaction, conversation_ids: Iterable[str]
) -> list[tuple[str, Problem]]:
    """Each with its conversation's id, the most repeated first."""
    found = [
        (conversation_id, p)
        for conversation_id in conversation_ids
        for p in transaction.conversation(conversation_id).problems.values()
    ]
    return sorted(
        found, key=lambda item: (-item[1].total(), not item[1].block, -item[1].touched_at)
    )


def status_fields(
    transaction: ProjectTransaction, conversation_ids: Iterable[str]
) -> dict[str, Any]:
    problems = [
        {**problem_fields(problem, transaction.rules), "conversation": conversation_id}
        for conversation_id, problem in problems_of(transaction, conversation_ids)
    ]
    return {
        "problems": problems,
        "blocked": any(problem["blocked"] for problem in problems),
        "mode": "paused" if transaction.paused_until else transaction.rules.mode,
    }


def timestamp(moment: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(moment))
