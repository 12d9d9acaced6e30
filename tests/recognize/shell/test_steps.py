import pytest

from unstuck.recognize.actions import Write
from unstuck.recognize.shell import read_command, writes_of_script


def kinds(command):
    return " ".join(step.kind for step in read_command(command).steps)


def check(command):
    return next(step for step in read_command(command, "/p").steps if step.kind == "check")


def writes(command):
    return [write for step in read_command(command).steps for write in step.writes]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cd a && sed -i s/a/b/ f.py && pytest | tail -5", "other change check"),
        ("cat > f.py <<'E' && python f.py\nrm -rf x; pytest\nE\nls", "change check read"),
        ("until curl -sf localhost; do sleep 1; done", "check wait"),
        ("out=$(make test); echo $out", "check other read"),
        ("time (make; make test)", "check check"),
        ("find . -name '*.py' -exec sed -i s/a/b/ {} +", "change"),
        ("git ls-files | xargs sed -i s/a/b/", "read change"),
        ("sudo -E apt-get install -y libpq-dev", "change"),
        ("uv pip install x; go mod tidy; yarn; pnpm --filter web add y", "change " * 3 + "change"),
        ("pip list; npm ls; docker logs db; gh run view --log", "read read read read"),
        ("black .; ruff check --fix; prettier -w .; cargo fmt", "change change change change"),
        ("black --check .; ruff check; prettier .; cargo fmt --check", "check check check check"),
        ("git status; git add .; git commit -m x; git merge main", "read other check change"),
        ("bin/test; ./install; never-heard-of-it", "check check check"),
        ("python -c 'import app; app.main()'", "check"),
        ("python -c \"print(open('old.log').read())\"", "read"),
        ("python -c \"import json; json.load(open('a.json'))\"", "check"),
        ("export DEBUG=1", "change"),
        ("export DEBUG=1 && make", "other check"),
        ("echo 'Error: no disk' >&2; exit 1", "read check"),
        ("cat a || exit 1", "read other"),
        ("cat > a.py <<'E'; python a.py\nit's\nE", "change check"),
        ("# nothing", ""),
    ],
)
def test_a_command_line_is_its_steps_in_order(command, expected):
    assert kinds(command) == expected


@pytest.mark.parametrize(
    "command",
    [
        "pytest -q tests/test_a.py 2>&1 | tail -20",
        "python3.12 -m pytest -vv --tb=short ./tests/test_a.py > out.log",
        "uv run --with x python -W ignore -m pytest --tb long /p/tests/test_a.py",
        "CI=1 timeout -s KILL 60 env A=b poetry run pytest 'tests/test_a.py'",
        'bash -lc "cd /p && .venv/bin/pytest tests/test_a.py"',
        "(cd sub; ls); pytest \\\n  tests/test_a.py",
        "PY='python -m pytest'; $PY tests/test_a.py",
        "\ufeffcd /p\r\npytest tests/test_a.py\r\n",
        "py.exe -m pytest tests\\test_a.py",
    ],
)
def test_spellings_of_one_check_have_one_identity(command):
    step = check(command)
    assert step.identity == "pytest tests/test_a.py (in /p)"
    assert (step.program, step.targets) == ("pytest", ("/p/tests/test_a.py",))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("pytest a.py", "pytest b.py"),
        ("pytest -k a", "pytest -k b"),
        ("cd a && make", "cd b && make"),
        ("python -c 'import a'", "python -c 'import b'"),
        ("python - <<E\nimport a\nE", "python - <<E\nimport b\nE"),
        ("psql <<E\nselect a\nE", "psql <<E\nselect b\nE"),
        ("a/run.sh", "b/run.sh"),
    ],
)
def test_different_checks_have_different_identities(one, other):
    assert check(one).identity != check(other).identity


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("./tests/run.py a", "uv run tests/run.py a"),
        ("./ci.sh", "bash ci.sh"),
        ("npm run test", "npm test --silent"),
        ("yarn jest a.js", "npx --yes jest@29 a.js"),
        ("git commit -m one", "git commit -q -m two"),
    ],
)
def test_other_programs_have_several_spellings_too(one, other):
    assert check(one).identity == check(other).identity


def test_non_ascii_words_are_kept():
    assert check("cd 'données 😀' && python é.py").targets == ("/p/données 😀/é.py",)


@pytest.mark.parametrize(
    ("command", "filtered", "sets_exit_code"),
    [
        ("make 2>&1", False, True),
        ("make && ls | head", False, True),
        ("make | tail", True, False),
        ("python - <<'E' 2>&1 | tail\nimport app\nE", True, False),
        ("make | tee log", False, False),
        ("set -o pipefail; make | tail", True, True),
        ("make; echo done", False, False),
        ("set -e\nmake\necho done", False, True),
        ("make || true", False, False),
        ("make &", False, False),
        ("! make", False, False),
        ("cd a && make > log", True, True),
        ("make && ls > log", False, True),
        ("(make) | grep error", True, False),
        ("sh -c 'make' 2>/dev/null", True, True),
    ],
)
def test_a_check_knows_what_hides_its_output_and_its_exit_code(command, filtered, sets_exit_code):
    step = check(command)
    assert (step.filtered, step.sets_exit_code) == (filtered, sets_exit_code)


