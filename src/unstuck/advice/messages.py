"""The gate's words, to the model and to the person.

Clients cut long text at the end, so every message puts what to do first and advice last.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from unstuck.advice.similarity import SIMILAR, similarity
from unstuck.calls import NOTICE_PREFIX, REFUSAL_PREFIX
from unstuck.decisions import Wording
from unstuck.gate.context import UnblockOptions
from unstuck.gate.rules import Rules
from unstuck.gate.state import Problem
from unstuck.recognize.text import one_line

if TYPE_CHECKING:
    from unstuck.advice.catalogue import Strategy

NOTICE_LIMIT = 600
BLOCK_LIMIT = 1500
SHORT_FINGERPRINT = 8
_ERROR_WIDTH = 110

REFUSED = f"{REFUSAL_PREFIX}: this call was not run."
LIFTED = "The block is lifted. Base your next fix on what you found, not on what you tried before."
RELEASED = "The user lifted the block. Edit and shell tools work again."
RELEASED_FOR_PERSON = "unstuck: the block is lifted."

_REASON_FOR_CAUSE = {
    "error": "Running it again will not change that. Read the error, then change something.",
    "rejected edit": "Read the file again, then write the edit from what it holds now.",
    "denial": "It was denied by a sandbox or an approval rule. Ask the user to allow it.",
    "no-op": "It replaces a text with that same text. Read the file again, then write the edit.",
}
_URGENCY = {
    "NONE": "",
    "NUDGE": "This is a loop (NUDGE).",
    "WARNING": "The loop goes on (WARNING): doubt your idea of the cause.",
    "CRITICAL": "",
}


def quoted(text: str, limit: int) -> str:
    """Foreign text, unable to close its quotes or to pass for the gate's own words."""
    line = one_line(text, limit).replace('"', "'").replace(NOTICE_PREFIX[:-1], "(unstuck")
    return f'"{line}"'


def named(problem: Problem) -> str:
    """The quoted error. A long test name gives way, so that there is room for what went wrong."""
    test, separator, rest = problem.error.partition(": ")
    if problem.test and separator and len(problem.error) > _ERROR_WIDTH and len(test) > 40:
        return quoted(f"…{test[-39:]}: {rest}", _ERROR_WIDTH)
    return quoted(problem.error, _ERROR_WIDTH)


def notice(text: str) -> str:
    return f"{NOTICE_PREFIX} {text}\n\n"


def near_block(problem: Problem, rules: Rules, strategies: Sequence["Strategy"]) -> str:
    if (left := problem.fixes_left(rules)) > 1:
        outlook = f"{left} more reach the limit."
    elif rules.mode == "warn":
        outlook = "Change your approach."
    elif problem.total() + 1 >= rules.ask_user_after:
        outlook = "One more failed fix blocks edit and shell tools until the user steps in."
    else:
        outlook = "One more failed fix blocks edit and shell tools."
    head = f"{_count(problem)} for {named(problem)}. {outlook}"
    flag = _flags(problem)[-1]
    repeat = f"The last fix {flag}." if flag else ""
    return _fit(
        NOTICE_LIMIT,
        [head],
        [_URGENCY[problem.level(rules)], repeat],
        [f"- {s.action}" for s in strategies],
    )


def block(
    problem: Problem,
    others: int,
    rules: Rules,
    options: UnblockOptions,
    strategies: Sequence["Strategy"],
) -> str:
    from unstuck.advice.diagnosis import diagnose

    also = f" (and {others} more in that output)" if others else ""
    stuck = f"{_count(problem)} for {named(problem)}{also}."
    if rules.mode == "warn":
        head = f"{stuck} Warn mode, so nothing is refused. {_warn_step(problem, rules, options)}"
    else:
        head = f"Blocked: {stuck} Edit and shell calls are now refused. "
        head += next_step(problem, rules, options)
    steps = ["Try instead:", *(f"- {strategy.action}" for strategy in strategies)]
    if problem.level(rules) == "CRITICAL":
        steps[0] = "To make that useful to them:"
        return _fit(BLOCK_LIMIT, [head, summary_for_user(problem)], [], steps)
    diagnosis = diagnose([fix.description for fix in problem.fixes], problem.category)
    extras = [_URGENCY[problem.level(rules)], diagnosis.pattern, diagnosis.what_to_try_next]
    if problem.total() + 1 >= rules.ask_user_after and rules.mode == "enforce":
        extras.insert(0, "If the next fix fails too, only the user can lift the block.")
    return _fit(BLOCK_LIMIT, [head, *_tried(problem)], extras, steps)


def next_step(problem: Problem, rules: Rules, options: UnblockOptions) -> str:
    assert problem.block
    if problem.level(rules) == "CRITICAL":
        return (
            "No search lifts this (CRITICAL). Stop and tell the user what you tried; "
            "they can lift it with `unstuck unblock`."
        )
    confirm = f'call confirm_search with error_signature "{problem.fingerprint}" and your findings'
    if problem.block.searched and options.can_confirm:
        return f"Your search was seen. Now {confirm}."
    search = f"To go on, {_search(problem, options)}"
    if options.can_confirm:
        return f"{search}, then {confirm}."
    return f"{search}. If you can't search, ask the user to run `unstuck unblock`."


