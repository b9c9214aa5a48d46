"""Limits on what memex reads and keeps. Each is far above real use; docs/v1/rules.md lists them."""

FILE_BYTES = 4_000_000  # a larger file is not guarded
PARSED_BYTES = 1_000_000  # a larger file is its lines, whatever its language
LINE_LENGTH = 20_000  # so is a file with a longer line, which a minifier wrote
NESTING = 400  # and one whose brackets nest deeper
PARSE_SECONDS = 0.2  # of processor time for any one parse; a file that needs more is its lines
PARSE_BYTES_PER_SECOND = 200_000  # what a longer text is allowed on top of that
FILES_PER_CALL = 500  # that one edit is checked for
NEWS_FILES = 100  # changed files that one prompt or resume looks into; the rest are only counted
BREAK_FILES = 300  # in which one search for open breaks looks for changes, and for uses
VIEW_FILES = 1_000  # uncommitted files whose text one view keeps; the rest are only noted
VIEW_BYTES = 20_000_000
UNTRACKED_DATA_BYTES = 256_000  # of a larger untracked file that is no code, a view has a hash
IGNORED_FILES = 2_000  # ignored files of work that are followed; half as many in one folder
REMOVED_FILES = 5_000  # that one call's removals are checked and copied for
REMEMBERED_BYTES = 100_000_000  # of a worktree, copied before a call that cannot be predicted
BACKUP_BYTES = 1_000_000_000  # copied before a call that is known to destroy them
SUBMODULES = 16  # that are checked out, of the first `SUBMODULES_LISTED` in .gitmodules
SUBMODULES_LISTED = 64
SUBMODULE_FILES = 2_000  # of code, in all the submodules that the graph takes in
BRANCHES = 16  # other worktrees, the latest used first, that an edit is compared with
GIT_TIMEOUT = 20.0

KEPT_DAYS = 30  # snapshots of agents that have been idle for longer are forgotten, and verdicts too
KEPT_VERDICTS = 20_000
KEPT_WRITE_RECORDS = 10_000  # of each kind; older ones no longer tell whose a change is
STATE_BYTES = 500_000_000  # above this, idle agents are forgotten sooner
