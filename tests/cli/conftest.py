import pytest
from click.testing import CliRunner

from unstuck.cli import cli


@pytest.fixture
def run(project, state_dir, monkeypatch):
    """Runs a command in the project, on the agents' state."""
    monkeypatch.setenv("UNSTUCK_STATE_DIR", str(state_dir))
    monkeypatch.chdir(project)
    return lambda *words: CliRunner().invoke(cli, [*map(str, words)], catch_exceptions=False)
