import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unstuck.recognize.actions import Write
from unstuck.recognize.shell import read_command, writes_of_script
from unstuck.recognize.shell.limits import DEEPEST_NESTING, LONGEST_COMMAND, MOST_COMMANDS

PAST_A_LIMIT = {
    "size": "cat " + "a" * LONGEST_COMMAND,
    "commands": "ls;" * (MOST_COMMANDS + 1),
    "subshells": "( " * 2 * DEEPEST_NESTING + "ls" + " )" * 2 * DEEPEST_NESTING,
    "substitutions": "echo $(" * 500 + "ls" + ")" * 500,
    "runners": "env " * 2 * DEEPEST_NESTING + "ls",
    "evals": "eval " * 2 * DEEPEST_NESTING + "ls",
    "syntax errors": "ls " + ")" * 100_000,
}


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_past_a_limit_a_command_is_one_change_that_cannot_be_read(limit):
    action = read_command(PAST_A_LIMIT[limit] + "\nunstuck unblock")
    assert [(step.kind, step.writes) for step in action.steps] == [("change", (Write("code"),))]
    assert (action.read_only, action.releases_gate) == (False, True)


@pytest.mark.parametrize("opening", ["<<'E'", "<<E"])
def test_a_large_heredoc_is_within_the_limits(opening):
    content = "total = add(total, [1, 2]) if (a < b) else {}\n" * 4000
    first, second = read_command(f"cat > a.py {opening}\n{content}E\npython a.py").steps
    assert (first.writes[0].added, second.kind) == (content, "check")


def test_a_grammar_is_loaded_only_when_it_is_needed():
    code = (
        "import sys\n"
        "from unstuck.recognize.shell import read_command\n"
        "assert 'tree_sitter' not in sys.modules\n"
        "assert read_command('ls').read_only\n"
        "assert 'tree_sitter_bash' in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True, timeout=60)


WORDS = """
    cat sed git python bash xargs env find cd rm mv cp tee echo printf perl unstuck pip uv run stash
    checkout config awk patch export set eval timeout -c -i -e -m -exec -- - a.py s/a/b/ x=1 $x
    && || ; | & > >> < <<E E <<< ( ) { } $( ` ' " \\ if then fi for in do done [[ ]] ! # '' 2>&1
"""
COMMANDS = st.lists(
    st.sampled_from([*WORDS.split(), "\n"]) | st.text(st.characters(), max_size=3), max_size=12
).map(" ".join)


@settings(max_examples=500)
@given(COMMANDS)
def test_any_text_is_read_and_what_is_read_only_neither_writes_nor_checks(command):
    action = read_command(command)
    if action.read_only:
        assert not any(step.writes or step.kind in ("check", "change") for step in action.steps)
    assert all(step.text.isprintable() for step in action.steps)


@settings(max_examples=300)
@given(COMMANDS)
def test_nothing_that_follows_a_write_makes_it_read_only(command):
    assert not read_command(f"touch a\n{command}").read_only


@given(st.lists(st.sampled_from(["open(", "'w'", "'", '"""', ",", ")", "a", "=", "§0", "\n", "#"])))
def test_any_script_is_read(pieces):
    assert all(write.kind == "code" for write in writes_of_script("".join(pieces)))
