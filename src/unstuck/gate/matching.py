"""Which stored problem an error, or an agent's words for one, means."""

import re
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from unstuck.gate.state import Conversation, Problem
from unstuck.observe.observation import CheckRun, Observation, Part, Result, Signature
from unstuck.recognize.errors.report import Error
from unstuck.recognize.fingerprints import FINGERPRINT_VERSION, is_same_message


def problems_meant(signature: Signature, problems: Sequence[Problem]) -> list[Problem]:
    """By fingerprint, else by the extracted error, else by substring, else by rewording."""
    if found := [p for p in problems if p.fingerprint.startswith(signature.fingerprints)]:
        return found
    fingerprint = _stored_fingerprint(signature.error, problems)
    if found := [problem for problem in problems if problem.fingerprint == fingerprint]:
        return found
    text = _words(signature.text)
    if found := [problem for problem in problems if text.strip() and _overlaps(text, problem)]:
        return found
    from unstuck.recognize.rewording import is_rewording  # hooks take no reports

    # One word more or less makes another error line, but seldom another symptom.
    symptoms = [p for p in problems if not p.shown_by and signature.error.evidence == "hint"]
    return [problem for problem in symptoms if is_rewording(problem.error, signature.text)]


def find_stored(error: Error, messages: Mapping[str, str]) -> str | None:
    """The key of `error` among messages stored by fingerprint, whichever version stored them."""
    if error.fingerprint in messages:
        return error.fingerprint
    for line in (error.message, *error.former_lines):
        for key, stored in messages.items():
            if is_same_message(stored, line):
                return key
    return None


def with_stored_fingerprints(conversation: Conversation, observation: Observation) -> Observation:
    """An error keeps the fingerprint under which another version began to count it."""
    problems = list(conversation.problems.values())
    if not isinstance(observation, Result) or not any(map(_is_of_another_version, problems)):
        return observation

    def renamed(part: Part) -> Part:
        if not isinstance(part, CheckRun):
            return part
        errors: dict[str, Error] = {}
        for error in part.report.errors:
            fingerprint = _stored_fingerprint(error, problems)
            errors.setdefault(fingerprint, replace(error, fingerprint=fingerprint))
        return replace(part, report=replace(part.report, errors=tuple(errors.values())))

    return replace(observation, parts=tuple(map(renamed, observation.parts)))


def _is_of_another_version(problem: Problem) -> bool:
    return problem.fingerprint_version != FINGERPRINT_VERSION


def _stored_fingerprint(error: Error, problems: Sequence[Problem]) -> str:
    if any(problem.fingerprint == error.fingerprint for problem in problems):
        return error.fingerprint
    messages = {p.fingerprint: p.error for p in problems if _is_of_another_version(p)}
    return find_stored(error, messages) or error.fingerprint


def _overlaps(text: str, problem: Problem) -> bool:
    error = _words(problem.error)
    if text in error or text in _words(problem.test):
        return True
    # A vague report, such as "Build failed", must not swallow each error that starts like it.
    is_specific = bool(problem.shown_by) or 2 * len(error.split()) >= len(text.split())
    return bool(error.strip()) and error in text and is_specific


def _words(text: str) -> str:
    """Padded with spaces, so that `foo` is not found in `foobar` or `foo-bar`."""
    words = re.findall(r"\w+(?:[-./]\w+)*", text.casefold())
    return f" {' '.join(words)} "
