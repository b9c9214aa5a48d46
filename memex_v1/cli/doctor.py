import shutil
import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

import typer

from memex_v1 import __version__
from memex_v1.cli._support import knowledge_checks
from memex_v1.cli._support.hosts import AnyHost, selected_hosts
from memex_v1.cli._support.options import HERE, AsJson, Repo, locate_repo
from memex_v1.cli._support.terminal import local_time, say, say_json
from memex_v1.daemon.control import health
from memex_v1.daemon.failures import recent
from memex_v1.daemon.launcher import launcher_problem
from memex_v1.guard import schema
from memex_v1.hosts.install.host import Diagnostic, Host
from memex_v1.hosts.registry import HOSTS
from memex_v1.repo.location import Location
from memex_v1.repo.mode import Mode, get_mode
from memex_v1.util.errors import MemexError
from memex_v1.util.home import state_folder

_DAY = 24 * 60 * 60
_FAILURES_SHOWN = 5
_FILES_SHOWN = 20


def doctor(name: AnyHost = None, as_json: AsJson = False, repo: Repo = HERE) -> None:
    """Check that edits are guarded, and say what to mend.

    The proof is a stale edit, sent through the installed hook command in a scratch repository.
    The MCP server is started and asked for its tools, and Neo4j or a team's server is reached;
    trouble with those is only a warning.
    Exits with 1 if edits in any host that has memex's hooks are not guarded, or if no host has
    memex. A host that gets no hooks, such as Cursor, is checked and named as unguarded.
    """
    printed: list[Diagnostic] = []

    def warn(finding: Diagnostic) -> None:
        """Print an outage at once, since the hosts' checks take seconds."""
        if not as_json:
            printed.append(finding)
            say(_line(finding))

    findings = list(_findings(selected_hosts(name), repo, state_folder(), warn))
    is_sound = all(finding.status != "fail" for finding in findings)
    guarded = is_sound and bool(_hooked(findings))
    if as_json:
        report = {"version": __version__, "guarded": guarded, "findings": [*map(asdict, findings)]}
        say_json(report)
    else:
        for finding in findings:
            if finding not in printed:
                say(_line(finding))
        say(f"\n{_summary(findings) if is_sound else 'Not all edits are guarded.'}")
    raise typer.Exit(0 if is_sound else 1)


def _hooked(findings: Sequence[Diagnostic]) -> list[str | None]:
    return [finding.host for finding in findings if finding.check in ("hooks", "plugin")]


def _unguarded(findings: Sequence[Diagnostic]) -> list[str]:
    """List the titles of the hosts that have memex but cannot have hooks."""
    hosts = (HOSTS[finding.host] for finding in findings if finding.host)
    return list(dict.fromkeys(host.title for host in hosts if not host.guards))


def _summary(findings: Sequence[Diagnostic]) -> str:
    others = " and ".join(_unguarded(findings))
    if not _hooked(findings):
        return f"memex is installed in {others}, where edits are not guarded."
    return f"Edits are guarded, except in {others}." if others else "Edits are guarded."


def _line(finding: Diagnostic) -> str:
    status = "FAIL" if finding.status == "fail" else finding.status
    host = f"{HOSTS[finding.host].title}: " if finding.host else ""
    fix = f"\nFix: {finding.fix}" if finding.fix else ""
    return f"{status:6}{host}{finding.message}{fix}".replace("\n", "\n" + " " * 6)


def _findings(
    hosts: Sequence[Host], repo: Path, home: Path, warn: Callable[[Diagnostic], None]
) -> Iterator[Diagnostic]:
    if not shutil.which("git"):
        yield Diagnostic("git", "fail", "git is not on PATH.", "Install git.")
    try:
        location = locate_repo(repo)
    except MemexError as error:
        yield Diagnostic("repository", "fail", str(error))
        yield from _global_installs(hosts)
        return
    wait_for_stores = knowledge_checks.start(location, home, warn)
    yield _mode(location)
    yield from _config(location)
    yield from _unparsed(location)

    problem = launcher_problem(home)  # asked before the proofs, whose hooks may mend it
    by_host = [finding for host in hosts for finding in _diagnose(host, location, home)]
    hooked = _hooked(by_host)
    is_installed = bool(hooked or _unguarded(by_host))
    for finding in by_host:
        if not (is_installed and _is_of_unused_host(finding, hooked)):
            yield _with_cause(finding, home)
    if not is_installed:
        yield _not_installed(hosts, location)
    elif hooked and (lasting := launcher_problem(home)):
        yield Diagnostic("launcher", "fail", lasting, f"memex v1 install {hooked[0]}")
    elif hooked and problem:
        yield Diagnostic("launcher", "warn", f"{problem}\nThe hook command has written it anew.")

    yield _daemon(home)
    yield from wait_for_stores()
    yield from _failures(home)


