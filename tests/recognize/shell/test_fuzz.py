"""Seeded fuzzing of both readers. Real PowerShell checks its reader in `tests/windows`."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.recognize.shell.fuzzing import BASH, POWERSHELL, command_lines
from unstuck.recognize.shell import read_command, writes_of_script

WORDS = """
    cat sed git python bash xargs env find cd rm mv cp tee echo printf perl unstuck pip uv run stash
    checkout config awk patch export set eval timeout -c -i -e -m -exec -- - a.py s/a/b/ x=1 $x
    && || ; | & > >> < <<E E <<< ( ) { } $( ` ' " \\ if then fi for in do done [[ ]] ! # '' 2>&1
    docker logs gh api kill pwsh cmd /c Get-Content Set-Content Rename-Item Start-Process iex % . ,
    -Path -Path: -Value -replace = $env:a @' '@ @( [IO.File]::WriteAllText( .Replace( exit throw
"""
SOUP = st.lists(
    st.sampled_from([*WORDS.split(), "\n"]) | st.text(st.characters(), max_size=3), max_size=12
).map(" ".join)
every_dialect = pytest.mark.parametrize("dialect", ["bash", "powershell", None])


def assert_consistent(action):
    if action.is_harmless:
        assert not any(step.writes or step.kind in ("check", "change") for step in action.steps)
    assert all(step.text.isprintable() for step in action.steps)


@every_dialect
@settings(max_examples=300, derandomize=True)
@given(command=SOUP)
def test_any_text_is_read_and_nothing_after_a_write_makes_it_harmless(dialect, command):
    assert_consistent(read_command(command, dialect=dialect))
    assert not read_command(f"touch a\n{command}", dialect=dialect).is_harmless


@every_dialect
@pytest.mark.parametrize("grammar", [BASH, POWERSHELL], ids=["bash lines", "powershell lines"])
def test_either_shells_lines_are_read_in_any_dialect(grammar, dialect):
    for line in command_lines(grammar, seed=1, count=400):
        assert_consistent(read_command(line, dialect=dialect))


def test_what_is_proven_read_only_alters_no_file_in_real_bash(tmp_path):
    (tmp_path / "a").write_text("2\n1\n")

    def files():
        return {
            file.name: (file.stat().st_ino, file.stat().st_mtime_ns) for file in tmp_path.iterdir()
        }

    before = files()
    proven = {line for line in command_lines(BASH, 2, 1500) if read_command(line).read_only}
    assert len(proven) > 300
    for line in sorted(proven):
        subprocess.run(
            ["bash", "-c", line], cwd=tmp_path, input=b"", capture_output=True, timeout=30
        )
        assert files() == before, line


@settings(derandomize=True)
@given(st.lists(st.sampled_from(["open(", "'w'", "'", '"""', ",", ")", "a", "=", "§0", "\n", "#"])))
def test_any_script_is_read(pieces):
    assert all(write.kind == "code" for write in writes_of_script("".join(pieces)))
