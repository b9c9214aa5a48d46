"""Judge a changed definition against one use of it, as that use is written.

`changes.py` says whether a change can break *some* use. Here the question is *this* use, and the
answer is that it fits, that it is in doubt, or that it is provably broken:

    usage.py        reads the use from the syntax tree: its place, and a call's arguments
    signatures.py   reads what a definition says outside its body
    binding.py      gives a call's arguments to a signature's parameters
    calls.py        compares where they land, before and after
    functions.py    adds overloads, results and bodies
    classes.py      compares the fields that the use builds or touches
    abilities.py    says which uses feel a modifier, such as `final`
    judge.py        picks among these by the kind of definition
    surroundings.py reads whether the code around the use expects it to fail
    conventions.py  has what differs between languages

The other files each answer one question about types.

What cannot be read is in doubt, and is never proved: a spread, a macro, an unknown decorator.
"""
