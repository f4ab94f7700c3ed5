"""Untrusted text (program logs, IDL names) and addresses, made fit to show."""

from solders.pubkey import Pubkey


def printable(text: str) -> str:
    """Spell out control characters, so that text cannot drive a terminal or break a line."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def base58(key: bytes) -> str:
    return str(Pubkey(key))


def key_of(address: str) -> bytes:
    """The 32 bytes of a base58 address. Raises ValueError for anything else."""
    return bytes(Pubkey.from_string(address.strip()))
