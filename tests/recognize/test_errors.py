"""What is read out of one output, and which changes keep or change its fingerprint."""

import pytest

from unstuck.recognize.errors import read_output, read_signature
from unstuck.recognize.secrets import redact


def fingerprint(text):
    return read_output(text).errors[0].fingerprint


def traceback(last_line, source="run()", function="main"):
    frame = f'  File "/srv/app/job.py", line 3, in {function}\n    {source}'
    return f"Traceback (most recent call last):\n{frame}\n{last_line}\n"


def chained(cause, wrapper, link, source="raise Stop()"):
    return f"{traceback(cause)}\n{link}\n\n{traceback(wrapper, source)}"


def pytest_failure(*reason, name="test_total", source="check()"):
    details = "".join(f"E       {line}\n" for line in reason)
    return f"____ {name} ____\n>       {source}\n{details}\ntest_cart.py:4: AssertionError\n"


def go_failure(*logged):
    lines = "".join(f"    cart_test.go:{7 + n}: {line}\n" for n, line in enumerate(logged))
    return f"--- FAIL: TestTotal (0.00s)\n{lines}FAIL\n"


DIRECT_CAUSE = "The above exception was the direct cause of the following exception:"
WHILE_HANDLING = "During handling of the above exception, another exception occurred:"

