"""Following each problem of each conversation through a stream of decisions.

The log is enough for this, so a report needs no state, and a replay is read in the same way.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from unstuck.reports.blocks import (
    ENDING_OF_KIND,
    SEARCHES_KEEP_FAILING,
    Block,
    Ending,
    is_enforced,
    is_sighting,
    verdict_in,
)
from unstuck.store.log import Entry

ADVICE = ("advice", "edits rejected", "retry", "retry held")
REFUSALS = ("refused", "refused retry", "refused release")

_NAME_THE_ERROR = ("failure", "notice", "blocked")


@dataclass
class Loop:
    """A problem about which the gate spoke, or one piece of advice about no problem."""

    entries: list[Entry]
    spoke: Entry
    """The first notice, advice or block."""
    error: str
    blocks: list[Block]

    @property
    def failed_fixes(self) -> int:
        return sum(entry.kind == "failed fix" for entry in self.entries)

    @property
    def turning_point(self) -> Entry:
        """Its first block, or else where the gate first spoke."""
        return self.blocks[0].began if self.blocks else self.spoke

    @property
    def last_seen(self) -> Entry:
        seen = (e for e in reversed(self.entries) if is_sighting(e) or e.kind in ADVICE)
        return next(seen, self.spoke)

    @property
    def resolved(self) -> Entry | None:
        return next((entry for entry in reversed(self.entries) if entry.kind == "resolved"), None)


def find_loops(
    entries: Iterable[Entry], now: float, lifetime: Callable[[str], float]
) -> list[Loop]:
    """Oldest first. `lifetime` gives the seconds after which a project's problems expire."""
    projects: dict[str, dict[str, _Conversation]] = defaultdict(dict)
    for entry in entries:
        conversations = projects[entry.project]
        if entry.kind == "ignored":  # logged once, for every conversation
            for conversation in conversations.values():
                conversation.read(entry)
            continue
        if entry.conversation_id not in conversations:
            conversations[entry.conversation_id] = _Conversation(lifetime(entry.project))
        conversations[entry.conversation_id].read(entry)
    loops = [loop for each in projects.values() for c in each.values() for loop in c.finish(now)]
    return sorted(loops, key=lambda loop: loop.spoke.id)


@dataclass
class _Problem:
    touched_at: float
    entries: list[Entry] = field(default_factory=list)
    error: str = ""
    spoke: Entry | None = None
    blocks_led: list[Block] = field(default_factory=list)
    open_block: Block | None = None
    searches: set[str] = field(default_factory=set)
    """The reasons for which searches were taken as related to its block."""
    last_lifted: Block | None = None
    errors_since_lift: set[str] = field(default_factory=set)
    """The fingerprints of the conversation's other errors."""
    met_other_errors: bool = False
    """One of those had to be resolved too."""


