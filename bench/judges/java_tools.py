"""Build the Java judge, and the tests of a project that has one module.

The project's own dependencies must be on the CLASSPATH. JUnit is provided.
"""

import os
import re
import tempfile
from functools import cache
from pathlib import Path

from bench.tools import CACHE, run
from bench.tree import Tree

_FOLDER = CACHE / "tools" / "java-judge"
_LIBRARIES = (
    "com.google.code.gson:gson:2.11.0",
    "org.junit.platform:junit-platform-console-standalone:1.13.4",
)
_SOURCES = os.pathsep.join(["src/main/java", "src/test/java", "src/java", "src/test"])
_RESOURCES = "src/main/resources", "src/test/resources"
_QUICK_START = "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"


def judge_command() -> list[str | Path]:
    sources = (Path(__file__).parent / "java").glob("*.java")
    run("javac", "-cp", _class_path(), "-d", _FOLDER, *sources)
    return ["java", *_QUICK_START, "-cp", _class_path(str(_FOLDER)), "Judge", _SOURCES]


def built_tests(tree: Tree, file: str, name: str) -> list[str | Path]:
    """Return the command that runs the file's tests, or the named one; none if the build fails."""
    classes = tempfile.mkdtemp(dir=tree.root)
    javac = "javac", *(f"-J{option}" for option in _QUICK_START), "-proc:none", "-encoding", "UTF-8"
    paths = "-cp", _class_path(), "-sourcepath", _SOURCES, "-d", classes
    package = re.search(r"(?m)^package ([\w.]+)", tree.text(file))
    if not package or run(*javac, *paths, file, cwd=tree.root, check=False).returncode:
        return []
    owner, method = f"{package[1]}.{Path(file).stem}", name.rpartition(".")[2]
    tests = f"--select-method={owner}#{method}" if method else f"--select-class={owner}"
    path = _class_path(classes, _SOURCES, *_RESOURCES)
    launcher = "org.junit.platform.console.ConsoleLauncher", "execute", "--details=none"
    return ["java", *_QUICK_START, "-cp", path, *launcher, tests]


def _class_path(*first: str) -> str:
    return os.pathsep.join(filter(None, [*first, *map(_jar, _LIBRARIES), os.getenv("CLASSPATH")]))


@cache
def _jar(artifact: str) -> str:
    _, name, version = artifact.split(":")
    jar = _FOLDER / f"{name}-{version}.jar"
    if not jar.exists():
        goal = "org.apache.maven.plugins:maven-dependency-plugin:2.8:copy"
        run("mvn", "-B", goal, f"-Dartifact={artifact}", f"-DoutputDirectory={_FOLDER}")
    return str(jar)
