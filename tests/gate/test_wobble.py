"""The plain loop blocks at the third fix, however its output wobbles."""

import random

import pytest

# {n} is a line, {t} a duration, {v} a wrong value, {w} a wrong text, {j} a measure that jitters.
# {frames} and {source} vary too, and {debug} is where the agent's prints show.
LOOPS = {
    "python": (
        "python app.py",
        "{debug}Traceback (most recent call last):\n{frames}"
        "  File \"/srv/app.py\", line {n}, in total\n    {source}\nKeyError: 'sku'\n",
    ),
    "python, vague": (
        "python app.py",
        "{debug}Traceback (most recent call last):\n{frames}"
        '  File "/srv/app.py", line {n}, in total\n    {source}\n'
        "ZeroDivisionError: division by zero\n",
    ),
    "pytest": (
        "pytest -q",
        "F.. [100%]\n=== FAILURES ===\n___ test_total ___\n\n    def test_total():\n"
        ">       assert total(cart) == 42\nE       assert {v} == 42\n"
        "E        +  where {v} = total([1, {v}])\n\ntest_cart.py:{n}: AssertionError\n"
        "--- Captured stdout call ---\n{debug}=== short test summary info ===\n"
        "FAILED test_cart.py::test_total - assert {v} == 42\n1 failed, 2 passed in {t}s\n",
    ),
    "pytest, text": (
        "pytest -q",
        "___ test_label ___\n>       assert label() == 'Total due'\n"
        "E       AssertionError: assert '{w}' == 'Total due'\nE         \nE         - Total due\n"
        "E         + {w}\n\ntest_cart.py:{n}: AssertionError\n{debug}1 failed in {t}s\n",
    ),
    "unittest": (
        "python -m unittest",
        "{debug}F\n======\nFAIL: test_total (t.T.test_total)\n------\n"
        'Traceback (most recent call last):\n  File "/srv/t.py", line {n}, in test_total\n'
        "    self.assertEqual(total(), 42)\nAssertionError: {v} != 42\n\n------\n"
        "Ran 3 tests in {t}s\n\nFAILED (failures=1)\n",
    ),
    "jest": (
        "npx jest",
        "{debug}FAIL ./cart.test.js\n  ● cart › adds\n\n"  # noqa: RUF001
        "    expect(received).toBe(expected) // Object.is equality\n\n"
        '    Expected: "Total due"\n    Received: "{w}"\n\n'
        "    > {n} |   expect(label()).toBe('Total due');\n\n"
        "      at Object.toBe (cart.test.js:{n}:19)\n\n"
        "Tests:       1 failed, 2 passed, 3 total\nTime:        {t} s\n",
    ),
    "node": (
        "node app.js",
        "{debug}/srv/app.js:{n}\n  {source}\n  ^\n\n"
        "TypeError: Cannot read properties of undefined (reading 'id')\n"
        "    at total (/srv/app.js:{n}:3)\n    at main (/srv/app.js:{v}:1)\n\nNode.js v22.1.0\n",
    ),
    "go": (
        "go test ./...",
        "{debug}--- FAIL: TestTotal ({t}s)\n    cart_test.go:{n}: Total() = {v}, want 42\n"
        "FAIL\nFAIL\tshop\t{t}s\n",
    ),
    "rust": (
        "cargo test",
        "running 1 test\ntest adds ... FAILED\n\nfailures:\n\n---- adds stdout ----\n{debug}"
        "thread 'adds' panicked at src/lib.rs:{n}:5:\nassertion `left == right` failed\n"
        "  left: {v}\n right: 42\n\nfailures:\n    adds\n\n"
        "test result: FAILED. 0 passed; 1 failed; 0 ignored; finished in {t}s\n",
    ),
    "gcc": (
        "make",
        "cc -c app.c\napp.c: In function 'total':\napp.c:{n}:5: error: 'rate' undeclared\n"
        "  {n} |     {source}\n      |     ^~~~\nmake: *** [Makefile:2: app] Error 1\n",
    ),
    "script's own check": (
        "./check.sh",
        "Checking the totals...\n{debug}FAIL: total: expected 42, got {v}\nFinished in {t}s\n",
    ),
    "script's own check of a text": (
        "./check.sh",
        "{debug}FAIL: label: got '{w}', want 'Total due'\n",
    ),
    "script's own error": (
        "./deploy.sh",
        "[10:0{d}:1{d}] starting\n{debug}[10:0{d}:2{d}] ERROR the service is unhealthy\n"
        "took {t}s\n",
    ),
    "measure": (
        "python bench.py",
        "{debug}Traceback (most recent call last):\n"
        '  File "/srv/bench.py", line {n}, in <module>\n    assert took < 0.5\n'
        "AssertionError: too slow: {j}s, limit 0.5s\n",
    ),
}
PRINTS = ("DEBUG cart is {v}", "rows = {v}", "here {v}", "entering {w}", "cart has {v} {w}")
WORDS = ("total", "Sum", "due now", "None", "Total: 0", "amount owed")


def wobbling(template, chance, source, prints):
    frames = (
        f'  File "/srv/{name}.py", line {chance.randint(1, 99)}, in {name}\n    {name}_step()\n'
        for name in chance.sample(("main", "cli", "jobs", "retry"), chance.randint(0, 3))
    )
    values = {
        "n": chance.randint(1, 300),
        "d": chance.randint(0, 9),
        "t": round(chance.uniform(0.01, 9), 2),
        "v": chance.choice([value for value in range(-20, 100) if value != 42]),
        "w": chance.choice(WORDS),
        "j": round(chance.uniform(3.0, 3.2), 3),
    }
    debug = "".join(f"{line.format(**values)}\n" for line in prints)
    return template.format(**values, frames="".join(frames), source=source, debug=debug)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(("command", "template"), LOOPS.values(), ids=LOOPS)
def test_the_plain_loop_blocks_at_the_third_fix(agent, command, template, seed):
    chance = random.Random(seed)
    source, prints = "amount = price(cart) * rate", []
    agent.fail(wobbling(template, chance, source, prints), command)
    for guess in chance.sample(("int", "abs", "round", "float", "checked"), 3):
        assert not agent.blocked
        prints = chance.sample(PRINTS, chance.randint(0, 2))
        statements = "".join(f'print(f"{line}")\n' for line in prints)
        rewritten = f"amount = {guess}(price(cart)) * rate"
        agent.edit(old=source, new=statements + rewritten)
        source = rewritten
        agent.fail(wobbling(template, chance, source, prints), command)
    assert agent.blocked, agent.reasons("not counted")
