"""The agent's way out of a block: a related search, and its confirmation."""

from unstuck.decisions import Decision
from unstuck.gate import blocks
from unstuck.gate.context import Context
from unstuck.gate.rules import Rules
from unstuck.gate.state import Block, Conversation, Problem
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


def count_search(conversation: Conversation, search: Search, context: Context) -> list[Decision]:
    stuck = conversation.stuck_problems()
    words = distinctive_words(search.query)
    decisions = []
    for problem in stuck:
        decisions += _count_for(conversation, problem, search, words, context)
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
    if objection := _objection(conversation, problem, block, bool(can_search), context.rules):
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
    ]
    trigger: blocks.Trigger = "search confirmed" if block.searched else "word taken"
    reason = "a related search was confirmed" if block.searched else "the agent's word was taken"
    return [
        decision
        for each in (problem, *siblings)
        for decision in blocks.move(
            conversation, each, trigger, RULE, reason, confirmation.findings
        )
    ]


def _count_for(
    conversation: Conversation,
    problem: Problem,
    search: Search,
    words: frozenset[str],
    context: Context,
) -> list[Decision]:
    assert problem.block
    is_related = _is_related(problem, problem.block, words)
    errors = problem.block.search_errors + is_related if search.errored else 0
    blocks.note_search_errors(problem, errors)
    if not is_related or 0 < errors < _ERRORS_THAT_MEAN_AN_OUTAGE:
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


def _is_related(problem: Problem, block: Block, words: frozenset[str]) -> bool:
    # Folder names such as `home` or `src` say nothing about the error.
    names = (path.rpartition("/")[2] for path in problem.files_changed)
    about = " ".join((problem.error, problem.test, problem.check, *names))
    shared = words & distinctive_words(about)
    return bool(shared - _INTERPRETERS) or distinctive_words(block.query) <= words
