"""Why a `confirm_search` was turned down, and what would be accepted."""

import re

from unstuck.advice import messages
from unstuck.advice.quoting import quoted
from unstuck.gate import searches
from unstuck.gate.context import UnblockOptions
from unstuck.gate.rules import Rules
from unstuck.gate.state import Problem

_WORDS_OFFERED = 3


def turned_down(problem: Problem, objection: str, rules: Rules, options: UnblockOptions) -> str:
    step = messages.next_step(problem, rules, options)
    if objection == searches.NEEDS_THE_USER:
        return f"Turned down. {step}\n{messages.summary_for_user(problem)}"
    why = f"Turned down: {_what_was_wrong(problem, options)}."
    if objection == searches.SEARCH_OR_SAY_SO:
        why += " So search first, or say that you have no search tool by confirming again."
    return f"{why} {step}"


def _what_was_wrong(problem: Problem, options: UnblockOptions) -> str:
    last = problem.last_search
    if last is None:
        return "no web search about this error was seen since the block began"
    if last.is_fetch and options.search_tool:
        return "fetching a page doesn't count where there is a search tool"
    if last.is_fetch:
        return f"the address that you fetched shares no word with the error. {_accepted(problem)}"
    search = f"your search for {quoted(last.query, 100)}"
    if last.early:
        return f"{search} came before the block began, and only a later one counts"
    if not searches.is_related(problem, last.query):
        return f"{search} shares no distinctive word with the error. {_accepted(problem)}"
    return f"{search} gave an error. Try it again: a second error in a row counts as an outage"


def _accepted(problem: Problem) -> str:
    """The words come from the suggested query, so they are safe to search for."""
    assert problem.block
    words = dict.fromkeys(re.findall(r"[\w@][\w./-]*\w", problem.block.query))
    related = [word for word in words if searches.is_related(problem, word)]
    # A dependency's name stands first in a query, and long words are the rarer ones.
    best = [*related[:1], *sorted(related[1:], key=len, reverse=True)][:_WORDS_OFFERED]
    if not best:
        return "The suggested query counts"
    return f"Any query counts that holds {' or '.join(quoted(word, 60) for word in best)}"
