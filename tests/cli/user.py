"""Someone with a home, a repository and the real `memex` command, and no host installed."""

import json
import shutil
import subprocess
import sys

from tests.support.command import run_memex

CLAUDE = ".claude/settings.local.json"
CLAUDE_SHARED = ".claude/settings.json"
CODEX = ".codex/hooks.json"
CLAUDE_SERVERS, CODEX_SERVERS = ".mcp.json", ".codex/config.toml"
RULES = {
    "claude": ".claude/rules/memex.md",
    "codex": ".codex/skills/memex-record-decisions-and-lessons/SKILL.md",
    "cursor": ".cursor/rules/memex.mdc",
    "kiro": ".kiro/steering/memex.md",
}
TOOLS = ["cat", "git", "head", "mkdir", "sh"]


class User:
    def __init__(self, root):
        self.root = root
        self.home, self.repo, self.bin = root / "my home", root / "my répo", root / "bin"
        self.state = self.home / ".local/share/memex"
        for folder in (self.home, self.repo, self.bin):
            folder.mkdir()
        for tool in TOOLS:
            (self.bin / tool).symlink_to(shutil.which(tool))
        self.program("memex", "from memex_v1.cli import main\nmain()")
        self.env = {"HOME": str(self.home), "PATH": str(self.bin), "LANG": "C.UTF-8"}
        self.write(self.home / ".gitconfig", "[user]\nname = Someone\nemail = some@example.com\n")
        self.git("init")
        self.git("commit", "--allow-empty", "-m", "Start")

    def program(self, name, source):
        self.write(self.bin / name, f"#!{sys.executable}\n{source}\n").chmod(0o755)

    def run(self, *command, cwd=None, code=0, stdin=""):
        options = {"cwd": cwd or self.repo, "env": self.env, "input": stdin, "text": True}
        if command[0] == "memex":
            done = run_memex(*command[1:], **options)
        else:
            done = subprocess.run(command, capture_output=True, **options)
        assert code in (None, done.returncode), done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done.stdout + done.stderr

    def memex(self, *arguments, **options):
        return self.run("memex", "v1", *arguments, **options)

    def git(self, *arguments, **options):
        return self.run("git", *arguments, **options)

    def worktree(self, name="linked"):
        self.git("worktree", "add", self.root / name)
        return self.root / name

    def write(self, name, content):
        path = self.repo / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            content = json.dumps(content, indent=2)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def settings(self, name):
        return json.loads((self.repo / name).read_bytes())

    def status(self, **options):
        """The paths that git reports."""
        lines = self.git("--no-optional-locks", "status", "-s", "-uall", **options).splitlines()
        return {line[3:] for line in lines}

    def commit(self, name, content):
        self.write(name, content)
        self.git("add", name)
        self.git("commit", "-m", f"Add {name}")

    def files(self, folder=None):
        """Everything in a folder, the git folder included, with content and mode."""
        return {
            path: (path.read_bytes() if path.is_file() else None, path.lstat().st_mode)
            for path in (folder or self.repo).rglob("*")
        }

    def doctor(self, *arguments):
        """The findings of each check. Holds the exit code to the report."""
        done = run_memex("v1", "doctor", "--json", *arguments, cwd=self.repo, env=self.env)
        report = json.loads(done.stdout)
        has_failed = any(finding["status"] == "fail" for finding in report["findings"])
        assert done.returncode == has_failed and not (has_failed and report["guarded"])
        return Report(report)


class Report(dict):
    def of(self, check):
        return [finding for finding in self["findings"] if finding["check"] == check]

    def one(self, check, status):
        [finding] = self.of(check)
        assert finding["status"] == status, finding
        return f"{finding['message']} {finding['fix']}"
