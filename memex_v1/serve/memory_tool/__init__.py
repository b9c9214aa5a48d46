"""Anthropic's memory tool: six commands on a tree of text files under /memories.

None of those files is on a disk. The *projection* is the graph and its facts, made on reading, and
cannot be written. The *scratch area* is one value in the store, a mapping from path to text. So a
path is only ever a key, and there is nowhere for one to lead.

`backend` carries out a command, `stdio` and `http` bring it one, and `sdk` has the classes for the
SDK's tool runner, which ask a `child` process.
"""
