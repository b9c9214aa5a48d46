"""Translate the Neo4j driver's exceptions into errors that name the cause and the fix."""

import re

from neo4j.exceptions import (
    ConfigurationError,
    DriverError,
    IncompleteCommit,
    Neo4jError,
    TransientError,
)

from memex_v1.knowledge.storage.config import StoreConfig
from memex_v1.knowledge.storage.protocol import Unavailable
from memex_v1.util.errors import MemexError


class ServerTimeout(Exception):
    """Neither a call nor a ping has had an answer."""


FAILURES = DriverError, Neo4jError, ServerTimeout

_LOG_IN = "refuses the user or the password. Check NEO4J_USER and NEO4J_PASSWORD."
_OUTAGES = {  # by the last word of Neo4j's code
    "Unauthorized": _LOG_IN,
    "AuthenticationRateLimit": _LOG_IN,
    "CredentialsExpired": "wants a new password. Set one there, and in NEO4J_PASSWORD.",
    "DatabaseNotFound": "has no such database. Check NEO4J_DATABASE, or unset it for the default.",
    "DatabaseUnavailable": "has the database offline. Wait for it to start, or start it.",
    "Forbidden": "forbids this. Let the user read, write, and make indexes and constraints.",
}
_MEMORY = "MemoryPoolOutOfMemoryError", "TransactionMemoryLimit", "OutOfMemoryError"


def code_of(error: Exception) -> str:
    return (error.code or "").rpartition(".")[2] if isinstance(error, Neo4jError) else ""


def is_contention(error: Exception) -> bool:
    """Tell a passing conflict: a deadlock, an election, or two servers making one index."""
    code = code_of(error)
    is_passing = isinstance(error, TransientError) and code not in (*_OUTAGES, *_MEMORY)
    return is_passing or code == "NotALeader" or code.endswith("AlreadyExists")


def name_of(config: StoreConfig) -> str:
    return f"Neo4j at {re.sub('(//)?[^/]*@', lambda found: found[1] or '', config.uri)}"


def explain_neo4j_error(error: Exception, config: StoreConfig) -> MemexError:
    """Build the error to show. It is `Unavailable` if other calls would fail as well."""
    name, code, cause = name_of(config), code_of(error), _cause(error, config)
    if _OUTAGES.get(code) == _LOG_IN and not config.password:
        fix = "Set NEO4J_PASSWORD, in the environment or in --env-file."
        return Unavailable(f"{name} wants a password, and none is set. {fix}")
    if code in _OUTAGES:
        return Unavailable(f"{name} {_OUTAGES[code]}")
    if code in _MEMORY:
        return MemexError(f"{name} lacks the memory for this. Raise server.memory.heap.max_size.")
    if isinstance(error, ServerTimeout):
        return Unavailable(f"{name} does not answer. Check the server, and the network to it.")
    if isinstance(error, ConfigurationError):
        return Unavailable(f"{name} is no address. Give one such as neo4j+s://HOST:7687.")
    if isinstance(error, IncompleteCommit):
        return Unavailable(f"{name} went away in mid-write, so the write may have been made.")
    if isinstance(error, DriverError):
        fix = "Start it, or check the host, the port and the scheme (neo4j+s:// for TLS)."
        return Unavailable(f"{name} cannot be reached ({cause}). {fix}")
    is_passing = isinstance(error, Neo4jError) and error.is_retryable()
    error_type = Unavailable if is_passing else MemexError
    return error_type(f"{name} failed ({code}: {cause}). Try again, and see its debug.log.")


def _cause(error: BaseException, config: StoreConfig) -> str:
    """Return the root cause in the system's words, such as "Connection refused", less secrets."""
    while not isinstance(error, OSError) and error.__cause__:
        error = error.__cause__
        error = error.exceptions[-1] if isinstance(error, ExceptionGroup) else error
    text = str(getattr(error, "strerror", "") or getattr(error, "message", "") or error)
    text = text.replace(config.password, "***") if config.password else text
    return text.partition("\n")[0][:200].rstrip(".:")
