"""Find the files of a worktree whose present text is remembered not to parse."""

from collections.abc import Iterator
from contextlib import closing

from memex_v1.code.parse import failures
from memex_v1.code.source import format_of
from memex_v1.repo.content import ContentStore
from memex_v1.repo.disk import WorktreeDisk
from memex_v1.repo.git import Git
from memex_v1.repo.location import Location


def unparsed_files(location: Location) -> Iterator[tuple[str, str]]:
    """Yield each path with its reason. Files are only read and hashed, and not parsed."""
    if not (languages := failures.failed_languages()):
        return
    with closing(Git(location)) as git:
        paths = git.run("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    disk, content = WorktreeDisk(location.root), ContentStore()
    for path in sorted(set(paths)):
        if format_of(path) in languages and (data := disk.read(path)):
            source = content.load(path, data)
            if why := failures.reason(source.format, source.text):
                yield path, why