SAME = {
    "duration": ("Error: gave up after 31ms", "Error: gave up after 2.5s"),
    "pid": ("Error: worker pid 4121 died", "Error: worker pid 977 died"),
    "address": ("Error: bad <Row at 0x7f7b4799c550>", "Error: bad <Row at 0x7f00aa11c3d0>"),
    "position": ("a.ts(3,7): error TS2304: No 'x'", "lib/b.ts:40:1 - error TS2304: No 'x'"),
    "guess at a path": ("Error: Cannot find module './db'", "Error: Cannot find module '../db.js'"),
    "windows path": (r"Error: cannot open C:\app\a.csv", "Error: cannot open /srv/a.csv"),
    "passing port": ("Error: no reply from db.lan:41873", "Error: no reply from db.lan:53002"),
    "suggestion": (
        "NameError: name 'totl' is not defined",
        "NameError: name 'totl' is not defined. Did you mean: 'total'?",
    ),
    "shell": ("sh: 1: pnpm: not found", "zsh:1: command not found: pnpm"),
    "container log": ("KeyError: 'sku'", "api-1  | KeyError: 'sku'"),
    "monorepo task": ("KeyError: 'sku'", "@shop/api:test: KeyError: 'sku'"),
    "pip's last line alone": (
        "ERROR: Could not find a version that satisfies the requirement yamlx (from versions: 1)",
        "ERROR: No matching distribution found for yamlx",
    ),
    "compiler or build tool": (
        "A.java:3: error: cannot find symbol\n    x = 1;\n    ^\n  symbol:   variable x",
        "[ERROR] /src/A.java:[9,5] cannot find symbol\n[ERROR]   symbol:   variable x",
    ),
    "cause cut off, but quoted by its wrapper": (
        chained("OSError: no route", "FetchError: gave up: no route", DIRECT_CAUSE),
        "FetchError: gave up: no route",
    ),
    "handler that trips": (
        chained("KeyError: 'cached'", "TypeError: bad row", WHILE_HANDLING, source="load(row)"),
        traceback("TypeError: bad row"),
    ),
    "another wrong value": (pytest_failure("assert 3 == 5"), pytest_failure("assert 4 == 5")),
    "another wrong text": (
        pytest_failure("assert 'Saved' in 'oops'"),
        pytest_failure("assert 'Saved' in ''"),
    ),
    "only the short summary": (
        pytest_failure("assert 3 == 5"),
        "FAILED test_cart.py::test_total - assert 3 == 5",
    ),
    "another wrong value in junit": (
        "CartTest > total() FAILED\n    AssertionFailedError: expected: <5> but was: <3>",
        "CartTest > total() FAILED\n    AssertionFailedError: expected: <5> but was: <4>",
    ),
    "another wrong value in a script's own check": (
        "FAIL test_add: expected 5, got 3",
        "FAIL test_add: expected 5, got 4",
    ),
    "line in a test's name": (
        "  1) a.spec.ts:3:5 logs in\n    TimeoutError: no button\n  1 failed",
        "  1) a.spec.ts:9:5 logs in\n    TimeoutError: no button\n  1 failed",
    ),
    "project's folder": ("Error: no Gemfile in /srv/shop", "Error: no Gemfile in /home/dev/api"),
    "name in the temporary folder": (
        "OSError: cannot parse /tmp/export-k2_x9qab.csv",
        "OSError: cannot parse /tmp/export-zzp01mcd.csv",
    ),
    "order of a set": ("KeyError: extra {'a', 'b'}", "KeyError: extra {'b', 'a'}"),
    "date in words": (
        "Error: expired on Thu May 15 10:00:01 2025",
        "Error: expired on Fri May 16 09:12:44 2025",
    ),
    "log format": (
        '{"time":17,"level":"error","pid":41,"msg":"no lease"}',
        "E, [2025-05-15T10:00:01.120 #977] ERROR -- : no lease",
    ),
    "linter's format": (
        "a.yml\n  1:3  error  trailing spaces  (trailing-spaces)",
        "a.yml:1:3: [error] trailing spaces (trailing-spaces)",
    ),
    "wrapped lines": (
        'a.py:4: error: Cannot find a stub for "billing"  [import-not-found]',
        'a.py:4: error: Cannot find a stub for\n"billing"  [import-not-found]',
    ),
    "wrapper cut off above its cause": (
        "java.lang.RuntimeException: no start\nCaused by: java.io.IOException: no key",
        "Caused by: java.io.IOException: no key",
    ),
    "request id": ("Error: 500 (request id: k3j9x)", "Error: 500 (request id: p07qq)"),
    "debug print in a go test": (
        go_failure("Total() = 3, want 5"),
        go_failure("cart is [1 2]", "Total() = 4, want 5"),
    ),
    "position in short": ("Error: L: 3 | P: 7 | bad comma", "Error: L: 41 | P: 2 | bad comma"),
    "position in brackets": ("error: bad token [3:14]", "error: bad token [9:2]"),
    "position as a link": ("Error: a.cfg#L3: bad value", "Error: a.cfg#L31: bad value"),
    "position as a label": ("Error: bad token, line no. 3", "Error: bad token, line no. 14"),
    "logger's process and thread": (
        "ERROR 2026-01-05 10:00:00,123 db 4312 1403 no lease",
        "ERROR 2026-01-05 10:09:41,007 db 977 8820 no lease",
    ),
    "logger's own place": (
        "E0105 10:00:00.123456 77 db.go:31] failed to get a lease",
        "E0106 11:30:07.000001 912 db.go:48] failed to get a lease",
    ),
    "measure": ("Error: coverage 61.5% is below 80%", "Error: coverage 74.0% is below 80%"),
    "count": ("Error: 12 of 40 rows are invalid", "Error: 3 of 40 rows are invalid"),
    "wrong value in a script's own words": (
        "ValueError: total: expected 10, got 7",
        "ValueError: total: expected 10, got 312",
    ),
}

