"""A dataset of commit messages: the body is a note, and the subject is the query for it."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from bench.memory.recall import Dataset
from bench.tools import run

_MOST = 1_000  # the latest
_BODY_WORDS, _SUBJECT_WORDS = 15, 3
_NUMBER = re.compile(r"\(?#\d+\)?")  # of an issue, which would give the answer away
_TRAILER = re.compile(r"(?i)[a-z]+(?:-[a-z]+)+: |\(cherry picked ")
_ROUTINE = re.compile(r"(?i)\[bot\]|\0(?:merge|revert|bump)\b")


def dataset(clone: Path, head: str) -> Dataset:
    """Take the latest messages, but none with a repeated subject or body: it has no one answer."""
    found = list(_messages(clone, head))
    counts = Counter(text.casefold() for message in found for text in message)
    unique = [pair for pair in found if all(counts[text.casefold()] == 1 for text in pair)][:_MOST]
    return Dataset([body for _, body in unique], {subject: [body] for subject, body in unique})


def _messages(clone: Path, head: str) -> Iterator[tuple[str, str]]:
    log = run("git", "log", "--no-merges", "--format=%an%x00%s%x00%b%x01", head, cwd=clone).stdout
    for entry in log.split("\1")[:-1]:
        author, subject, body = entry.split("\0")
        if _ROUTINE.search(f"{author}\0{subject}"):
            continue
        subject = " ".join(_NUMBER.sub("", subject).split())
        body = "\n".join(line for line in body.splitlines() if not _gives_away(line, subject))
        if len(body.split()) >= _BODY_WORDS and len(subject.split()) >= _SUBJECT_WORDS:
            yield subject, body.strip()


def _gives_away(line: str, subject: str) -> bool:
    """Whether to drop the line: it repeats the subject, as in a squash, or is a trailer."""
    return subject.casefold() in line.casefold() or bool(_TRAILER.match(line))
