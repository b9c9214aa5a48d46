"""Short, stable hashes of plain data."""

from hashlib import blake2b


def digest(value: object, size: int = 8) -> str:
    """Hash `value` to `size` bytes, in hex. Digests are stored, so the method must never change."""
    return blake2b(ascii(value).encode(), digest_size=size).hexdigest()
