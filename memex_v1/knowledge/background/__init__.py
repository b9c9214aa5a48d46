"""The periodic work that keeps a project's graph, clusters, vectors and notes current."""
