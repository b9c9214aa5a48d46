"""The graph as one web page that needs nothing else.

`data.page_data` turns a project's view into JSON, and `document.render` turns that into the page.
Neither knows of the other, so the data may come from a store that has no checkout beside it.
"""
