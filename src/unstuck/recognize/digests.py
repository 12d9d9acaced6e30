"""Short digests of text."""

from hashlib import blake2b


def digest(text: str, size: int = 6) -> str:
    """`size` bytes, as twice as many hex digits."""
    return blake2b(text.encode(errors="surrogatepass"), digest_size=size).hexdigest()
