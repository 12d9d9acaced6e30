"""The one way into the gate: an observation goes in, and decisions come out.

    observation ─▶ overrides ─▶ for each event: history ─▶ loops ─▶ blocks

`overrides` drops what the person has paused or ignored. `history` notes what happened, each loop
rule says what it makes of that, and `blocks` alone turns failed fixes into notices and blocks.
"""

from typing import assert_never

from unstuck.decisions import Decision
from unstuck.gate import blocks, elsewhere, history, overrides, person, requests, searches
from unstuck.gate.context import Context
from unstuck.gate.loops import LOOPS
from unstuck.gate.loops.signals import Advice, FailedFix, Remark, Signal, Solved
from unstuck.gate.matching import with_stored_fingerprints
from unstuck.gate.state import Conversation, Problem, merged
from unstuck.observe.observation import (
    CallEnded,
    CheckRun,
    Event,
    FactsFound,
    Observation,
    PassedElsewhere,
    Request,
    Search,
    SearchConfirmation,
    Unblock,
    UserMessage,
    Withdrawal,
)

_SUBJECTS_KEPT = 100


def decide(
    conversation: Conversation, observation: Observation, context: Context
) -> list[Decision]:
    """Update `conversation`, which `expiry.expire` has brought up to date."""
    if isinstance(observation, Search):
        searches.remember(conversation, observation)
        if not searches.counts(conversation, observation, context):
            return []
    observation = with_stored_fingerprints(conversation, observation)
    events, decisions = overrides.events_to_count(conversation, observation, context)
    for event in events:
        history.record(conversation, event)
        signals = [
            (loop.name, signal)
            for loop in LOOPS
            for signal in loop.watch(conversation, event, context)
        ]
        decisions += _answer(conversation, event, _apply(conversation, signals, context), context)
    return decisions


def _apply(
    conversation: Conversation, signals: list[tuple[str, Signal]], context: Context
) -> list[Decision]:
    decisions: list[Decision] = []
    counted: list[Problem] = []
    for rule, signal in signals:
        match signal:
            case FailedFix(problem, fix, reason):
                total = problem.total()
                decision = blocks.count_fix(problem, fix, rule, reason, context.rules)
                decisions.append(decision)
                if decision.kind == "failed fix" or problem.total() > total:
                    counted.append(problem)
            case Solved(problem, fix_summary, reason):
                decisions += blocks.move(conversation, problem, "solved", rule, reason, fix_summary)
            case Advice():
                decisions += _advise(conversation, rule, signal)
            case Remark(kind, reason, fingerprint, detail):
                decisions.append(Decision(kind, rule, reason, fingerprint, detail))
            case _:
                assert_never(signal)
    return decisions + blocks.apply_thresholds(conversation, counted, context)


def _advise(conversation: Conversation, rule: str, advice: Advice) -> list[Decision]:
    if advice.subject:
        subject = f"{rule} {advice.subject}"
        if subject in conversation.advised:
            return []
        conversation.advised = merged(conversation.advised, [subject], _SUBJECTS_KEPT)
    return [
        Decision(
            advice.kind, rule, advice.reason, advice.fingerprint, advice.detail, advice.wording
        )
    ]


def _answer(
    conversation: Conversation, event: Event, from_loops: list[Decision], context: Context
) -> list[Decision]:
    """The events that meet a block, or ask to end one."""
    match event:
        case Request():
            return requests.judge(conversation, event, from_loops, context)
        case Search():
            return from_loops + searches.count_search(conversation, event, context)
        case SearchConfirmation():
            return from_loops + searches.confirm(conversation, event, context)
        case Withdrawal():
            return from_loops + blocks.withdraw(conversation, event, context.rules)
        case UserMessage():
            return from_loops + person.hear_message(conversation, event, context)
        case Unblock():
            return from_loops + person.unblock(conversation, event)
        case PassedElsewhere():
            return from_loops + elsewhere.resolve(conversation, event)
        case FactsFound():
            blocks.note_facts(conversation, event, context)
        case CheckRun():
            person.end_allowance(conversation, event)
        case CallEnded():
            conversation.let_through.clear()
    return from_loops
