"""A repository with made-up secrets in many forms, and the released memex that stored them."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from memex_v1.knowledge.text.terms import distinct_terms

RELEASED = "48ad8e4829f922c354e434ae9d0b2549151b3502"
PROJECT = "example.com/acme/leaky"

# Each secret is a word that begins with "zq", which few could be told from a name by.
FILES = {
    "db.py": '''\
DB_PW = "zqconstant"
URL = "postgres://app:zqdollar$x@y@db/app"
PHRASE = "zqhorse zqbattery zqstaple"
BLOCK = """-----BEGIN PGP PRIVATE KEY BLOCK-----

zqpgpOBF4x9Kq2BCADk3vT7mWn0pLs8YhR5uJc1eXaZ6dGf
-----END PGP PRIVATE KEY BLOCK-----"""


class Settings:
    word = "zqfield"


@login("ann", "zqdecorator")
def connect(host, phrase="zqdefault"):  # was: zqcomment
    """Open the ledger for the accountants."""
    # old = "zqcommented"
    # TODO: stop running sshpass -p zqtodo7Kx92mQ4w by hand
    run("sshpass -p zqsshpass ssh db")
    return dial(host, "zqargument")
''',
    "db.go": 'package db\n\nconst dsn = "root:zqgodsn@tcp(db:3306)/app"\n\nvar raw = `zqraw`\n',
    "Db.java": 'class Db {\n  void open() { getConnection(url, user, "zqjdbc"); }\n}\n',
    "db.ts": 'import x from "https://cdn.example/x.js?k=zq4import";\nconst p = `zqtemplate`;\n',
    "db.js": 'const o = {a: "zqmember"};\nmodule.exports = {b: "zqexport"};\no.f("zqcall").g();\n',
    "db.php": "<?php\ndefine('PW', 'zqdefine');\n",
    "db.rb": "PW = %q(zqpercent)\n",
    "db.c": '#define PW "zqmacro"\n',
    "db.sql": "CREATE TABLE users (pin TEXT DEFAULT 'zqcolumn');\n",
    "k8s.yaml": "kind: Secret\ndata:\n  db: zqkube\n  # old: zqremark\n  text: |\n    zqblock\n",
    "apps.json": '{"apps": [{"key": "zqlabel9Xw2Lp7Rt4"}], "zqkey8Hn3Vb6Mc1": "ann"}\n',
    "main.tf.json": '{"variable": {"db": {"default": "zqterraform"}}}\n',
    "app.toml": '[db]\nword = "zqtoml"\n',
    "main.tf": 'variable "db" {\n  default = "zqhcl"\n}\n',
    "strings.xml": '<string name="maps">zqandroid</string>\n',
    "Info.plist": "<key>Maps</key><string>zqplist</string>\n",
}
SECRETS = {
    *(term for term in distinct_terms(" ".join(FILES.values())) if term.startswith("zq")),
    *("zqended", "zqsubject"),
} - {"zq"}


def leaks(data):
    """Returns the secrets that some bytes hold, whole or as a search term."""
    lowered = data.lower()
    return {secret for secret in SECRETS if secret.encode() in lowered}


def grow(world, memex):
    """Makes two commits, of which the second ends a secret, and has `memex` index each."""
    world.start(FILES | {"old.py": 'def gone(word="zqended"):\n    pass\n'})
    world.run(f"git remote add origin https://{PROJECT}")
    memex("init")
    world.run("git rm -q old.py && git commit -qm 'Sign in with zqsubject3Fk8Wd5Qa'")
    memex("init")


def released(world, folder, **env):
    """Returns a function that runs a command of the released memex on the world's state."""
    root, source = Path(__file__).parents[2], folder / "released"
    packed = subprocess.run(["git", "archive", RELEASED, "memex_v1"], cwd=root, capture_output=True)
    if packed.returncode:
        pytest.skip("This clone lacks the released commit.")
    source.mkdir()
    subprocess.run(["tar", "-x"], cwd=source, input=packed.stdout, check=True)
    env = os.environ | {"MEMEX_HOME": str(world.home), "PYTHONPATH": str(source)} | env

    def memex(*arguments):
        command = [sys.executable, "-m", "memex_v1", *map(str, arguments)]
        done = subprocess.run(command, cwd=world.repo, env=env, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return memex
