"""The parts of a project: files that belong together, in clusters within clusters.

A *clustering* is made now and then from the latest commit of the line, and stored. It says only
which files go together, and under which ids (`partition`, `keeping`).

A *layout* is a clustering as one outlook has it: without the files that are gone, with the user's
overrides, with a home for each file that is newer, and with names (`layout`). So nothing that is
asked ever waits for a clustering, or misses a file.

Tests do not shape clusters. They import so widely that they would tie everything together, so each
joins the code that it tests afterwards, the way that a new file finds its home (`landing`).
"""
