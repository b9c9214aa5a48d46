"""What is hidden when text is quoted, and when a fact is recorded. Every value is made up."""

import random

import pytest

from bench.secrets_forms import CHOSEN, SILENT, TELLING, VALUES, shows
from memex_v1.code.quoting import HIDDEN_CHANGED, quote, quote_diff
from memex_v1.code.secrets import mask, redact, redact_json
from memex_v1.code.source import Source
from memex_v1.util.digests import digest

KEY, OTHER = (VALUES["24 letters and digits"](random.Random(seed)) for seed in (1, 2))
COMMIT = random.Random(1).randbytes(20).hex()
UUID = VALUES["UUID"](random.Random(1))


@pytest.mark.parametrize("kind", [kind for kind in VALUES if kind != CHOSEN])
def test_a_generated_value_is_hidden_whatever_its_name(kind):
    values = [VALUES[kind](random.Random(seed)) for seed in range(200)]
    shown = [value for value in values if shows(quote(f'x = "{value}"'), value)]
    assert len(shown) <= (8 if kind.startswith(("12", "20")) else 1)


@pytest.mark.parametrize("password", ["pa$$word1", "p@ss@word", "$ecret99", "a/b#c?d1", "x{1}%yz"])
@pytest.mark.parametrize("form", ['"postgres://me:§@db/shop"', '"me:§@tcp(db:3306)/shop"'])
def test_a_password_in_an_address_may_have_any_characters(form, password):
    line = form.replace("§", password)
    assert (
        quote(mask(line, code=True)) == f"| {redact(line)}" == f"| {form.replace('§', '[hidden]')}"
    )


@pytest.mark.parametrize(
    "line",
    [
        'hasher = "hashers.PBKDF2SHA256PasswordHasher"',
        "const request = new XMLHttpRequest(toUint8ClampedArray)",
        'path = "/usr/lib/x86_64-linux-gnu/python3.11/site-packages"',
        'version = "1.24.0-rc.1+build.20240115"',
        "created: 2024-01-15T10:30:00.123456Z",
        "mask = 0xDEADBEEFCAFE1234 + 1234567890123456789",
        'suite = "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256"',
        'digits = "0123456789abcdefghijklmnopqrstuvwxyz"',
        'name = re.compile("^[A-Za-z0-9_]+@[a-z]{2,8}$")',
        'url = "http://localhost:8080/users/@me"',
        'url = "postgres://${USER}:${PASSWORD}@db/shop"',
        'url = f"postgres://{user}:{password}@db/shop"',
        'mysql -u root -p"$MYSQL_PWD" shop',
        "mysql -u root -p shop",
        'pw = getpass("Password: ")',
        '<string name="enter_password">Enter your password</string>',
        f"This reverts commit {COMMIT}.",
        "Superseded by d-3fa9c07b1e",
        "- **购物车Web界面**只显示前20件商品的价格",
    ],
)
def test_what_people_write_stays(line):
    assert quote(line) == f"| {line}"


def test_the_words_of_a_path_stay_around_a_generated_part():
    assert quote(f"GET /hooks/{KEY}/events") == "| GET /hooks/[hidden]/events"


def test_only_a_secrets_data_is_hidden_among_documents():
    old = ["kind: ConfigMap", "data:", "  mode: quick", "---", "kind: Secret", "data:", "  a: YWJj"]
    assert [line for line in quote_diff([], old, 0)[0] if "hidden" in line] == ["| +   a: [hidden]"]


@pytest.mark.parametrize("padding", [0, 200, 5_000])
def test_a_change_inside_a_hidden_value_is_said_and_not_shown(padding):
    filler = "word, " * padding
    old, new = ([f'{filler}"{OTHER * 3}{KEY[:-1]}{last}", {filler}'] for last in "ab")
    lines, is_whole = quote_diff(old, new, 1)
    assert lines[-1] == HIDDEN_CHANGED and not is_whole
    assert not shows("".join(lines), KEY + OTHER) and "hidden_" not in "".join(lines)


def test_a_change_beside_a_hidden_value_is_whole():
    lines, is_whole = quote_diff([f'f("{KEY}", 1)'], [f'f("{KEY}", 2)'], 1)
    assert is_whole and lines == ['| - f("[hidden]", 1)', '| + f("[hidden]", 2)']


def test_a_line_is_cut_after_its_values_are_hidden():
    assert not shows(quote("word " * 46 + KEY), KEY)


def test_versions_stay_as_they_are():
    """Facts and snapshots keep versions, so masking more on reading would make them all stale."""
    values = KEY, "mango1987", "123456"
    sources = [Source.of(f.file, f.holding(value)) for f in TELLING + SILENT for value in values]
    assert digest([source.version for source in sources], size=6) == "0fe69aab4e8a"


@pytest.mark.parametrize(
    "text",
    [
        "Set max_token = 100000",
        "Set max_token = 100_000, and the token: 128000.",
        "The next token: refresh_token, then secret = settings.SIGNING_SECRET",
        "password: required for admins; api_key = load_key(path)",
        "The secret: vault/prod2/billing",
        "token=accessToken, auth: oauth2",
        "Use Bearer authentication/authorization everywhere",
        "Pass --password instead of the prompt",
        f"Fixed in {COMMIT}, cache key: {COMMIT}",
        f"The idempotency key = {UUID}; tenant {UUID}",
        f'The image is "sha256:{COMMIT}{COMMIT[:24]}", and the build is {KEY}',
    ],
)
def test_a_fact_keeps_what_is_no_secret(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    ("form", "value"),
    [
        ("Set api_key = §", KEY),
        ("Set api_key = §", COMMIT),
        ("STRIPE_KEY=§", KEY),
        ("token: §", "hunter22"),
        ("password: §", "84739201"),
        ('password = "§"', "swordfish"),
        ("DB_PASSWORD=§", "swordfish"),
        ("Deploy with § today", "dop_v1_" + COMMIT + COMMIT[:24]),
        ("Deploy with § today", "glrt-" + KEY),
    ],
)
def test_a_fact_loses_a_secret(form, value):
    assert redact(form.replace("§", value)) == form.replace("§", "[hidden]")


def test_a_number_in_metadata_stays_unless_it_is_a_password():
    given = {"max_token": 100000, "db_pw": 84739201, "key": UUID}
    assert redact_json(given) == given | {"db_pw": "[hidden]"}
