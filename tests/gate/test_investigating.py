"""`while_blocked = "investigate"`."""

import pytest

from tests.support.agent import pytest_run, refused

RED = pytest_run(["tests/test_cart.py::test_total"], passed=2)
PROBE = 'python -c "import cart; print(cart.total([]))"'
MEASURING = [
    "cat cart.py | head",
    "pytest",
    "pytest -x -q 2>&1 | tail -20",
    "pytest tests/test_cart.py::test_total -vv",
    "pytest > run.log",
    PROBE,
    "cd src && python - <<'E'\nimport cart\nprint(dir(cart))\nE",
    "node -e 'console.log(require(\"./cart\"))'",
]
FIXING = [
    "sed -i s/a/b/ cart.py",
    "sed -i s/a/b/ cart.py && pytest",
    "pip install cartkit",
    "python migrate.py",
    "git commit -am done",
    "git stash",
    "pytest > cart.py",
    "python -c \"open('cart.py', 'w').write('x = 1')\"",
    "python -c \"import cart; open('cart.py', 'w').write(cart.mended())\"",
    "echo 'drop table carts' | sqlite3 shop.db",
    "unstuck unblock",
]


def stuck(new_agent, output=RED, **rules):
    agent = new_agent(**{"while_blocked": "investigate", **rules}).serve()
    agent.fail_fixes(3, output, "pytest", "cart.py")
    return agent


def test_measuring_runs_and_fixing_does_not(new_agent):
    agent = stuck(new_agent)
    for command in (*FIXING, *MEASURING):
        said = agent.run(command, RED, 1)
        assert refused(said) == (command in FIXING), command
        agent.hears("")  # or ten refusals would end the turn
    assert agent.attempts == 3


def test_by_default_measuring_is_refused(new_agent):
    agent = stuck(new_agent, while_blocked="refuse")
    assert all(refused(agent.run(command)) for command in MEASURING)


def test_an_edit_may_only_add_or_remove_debug_output(new_agent):
    agent = new_agent(while_blocked="investigate").serve()
    agent.write("cart.py", "total = 1\n")
    agent.fail_fixes(3, RED, "pytest", "prices.py")
    assert agent.edit("a.py", "x = 0", "x = 0\nprint(x)") == ""
    assert agent.edit("a.py", "x = 0\nprint(x)", "x = 0") == ""
    assert agent.write("cart.py", "total = 1\nprint(total)\n") == ""
    assert refused(agent.write("cart.py", "total = 2\nprint(total)\n"))
    assert "add or remove debug output" in agent.edit("a.py", "x = 0", "x = 1\nprint(x)")


def test_a_probe_of_the_projects_own_error_stands_in_for_a_search(new_agent):
    agent = stuck(new_agent)
    agent.run("cat cart.py")
    assert "probe it with the check" in agent.confirm("test_total")["message"]
    agent.run(PROBE, "0")
    answer = agent.confirm("test_total", "An empty cart gives 0.")
    assert (answer["blocked"], answer["verified"], answer["is_error"]) == (False, False, False)
    assert agent.reasons("lifted without a search")
    agent.fail_fixes(3, RED, "pytest", "cart.py")
    assert agent.confirm("test_total")["is_error"]


@pytest.mark.parametrize(
    ("output", "rules"),
    [(None, {}), (RED, {"search_proof": "required"}), (RED, {"ask_user_after": 3})],
)
def test_where_a_probe_is_not_enough(new_agent, output, rules):
    agent = stuck(new_agent, output, **rules)
    assert agent.run(PROBE, "0") == ""
    assert agent.confirm()["is_error"] and agent.blocked
