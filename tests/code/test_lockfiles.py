import pytest

from memex_v1.code import lockfiles

UV = """\
version = 1

[[package]]
name = "Typing_Extensions"
version = "4.12.2"
dependencies = [
    { name = "idna" },
]

[[package]]
name = "shop"
source = { editable = "." }
"""
REQUIREMENTS = """\
# flask==1.0
uvicorn[standard] == 0.30.1 ; python_version > "3.8" \\
    --hash=sha256:00
django>=4
"""
PIPFILE = """\
{
    "default": {
        "idna": {
            "hashes": ["sha256:00"],
            "version": "==3.7"
        }
    }
}
"""
NPM = """\
{
  "packages": {
    "": {
      "version": "0.1.0"
    },
    "node_modules/@acme/ui": {
      "version": "2.0.0"
    },
    "node_modules/@acme/ui/node_modules/ms": {
      "version": "1.0.0"
    },
    "node_modules/web": {
      "link": true
    },
    "web/node_modules/ms": {
      "version": "2.1.3"
    }
  }
}
"""
OLD_NPM = """\
{
  "dependencies": {
    "debug": {
      "version": "4.3.4",
      "dependencies": {
        "ms": {
          "version": "2.1.2"
        }
      }
    }
  }
}
"""
YARN = """\
"@acme/ui@^2.0.0", "@acme/ui@^2.0.1":
  version "2.0.3"

ms@1:
  version "1.0.0"

"ms@npm:^2.1.0":
  version: 2.1.3
"""
PNPM = """\
importers:
  .:
    dependencies:
      '@acme/ui':
        specifier: ^2.0.0
        version: 2.0.3(react@18.2.0)
packages:
  ms@2.1.3:
    dependencies:
      tiny: 1.0.0
"""
OLD_PNPM = """\
lockfileVersion: 5.4
specifiers:
  ms: 2.1.3
dependencies:
  ms: 2.1.3_react@18.2.0
"""
CARGO = """\
[[package]]
name = "shop"
version = "0.1.0"
dependencies = [
 "syn 2.0.1",
]

[[package]]
name = "syn"
version = "1.0.9"
source = "registry"

[[package]]
name = "syn"
version = "2.0.1"
source = "registry"
"""
GO = """\
module example.com/shop

go 1.22

require (
\texample.com/kit/v2 v2.1.0 // indirect
)

exclude example.com/kit/v2 v2.0.0

replace example.com/old => example.com/fork v1.0.1
"""


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("uv.lock", UV, {"typing-extensions": ["4.12.2"]}),
        ("api/poetry.lock", UV, {"typing-extensions": ["4.12.2"]}),
        ("pylock.toml", UV.replace("package", "packages"), {"typing-extensions": ["4.12.2"]}),
        ("requirements-dev.txt", REQUIREMENTS, {"uvicorn": ["0.30.1"]}),
        ("Pipfile.lock", PIPFILE, {"idna": ["3.7"]}),
        ("package-lock.json", NPM, {"@acme/ui": ["2.0.0"], "ms": ["2.1.3"]}),
        ("package-lock.json", OLD_NPM, {"debug": ["4.3.4"]}),
        ("yarn.lock", YARN, {"@acme/ui": ["2.0.3"], "ms": ["1.0.0", "2.1.3"]}),
        ("pnpm-lock.yaml", PNPM, {"@acme/ui": ["2.0.3"]}),
        ("pnpm-lock.yaml", OLD_PNPM, {"ms": ["2.1.3", "2.1.3"]}),
        ("Cargo.lock", CARGO, {"syn": ["2.0.1"]}),
        ("go.mod", GO, {"example.com/kit/v2": ["v2.1.0"], "example.com/old": ["v1.0.1"]}),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_each_pin_is_found_with_its_row(path, text, expected):
    pins = lockfiles.pins(lockfiles.format_of(path), text)
    assert {name: [pin.version for pin in found] for name, found in pins.items()} == expected
    lines = text.split("\n")
    assert all(pin.version in lines[pin.row] for found in pins.values() for pin in found)


@pytest.mark.parametrize("path", ["package.json", "notes.txt", "my.uv.lock", "go.sum"])
def test_other_files_are_no_locks(path):
    assert lockfiles.format_of(path) is None


@pytest.mark.parametrize(
    ("ecosystem", "specifier", "members", "pinned", "expected"),
    [
        ("python", "dateutil.parser", (), {"python-dateutil"}, "python-dateutil"),
        ("python", "jwt", (), {"pyjwt"}, "pyjwt"),
        ("python", "cv2", (), {"opencv-python-headless"}, "opencv-python-headless"),
        ("python", "flask", ("cors",), {"flask", "flask-cors"}, "flask"),
        ("python", "google.cloud", ("storage",), {"google-cloud-storage"}, "google-cloud-storage"),
        ("npm", "lodash/fp", (), {"lodash"}, "lodash"),
        ("npm", "@acme/ui/forms", (), {"@acme/ui", "ui"}, "@acme/ui"),
        ("rust", "serde_json", (), {"serde", "serde-json"}, "serde-json"),
        ("go", "a.io/kit/log/json", (), {"a.io/kit", "a.io/kit/log"}, "a.io/kit/log"),
    ],
)
def test_the_likeliest_package_comes_first(ecosystem, specifier, members, pinned, expected):
    assert (
        next(p for p in lockfiles.providers(ecosystem, specifier, members) if p in pinned)
        == expected
    )
