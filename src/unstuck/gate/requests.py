"""Whether an edit or shell call may run."""

from unstuck.decisions import Decision
from unstuck.gate.context import Context
from unstuck.gate.rules import Rules
from unstuck.gate.state import Conversation
from unstuck.observe.observation import Request

REFUSALS_THAT_ESCALATE = 10
_REFUSED_IDS_KEPT = 8


def judge(
    conversation: Conversation, request: Request, from_loops: list[Decision], context: Context
) -> list[Decision]:
    """A refusal or nothing. `from_loops` are the refusals that loop rules ask for."""
    rules = context.rules
    if rules.mode == "warn":
        return []
    blocked = [] if _may_read(request, rules) else conversation.blocked_problems(rules)
    if request.releases_gate:
        refusal = Decision("refused release", "person", "only the person may lift the gate")
    elif blocked:
        worst = blocked[0]
        refusal = Decision("refused", worst.rule, "a problem is blocked", worst.fingerprint)
    elif from_loops:
        refusal = from_loops[0]
    else:
        return []
    for problem in blocked:
        problem.touched_at = context.now
    # Two hook files may ask about one call.
    if not request.id or request.id not in conversation.refused_ids:
        conversation.refusals_in_a_row += 1
        conversation.refused_ids = [*conversation.refused_ids, request.id][-_REFUSED_IDS_KEPT:]
    if conversation.refusals_in_a_row >= REFUSALS_THAT_ESCALATE:
        reason = "too many calls in a row were refused"
        return [refusal, Decision("escalated", "refusals", reason, refusal.fingerprint)]
    return [refusal]


def _may_read(request: Request, rules: Rules) -> bool:
    shells = rules.read_only_shell
    return request.only_reads and (shells == "all" or (shells == "built-in" and request.built_in))