class _Conversation:
    def __init__(self, lifetime: float) -> None:
        self._lifetime = lifetime
        self._problems: dict[str, _Problem] = {}
        self._stuck: dict[str, _Problem] = {}
        self._lifted: dict[str, _Problem] = {}
        """Those whose next fix is yet to be judged."""
        self._just_passed: list[_Problem] = []
        """Those of them that the latest output has resolved."""
        self._last_blocks: dict[str, tuple[_Problem, Block]] = {}
        self._loops: list[Loop] = []
        # The notices and blocks that one output causes follow each other, its main problem first.
        self._new_block: Block | None = None
        self._noticed = False

    def read(self, entry: Entry) -> None:
        kind, fingerprint = entry.kind, entry.fingerprint
        if kind not in ("notice", "blocked"):
            self._new_block, self._noticed = None, False
        if self._just_passed and not _is_same_pass(entry, self._just_passed[-1].entries[-1]):
            self._just_passed = []
        if kind in REFUSALS:
            for stuck in self._stuck.values():
                stuck.touched_at = entry.at
        if kind == "marked wrong":
            self._mark_wrong(entry)
        elif fingerprint:
            if kind == "failure":  # it was forgotten meanwhile, which isn't always logged
                self._expire(fingerprint, entry.at)
            self._follow(self._problems.setdefault(fingerprint, _Problem(entry.at)), entry)
        elif kind in ADVICE:
            self._advise(entry)
        elif kind in ("search", "search failed"):
            for stuck in self._stuck.values():
                stuck.entries.append(entry)

    def finish(self, now: float) -> list[Loop]:
        """An expiry is logged at the conversation's next call, and there may never be one."""
        for fingerprint, problem in list(self._problems.items()):
            if now - problem.touched_at >= self._lifetime:
                self._expire(fingerprint, now)
            else:
                self._close(fingerprint)
        return self._loops

    def _follow(self, problem: _Problem, entry: Entry) -> None:
        kind = entry.kind
        if kind == "expired":
            self._expire(entry.fingerprint, entry.at)
            return
        problem.entries.append(entry)
        if kind in _NAME_THE_ERROR:
            problem.error = entry.detail
        if is_sighting(entry):
            problem.touched_at = entry.at
        if self._lifted or self._just_passed:
            self._judge_next_fix(problem, entry)
        if kind == "blocked":
            self._block(problem, entry)
        elif kind in ADVICE or (kind == "notice" and not self._noticed):
            problem.spoke = problem.spoke or entry
            self._noticed = kind == "notice"
        elif kind == "search":
            problem.searches.add(entry.reason)
        elif ending := ENDING_OF_KIND.get(kind):
            is_outage = ending == "search" and problem.searches == {SEARCHES_KEEP_FAILING}
            self._lift(
                problem, entry.fingerprint, "search_outage" if is_outage else ending, entry.at
            )
            if kind in ("resolved", "ignored"):
                self._close(entry.fingerprint)

    def _block(self, problem: _Problem, entry: Entry) -> None:
        if problem.open_block and (problem.open_block.enforced or not is_enforced(entry)):
            return  # another fix failed during the block
        if self._new_block is None:
            self._new_block = Block(entry)
            problem.blocks_led.append(self._new_block)
            problem.spoke = problem.spoke or entry
        self._new_block.add(entry.fingerprint)
        problem.open_block, problem.searches = self._new_block, set()
        self._stuck[entry.fingerprint] = problem
        self._last_blocks[entry.fingerprint] = problem, self._new_block

    def _lift(self, problem: _Problem, fingerprint: str, ending: Ending, at: float) -> None:
        if block := problem.open_block:
            problem.open_block = None
            del self._stuck[fingerprint]
            block.lift_one(ending, at)
            if block.began.fingerprint == fingerprint:
                problem.last_lifted, problem.errors_since_lift = block, set()
                problem.met_other_errors = False
                self._lifted[fingerprint] = problem

    def _judge_next_fix(self, problem: _Problem, entry: Entry) -> None:
        """An error that outlasts the passing check was another command's, such as a probe's."""
        if entry.kind == "resolved":
            for other in (*self._lifted.values(), *self._just_passed):
                other.met_other_errors |= entry.fingerprint in other.errors_since_lift
            for passed in self._just_passed:
                if passed.last_lifted and passed.met_other_errors:
                    passed.last_lifted.verdict = "other_errors"
        block = problem.last_lifted if entry.fingerprint in self._lifted else None
        if block and (verdict := verdict_in(entry, problem.met_other_errors)):
            block.verdict = verdict
            del self._lifted[entry.fingerprint]
            if entry.kind == "resolved":
                self._just_passed.append(problem)
        if entry.kind in ("failure", "failed fix"):
            for lifted in self._lifted.values():
                lifted.errors_since_lift.add(entry.fingerprint)

    def _advise(self, entry: Entry) -> None:
        """An identical retry is told of twice, and is one loop."""
        last = self._loops[-1] if self._loops else None
        if last and entry.kind == "retry held" and last.entries[-1].kind == "retry":
            last.entries.append(entry)
        else:
            self._loops.append(Loop([entry], entry, "", []))

    def _mark_wrong(self, entry: Entry) -> None:
        if entry.fingerprint in self._last_blocks:
            problem, block = self._last_blocks[entry.fingerprint]
            block.marked_wrong = True
            problem.entries.append(entry)

    def _expire(self, fingerprint: str, noticed_at: float) -> None:
        if problem := self._problems.get(fingerprint):
            if problem.open_block:
                at = min(noticed_at, problem.touched_at + self._lifetime)
                expiry = problem.entries[-1]._replace(
                    at=at, kind="expired", rule="expiry", reason="", detail="it was left alone"
                )
                problem.entries.append(expiry)
                self._lift(problem, fingerprint, "expired", at)
            self._close(fingerprint)

    def _close(self, fingerprint: str) -> None:
        problem = self._problems.pop(fingerprint)
        self._lifted.pop(fingerprint, None)
        if problem.spoke:
            loop = Loop(problem.entries, problem.spoke, problem.error, problem.blocks_led)
            self._loops.append(loop)


def _is_same_pass(entry: Entry, resolved: Entry) -> bool:
    return entry.kind == "resolved" and entry.at == resolved.at