def _is_of_unused_host(finding: Diagnostic, hooked: Sequence[str | None]) -> bool:
    """A broken file that shows no trace of memex matters only if memex is found nowhere."""
    is_unused = finding.host not in hooked and HOSTS[str(finding.host)].guards
    return is_unused and finding.status == "warn"


def _global_installs(hosts: Sequence[Host]) -> Iterator[Diagnostic]:
    message = "memex is installed for all your projects. Run `memex v1 doctor` in one to check it."
    for host in hosts:
        if host.is_installed_globally():
            yield Diagnostic("global", "ok", message, host=host.name)


def _diagnose(host: Host, location: Location, home: Path) -> list[Diagnostic]:
    findings: list[Diagnostic] = []
    try:
        findings += host.diagnose(location, home)  # those before a refusal are kept
    except MemexError as error:
        findings.append(Diagnostic("settings", "fail", str(error)))
    return [replace(finding, host=host.name) for finding in findings]


def _not_installed(hosts: Sequence[Host], location: Location) -> Diagnostic:
    guarding = [host for host in hosts if host.guards]
    fix = " or ".join(f"`memex v1 install {host.name}`" for host in guarding or hosts)
    what = "No hooks of memex are" if guarding else f"memex for {hosts[0].title} is not"
    return Diagnostic("hooks", "fail", f"{what} installed in {location.root}.", fix)


def _with_cause(finding: Diagnostic, home: Path) -> Diagnostic:
    """Advise an upgrade if a proof failed on a newer memex's state: no restart mends that."""
    file = home / schema.FILE
    if (finding.check, finding.status) != ("proof", "fail") or not _is_too_new(file):
        return finding
    fix = (
        f"Upgrade memex, which is {__version__} here. To stay on this version, run `memex v1 stop` "
        f"and move {file} away, with its -wal and -shm files.\n"
        "The guard then starts afresh, without its snapshots, its log and what `recover` offers."
    )
    return replace(finding, fix=fix)


def _is_too_new(file: Path) -> bool:
    with suppress(sqlite3.Error), knowledge_checks.read_only(file) as database:
        [(version,)] = database.execute("PRAGMA user_version")
        return bool(version > len(schema.MIGRATIONS))
    return False


def _mode(location: Location) -> Diagnostic:
    if (mode := get_mode(location)) is Mode.LIVE:
        return Diagnostic("mode", "ok", f"The mode is live in {location.root}.")
    message = f"The mode is {mode}, so no edit is held."
    return Diagnostic("mode", "fail", message, "memex v1 mode live")


def _config(location: Location) -> Iterator[Diagnostic]:
    from memex_v1.repo.config import FILE, read_config
    from memex_v1.repo.disk import WorktreeDisk

    config = read_config(WorktreeDisk(location.root))
    if config.problem:
        yield Diagnostic("config", "warn", config.problem)
    elif config.exclude.match_file("any/file") or config.advise.match_file("any/file"):
        yield Diagnostic("config", "fail", f"{FILE} lets every edit pass.", "Narrow its patterns.")
    elif len(config.exclude) or len(config.advise):
        yield Diagnostic("config", "ok", f"{FILE} excludes some paths, or only advises on them.")


def _unparsed(location: Location) -> Iterator[Diagnostic]:
    from memex_v1.repo.git import GitError
    from memex_v1.repo.unparsed_files import unparsed_files

    try:
        files = [f"{path}: {why}" for path, why in unparsed_files(location)]
    except GitError as error:
        yield Diagnostic("parsing", "warn", f"Files that do not parse cannot be listed: {error}")
        return
    if len(files) > _FILES_SHOWN:
        files[_FILES_SHOWN:] = [f"and {len(files) - _FILES_SHOWN} more"]
    if files:
        title = "These files could not be parsed, and are guarded by their lines until they change:"
        yield Diagnostic("parsing", "warn", "\n".join([title, *files]))


def _daemon(home: Path) -> Diagnostic:
    try:
        daemon = health(home)
    except (MemexError, OSError) as error:
        return Diagnostic("daemon", "fail", str(error), "memex v1 stop")
    if daemon is None:
        message = "The daemon is not running. A hook starts it when needed."
        return Diagnostic("daemon", "ok", message)
    memory = f", {daemon.rss / 1e6:.0f} MB" if daemon.rss else ""
    message = f"The daemon answers (version {daemon.version}, pid {daemon.pid}{memory})."
    return Diagnostic("daemon", "ok", f"{message} Its state is in {home}.")


def _failures(home: Path) -> Iterator[Diagnostic]:
    failures = [failure for failure in recent(home) if failure.time > time.time() - _DAY]
    counts = Counter(failure.text for failure in failures)
    latest = {failure.text: failure.time for failure in failures}
    for text in sorted(latest, key=latest.__getitem__)[-_FAILURES_SHOWN:]:
        when = local_time(latest[text], "%Y-%m-%d %H:%M")
        times = f" ({counts[text]} times in a day)" if counts[text] > 1 else ""
        yield Diagnostic("failures", "warn", f"Failure at {when}{times}: {text}")
