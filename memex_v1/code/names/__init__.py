"""Follow names by their spelling, in any file: through strings, templates, schemas and scripts.

spelling.py says which spellings are one name. mentions.py finds the names in a text, and
definitions.py those that it defines, with the table in forms.py. evidence.py says whether a mention
means a definition. touched.py rules most changed files out before any of that.
"""
