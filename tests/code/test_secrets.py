"""Every value here is made up, and put together so that none stands in the repository."""

import ast
import json
import random
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memex_v1.code.secrets import is_masked_form, mark, mask, strip_hashes


def generated(alphabet, length, seed=1):
    return "".join(random.Random(seed).choices(alphabet, k=length))


KEY = generated(string.ascii_letters + string.digits, 24)
WORDS = "made-up-value"

# `§` stands for the value. These hide any value.
STRONG_CODE = [
    'PASSWORD = "§"',
    'PASSWORD = """§"""',
    'İ = {"password": "§"}',
    'x = os.environ.get("DB_PASSWORD", "§")',
    "x = os.getenv('API_KEY', default='§')",
    'x = os.getenv(\n    "API_KEY",\n    "§",\n)',
    'x = os.getenv("API_KEY") or "§"',
    'const x = process.env.JWT_SECRET || "§";',
    'const x = process.env["JWT_SECRET"] ??\n  "§";',
    'export const API_KEY =\n  "§";',
    'SECRET_KEY = (\n    "§"\n    "§"\n)',
    'SECRET_KEY = \\\n    "§"',
    'API_KEY: Final[str] = "§"',
    'def f(token: str | None = "§", mode="lenient"): ...',
    'const API_KEY: &\'static str = "§";',
    'var apiKey string = "§"',
    'char password[] = "§";',
    'DB_PASS = "§"',
    'API_KEYS = ["§", "§"]',
    'API_KEYS = [\n    "§",  # live\n    "§",\n]',
    '#define API_KEY "§"',
    'source.setPassword("§");',
    "define('DB_PASSWORD', '§');",
    "run(\"CREATE USER a WITH PASSWORD '§'\")",
    'c = "Server=x;Password=§;Port=1"',
    'c = "host=x password=§ port=1"',
    'u = "https://example.com/v1?api_key=§&page=2"',
    'u = "postgres://me:§@example.com"',
    'u = "https://hooks.slack.com/services/§§"',
    'h = "Authorization: Basic §"',
    'body = "{\\"password\\": \\"§\\"}"',
]
STRONG_TEXT = [
    "db.password=§",
    "      DB_PASS: §",
    "db: {password: §}",
    "password: ${DB_PASSWORD:-§}",
    "password: |\n  §\n  §\nuser: someone",
    "- password: >-\n    §\n  user: someone",
    "api_keys:\n- §\n- '§'\nusers:\n- someone",
    "- name: DB_PASSWORD\n  value: §\n- name: DB_USER\n  value: someone",
    '{"name": "DB_PASSWORD", "value": "§"}',
    '<add key="ApiKey" value="§"/>',
    "<password>§</password>",
    "ENV API_TOKEN §",
    "CREATE USER a WITH PASSWORD '§';",
    "CREATE USER a IDENTIFIED BY '§';",
    "Authorization: Basic §",
    "curl -u admin:§ https://example.com",
]
# These hide only one that looks generated.
WEAK_CODE = [
    'STRIPE_KEY = "§"',
    'TOKEN_GITHUB = "§"',
    'AUTH = "§"',
    'password = SecretStr("§")',
    'secret = os.getenv("SIGNER", "§")',
    'scheme = "Basic §"',
]
WEAK_TEXT = ["pass: §", "use_auth: §", "mysql --password §", "key: |\n  §"]
STRONG = [(form, True) for form in STRONG_CODE] + [(form, False) for form in STRONG_TEXT]
WEAK = [(form, True) for form in WEAK_CODE] + [(form, False) for form in WEAK_TEXT]


def shown(form, value, code):
    return strip_hashes(mask(form.replace("§", value), code=code))


@pytest.mark.parametrize("value", [KEY, WORDS], ids=["generated", "words"])
@pytest.mark.parametrize(("form", "code"), STRONG)
def test_a_strong_name_hides_its_value_and_nothing_else(form, code, value):
    assert shown(form, value, code) == form.replace("§§", "§").replace("§", "[hidden]")


@pytest.mark.parametrize(("form", "code"), WEAK)
def test_a_weak_name_hides_only_what_looks_generated(form, code):
    assert shown(form, KEY, code) == form.replace("§", "[hidden]")
    for setting in ("bearer", "oauth2", "optional", "address_line1", "Base64Encoder", WORDS):
        assert shown(form, setting, code) == form.replace("§", setting)


