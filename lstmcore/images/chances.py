"""A few random numbers from a seed. Seeding a generator would take longer than using them."""

import hashlib
import struct


def chances(seed: int, purpose: bytes) -> list[float]:
    """Return 16 even draws from [0, 1). Each `purpose`, of up to 8 bytes, gets its own."""
    digest = hashlib.blake2s(b"%d" % seed, person=purpose).digest()
    return [number / 2**16 for number in struct.unpack("<16H", digest)]
