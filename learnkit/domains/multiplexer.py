"""The Boolean multiplexer: the address bits say which data bit is the answer."""

import functools
import hashlib

from learnkit.checks import check_count
from learnkit.domains._episodes import Policy
from learnkit.errors import LearnkitError
from learnkit.problem import Problem
from learnkit.spaces import Classifiers

__all__ = ["problem"]

STRATEGY = "classifier-system"
BUDGET = 20_000

_ADDRESS_BITS = {address + 2**address: address for address in range(1, 7)}
"""The number of address bits, for each size that a multiplexer can have."""


def problem(bits: int = 11) -> Problem:
    """Return the problem of learning a Boolean multiplexer with `Classifiers`.

    A case is one signal, and pays 1 for the right answer. The subdomains are the low and the high half of the
    addresses. The incumbent is the best rule that ignores the address: it answers with the majority of the data bits.

    Args:
        bits: the address bits and the data bits together: 3, 6, 11, 20, 37 or 70.
    """
    check_count("bits", bits)
    if bits not in _ADDRESS_BITS:
        raise LearnkitError(f"A multiplexer cannot have {bits!r} bits. Choose from {list(_ADDRESS_BITS)}.")
    address = _ADDRESS_BITS[bits]
    names = [*(f"a{place}" for place in range(address)), *(f"d{place}" for place in range(2**address))]
    halves = {"low addresses": 0, "high addresses": 1}
    return Problem(
        space=Classifiers(names, max_rules=4 * 2**address),
        incumbent=majority,
        subdomains={name: functools.partial(_signal, bits, first) for name, first in halves.items()},
        evaluate=evaluate,
        maximize=True,
        normalization="difference",
    )


def answer(signal: tuple[int, ...]) -> int:
    """The data bit that the address selects; the first address bit is the most significant."""
    address = _ADDRESS_BITS[len(signal)]
    return signal[address + functools.reduce(lambda place, bit: 2 * place + bit, signal[:address])]


def majority(signal: tuple[int, ...]) -> int:
    """Answer with the majority of the data bits."""
    data = signal[_ADDRESS_BITS[len(signal)] :]
    return int(2 * sum(data) > len(data))


def evaluate(policy: Policy, signal: tuple[int, ...]) -> float:
    return float(policy(signal) == answer(signal))


def _signal(bits: int, first: int, index: int) -> tuple[int, ...]:
    """Random bits after the first. A hash costs a tenth as much as seeding a generator, and a trial is short."""
    return (first, *[byte & 1 for byte in hashlib.shake_128(b"%d %d" % (first, index)).digest(bits - 1)])
