"""See through programs that run another: `env`, `timeout`, `xargs`, `find -exec`, `bash -c`."""

import re
from collections.abc import Iterator
from dataclasses import replace

from memex_v1.hosts.shell.commands import UNKNOWN, Command, Pipe
from memex_v1.hosts.shell.limits import MAX_DEPTH, Unpredictable
from memex_v1.hosts.shell.options import parse_options

# Per prefix: the options that leave the inner command as it is, and those that take a value.
_PREFIXES = {
    "builtin": ("", ""),
    "command": ("-p", ""),
    "env": ("-i --ignore-environment", "-u --unset -C --chdir"),
    "exec": ("", ""),
    "nice": ("", "-n --adjustment"),
    "stdbuf": ("", "-i -o -e"),
    "sudo": ("-E -H -n", "-u"),
    "time": ("-p -v", ""),
    "timeout": ("--foreground --preserve-status -v", "-k --kill-after -s --signal"),
}
_XARGS_VALUED = "-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs"
_GIT_VALUED = "-C -c --git-dir --work-tree --namespace --config-env"
_LAUNCHER = re.compile(
    r"(?:(?:uv|poetry|pdm|pipenv|hatch|pipx) run|(?:npm|pnpm|yarn|bundle) exec|pnpm dlx"
    r"|npx|bunx|uvx|python[0-9.]* -m)(?= |$)"
)
_LAUNCHER_VALUED = "-p --python --with --from --package --project --group --extra --env-file"


def unwrap(command: Command, depth: int = 0) -> Iterator[Command]:
    """Yield the commands that do the work, without their wrappers."""
    if depth > MAX_DEPTH:
        raise Unpredictable
    if command.program in _PREFIXES and (inner := _without_prefix(command)):
        yield from unwrap(inner, depth + 1)
    elif command.program == "xargs":
        yield from unwrap(_run_by_xargs(command), depth + 1)
    elif command.program == "find":
        yield command
        for inner in _run_by_find(command):
            yield from unwrap(inner, depth + 1)
    elif command.program == "git":
        yield _without_git_options(command)
    else:
        yield command


def inline_script(command: Command) -> str | None:
    """Get the script of `bash -c SCRIPT` or `bash <<EOF`."""
    if command.program not in ("bash", "sh", "zsh", "dash"):
        return None
    options = parse_options(command.arguments, "-o", in_order=True)
    if not options.only("-c -e -l -o -u -x --login --noprofile --norc"):
        return None
    if options.has("-c"):
        script = options.operands[0] if options.operands else None
    else:
        script = command.stdin if isinstance(command.stdin, str) and not options.operands else None
    return None if script is None or UNKNOWN in script else script


def launched(command: Command) -> Command:
    """Get the tool that `uv run`, `npx` or `python -m` starts, named without its folder."""
    words = list(command.words)
    for _ in range(MAX_DEPTH):
        words[:1] = [word.rpartition("/")[2] for word in words[:1]]
        launcher = _LAUNCHER.match(" ".join(words[:2]))
        if launcher is None:
            break
        rest = words[len(launcher[0].split()) :]
        words = parse_options(rest, _LAUNCHER_VALUED, in_order=True).operands
        if words and (words[0] == "-" or words[0].endswith(".py")):
            words.insert(0, "python")
    return replace(command, words=tuple(words))


def _without_prefix(command: Command) -> Command | None:
    plain, valued = _PREFIXES[command.program]
    options = parse_options(command.arguments, valued, in_order=True)
    words, cwd = options.operands, command.cwd
    if command.program == "timeout":
        words = words[1:]
    if command.program == "env":
        words = words[next((i for i, word in enumerate(words) if "=" not in word), len(words)) :]
        cwd = command.path(options.value("-C --chdir", "."))
    if not words or not options.only(f"{plain} {valued}"):
        return None
    return replace(command, words=tuple(words), cwd=cwd)


def _run_by_xargs(command: Command) -> Command:
    options = parse_options(command.arguments, _XARGS_VALUED, optional="-i", in_order=True)
    words = options.operands or ["echo"]
    if options.has("-I -i --replace"):
        placeholder = options.value("-I -i --replace") or "{}"
        words = [word.replace(placeholder, UNKNOWN) for word in words]
    else:
        words.append(UNKNOWN)
    feed = None
    if isinstance(command.stdin, Pipe) and UNKNOWN not in command.words:
        feed = command.stdin
    # It keeps the pipe as stdin, because what is written there can reach the output.
    return replace(command, words=tuple(words), feed=feed)


def _run_by_find(find: Command) -> Iterator[Command]:
    rest = iter(find.arguments)
    for action in rest:
        if action in ("-exec", "-execdir", "-ok", "-okdir"):
            words = []
            while (word := next(rest, ";")) not in (";", "+"):
                words.append(word.replace("{}", UNKNOWN))
            cwd = None if action.endswith("dir") else find.cwd
            yield replace(find, words=tuple(words), cwd=cwd, feed=Pipe([find]))


def _without_git_options(git: Command) -> Command:
    options = parse_options(git.arguments, _GIT_VALUED, in_order=True)
    for folder in options.values("-C"):
        git = replace(git, cwd=git.path(folder or "."))
    cwd = None if options.has("--git-dir --work-tree") else git.cwd
    return replace(git, words=("git", *options.operands), cwd=cwd)
