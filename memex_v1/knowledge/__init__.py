"""The graph of a project's code through time, and the facts that are anchored to it.

Start at `projects/manager.py`, which opens a `Project`, which gives the `ProjectView` that every
question is asked of. Each folder imports only from the rows below its own:

    background, llm, team    periodic jobs; optional use of a model; sync with a team's server
    transfer                 export, import and prune
    answers, projects        the text of each tool's answer; opening and updating a project
    notes, mining, clusters  writing notes; facts from commits and files; the project's parts
    facts                    recording and reviewing facts
    search                   ranking facts and code for a query
    query                    reading one project at one moment
    graph, vectors           indexing code; semantic search
    storage, extractors      SQLite and Neo4j; finding decisions and TODOs in text
    model                    the data types: facts, their events, and the graph's rows
    text                     search terms, sentences and similarity
"""
