"""Group a project's files into nested clusters.

A *clustering* is computed now and then from the last indexed commit, and stored. It says only which
files go together, and under which ids (`partition`, `clusterings`).

A *layout* applies a clustering to one project view: it drops the files that are gone, applies the
user's overrides, assigns the newer files and names the clusters (`layout`). So no query ever waits
for a clustering, or misses a file.

Tests do not shape clusters. They import so widely that they would tie everything together, so each
is assigned afterwards to the code that it tests, in the same way as a new file (`assign`).
"""
