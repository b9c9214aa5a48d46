"""Export, import and prune projects, in any kind of store.

An export is JSON Lines (`export_schema`). A fact is a set of events, so importing facts is a union,
which can be done twice or in any order. Graphs do not merge: only a project without one takes one.
"""
