"""The data types of facts and of the code graph, and how a fact is built from its events.

A *fact* is a decision, a problem or a note. It is never updated in place: stores only append
*events* (stated, corroborated, revised, ended), and `fold` replays them in the order of their
times. So every change has an author, what was known at any moment is the fold of the events until
then, and two stores sync by swapping events, with no merge.

An *anchor* ties a fact to a symbol, file or folder, at the version that the code had then. A fact
is *trusted* if someone recorded or validated it; the others were only *mined* from the repository.

The model leaves out on purpose whatever changes without an event. Confidence, the state of the
anchored code and likely conflicts are computed on reading. Nor does it judge whether a fact is
true: changed code only flags a fact, and a conflict is shown, never resolved.
"""
