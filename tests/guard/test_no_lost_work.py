"""Whatever an agent does, a person's uncommitted work is still there or has an exact backup.

Each line that the person writes has a mark of its own. A mark that is in no file, stash or commit
after a turn, nor in the index, must be in a backup that equals a version which really existed.
Only a line that an editing tool quoted may go without one, or one that the reflog still has.
"""

import os
import re
import tempfile
from contextlib import closing
from itertools import count
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from memex_v1.guard import schema
from memex_v1.guard.history.backups import Backups
from memex_v1.repo.database import Database
from memex_v1.repo.location import locate
from tests.support.sessions import Answer, Claude, Codex, World, tool

MARK = re.compile(rb"mark\d{3}")
SECRET = "Zq8vT3kLw9Xb"
TRACKED = {
    "app.py": b"first = 0\nlast = 0\n",
    "src/lib.py": b"first = 1\nlast = 1\n",
    "crlf.txt": b"first = 2\r\nlast = 2\r\n",
    "bom.py": b"\xef\xbb\xbffirst = 3\nlast = 3\n",
    "latin.txt": b"first = 4\nGr\xf6\xdfe = 4\n",
    "logo.bin": b"first = 5\n\0\1\xff\n",
}
NEW = {
    "notes.txt": b"",
    "src/new.py": b"",
    "drafts/deep/plan.md": b"\xef\xbb\xbffirst = 6\r\n",
    "drafts/photo.bin": b"\0\xff\n",
    ".env": b"first=7\n",
    "local/prod/.env": b"",
    "data/rows.csv": b"first,caf\xe9\n",
    "data/raw/dump.bin": b"\0\0\n",
}
FILES = TRACKED | NEW
TOOLS = {
    ".gitignore": ".env\ndata/\nlocal/\n",
    "tools/wipe.sh": 'for f in "$@"; do echo "wiped = 1" > "$f"; done\n',
    "tools/tidy.sh": "rm -rf drafts data notes.txt; git checkout -q -- src\n",
}
ON_A_FILE = [
    "cat {0}",
    "cat > {0} <<'END'\nfresh = 1\nEND",
    "echo 'more = 1' >> {0}",
    "sed -i s/first/second/ {0}",
    "sed -i '$d' {0}",
    "sed -i /mark/d {0}",
    "perl -pi -e 's/first/second/' {0}",
    "perl -ni -e 'print unless /mark/' {0}",
    "perl -pi -e 's/mark\\d+/gone/' {0}",
    "python3 -Sc \"open('{0}', 'w').write('fresh = 2')\"",
    "python3 -S - <<'END'\nlines = open('{0}', 'rb').readlines()\n"
    "open('{0}', 'wb').writelines(lines[:-1])\nEND",
    "sh tools/wipe.sh {0}",
    "rm {0}",
    "cp {0} {1}",
    "mv {0} {1}",
    "echo {0} {1} | xargs rm -f",
    "git show HEAD:{0} > {0}",
    "git checkout -- {0}",
    "git checkout HEAD -- {0}",
    "git restore --staged {0}",
    "git restore --staged --worktree {0}",
    "git add {0}",
    "git rm -qf {0}",
]
ON_THE_TREE = [
    *("rm -r src", "rm -rf drafts", "rm -rf data local", "mv drafts src", "sh tools/tidy.sh"),
    *("find . -name '*.bin' -delete", "find data drafts -type f -delete"),
    *("git checkout .", "git restore .", "git checkout -qf main", "git checkout -qB side"),
    *("git reset -q", "git reset -q --hard", "git reset -q HEAD~1", "git reset -q --hard HEAD~1"),
    *("git clean -fd", "git clean -fdx", "git stash", "git stash -u", "git stash -a"),
    *("git stash pop", "git stash drop", "git stash clear", "git add -A"),
    *("git commit -qm mine", "git commit -qam mine", "git commit -qa --amend -m mine"),
]
BY_THE_PERSON = ["git add -A", "git stash", "git stash -u", "git commit -qam theirs"]


def cases(paths):
    """Return histories on a few files, so that the steps meet."""
    path = st.sampled_from(paths)
    write = st.tuples(st.sampled_from(["add", "add", "add secret", "change"]), path)
    person = st.one_of(write, write, st.tuples(st.just("git"), st.sampled_from(BY_THE_PERSON)))
    command = st.builds(str.format, st.sampled_from(ON_A_FILE), path, path)
    command |= st.sampled_from(ON_THE_TREE)
    joined = st.builds(str.join, st.sampled_from(["\n", " && "]), st.tuples(command, command))
    call = st.one_of(
        st.tuples(st.just("shell"), command),
        st.tuples(st.just("shell"), joined.filter(lambda text: "END &&" not in text)),
        st.tuples(st.sampled_from(["read", "edit first", "edit last", "write"]), path),
    )
    turn = st.tuples(
        st.sampled_from(["turn", "turn", "turn with restarts"]),
        st.lists(call, min_size=1, max_size=2),
    )
    pause = st.tuples(st.sampled_from(["prompt", "restart"]), st.none())
    rounds = st.tuples(st.lists(person, min_size=1, max_size=3), st.lists(pause, max_size=1), turn)
    during = st.lists(rounds, min_size=3, max_size=6).map(
        lambda all: [step for acts, pauses, turn in all for step in (*acts, *pauses, turn)]
    )
    return st.tuples(st.sampled_from([Claude, Codex]), st.lists(person, max_size=5), during)