@pytest.mark.parametrize(
    "text",
    [
        'key = config["api_key"]',
        'rows.sort(sort_key="created")',
        'API_KEY = "api_key"',
        'fields = ["password", "username"]',
        'only("password", "username")',
        'token = data.get("access_token")',
        'rules = {"password": ["min_length"]}',
        'type = shown ? "password" : "textual"',
        'TOKEN_URL = "https://example.com/oauth2/token"',
        'url = "?token="+token+"&page=2"',
        'url = f"?token={token}&page={find(token=previous)}"',
        'headers = {"Authorization": "Bearer " + token}',
        'password = "%(password)s"',
        'ok = has_password or "unset-password" in form',
        'PASSWORD_HASHERS = ["hashers.PBKDF2SHA1PasswordHasher"]',
        "connect(password=password1)",
        'def f(token: str, mode="lenient"): ...',
    ],
)
def test_code_that_holds_no_secret_stays(text):
    assert mask(text, code=True) == text


@pytest.mark.parametrize(
    "text",
    [
        "password: ${DB_PASSWORD}",
        "token: ${{ secrets.TOKEN }}",
        'TOKEN="$(cat /run/token)"',
        "PASSWORD=$DB_PASSWORD",
        "password: *shared",
        "password:\n  description: something",
        "secrets:\n  - db_password",
        "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      key: password",
        "def login(password=None):",
        "max_tokens: 100000",
        "Authorization: Bearer $TOKEN",
    ],
)
def test_settings_that_hold_no_secret_stay(text):
    assert mask(text, code=False) == text


def test_no_key_in_djangos_format_passes_for_a_template():
    alphabet = string.ascii_lowercase + string.digits + "!@#$%^&*(-_=+)"
    keys = (generated(alphabet, 50, seed) for seed in range(3000))
    assert {shown("SECRET_KEY = '§'", key, True) for key in keys} == {"SECRET_KEY = '[hidden]'"}


def test_a_private_key_is_hidden_but_not_the_code_after_its_header():
    header = "-----BEGIN PRIVATE " + "KEY-----"
    assert shown(f"{header}\n§\n", KEY, False) == f"{header}\n[hidden]\n"
    code = f'HEADER = "{header}"\nraise UnsupportedPrivateKeyFormat\n'
    assert mask(code, code=True) == code


@pytest.mark.parametrize("value", [KEY, 'a"b\\' + KEY, f"{KEY}\\", f"+{KEY}'", f"password={KEY}\\"])
def test_escapes_are_kept_whole(value):
    assert KEY not in ast.unparse(ast.parse(mask(f"token = {value!r}", code=True)))
    assert json.loads(mask(json.dumps({"token": value}), code=False))["token"].startswith("hidden")


def test_a_mark_stands_only_for_its_own_value():
    masked = f'  "{mark(KEY)}", "{mark(WORDS)}",'
    assert is_masked_form(masked, f'  "{KEY}", "{WORDS}",')
    assert not is_masked_form(masked, f'  "{KEY}", "{WORDS}2",')
    assert not is_masked_form(masked, f'  "{KEY}", "{WORDS}", 1')


PIECES = [form.replace("§", KEY) for form, _ in STRONG + WEAK]
PIECES += [KEY, WORDS, "password", "key", " = ", ": ", "\n", "\n\n", "\n  ", *"\"'([|=,\\ "]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES)).map("".join), st.booleans())
def test_masking_is_idempotent_and_keeps_the_rows(text, code):
    masked = mask(text, code=code)
    assert masked.count("\n") == text.count("\n")
    assert mask(masked, code=code) == masked


@pytest.mark.parametrize(("form", "code"), STRONG)
def test_no_form_goes_on_over_an_empty_line(form, code):
    """Paragraphs that held no secret are skipped later, so each must stand alone."""
    paragraphs = form.replace("§", f"{KEY}0").split("\n")
    masked = mask("\n\n".join(paragraphs), code=code)
    assert masked == "\n\n".join(mask(paragraph, code=code) for paragraph in paragraphs)
