"""What the first release stored still matches its error, though today's rules name it otherwise."""

import pytest

from unstuck.gate.context import Lesson
from unstuck.gate.state import Fix, Problem
from unstuck.guard.admin import AdminActions, KnownError
from unstuck.settings.policy import Policy
from unstuck.store.projects import find_project

OLD = "0123456789abcdef"
# An output, and the line that the first release took for its error.
STORED_AS = {
    "header": (
        "SystemCheckError: System check identified some issues:\n\nERRORS:\n"
        "shop.Order.buyer: (fields.E300) Field defines a relation with model 'Customer'.\n",
        "SystemCheckError: System check identified some issues:",
    ),
    "footer": (
        "WARNING -  Doc file 'index.md' contains a link 'setup.md', but the target is not found.\n"
        "\nAborted with 1 warnings in strict mode!\n",
        "Aborted with 1 warnings in strict mode!",
    ),
    "heading of a stack": (
        'Traceback (most recent call last):\n  File "a.py", line 5, in <module>\n    step()\n'
        "subprocess.CalledProcessError: Command './a.sh' returned non-zero exit status 1.\n",
        "Traceback (most recent call last):",
    ),
    "end of a wrapped sentence": (
        'Der Befehl "hugo" ist entweder falsch geschrieben oder\nkonnte nicht gefunden werden.\n',
        "konnte nicht gefunden werden.",
    ),
    "message without its detail": (
        "[ERROR] /src/A.java:[5,9] Symbol nicht gefunden\n[ERROR]   Symbol: Variable preis\n",
        "Symbol nicht gefunden",
    ),
    "message with its measure": (
        "Error: coverage 61.5% is below 80%\n",
        "coverage 61.5% is below 80%",
    ),
}
pytestmark = pytest.mark.parametrize(("output", "line"), STORED_AS.values(), ids=STORED_AS)


@pytest.fixture
def admin(agent):
    return AdminActions(agent.guard.store, Policy({}))


def test_an_ignore_still_holds_and_for_that_error_alone(agent, admin, project, output, line):
    admin.ignore(KnownError(OLD, line, find_project(str(project))))
    agent.fail_fixes(3, output)
    assert agent.excuses == {"the error is ignored"}
    assert "Blocked" in agent.fail_fixes(3)


def test_findings_are_still_shown(agent, admin, project, output, line):
    with admin.transaction(find_project(str(project))) as transaction:
        lesson = Lesson(findings="It needs the other flag.", error=line)
        admin.store.lessons.set(transaction.project.repository, OLD, lesson, transaction.now)
    assert "It needs the other flag." in agent.fail(output)


def test_a_count_goes_on_to_its_block(agent, admin, project, output, line):
    with admin.transaction(find_project(str(project))) as transaction:
        fixes = [Fix("a guess", transaction.now)] * 2
        problem = Problem(OLD, 1, error=line, fixes=fixes, touched_at=transaction.now)
        transaction.conversation("").problems[OLD] = problem
    agent.edit()
    assert "Blocked" in agent.fail(output)
    assert [problem["fingerprint"] for problem in agent.problems] == [OLD]
