"""Whether the thing that ran failed. Exit codes and error flags are evidence, not the answer.

`evidence` gathers what a call shows, and the first rule in `rules` that applies gives the verdict.
"""

from unstuck.calls import Outcome
from unstuck.recognize.actions import Action
from unstuck.recognize.errors.report import Judgement, Report
from unstuck.recognize.verdict.evidence import gather
from unstuck.recognize.verdict.rules import RULES


def judge(action: Action, outcome: Outcome) -> Judgement:
    """Judge a shell call, or an edit whose result may hold a test or build report."""
    call = gather(action, outcome)
    rule = next(rule for rule in RULES[call.kind] if rule.applies(call))
    report = call.report
    if rule.verdict == "content":
        report = Report()
    elif rule.verdict != "failed":
        report = report._replace(errors=(), denied=False)
    reason = rule.reason.format(exit_code=call.exit_code)
    return Judgement(rule.verdict == "failed", rule.verdict == "passed", report, reason, rule.name)
