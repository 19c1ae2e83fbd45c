"""The Boolean multiplexer: the address bits say which data bit is the answer."""

import functools
import random

from learnkit.credit.temporal import Episode
from learnkit.domains.episodes import Policy, reward_problem
from learnkit.engine import Outcome, Problem
from learnkit.errors import LearnkitError
from learnkit.spaces.classifiers import Classifiers

STRATEGY = "classifier-system"
BUDGET = 20_000

_ADDRESS_BITS = {address + 2**address: address for address in range(1, 7)}


def problem(bits: int = 11) -> Problem:
    """One trial a case, paid 1 for the right answer. The subdomains are the low and the high half of the addresses.

    The incumbent is the best rule that ignores the address: it answers with the majority of the data bits.
    """
    if bits not in _ADDRESS_BITS:
        raise LearnkitError(f"A multiplexer cannot have {bits!r} bits. Choose from {list(_ADDRESS_BITS)}.")
    address = _ADDRESS_BITS[bits]
    names = [*(f"a{place}" for place in range(address)), *(f"d{place}" for place in range(2**address))]
    halves = {"low addresses": (bits, 0), "high addresses": (bits, 1)}
    return reward_problem(Classifiers(names, max_rules=4 * 2**address), majority, evaluate, _draw, halves)


def answer(signal: tuple[int, ...]) -> int:
    """The data bit that the address selects; the first address bit is the most significant."""
    address = _ADDRESS_BITS[len(signal)]
    return signal[address + functools.reduce(lambda place, bit: 2 * place + bit, signal[:address])]


def majority(signal: tuple[int, ...]) -> int:
    """Answer with the majority of the data bits."""
    data = signal[_ADDRESS_BITS[len(signal)] :]
    return int(2 * sum(data) > len(data))


def evaluate(policy: Policy, signal: tuple[int, ...]) -> Outcome:
    action = policy(signal)
    reward = float(action == answer(signal))
    return Outcome(reward, trace=Episode(states=[signal], actions=[action], rewards=[reward]))


def _draw(setting: tuple[int, int], rng: random.Random) -> tuple[int, ...]:
    bits, first = setting
    return (first, *[rng.getrandbits(1) for _ in range(bits - 1)])
