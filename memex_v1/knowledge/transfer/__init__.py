"""Take projects out of a store and put them into one, whatever its kind, and prune them.

An export is JSON Lines (`lines`). Because a fact is a set of acts, to import facts is to take a
union, which can be done twice or in any order. A graph is one line of commits, and two do not
merge: it is taken whole by a project that has none.
"""
