import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support import faults
from tests.support.agent import Agent
from unstuck.guard.faults import Faults

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """A scratch HOME, so that no test can reach the real config or state."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    clients = ("CODEX_", "CLAUDE_", "COPILOT_", "OPENCODE", "GEMINI_", "QWEN_")
    for name in list(os.environ):
        if name.startswith(("UNSTUCK_", "XDG_", *clients)):
            monkeypatch.delenv(name)
    return folder


@pytest.fixture(autouse=True)
def no_swallowed_fault(request, home, tmp_path, monkeypatch):
    contain = Faults.contain

    def watched(*arguments):
        result, line = contain(*arguments)
        faults.look_in(line)
        return result, line

    monkeypatch.setattr(Faults, "contain", watched)
    faults.noticed.clear()
    yield
    if not request.node.get_closest_marker("injects_fault"):
        found = [*faults.noticed, *faults.logged_under(home, tmp_path)]
        assert not found, "unstuck swallowed a fault; if the test means it, mark it injects_fault"


@pytest.fixture
def project(tmp_path):
    """An empty project folder."""
    folder = tmp_path / "project"
    (folder / ".git").mkdir(parents=True)
    return folder


@pytest.fixture
def state_dir(tmp_path):
    return tmp_path / "state"


@pytest.fixture
def new_agent(project, state_dir):
    """Makes agents in one project, each with a guard of its own on one state file."""
    agents = []

    def make(where=project, **options):
        agents.append(Agent(where, state_dir, **options))
        return agents[-1]

    yield make
    for each in agents:
        each.guard.close()


@pytest.fixture
def agent(new_agent):
    """An agent behind a proxy that wraps a search tool."""
    return new_agent().serve()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"A skip is a failure in CI: {report.longrepr}"
    return report
