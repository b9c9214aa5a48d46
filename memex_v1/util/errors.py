"""The exception that is shown to the user without a traceback."""


class MemexError(Exception):
    """A failure that the user can fix. The message names the cause and the fix."""
