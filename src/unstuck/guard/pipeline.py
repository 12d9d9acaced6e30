"""The path of a call or a message: observe, decide, record, and then word the reply."""

import contextlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from unstuck.advice import replies
from unstuck.calls import Call, Caller, Outcome, Reply
from unstuck.decisions import Decision
from unstuck.gate.rules import Rules
from unstuck.guard.deduplication import CallTrail
from unstuck.guard.transaction import ProjectTransaction, project_transaction
from unstuck.observe.observation import CallKeys, HookSeen, Search
from unstuck.observe.places import Place
from unstuck.observe.requests import keys_of, observe_request
from unstuck.observe.statements import observe_message, observe_search
from unstuck.recognize.intent import read_call
from unstuck.settings.policy import Policy
from unstuck.store import Store
from unstuck.store.projects import Project, find_project
from unstuck.store.store import conversation_scope

if TYPE_CHECKING:
    from unstuck.observe.results import Reading

GATED_ROLES = ("edit", "shell")
_UPKEEP_SECONDS = 30
_NO_CALL = Call("", "other", {})


class Pipeline:
    """Its methods raise on any fault; `Guard` contains that."""

    def __init__(
        self, store: Store, policy: Callable[[], Policy], clock: Callable[[], float]
    ) -> None:
        self._store, self._policy, self._clock = store, policy, clock
        self._projects: dict[str, tuple[Policy, Project, Rules]] = {}
        self._last_upkeep = float("-inf")

    def before(self, caller: Caller, call: Call) -> Reply:
        keys = keys_of(call)
        request = observe_request(call, keys, self._place(caller))
        with self.transaction(caller, call, keys) as (transaction, trail):
            conversation_id = (trail.caller if caller.hook else trail.claimant).conversation
            decisions = transaction.decide(conversation_id, request) if request else []
            if caller.hook and not decisions:
                trail.claim()
        return _reply(transaction, conversation_id, decisions)

    def after(self, caller: Caller, call: Call, outcome: Outcome) -> Reply:
        keys = keys_of(call)
        seen: Reading | Search | None
        if call.role in GATED_ROLES:
            seen = self._read_result(caller, call, keys, outcome)
        else:
            seen = observe_search(call, outcome, by_hook=bool(caller.hook))
        with self.transaction(caller, call, keys) as (transaction, trail):
            if seen is None or trail.already_counted:
                trail.mark_counted()
                return Reply(for_person=trail.left_for_person)
            conversation_id = trail.claimant.conversation
            if isinstance(seen, Search):
                decisions = _count_search(transaction, conversation_id, seen)
            else:
                decisions = transaction.decide(conversation_id, seen.result)
                _keep_for_later_calls(transaction, conversation_id, seen)
            conversation = transaction.conversation(conversation_id)
            for_person = replies.line_for_person(decisions, conversation, transaction.rules)
            trail.mark_counted("" if caller.hook else for_person)
        return _reply(transaction, conversation_id, decisions)

    def user_said(self, caller: Caller, text: str) -> Reply:
        message = observe_message(text)
        with self.transaction(caller, _NO_CALL, keys_of(_NO_CALL)) as (transaction, trail):
            decisions = transaction.decide(trail.caller.conversation, message)
        return _reply(transaction, trail.caller.conversation, decisions)

    @contextlib.contextmanager
    def transaction(
        self, caller: Caller, call: Call, keys: CallKeys
    ) -> Iterator[tuple[ProjectTransaction, CallTrail]]:
        store, now = self._store, self._clock()
        project, rules = self.project_and_rules(caller.directory)
        client = caller.hook or caller.client
        with project_transaction(store, project, rules, now, client) as transaction:
            if not 0 <= now - self._last_upkeep < _UPKEEP_SECONDS:
                self._last_upkeep = now
                store.last_calls.set("", caller.hook or "proxy", now, now)
                store.prune_when_due(now)
            trail = CallTrail(store, project.root, caller, call, keys, now)
            if caller.hook and not transaction.conversation(trail.caller.conversation).hooked:
                transaction.decide(trail.caller.conversation, HookSeen())
            yield transaction, trail

    def project_and_rules(self, directory: str) -> tuple[Project, Rules]:
        policy = self._policy()
        known = self._projects.get(directory)
        if known is None or known[0] is not policy:
            project = find_project(directory) if self._store.folder else Project("", "")
            known = self._projects[directory] = policy, project, policy.rules_for(*project)
        return known[1:]

    def _place(self, caller: Caller) -> Place:
        project, _ = self.project_and_rules(caller.directory)
        return Place(caller.directory, project.root, on_disk=bool(self._store.folder))

    def _read_result(
        self, caller: Caller, call: Call, keys: CallKeys, outcome: Outcome
    ) -> "Reading | None":
        """None if another door has counted it. Reading the file holds up nobody who writes."""
        from unstuck.observe.results import Earlier, observe_result  # not needed before a call

        store, now, place = self._store, self._clock(), self._place(caller)
        with store.transaction(writes=False):
            trail = CallTrail(store, place.root, caller, call, keys, now)
            if trail.already_counted:
                return None
            place = place._replace(directory=trail.claimant.directory)
            action = read_call(call, place.directory)
            scope = conversation_scope(place.root, trail.claimant.conversation)
            handle = action.process or outcome.process
            process = store.processes.get(scope, handle, now) if action.polls else None
            earlier = Earlier(store.scripts.all(scope, now), process)
        return observe_result(call, trail.keys.retry, action, outcome, place, earlier)


def _count_search(
    transaction: ProjectTransaction, conversation_id: str, search: Search
) -> list[Decision]:
    elsewhere = [
        decision
        for other in transaction.reach_of(conversation_id)
        if other != conversation_id
        for decision in transaction.decide(other, search._replace(from_elsewhere=True))
    ]
    own = transaction.decide(conversation_id, search._replace(counted_elsewhere=bool(elsewhere)))
    return own + elsewhere


def _keep_for_later_calls(
    transaction: ProjectTransaction, conversation_id: str, reading: "Reading"
) -> None:
    store, now = transaction.store, transaction.now
    scope = conversation_scope(transaction.project.root, conversation_id)
    for path, changes in reading.scripts.items():
        if changes:
            store.scripts.set(scope, path, changes, now)
        else:
            store.scripts.drop(scope, path)
    for handle, process in reading.processes.items():
        if process is None:
            store.processes.drop(scope, handle)
            continue
        if process.change_number is None:
            changes_so_far = transaction.conversation(conversation_id).change_count
            process = replace(process, change_number=changes_so_far)
        store.processes.set(scope, handle, process, now)


def _reply(
    transaction: ProjectTransaction, conversation_id: str, decisions: list[Decision]
) -> Reply:
    reply = Reply()
    if replies.has_something_to_say(decisions):
        reply = replies.reply_to(decisions, transaction.situation(conversation_id))
    return reply._replace(decisions=tuple(transaction.decisions))
