"""Errors that only a real browser or database shows, through the proxy."""

import functools
import http.server
import json
import os
import re
import shutil
import threading

import pytest

from tests.support.programs import ROOT, npm_program
from tests.support.wire import serve, text_of

pytestmark = pytest.mark.servers

HERE = ROOT / "tests/servers"
PAGE = """<button>Save</button><p>TypeError: only text</p><script src="app.js"></script>"""
# Keeps Chromium from calling home.
OFFLINE = [
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture
def site(project):
    class Files(http.server.SimpleHTTPRequestHandler):
        def end_headers(self):
            self.send_header("Cache-Control", "no-store")
            super().end_headers()

    handler = functools.partial(Files, directory=project)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def proxy_with(project, tmp_path, command, *arguments):
    servers = {
        "files": (npm_program("mcp-server-filesystem"), [project]),
        "source": (command, arguments),
    }
    (config := tmp_path / "config.toml").write_text(
        "".join(
            f"[servers.{name}]\ncommand = {json.dumps(str(program))}\n"
            f"args = {json.dumps([*map(str, words)])}\n"
            for name, (program, words) in servers.items()
        )
    )
    return serve("--config", config, cwd=project)


def edit(proxy, file, old, new):
    edits = [{"oldText": old, "newText": new}]
    return text_of(proxy.call("edit_file", {"path": str(file), "edits": edits}))


@pytest.fixture
def browser(project, tmp_path):
    options = {"executablePath": shutil.which("chromium"), "args": OFFLINE, "headless": True}
    options["chromiumSandbox"] = os.geteuid() != 0
    settings = {"browser": {"browserName": "chromium", "isolated": True, "launchOptions": options}}
    settings |= {"outputDir": str(tmp_path / "output"), "timeouts": {"action": 1000}}
    (config := tmp_path / "playwright.json").write_text(json.dumps(settings))
    (project / "index.html").write_text(PAGE)
    command = HERE / "node_modules/.bin/playwright-mcp"
    with proxy_with(project, tmp_path, command, "--config", config) as proxy:
        proxy.open()
        yield proxy


def rounds_with_a_notice(proxy, file, look):
    """Five edits to `file`, with a look before the first and after each."""
    results = [look()]
    for number in range(5):
        assert "[unstuck]" not in edit(proxy, file, f"tries = {number}", f"tries = {number + 1}")
        results.append(look())
    return {number: text for number, text in enumerate(results) if "[unstuck]" in text}


def test_a_console_error_that_outlasts_three_edits_gets_advice(browser, project, site):
    (script := project / "app.js").write_text(
        "let tries = 0;\nconst rows = null;\nrows.map(String);\n"
    )

    def look():
        loaded = text_of(browser.call("browser_navigate", {"url": site}))
        console = text_of(browser.call("browser_console_messages", {"level": "error"}))
        assert "reading 'map'" in console
        return loaded + console

    ((number, text),) = rounds_with_a_notice(browser, script, look).items()
    assert number == 3 and re.search(r"\[unstuck\].*reading 'map'", text)
    assert "reading 'map'" in text_of(browser.call("loop_status", {}))


def test_a_click_that_keeps_failing_gets_advice(browser, project, site):
    (script := project / "app.js").write_text(
        "let tries = 0;\ndocument.querySelector('button').disabled = true;\n"
    )

    def look():
        browser.call("browser_navigate", {"url": site})
        result = browser.call("browser_click", {"element": "Save", "target": "button"})
        assert result["isError"] and "Timeout" in text_of(result)
        return text_of(result)

    assert list(rounds_with_a_notice(browser, script, look)) == [3]


def test_a_healthy_page_gets_none_whatever_it_says(browser, project, site):
    (script := project / "app.js").write_text("let tries = 0;\n")

    def look():
        browser.call("browser_navigate", {"url": site})
        page = text_of(browser.call("browser_snapshot", {}))
        assert "TypeError: only text" in page
        return page + text_of(browser.call("browser_console_messages", {"level": "error"}))

    assert rounds_with_a_notice(browser, script, look) == {}


@pytest.fixture
def database(project, tmp_path):
    command = HERE / ".venv/bin/mcp-server-sqlite"
    with proxy_with(project, tmp_path, command, "--db-path", tmp_path / "shop.db") as proxy:
        proxy.open()
        yield proxy


def orders(proxy):
    result = text_of(proxy.call("read_query", {"query": "SELECT * FROM orders"}))
    assert "no such table: orders" in result
    return result


def test_a_database_error_beside_other_work_gets_advice(database, project):
    (file := project / "shop.py").write_text("tries = 0\n")
    assert list(rounds_with_a_notice(database, file, lambda: orders(database))) == [3]


def test_three_fixes_to_the_missing_table_block(database, project):
    (file := project / "schema.sql").write_text("CREATE TABLE orders (c0);\n")
    said = orders(database)
    for number in range(3):
        edit(
            database,
            file,
            f"CREATE TABLE orders (c{number});",
            f"CREATE TABLE orders (c{number + 1});",
        )
        said = orders(database)
    assert "Blocked" in said and "Refused" in edit(database, file, "c3", "c4")
    assert "c3" in file.read_text()
