from __future__ import annotations

RENAMES_KEY = "renames"  # in the store: the latest path of each that a file has had

REVIEWED_KEY = "reviewed"  # the mark of when a person last validated, edited or retired one

MINED_KEY = "harvested"  # the commit, and the recipe

MOVED_KEY = "moved"  # in the store: when the step was recorded that all else is in line with
