from hashlib import blake2b


def digest(value: object, size: int = 8) -> str:
    """A short name for plain data. Such names are stored, so this never changes."""
    return blake2b(ascii(value).encode(), digest_size=size).hexdigest()
