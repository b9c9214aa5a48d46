"""Whether a project's commits may go to a model, and to which.

It takes a setting in the registry and a key file that was written for that very setting. So a
database that was copied from elsewhere gives no consent, and cannot send a key to another address.
"""

from __future__ import annotations

import re
from ipaddress import ip_address
from urllib.parse import urlsplit

_PRINTABLE = re.compile(r"[!-~]{1,2000}")


def is_safe_url(url: str) -> bool:
    """A key crosses no network in the clear."""
    try:
        parts = urlsplit(url)
        host = parts.hostname
        if not host or parts.port == 0 or not _PRINTABLE.fullmatch(url) or set(url) & set("@?#\\"):
            return False
        if parts.scheme == "http":
            return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False
    return parts.scheme == "https"