def refusal(problem: Problem, others: int, rules: Rules, options: UnblockOptions) -> str:
    text = f"{REFUSED} Stuck on {named(problem)}. {next_step(problem, rules, options)}"
    also = f" {others} more blocked: see loop_status." if others and options.can_confirm else ""
    text += f" {_count(problem)} so far.{also} You can still read files."
    if problem.level(rules) == "CRITICAL":
        return f"{text}\n{summary_for_user(problem)}"
    return text


def escalation(refusals: int, problem: Problem | None) -> str:
    text = (
        f"{REFUSED} That is {refusals} refusals in a row. Stop calling tools now: end your turn, "
        "and tell the user what is stuck. They can run `unstuck unblock`."
    )
    return f"{text}\n{summary_for_user(problem)}" if problem else text


def summary_for_user(problem: Problem) -> str:
    during = f" when running {quoted(problem.check, 60)}" if problem.check else ""
    head = f"Tell the user: I am stuck on {named(problem)}{during}."
    found = [f"My search found {quoted(problem.findings, 100)}."] if problem.findings else []
    return "\n".join([head, *_tried(problem, 70), *found, "How would you like me to go on?"])


def retry(cause: str, held: bool, *, refusing: bool) -> str:
    text = f"This exact call has failed the same way {'again' if held else 'twice'}. "
    hold = " It is now refused until something is written, or a minute has passed."
    return text + _REASON_FOR_CAUSE[cause] + (hold if held and refusing else "")


def retry_refusal(cause: str) -> str:
    return (
        f"{REFUSED} This exact call failed the same way three times, with nothing written between. "
        f"{_REASON_FOR_CAUSE[cause]} Other calls still work; this one does again in a minute."
    )


def advice(wording: Wording) -> str:
    """The quotes share whatever room the rule's own words leave."""
    room = NOTICE_LIMIT - len(notice(wording.template)) - 1
    width = min(room // max(len(wording.quotes), 1), 200)
    return wording.template.format(*(quoted(text, width) for text in wording.quotes))


def release_refusal() -> str:
    return (
        f"{REFUSED} Only the user may lift, pause or reset the gate. If it is in your way, "
        "tell them why, and ask them to run the command themselves."
    )


def reminder(error: str, findings: str, fix: str) -> str:
    parts = [f"{quoted(error, 100)} has come up in this project before."]
    if findings:
        parts.append(f"A search then found: {quoted(findings, 240)}.")
    if fix:
        parts.append(f"The fix that worked: {quoted(fix, 120)}.")
    return " ".join(parts)


def block_for_person(problem: Problem, rules: Rules) -> str:
    stuck = f"{_count(problem)} for {named(problem)}"
    if rules.mode == "warn":
        return f"unstuck: {stuck} (warn mode: nothing is refused)."
    need = "needs you" if problem.level(rules) == "CRITICAL" else "is blocked until it searches"
    command = f"unstuck unblock {problem.fingerprint[:SHORT_FINGERPRINT]}"
    return f"unstuck: the agent {need}: {stuck}. To lift the block: {command}"


def escalation_for_person(refusals: int) -> str:
    return (
        f"unstuck: the agent was refused {refusals} times in a row, and told to stop. "
        "To let it go on: unstuck unblock"
    )


def _count(problem: Problem) -> str:
    return "1 failed fix" if problem.total() == 1 else f"{problem.total()} failed fixes"


def _search(problem: Problem, options: UnblockOptions) -> str:
    assert problem.block
    tool = f" with {one_line(options.search_tool, 64)}" if options.search_tool else ""
    return f"search the web{tool} for {quoted(problem.block.query, 120)}"


def _warn_step(problem: Problem, rules: Rules, options: UnblockOptions) -> str:
    if problem.level(rules) == "CRITICAL":
        return "Stop and tell the user what you tried (CRITICAL)."
    return f"Before another fix, {_search(problem, options)}."


def _tried(problem: Problem, width: int = 115, shown: int = 4) -> list[str]:
    numbered = list(enumerate(zip(problem.fixes, _flags(problem), strict=True), start=1))
    return [
        "Tried:" if len(numbered) <= shown else f"Tried (the last {shown}):",
        *(
            f"{number}. {quoted(fix.description, width)}" + (f" ({flag})" if flag else "")
            for number, (fix, flag) in numbered[-shown:]
        ),
    ]


def _flags(problem: Problem, compared: int = 10) -> list[str]:
    """For each fix, how it repeats an earlier one; empty if it doesn't."""
    flags = []
    first = max(len(problem.fixes) - compared, 0)
    for index, fix in enumerate(problem.fixes):
        alike = (
            f"is similar to fix {earlier + 1}"
            for earlier in range(first, index)
            if similarity(problem.fixes[earlier].description, fix.description) >= SIMILAR
        )
        flags.append("puts back an earlier version" if fix.reverts else next(alike, ""))
    return flags


def _fit(limit: int, opening: list[str], extras: list[str], closing: list[str]) -> str:
    """Between the opening and closing lines go as many of the extras as there is room for."""
    room = limit - len(notice("")) - 1
    middle = ""
    for extra in filter(None, extras):
        if len("\n".join([*opening, f"{middle} {extra}", *closing])) <= room:
            middle = f"{middle} {extra}".lstrip()
    return "\n".join(filter(None, [*opening, middle, *closing]))[:room]
