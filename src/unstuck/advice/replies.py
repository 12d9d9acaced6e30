"""Which of the gate's decisions the model and the person hear about."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from unstuck.advice import messages
from unstuck.calls import Reply
from unstuck.decisions import Decision, DecisionKind
from unstuck.gate.context import Lesson, UnblockOptions
from unstuck.gate.requests import REFUSALS_THAT_ESCALATE
from unstuck.gate.rules import Rules
from unstuck.gate.state import Conversation, Problem

if TYPE_CHECKING:
    from unstuck.advice.catalogue import Strategy

_REFUSALS: tuple[DecisionKind, ...] = ("refused", "refused retry", "refused release")
_MOST_PRESSING_FIRST: tuple[DecisionKind, ...] = (
    *("blocked", "notice", "retry held", "retry", "edits rejected", "advice"),
    *("released", "lifted", "reminder"),
)


class Situation(NamedTuple):
    """A conversation as it stands after the decisions."""

    conversation: Conversation
    rules: Rules
    options: UnblockOptions
    lessons: Mapping[str, Lesson]


def has_something_to_say(decisions: Sequence[Decision]) -> bool:
    return any(each.kind in _REFUSALS or each.kind in _MOST_PRESSING_FIRST for each in decisions)


def reply_to(decisions: Sequence[Decision], situation: Situation) -> Reply:
    if any(decision.kind in _REFUSALS for decision in decisions):
        return _refusal(decisions, situation)
    text = words_for(decisions, situation)
    for_person = line_for_person(decisions, situation.conversation, situation.rules)
    return Reply(notice=messages.notice(text) if text else "", for_person=for_person)


def words_for(decisions: Sequence[Decision], situation: Situation) -> str:
    """The one most pressing thing to tell the model."""
    conversation, rules, options, lessons = situation
    decision = _most_pressing(decisions)
    if decision is None:
        return ""
    match decision.kind:
        case "blocked":
            problem, *others = _newly_blocked(decisions, conversation)
            return messages.block(problem, len(others), rules, options, _strategies(problem))
        case "notice":
            problem = conversation.problems[decision.fingerprint]
            return messages.near_block(problem, rules, _strategies(problem))
        case "retry" | "retry held":
            is_held = decision.kind == "retry held"
            return messages.retry(decision.detail, is_held, refusing=rules.mode == "enforce")
        case "released":
            return messages.RELEASED
        case "lifted":
            return messages.LIFTED
        case "reminder":
            lesson = lessons[decision.fingerprint]
            return messages.reminder(decision.detail, lesson.findings, lesson.fix)
    return messages.advice(decision.advice)


def line_for_person(decisions: Sequence[Decision], conversation: Conversation, rules: Rules) -> str:
    if blocked := _newly_blocked(decisions, conversation):
        return messages.block_for_person(blocked[0], rules)
    if any(decision.kind == "released" for decision in decisions):
        return messages.RELEASED_FOR_PERSON
    return ""


def _most_pressing(decisions: Sequence[Decision]) -> Decision | None:
    spoken = (decision for decision in decisions if decision.kind in _MOST_PRESSING_FIRST)
    return min(spoken, key=lambda each: _MOST_PRESSING_FIRST.index(each.kind), default=None)


def _newly_blocked(decisions: Sequence[Decision], conversation: Conversation) -> list[Problem]:
    """The most repeated first."""
    blocked = [conversation.problems[d.fingerprint] for d in decisions if d.kind == "blocked"]
    return sorted(blocked, key=lambda problem: -problem.total())


def _strategies(problem: Problem) -> list["Strategy"]:
    from unstuck.advice.strategies import strategies_by_notice  # a long table, seldom needed

    return strategies_by_notice(problem)[-1]


def _refusal(decisions: Sequence[Decision], situation: Situation) -> Reply:
    conversation, rules, options, _ = situation
    refusal = next(decision for decision in decisions if decision.kind in _REFUSALS)
    if decisions[-1].kind == "escalated":
        in_a_row = conversation.refusals_in_a_row
        is_news = in_a_row % REFUSALS_THAT_ESCALATE == 0
        return Reply(
            refusal=messages.escalation(in_a_row, conversation.problems.get(refusal.fingerprint)),
            for_person=messages.escalation_for_person(in_a_row) if is_news else "",
            end_turn=True,
        )
    if refusal.kind == "refused retry":
        return Reply(refusal=messages.retry_refusal(refusal.detail))
    if refusal.kind == "refused release":
        return Reply(refusal=messages.release_refusal())
    others = len(conversation.blocked_problems(rules)) - 1
    problem = conversation.problems[refusal.fingerprint]
    return Reply(refusal=messages.refusal(problem, others, rules, options))
