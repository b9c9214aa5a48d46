"""Pure functions on text: search terms, sentences, similarity and contradiction."""