DIFFERENT = {
    "finding below a constant header": (
        "CheckError: The check identified some issues:\n\nERRORS:\nshop.Order: no key\n",
        "CheckError: The check identified some issues:\n\nERRORS:\nshop.Cart: no owner\n",
    ),
    "finding above a constant footer": (
        "WARNING - 'a.md' is in no menu\n\nAborted with 1 warnings in strict mode!",
        "WARNING - 'b.md' is in no menu\n\nAborted with 1 warnings in strict mode!",
    ),
    "child that failed in silence": (
        traceback("subprocess.CalledProcessError: Command 'a' returned non-zero exit status 1."),
        traceback("subprocess.CalledProcessError: Command 'b' returned non-zero exit status 1."),
    ),
    "relative module": ("Error: Cannot find module './Nav'", "Error: Cannot find module './Bar'"),
    "scoped package": ("Error: Cannot find module '@a/s3'", "Error: Cannot find module '@b/s3'"),
    "route": ("Error: 404 for http://a.io/users/1", "Error: 404 for http://a.io/orders/1"),
    "status": ("Error: Request failed with status 401", "Error: Request failed with status 503"),
    "service's port": ("Error: ECONNREFUSED 127.0.0.1:5432", "Error: ECONNREFUSED 127.0.0.1:6379"),
    "windows error code": ("Error: HRESULT 0x80070005", "Error: HRESULT 0x80070002"),
    "another script": ("Error: 找不到文件", "Error: 连接被拒绝"),
    "cause": (
        chained("KeyError: 'port'", "Stop: no start", DIRECT_CAUSE),
        chained("KeyError: 'host'", "Stop: no start", WHILE_HANDLING),
    ),
    "wrappers that name something": (
        chained("ValueError: empty", "ConfigError: PORT is wrong", DIRECT_CAUSE),
        chained("ValueError: empty", "ConfigError: HOST is wrong", DIRECT_CAUSE),
    ),
    "line above a vague error": (
        "Unrecognized option: -Xa\nError: Could not start.",
        "Unrecognized option: -Xb\nError: Could not start.",
    ),
    "underlined name": (
        "Error: Undefined variable.\n1 | color: $brand\n  |        ^^^^^^",
        "Error: Undefined variable.\n1 | color: $shade\n  |        ^^^^^^",
    ),
    "label in an excerpt": (
        "error: invalid file\n  ┌─ a.toml:1:3\n1 │ a=\n  │   ^ expected value",
        "error: invalid file\n  ┌─ a.toml:1:3\n1 │ [a\n  │   ^ unclosed table",
    ),
    "logged reason": (
        'level=error msg="sync stopped" err="no lease"',
        'level=error msg="sync stopped" err="no quota"',
    ),
    "mock that wasn't called": (
        traceback("AssertionError: Expected 'send' to have been called."),
        traceback("AssertionError: Expected 'save' to have been called."),
    ),
    "bare assertion": (
        traceback("AssertionError", "assert cart.total"),
        traceback("AssertionError", "assert cart.label"),
    ),
    "bare exception": (
        traceback("NotImplementedError", function="save"),
        traceback("NotImplementedError", function="load"),
    ),
    "test": (pytest_failure("assert 3 == 5"), pytest_failure("assert 3 == 5", name="test_tax")),
    "next assertion": (pytest_failure("assert 3 == 5"), pytest_failure("assert 3 == 9")),
    "next condition": (
        pytest_failure("assert False", source="assert cart.is_open()"),
        pytest_failure("assert False", source="assert cart.is_paid()"),
    ),
    "asserted status": (pytest_failure("assert 404 == 200"), pytest_failure("assert 500 == 200")),
    "asserted exit code": (
        pytest_failure("assert 1 == 0", source="assert result.returncode == 0"),
        pytest_failure("assert 2 == 0", source="assert result.returncode == 0"),
    ),
    "asserted error code": (
        pytest_failure("assert 'ENOENT' == 'fine'"),
        pytest_failure("assert 'EACCES' == 'fine'"),
    ),
    "unwanted error": (
        go_failure("expected no error, got table is locked"),
        go_failure("expected no error, got no rows"),
    ),
}

