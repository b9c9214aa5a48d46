"""Judge a change against the very uses that an edit makes of it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from memex_v1.code import quoting
from memex_v1.code.changes import Change
from memex_v1.code.fit.calls import UNBOUND, misplacement
from memex_v1.code.fit.fixtures import judge_fixture
from memex_v1.code.fit.judge import ChangedDefinition, judge_first_constructor
from memex_v1.code.fit.judgement import IN_DOUBT, OTHER_BODY, UNAFFECTED, Fit, Judgement
from memex_v1.code.fit.named_types import NamedType
from memex_v1.code.fit.result_counts import result_problem
from memex_v1.code.fit.signatures import signatures_of
from memex_v1.code.fit.surroundings import enclosing, is_expected_to_fail, is_patched
from memex_v1.code.fit.usage import Usage, read_usage
from memex_v1.code.nodes import end_row
from memex_v1.code.outline import INJECTED, SELF, Kind, Reference
from memex_v1.code.resolve import Resolver, Target, language_at
from memex_v1.code.source import SymbolInSource
from memex_v1.code.wrapped import is_behind_wrapper, stands_for
from memex_v1.guard.checks.holders import spares
from memex_v1.guard.checks.proofs import (
    absence,
    is_complete,
    is_covered_by_star,
    is_kept,
    is_only_candidate,
)
from memex_v1.guard.checks.unresolved import Place
from memex_v1.guard.checks.visibility import became_private, unneeded_grants
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.draft import Write
from memex_v1.guard.grounding.grounding import Grounding
from memex_v1.guard.verdict.finding import CodeFinding, Extent, Region, Role, Trait, Use


def with_uses(
    context: CheckContext,
    resolver: Resolver,
    grounding: Grounding,
    role: Role,
    reference: Reference,
    finding: CodeFinding,
    place: Place | None = None,
) -> CodeFinding:
    """Add to a finding how its change bears on the uses of a name in one scope.

    `resolver` has the files as the edit leaves them. `place` is where a match by name leads.
    """
    path, lines = grounding.write.path, grounding.write.after.lines
    judge = _judge_for(context, resolver, grounding, reference, finding, place)
    judged = [(use, judge(use)) for use in grounding.uses_like(role, reference)]
    if Trait.BY_NAME in finding.traits or reference.chain[0] == INJECTED:
        judged = [(use, min(judgement, IN_DOUBT)) for use, judgement in judged]
    judged = [(u, IN_DOUBT if j.problem and _is_excused(grounding, u) else j) for u, j in judged]
    if role is Role.NEARBY and finding.change.breaks:
        known = _known_lines(context, grounding)  # the others were written after the change
        judged = [(u, j if lines[u.start].strip() in known else UNAFFECTED) for u, j in judged]
    worst = max((judgement.fit for _, judgement in judged), default=Fit.IN_DOUBT)
    if worst is Fit.OTHER_DEFAULT and finding.extent is Extent.SIGNATURE:
        finding = replace(finding, extent=Extent.BODY)  # it saw the part that changed
    least = Fit.IN_DOUBT if worst >= Fit.IN_DOUBT else Fit.OTHER_BODY
    uses = tuple(
        Use(path, use.start + 1, use.scope, lines[use.start], judgement.problem)
        for use, judgement in judged
        if judgement.fit >= least
    )
    finding = replace(finding, uses=uses).with_trait(Trait.USES_FIT, worst < Fit.IN_DOUBT)
    return finding.with_trait(Trait.HARMLESS, worst is Fit.UNAFFECTED)


def _is_excused(grounding: Grounding, use: Reference) -> bool:
    source, around = grounding.write.after, grounding.rows_around(use)
    return is_expected_to_fail(source, use, around) or is_patched(source, use, around)


def _judge_for(
    context: CheckContext,
    resolver: Resolver,
    grounding: Grounding,
    reference: Reference,
    finding: CodeFinding,
    place: Place | None,
) -> Callable[[Reference], Judgement]:
    """Return what judges each use that is like `reference`."""
    old, new, write = finding.old, finding.new, grounding.write
    is_indirect = Trait.INDIRECT in finding.traits
    if finding.change in (Change.REMOVED, Change.RENAMED, Change.MOVED):
        if is_covered_by_star(resolver, finding):
            return lambda _: UNAFFECTED
        if is_indirect or not (problem := absence(context, resolver, write, reference, finding)):
            return lambda _: IN_DOUBT
        return lambda _: Judgement(Fit.BROKEN, problem)
    if old.symbol is None or new.symbol is None:
        return lambda _: IN_DOUBT if finding.change.breaks else OTHER_BODY
    if Trait.QUALIFIER in finding.traits:
        return lambda _: UNAFFECTED
    after = SymbolInSource(new.source, new.symbol)
    if reference.chain[0] == INJECTED:
        verdict = judge_fixture(SymbolInSource(old.source, old.symbol), after)
        return lambda _: verdict
    changed = ChangedDefinition(
        SymbolInSource(old.source, old.symbol),
        after,
        finding.change,
        with_bodies=finding.extent is Extent.BODY,
        unneeded=unneeded_grants(write.path, reference, new),
        lookup=partial(_named_type, context, finding),
    )
    is_first = not old.rows  # it is a constructor that the class did not have
    is_taken = is_indirect and old.symbol.kind is not Kind.FUNCTION
    found = resolver.resolve(reference.chain, write.path, reference.scope)
    found = resolver.resolve(place.chain, place.path) if place else found
    callees = _callees(context, resolver, found.target) if is_taken and found.target else []
    is_wrapped = is_indirect and is_behind_wrapper(resolver, found)

    def judge(use: Reference) -> Judgement:
        usage = read_usage(write.after, use, grounding.rows_around(use))
        if spares(resolver, grounding, finding, usage):
            return UNAFFECTED
        if is_wrapped and not usage.is_element:  # the wrapper may pass other arguments
            usage = usage._replace(call=None)
        if usage.call and _is_unbound(resolver, write.path, usage):
            usage = usage._replace(call=usage.call._replace(receiver=UNBOUND))
        if is_first:
            judgement = judge_first_constructor(usage, after)
        elif is_taken:
            judgement = changed.judge_as_taken(usage, callees)
        else:
            judgement = changed.judge(usage)
        if judgement.fit is Fit.IN_DOUBT and not is_indirect:
            problem = _other_problem(context, write, usage, changed, finding)
            judgement = Judgement(Fit.BROKEN, problem) if problem else judgement
        if judgement.fit is not Fit.BROKEN:
            return judgement
        if is_taken:
            in_place = (each.wrapper for callee in callees for each in signatures_of(callee))
            is_sure = is_complete(resolver, new) and not (is_wrapped or any(in_place))
        else:
            is_sure = is_only_candidate(context, resolver, write.path, use, new)
        return judgement if is_sure else IN_DOUBT

    return judge


def _other_problem(
    context: CheckContext,
    write: Write,
    usage: Usage,
    changed: ChangedDefinition,
    finding: CodeFinding,
) -> str:
    """Say what breaks a use whose arguments the language still takes, if anything does."""
    if became_private(write.path, usage, changed, finding.new):
        return f"uses {quoting.name(usage.reference.chain[-1])}, which is private"
    owner = changed.before.symbol.parent.rpartition(".")[2]
    problem = misplacement(usage, changed.old, changed.new, owner)
    if problem and _is_older(context, write, usage.reference, finding.old):
        return problem
    return result_problem(usage, changed.before, changed.after)


def _is_older(context: CheckContext, write: Write, use: Reference, old: Region) -> bool:
    """Whether a call stood as it stands when the session began, beside the `old` definition."""
    if old.source.version != context.at_start(old.path).version:
        return False
    nodes = enclosing(write.after, use)
    call = next((node for node in nodes if node.type in language_at(write.path).calls), None)
    lines = write.after.lines[use.start : max(use.end, end_row(call) if call else 0)]
    return "\n".join(["", *lines, ""]) in f"\n{context.at_start(write.path).text}"


def _is_unbound(resolver: Resolver, path: str, usage: Usage) -> bool:
    """Whether a call has a class before its dot, and no instance: `Base.save(self)`."""
    use, receiver = usage.reference, usage.call.receiver if usage.call else ""
    if not receiver or usage.conventions.nominal:
        return False
    if use.chain[-2:-1] != (receiver,):  # a local name, which stands for something else
        return receiver == "cls" and use.chain[:-1] == (SELF,)
    target = resolver.resolve(use.chain[:-1], path, use.scope).target
    if target and target.symbol.kind is Kind.VARIABLE:  # which may be another name for a class
        value = ".".join(target.symbol.type)
        if f"\n{target.symbol.leaf} = {value}\n" in resolver.files.text(target.path):
            target = resolver.resolve(target.symbol.type, target.path).target
    return target is not None and target.symbol.kind is Kind.CLASS


def _named_type(context: CheckContext, finding: CodeFinding, name: str) -> NamedType | None:
    """Find a type by the name that a changed definition gives it, now or as it was."""
    new, old, resolver = finding.new, finding.old.source, context.resolver
    target = resolver.resolve((name,), new.path, new.symbol.name if new.symbol else "").target
    if target is None:
        gone = old.outline.symbols.get(name)
        return NamedType(SymbolInSource(old, gone), {b[-1] for b in gone.bases}) if gone else None
    above = (target, *resolver.ancestors(target))
    supertypes = {base[-1] for each in above for base in each.symbol.bases}
    return NamedType(SymbolInSource(context.now(target.path), target.symbol), supertypes)


def _callees(context: CheckContext, resolver: Resolver, target: Target) -> list[SymbolInSource]:
    """Return the function that a use calls, or the constructors, as the disk has them."""
    target = [target, *stands_for(resolver, target)][-1]
    found = resolver.constructors(target) if target.symbol.kind is Kind.CLASS else [target]
    sources = ((context.now(each.path), each) for each in found)
    return [
        SymbolInSource(source, symbol)
        for source, each in sources
        if (symbol := source.outline.symbols.get(each.symbol.name))
        and is_kept(resolver, Region(each.path, source, symbol.rows, symbol))
    ]


def _known_lines(context: CheckContext, grounding: Grounding) -> set[str]:
    write = grounding.write
    believed = context.believed(write.path) if write.path in context.seen else write.base
    return {line.strip() for line in believed.lines}
