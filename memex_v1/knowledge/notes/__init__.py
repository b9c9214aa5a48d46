"""Write notes: facts of any length and subject, which fade at a pace of their own.

Notes are stored, anchored and shown like other facts. `drafts`, `prose` and `duplicates` check what
comes in, and `writing` and `composing` record it. None of it calls a model.
"""