# Two outputs, and whether they are one problem. The fingerprints get each of these wrong.
KNOWN_MISTAKES = {
    "the reason is cut short, and nothing else shows it": (
        pytest_failure("KeyError: 'shipping_address'"),
        "FAILED test_cart.py::test_total - KeyError: 'ship...",
        True,
    ),
    "the expected value comes first, and no source shows that": (
        "FAILED test_cart.py::test_total - assert 5 == 3",
        "FAILED test_cart.py::test_total - assert 5 == 4",
        True,
    ),
    "a wrapper's cause is cut off": (
        chained("KeyError: 'port'", "StartError: no start", DIRECT_CAUSE),
        "StartError: no start",
        True,
    ),
    "two assertions in one test expect the same value": (
        pytest_failure("assert 3 == 0", source="assert cart.total == 0"),
        pytest_failure("assert 3 == 0", source="assert cart.tax == 0"),
        False,
    ),
    "one message from two functions": (
        traceback("IndexError: list index out of range", function="first"),
        traceback("IndexError: list index out of range", function="last"),
        False,
    ),
    "two missing files of one name": (
        "Error: cannot open web/config.json",
        "Error: cannot open api/config.json",
        False,
    ),
}


@pytest.mark.parametrize(("one", "other"), SAME.values(), ids=SAME)
def test_one_problem_keeps_its_fingerprint(one, other):
    assert fingerprint(one) == fingerprint(other)


@pytest.mark.parametrize(("one", "other"), DIFFERENT.values(), ids=DIFFERENT)
def test_look_alike_problems_get_different_fingerprints(one, other):
    assert fingerprint(one) != fingerprint(other)


@pytest.mark.parametrize(("one", "other", "same"), KNOWN_MISTAKES.values(), ids=KNOWN_MISTAKES)
def test_a_known_mistake_is_still_made(one, other, same):
    """When one is put right, move it to a table above."""
    assert (fingerprint(one) == fingerprint(other)) != same


@pytest.mark.parametrize(
    "footer",
    [
        "make: *** [Makefile:3: app] Error 1",
        "exit status 1",
        "FAIL",
        "npm ERR! code 1",
        "Command failed",
        "error Command failed with exit code 1.",
        'error: script "test" exited with code 1',
        " ELIFECYCLE  Command failed with exit code 2.",
        "collect2: error: ld returned 1 exit status",
        "error: aborting due to 2 previous errors",
        "ninja: build stopped: subcommand failed.",
        "Error: Process completed with exit code 1.",
        "Checking for missing files...",
        "Traceback (most recent call last):",
        "Aborted with 5 warnings in strict mode!",
        "1 Fehler",
    ],
)
def test_a_footer_is_no_problem(footer):
    assert read_output(f"building\n{footer}\n").errors == ()


@pytest.mark.parametrize(
    ("output", "category"),
    [
        ("SyntaxError: '(' was never closed", "syntax"),
        ("./a.go:4:2: syntax error: unexpected newline", "syntax"),
        ("A.java:3: error: ';' expected", "syntax"),
        ("a.c:3:1: error: expected ';' before '}' token", "syntax"),
        ("error[E0308]: mismatched types\n --> a.rs:2:5", "type"),
        ("a.ts(1,7): error TS2322: Type 'number' is not assignable to type 'string'.", "type"),
        ("A.cs(2,9): error CS0029: Cannot implicitly convert type 'string' to 'int'", "type"),
        ("e: file:///a/A.kt:3:18 Type mismatch: inferred type is String", "type"),
        ("error[E0432]: unresolved import `serde`\n --> a.rs:1:5", "import"),
        ("ModuleNotFoundError: No module named 'pytest'", "import"),
        ("Error: Cannot find module './package.json'", "import"),
        ("a.rb:1:in `require': cannot load such file -- rack (LoadError)", "import"),
        ("A.java:1: error: package org.slf4j does not exist", "import"),
        ("a.c:1:10: fatal error: zlib.h: No such file or directory", "import"),
        ("./a.go:9:2: undefined: total", "build"),
        ("A.java:3: error: cannot find symbol\n  symbol: class Cart", "build"),
        ("npm error code ERESOLVE\nnpm error ERESOLVE could not resolve", "build"),
        ("a.c:(.text+0x5): undefined reference to `load'", "build"),
        (pytest_failure("assert 3 == 5"), "test"),
        (go_failure("got 3, want 5"), "test"),
        ("NameError: name 'total' is not defined", "runtime"),
        ("panic: assignment to entry in nil map", "runtime"),
        ("SyntaxError: Unexpected end of JSON input", "runtime"),
        ("bash: hugo: command not found", "config"),
        ("Error: listen EADDRINUSE: address already in use :::3000", "config"),
        ("fatal: a branch named 'release' already exists", "unknown"),
    ],
)
def test_an_error_has_its_category(output, category):
    assert read_output(output).errors[0].category == category


