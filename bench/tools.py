"""Run outside programs, each at a pinned version that is installed into the cache on demand."""

import os
import subprocess
import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path

CACHE = Path(__file__).parent.parent / ".cache" / "bench"

_PYPI = {"jedi": "0.20.2", "ruff": "0.17.8", "ty": "1.5.0"}
_NPM = {
    "@types/react": "18.3.12",
    "@vue/language-core": "2.2.12",
    "next": "14.2.15",
    "pinia": "2.3.1",
    "prettier": "3.10.3",
    "pyright": "1.1.414",
    "typescript": "5.9.3",
    "vitest": "3.2.4",
    "vue": "3.5.17",
    "zustand": "4.5.5",
}
_GO = {"golines": "github.com/segmentio/golines@v0.13.0"}

# Any `go` since 1.21 fetches the toolchain that this names.
GO_ENV = {"GOTOOLCHAIN": "go1.26.8", "GOFLAGS": "-mod=mod -buildvcs=false", "CGO_ENABLED": "0"}
GIT_AUTHOR = "-c", "user.name=Teammate", "-c", "user.email=teammate@example.com"


class BenchError(Exception):
    """A benchmark cannot run. The message says why."""


def run(
    *command: str | Path,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    check: bool = True,
) -> subprocess.CompletedProcess[str]:
    try:
        done = subprocess.run(
            command,
            cwd=cwd,
            env={**os.environ, **(env or {})},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    except FileNotFoundError:
        raise BenchError(f"{command[0]} is needed and is not installed.") from None
    if check and done.returncode:
        raise BenchError(f"{' '.join(map(str, command[:6]))} failed:\n{done.stderr[-2000:]}")
    return done


@cache
def from_pypi(name: str) -> Path:
    """Install the package in a virtual environment, and return its `bin` folder."""
    folder = CACHE / "tools" / f"{name}-{_PYPI[name]}"
    if not (folder / "installed").exists():
        run(sys.executable, "-m", "venv", "--clear", folder)
        run(folder / "bin" / "pip", "install", f"{name}=={_PYPI[name]}")
        (folder / "installed").touch()
    return folder / "bin"


@cache
def from_npm(*names: str) -> Path:
    """Install the packages, and return the `node_modules` folder that holds them."""
    packages = [f"{name}@{_NPM[name]}" for name in names]
    folder = CACHE / "tools" / "+".join(packages).replace("/", "-")
    if not (folder / "installed").exists():
        run("npm", "install", "--ignore-scripts", "--prefix", folder, *packages)
        (folder / "installed").touch()
    return folder / "node_modules"


@cache
def from_go(name: str) -> Path:
    """Install the program, and return its path."""
    folder = CACHE / "tools" / f"{name}-{_GO[name].partition('@v')[2]}"
    if not (folder / name).exists():
        run("go", "install", _GO[name], env=GO_ENV | {"GOBIN": str(folder), "GOFLAGS": ""})
    return folder / name