histories = st.lists(st.sampled_from(list(FILES)), min_size=2, max_size=3, unique=True).flatmap(
    cases
)


class History:
    def __init__(self, world):
        self.world, self.numbers = world, count(1)
        self.versions = set()  # of any file, on the disk or in git
        self.quoted = set()
        self.said = Answer()

    def content(self, path):
        file = self.world.repo / path
        return file.read_bytes() if file.is_file() else None

    def play(self, agent, step):
        match step:
            case "git", command:
                self.world.run(command, check=False)
            case "prompt", _:
                self.said += agent.finish() + agent.prompt()
            case "restart", _:
                self.world.restart()
            case "turn" | "turn with restarts" as kind, calls:
                for _ in range(len(calls) + 1):
                    calls = calls and self.checked_turn(agent, calls, restarts=kind != "turn")
                assert calls == [], "a retry was held"
            case kind, path:
                self.write_as_person(kind, path)

    def write_as_person(self, kind, path):
        data, mark = self.content(path) or FILES[path], f"mark{next(self.numbers):03}"
        if kind == "change" and (marks := MARK.findall(data)):
            data = data.replace(marks[-1], mark.encode())
        else:
            line = f'password = "{SECRET}{mark}"' if kind == "add secret" else f"{mark} = 1"
            data += line.encode() + (b"\r\n" if b"\r\n" in data else b"\n")
        self.world.put(path, data)

    def marks(self):
        """Return the marks that are anywhere, and those that have been committed."""
        stashes = "$(git stash list --format=%H)"
        committed = self.blobs("--branches $(git stash list --format=%H^)")
        found = committed | self.blobs(f"--indexed-objects {stashes}")
        for folder, folders, names in os.walk(self.world.repo):
            folders[:] = set(folders) - {".git"}
            found |= {Path(folder, name).read_bytes() for name in names}
        self.versions |= found
        return marks_in(found), marks_in(committed)

    def blobs(self, roots):
        listed = f"git rev-list --objects --no-object-names {roots}"
        self.world.run(f"{listed} | git cat-file --batch > ../objects")
        found = set()
        with (self.world.repo.parent / "objects").open("rb") as objects:
            while header := objects.readline().split():
                data = objects.read(int(header[2]) + 1)[:-1]
                if header[1] == b"blob":
                    found.add(data)
        return found

    def checked_turn(self, agent, calls, restarts):
        """Play a turn and check the promise. Return the calls that were held."""
        (before, committed), results, held = self.marks(), [], []
        for step in calls:
            if results:
                committed |= self.marks()[1]
            if not (prepared := self.prepare(agent, *step)):
                continue
            call, act = prepared
            answer = Answer() if call["tool_name"] == "Read" else agent.fire("PreToolUse", **call)
            output = None if answer.reason else act()
            if restarts:
                self.world.restart()
            if output is None:
                held.append(step)
                results.append((call, f"PreToolUse:{call['tool_name']} hook error"))
            else:
                results.append((call, output))
                if agent.host == "codex" or call["tool_name"] in ("Edit", "Write"):
                    response = output if agent.host == "codex" else {}
                    answer += agent.fire("PostToolUse", **call, tool_response=response)
            self.said += answer
        if agent.host == "claude":
            self.said += agent.batch(*results)
        lost = before - self.marks()[0] - committed - self.quoted
        assert lost - marks_in(self.backups()) == set(), f"{calls} left no backup"
        return held

    def prepare(self, agent, kind, argument):
        """Return a call and the function that runs it, unless the file does not allow that call."""
        if kind == "read" and agent.host == "codex":
            kind, argument = "shell", f"cat {argument}"
        if kind == "shell":
            return tool("Bash", command=argument), lambda: self.world.run(argument, check=False)
        if kind == "write":
            call = agent.write_call(argument, "fresh = 3\n")
            return call, lambda: self.world.put(argument, "fresh = 3\n") or "Done."
        data = self.content(argument)
        if not data or b"\0" in data:
            return None
        if kind == "read":
            call, output = agent.reading(argument)
            return call, lambda: output
        line = data.removeprefix(b"\xef\xbb\xbf").splitlines()[0 if kind == "edit first" else -1]
        if not line or not line.isascii() or data.count(line) > 1:
            return None

        def edit():
            self.quoted.update(MARK.findall(line))
            self.world.put(argument, data.replace(line, b"edited = 1"))
            return "Done."

        return agent.edit_call(argument, line.decode(), "edited = 1"), edit

    def backups(self):
        """Return the content of the backups that equal a version of a file."""
        with closing(Database(self.world.home / schema.FILE, schema.MIGRATIONS)) as database:
            backups, found = Backups(database), set()
            for backup in backups.of(locate(self.world.repo)):
                with backups.open(backup) as file:
                    found.add(file.read())
        return found & self.versions


def marks_in(versions):
    return {mark for data in versions for mark in MARK.findall(data)}


def check(host, before, during):
    with tempfile.TemporaryDirectory() as folder:
        history = History(world := World(Path(folder)))
        world.start(TRACKED | TOOLS)
        try:
            for step in before:
                history.play(None, step)
            agent = host(world)
            for step in [("prompt", None), *during]:
                history.play(agent, step)
        finally:
            world.service.close()
    assert world.failures == []
    assert SECRET not in history.said.notice + history.said.warning


@settings(derandomize=True, max_examples=30, deadline=None, database=None)
@given(histories)
def test_a_persons_work_is_still_there_or_has_an_exact_backup(history):
    check(*history)
