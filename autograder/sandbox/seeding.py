"""Makes every source of randomness in the sandbox repeatable, so that a regrade agrees."""

import os
import random
from collections.abc import Callable
from typing import Any

import numpy as np
import numpy.random.bit_generator

from autograder.sandbox.after_import import after_import

_entropy = random.Random(0)
_seed = _salt = 0
_seed_python = random.Random.seed
_seed_numpy = np.random.seed
_seed_torch: Callable[[int], Any] | None = None  # once torch is imported


def reseed(seed: int, salt: int = 0) -> None:
    """Restart every stream. A salt also changes the draws that follow an explicit seed."""
    global _seed, _salt
    if salt and not _salt:
        _salt_explicit_seeds()
    _seed, _salt = seed, salt
    _seed_python(_entropy, seed)
    _seed_python(random._inst, _entropy.getrandbits(64))
    _seed_numpy(_entropy.getrandbits(32))
    if _seed_torch:  # not from the stream, which so stays the same with torch and without
        _seed_torch(seed % 2**63)


def _install_in_torch(torch: Any) -> None:
    global _seed_torch
    if not hasattr(torch, "default_generator"):  # it is a student's own torch.py
        return
    _seed_torch = manual_seed = torch.default_generator.manual_seed  # there is no other device
    manual_seed(_seed % 2**63)

    def seed_from_entropy() -> int:
        return manual_seed(_entropy.getrandbits(63)).initial_seed()

    torch.seed = torch.random.seed = seed_from_entropy
    torch.manual_seed = torch.random.manual_seed = lambda seed: manual_seed(_salted(int(seed)))


def install() -> None:
    """Route all that would ask the operating system for entropy to one seeded stream."""

    def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        _seed_python(self, _entropy.getrandbits(64) if a is None else _salted(a), version)

    random.Random.seed = seed  # type: ignore[method-assign]
    random.seed = random._inst.seed
    os.urandom = random._urandom = _entropy.randbytes  # type: ignore[attr-defined]
    numpy.random.bit_generator.randbits = _entropy.getrandbits  # type: ignore[attr-defined]
    after_import("torch", _install_in_torch)


def _salted(seed: Any) -> Any:
    return (int(seed) + _salt) % 2**32 if _salt and isinstance(seed, int | np.integer) else seed


def _salt_explicit_seeds() -> None:
    """Shows which of a known mistake's results depend on how it draws its random numbers."""
    if np.random.seed is not _seed_numpy:
        return
    default_rng = np.random.default_rng

    class RandomState(np.random.RandomState):
        """numpy's RandomState, with the salt added to an explicit seed."""

        def __init__(self, seed: Any = None) -> None:
            super().__init__(_salted(seed))

    vars(np.random).update(
        RandomState=RandomState,
        seed=lambda seed=None: _seed_numpy(_salted(seed)),
        default_rng=lambda seed=None: default_rng(_salted(seed)),
    )
