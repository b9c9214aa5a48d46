- id: memex-check
  name: memex v1 check
  description: Find uses that a merge with the upstream branch or another worktree would break.
  entry: memex v1 check
  language: python
  pass_filenames: false
  always_run: true
