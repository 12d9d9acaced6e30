"""What the person can see and overrule. Any method may raise `StateError`."""

import time
from contextlib import AbstractContextManager
from typing import NamedTuple

from unstuck.decisions import Decision, DecisionKind
from unstuck.gate import person
from unstuck.gate.state import Problem
from unstuck.guard.overview import problems_of
from unstuck.guard.transaction import ProjectTransaction, project_transaction
from unstuck.observe.observation import Unblock
from unstuck.settings.policy import Policy
from unstuck.store import Store
from unstuck.store.log import Entry
from unstuck.store.projects import Project


class KnownError(NamedTuple):
    """A fingerprint that the gate has met, and where."""

    fingerprint: str
    error: str
    project: Project


class AdminActions:
    def __init__(self, store: Store, policy: Policy) -> None:
        self.store = store
        self._policy = policy

    def transaction(self, project: Project) -> AbstractContextManager[ProjectTransaction]:
        rules = self._policy.rules_for(*project)
        return project_transaction(self.store, project, rules, time.time())

    def projects(self) -> list[Project]:
        with self.store.transaction(writes=False):
            return self.store.conversations.projects()

    def entries(
        self, project: str | None, fingerprint: str | None, after: int, limit: int
    ) -> list[Entry]:
        with self.store.transaction(writes=False):
            return self.store.log.entries(project, fingerprint, after, limit)

    def live_errors(self) -> list[KnownError]:
        known = []
        for project in self.projects():
            with self.transaction(project) as transaction:
                problems = problems_of(transaction, transaction.recent_conversations())
            known += [KnownError(p.fingerprint, p.error, project) for _, p in problems]
        return known

    def logged_errors(self) -> list[KnownError]:
        projects = {project.root: project for project in self.projects()}
        with self.store.transaction(writes=False):
            failures = self.store.log.failures()
        return [
            KnownError(entry.fingerprint, entry.detail, projects[entry.project])
            for entry in failures
            if entry.project in projects
        ]

    def unblock(self, project: Project, fingerprint: str = "") -> list[Problem]:
        """Zero the counts. Returns the problems that were blocked."""
        lifted = []
        with self.transaction(project) as transaction:
            for conversation_id in transaction.recent_conversations():
                stuck = transaction.conversation(conversation_id).stuck_problems()
                transaction.decide(conversation_id, Unblock(fingerprint))
                lifted += [problem for problem in stuck if not problem.block]
        return lifted

    def ignored(self, project: Project) -> list[KnownError]:
        with self.store.transaction(writes=False):
            errors = self.store.ignored_errors.all(project.repository, time.time())
        return [KnownError(fingerprint, error, project) for fingerprint, error in errors.items()]

    def ignore(self, known: KnownError) -> None:
        fingerprint, error, project = known
        with self.transaction(project) as transaction:
            self.store.ignored_errors.set(project.repository, fingerprint, error, transaction.now)
            _record(transaction, "ignored", "ignore", fingerprint, error)
        for worktree in self.projects():
            if worktree.repository == project.repository:
                with self.transaction(worktree) as transaction:
                    for conversation_id in transaction.recent_conversations():
                        transaction.decide(conversation_id, Unblock(fingerprint, forget=True))

    def stop_ignoring(self, known: KnownError) -> None:
        with self.transaction(known.project) as transaction:
            self.store.ignored_errors.drop(known.project.repository, known.fingerprint)
            _record(transaction, "unignored", "ignore --undo", known.fingerprint, known.error)

    def pause(self, project: Project, seconds: float) -> float:
        with self.transaction(project) as transaction:
            until = self.store.pause(project.root, seconds, transaction.now)
            _record(transaction, "paused", "pause", detail=f"for {seconds / 60:g} minutes")
        return until

    def resume(self, project: Project) -> bool:
        with self.transaction(project) as transaction:
            if transaction.paused_until:
                self.store.paused_until.drop(project.root, "")
                _record(transaction, "resumed", "resume")
        return bool(transaction.paused_until)

    def reset(self, project: Project) -> None:
        with self.store.transaction():
            self.store.forget(project)


def _record(
    transaction: ProjectTransaction,
    kind: DecisionKind,
    command: str,
    fingerprint: str = "",
    detail: str = "",
) -> None:
    reason = f"the person ran unstuck {command}"
    transaction.record("", Decision(kind, person.RULE, reason, fingerprint, detail))
