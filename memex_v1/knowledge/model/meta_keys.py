"""Keys of a project's metadata in its store, for `get_meta` and `put_meta`."""

RENAMES_KEY = "renames"  # maps each path that a file has had to its latest
REVIEWED_KEY = "reviewed"  # when a person last validated, edited or retired a decision
MINED_KEY = "harvested"  # the commit that facts were last mined from, and the recipe
MOVED_KEY = "moved"  # the recorded time of the last step for which mining is complete
