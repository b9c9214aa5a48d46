"""A generated project of any size, and the three kinds of check that can be made in it.

Module n calls the first function of module n // 2, and a method of a value of unknown type.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

from bench.speed import seed_facts
from bench.speed.sandbox import Sandbox, scratch
from bench.speed.session import Session
from memex_v1.knowledge.model.rows import Place

_FUNCTIONS = 12


def name(n: int) -> str:
    return f"pkg/d{n // 100}/m{n}.py"


def importing(n: int, k: int = 0) -> str:
    return f"from pkg.d{n // 100}.m{n} import step_{n}_{k}\n"


def body(n: int, k: int) -> str:
    return f"    return step_{n // 2}_0(value.scaled_{n}({k}))"


def module(n: int, parameters: str = "value") -> str:
    functions = (f"\n\ndef step_{n}_{k}({parameters}):\n{body(n, k)}\n" for k in range(_FUNCTIONS))
    return importing(n // 2) + "".join(functions)


@contextmanager
def generated(files: int, indexed: bool = True) -> Iterator[Sandbox]:
    """Install memex in a new project. Some of its facts are about symbols that `Checks` uses."""
    with scratch() as sandbox:
        sandbox.git("init", "--quiet", "--initial-branch=main")
        sandbox.commit({name(n): module(n) for n in range(files)})
        sandbox.install()
        if indexed:
            sandbox.index()
            checked = [Place(name(n), f"step_{n}_{k}") for n, k in ((100, 11), (50, 0), (101, 5))]
            seed_facts.fill(sandbox, [name(n) for n in range(files)], checked)
        yield sandbox


class Checks:
    """Each method times one check of an edit that the daemon has not met before."""

    def __init__(self, session: Session) -> None:
        self._session, self._turns = session, count()
        for n in (50, *range(100, 129)):
            session.read(name(n))

    def passing(self) -> float:
        return self._edit(holds=False)

    def holding(self) -> float:
        self._session.sandbox.write({name(50): module(50, f"value, extra_{next(self._turns)}")})
        return self._edit(holds=True)

    def finding_a_caller(self) -> float:
        turn = next(self._turns)
        caller = f"{importing(101, 5)}\n\ndef caller_{turn}():\n    return step_101_5({turn})\n"
        self._session.sandbox.write({name(150): module(150) + caller})
        old, new = "def step_101_5(value):", f"def step_101_5(value, extra_{turn}):"
        return self._session.check(name(101), old, new, holds=True)

    def _edit(self, holds: bool) -> float:
        line = body(100, 11)
        return self._session.check(name(100), line, f"{line} + {next(self._turns)}", holds=holds)
