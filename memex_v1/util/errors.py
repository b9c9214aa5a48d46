"""The one exception that is meant for the user's eyes."""


class MemexError(Exception):
    """Something that the user can mend. The message names the cause and the fix."""