@pytest.mark.parametrize(
    ("summary", "expected"),
    [
        ("==== 1 failed, 7 passed, 2 skipped in 0.31s ====", ("failed", 7, 1, 2)),
        ("Ran 9 tests in 0.1s\n\nFAILED (failures=1, errors=2, skipped=1)", ("failed", 5, 3, 1)),
        ("Ran 2 tests in 0.1s\n\nOK (expected failures=1)", ("passed", 1, None, 1)),
        (
            "Test Suites: 2 passed, 2 total\nTests:       9 passed, 9 total",
            ("passed", 9, None, None),
        ),
        ("  8 passing (12ms)\n  1 pending\n  2 failing", ("failed", 8, 2, 1)),
        ("[ERROR] Tests run: 9, Failures: 1, Errors: 1, Skipped: 0", ("failed", 7, 2, 0)),
        (
            "Passed!  - Failed:     0, Passed:     4, Skipped:     1, Total:     5, "
            "Duration: 9 ms - Shop.Tests.dll (net8.0)",
            ("passed", 4, 0, 1),
        ),
        ("5 examples, 0 failures", ("passed", 5, 0, None)),
        ("Ran 0 tests in 0.000s\n\nOK", (None, 0, None, None)),
        ("imported 42 rows, 0 errors", (None, None, None, None)),
        ("Error: 404", (None, None, None, None)),
    ],
)
def test_a_summary_gives_its_counts(summary, expected):
    report = read_output(summary)
    assert (report.summary, report.passed, report.failed, report.skipped) == expected


def test_one_error_in_several_files_is_one_problem_in_several_places():
    files = ("web/a.ts", "web/b.ts", "api/c.ts")
    output = "".join(f"{file}(3,1): error TS2304: Cannot find name 'api'.\n" for file in files)
    (error,) = read_output(output).errors
    assert (error.places, error.files, error.toolchain) == (3, files, "typescript")


def test_an_error_that_a_build_tool_repeats_is_in_one_place():
    line = "/src/A.cs(2,9): error CS0103: The name 'x' does not exist [/src/A.csproj]\n"
    (error,) = read_output(f"{line}\nBuild FAILED.\n\n{line}").errors
    assert error.places == 1


def test_a_failing_test_has_its_name_and_only_the_projects_files():
    output = pytest_failure("KeyError: 'sku'") + (
        "shop/cart.py:9: in total\n/venv/lib/site-packages/orm/row.py:88: in get\n"
    )
    (error,) = read_output(output).errors
    assert (error.test, error.files) == ("test_total", ("test_cart.py", "shop/cart.py"))


def test_a_parallel_go_test_is_one_problem_with_its_last_words():
    output = (
        "=== RUN   TestA\n    a_test.go:5: starting\n        ✓ made a branch\n"
        "=== NAME  TestB\n    a_test.go:9: request failed, retrying\n"
        "=== NAME  TestA\n    a_test.go:6: process timed out\n"
        "--- FAIL: TestA (1.00s)\n--- PASS: TestB (1.00s)\nFAIL\n"
    )
    assert [error.message for error in read_output(output).errors] == ["TestA: process timed out"]


def test_a_programs_last_crash_is_its_main_problem():
    output = traceback("KeyError: 'handled'") + "going on\n" + traceback("OSError: disk full")
    assert read_output(output).errors[0].message == "OSError: disk full"


