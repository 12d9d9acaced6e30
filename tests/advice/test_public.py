import random
import string

import pytest

from unstuck.advice.public import public_name, public_words

UNCHANGED = [
    "ModuleNotFoundError: No module named 'psycopg2'",
    "ImportError: cannot import name 'TablesReader' from 'tablekit'",
    "AttributeError: 'DataFrame' object has no attribute 'iteritems'",
    "TypeError: read_csv() got an unexpected keyword argument 'squeeze'",
    "TypeError: yaml.safeLoad is not a function",
    "ReferenceError: 'zustand' is not defined",
    "Cannot find module '@aws-sdk/client-s3'",
    "The requested module 'aws' does not provide an export named 'S3Client'",
    "zlib.h: No such file or directory",
    "openssl/ssl.h: No such file or directory",
    "E0432: unresolved import 'serde_json'",
    "undefined: jwt.StandardClaims",
    "no required module provides package github.com/spf13/cobra",
    "Invalid option '--eslintrc'",
    "ORA-01017: invalid username",
    "429 Client Error: Too Many Requests",
    "Request failed with status code 503",
    "KeyError: 'DATABASE_URL'",
    "Unexpected token '}'",
    r"invalid escape sequence '\d'",
    "hugo: command not found",
    "AddressSanitizer: heap-use-after-free",
]
CHANGED = [
    ("src/a.ts(3,14): error TS2322: Type 'x' is bad", "error TS2322: Type 'x' is bad"),
    ('cannot import name "load" (/home/bob/shop/io.py)', "cannot import name 'load'"),
    (r"EPERM: not permitted, open 'C:\Users\Bob Smith\x.pdf'", "EPERM: not permitted open"),
    ("Unexpected token '}' at line 14 column 2", "Unexpected token '}'"),
    ("401 Unauthorized for https://bob:pw@example.com/a?b=c", "401 Unauthorized"),
    ("login refused: password=hunter2", "login refused: password"),
    ("cannot find value `tally` in this scope", "cannot find value 'tally' in this scope"),
    ("\x1b[31mpanic\x1b[0m: nil map\n at 0x7ffe12345678", "panic: nil map"),
    ("Cannot find package 'zod' imported from /srv/a.mjs", "Cannot find package 'zod'"),
    ("expected a fallback, got {Plans:[{Branch:main Ref:a…", "expected a fallback got"),
    ("Field is required. See https://example.com/e for more", "Field is required"),
    ("connect ECONNREFUSED 10.0.0.7:6379", "connect ECONNREFUSED"),
    ("cannot find package git.acme.dev/pay/ledger", "cannot find package pay/ledger"),
]


@pytest.mark.parametrize(("message", "public"), [*zip(UNCHANGED, UNCHANGED, strict=True), *CHANGED])
def test_wording_codes_and_names_of_code_are_kept(message, public):
    assert public_words(message) == public


@pytest.mark.parametrize("name", ["db.acme.internal", "jane@example.com", "$(id)", "a b", "x:9y"])
def test_what_is_no_name_of_code_is_no_public_name(name):
    assert public_name(name) == ""


ERRORS = [
    "Duplicate entry '{}' for key 'users.email'",
    "DETAIL: Key (email)=({}) already exists.",
    'psycopg2.OperationalError: could not translate host name "{}" to address',
    'connection to server at "{}" (10.1.2.3), port 5432 failed',
    'FATAL: password authentication failed for user "{}"',
    "ConnectionError: HTTPSConnectionPool(host='{}', port=443): Max retries exceeded",
    "getaddrinfo ENOTFOUND {}",
    "dial tcp: lookup {} on 127.0.0.53:53: no such host",
    "curl: (6) Could not resolve host: {}",
    "No suitable driver found for jdbc:oracle:thin:scott/{}@db",
    "invalid DSN root:{}@tcp(db:3306)/shop",
    "Invalid login {{ user: 'a', pass: '{}' }}",
    "permission denied for token {}",
    "ValueError: invalid literal for int() with base 10: '{}'",
    "KeyError: '{}'",
    "card declined for {}",
    "Error: {} is not allowed to do that",
    "Patient '{}' not found",
    "no customer named {}",
    "ValidationError: bad input [input_value='{}', input_type=str]",
    "expected <{}> but was <null>",
    "Type '\"{}\"' is not assignable to type 'Plan'",
    "ENOENT: no such file or directory, open '/home/{}/settings.json'",
    "{}",
]
PEOPLE = [
    "Jane Doe",
    "Mark Page",
    "Siobhán O'Neill",
    "Sally Field",
    "Will Porter",
    "张伟",
    "priya",
]
HOSTS = [
    "db.prod.internal",
    "pay-gateway",
    "orders.acme.io",
    "192.168.4.20",
    "fd00::1a2b",
    "kermit",
]
OTHERS = ["jane.doe@example.com", "4111 1111 1111 1111", "+44 20 7946 0958", "jane_doe", "hunter2"]


def secrets(chance):
    alphabets = (string.ascii_letters + string.digits, string.ascii_lowercase, "0123456789abcdef")
    for alphabet in (*alphabets, string.ascii_letters, string.ascii_letters + "!#%&*+-_"):
        for prefix in ("", "", "hvs.", "dapi", "sbp_"):
            yield prefix + "".join(chance.choices(alphabet, k=chance.randint(8, 40)))


@pytest.mark.parametrize("error", ERRORS)
def test_no_planted_person_host_or_secret_gets_out(error):
    chance = random.Random(error)
    usual = set(public_words(error.format("")).split()) | set(error.split())
    for planted in (*PEOPLE, *HOSTS, *OTHERS, *(s for _ in range(4) for s in secrets(chance))):
        public = public_words(error.format(planted))
        added = set(public.split()) - usual
        leaked = [word for word in added if len(word) > 2 and word.strip("':") in planted]
        assert planted not in public
        assert not leaked, (planted, public)
