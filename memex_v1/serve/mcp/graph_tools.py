"""The graph's MCP tools. Names and parameters are public, and each docstring is sent to models."""

from typing import Annotated, Literal

from pydantic import Field

from memex_v1.code import quoting
from memex_v1.knowledge.answers import (
    briefing,
    change,
    impact,
    listings,
    overview,
    receipts,
    symbol,
)
from memex_v1.knowledge.answers.packet import ContextPacket
from memex_v1.knowledge.answers.scopes import scope_named
from memex_v1.knowledge.answers.search import for_task, search
from memex_v1.knowledge.facts.recording import Claim, FactRecorder
from memex_v1.knowledge.llm import commit_summary
from memex_v1.knowledge.model.fact import EndKind, FactKind
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.serve.mcp.toolset import Toolset
from memex_v1.util.errors import MemexError

TOOLS = Toolset()

Scope = Annotated[str | None, Field(description="A file, folder, dotted module or cluster")]
Module = Annotated[str | None, Field(description="A file, folder or dotted module")]
Symbol = Annotated[str | None, Field(description="The function or class it is about")]
Corroborates = Annotated[str | None, Field(description="Id of a fact that still holds")]
Supersedes = Annotated[str | None, Field(description="Id of the fact that this replaces")]
Force = Annotated[bool, Field(description="Record it although a similar fact exists")]


def _check_graph(view: ProjectView) -> None:
    """Refuse if no graph was published, or the answer would be that there is no such code."""
    if view.moment.is_present and not (view.code.checkout or view.repo_view.commit):
        raise MemexError(
            "No graph of this project's code has been published here. A checkout does that once "
            "it has run `memex team join`. Meanwhile, search_context finds what was recorded."
        )


@TOOLS.tool("reads")
def get_project_context(view: ProjectView, scope: Scope = None) -> ContextPacket:
    """Use first in an unfamiliar repository or folder: its parts, its most depended-on files, and
    its main decisions and problems. Under 1,500 tokens."""
    return overview.overview(view, scope_named(view, scope))


@TOOLS.tool("reads")
def get_context_briefing(
    view: ProjectView, max_tokens: Annotated[int, Field(ge=1)] = 2000, scope: Scope = None
) -> ContextPacket:
    """Use when starting or resuming work: the branch, uncommitted files, live decisions, open
    problems and recent commits, within max_tokens."""
    return briefing.briefing(view, scope_named(view, scope), max_tokens)


@TOOLS.tool("looks up")
def get_engineering_context(
    view: ProjectView,
    query: Annotated[str, Field(description="The task, in a sentence")],
    top_k: Annotated[int, Field(description="1-8")] = 8,
    task_id: str | None = None,
    session_id: str | None = None,
    allow_historical: Annotated[bool, Field(description="Also facts that have ended")] = False,
) -> ContextPacket:
    """Use before planning a task: the few decisions, problems and symbols that bear on it, each
    with its source and freshness."""
    labels = {"task": task_id, "session": session_id}
    purpose = "".join(f", {what} {quoting.name(id[:60])}" for what, id in labels.items() if id)
    return for_task(view, query, min(max(top_k, 1), 8), allow_historical, purpose)


@TOOLS.tool("looks up")
def get_symbol_context(
    view: ProjectView,
    symbol_name: Annotated[str, Field(description="Such as total or Cart.total, or a package")],
    file: Annotated[str | None, Field(description="Picks one of several namesakes")] = None,
) -> ContextPacket:
    """Use before changing a function or class: its signature, callers, callees, and the decisions
    and problems about it."""
    _check_graph(view)
    return symbol.symbol(view, symbol_name, file)


@TOOLS.tool("reads")
def get_recent_decisions(
    view: ProjectView, days: Annotated[int, Field(ge=0)] = 30, module: Module = None
) -> ContextPacket:
    """Use to learn what was decided lately and why, by agents, people, commits and ADRs."""
    return listings.decisions(view, scope_named(view, module), min(days, 100_000))


@TOOLS.tool("reads")
def get_open_problems(view: ProjectView, module: Module = None) -> ContextPacket:
    """Use to find known bugs and debt before working somewhere: recorded problems and TODO or
    FIXME comments, the gravest first."""
    return listings.problems(view, scope_named(view, module))


@TOOLS.tool("looks up")
def search_context(
    view: ProjectView, query: str, top_k: Annotated[int, Field(description="1-20")] = 8
) -> ContextPacket:
    """Use to find code, decisions and problems when you know the subject but not the name. A
    fact's id as the query gives its whole text."""
    return search(view, query, min(max(top_k, 1), 20))


@TOOLS.tool("reads")
def get_stale_context(
    view: ProjectView, threshold: Annotated[float, Field(ge=0, le=1)] = 0.5
) -> ContextPacket:
    """Use to tidy the record: facts whose confidence is under the threshold, or whose code has
    changed or gone."""
    return listings.stale(view, threshold)


@TOOLS.tool("reads", post_step=commit_summary.prepare)
def explain_change(
    view: ProjectView, commit_sha: Annotated[str, Field(description="Any git revision")]
) -> ContextPacket:
    """Use to understand a commit: the symbols that it changed, the callers that this affects, and
    the facts about them."""
    return change.explain(view, commit_sha)


@TOOLS.tool("reads")
def predict_impact(view: ProjectView, file_path: str) -> ContextPacket:
    """Use before a change that may spread: the files likely to need changing with this one, by
    calls, imports, shared facts and past commits."""
    _check_graph(view)
    return impact.impact(view, file_path)


@TOOLS.tool("adds")
def record_decision(
    recorder: FactRecorder,
    text: Annotated[str | None, Field(description="The choice, in 10 or more characters")] = None,
    module: Module = None,
    symbol: Symbol = None,
    rationale: Annotated[str | None, Field(description="Why, and what was ruled out")] = None,
    corroborates: Corroborates = None,
    supersedes: Supersedes = None,
    force: Force = False,
) -> ContextPacket:
    """Use after making a choice that later work should respect and that the code does not explain.
    Name its symbol or module, so that it reaches whoever edits there."""
    claim = Claim(FactKind.DECISION, text or "", rationale or "", module or "", symbol or "")
    return receipts.record(recorder, claim, corroborates or "", supersedes or "", force)


@TOOLS.tool("adds")
def record_problem(
    recorder: FactRecorder,
    text: str,
    module: Module = None,
    severity: Literal["critical", "high", "medium", "low"] = "medium",
    symbol: Symbol = None,
    corroborates: Corroborates = None,
    supersedes: Supersedes = None,
    force: Force = False,
) -> ContextPacket:
    """Use when you find a bug, risk or debt that you are not fixing now."""
    claim = Claim(FactKind.PROBLEM, text, "", module or "", symbol or "", severity)
    return receipts.record(recorder, claim, corroborates or "", supersedes or "", force)


@TOOLS.tool("ends")
def resolve_problem(recorder: FactRecorder, problem_id: str, resolution_text: str) -> ContextPacket:
    """Use when you have fixed a problem that memex lists. Say how."""
    return receipts.ended(recorder, problem_id, EndKind.RESOLVED, resolution_text)


@TOOLS.tool("ends")
def invalidate_edge(
    recorder: FactRecorder,
    edge_id: Annotated[str, Field(description="The id that an answer showed in brackets")],
    reason: str,
) -> ContextPacket:
    """Use when a decision or problem is wrong or no longer applies, and nothing replaces it. It
    stays in the history."""
    return receipts.ended(recorder, edge_id, EndKind.INVALIDATED, reason)
