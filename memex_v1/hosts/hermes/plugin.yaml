# Written by `memex v1 install hermes`.
name: memex
kind: exclusive
description: Read-only context on a repository's code, decisions, problems and notes.
