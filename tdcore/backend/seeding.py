"""A seed's random streams."""

import hashlib

import numpy as np

LEARNING, TESTING, DRAWING = range(3)


def restart(random: np.random.Generator, seed: int, stream: int) -> None:
    """By a hash of the seed, as NumPy's own seeding takes longer than a short run does."""
    digest = hashlib.sha256(b"%d %d" % (seed, stream)).digest()
    state = {"state": int.from_bytes(digest[:16]), "inc": int.from_bytes(digest[16:]) | 1}
    random.bit_generator.state = {
        "bit_generator": "PCG64",
        "state": state,
        "has_uint32": 0,
        "uinteger": 0,
    }


def seeded_random(seed: int, stream: int = LEARNING) -> np.random.Generator:
    restart(random := np.random.Generator(np.random.PCG64(0)), seed, stream)
    return random
