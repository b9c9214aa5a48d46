"""Find the commits of this session that a call takes off a branch."""

from collections.abc import Iterable

from memex_v1.guard.events import GitRewrite
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.repo.refs import Commit


def predicted_rewrite(context: CheckContext, rewrite: GitRewrite) -> list[Commit]:
    """Return the commits that a git command is about to drop."""
    return _dropped_by(context, rewrite, _full_name(context, rewrite))


def observed_push(context: CheckContext, rewrite: GitRewrite) -> list[Commit]:
    """Return the commits that a forced push has dropped. A fetch may have come just before it."""
    refs, name = context.worktree.refs, _full_name(context, rewrite)
    pushed = [id for revision in rewrite.kept for id in refs.commits_of(revision)]
    if not pushed or refs.commits_of(name) != pushed:
        return []
    return _dropped_by(context, rewrite, f"{name}@{{1}}")


def dropped_commits(
    context: CheckContext, tip: str, kept: list[str], others: Iterable[str]
) -> list[Commit]:
    """Return the session's commits that only `tip` has: `others` lack them, and `kept` any copy."""
    refs = context.worktree.refs
    if context.first_tips is None:
        return []
    dropped = refs.between([tip], [*kept, *others, context.start.commit, *context.first_tips])
    copies = {commit.identity for commit in refs.between(kept, [tip])} if dropped else set()
    return [commit for commit in dropped if commit.identity not in copies]


def _dropped_by(context: CheckContext, rewrite: GitRewrite, tip: str) -> list[Commit]:
    refs, kept = context.worktree.refs, []
    for revision in rewrite.kept:
        kept += (found := refs.commits_of(revision))
        if not found and not revision.endswith("^@"):  # a path, or the command will fail
            return []
    others = []
    if not (rewrite.counts_back or rewrite.pushes):
        own_name = f"refs/heads/{context.worktree.branch}" if tip == "HEAD" else tip
        others = [id for name, id in refs.tips().items() if name != own_name]
    found = refs.commits_of(tip)
    return dropped_commits(context, found[0], kept, others) if found else []


def _full_name(context: CheckContext, rewrite: GitRewrite) -> str:
    if rewrite.tip.startswith("refs/remotes/") and rewrite.tip.endswith("/HEAD"):
        return rewrite.tip.removesuffix("HEAD") + context.worktree.branch
    if rewrite.tip == "@{push}":
        return context.worktree.refs.full_name(rewrite.tip)
    return rewrite.tip
