"""The guard: optimistic concurrency control for a coding agent.

An agent takes no locks. The guard keeps its read set, the *snapshot*, and validates it before each
write. It does not validate all of it, or every change to a file that was once read would stop the
agent. It validates the edit's *grounding*: the symbols that the edit replaces, and those that its
names resolve to. One hook goes through four steps:

1. Predict. The host's edit is made on a draft of the files, which gives the call's *effect*.
2. Collect. Checks compare the grounding, as the agent saw it, with the disk. Each difference is a
   *finding*. A check says what is true, changes nothing, and never asks what will come of it.
3. Decide. One function without I/O turns the findings into a verdict: pass, advise or hold.
4. Tell. The notice shows the findings, and what it shows joins the snapshot at the end of the
   model's turn. So the retry finds nothing, and an edit is held once.

What a script does cannot be predicted. So the worktree's state is noted before it runs, and the
same steps are taken afterwards on the effect that is *observed*, where they can only advise.

Left out on purpose: types and running code, because syntax is all that can be read in milliseconds;
changes further away than what the edit names; and anything that the agent never saw, which cannot
be stale. No index is built first, so a check costs what its grounding costs. Nothing here knows a
host's format: hosts speak in the values of events.py and edits.py.

Start at guard.py. Each folder imports only from those below it:

    handlers/, reports/   what to do on each hook; what commands and servers may ask
    notices/, session/    the text for the agent; each agent's state, in memory and in guard.db
    checks/               one module for each kind of finding
    grounding/            a call's effect, what it rests on, and the versions that checks compare
    verdict/              findings, the policy and the decision
    snapshot/, history/   what an agent has seen; who wrote what, backups and past verdicts
"""
