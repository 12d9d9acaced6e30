import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.advice.test_public import CHANGED, UNCHANGED
from unstuck.advice.query import suggest_query
from unstuck.facts.records import Dependency, Facts
from unstuck.gate.searches import is_related
from unstuck.gate.state import Block, Problem

NUMPY = Dependency("numpy", "2.3.1+acme.7")


def query(error, **fields):
    return suggest_query(Problem(error=error, **fields))


def test_the_tool_is_named_once():
    assert query("KeyError: 'id'", toolchain="python", program="pytest") == "python KeyError: 'id'"
    assert query("exit status 2", program="/opt/bin/terraform") == "terraform exit status 2"
    assert query("npm error code ERESOLVE", toolchain="npm") == "npm error code ERESOLVE"


def test_a_dependency_and_its_version_take_the_tools_place():
    facts = Facts(NUMPY, missing="trapz")
    error = "AttributeError: module 'numpy' has no attribute 'trapz'"
    assert query(error, toolchain="python", facts=facts) == f"numpy 2.3.1 {error}"


def test_a_private_modules_host_stays_out():
    facts = Facts(Dependency("git.acme.dev/pay/ledger", "v1.4.0"))
    assert query("undefined: ledger.Open", facts=facts) == "pay/ledger 1.4.0 undefined: ledger.Open"


@pytest.mark.parametrize(
    ("test", "error", "words"),
    [
        ("test_bessel", "5.5e-15 not less than 1e-15", "bessel floating point precision loss"),
        ("a.py::test_topo_sort[jane]", "too slow: 0.031s", "topo sort profile slow code"),
        ("adds prices for Jane Doe", "expected 2 to be 5", "adds prices wrong result"),
    ],
)
def test_a_failed_assertion_is_searched_for_by_its_technique(test, error, words):
    fields = {"error": f"{test}: AssertionError: {error}", "test": test, "toolchain": "python"}
    assert query(**fields) == f"python {words}"
    assert query(**fields, facts=Facts(library=NUMPY)) == f"numpy 2.3.1 {words}"


def test_an_error_with_no_public_word_gives_its_kind():
    assert query("找不到符号", toolchain="java", category="build") == "java build error"


def test_a_long_error_is_cut_between_words():
    assert query("overflow " * 100_000) == " ".join(["overflow"] * 13)


pieces = st.sampled_from([*UNCHANGED, *dict(CHANGED), "error " * 30, "/usr/lib/x", '"', "`$(a)`"])
texts = st.lists(pieces | st.text(), max_size=3).map(" ".join)


@given(texts, st.sampled_from(["", "go", "python"]), st.sampled_from(["", "sh", "./build.sh"]))
def test_the_suggested_query_is_one_safe_line_that_counts_as_related(error, toolchain, program):
    problem = Problem(error=error, toolchain=toolchain, program=program)
    suggested = suggest_query(problem)
    problem.block = Block(0, suggested, "")
    assert is_related(problem, suggested)
    assert not is_related(problem, "sourdough")
    assert 0 < len(suggested) <= 120
    assert suggested.isprintable() and not set('"`') & set(suggested)
    assert "redacted" not in suggested
