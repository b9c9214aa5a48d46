"""The tree of commands, and the code that several commands share."""
