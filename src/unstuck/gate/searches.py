"""The agent's way out of a block: a related search, and its confirmation."""

import re

from unstuck.decisions import Decision
from unstuck.gate import blocks
from unstuck.gate.context import Context
from unstuck.gate.origins import is_own
from unstuck.gate.rules import Rules
from unstuck.gate.state import Block, Conversation, LastSearch, Problem
from unstuck.observe.observation import Search, SearchConfirmation
from unstuck.recognize.words import distinctive_words

RULE = "search"
NOT_SEARCHED = "no related search was seen"
NEEDS_THE_USER = "only the user can lift it"
SEARCH_OR_SAY_SO = "told to search, or to say that it can't"

_ERRORS_THAT_MEAN_AN_OUTAGE = 2

# Half of all checks and queries name one, so sharing it relates a query to nothing.
_INTERPRETERS = {"bash", "java", "node", "npx", "perl", "php", "python", "python3", "ruby"}


def counts(conversation: Conversation, search: Search, context: Context) -> bool:
    """A fetch stands in for a search only where no search tool is known."""
    return not (search.is_fetch and context.unblock_options(conversation).search_tool)


def remember(conversation: Conversation, search: Search) -> None:
    """So that a turn-down can say what was wrong with it. Call it before the search is counted."""
    for problem in conversation.problems.values():
        last = problem.last_search
        if not search.is_fetch and (problem.block or problem.fixes):
            problem.last_search = LastSearch(search.query, search.errored, early=not problem.block)
        # Reading a search's hits is no attempt at another search.
        elif search.is_fetch and problem.block and (last is None or last.early):
            problem.last_search = LastSearch(is_fetch=True)


def count_search(conversation: Conversation, search: Search, context: Context) -> list[Decision]:
    stuck = conversation.stuck_problems()
    decisions = []
    for problem in stuck:
        decisions += _count_for(conversation, problem, search, context)
    if decisions or search.is_fetch or search.from_elsewhere or search.counted_elsewhere:
        return decisions
    if search.errored:
        return [Decision("search failed", RULE, "the tool gave an error", detail=search.query)]
    reason = "it is about nothing that is blocked" if stuck else "no block was waiting for it"
    return [Decision("search", RULE, reason, detail=search.query)]


def confirm(
    conversation: Conversation, confirmation: SearchConfirmation, context: Context
) -> list[Decision]:
    problem = conversation.problems.get(confirmation.fingerprint)
    if problem is None or (block := problem.block) is None:
        return []
    can_search = confirmation.has_search_tool or context.unblock_options(conversation).search_tool
    by_probe = problem.probed and not block.searched and a_probe_will_do(problem, context.rules)
    objection = _objection(conversation, problem, block, bool(can_search), context.rules)
    if objection and not by_probe:
        blocks.note_turn_down(problem, may_insist=objection == SEARCH_OR_SAY_SO)
        return [Decision("turned down", RULE, objection, problem.fingerprint, objection)]
    # One output can block a dozen problems; asking for a dozen confirmations would help nobody.
    siblings = [
        other
        for other in conversation.stuck_problems()
        if other.block
        and other is not problem
        and other.block.leader == block.leader
        and other.block.searched == block.searched
        and other.level(context.rules) != "CRITICAL"
        and (is_own(other) or not by_probe)
    ]
    trigger: blocks.Trigger
    if block.searched:
        trigger, reason = "search confirmed", "a related search was confirmed"
    elif by_probe:
        trigger, reason = "probe confirmed", "the error is the project's own, and it was probed"
    else:
        trigger, reason = "word taken", "the agent's word was taken"
    return [
        decision
        for each in (problem, *siblings)
        for decision in blocks.move(
            conversation, each, trigger, RULE, reason, confirmation.findings
        )
    ]


def a_probe_will_do(problem: Problem, rules: Rules) -> bool:
    """Whether measuring, in place of a search, can lift its block."""
    may_skip_search = rules.while_blocked == "investigate" and rules.search_proof != "required"
    return may_skip_search and problem.level(rules) != "CRITICAL" and is_own(problem)


def is_related(problem: Problem, query: str) -> bool:
    assert problem.block
    # Folder names such as `home` or `src` say nothing about the error.
    names = (path.rpartition("/")[2] for path in problem.files_changed)
    about = " ".join((problem.error, problem.test, problem.check, *names))
    words = distinctive_words(query)
    if (words & distinctive_words(about)) - _INTERPRETERS or _names_the_dependency(problem, query):
        return True
    suggested = distinctive_words(problem.block.query)
    return suggested <= words if suggested else problem.block.query in query


def _names_the_dependency(problem: Problem, query: str) -> bool:
    """By the name that it is installed or imported by: `yaml` for `gopkg.in/yaml.v3` or PyYAML."""
    dependency = problem.facts.dependency or problem.facts.library
    if dependency is None:
        return False
    installed = re.sub(r"[./]v\d+$", "", dependency.name).rpartition("/")[2]
    imported = re.findall(r"-packages/(\w+)", dependency.source)
    spellings = (re.sub(r"[\W_]+", "[-_. ]?", name) for name in (installed, *imported))
    return any(re.search(rf"(?i)\b{spelling}\b", query) for spelling in spellings)


def _count_for(
    conversation: Conversation, problem: Problem, search: Search, context: Context
) -> list[Decision]:
    assert problem.block
    related = is_related(problem, search.query)
    errors = problem.block.search_errors + related if search.errored else 0
    blocks.note_search_errors(problem, errors)
    if not related or 0 < errors < _ERRORS_THAT_MEAN_AN_OUTAGE:
        return []
    reason = "related searches keep failing" if errors else "it is about the blocked error"
    decisions = blocks.move(conversation, problem, "related search", RULE, reason, search.query)
    if not context.proxies_offer.can_confirm and problem.level(context.rules) != "CRITICAL":
        reason = "a related search ran, and nothing offers confirm_search"
        decisions += blocks.move(conversation, problem, "search confirmed", RULE, reason)
    return decisions


def _objection(
    conversation: Conversation, problem: Problem, block: Block, can_search: bool, rules: Rules
) -> str:
    if problem.level(rules) == "CRITICAL":
        return NEEDS_THE_USER
    if block.searched:
        return ""
    if can_search or rules.search_proof == "required":
        return NOT_SEARCHED
    return SEARCH_OR_SAY_SO if conversation.hooked and not block.turned_down else ""
