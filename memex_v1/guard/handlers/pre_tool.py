"""Check a tool call before it runs, and prepare for its end if it may run."""

import sqlite3
from collections.abc import Sequence

from memex_v1.guard.checks import edit, file_diff, uncommitted_work
from memex_v1.guard.checks.branches import unmerged_changes
from memex_v1.guard.checks.facts import facts_for_edit
from memex_v1.guard.checks.uncommitted_work import AffectedFile, needs_backup
from memex_v1.guard.edits import Mismatch
from memex_v1.guard.events import Call, GitCommand
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.grounding.draft import predict_writes
from memex_v1.guard.grounding.grounding import Grounding, by_worktree
from memex_v1.guard.handlers import notify
from memex_v1.guard.handlers.hook import Hook
from memex_v1.guard.handlers.post_tool import confirm_writes
from memex_v1.guard.notices.agent_names import agent_name
from memex_v1.guard.session.turn import RunningCall
from memex_v1.guard.verdict.finding import Finding, WorkFinding
from memex_v1.guard.verdict.policy import HOLD, Occasion
from memex_v1.repo.worktree import Worktree
from memex_v1.util import limits
from memex_v1.util.digests import digest

_MAX_HOLDS = 2  # of one call in one turn; after that, the mark of the turn's end has been lost


def before_call(hook: Hook, call: Call) -> None:
    for running in hook.agent.turn.running.values():
        confirm_writes(hook, running, exactly=True)
    try:
        writes, problems = predict_writes(call.edit, hook.paths.find) if call.edit else ([], [])
    except Mismatch as mismatch:
        if _is_held_for_mismatch(hook, mismatch):
            return
        writes, problems = [], []  # the rest of a shell command runs all the same
    for problem in problems:
        hook.reply.warn(problem)
    results = [(str(w.file.worktree.root), w.path, w.after.version) for w in writes]
    key = digest([results, repr(call.git_commands)])
    if hook.agent.turn.holds[key] >= _MAX_HOLDS:
        hook.recorder.end_turn()
    groundings = [Grounding.of(write) for write in writes]
    check = _CallCheck(hook)
    for worktree, group in by_worktree(groundings):
        check.edit(hook.context(worktree), group)
    for command in call.git_commands:
        if around := hook.paths.around(command.cwd):
            check.git_command(hook.context(around), command)
    if check.held_in:
        hook.agent.turn.holds[key] += 1
    if any(map(hook.paths.is_live, check.held_in)):
        return
    check.back_up()
    if groundings or call.opaque:
        views = {each: hook.recorder.views(each)[1] for each in hook.paths.reached_by(call)}
        running = RunningCall(groundings, views, check.at_risk)
        hook.agent.turn.start_call(call.id, running, hook.agent.id, hook.write_log)


def _is_held_for_mismatch(hook: Hook, mismatch: Mismatch) -> bool:
    """Hold an edit that the host would refuse without saying why, if the file changed under it."""
    if file := hook.paths.find(mismatch.path):
        context = hook.context(file.worktree)
        if found := list(file_diff.mismatched(context, file.path, mismatch.expected)):
            verdict = notify.before_call(hook, context, found, [file.path])
            return verdict is HOLD and hook.paths.is_live(file.worktree)
    return False


class _CallCheck:
    """Checks the parts of one call, and gathers what has to be done if none of them is held."""

    def __init__(self, hook: Hook) -> None:
        self._hook = hook
        self._destroyed: list[tuple[Worktree, str, list[AffectedFile]]] = []  # and by what
        self.held_in: list[Worktree] = []
        self.at_risk: list[tuple[Worktree, WorkFinding]] = []

    def edit(self, context: CheckContext, groundings: Sequence[Grounding]) -> None:
        hook, worktree, writes = self._hook, context.worktree, [g.write for g in groundings]
        paths = [write.path for write in writes]
        found: list[Finding] = list(edit.check_before(context, groundings))
        with hook.facts_optional():
            if hook.fact_reader.exists:
                view = hook.project_view(context)
                reversed_facts = hook.reversed_facts(view)
                found += facts_for_edit(view, context, groundings, hook.agent.facts, reversed_facts)
        so_far = notify.decide_on(hook, context, found, Occasion.BEFORE_CALL, paths)
        if so_far.verdict is not HOLD:  # other branches cost more, and wait for the retry
            found += unmerged_changes(context, groundings, hook.paths.siblings(worktree))
        if notify.before_call(hook, context, found, paths) is HOLD:
            self.held_in.append(worktree)
        overwritten = uncommitted_work.overwritten_files(context, writes)
        self._destroyed.append((worktree, "an overwrite", overwritten))

    def git_command(self, context: CheckContext, command: GitCommand) -> None:
        hook, files = self._hook, uncommitted_work.affected_files(context, command)
        log, owner = hook.write_log, hook.agent.owner
        found = list(uncommitted_work.foreign_work(context, log, owner, command, files))
        paths = [finding.path for finding in found]
        if not command.sure:  # what it really takes is judged when it has ended
            self.at_risk += ((context.worktree, finding) for finding in found)
        elif found and notify.before_call(hook, context, found, paths, command.name) is HOLD:
            self.held_in.append(context.worktree)
        if command.effect != "commit":
            self._destroyed.append((context.worktree, command.name, files))

    def back_up(self) -> None:
        """Copy what the call will destroy of other people's work."""
        hook, owner, room = self._hook, self._hook.agent.owner, limits.VIEW_BYTES
        for worktree, cause, files in self._destroyed:
            excluded = hook.paths.config(worktree).exclude.match_file
            by = f"{cause} by {agent_name(hook.agent.id)}"
            for file in files:
                if excluded(file.path) or not needs_backup(hook.write_log, owner, worktree, file):
                    continue
                if room < 0:
                    hook.reply.warn(f"{cause} destroys too much for all to be copied.")
                    return
                try:
                    backup = hook.store.backups.keep(worktree.location, file.path, by)
                except sqlite3.OperationalError as error:
                    hook.reply.warn(f"no copy of {file.path} could be kept ({error}).")
                    return
                room -= backup.size if backup else 0