@pytest.mark.parametrize(
    "mark", ["[... 120 lines truncated ...]", "…4000 tokens truncated…", "[output truncated]"]
)
def test_an_output_that_a_client_cut_is_partial(mark):
    assert read_output(f"start\n{mark}\nend").partial
    assert not read_output("ValueError: the archive is truncated").partial


@pytest.mark.parametrize(
    ("output", "reported"),
    [
        (traceback("KeyError: 'sku'"), "KeyError: 'sku'"),
        ("Error: Cannot find module 'zod'\n    at main (a.js:1:1)", "Cannot find module 'zod'"),
        ("a.ts(3,1): error TS2304: Cannot find name 'x'.", "error TS2304: Cannot find name 'x'"),
        ("TypeError: x is not a function", "TypeError: x is not a function at run (src/a.js:4:2)"),
        (
            chained("KeyError: 'port'", "StartError: no start", DIRECT_CAUSE),
            "StartError: no start (caused by KeyError: 'port')",
        ),
    ],
)
def test_a_reported_error_line_has_the_fingerprint_of_its_output(output, reported):
    assert read_signature(reported).fingerprint == fingerprint(output)


def test_a_reported_symptom_is_its_own_signature():
    symptom = read_signature("The login button  does nothing after 2s")
    assert symptom.message == "The login button does nothing after 2s"
    assert (
        symptom.fingerprint == read_signature("The login button does nothing after 9s").fingerprint
    )
    assert symptom.fingerprint != read_signature("The logout button does nothing").fingerprint


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("starting\nmigrations are pending", "migrations are pending"),
        ("Usage: deploy.sh ENV", "Usage: deploy.sh ENV"),
        ("Uploading the build to staging", None),
        ("<result>Another call errored</result>", None),
        ("3713 expect() calls\n1 failed, 2 passed", None),
        ("Total time: 3 seconds", None),
        ("one more row\n" * 20, None),
    ],
)
def test_plain_last_words_are_the_error_only_of_a_short_run_that_is_known_to_fail(output, message):
    assert read_output(output).errors == ()
    errors = read_output(output, failed=True).errors
    assert [error.message for error in errors] == ([message] if message else [])


@pytest.mark.parametrize(
    ("output", "site"),
    [
        (traceback("KeyError: 'sku'", function="total"), "total"),
        (traceback("KeyError: 'sku'", function="<module>"), ""),
        ("TypeError: x\n    at parse (node:url:8:1)\n    at load (/srv/a.js:3:1)", "load"),
        ("a.rb:3:in `total': divided by 0 (ZeroDivisionError)", "total"),
        ("a.c: In function 'main':\na.c:3:1: error: 'n' undeclared", "main"),
        ("a.c: In function 'f':\na.c: At top level:\na.c:9:1: error: 'n' undeclared", ""),
    ],
)
def test_an_error_names_the_projects_function_that_it_is_in(output, site):
    assert read_output(output).errors[0].site == site


@pytest.mark.parametrize(
    "closing",
    [
        'error: could not compile `shop` (bin "shop") due to 2 previous errors',
        "error: aborting due to 1 previous error",
        "Found 3 errors in the same file, starting at: a.ts:3",
        "2 errors generated.",
        "0 scenarios passed, 1 failed, 0 skipped",
    ],
)
def test_a_count_of_errors_is_a_failing_summary(closing):
    report = read_output(closing)
    assert (report.summary, report.errors) == ("failed", ())


@pytest.mark.parametrize("start", ["Error: ", "FAILED test_a.py::test_login - OSError: "])
@pytest.mark.parametrize("padding", ["word ", "ghp_" + "a1B2" * 24 + " "])
def test_cutting_a_long_message_leaves_no_part_of_a_secret(start, padding):
    for length in range(200, 1100, 3):
        words = (padding * 300)[:length]
        output = f"{start}{words} postgres://app:hunter2hunter2@db.lan/shop"
        assert "hunt" not in redact(read_output(output).errors[0].message)