@pytest.mark.parametrize(
    "command",
    [
        "sed -i 's/x = 1/x = 2/' src/a.py",
        "cd src && sed -i '' -e '3s|x = 1|x = 2|g' a.py",
        "perl -pi -e 's/x = 1/x = 2/' src/a.py",
        "git apply <<'E'\n--- a/src/a.py\n+++ b/src/a.py\n@@ -1 +1 @@\n-x = 1\n+x = 2\nE",
        "apply_patch <<'E'\n*** Begin Patch\n*** Update File: src/a.py\n-x = 1\n+x = 2\nE",
        "python - <<'E'\nfrom pathlib import Path\nfile = Path('src/a.py')\n"
        "file.write_text(file.read_text().replace('x = 1', 'x = 2'))\nE",
        "node -e \"const fs = require('fs'), p = 'src/a.py';"
        " fs.writeFileSync(p, fs.readFileSync(p, 'utf8').replace('x = 1', 'x = 2'))\"",
    ],
)
def test_an_edit_through_the_shell_shows_its_text(command):
    assert writes(command) == [Write("code", "src/a.py", "x = 1", "x = 2")]


@pytest.mark.parametrize(
    "command",
    [
        "cat > a.py <<'E'\n  x = 1\nE",
        "cat <<E | sudo tee a.py >/dev/null\n  x = 1\nE",
        "cat <<'E' > a.py; ls\n  x = 1\nE",
        "echo '  x = 1' > a.py",
        "printf '  x = 1\\n' > a.py",
    ],
)
def test_a_file_written_through_the_shell_shows_its_content(command):
    assert writes(command) == [Write("code", "a.py", added="  x = 1\n", whole_file=True)]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("pytest > out.txt 2> err.txt", "capture capture"),
        ("pytest | grep FAIL | tee failed.txt", "capture"),
        ("git diff > fix.txt; cp a.py a.py.bak; rm /tmp/out", "capture capture capture"),
        ("pip freeze > requirements.txt; python gen.py > a.py", "code code"),
        ("sed s/a/b/ a.json > b && mv b a.json", "capture code"),
        ("echo done >> NOTES.md", "prose"),
        ("sed -i '3i\\    print(x)' a.py; sed -i /DEBUG/d a.py", "debug debug"),
        ("sed -i '3c\\print(x)' a.py; sed -i '3s/^/# /' a.py; sed -i 3d a.py", "code code code"),
        ("rm -rf node_modules && npm ci", "environment environment"),
        ("git stash -q && pytest; git stash pop", "baseline restore"),
        ("git checkout main; git checkout -", "revert restore"),
        ("git stash; git stash drop", "baseline restore"),
        ("git restore a.py; git checkout HEAD~1 -- a.py; patch -R < p", "revert revert revert"),
        ("git checkout feature -- a.py; git checkout --theirs a.py", "code code"),
        ("sed -i s/a/a/ f; patch --dry-run < p; pip install --dry-run x; make >/dev/null", ""),
        ("python -c \"import app; open('out.json', 'w').write(app.run())\"", "capture"),
    ],
)
def test_each_write_has_its_kind(command, expected):
    assert " ".join(write.kind for write in writes(command)) == expected


def test_a_failing_install_has_an_identity():
    (step,) = read_command("python3 -m pip install -q yamlx").steps
    assert (step.kind, step.identity) == ("change", "pip install yamlx")


def test_an_editing_script_is_told_from_the_code_in_its_strings():
    script = '''
import sys
file_path = "a.py"
new = """
import django
open("b.py", "w")
"""
with open(file_path, "w") as f:  # it's done
    f.write(new)
file_path = "c.py"
open(file_path, mode="a").write(new)
'''
    assert writes_of_script(script) == (Write("code", "a.py"), Write("code", "c.py"))


def test_a_script_that_writes_a_fixture_and_runs_the_project_edits_nothing():
    assert writes_of_script("import app\nopen('conf.py', 'w').write('')\napp.build()") == ()
    assert writes_of_script("echo x > conf.py\nmake", "repro.sh") == ()
    assert writes_of_script("#!/bin/sh\ntouch conf.py") == (Write("code", "conf.py"),)


@pytest.mark.parametrize(
    ("command", "kind"),
    [
        ("yarn workspace web add zod", "change"),
        ("conda env create -f env.yml", "change"),
        ("npm audit fix", "change"),
        ("npm audit", "check"),
        ("composer dump-autoload", "change"),
        ("dotnet ef database update", "change"),
        ("mvn clean", "change"),
        ("mvn clean install", "check"),
        ("git config core.autocrlf false", "change"),
        ("pytest migrate", "check"),
        ("pm2 logs", "read"),
    ],
)
def test_a_tools_verb_decides_its_kind(command, kind):
    assert [step.kind for step in read_command(command).steps] == [kind]
