"""Notes: facts of any length and subject, which fade at a pace of their own.

They are stored, anchored and shown like every other fact. Here is only what is particular to them:
`prose` and `drafts` judge what comes in, `writing` and `composing` record it, `finding` ranks
facts for a question, and `maintenance` does what nobody asks for. None of it calls a model.
"""
