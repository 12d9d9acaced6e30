"""These tests need Windows, PowerShell 7 and Node.js. `make test-windows` runs them under Wine."""

import sys
import venv

import pytest

from tests.setup.conftest import run  # noqa: F401

AWKWARD = "José O'Brien 张 $x"


@pytest.fixture(autouse=True)
def home(home, monkeypatch):
    """The home of someone whose name needs quotes, and fits in no one code page."""
    folder = home / AWKWARD
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    for variable, name in (("APPDATA", "Roaming"), ("LOCAL_APPDATA", "Local")):
        monkeypatch.setenv(f"WIN_PD_OVERRIDE_{variable}", str(folder / "AppData" / name))
        monkeypatch.setenv(variable.replace("_", ""), str(folder / "AppData" / name))
    return folder


@pytest.fixture
def python_in(monkeypatch):
    """Makes `install` take a new environment in this folder for its own."""

    def python_in(folder):
        venv.create(folder, system_site_packages=True)
        monkeypatch.setattr(sys, "executable", str(folder / "Scripts/python.exe"))
        return folder / "Scripts/python.exe"

    return python_in
