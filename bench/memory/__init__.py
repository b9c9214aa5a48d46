"""Measure how well notes are found by keyword, by meaning and by both, in others' text."""

from enum import StrEnum
from typing import Annotated

import typer

from bench.memory import commits, prompts, recall, translations
from bench.repositories import Clones, django, named
from bench.tools import BenchError
from memex_v1.knowledge.vectors.config import DEFAULT_MODEL, VectorConfig
from memex_v1.util.errors import MemexError

# The constants of ranking are chosen on the first group alone.
GROUPS = {
    "tuning": named("werkzeug", "pytest", "flask", "hono", "gson"),
    "held out": named("httpx", "click", "graphql-js", "bbolt", "ripgrep", "rack", "jq"),
}
_UNSEEN = named("httpx", "graphql-js", "ripgrep", "jq")  # the bar for prompts was set on others


class Part(StrEnum):
    COMMITS = "commits"
    LANGUAGES = "languages"
    PROMPTS = "prompts"


def main(
    part: Annotated[
        Part, typer.Argument(help="Commit messages, translations, or what a prompt brings.")
    ] = Part.COMMITS,
    clones: Clones = None,
    model: Annotated[
        str, typer.Option(help="A name on Hugging Face, or a folder.")
    ] = DEFAULT_MODEL,
) -> None:
    """How often is the right note among the first five?"""
    if part is Part.PROMPTS:
        found = [commits.dataset(r.clone(clones), r.head) for r in _UNSEEN]
        typer.echo(prompts.summary(found))
        return
    try:
        config = VectorConfig.local(model)
    except MemexError as error:
        raise BenchError(str(error)) from error
    if part is Part.COMMITS:
        for group, repositories in GROUPS.items():
            datasets = {r.name: commits.dataset(r.clone(clones), r.head) for r in repositories}
            _show(f"Commits by their subjects, {group}", datasets, config)
    else:
        known = {name: translations.read(django(), code) for name, code in translations.ALL.items()}
        across = {name: translations.cross_language(messages) for name, messages in known.items()}
        _show("English notes by their translations", across, config)
        within = {name: translations.same_language(known[name]) for name in translations.UNSPACED}
        _show("Notes by a term in their own language", within, config)


def _show(title: str, datasets: dict[str, recall.Dataset], config: VectorConfig) -> None:
    outcomes = {name: recall.measure(dataset, config) for name, dataset in datasets.items()}
    typer.echo(f"## {title}\n\n{recall.summary(outcomes)}\n")
