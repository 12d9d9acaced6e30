"""A check that passes resolves its problems for every conversation in the working tree."""

from unstuck.decisions import Decision
from unstuck.gate import blocks, changes, overrides, progress
from unstuck.gate.context import Context
from unstuck.gate.state import Conversation
from unstuck.observe.observation import CheckRun, PassedElsewhere, Result

REASON = "its check passed in another conversation"


def passes_in(conversation: Conversation, result: Result, context: Context) -> list[CheckRun]:
    """Those that prove something. Ask before the result is decided, which may end a stash."""
    if not any(isinstance(part, CheckRun) and part.passed for part in result.parts):
        return []
    events, _ = overrides.events_to_count(conversation, result, context)
    return [event for event in events if isinstance(event, CheckRun) and event.passed]


def news_of(
    run: CheckRun, conversation: Conversation, decisions: list[Decision]
) -> PassedElsewhere:
    fixes = {each.fingerprint: each.detail for each in decisions if each.kind == "resolved"}
    return PassedElsewhere(run, fixes, any(change.drops_test for change in conversation.changes))


def resolve(conversation: Conversation, passed: PassedElsewhere) -> list[Decision]:
    run = passed.run
    record = conversation.checks.get(progress.record_key(run.check))
    ran = progress.tests_run(run.report)
    fewer_tests = bool(record and ran is not None and ran < (record.tests_run or 0))
    decisions = []
    for problem in list(conversation.problems.values()):
        test_is_gone = problem.test and (fewer_tests or passed.dropped_a_test)
        if changes.has_run(problem, run) and not test_is_gone:
            fix = passed.fixes.get(problem.fingerprint, "")
            decisions += blocks.move(conversation, problem, "solved", problem.rule, REASON, fix)
    if decisions:
        conversation.checks.pop(progress.record_key(run.check), None)
    return decisions
