"""Ordinary ways in which a secret stands in a file, and made-up values to put there."""

import random
import string
import uuid
from base64 import b64encode, urlsafe_b64encode
from collections.abc import Callable
from typing import NamedTuple


class Form(NamedTuple):
    file: str
    text: str  # `§` stands for the value

    def holding(self, value: str) -> str:
        return self.text.replace("§", value) + "\n"


def _armored(kind: str, body: str) -> str:
    return f"-----BEGIN {kind}-----\n{body}\n-----END {kind}-----"


_PEM, _PGP = "OPENSSH PRIVATE KEY", "PGP PRIVATE KEY BLOCK"
_SECRET = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: shop\n"

# The place says that the value is a password, so even a weak one is to be hidden.
TELLING = (
    Form("db.py", 'URL = "postgres://shop:§@db.example.com:5432/shop"'),
    Form("queue.yml", "broker: amqp://shop:§@queue.example.com//"),
    Form("cache.ini", "cache = redis://:§@cache.example.com/0"),
    Form("db.go", 'var dsn = "root:§@tcp(db:3306)/app"'),
    Form("db.go", 'var dsn = "root:§@/app"'),
    Form("db.properties", "url=jdbc:oracle:thin:shop/§@db.example.com:1521/shop"),
    Form("Db.cs", 'var source = "Server=db;User Id=sa;Password=§;";'),
    Form("keys.txt", _armored(_PGP, "Comment: release key\n\nlQdGBF7x9Qk\n§")),
    Form("keys.txt", _armored(_PEM, "b3BlbnNzaC1rZXk\n§")),
    Form(
        "keys.js", 'const signer = "{}";'.format(_armored(_PGP, "lQdGBF7x\n§").replace("\n", r"\n"))
    ),
    Form("main.tf", 'variable "db_password" {\n  type = string\n\n  default = "§"\n}'),
    Form("strings.xml", '<string name="maps_api_key" translatable="false">§</string>'),
    Form("App.xml", '<meta-data\n  android:name="com.example.API_KEY"\n  android:value="§" />'),
    Form("Info.plist", "<key>ClientSecret</key>\n<string>§</string>"),
    Form("site.xml", "<property>\n<name>db.password</name>\n<value>§</value>\n</property>"),
    Form("beans.xml", '<property name="password" value="§"/>'),
    Form("pod.yaml", "env:\n  - name: DB_PASSWORD\n    value: §"),
    Form("pod.yaml", 'env:\n  - name: DB_PW\n    value: "§"'),
    Form("pod.yaml", "env:\n  - value: §\n    name: DB_PASSWORD"),
    Form("stack.json", '[{\n  "ParameterKey": "DbPassword",\n  "ParameterValue": "§"\n}]'),
    Form("shop.yaml", f"{_SECRET}data:\n  first: YWRtaW4=\n  second: §"),
    Form("shop.yaml", f"{_SECRET}stringData:\n  file: |\n    §"),
    Form("shop.yaml", "data:\n  second: §\nkind: Secret"),
    Form("db.py", 'DB_PW = "§"'),
    Form("db.ts", 'export const adminPw = "§";'),
    Form("run.sh", "export DB_PW=§"),
    Form("wifi.conf", 'psk="§"'),
    Form("Db.java", 'class Db { Object c = DriverManager.getConnection(url, user, "§"); }'),
    Form("db.php", "<?php $db = new PDO($dsn, 'shop', '§');"),
    Form("mail.py", 'session = smtp.login("shop", "§")'),
    Form("api.py", 'reply = get(url, auth=("shop", "§"))'),
    Form("run.sh", "sshpass -p '§' ssh deploy@example.com"),
    Form("run.sh", "curl -su deploy:§ https://example.com"),
    Form("run.sh", "mysql -h db -u root -p§ shop"),
    Form("run.sh", "redis-cli -h cache -a § ping"),
    Form("Makefile", "push:\n\tdocker login -u deploy -p § example.com"),
    Form("build.gradle", 'android {\n    storePassword "§"\n}'),
    Form("compose.yaml", 'args: ["--requirepass", "§"]'),
    Form("setup.md", "**Password:** `§`"),
    Form("run.sh", 'echo "bob:§" | chpasswd'),
    Form("run.sh", "keytool -list -storepass § -keystore shop.jks"),
)
# Nothing says that the value is a secret, but for its looks.
SILENT = (
    Form("app.py", 'SALT = "§"'),
    Form("app.py", 'def sign(body, seed="§"):\n    return body'),
    Form("app.ts", "export const client = new Client('§');"),
    Form("app.go", 'var headers = map[string]string{"X-Shop": "§"}'),
    Form("app.rs", 'const PEPPER: &str = "§";'),
    Form("app.rb", "LICENCE = '§'"),
    Form("App.kt", 'val hmac = "§".toByteArray()'),
    Form("app.c", '#define SHARED "§"'),
    Form("app.json", '{\n  "mailer": "§"\n}'),
    Form("app.toml", 'signer = "§"'),
    Form("app.yaml", "cookie: §"),
    Form("app.properties", "shop.hmac=§"),
    Form("app.xml", "<signer>§</signer>"),
    Form("Dockerfile", "ENV LICENCE=§"),
    Form("run.sh", "./register --with § --quiet"),
    Form("run.sh", "vault operator unseal §"),
    Form("app.py", 'HOOK = "https://example.com/hooks/§"'),
    Form("README.md", "Open https://example.com/report?sig=§&page=2 to see it."),
)


def _drawn(alphabet: str, length: int) -> Callable[[random.Random], str]:
    return lambda chance: "".join(chance.choices(alphabet, k=length))


def _chosen(chance: random.Random) -> str:
    return chance.choice(["Winter", "mango", "Tiger", "hunter"]) + str(chance.randrange(10, 3000))


_ALNUM = string.ascii_letters + string.digits
CHOSEN = "a word and a number"
VALUES: dict[str, Callable[[random.Random], str]] = {
    "32 hex digits": _drawn("0123456789abcdef", 32),
    "UUID": lambda chance: str(uuid.UUID(bytes=chance.randbytes(16), version=4)),
    "32 bytes, base64": lambda chance: b64encode(chance.randbytes(32)).decode(),
    "24 bytes, base64url": lambda chance: urlsafe_b64encode(chance.randbytes(24)).decode(),
    "24 letters and digits": _drawn(_ALNUM, 24),
    "12 letters and digits": _drawn(_ALNUM, 12),
    "20 small letters": _drawn(string.ascii_lowercase, 20),
    "20 with punctuation": _drawn(_ALNUM + "!@#$%^&*-_", 20),
    CHOSEN: _chosen,
}


def shows(text: str, value: str) -> bool:
    """Whether `text` has any eight characters in a row of `value`, or all of a shorter one."""
    return any(value[at : at + 8] in text for at in range(max(len(value) - 7, 1)))
