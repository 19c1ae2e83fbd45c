"""From a pool of hundreds of voting rules to a short ordered list that decides as the pool does."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .pool import Pool

_DISAGREEMENT_COST = 8


def condense(pool: Pool, messages: Mapping[int, int]) -> Any:
    """Cover these messages, weighted by their counts, greedily with the pool's own rules."""
    members = [member for niches in pool.by_action for member in niches.values() if member.firings]
    if not members:
        return pool.space.policy([])
    rules = [member.rule for member in members]
    matches = _matches(rules, list(messages), pool.space.width)
    actions = np.array([rule.action for rule in rules])
    weights = np.eye(len(pool.by_action))[actions].T * [member.fitness for member in members]
    support = weights @ matches
    votes = (weights * [pool.method.value(rule) for rule in rules]) @ matches
    wanted = np.divide(votes, support, out=np.full(votes.shape, -np.inf), where=support > 0).argmax(axis=0)
    gains = matches * np.where(actions[:, None] == wanted, np.float32(1), np.float32(-_DISAGREEMENT_COST))
    chosen = _cover(gains, np.array(list(messages.values()), dtype=np.float32), pool.space.max_rules)
    return pool.space.policy(rules[index] for index in _needed(chosen, matches, actions))


def _matches(rules: Sequence[Any], messages: Sequence[int], width: int) -> np.ndarray:
    """Which rule matches which message: with bits as ±1, a match is a product as large as the rule's mask."""
    masks = _bits([rule.mask for rule in rules], width)
    signs = masks * (2 * _bits([rule.bits for rule in rules], width) - 1)
    return signs @ (2 * _bits(messages, width) - 1).T == masks.sum(axis=1, keepdims=True)


def _bits(numbers: Sequence[int], width: int) -> np.ndarray:
    packed = np.frombuffer(b"".join(number.to_bytes(width // 8 + 1, "little") for number in numbers), dtype=np.uint8)
    return np.unpackbits(packed.reshape(len(numbers), -1), axis=1).astype(np.float32)


def _cover(gains: np.ndarray, counts: np.ndarray, limit: int) -> list[int]:
    chosen: list[int] = []
    while len(chosen) < limit and (totals := gains @ counts).max() > 0:
        chosen.append(int(totals.argmax()))
        counts = counts * (gains[chosen[-1]] == 0)
    return chosen


def _needed(chosen: list[int], matches: np.ndarray, actions: np.ndarray) -> list[int]:
    """The list without the rules whose work a later rule, or the default action, would do as well."""

    def decisions(order: list[int]) -> np.ndarray:
        decided = np.zeros(matches.shape[1], dtype=int)
        for index in reversed(order):
            decided[matches[index]] = actions[index]
        return decided

    whole = decisions(chosen)
    for index in chosen[::-1]:
        if np.array_equal(decisions(rest := [other for other in chosen if other != index]), whole):
            chosen = rest
    return chosen
